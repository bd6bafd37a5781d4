"""A forecast of cut-offs."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any, TypeAlias

import pandas as pd

from collegium.admissions import show
from collegium.admissions.read import fit_file
from collegium.admissions.read.fit_file import Forecast
from collegium.admissions.show import forecast_tables
from collegium.admissions.show.forecast_tables import Check
from collegium.report.blocks import Chart, DisplayTable, Sections
from collegium.report.content import with_intervals
from collegium.report.files import PathLike
from collegium.report.result import FitResult


class Cutoffs(FitResult):
    """`table` has a row for each course."""

    fitted: Forecast

    @property
    def year(self) -> str:
        return self.fitted.years[-1]

    @cached_property
    def _table(self) -> pd.DataFrame:
        return forecast_tables.courses(self.fitted)

    @property
    def table(self) -> pd.DataFrame:
        return self._table.copy()

    @property
    def history(self) -> pd.DataFrame:
        """A row for each course in each earlier year whose outcome is known."""
        return forecast_tables.history(self.fitted)

    @property
    def check(self) -> Check | None:
        """How the forecast did, if the year's real cut-offs are known."""
        return forecast_tables.check(self._table)

    def fit_bytes(self) -> bytes:
        return fit_file.encode(self.fitted, self.notes)

    @property
    def title(self) -> str:
        return f"Cut-offs for {self.year}"

    @property
    def answer(self) -> Sequence[str]:
        return show.forecast_wording.of_cutoffs(self._table, self.fitted, self.check)

    def glance(self) -> DisplayTable:
        return show.forecast_wording.cutoffs_table(self._table, self.fitted.sign)

    def main_chart(self) -> Chart:
        return show.forecast_charts.hardest(self._table, self.fitted.sign)

    def sections(self) -> Sections:
        return show.forecast_sections.of_cutoffs(self._table, self.fitted)

    def fields(self) -> dict[str, Any]:
        return {
            "year": self.year,
            "learnt_from": self.fitted.years[:-1],
            "moves_by": "ratios" if self.fitted.outlook.log_sign else "points",
            "common_shift_90": forecast_tables.common_shift(self.fitted),
            "courses": with_intervals(self._table),
            "check": self.check and self.check._asdict(),
        }


FitSource: TypeAlias = Cutoffs | PathLike
