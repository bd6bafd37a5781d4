"""Fitted papers."""

from collections.abc import Sequence
from typing import Any

import pandas as pd

from collegium import words
from collegium.grades import show
from collegium.grades.model.abilities import Correlations
from collegium.grades.read.papers import UNDER
from collegium.report.blocks import Chart, DisplayTable, Sections
from collegium.report.result import TableResult


class PaperFit(TableResult):
    """`table` is the table of papers that `forecast` reads."""

    by_year: pd.DataFrame  # paper, subject, year, students, mean
    shape: pd.DataFrame  # each mark, and its fitted and bell-curve share; empty if there is none
    correlations: Correlations

    @property
    def correlation(self) -> float | None:
        return self.correlations.correlation

    @property
    def title(self) -> str:
        return f"Marks in {words.count(len(self._table), 'paper')}"

    @property
    def answer(self) -> Sequence[str]:
        return show.wording.of_fit(self._table, self.by_year, self.correlations)

    def glance(self) -> DisplayTable:
        shown = self._table.filter(regex=f"^(?!{UNDER}|.*_error$)")
        shown = shown.rename(columns={"takers_mean": "takers' mean", "ability_loading": "loading"})
        digits = show.wording.digits(shown["mean"].max())
        formats = dict.fromkeys(("Mean", "Sd", "Takers' mean"), digits)
        formats |= {"Trend": "+.2f", "Loading": ".2f"}
        return DisplayTable(shown.rename(columns=str.capitalize), formats, searchable=True)

    def main_chart(self) -> Chart:
        return show.charts.explorer(self._table)

    def sections(self) -> Sections:
        return show.sections.of_fit(self._table, self.by_year, self.shape, self.glance())

    def fields(self) -> dict[str, Any]:
        return {"papers": self._table, **self.correlations._asdict()}
