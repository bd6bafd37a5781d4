"""What every kind of league table can do."""

from abc import abstractmethod
from collections.abc import Mapping, Sequence
from functools import cached_property
from itertools import combinations, product, repeat
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from collegium import words
from collegium.arrays import Floats, Ints
from collegium.errors import InputError, LimitError, nearest
from collegium.inputs import cells
from collegium.league import show
from collegium.league.read.data import Data
from collegium.mentions import mention
from collegium.report.blocks import Block, Chart, DisplayTable
from collegium.report.content import records, with_intervals
from collegium.report.result import Result

ALL_PAIRS_UP_TO, MOST_COMPARED = 30, 100


class Look(NamedTuple):
    title: str | None
    chart: str
    highlight: tuple[str, ...]


class Ranking(Result):
    _units: pd.DataFrame  # indexed as the model's institutions are
    data: Data
    top: int
    compared: tuple[str, ...]
    look: Look

    @abstractmethod
    def _beats(self, units: Ints) -> Floats:
        """[a, b] the chance that a is better than b."""

    @property
    def title(self) -> str:
        year = f", {self.data.year_labels[-1]}" if self.data.year_labels else ""
        usual = f"{len(self._units):,} institutions ranked by {self.data.label}{year}"
        return self.look.title or usual

    @property
    def _own(self) -> pd.DataFrame:
        """The table without the columns that were carried."""
        return self._units.reset_index(drop=True)

    @property
    def _carried(self) -> pd.DataFrame:
        carried = self.data.carried.loc[self._units.index].reset_index(drop=True)
        taken = {*self._own, *(str(name).removesuffix("_low") for name in self._own), "conditions"}
        return carried.rename(columns=lambda name: f"{name} (file)" if name in taken else name)

    @property
    def table(self) -> pd.DataFrame:
        return self._own.join(self._carried)

    @cached_property
    def highlighted(self) -> list[int]:
        """Rows of the table."""
        return list(dict.fromkeys(map(self._find, self.look.highlight)))

    @property
    def not_ranked(self) -> pd.DataFrame:
        return self.data.not_ranked.reset_index(drop=True)

    @cached_property
    def _shown(self) -> pd.DataFrame:
        """The table, and in `shown` each label, with the name added to any that is not unique."""
        table = self._own
        name, label = table["name"], table["label"]
        return table.assign(
            shown=label.mask(label.duplicated(keep=False), label + " (" + name + ")")
        )

    def beats(self, one: str, other: str) -> float:
        """The chance that one institution is truly better than another, by name or label."""
        return float(self._pairwise([self._find(one), self._find(other)])[0, 1])

    @cached_property
    def comparisons(self) -> pd.DataFrame:
        """Each pair of the compared institutions, or of all in a small table: does a beat b?"""
        rows = list(dict.fromkeys(map(self._find, self.compared)))
        if self.compared and len(rows) < 2:
            raise InputError(
                f"Give {mention('compare')} once for each of two or more institutions.", "compare"
            )
        if len(rows) > MOST_COMPARED:
            raise LimitError(
                f"{mention('compare')} takes at most {MOST_COMPARED} institutions.", "compare"
            )
        if not rows and len(self._units) <= ALL_PAIRS_UP_TO:
            rows = list(range(len(self._units)))
        names, chances = self._units["name"].to_numpy()[rows], self._pairwise(rows)
        pairs = [(names[a], names[b], chances[a, b]) for a, b in combinations(range(len(rows)), 2)]
        return pd.DataFrame(pairs, columns=["a", "b", "probability"])

    def _find(self, wanted: str) -> int:
        for column, key in product(("name", "label"), (cells.cased, cells.key)):
            rows = np.flatnonzero(self._units[column].map(key) == key(str(wanted))).tolist()
            if len(rows) == 1:
                return int(rows[0])
            if rows:
                names = words.some(self._units["name"].iloc[rows].tolist())
                raise InputError(
                    f"Several institutions are labelled {wanted!r}. Use a name: {names}."
                )
        hint = nearest(str(wanted), [*self._units["name"], *self._units["label"]])
        raise InputError(f"No ranked institution is called {wanted!r}.{hint}")

    def _pairwise(self, rows: Sequence[int]) -> Floats:
        return self._beats(self._units.index.to_numpy()[list(rows)]) if rows else np.empty((0, 0))

    def glance(self) -> DisplayTable:
        return show.tables.grid(self._shown, self.data, self.top, self._carried, brief=True)

    def main_chart(self) -> Chart:
        return show.charts.intervals(self._shown, self.data, self.highlighted, self.look.chart)

    def chart(self) -> Chart:
        from collegium.report.charts import styled, titled

        if self.look.title:
            return styled(titled(self.main_chart(), self.title, self.conditions))
        return super().chart()

    def _first_sections(self, comparing: Mapping[str, Any]) -> dict[str, Sequence[Block]]:
        table, data, sections = self._shown, self.data, show.sections
        return {
            "Find and compare": [sections.finder(table, data, self.highlighted, comparing)],
            "Ranks": sections.ranks(table, data, self.highlighted),
            "Estimates": sections.estimates(table, data, self.highlighted),
            "The table": [show.tables.grid(table, data, self.top, self._carried, brief=False)],
        }

    def sheets(self) -> dict[str, pd.DataFrame]:
        others = {"Not ranked": self.not_ranked, "Comparisons": self.comparisons}
        return {"Ranks": self.table} | {name: one for name, one in others.items() if len(one)}

    def fields(self) -> dict[str, Any]:
        pairs = zip(
            records(with_intervals(self._own)), records(self._carried) or repeat({}), strict=False
        )
        return {
            "measure": self.data.label,
            "years": self.data.year_labels,
            "top_k": self.top,
            "units": [own | carried for own, carried in pairs],
            "not_ranked": self.not_ranked,
            "comparisons": self.comparisons,
        }
