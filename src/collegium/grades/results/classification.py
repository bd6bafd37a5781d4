"""A cohort's classes, from real marks."""

from collections.abc import Sequence
from typing import Any

from collegium.grades import show
from collegium.grades.read.scheme import Scheme
from collegium.report.blocks import Chart, DisplayTable, Figure, Sections
from collegium.report.result import TableResult


class Classification(TableResult):
    """`table` has each student's class and the rule that decided it, in input order."""

    scheme: Scheme

    @property
    def classes(self) -> dict[str, int]:
        return {name: int((self._table["class"] == name).sum()) for name in self.scheme.classes}

    @property
    def title(self) -> str:
        return f"Degree classes: {self.scheme.name}"

    @property
    def answer(self) -> Sequence[str]:
        return show.wording.of_classes(self._table, self.classes)

    def glance(self) -> DisplayTable:
        shown = self._table.rename(columns={"mean": "mean of all"})
        shown = shown.rename(columns=lambda name: name[0].upper() + name[1:])
        numbers = shown.select_dtypes(float)
        formats = {str(name): f".{show.wording.decimals(one)}f" for name, one in numbers.items()}
        return DisplayTable(shown, formats, searchable=True)

    def main_chart(self) -> Chart:
        from collegium.report import charts

        return charts.counts(list(self.classes), list(self.classes.values()), "Students")

    def sections(self) -> Sections:
        return {
            "Classes": [Figure(self.main_chart(), "Students in each class.")],
            "Students": [
                "The mean is of all marks, by credit, whatever the rules use.",
                self.glance(),
            ],
            "The rules": self.scheme.in_words(),
        }

    def fields(self) -> dict[str, Any]:
        return {"scheme": self.scheme.name, "classes": self.classes, "students": self._table}
