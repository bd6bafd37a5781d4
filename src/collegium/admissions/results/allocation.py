"""Who gets which project."""

from collections.abc import Sequence
from typing import Any

import pandas as pd

from collegium import words
from collegium.admissions import show
from collegium.admissions.show.tables import by_rank
from collegium.report.blocks import Chart, DisplayTable, Sections
from collegium.report.result import TableResult


class Allocation(TableResult):
    """`table` has a row for each person. `projects` and `groups` value one more seat."""

    projects: pd.DataFrame
    groups: pd.DataFrame
    described: pd.DataFrame
    objective: str
    proven: bool

    @property
    def placements(self) -> pd.DataFrame:
        return self.table

    @property
    def by_rank(self) -> list[int]:
        """How many have their first choice, their second, and so on."""
        return by_rank(self._table)

    @property
    def placed(self) -> int:
        return sum(self.by_rank)

    @property
    def rank_sum(self) -> int:
        return int(self._table["rank"].sum())

    @property
    def title(self) -> str:
        people = words.count(len(self._table), "person", "people")
        return f"The allocation of {people} to {words.count(len(self.projects), 'project')}"

    @property
    def _helpful(self) -> pd.DataFrame:
        return show.wording.helpful_seats(self.projects, self.groups, self.objective)

    @property
    def answer(self) -> Sequence[str]:
        found = show.wording.of_allocation(self._table, self._helpful, self.objective, self.proven)
        return [*found, *show.wording.of_groups(self.described)]

    def glance(self) -> DisplayTable:
        return show.wording.people_table(self._table)

    def main_chart(self) -> Chart:
        return show.charts.ranks(self._table)

    def sections(self) -> Sections:
        return show.sections.of_allocation(
            self._table, self.projects, self._helpful, self.described
        )

    def sheets(self) -> dict[str, pd.DataFrame]:
        every = {"Projects": self.projects, "Groups": self.groups, "Described": self.described}
        return {"Placements": self._table} | {name: one for name, one in every.items() if len(one)}

    def fields(self) -> dict[str, Any]:
        return {
            "applicants": len(self._table),
            "placed": self.placed,
            "rank_sum": self.rank_sum,
            "by_rank": self.by_rank,
            "proven": self.proven,
            "objective": self.objective,
            "left_out": self._table.loc[self._table["rank"].isna(), "person"].tolist(),
            "placements": self._table,
            "projects": self.projects,
            "groups": self.groups,
            "described": self.described,
        }
