"""One student's own marks, as papers to forecast. Past results join them where there are any."""

import math
from collections.abc import Iterable
from dataclasses import replace

import numpy as np
import pandas as pd

from collegium import words
from collegium.arrays import Floats, Ints
from collegium.errors import InputError, LimitError
from collegium.grades.model.classes import MOST_MARKS_EACH, MOST_PAPERS
from collegium.grades.model.evaluation import Evaluator
from collegium.grades.read import cohort, headings, long_sheets
from collegium.grades.read.headings import Naming, named
from collegium.grades.read.marking import IGNORE, WORK, MarkSheet
from collegium.grades.read.papers import NUMBERS, PLAIN, Papers
from collegium.grades.read.scheme import Scheme
from collegium.inputs.files import paths
from collegium.mentions import mention
from collegium.words import Condition

MOST_UNLISTED = 40  # papers, in a degree or in one of its years


def read(sheet: MarkSheet, naming: Naming) -> pd.DataFrame:
    """The rows that count, in the order of the file."""
    what, value = long_sheets.paper_columns(sheet, naming), named(sheet, naming.mark, headings.MARK)
    if not what or value is None:
        raise InputError(
            f"{sheet.name} needs the columns module and mark, for your own marks; or paper, mean "
            f"and sd, for a table of papers. It has {words.some(sheet.columns, 12)}. For other "
            f"names, give {mention('paper')} and {mention('mark_column')}."
        )
    who = headings.optional(sheet, *headings.STUDENT[:4])
    if who is not None and len(students := set(sheet.cells[:, who]) - {""}) > 1:
        one = mention("where", f"{sheet.columns[who]}={min(students)}")
        raise InputError(
            f"{sheet.name} has {len(students):,} students. Pick one, as with {one}.", "where"
        )
    if len(sheet.cells) > MOST_MARKS_EACH:
        raise LimitError(
            f"{sheet.name} is over the limit of {MOST_MARKS_EACH} marks for a student."
        )
    marks = long_sheets.read(sheet, naming, None, what, value)[1]
    marks = marks[(marks["kind"] != IGNORE) & (marks.get("weight", 1) > 0)]
    if marks.empty:
        raise InputError(f"{sheet.name} has no paper that counts.")
    return marks.reset_index(drop=True)


def as_papers(sheet: MarkSheet, marks: pd.DataFrame, past: Papers | None, scheme: Scheme) -> Papers:
    """The student's papers, and then the others in `past`."""
    frame = pd.DataFrame([_stand_in(past, scheme)] * len(marks))
    notes = list(sheet.notes)
    if past is not None:
        rows = _matches(marks, past)
        known = past.frame.iloc[rows[rows >= 0]].set_axis(np.flatnonzero(rows >= 0))
        frame = pd.concat([known, frame[rows < 0]]).sort_index()
        if "module" in marks:  # only a module's own row has its credits
            modules = _rows(past, marks["module"])
            frame["credits"] = np.where(modules < 0, 1, past.column("credits")[modules])
        notes += past.notes
        if unknown := list(marks["paper"][(rows < 0) & (marks["kind"] == WORK)]):
            lacking = f"{past.source} has no {words.some(unknown, 4)}"
            notes.append(Condition(f"{lacking}, so a typical paper's results stand in."))
        if "credits" not in marks and past.frame["credits"].nunique() > 1 and (rows < 0).any():
            raise InputError(
                f"{sheet.name} needs a column of credits, as {past.source} lacks some."
            )

    # A paper that is taken again for credit needs a name of its own.
    turn = marks.groupby("paper").cumcount()
    names = marks["paper"].where(turn == 0, marks["paper"] + " (" + (turn + 1).astype(str) + ")")
    frame["credits"] *= marks.get("weight", 1)
    for name in marks.columns.intersection(["credits", "year", "weight", "floor", "cap"]):
        frame[name] = marks[name].fillna(frame[name])
    frame["credits"], frame["extra"] = cohort.credits_of(
        marks.assign(credits=frame["credits"]), scheme.marking.pass_mark
    )
    frame = frame.assign(
        paper=names,
        module=marks.get("module", names),
        subject=marks["subject"].where(marks["subject"] != "", frame["subject"])
        if "subject" in marks
        else frame["subject"],
        mark=marks["mark"],
        telling=marks["kind"] == WORK,
        own=True,
    )
    if past is not None:
        spare = np.setdiff1d(
            np.arange(len(past)), [*rows, *_rows(past, [*frame["module"], *names])]
        )
        frame = pd.concat([frame, past.frame.iloc[spare].assign(mark=np.nan)], ignore_index=True)
    return Papers(sheet.name, frame, notes, paths(sheet) + (past.sources if past else ()))


