"""An applicant's chances, and a cohort's."""

from collections.abc import Sequence
from typing import Any

import pandas as pd

from collegium import words
from collegium.admissions import show
from collegium.admissions.results.cutoffs import Cutoffs
from collegium.report.blocks import Chart, DisplayTable, Sections
from collegium.report.content import with_intervals
from collegium.report.result import TableResult


class Chances(TableResult):
    """`table` has a row for each choice, and `safer` one for each course that cuts the risk."""

    p_no_place: float
    safer: pd.DataFrame
    fit: Cutoffs

    @property
    def title(self) -> str:
        return f"Your chances in {self.fit.year}"

    @property
    def answer(self) -> Sequence[str]:
        return show.forecast_wording.of_chances(
            self._table, self.p_no_place, self.safer, self.fit.fitted.sign
        )

    def glance(self) -> DisplayTable:
        return show.forecast_wording.chances_table(self._table)

    def main_chart(self) -> Chart:
        return show.forecast_charts.outcomes(self._table, self.p_no_place)

    def sections(self) -> Sections:
        return show.forecast_sections.of_chances(
            self._table, self.p_no_place, self.safer, self.fit.fitted
        )

    def sheets(self) -> dict[str, pd.DataFrame]:
        return {"Choices": self._table} | ({"Safer": self.safer} if len(self.safer) else {})

    def fields(self) -> dict[str, Any]:
        return {
            "year": self.fit.year,
            "choices": with_intervals(self._table),
            "p_no_place": self.p_no_place,
            "safer": with_intervals(self.safer),
        }


class CohortChances(TableResult):
    """`table` has a row for each person, and `choices` one for each of their choices."""

    choices: pd.DataFrame
    year: str

    @property
    def p_no_place(self) -> float:
        """The share of the cohort that can expect no place."""
        return float(self._table["p_no_place"].mean())

    @property
    def title(self) -> str:
        return f"The chances of {words.count(len(self._table), 'applicant')} in {self.year}"

    @property
    def answer(self) -> Sequence[str]:
        return show.forecast_wording.of_cohort(self._table)

    def glance(self) -> DisplayTable:
        return show.forecast_wording.cohort_table(self._table)

    def main_chart(self) -> Chart:
        return show.forecast_charts.risks(self._table)

    def sections(self) -> Sections:
        return show.forecast_sections.of_cohort(self._table)

    def sheets(self) -> dict[str, pd.DataFrame]:
        return {"People": self._table, "Choices": self.choices}

    def fields(self) -> dict[str, Any]:
        return {
            "year": self.year,
            "applicants": len(self._table),
            "p_no_place": self.p_no_place,
            "people": self._table,
            "choices": self.choices,
        }
