"""The names that columns go by, and what options say of them."""

import re
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from collegium.inputs import cells
from collegium.inputs.tables import Table
from collegium.options import Names

STUDENT = ("student", "student id", "candidate", "candidate number", "id", "name")
PAPER = tuple(
    f"{noun} {part}".strip()
    for part in ("", "code", "name", "title")
    for noun in ("paper", "module", "course", "unit")
)
ASSESSMENT = ("assessment", "assignment", "component")
MARK = ("mark", "score", "grade", "result", "marks", "final mark", "final grade")
CREDITS = ("credits", "credit", "ects", "cats", "credit hours", "credit value", "credit points")
WEIGHT = ("weight", "weighting")
YEAR = ("year of study", "study year", "year", "stage")
_UNIT = re.compile(r" ?(\(%\)|%|\(?(/|out of) ?\d+\)?)$")


class Naming(NamedTuple):
    """What the options say of a mark sheet."""

    student: str | None
    paper: Sequence[str]
    mark: str | None
    credits: str | None
    max_mark: str | None
    weight: Mapping[str, float] | Names
    out_of: Mapping[str, float] | Names


def optional(table: Table, *names: str) -> int | None:
    """The first of these columns that the table has. A unit, as in `Mark (%)`, is passed over."""
    spelled = [_UNIT.sub("", cells.key(column)).replace("_", " ") for column in table.columns]
    return next(
        (spelled.index(n) for n in (n.replace("_", " ") for n in names) if n in spelled), None
    )


def named(table: Table, given: str | None, usual: Sequence[str]) -> int | None:
    return table.find(given) if given else optional(table, *usual)


def unused_numbers(table: Table, used: Iterable[int | None]) -> list[str]:
    """The names of the other columns that hold numbers."""
    others = (k for k in sorted(set(range(len(table.columns))) - set(used)) if table.columns[k])
    found = {k: map(cells.typed_number, table.cells[:20, k]) for k in others}
    return [repr(table.columns[k]) for k, own in found.items() if any(x is not None for x in own)]