def _matches(marks: pd.DataFrame, past: Papers) -> Ints:
    """An assessment may go by its own name if there is one module, or else by its module's."""
    found = _rows(past, marks["paper"])
    if "module" in marks:
        for column in ["assessment"] * (marks["module"].nunique() == 1) + ["module"]:
            found = np.where(found < 0, _rows(past, marks[column]), found)
    return found


def _rows(past: Papers, names: Iterable[str]) -> Ints:
    return np.array(list(map(past.row, names)))


def _stand_in(past: Papers | None, scheme: Scheme) -> dict[str, object]:
    """A paper with no past results: one from the table, but not known which; or else the prior."""
    row: dict[str, object] = dict.fromkeys(("year", "mark", *NUMBERS), np.nan)
    row |= {"subject": "", "credits": 1.0, **PLAIN, "assumed": True}
    if past is None:
        return row | {"mean": scheme.prior.mean, "sd": scheme.prior.sd}
    known = past.frame[~past.frame["assumed"]]
    within = np.sqrt((known["sd"] ** 2).mean())
    sd = np.hypot(within, known["mean"].std(ddof=0))
    shares = {name: known[name].mean() for name in past.shares}
    return row | {"mean": known["mean"].mean(), "sd": sd, "slope": within / (sd or 1), **shares}


def completed(papers: Papers, taken: Ints, scheme: Scheme) -> tuple[Papers, Ints]:
    """With papers still to come for whatever the scheme's sizes ask beyond those taken."""
    stand_in = _stand_in(papers if papers.has_past else None, scheme)
    for size, amount in scheme.sizes:
        slots, group = papers.arrays.slots(taken[None]), size.parts[0]
        short, years = (
            amount - Evaluator(slots, 0 * slots.credits)(size)[0],
            pd.Series(slots.year[0]),
        )
        credits = _shared_out(short, size.op == "count", slots.credits[0])
        if not len(credits) or (group.op == "year" and not years.count()):
            continue
        year = group.parts[0].number if group.op == "year" else years.max()
        place = f" of year {year:g}" * (group.op == "year")
        names = [f"Unlisted paper {k + 1}{place}" for k in range(len(credits))]
        added = pd.DataFrame(
            stand_in | {"paper": names, "module": names, "credits": credits, "year": year}
        )
        what = words.count(len(names), "paper") if size.op == "count" else f"{short:g} credits"
        note = Condition(
            f"The degree has {what}{place} more than are listed. They count as still to come, "
            f"as {words.count(len(names), 'paper')}."
        )
        taken = np.append(taken, len(papers) + np.arange(len(names)))
        frame = pd.concat([papers.frame, added], ignore_index=True)
        papers = replace(papers, frame=frame, notes=[*papers.notes, note])
    return papers, taken


def _shared_out(short: float, in_papers: bool, listed: Floats) -> Floats:
    """The credits of papers that make up a shortfall, each of the student's usual size."""
    if short < 1e-6 or not listed.any():
        return np.empty(0)
    usual = pd.Series(listed[listed > 0]).mode().max()
    if in_papers:
        return np.full(min(round(short), MOST_PAPERS), usual)
    usual *= math.ceil(short / usual / MOST_UNLISTED)
    return np.diff([*np.arange(0, short - 1e-6, usual), short])
