"""Which columns of a mark sheet are papers, when no flag says."""

import re

import numpy as np

from collegium import words
from collegium.errors import InputError
from collegium.grades.papers import optional
from collegium.inputs import cells
from collegium.inputs.tables import Table

PAPER = ("paper", "module", "course", "unit")
_SUMMARY = (
    "average|avg|ave|mean|total|overall|sum|gpa|class|classification|award|rank|position|age|seat"
    "|attendance|absences?|credits|cohort|id|no|number|name|final (mark|score|grade|result)"
)
_QUALIFIER = (
    r"student|candidate|exam|weighted|wtd|final|degree|year|yr|stage|level|\d+|mark|score|grade"
    r"|result|rate|pct|of|in"
)
# Only such words, so that Total Quality Management is still a paper.
_NOT_A_PAPER = re.compile(
    rf"(({_QUALIFIER}) )*(({_SUMMARY}) )+(({_SUMMARY}|{_QUALIFIER}) )*|(student|candidate|year) "
)
_RESIT = re.compile(r"(?i)(?<![a-z])(re-?sit|re-?take|capped|uncapped)")
_ANNOTATED = re.compile(r"\d\d([.,]\d+)?( \(?[A-Za-z]{1,2}\)?| ?[*†]+|[FPR])")
FEWEST_TO_MATCH = 5  # students, before a column that equals the mean is taken for it


def may_be_paper(name: str) -> bool:
    return not _NOT_A_PAPER.fullmatch(" ".join(re.findall(r"[^\W\d_]+|\d+", cells.key(name))) + " ")


def infer(table: Table, who: int | None) -> tuple[int | None, list[int]]:
    """The column of students, if there is one, and those of marks."""
    named = [k for k, name in enumerate(table.columns) if name and k != who]
    columns = [k for k in named if may_be_paper(table.columns[k]) and _holds_marks(table, k)]
    columns = _without_mean(table, columns)
    others = [k for k in named if k not in columns]
    if who is None and others and others[0] == named[0]:
        who = others.pop(0)
        if who == optional(table, *PAPER) and len(set(table.cells[:, who])) == len(table.cells):
            raise InputError(
                f"{table.name} seems to have a row for each paper, and no column of students. "
                "Name one with --student. To fit counts of classes, name their columns as bands, "
                "such as 70+, 60-69 and <40, and give --paper."
            )
    if resits := [table.columns[k] for k in columns if _RESIT.search(table.columns[k])]:
        raise InputError(
            f"{table.name}: {resits[0]!r} seems to be a second mark for one paper. Put the mark "
            "that counts in one column, and name each paper's column with --paper."
        )
    taken, skipped = (
        words.some([table.columns[k] for k in part], 12) for part in (columns, others)
    )
    table.notes.append(
        f"{table.name}: took {taken} as papers{f', and not {skipped}' if others else ''}. To "
        "choose, use --paper."
    )
    return who, columns


def _holds_marks(table: Table, column: int) -> bool:
    """Marks such as `35 F` count, so that they are refused and not passed over."""
    annotated = any(map(_ANNOTATED.fullmatch, table.cells[:100, column]))
    return annotated or bool(np.isfinite(table.parse_numbers(column)[0]).any())


def _without_mean(table: Table, columns: list[int]) -> list[int]:
    """Under any name, a column that is every student's mean of three or more others."""
    if len(columns) < 4:
        return columns
    values = np.column_stack([table.parse_numbers(column)[0][:1000] for column in columns])
    known = np.isfinite(values)
    others = (np.nansum(values, axis=1)[:, None] - values) / (known.sum(axis=1)[:, None] - 1).clip(
        1
    )
    slack = np.where((values % 1 > 0).any(axis=0), 0.051, 0.501)
    is_mean = ~(np.abs(values - others) > slack).any(axis=0) & (
        known.sum(axis=0) >= FEWEST_TO_MATCH
    )
    return columns if is_mean.sum() != 1 else np.array(columns)[~is_mean].tolist()
