"""Past results as a row for each paper and year, from published figures or students' marks."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from collegium import words
from collegium.arrays import Flags, Floats, Ints, Texts
from collegium.errors import InputError, LimitError, misused
from collegium.grades.model import shapes
from collegium.grades.model.abilities import Marks
from collegium.grades.model.marginals import Scale
from collegium.grades.model.pooling import Layout
from collegium.grades.model.scoring import History
from collegium.grades.read import cohort
from collegium.grades.read.headings import Naming
from collegium.grades.read.history import count_columns, size_column
from collegium.grades.read.marking import SET, WORK, MarkSheet
from collegium.grades.read.papers import MOST_IN_TABLE
from collegium.inputs import cells, keys, totals
from collegium.inputs.columns import labels
from collegium.inputs.tables import Table
from collegium.mentions import mention
from collegium.words import Condition

MOST_ROWS_EACH, MOST_SUBJECTS = 100, 1000


class Rows(NamedTuple):
    history: History
    paper: Ints  # [row]
    names: Texts  # [paper]
    subject: Texts  # [row]
    year: Floats  # [row] NaN if the table has none
    origin: Ints | None  # [row] in the table; None if each paper is a column there


def read_years(
    table: MarkSheet, column: int, periods: Sequence[str], excluded: Sequence[str]
) -> tuple[MarkSheet, Floats]:
    years, shown = keys.times(table, column, periods)
    table.refuse(np.isnan(years), column, "is no year. Fill it in.")
    dropped = np.zeros(len(years), bool)
    for text in excluded:
        found = [v for v, label in shown.items() if cells.key(text) in (cells.key(label), f"{v:g}")]
        if not found:
            table.notes.append(f"{table.name} has no year {text!r} to leave out.")
        dropped |= np.isin(years, found)
    if dropped.all():
        raise misused("exclude_year", f"leaves no row of {table.name}.")
    table.state(f"left out {{}} of {words.some(excluded)}", dropped)
    return table.take(~dropped), years[~dropped]


def without_totals(
    table: MarkSheet, paper: Sequence[str], mean: str | None, total: str | None, year: str | None
) -> Flags:
    if not paper:
        raise InputError(f"Say which column names the papers, with {mention('paper')}.", "paper")
    size, counts = size_column(table, total), list(count_columns(table))
    means = [table.find(mean)] if mean else []
    used = totals.Columns(
        list(map(table.find, paper)), size, counts, means, table.find(year) if year else None
    )
    if size is not None and counts:
        values = np.column_stack([table.parse_numbers(k)[0] for k in (size, *counts)])
        listed = np.nansum(values[:, 1:], axis=1)
        if np.median(abs(listed - 100)) < np.median(abs(listed - np.nan_to_num(values[:, 0]))):
            used = used._replace(counts=[], means=[*counts, *means])
    return totals.of_groups(table, used, True, "a paper")


def published(
    table: MarkSheet, paper: Sequence[str], subject: str | None, years: Floats, history: History
) -> Rows:
    codes, names = keys.keys(table, [table.find(name) for name in paper], " ", once=True)
    usable = (codes >= 0) & (history.has_bands | (np.isfinite(history.mean) & (history.size > 0)))
    extra = (history.sd == 0) & (history.mean == 0) & ~history.has_bands
    table.state("left out {} with no paper or no results", ~usable | extra)
    usable &= ~extra
    if not usable.any():
        raise InputError(f"{table.name} has no row with a paper and its results.")
    if np.isfinite(years).any():
        cell = np.where(usable, codes * keys.MOST_YEARS + pd.factorize(years)[0], -1)
        remedy = f"Add a column to {mention('paper')}, or keep one row with {mention('where')}."
        keys.require_one_row(table, cell, names[codes], list(count_columns(table)), remedy)
    elif np.bincount(codes[usable]).max() > 1:
        table.notes.append(
            f"{table.name}: took each paper's rows as years in no order. Add {mention('year')}."
        )
    subjects = labels(table, table.find(subject)) if subject else np.full(len(codes), "", object)
    kept = np.flatnonzero(usable)
    used, codes = np.unique(codes[kept], return_inverse=True)
    return Rows(history.take(kept), codes, names[used], subjects[kept], years[kept], kept)


def own_marks(table: MarkSheet, naming: Naming, subject: str | None, years: Floats) -> pd.DataFrame:
    """student, paper, mark, subject and the year of sitting."""
    is_long, paper, scale = cohort.is_long(table, naming), naming.paper, table.marking.scale
    if (
        not is_long
        and paper
        and np.isnan(table.parse_numbers(table.find_all(paper[0])[0])[0]).all()
    ):
        raise InputError(
            f"{table.name} has no columns named as bands, such as 70+, 60-69 or <30. Give "
            f"{mention('mean')} and {mention('sd')}, or {mention('student')} and "
            f"{mention('mark')} for a row for each mark. For letters, give a {mention('scheme')} "
            "that has them.",
            "mean",
        )
    marks = cohort.read_cohort(table, naming).marks
    if is_set := int((marks["kind"] == SET).sum()):
        table.notes.append(
            Condition(f"Left out {words.count(is_set, 'mark')} set by a code or a cap.")
        )
    marks = marks[marks["kind"] == WORK]
    if marks.empty:
        raise InputError(f"{table.name} has no marks.")
    row, own = marks["row"].to_numpy(), marks.groupby("student")["mark"]
    zeros = (own.transform("max") == scale.lowest) & (own.transform("size") > 1)
    zeros &= not scale.letters
    absent = np.isin(np.arange(len(table.cells)), row[zeros])
    table.ask_rows(
        absent,
        f"may have been absent, as every mark is {scale.lowest:g}",
        "an absentee's",
        "a real result",
    )
    subjects = (
        labels(table, table.find(subject))[row] if subject and is_long else marks.get("subject", "")
    )
    marks = marks.rename(columns={"year": "study_year"})
    return marks.assign(subject=subjects, year=years[row], origin=row if is_long else -1)


def without_few(table: Table, marks: pd.DataFrame, smallest: int) -> pd.DataFrame:
    """A paper's figures for a year are withheld if they rest on too few students. The other marks
    gain the `place` of their paper and year."""
    few = marks.groupby(["paper", "year"], dropna=False)["mark"].transform("size") < smallest
    if few.all():
        raise InputError(
            f"{table.name}: no paper has {smallest} students, so their figures would show who got "
            f"what. Lower {mention('smallest')} if they may.",
            "smallest",
        )
    if few.any():
        left = words.count(int(few.sum()), "mark")
        table.notes.append(
            Condition(f"Left out {left} in papers with under {smallest} students in a year.")
        )
    marks = marks[~few]
    return marks.assign(place=marks.groupby(["paper", "year"], sort=False, dropna=False).ngroup())


def tabulated(marks: pd.DataFrame, scale: Scale) -> Rows:
    """Each mark is a band of its own."""
    frame = marks.groupby("place")[["paper", "year", "subject", "origin"]].last()
    codes, names = pd.factorize(frame["paper"].to_numpy(object))
    subjects, years = frame["subject"].to_numpy(object), frame["year"].to_numpy(float)

    band, unreported = scale.nearest(scale.marks), np.full(len(frame), np.nan)
    counts = np.zeros((len(frame), len(band) + 1))
    np.add.at(counts, (marks["place"], scale.nearest(marks["mark"].to_numpy())), 1)
    history = History(
        counts.sum(axis=1),
        unreported,
        unreported,
        counts,
        np.broadcast_to(band, (len(frame), len(band))),
        np.zeros((len(frame), 2)),
        shapes.bins_with_heaps(counts[:, :-1].sum(axis=0), scale),
    )
    origin = frame["origin"].to_numpy() if frame["origin"].min() >= 0 else None
    return Rows(history, codes, names, subjects, years, origin)


def numbered(marks: pd.DataFrame, rows: Rows, scale: Scale) -> Marks:
    """A paper with no subject is a subject of its own. A zero may be an absence, so it is tied to
    none of the student's other marks."""
    subject = pd.factorize(np.where(rows.subject == "", rows.paper, rows.subject))[0]
    is_zero = (marks["mark"] == scale.lowest) & (not scale.letters)
    student = pd.factorize(np.where(is_zero, -1 - np.arange(len(marks)), marks["student"]))[0]
    row = marks["place"].to_numpy()
    return Marks(marks["mark"].to_numpy(float), student, row, rows.paper[row], subject[row])


