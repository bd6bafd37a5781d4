"""The rows of a mark sheet that are no students: those about its papers, and its statistics."""

import re

import numpy as np

from collegium import words
from collegium.arrays import Flags, Floats, Texts
from collegium.asking import Question, ask
from collegium.grades.model.marginals import Scale
from collegium.inputs import sums, totals
from collegium.inputs.tables import Table

KINDS = re.compile(
    r"(?i)(?:(?P<credits>credits?( value| points)?|weight(ing)?s?|ects|cats)"
    r"|(?P<year>year( of study)?|study year|stage)"
    r"|(?P<maximum>out of|max(imum|\.)?( marks?| score)?|marks available|points possible)"
    r"|(?P<level>level)|(?P<details>semester|term|((module|paper) )?(code|title))) ?\(?%?\)?:?"
)
FIRST_ROWS = 4


def about_papers(
    table: Table, scale: Scale, who: int | None, columns: list[int]
) -> tuple[dict[str, Floats], Flags]:
    """The papers' credits, years and maxima, where rows give them, and those rows. Such a row is
    taken if its name and its numbers both say so, and is a question if only one does."""
    values = np.column_stack([table.parse_numbers(k)[0] for k in columns])
    labels, count = _labels(table, who, columns), len(values)
    kinds = {label: _kind(label) for label in dict.fromkeys(labels)}
    about: dict[str, Floats] = {}
    found, edge = np.zeros(count, bool), 0
    statistics = sums.of_statistics(values)[0]
    suspects = [
        k
        for k in range(count)
        if not FIRST_ROWS <= k < count - 2 or kinds[labels[k]] or not labels[k]
    ]
    for row in suspects[:50]:
        own, kind = values[row], kinds[labels[row]]
        if statistics[row] or table.lines[row] in table.vouched or not (own > 0).any():
            continue
        students = values[
            ~(found | statistics)
            & (np.arange(count) > row if row < count / 2 else np.arange(count) < row)
        ]
        is_round, is_apart = _signs(own, students, scale)
        is_clear = is_apart or (is_round and len(own) > 2)
        if labels[row].casefold() == "max":  # who may be a student, or the best marks
            kind, is_clear = kind * (is_round and is_apart), row == edge and len(own) > 2
        at_edge = row == edge or row >= count - 2
        if kind and is_clear and kind not in about and (at_edge or (is_apart and is_round)):
            about[kind], found[row] = own, True
            table.note(f"took {{}} as the papers' {kind}, and not as a student", np.array([row]))
        elif (
            (kind and at_edge)
            or (who is not None and not labels[row] and at_edge and (is_round or is_apart))
            or (at_edge and is_round and min(students.shape) > 2 and np.ptp(own) == 0)
            or (row == edge and is_apart and (is_round or 0 < np.nanmax(own) < scale.highest / 10))
        ):
            found[row] = True
            _ask(table, row, columns, own, students)
        edge += bool(found[row]) and row == edge
    return about, found


def _kind(label: str) -> str:
    found = KINDS.fullmatch(label)
    return found.lastgroup or "" if found else ""


def _signs(own: Floats, students: Floats, scale: Scale) -> tuple[bool, bool]:
    """Whether a row is rounder than marks are by chance, and whether it lies apart from them."""
    marks, known = students[np.isfinite(students)], own[np.isfinite(own)]
    if not len(marks):
        return False, True
    share = max((marks % 5 == 0).mean(), 0.2) if len(marks) > 5 else 0.2
    is_round = not (known % 5).any() and share ** len(known) < 0.1
    is_top = is_round and not (students > own).any()
    gap = abs(np.median(marks) - known.mean()) / (scale.highest - scale.lowest)
    return bool(is_round), bool(is_top or gap > 0.25)


def _ask(table: Table, row: int, columns: list[int], own: Floats, students: Floats) -> None:
    line = str(table.lines[row])
    pairs = [
        f"{table.columns[k]}={value:g}" for k, value in zip(columns, own, strict=True) if value > 0
    ]
    readings = {"it holds the papers' weights": {"skip_rows": [line], "weight": pairs}}
    if not (students > own).any():
        readings["it holds what they are out of"] = {"skip_rows": [line], "out_of": pairs}
    readings |= {"it is a student": {"keep_rows": [line]}, "it is neither": {"skip_rows": [line]}}
    shown = words.some([words.quote(text) for text in table.cells[row] if text], 5)
    ask(
        Question(
            f"{table.name}, row {line}: {shown} may describe the papers, and not be a student.",
            readings,
            [int(line)],
        )
    )


def students(table: Table, who: int | None, marks: Floats, columns: list[int]) -> Flags:
    """The rows that are no statistics. `marks` is [row, column] as the file has them."""
    beside = [k for k in range(min(columns)) if k not in columns]
    titles = [who, *beside] if who is not None else beside
    found, doubtful = totals.of_students(table, marks, titles[0] if titles else -1)
    doubtful |= totals.named(table, beside) & (table.cells[:, titles[:1]] == "").all(axis=1)
    doubtful |= totals.set_apart(table, titles[0] if titles else 0) & np.isfinite(marks).any(axis=1)
    return totals.settle(table, found, doubtful, titles[0] if titles else 0, "a student")


def _labels(table: Table, who: int | None, columns: list[int]) -> Texts:
    """Each row's student, or else the first text beside its marks."""
    labels = np.full(len(table.cells), "", object) if who is None else table.cells[:, who]
    for column in (k for k in range(columns[0]) if k not in columns):
        labels = np.where(labels == "", table.cells[:, column], labels)
    return labels
