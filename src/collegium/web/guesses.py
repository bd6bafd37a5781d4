"""A first guess at each form, from a table's names and values. The user sees it before it runs."""

import re
from collections.abc import Iterable
from dataclasses import replace

import numpy as np
import pandas as pd

from collegium.arrays import Floats, Texts
from collegium.grades.read import headings, mark_columns
from collegium.grades.read.history import SIZE_NAMES, band_columns
from collegium.inputs import cells, surveys
from collegium.inputs.likely import likely_layout
from collegium.inputs.options import TableOptions
from collegium.inputs.tables import Table, matches
from collegium.web.forms import Values

SAMPLE = 2000
MOST_COLUMNS = 200
INSTITUTION = r"school|^sch|college|institution|universit|provider|hospital|course|module|name"
IDENTIFIER = r"\b(code|number|no|urn|ukprn|dbn)$|id$|^(student|applicant|school|college|unit)$"
OUTCOME = r"score|mark|grade|result|exam|outcome"
TOTAL = (
    r"total|cohort|elig|students|pupils|candidates|entr[ia]|entered|finalists"
    r"|enrol|participants|^n$"
)
SUCCESS = (
    r"pass|first|grad(?!e)|success|complet|finish|certif|achiev|\bmet\b|meet|reach|employ|satisf"
    r"|continu|attend|\bexp\b|expected"
)
FAILURE = r"death|\bdied|mortal|drop|fail|withdr|absen|exclu|\bbelow\b|suspen|\bneet\b|not in educ"
# "No" alone may be short for "number".
NEGATION = (
    r"\b(?:not|non|never|without|missed|zero)[- ]?(?:in |yet |\w+ly )?|\b(?:un|dis|in)"
    r"|(?:with|had|having|%) no "
)
RATE = r"(?<![\d ]) ?(%|percent)|rate|pct|share"
YEAR = r"year|cohort|session|presentation"
LEVELS = r"withdr fail pass third|3rd lower|2.(2|ii) merit upper|2.(1|i)\b distinction first|1st"


class Columns:
    """A table's named columns, sorted by what they hold."""

    def __init__(self, table: Table) -> None:
        named = {name: k for k, name in enumerate(table.columns[:MOST_COLUMNS]) if name}
        sample = replace(
            table.take(np.arange(min(len(table.cells), SAMPLE))), options=TableOptions(decimal=".")
        )
        self.size = len(table.cells)
        self.texts = {name: table.cells[:, k] for name, k in named.items()}
        self.distinct = {name: len(pd.unique(texts)) for name, texts in self.texts.items()}
        self.numbers: dict[str, Floats] = {}
        for name, k in named.items():
            values, unreadable = sample.parse_numbers(k)
            if np.isfinite(values).sum() > unreadable.sum():
                self.numbers[name] = values
        self.words = [name for name in named if name not in self.numbers]
        dated = (n for n in named if re.match(r"\D*(19|20)\d\d(?!\d)", self.texts[n][0]))
        self.year = first(YEAR, (name for name in dated if 1 < self.distinct[name] <= 30))
        self.codes = [
            name
            for name, k in named.items()
            if first(IDENTIFIER, [name]) or _are_codes(sample.cells[:, k])
        ]
        self.measures = [name for name in self.numbers if name not in (self.year, *self.codes)]

    def repeats(self, *names: str | None) -> int:
        """The rows that these columns do not tell from an earlier one."""
        return int(pd.DataFrame({n: self.texts[n] for n in names if n}).duplicated().sum())


def _are_codes(texts: Texts) -> bool:
    """Digits of one length, where counts would vary."""
    written = set(texts) - {""}
    lengths = set(map(len, written))
    return len(lengths) == 1 and max(lengths) > 4 and all(map(str.isdigit, written))


def first(pattern: str, names: Iterable[str]) -> str | None:
    return next((n for n in names if re.search(pattern, cells.key(n).replace("_", " "))), None)


def league(table: Table) -> Values:
    columns = Columns(table)
    year, measures = columns.year, columns.measures
    keys = [n for n in columns.texts if n not in (year, *measures) and columns.distinct[n] > 1]
    keys = keys or list(columns.texts)[:1]
    if not keys:
        return {}
    titles = (name for name in columns.words if first(r"name|nam$|title", [name]))
    label = max(titles, key=columns.distinct.__getitem__, default=None)
    likely = label or first(INSTITUTION, keys) or keys[0]
    results = _results(columns, measures)
    if len(results) == 1 and measures and columns.size > 8 * columns.distinct[likely]:
        outcome = first(OUTCOME, measures) or measures[0]
        return {"layout": "students", "name": [likely], "outcome": outcome}
    # Names may repeat where a code does not.
    rivals = [likely, *(name for name in keys if name in columns.codes)]
    if year and label:  # and they change over the years
        rivals.append(rivals.pop(0))
    key = min(rivals, key=lambda name: columns.repeats(name, year))
    return results | {
        "name": [key],
        "label": label if label != key else None,
        "year": year if columns.repeats(key) else None,
    }


