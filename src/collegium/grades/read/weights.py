"""What each paper weighs, and what its marks are out of: from options, headings or a column."""

import re
from collections.abc import Iterable, Mapping, Sequence
from itertools import compress

import numpy as np
import pandas as pd

from collegium import words
from collegium.arrays import Floats, Ints
from collegium.asking import Question, ask
from collegium.errors import misused, nearest
from collegium.grades.model.marginals import Scale
from collegium.inputs import cells
from collegium.inputs.reader import assignments
from collegium.inputs.tables import Table, matches
from collegium.mentions import mention
from collegium.options import Names

_NUMBER = r"(\d{1,3}(?:\.\d+)?)"
WEIGHT = re.compile(
    rf"(?i)(?<![\d.]){_NUMBER} ?(?:%|(?:credits?|cr|ects|cats)\b)"
    rf"|(?:\(x|×|\bweight:?) ?{_NUMBER}(?![\w.])"
)
MAXIMUM = re.compile(
    rf"(?i)(?:(?<!\d)/|out of|\bmax(?:imum)?[.:]?) ?{_NUMBER}(?![\d/])|[(\[]{_NUMBER} ?marks\b"
)
BARE = re.compile(rf"[(\[] ?{_NUMBER}(?: ?[^\W\d]+\.?)? ?[)\]]|[(\[][^\W\d]+\.? {_NUMBER}[)\]]")


def given(pairs: Mapping[str, float] | Names, option: str, papers: Sequence[str]) -> Floats:
    """[paper] NaN where the option says nothing."""
    values, form = np.full(len(papers), np.nan), "PAPER=NUMBER, above 0"
    for name, text in assignments(pairs, option, form).items():
        if not (value := cells.typed_number(text) or 0) > 0:
            raise misused(option, f"'{name}={text}' must be {form}.")
        if not (found := matches(name, papers)):
            raise misused(option, f"{name!r} is no paper.{nearest(name, papers)}")
        values[found] = value
    return values


def in_headings(pattern: re.Pattern[str], headings: Iterable[str]) -> Floats:
    found = (pattern.search(heading) for heading in headings)
    return np.array([float(next(filter(None, one.groups()))) if one else np.nan for one in found])


def first_known(first: Floats, *others: Floats | None) -> Floats:
    for other in others:
        if other is not None:
            first = np.where(np.isnan(first), other, first)
    return first


def _equal(papers: Sequence[str]) -> dict[str, dict[str, list[str]]]:
    return {"the papers weigh equally": {"weight": [f"{name}=1" for name in papers]}}


def ask_bare(
    table: Table, columns: Sequence[int], unexplained: Floats, may_be_maxima: bool
) -> None:
    """A heading such as `Law (20)` could give a weight or a maximum. Counting from 1 is a name."""
    names = [table.columns[k] for k in columns]
    pairs = [
        f"{name}={value:g}" for name, value in zip(names, unexplained, strict=True) if value > 0
    ]
    if pairs and np.nanmax(unexplained) >= 5:
        readings = {
            "they are weights": {"weight": pairs},
            "they are what the marks are out of": {"out_of": pairs},
            **_equal(names),
        }
        if not may_be_maxima:
            del readings["they are what the marks are out of"]
        unclear = [pair.rpartition("=")[0] for pair in pairs]
        cause = (
            f"{table.name}: the numbers in {words.some(list(map(repr, unclear)))} are unexplained."
        )
        ask(Question(cause, readings, columns=unclear))


def ask_remarks(
    table: Table, papers: Sequence[str], credits: Floats, maxima: Floats, scale: Scale
) -> None:
    """A title or a footnote may give in prose what the table does not."""
    text, shown = table.remarks, words.quote(table.remarks, 200)
    named = [
        re.search(rf"(?i)\b{re.escape(name)}\b\D{{0,25}}{_NUMBER}", text)
        for name in papers[:60]
        if text
    ]
    speaks = len(WEIGHT.findall(text)) > 1 or re.search(r"(?i)weight|double|twice", text)
    if np.isnan(credits).all() and (speaks or sum(map(bool, named)) > 1):
        readings = _equal(papers)
        if all(named) and len(named) == len(papers):
            pairs = [f"{name}={one[1]}" for name, one in zip(papers, named, strict=True) if one]
            readings = {"those are the weights": {"weight": pairs}, **readings}
        cause = (
            f"{table.name}: {shown} may give the papers' weights, which {mention('weight')} sets."
        )
        ask(Question(cause, readings))
    most = in_headings(MAXIMUM, [text])[0]
    if np.isnan(maxima).all() and most > 0 and most != scale.highest:
        readings = {
            f"all are out of {top:g}": {"out_of": [f"{name}={top:g}" for name in papers]}
            for top in (most, scale.highest)
        }
        ask(Question(f"{table.name}: {shown} may say what the marks are out of.", readings))


def require_all(table: Table, papers: Sequence[str], credits: Floats) -> None:
    if np.isfinite(credits).any() and (absent := list(compress(papers, ~(credits >= 0)))):
        cause = (
            f"{table.name} gives weights for some papers, but not for {words.some(absent)}. Give "
            f"the rest with {mention('weight')}."
        )
        ask(Question(cause, _equal(papers), columns=absent))


def ask_columns(
    table: Table,
    used: Iterable[int | None],
    paper: Ints,
    marks: Floats,
    wanted: set[str],
    scale: Scale,
) -> None:
    """With a row for each mark, a spare number that goes with the paper may be its credits or its
    maximum. `wanted` has the options that could still name a column."""
    for column in table.spare(used):
        name = table.columns[column]
        if cells.typed_number(table.cells[0, column]) is None:
            continue
        values = table.parse_numbers(column)[0]
        own = pd.Series(values).groupby(paper).nunique().max() == 1
        if not (own and ((values > 0) & (values <= 10 * scale.highest)).all()):
            continue
        readings = {}
        if "credits" in wanted and np.ptp(values) > 0:
            readings["it holds the papers' weights"] = {"credits": name}
        if "max_mark" in wanted and not (marks > values).any() and (values != scale.highest).any():
            readings["it holds what the marks are out of"] = {"max_mark": name}
        if readings:
            doubt = "it has one number for each paper, which may change the marks' worth."
            table.ask_column(column, doubt, {**readings, "it does not": {"labels": [name]}})


def ask_scale(table: Table, column: int, marks: Floats, scale: Scale) -> None:
    """Marks that are all very low may be out of 20, or grade points."""
    known = marks[marks > 0]
    if len(known) > 1 and 1 < known.max() <= scale.highest / 5:
        doubt = (
            f"no mark is over {known.max():g}, on a scale up to {scale.highest:g}. If they are on "
            f"another, give its {mention('scheme')}, or {mention('out_of')}."
        )
        readings = {f"they are out of {scale.highest:g}": {"out_of": [f"*={scale.highest:g}"]}}
        table.ask_column(column, doubt, readings)
