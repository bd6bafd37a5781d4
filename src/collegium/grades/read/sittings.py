"""The papers that a student takes, and the marks that they have earned."""

from collections.abc import Mapping

import numpy as np

from collegium import words
from collegium.arrays import Floats, Ints
from collegium.errors import InputError, LimitError, misused
from collegium.grades.model.classes import MOST_MARKS_EACH
from collegium.grades.read.marking import Marking
from collegium.grades.read.papers import Papers
from collegium.grades.read.scheme import Scheme
from collegium.inputs.reader import assignments
from collegium.mentions import mention
from collegium.options import Names


def read_taken(
    papers: Papers, marking: Marking, take: Names, given: Mapping[str, float | str] | Names
) -> tuple[Ints, Floats]:
    """A student's own papers are taken, and so is any with a mark, here or in the table."""
    named, scale = papers.find_all(take, "take").tolist(), marking.scale
    if repeated := [papers.names[k] for k in named if named.count(k) > 1]:
        raise misused("take", f"names {repeated[0]!r} twice.")
    marks: dict[int, float] = {}
    form = f"PAPER=MARK, from {scale.lowest:g} to {scale.highest:g}"
    form += " or a letter" * bool(marking.letters)
    for name, text in assignments(given, "mark", form).items():
        if (mark := marking.typed(text)) is None:
            raise misused("mark", f"'{name}={text}' must be {form}.")
        if marks.setdefault(papers.find(name, "mark"), mark) != mark:
            raise misused("mark", f"gives {name!r} two different values.")
    for paper in np.flatnonzero(np.isfinite(listed := papers.column("mark"))).tolist():
        if not scale.lowest <= marks.setdefault(paper, listed[paper]) <= scale.highest:
            raise InputError(
                f"{papers.source}: the mark of {papers.names[paper]!r} is off the scale."
            )
    taken = list(dict.fromkeys([*np.flatnonzero(papers.column("own")).tolist(), *named, *marks]))
    if len(taken) > MOST_MARKS_EACH:
        raise LimitError(f"A forecast takes at most {MOST_MARKS_EACH} papers.", "take")
    return np.array(taken, np.int64), np.array([marks.get(k, np.nan) for k in taken])


def require_allowed(scheme: Scheme, papers: Papers, taken: Ints) -> None:
    if not len(taken):
        raise InputError(f"Name the papers, with {mention('take')} for each.", "take")
    if fault := scheme.faults(papers.arrays.slots(taken[None]))[0]:
        frame = papers.frame.iloc[taken]
        hint = f" Their credits add up to {frame['credits'].sum():g}." * bool(
            scheme.settings.credits
        )
        if any(part.op == "year" for part in scheme.parts):
            credits = frame.groupby("year")["credits"].sum()
            by_year = ", ".join(f"{total:g} in year {year:g}" for year, total in credits.items())
            hint = f" Their credits: {by_year}." * bool(by_year)
        if fault in dict(scheme.limits):
            hint += f" To go on with these alone, give {mention('as_listed')}."
        raise InputError(
            f"{fault} You have named {words.count(len(taken), 'paper')}.{hint}", "take"
        )
