"""A mark sheet with a row for each mark: a cohort's, or one student's own."""

import re
from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd

from collegium.arrays import Flags, Floats, Ints, Texts
from collegium.errors import InputError
from collegium.grades.read import assessments, headings, resits, weights
from collegium.grades.read.headings import Naming, named, optional
from collegium.grades.read.marking import IGNORE, SHARE, MarkSheet
from collegium.inputs import keys, totals
from collegium.inputs.columns import labels, require_filled
from collegium.inputs.tables import distinct
from collegium.options import Names

ALONE = "You"
PERIOD = re.compile(r"(?i)(year|level|stage|semester|term|fall|autumn|spring|summer) ?\d+:?")


def paper_columns(sheet: MarkSheet, naming: Naming) -> list[int]:
    usual = optional(sheet, *headings.PAPER, *headings.ASSESSMENT)
    return [sheet.find(name) for name in naming.paper] or ([] if usual is None else [usual])


def read(
    sheet: MarkSheet, naming: Naming, who: int | None, what: Sequence[int], value: int
) -> tuple[Texts, pd.DataFrame]:
    """The students, and the rows that count. With no `who`, there is one student."""
    kept = np.flatnonzero(_are_marks(sheet, who, what, value))
    sheet = sheet.take(kept)
    student, students = np.zeros(len(kept), np.int64), np.array([ALONE], object)
    if who is not None:
        student, students = keys.keys(sheet, [who], once=True)
        require_filled(sheet, who, student < 0)
    paper, papers = keys.keys(sheet, what, " ", once=True)
    require_filled(sheet, what[0], paper < 0)
    marks = pd.DataFrame({"student": student, "row": kept, "paper": papers[paper]})

    part, share = _assessment_columns(sheet, naming, what, marks)
    if part is not None:
        marks["module"], marks["assessment"] = marks["paper"], labels(sheet, part)
        marks["paper"] = (marks["module"] + " " + marks["assessment"]).str.strip()

    credits = named(sheet, naming.credits, headings.CREDITS + headings.WEIGHT * (part is None))
    subject, level, attempt = (optional(sheet, name) for name in ("subject", "level", "attempt"))
    year = optional(sheet, *headings.YEAR)
    used = [who, *what, subject, year, level, attempt, part, share, *sheet.among(list(sheet.named))]
    weighed, maxima = _worth(sheet, naming, paper, list(papers), value, credits, used)
    resits.ask_columns(sheet, [*used, value])
    marks["mark"], marks["kind"] = sheet.marks(value, maxima)
    if subject is not None:
        marks["subject"] = labels(sheet, subject)
    if np.isfinite(weighed).any():
        marks["credits"] = weighed
    if (years := sheet.years(year, level)) is not None:
        marks["year"] = years
    names = marks["paper"] if who is None else students[student] + ", " + marks["paper"]
    marks = resits.counted(sheet, marks, names.to_numpy(), attempt)
    if share is not None:
        marks = assessments.weighed(sheet, marks, share)
    if credits is not None:
        lacking = ~(marks["credits"] >= 0) & (marks["kind"] != IGNORE)
        sheet.refuse(
            np.isin(np.arange(len(kept)), marks.index[lacking]),
            credits,
            "must be a number of credits.",
        )
    weights.require_all(sheet, list(papers), pd.Series(weighed).groupby(paper).first().to_numpy())
    if who is not None:
        sheet.note("found no mark in {}", marks.index[marks["mark"].isna()].to_numpy())
    return students, marks.fillna({"credits": 0})


def _worth(
    sheet: MarkSheet,
    naming: Naming,
    paper: Ints,
    papers: list[str],
    value: int,
    credits: int | None,
    used: list[int | None],
) -> tuple[Floats, Floats]:
    """[row] the credits, and what the mark is out of: from an option, a column or a heading."""

    def by_paper(
        pairs: Mapping[str, float] | Names,
        option: str,
        column: int | None,
        heading: re.Pattern[str],
    ) -> Floats:
        given = weights.given(pairs, option, [*papers, sheet.columns[value]])
        listed = None if column is None else sheet.numbers(column)
        # The name of the column of marks stands for all papers.
        return weights.first_known(
            given[paper], given[-1:], listed, weights.in_headings(heading, papers)[paper]
        )

    maximum, scale = named(sheet, naming.max_mark, ()), sheet.marking.scale
    weighed = by_paper(naming.weight, "weight", credits, weights.WEIGHT)
    maxima = weights.first_known(
        by_paper(naming.out_of, "out_of", maximum, weights.MAXIMUM),
        weights.in_headings(weights.MAXIMUM, [sheet.heading(value)]),
    )
    if maximum is not None:
        sheet.refuse(~(maxima > 0), maximum, "must be a number above 0.")
    known, written = {"credits": weighed, "max_mark": maxima}, sheet.parse_numbers(value)[0]
    wanted = {name for name, one in known.items() if np.isnan(one).all()}
    # An assessment has a maximum of its own.
    part = optional(sheet, *headings.ASSESSMENT)
    each = (
        paper if part is None else pd.factorize(paper + 1j * distinct(sheet.cells[:, part])[0])[0]
    )
    weights.ask_columns(sheet, [*used, value, credits, maximum], each, written, wanted, scale)
    weights.ask_remarks(sheet, papers, weighed, maxima, scale)
    if "max_mark" in wanted:
        plain = ~keys.matching(SHARE, sheet.cells[:, value])
        weights.ask_scale(sheet, value, written[plain], scale)
    return weighed, maxima


def _are_marks(sheet: MarkSheet, who: int | None, what: Sequence[int], value: int) -> Flags:
    """The rows that are no statistics of the others."""
    title = what[0] if who is None else who
    found, doubtful = totals.of_students(sheet, sheet.parse_numbers(value)[0][:, None], title)
    unnamed = (sheet.cells[:, [title, *what]] == "").any(axis=1)
    doubtful = (doubtful & unnamed) | totals.named(
        sheet, [*what, *sheet.among(headings.ASSESSMENT)]
    )
    # A heading within the table has only its text, where a paper to come has credits or a code.
    bare = (sheet.cells != "").sum(axis=1) == 1
    bare &= len(sheet.columns) > 2 or keys.matching(PERIOD, sheet.cells[:, what[0]])
    sheet.ask_rows(bare & ~doubtful, "may be a heading", "a heading", "a paper to come", what[0])
    return totals.settle(sheet, found & unnamed, doubtful, what[0], "a mark")


def _assessment_columns(
    sheet: MarkSheet, naming: Naming, what: Sequence[int], marks: pd.DataFrame
) -> tuple[int | None, int | None]:
    """Those of the names and the weights. Where each module has one row and the weight is all
    that it has for credits, the name only says how the module is assessed."""
    part, share = optional(sheet, *headings.ASSESSMENT), optional(sheet, *headings.WEIGHT)
    credits = named(sheet, naming.credits, headings.CREDITS)
    if part is None or part in what:
        return None, None
    names = pd.Series(sheet.cells[:, part]).groupby([marks["student"], marks["paper"]]).nunique()
    if share is None or share == credits:
        if names.max() > 1:
            raise InputError(
                f"{sheet.name} has several assessments in a module. Give each one's share of its "
                "module in a column named weight."
            )
        return None, None
    return (part, share) if names.max() > 1 or credits is not None else (None, None)