def _results(columns: Columns, measures: list[str]) -> Values:
    numbers = columns.numbers
    if error := first(r"^se$| se$|error|^stderr", measures):
        before = measures[: measures.index(error)] or measures
        return {"layout": "estimates", "estimate": before[-1], "error": error}
    rates = [
        name
        for name, texts in columns.texts.items()
        if (first(RATE, [name]) and not np.any(numbers.get(name, 0) > 100))
        or any("%" in text for text in texts[:50])
    ]
    counts = [
        name
        for name in measures
        if name not in rates and not ((numbers[name] < 0) | (numbers[name] % 1 > 0)).any()
    ]
    graded = [name for pattern in LEVELS.split() if (name := first(rf"^({pattern})", counts))]
    graded = [name for name in counts if re.match(r"(?i)level.?\d\b(?!\+)", name)] or graded
    total = first(TOTAL, (name for name in _latest_first(counts) if not _direction(name)))
    if len(graded) > (2 if total else 1):
        return {"layout": "levels", "level": [(n, "=", k) for k, n in enumerate(graded, 1)][::-1]}

    def parts(total: str) -> list[str]:
        return [n for n in counts if n != total and not (numbers[n] > numbers[total]).any()]

    if total is None and not first(OUTCOME, columns.measures):
        plain = (name for name in counts if not _direction(name))
        total = max(plain, key=lambda name: len(parts(name)), default=None)
    if total is None:
        return {"layout": "counts"}
    after = list(columns.texts)[list(columns.texts).index(total) + 1 :][:1]
    rate = after[0] if after and after[0] in rates else None
    if rate and not _direction(rate) and len(rates) < 5 and any(map(_direction, rates)):
        rate = None  # a table of many rates has one beside each total
    if not rate and (successes := _result(parts(total))):
        return {"layout": "counts", "successes": [successes], "total": total, **_way(successes)}
    if rate := rate or _result(rates):
        return {"layout": "rate", "rate": rate, "total": total, **_way(rate)}
    return {"layout": "counts", "total": total}


def _result(names: list[str]) -> str | None:
    """Among several columns, only one whose name says that it is a result."""
    names = _latest_first(names)
    said = (name for way in (1, -1) for name in names if _direction(name) == way)
    return next(said, names[0] if len(names) == 1 else None)


def _direction(name: str) -> int:
    """1 if more is better, -1 if less is, or else 0. Any bad outcome decides, outside an aside."""
    text = re.sub(r"\(.*?\)|\b(not )?(in|ex)cl(uding|\.).*", "", cells.key(name).replace("_", " "))
    found = re.findall(rf"({NEGATION})?(?:({SUCCESS})|{FAILURE})", text)
    return min((1 if bool(negated) != bool(good) else -1 for negated, good in found), default=0)


def _latest_first(names: list[str]) -> list[str]:
    return sorted(names, key=lambda name: re.findall(r"(?<!\d)20\d\d", name), reverse=True)


def _way(name: str) -> Values:
    return {"lower_is_better": _direction(name) < 0}


def lists(table: Table) -> Values:
    found = likely_layout(table)
    if "person" in found:
        return {"layout": "rows", **{option: names[0] for option, names in found.items()}}
    ((layout, patterns),) = found.items()
    # A glob of ranks stays whole, because it also says what prefix to drop from the items' names.
    if layout == "choices":
        names = [table.columns[k] for one in patterns for k in matches(one, table.columns)]
        numbered = all(re.search(r"\d", surveys.in_figures(name)) for name in names)
        patterns = sorted(names, key=surveys.choice_order) if numbered else names
    return {"layout": layout, layout: patterns}


def papers(table: Table) -> Values:
    columns = Columns(table)
    names = list(columns.texts)
    subject = first(r"^(subject|department|dept)", names)
    paper = first(r"^(paper|module|course|unit)", names) or first("", columns.words)
    student = first(f"^({'|'.join(headings.STUDENT)})$", names)
    mean, sd = first(r"^(mean|avg|average)", names), first(r"^(sd|std|standard dev)", names)
    mark = first(f"^({'|'.join(headings.MARK)})$", names)
    guess: Values = {"year": columns.year, "scheme": "oxford-ppe"}
    if not (band_columns(table) or (mean and sd) or mark):
        marks = [name for name in columns.measures if mark_columns.may_be_paper(name)]
        return guess | {"layout": "columns", "student": student, "paper": marks}
    small = (name for name, values in columns.numbers.items() if np.nanmax(values) < 10)
    # Courses that are only numbers, such as 101, repeat from subject to subject.
    key = [subject, paper] if subject and paper in columns.numbers else [paper]
    layout = "bands" if band_columns(table) else "moments" if mean and sd else "rows"
    return guess | {
        "layout": layout,
        "paper": [name for name in key if name],
        "subject": subject,
        "student": student,
        "mark": mark,
        "total": first(f"^({'|'.join(SIZE_NAMES)})$", names),
        "credits": first(f"^({'|'.join((*headings.CREDITS, *headings.WEIGHT))})$", names),
        "study_year": first(r"^(year( of study)?|study year|stage)$", small),
        "mean": mean,
        "sd": sd,
    }
