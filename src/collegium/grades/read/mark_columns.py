"""Which columns of a mark sheet are papers. One that is unlike the others is a question."""

import re

import numpy as np
import pandas as pd

from collegium import words
from collegium.arrays import Floats
from collegium.errors import InputError
from collegium.grades.model.marginals import Scale
from collegium.grades.read import headings
from collegium.grades.read.headings import optional
from collegium.inputs import cells, sums
from collegium.inputs.tables import Table
from collegium.mentions import mention
from collegium.options import several
from collegium.words import Condition

_SUMMARY = (
    "ave|avg|average|mean|total|overall|sum|percent(age)?|class|classification|award|rank|position"
    "|gpa|age|seat|attendance|absences?|cohort|id|no|number|name|final (mark|score|grade|result)"
)
_QUALIFIER = (
    r"student|candidate|exam|roll|serial|sr|weighted|wtd|final|degree|course|module|real|mark"
    r"|(year|yr?|stage|level)\d*|\d+|score|grade|result|rate|pct|of|in"
)
# Mostly of such words alone, so that Total Quality Management prompts no question.
_PROMPTS = re.compile(
    rf"(({_QUALIFIER}) )*(({_SUMMARY}) )+(({_SUMMARY}|{_QUALIFIER}) )*"
    r"|(student|candidate|year( of study)?|group|semester|term|level|stage|s n|) "
    r"|.*\b((?<!\d )credits|re ?sit|re ?take|capped|uncapped) .*"
)
_ANNOTATED = re.compile(r"\d\d?([.,]\d+)?( \(?[A-Za-z]{1,2}\)?|[FPR])")
SAMPLE = 300  # students


def may_be_paper(name: str) -> bool:
    return not _PROMPTS.fullmatch(" ".join(re.findall(r"[^\W_]+", cells.key(name))) + " ")


def candidates(table: Table, who: int | None, scale: Scale) -> tuple[int | None, list[int]]:
    """The column of students, if there is one, and those that could hold marks."""
    whole, labels = table.unfiltered or table, table.among(table.options.labels)
    vouched = table.among(table.options.numbers)
    filters = table.among(
        [re.split("[=!]", one)[0].strip() for one in several(table.options.where)]
    )
    named = [
        k
        for k in range(len(table.columns))
        if k != who and (k in vouched or whole.cells[:, k].any())
    ]
    found = [
        k
        for k in named
        if k in vouched or (k not in labels + filters and _holds_marks(whole, k, scale))
    ]
    others = [k for k in named if k not in found and table.columns[k]]
    if who is None and others and others[0] < min(found, default=len(table.columns)):
        who = others[0]
        if who == optional(table, *headings.PAPER) and len(set(table.cells[:, who])) == len(
            table.cells
        ):
            raise InputError(
                f"{table.name} seems to have a row for each paper, and no column of students. "
                f"Name one with {mention('student')}. To fit counts of classes, name their "
                f"columns as bands, such as 70+, 60-69 and <40, and give {mention('paper')}.",
                "student",
            )
    return who, found


def _holds_marks(table: Table, column: int, scale: Scale) -> bool:
    """Marks such as `35 F` count, so that they are refused and not passed over."""
    values, unreadable = table.parse_numbers(column)
    known, texts = values[np.isfinite(values)], table.cells[:100, column]
    if len(known) > 2 and (np.diff(known) == 1).all() and known[0] < 2:  # it counts the rows
        return False
    if any(_ANNOTATED.fullmatch(text) or text in table.errors for text in texts):
        return True
    return bool(len(known) > unreadable.sum() / 4 and known.min() < 10 * scale.highest)


