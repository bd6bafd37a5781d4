"""Students' marks, from a column for each paper or a row for each mark."""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from collegium.arrays import Floats, Texts
from collegium.asking import Readings
from collegium.errors import InputError, LimitError
from collegium.grades.model.classes import MOST_MARKS_EACH
from collegium.grades.model.evaluation import Slots
from collegium.grades.read import headings, long_sheets, wide_sheets
from collegium.grades.read.headings import Naming, named, optional, unused_numbers
from collegium.grades.read.marking import CREDIT, IGNORE, MarkSheet
from collegium.inputs import cells
from collegium.inputs.tables import Table
from collegium.mentions import mention

MOST_ATTEMPTS = 3  # on average, in what is taken for one student's marks


class Cohort(NamedTuple):
    students: Texts
    marks: pd.DataFrame  # student, row (indices), paper, mark, kind; and more if the sheet has it
    blanks: pd.DataFrame  # the same, for papers that are a student's but have no mark


def is_long(sheet: MarkSheet, naming: Naming) -> bool:
    """Whether there is a column of papers' names, and one of marks."""
    paper = optional(sheet, *headings.PAPER, *headings.ASSESSMENT)
    mark, who = optional(sheet, *headings.MARK), _students(sheet, naming)
    if (given := sheet.among(naming.paper)) and mark not in given:
        paper = given[0] if np.isnan(Table.parse_numbers(sheet, given[0])[0]).all() else paper
    if naming.mark or paper is None or mark is None or who is None:
        return bool(naming.mark) or None not in (paper, mark)
    # With a row for each student, Course is their degree and Grade sums up the other numbers.
    details = (
        optional(sheet, one)
        for one in (*headings.CREDITS, *headings.WEIGHT, *headings.YEAR, "level")
    )
    others = unused_numbers(sheet, [who, paper, mark, *details])
    return len(others) < 2 or not _are_distinct(sheet, who) or _are_distinct(sheet, paper)


def _students(sheet: MarkSheet, naming: Naming) -> int | None:
    who = named(sheet, naming.student, headings.STUDENT)
    return None if not naming.student and who in sheet.among(sheet.options.labels) else who


def _are_distinct(sheet: MarkSheet, column: int) -> bool:
    return 1 < len(set(sheet.cells[:, column])) == len(sheet.cells)


def _ask_whose(sheet: MarkSheet, who: int, paper: int) -> None:
    """A column named only id or name may hold the titles of one student's papers."""
    is_vague = who == optional(sheet, "id", "name")
    if is_vague and _are_distinct(sheet, who) and _are_distinct(sheet, paper):
        name = sheet.columns[who]
        readings: Readings = {
            "it names one student's papers": {"labels": [name]},
            "it names students": {"student": name},
        }
        sheet.ask_column(who, "it differs on every row, as the papers do.", readings)


def read_cohort(sheet: MarkSheet, naming: Naming) -> Cohort:
    who = _students(sheet, naming)
    if is_long(sheet, naming):
        what, value = (
            long_sheets.paper_columns(sheet, naming),
            named(sheet, naming.mark, headings.MARK),
        )
        if value is None or not what:
            raise InputError(
                f"A row for each mark needs {mention('paper')} and {mention('mark')}.", "paper"
            )
        if who is not None and not naming.student:
            _ask_whose(sheet, who, what[0])
        students, marks = long_sheets.read(sheet, naming, who, what, value)
        if who is None and len(sheet.cells) > MOST_ATTEMPTS * marks["paper"].nunique():
            raise InputError(
                f"{sheet.name} has many rows for each paper. Say which column names the students, "
                f"with {mention('student')}.",
                "student",
            )
    else:
        students, marks = wide_sheets.read(sheet, naming, who)
    blank = marks["mark"].isna()
    return Cohort(students, marks[~blank], marks[blank])


def credits_of(marks: pd.DataFrame, pass_mark: float) -> tuple[Floats, Floats]:
    """Those that weigh in a mean, and how many more are earned."""
    credits, kind = np.asarray(marks.get("credits", 1.0)), marks["kind"].to_numpy()
    weighing = credits * ((kind != CREDIT) & (kind != IGNORE))
    failed = (marks["mark"] < pass_mark) & ("module" not in marks or marks["weight"] == 1)
    return weighing, credits * (kind == CREDIT) - weighing * failed.to_numpy()


def as_sittings(sheet: MarkSheet, students: int, marks: pd.DataFrame) -> tuple[Slots, Floats]:
    """[student, slot] each one's papers and marks."""
    frame = marks.assign(subject=marks.get("subject", ""), year=marks.get("year", np.nan))
    frame["credits"], frame["extra"] = credits_of(marks, sheet.marking.pass_mark)

    place = frame["student"].to_numpy(), frame.groupby("student").cumcount().to_numpy()
    width = int(place[1].max(initial=0)) + 1
    if width > MOST_MARKS_EACH:
        raise LimitError(
            f"{sheet.name} has a student with over {MOST_MARKS_EACH} marks, the limit."
        )

    def packed(name: str, blank: float | str) -> Any:
        result = np.full((students, width), blank, object if blank == "" else float)
        spelled = {text: cells.key(text) for text in frame[name].unique()} if blank == "" else None
        result[place] = frame[name].map(spelled) if spelled else frame[name]
        return result

    blanks: list[float | str] = [0, np.nan, "", "", 0]
    return Slots._make(map(packed, Slots._fields, blanks)), packed("mark", 0)
