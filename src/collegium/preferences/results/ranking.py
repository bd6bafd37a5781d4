"""One order of the items, and how sure it is."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from collegium import words
from collegium.arrays import Floats, Ints
from collegium.inputs.items import Items
from collegium.preferences import show
from collegium.preferences.show import ranking_tables
from collegium.preferences.show.ranking_tables import Reliability
from collegium.report.blocks import Chart, DisplayTable, Sections
from collegium.report.content import with_intervals
from collegium.report.result import TableResult

MOST_IN_FULL = 12  # items, of which every pair is compared


class Ranking(TableResult):
    """`table` has a row for each item, best first."""

    items: Items
    draws: Floats  # [draw, item] of the log strengths
    order: Ints  # [row] its item
    count: int
    kind: str  # of what was counted: pair, subset or list
    spreads: Floats  # [draw]
    reliability: Reliability
    judges: pd.DataFrame
    compared: list[int]

    def _pairs(self, items: Sequence[int]) -> pd.DataFrame:
        return ranking_tables.comparisons(
            self.draws[:, items], [self.items.labels[k] for k in items]
        )

    def _of_two(self, column: str, *names: object) -> float:
        return float(
            self._pairs([self.items.require(str(one), "compare") for one in names])[column][0]
        )

    def beats(self, one: str, other: str) -> float:
        """The chance that one is really the stronger."""
        return self._of_two("p_beats", one, other)

    def wins(self, one: str, other: str) -> float:
        """The chance that one is chosen in a new judgement between them."""
        return self._of_two("p_wins", one, other)

    @property
    def comparisons(self) -> pd.DataFrame:
        """Each pair of the compared items, or of all if they are few."""
        return self._pairs(self.compared or self.order.tolist() * (len(self.order) <= MOST_IN_FULL))

    @cached_property
    def next_pairs(self) -> pd.DataFrame:
        return ranking_tables.next_pairs(self.draws, self.items.labels)

    @property
    def title(self) -> str:
        source = words.count(self.count, "judgement" if self.kind == "pair" else "list")
        return f"{words.count(len(self.order), 'item')} in order, from {source}"

    @property
    def answer(self) -> Sequence[str]:
        asked = self._pairs(self.compared)
        return show.ranking_wording.findings(
            self._table, self.kind, self.reliability, self.judges, asked
        )

    def glance(self) -> DisplayTable:
        return show.ranking_wording.units(self._table)

    def main_chart(self) -> Chart:
        return show.ranking_sections.chart(self._table)

    def sections(self) -> Sections:
        return show.ranking_sections.report(
            self._table, self.comparisons, self.judges, self.next_pairs
        )

    def sheets(self) -> dict[str, pd.DataFrame]:
        every = {"Ranking": self._table, "Comparisons": self.comparisons, "Judges": self.judges}
        return {name: one for name, one in every.items() if len(one)} | {
            "Next pairs": self.next_pairs
        }

    def fields(self) -> dict[str, Any]:
        low, middle, high = np.quantile(self.spreads, [0.05, 0.5, 0.95]).tolist()
        return {
            "units": with_intervals(self._table),
            "judgements": self.count,
            "spread": middle,
            "spread_90": [low, high],
            "reliability": self.reliability._asdict(),
            "comparisons": self.comparisons,
            "judges": self.judges,
            "next_pairs": self.next_pairs,
        }
