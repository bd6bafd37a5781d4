"""How many will apply for each course, and where they go if one closes."""

from collections.abc import Sequence
from typing import Any

import pandas as pd

from collegium import words
from collegium.preferences import show
from collegium.preferences.read.predictor_file import Learned
from collegium.report.blocks import Chart, DisplayTable, Sections
from collegium.report.result import TableResult


class Demand(TableResult):
    """`table` has a row for each item, and `rivals` a few. `moves` are from closed items."""

    applicants: int
    rivals: pd.DataFrame  # item, rival, rival_name, share
    moves: pd.DataFrame  # closed, closed_name, item, name, share, applicants
    closing: list[str]  # those that were named, and have not simply gone
    fitted: Learned
    drift: dict[str, float]  # the standard deviation of a yearly change in a log share
    from_table: bool
    coverage: dict[str, float]  # with real lists: the share of counts inside their 90% intervals

    @property
    def title(self) -> str:
        return f"Demand from {words.count(self.applicants, 'applicant')}"

    @property
    def answer(self) -> Sequence[str]:
        wording = show.prediction_wording
        closures = wording.of_closures(self.moves[self.moves["closed"].isin(self.closing)])
        given = self._table, self.applicants, self.coverage, self.fitted, self.from_table
        return [*closures, *wording.of_demand(*given), wording.of_drift(self.drift, self.fitted)]

    def glance(self) -> DisplayTable:
        return show.prediction_wording.demand_table(self._table)

    def main_chart(self) -> Chart:
        return show.prediction_charts.first_choices(self._table)

    def sections(self) -> Sections:
        return show.prediction_sections.of_demand(self._table, self.rivals, self.moves, self.fitted)

    def sheets(self) -> dict[str, pd.DataFrame]:
        return {"Demand": self._table, "Rivals": self.rivals} | (
            {"Moves": self.moves} if len(self.moves) else {}
        )

    def fields(self) -> dict[str, Any]:
        return {
            "applicants": self.applicants,
            "items": self._table,
            "rivals": self.rivals,
            "moves": self.moves,
            "drift": self.drift,
            "coverage": self.coverage or None,
        }
