"""Students' marks, from a column for each paper or a row for each mark."""

import re
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from collegium.arrays import Flags, Floats, Texts
from collegium.errors import InputError
from collegium.grades import mark_columns
from collegium.grades.marginals import Scale
from collegium.grades.papers import NUMBERS, note_equal_weights, optional
from collegium.inputs import cells, keys
from collegium.inputs.framing import STATISTIC
from collegium.inputs.tables import Table

STUDENT = ("student", "student id", "candidate", "candidate number", "id", "name")
MARK = ("mark", "score", "grade", "result")
OUT_OF = re.compile(r"(?i)(out of|max(imum|\.)? (marks?|score)|marks available|points possible):?")


class Cohort(NamedTuple):
    students: Texts
    marks: (
        pd.DataFrame
    )  # student and row (indices), paper, mark; and subject, credits, year if given


def is_long(table: Table) -> bool:
    return all(optional(table, *names) is not None for names in (STUDENT, mark_columns.PAPER, MARK))


def read_cohort(
    table: Table, scale: Scale, student: str | None, paper: Sequence[str], mark: str | None
) -> Cohort:
    """With `mark`, or columns named student, paper and mark, there is a row for each mark.
    Otherwise `paper` names the columns of marks: by default, all that hold numbers."""
    who = table.find(student) if student else optional(table, *STUDENT)
    if mark or is_long(table):
        what: list[int | None] = [table.find(name) for name in paper] or [
            optional(table, *mark_columns.PAPER)
        ]
        value = table.find(mark) if mark else optional(table, *MARK)
        if who is None or value is None or None in what:
            raise InputError("A row for each mark needs --student, --paper and --mark.")
        return _from_rows(table, scale, who, [k for k in what if k is not None], value)

    columns = list(dict.fromkeys(k for one in paper for k in table.find_all(one) if k != who))
    if not paper:
        who, columns = mark_columns.infer(table, who)
    if not columns:
        raise InputError(f"{table.name} has no columns of marks. Name them with --paper.")
    return _from_columns(table, scale, who, columns)


def _from_columns(table: Table, scale: Scale, who: int | None, columns: list[int]) -> Cohort:
    names = [table.columns[table.find(table.columns[k])] for k in columns]  # refuses twin columns
    students = table.rows.astype(str).astype(object) if who is None else table.cells[:, who]
    about, others = _about_papers(table, scale, students, columns)
    kept = np.flatnonzero(~others)
    table, students = table.take(kept), students[kept]
    again = pd.Series(students).duplicated().to_numpy() & (students != "")
    table.note("kept {} with the same student as an earlier one", again)
    values = np.column_stack([_marks(table, column, scale) for column in columns])
    rows, at = np.nonzero(~np.isnan(values))
    marks = pd.DataFrame(
        {
            "student": rows,
            "row": kept[rows],
            "paper": np.array(names, object)[at],
            "mark": values[rows, at],
        }
    )
    return Cohort(students, marks.assign(**{name: one[at] for name, one in about.items()}))


def _about_papers(
    table: Table, scale: Scale, labels: Texts, columns: list[int]
) -> tuple[dict[str, Floats], Flags]:
    """The papers' credits and years from rows so named, and all the rows that are no students."""
    about, others = {}, keys.matching(STATISTIC, labels)
    table.note("left out {} of statistics", others)
    spelled = np.array([cells.key(label).removesuffix(":") for label in labels], object)
    rows = {name: np.isin(spelled, NUMBERS[name]) for name in ("credits", "year")}
    for name, found in (rows | {"maximum": keys.matching(OUT_OF, labels)}).items():
        if not found.any():
            continue
        own = table.take(np.flatnonzero(found)[:1])
        values = np.array([own.numbers(column)[0] for column in columns])
        wrong = values != scale.highest if name == "maximum" else ~(values > 0)
        if wrong.any() or found.sum() > 1:
            wanted = f"{scale.highest:g}, the top of the scale" if name == "maximum" else "above 0"
            problem = f"must be {wanted}, in a single row of the papers' {name}."
            raise own.error(0, columns[int(wrong.argmax())], problem)
        table.note(f"took {{}} as the papers' {name}, and not as a student", found)
        about[name], others = values, others | found
    about.pop("maximum", None)
    return about, others


def _marks(table: Table, column: int, scale: Scale) -> Floats:
    values = table.numbers(column)
    if scale.highest == 100 and not (values > 1).any() and (fractions := values % 1 > 0).any():
        if table.from_workbook:  # which holds a cell that shows 72% as 0.72
            table.notes.append(
                f"{table.name}: took 0.5 in {table.columns[column]!r} as a mark of 50."
            )
            values = (100 * values).round(9)
        elif fractions.sum() > 1:
            remedy = "seems to be a share, as no mark there is over 1. Write marks out of 100."
            raise table.error(int(fractions.argmax()), column, remedy)
    if (outside := (values < scale.lowest) | (values > scale.highest)).any():
        problem = f"is not a mark from {scale.lowest:g} to {scale.highest:g}."
        remedy = "If the column holds no marks, name those that do with --paper."
        raise table.error(int(outside.argmax()), column, f"{problem} {remedy}")
    return values


def _from_rows(table: Table, scale: Scale, who: int, what: Sequence[int], value: int) -> Cohort:
    (student, students), (paper, papers) = keys.keys(table, [who]), keys.keys(table, what, " ")
    for codes, column in ((student, who), (paper, what[0])):
        if (codes < 0).any():
            raise table.error(int(codes.argmin()), column, "is empty. Fill it in for every mark.")
    pairs = students[student] + ", " + papers[paper]
    remedy = "Keep the mark that counts, for example with --where."
    keys.require_one_row(table, student * len(papers) + paper, pairs, [], remedy)
    marks = pd.DataFrame(
        {
            "student": student,
            "row": np.arange(len(student)),
            "paper": papers[paper],
            "mark": _marks(table, value, scale),
        }
    )
    if (subject := optional(table, "subject")) is not None:
        marks["subject"] = table.labels(subject)
    if (credits := optional(table, *NUMBERS["credits"])) is not None:
        marks["credits"] = table.numbers(credits)
        if (wrong := ~(marks["credits"] > 0)).any():
            raise table.error(int(wrong.argmax()), credits, "must be a number above 0.")
    if (year := optional(table, *NUMBERS["year"])) is not None:
        marks["year"] = table.parse_numbers(year)[0]
    if credits is None:
        note_equal_weights(table, [who, *what, value, subject, year])
    table.note("left out {} with no mark", marks["mark"].isna().to_numpy())
    return Cohort(students, marks.dropna(subset="mark"))
