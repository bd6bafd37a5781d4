"""A mark sheet with a row for each student, and a column for each paper."""

import numpy as np
import pandas as pd

from collegium import words
from collegium.arrays import Floats, Texts
from collegium.errors import InputError
from collegium.grades.read import mark_columns, mark_rows, weights
from collegium.grades.read.headings import Naming
from collegium.grades.read.marking import MarkSheet
from collegium.inputs.tables import Table
from collegium.mentions import mention


def read(sheet: MarkSheet, naming: Naming, who: int | None) -> tuple[Texts, pd.DataFrame]:
    """The students and their marks. An empty cell may be an option that was not taken, so only a
    paper with no marks at all has rows without them."""
    who, columns = _columns(sheet, naming, who)
    whole = sheet.unfiltered or sheet  # so that no filter hides the credits
    about, described = mark_rows.about_papers(whole, sheet.marking.scale, who, columns)
    if described.all():
        raise InputError(f"{sheet.name} has no row for a student.")
    whole = whole.take(~described) if described.any() else whole
    written = np.column_stack([whole.parse_numbers(k)[0] for k in columns])
    is_student = mark_rows.students(whole, who, written, columns)
    papers = _papers(whole, naming, who, columns, about, written[is_student])

    kept = np.flatnonzero(np.isin(sheet.lines, whole.lines[is_student]))
    sheet = sheet.take(kept) if len(kept) < len(sheet.lines) else sheet
    students = sheet.rows.astype(str).astype(object) if who is None else sheet.cells[:, who]
    again = pd.Series(students).duplicated().to_numpy() & (students != "")
    sheet.state("classed apart {} with the same student as an earlier one", again)
    found = map(sheet.marks, papers["column"], papers["maximum"])
    values, kinds = map(np.column_stack, zip(*found, strict=True))
    rows, place = np.nonzero(~np.isnan(values) | papers["awaited"].to_numpy())
    details = papers[["paper", "credits", "year"]].dropna(axis=1, how="all")
    marks = details.iloc[place].reset_index(drop=True)
    return students, marks.assign(
        student=rows, row=kept[rows], mark=values[rows, place], kind=kinds[rows, place]
    )


def _columns(sheet: MarkSheet, naming: Naming, who: int | None) -> tuple[int | None, list[int]]:
    """That of the students, and those that could hold marks."""
    named, scale = [k for one in naming.paper for k in sheet.find_all(one)], sheet.marking.scale
    if who is not None and not naming.student and not named:
        values = Table.parse_numbers(sheet.take(sheet.rows <= sheet.rows[0] + 1000), who)[
            0
        ]  # students may be called A and B
        if (
            np.isfinite(values).all()
            and values.max() <= scale.highest
            and (np.diff(values) <= 0).any()
        ):
            who = None  # it is as likely to be a paper
    if not (columns := list(dict.fromkeys(k for k in named if k != who))):
        who, columns = mark_columns.candidates(sheet, who, scale)
    if not columns:
        raise InputError(
            f"{sheet.name} has no columns of marks. Name them with {mention('paper')}. For "
            f"letters, give a {mention('scheme')} that has them.",
            "paper",
        )
    return who, columns


def _papers(
    sheet: MarkSheet,
    naming: Naming,
    who: int | None,
    columns: list[int],
    about: dict[str, Floats],
    written: Floats,
) -> pd.DataFrame:
    """A row for each column that is a paper. `written` is [student, column]."""
    scale, headings = sheet.marking.scale, list(map(sheet.heading, columns))
    names = [sheet.columns[k] and sheet.columns[sheet.find(sheet.columns[k])] for k in columns]
    maxima = weights.first_known(
        weights.given(naming.out_of, "out_of", names),
        about.get("maximum"),
        weights.in_headings(weights.MAXIMUM, headings),
    )
    credits = weights.first_known(
        weights.given(naming.weight, "weight", names),
        about.get("credits"),
        weights.in_headings(weights.WEIGHT, headings),
    )
    bare = np.where(
        np.isnan(maxima) & np.isnan(credits), weights.in_headings(weights.BARE, headings), np.nan
    )
    best = np.fmax.reduce(written)
    fits, at = ~(best > bare), list(range(len(columns)))
    if not naming.paper:
        tops = weights.first_known(maxima, np.where(fits, bare, np.nan))
        on_scale = written * np.nan_to_num(scale.highest / tops, nan=1)
        at = mark_columns.papers(sheet, columns, on_scale, who, scale)
    if not at:
        raise InputError(f"{sheet.name} has no columns of marks.", "paper")
    levels = about.get("level", np.full(len(columns), np.nan))
    years = about.get("year", [sheet.marking.levels.get(f"{one:g}", np.nan) for one in levels])
    papers = pd.DataFrame({"column": columns, "paper": names, "credits": credits, "year": years})
    papers = papers.assign(maximum=maxima, awaited=np.isnan(best)).iloc[at]
    names = list(papers["paper"])
    weights.ask_bare(sheet, list(papers["column"]), bare[at], bool(fits[at].all()))
    weights.ask_remarks(sheet, names, credits[at], maxima[at], scale)
    weights.require_all(sheet, names, credits[at])
    if np.isfinite(credits[at]).any():
        shown = [f"{name} {value:g}" for name, value in zip(names, credits[at], strict=True)]
        sheet.notes.append(f"{sheet.name}: took the papers' weights as {words.some(shown, 12)}.")
    return papers
