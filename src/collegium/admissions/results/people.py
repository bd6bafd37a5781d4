"""A file with a row for each person, or for each of their choices."""

from collections.abc import Sequence
from typing import Any, Self

import pandas as pd

from collegium.report.blocks import Chart, Sections
from collegium.report.content import Content
from collegium.report.result import TableResult


class People(TableResult):
    heading: str
    whole: Content  # the result that it is part of

    @classmethod
    def of(cls, whole: Content, heading: str, table: pd.DataFrame) -> Self:
        return cls(table, heading, whole, notes=whole.notes, sources=whole.sources)

    @property
    def title(self) -> str:
        return self.heading

    @property
    def answer(self) -> Sequence[str]:
        return self.whole.answer

    def main_chart(self) -> Chart:
        return self.whole.main_chart()

    def sections(self) -> Sections:
        return self.whole.sections()

    def sheets(self) -> dict[str, pd.DataFrame]:
        return {self.heading: self._table}

    def fields(self) -> dict[str, Any]:
        return {self.heading.lower(): self._table}