def papers(
    table: Table, columns: list[int], marks: Floats, who: int | None, scale: Scale
) -> list[int]:
    """The places among `columns` that are papers. `marks` is [student, column], on the scale."""
    vouched = table.among(table.options.numbers)
    marks = marks[:: len(marks) // SAMPLE + 1]
    kept = list(range(len(columns)))
    for at in reversed(range(len(columns))):  # what is worked out from marks comes after them
        others, name = marks[:, [k for k in kept if k != at]], table.columns[columns[at]]
        if columns[at] in vouched:
            continue
        if _is_mean(marks[:, at], others):
            kept.remove(at)
        elif doubt := _doubt(name, marks[:, at], others, scale):
            kept.remove(at)
            if not name:
                raise InputError(f"{table.name}: column {columns[at] + 1} has numbers but no name.")
            readings = {"it is no paper": {"labels": [name]}, "it is a paper": {"numbers": [name]}}
            table.ask_column(columns[at], f"{doubt}.", readings)
    taken = [columns[at] for at in kept]
    unused = [name for k, name in enumerate(table.columns) if name and k not in (who, *taken)]
    table.notes.append(
        f"{table.name}: took {words.some([table.columns[k] for k in taken], 12)} as papers."
    )
    if unused:
        table.notes.append(Condition(f"Not counted as papers: {words.some(unused, 12)}."))
    return kept


def _doubt(name: str, own: Floats, others: Floats, scale: Scale) -> str:
    known, span = own[np.isfinite(own)], scale.highest - scale.lowest
    others = others[:, np.isfinite(others).any(axis=0)]
    if not may_be_paper(name):
        return "its name is unlike a paper's, and it may be a summary, a detail or a resit"
    if not len(known) or not others.size:
        return ""
    level, usual = known.mean(), np.median(np.nanmean(others, axis=0))
    # Of two unlike columns, the stranger is the one further from an ordinary mark.
    ordinary = scale.lowest + 0.6 * span
    is_far = abs(level - usual) > span * (0.18 + 0.4 / len(known))
    is_narrow = len(known) > 4 and known.std() < np.median(np.nanstd(others, axis=0)) / 5
    is_serial = len(known) > 6 and (np.diff(known) > 0).all() and np.ptp(known) < 2 * len(known)
    if (is_far and abs(level - ordinary) > abs(usual - ordinary)) or is_narrow or is_serial:
        return (
            f"its values run from {known.min():g} to {known.max():g}, unlike the other marks, "
            f"which are about {usual:.3g}. If it is out of another total, give {mention('out_of')}"
        )
    return "it looks worked out from the other columns" * _is_mix(own, others)


def _chance(own: Floats, free: int) -> float:
    """That so many marks would each hit a given value, but for `free` of them."""
    spread = min(own.std(), 0.1 * np.abs(own).mean())
    return float(min(1, sums.rounding(own) / (2.5 * spread + 1e-9)) ** max(len(own) - free, 0))


def _is_mean(own: Floats, others: Floats) -> bool:
    """Or their sum, or the student's place by it."""
    rows = np.isfinite(own) & np.isfinite(others).any(axis=1)
    if others.shape[1] < 2 or rows.sum() < 2:
        return False
    own, slack = own[rows], sums.rounding(own) / 2 + 1e-9
    place = pd.Series(np.nanmean(others[rows], axis=1).round(9)).rank(method="min", ascending=False)
    if len(own) > 4 and (own == place).all():
        return True
    hits = (np.abs(own - of(others[rows], axis=1)) <= slack for of in (np.nanmean, np.nansum))
    return any(hit.all() for hit in hits) and _chance(own, 0) < sums.CERTAIN / 10


def _is_mix(own: Floats, others: Floats) -> bool:
    """Whether some weights, none below 0, give it from the others to within its rounding."""
    rows = np.isfinite(own)
    own, others = own[rows], others[rows]
    finer = len(own) > 2 and (own % 1 > 0).any() and not (others % 1 > 0).any()
    inside = ~(others < own[:, None] - 0.5).all(axis=1) & ~(others > own[:, None] + 0.5).all(axis=1)
    if others.shape[1] < 2 or inside.mean() < 0.95:
        return False
    if finer:
        return True
    from scipy.optimize import nnls

    others = np.nan_to_num(others)
    # Under exact weights the error is that of rounding, whose sd is under a third of a step.
    error = nnls(others, own)[1] / len(own) ** 0.5
    return bool(
        error < sums.rounding(own) / 2.5 and _chance(own, others.shape[1]) < sums.UNLIKELY / 10
    )
