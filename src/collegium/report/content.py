"""What every answer says, whatever it is shown in."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass, field
from pathlib import Path
from typing import Any, dataclass_transform

import pandas as pd

from collegium.report.blocks import Chart, DisplayTable, Sections
from collegium.words import Condition


@dataclass_transform(frozen_default=True, eq_default=False, field_specifiers=(field,))
class Frozen(ABC):  # noqa: B024
    """Every subclass is a frozen dataclass, which keeps the display that it inherits."""

    def __init_subclass__(cls) -> None:
        dataclass(frozen=True, repr=False, eq=False)(cls)


class Content(Frozen):
    _: KW_ONLY
    notes: tuple[str, ...] = ()
    sources: tuple[Path, ...] = ()  # the inputs, which `save` will not overwrite

    @property
    @abstractmethod
    def title(self) -> str: ...

    @property
    @abstractmethod
    def answer(self) -> Sequence[str]:
        """The answer in plain words, a paragraph each, with the main one first."""

    @property
    def conditions(self) -> tuple[Condition, ...]:
        """The notes that change what the answer is about. Every saved form states them."""
        return tuple(dict.fromkeys(note for note in self.notes if isinstance(note, Condition)))

    @property
    def remarks(self) -> tuple[str, ...]:
        """The other notes."""
        return tuple(note for note in self.notes if not isinstance(note, Condition))

    @property
    def findings(self) -> Sequence[str]:
        """The answer, and then its conditions."""
        return [*self.answer, *self.conditions]

    @property
    @abstractmethod
    def table(self) -> pd.DataFrame: ...

    @abstractmethod
    def main_chart(self) -> Chart: ...

    @abstractmethod
    def sections(self) -> Sections:
        """The body of the HTML report. Empty sections are left out."""

    @abstractmethod
    def fields(self) -> dict[str, Any]:
        """The JSON, apart from the notes and conditions. A table in it becomes a list of rows."""

    def glance(self) -> DisplayTable | None:
        """The table of the terminal and notebook summary."""
        return DisplayTable(self.table)

    def sheets(self) -> dict[str, pd.DataFrame]:
        return {"Result": self.table}

    def to_dict(self) -> dict[str, Any]:
        fields = {**self.fields(), "conditions": list(self.conditions), "notes": list(self.notes)}
        tables = {key: records(one) for key, one in fields.items() if isinstance(one, pd.DataFrame)}
        return fields | tables


def stated(heading: str, parts: Sequence[str]) -> list[Condition]:
    """A condition that names every part, or none if there are no parts."""
    return [Condition(f"{heading}: {'; '.join(parts)}.")] if parts else []


def records(table: pd.DataFrame) -> list[dict[str, Any]]:
    """Rows for JSON, with null for a missing value."""
    columns = [cell_values(values) for _, values in table.items()]
    return [dict(zip(table.columns, row, strict=True)) for row in zip(*columns, strict=True)]


def cell_values(values: pd.Series[Any]) -> list[Any]:
    return (
        values.astype(object).where(values.notna(), None) if values.hasnans else values
    ).tolist()


def with_intervals(table: pd.DataFrame) -> pd.DataFrame:
    """For JSON, where the columns x_low and x_high are one pair, x."""
    columns: dict[str, Any] = {}
    for name, values in table.items():
        if (stem := str(name).removesuffix("_low")) != name:
            ends = zip(cell_values(values), cell_values(table[f"{stem}_high"]), strict=True)
            columns[stem] = pd.Series(
                [None if a is None else [a, b] for a, b in ends], table.index, object
            )
        elif not stem.endswith("_high"):
            columns[stem] = values
    return pd.DataFrame(columns)