def with_own_details(fitted: pd.DataFrame, marks: pd.DataFrame) -> pd.DataFrame:
    """Copy the credits and years of study that came with the marks, unless a flag named others."""
    latest = marks.sort_values("year", kind="stable").groupby("paper").last()
    for name, source in (("credits", "credits"), ("year", "study_year")):
        if name not in fitted and source in latest and (latest[source] < 1900).all():
            fitted[name] = fitted["paper"].map(latest[source])
    return fitted


def latest_values(table: Table, column: int, rows: Rows) -> Floats:
    """Each paper's most recent value."""
    if rows.origin is None:
        raise misused(
            "credits",
            f"and {mention('study_year')} need a table with papers in its rows. Add the columns "
            "credits and year to the fitted papers instead.",
        )
    frame = pd.DataFrame(
        {"value": table.numbers(column)[rows.origin], "year": rows.year}, rows.paper
    )
    values = frame.sort_values("year", kind="stable")["value"].groupby(level=0).last()
    if values.hasnans:
        row = rows.origin[rows.paper == values.isna().argmax()][0]
        raise table.error(row, column, "is missing. Fill it in for each paper.")
    return values.to_numpy()


def arrange(rows: Rows) -> tuple[Layout, Texts]:
    """Each row's place in the pooled model, and each paper's latest subject."""
    frame = pd.DataFrame({"paper": rows.paper, "subject": rows.subject, "year": rows.year})
    frame["time"] = (frame["year"] - frame["year"].mean()).fillna(0)
    by_paper = frame.sort_values("time", kind="stable").groupby("paper")
    subjects = by_paper["subject"].last()
    place = frame.groupby("paper").cumcount().to_numpy().astype(int)
    if (
        len(rows.names) > MOST_IN_TABLE
        or place.max() >= MOST_ROWS_EACH
        or subjects.nunique() > MOST_SUBJECTS
    ):
        raise LimitError(
            f"The limits are {MOST_IN_TABLE:,} papers, {MOST_SUBJECTS:,} subjects and "
            f"{MOST_ROWS_EACH} rows for a paper. Check {mention('paper')} and "
            f"{mention('subject')}.",
            "paper",
        )
    ahead = float(frame["time"].nunique() > 1)
    layout = Layout(
        rows.paper,
        place,
        frame["time"].to_numpy(),
        pd.factorize(subjects)[0],
        by_paper["time"].max().to_numpy() + ahead,
        frame["time"].max() + ahead,
    )
    return layout, subjects.to_numpy()
