"""What a report is made of. All text is plain: each renderer escapes it."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, TypeAlias

import pandas as pd

from collegium import words

if TYPE_CHECKING:
    import altair

Chart: TypeAlias = "altair.TopLevelMixin"


@dataclass(frozen=True)
class DisplayTable:
    """A table for reading. `formats` gives a format spec, such as `.0%`, by column; an empty
    one marks text that should line up as numbers do."""

    frame: pd.DataFrame
    formats: Mapping[str, str] = field(default_factory=dict)
    searchable: bool = False  # a long table always is

    @property
    def headings(self) -> list[str]:
        return [str(name) for name in self.frame.columns]

    @property
    def numeric(self) -> list[bool]:
        is_number = self.frame.dtypes.map(pd.api.types.is_numeric_dtype)
        return [name in self.formats or bool(own) for name, own in is_number.items()]

    def rows(self, most: int | None = None) -> list[tuple[str, ...]]:
        columns = []
        for name, values in self.frame.iloc[:most].items():
            spec = self.formats.get(str(name), {"i": ",", "f": ".3g"}.get(values.dtype.kind, ""))
            known = zip(values.tolist(), values.notna().tolist(), strict=True)
            write = words.figure if spec.endswith("g") else format
            columns.append([write(value, spec) if there else "" for value, there in known])
        return list(zip(*columns, strict=True))


@dataclass(frozen=True)
class Figure:
    chart: Chart
    caption: str


@dataclass(frozen=True)
class Fold:
    """Detail that opens on a click."""

    summary: str
    blocks: Sequence[Block]


@dataclass(frozen=True)
class Finder:
    """Two boxes in which to find a row, mark it on the charts, and compare it with the other."""

    rows: pd.DataFrame  # name, code, about; and the fields of the charts' data named `chosen`
    marked: Sequence[int]  # always
    # By row: `quantiles` at some normal `scores`; or `values` and `errors`, for sets of `weights`.
    comparing: Mapping[str, object]
    sentence: str  # of the chance that {0} beats {1}

    @property
    def data(self) -> dict[str, object]:
        columns = {str(name): values.tolist() for name, values in self.rows.items()}
        return {
            "columns": columns,
            "marked": self.marked,
            "sentence": self.sentence,
            **self.comparing,
        }


@dataclass(frozen=True)
class Link:
    text: str
    file: str  # beside this page


Block: TypeAlias = str | DisplayTable | Figure | Fold | Finder | Link


Sections: TypeAlias = Mapping[str, Sequence[Block]]  # by title
