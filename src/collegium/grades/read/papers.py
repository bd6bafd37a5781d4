"""The table of papers: what each one's marks are like."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from collegium.arrays import Floats, Ints
from collegium.asking import together
from collegium.errors import InputError, LimitError, blaming, nearest
from collegium.grades.model.classes import MOST_CORRELATION
from collegium.grades.model.evaluation import Slots
from collegium.grades.model.marginals import Scale
from collegium.grades.model.papers import PaperSet, Parts, slope_of
from collegium.grades.read import headings
from collegium.grades.read.headings import optional
from collegium.grades.read.marking import PERCENTAGES, WORK, Marking, MarkSheet, letter_key
from collegium.grades.read.scheme import Scheme
from collegium.inputs import cells, totals
from collegium.inputs.columns import labels, spellings
from collegium.inputs.files import Source, paths
from collegium.inputs.options import TableOptions
from collegium.inputs.reader import read_table
from collegium.inputs.tables import Table
from collegium.mentions import mention
from collegium.options import Names, several

MOST_IN_TABLE = 20_000
THIN_STUDENTS = 20
NUMBERS = {  # optional columns, by the names that they go by
    "credits": (*headings.CREDITS, "weight"),
    "mean_error": ("mean_error", "mean_se"),
    "sd_error": ("sd_error", "sd_se"),
    "students": ("students", "n", "candidates"),
    "trend": ("trend",),
    "ability_loading": ("ability_loading",),
}
UNDER = "under_"  # and a mark or a letter: the column has the share below that
# Columns that only a student's own marks can change.
PLAIN = {"weight": 1.0, "floor": -np.inf, "cap": np.inf, "extra": 0.0, "slope": 1.0}
PLAIN |= {"telling": True, "assumed": False, "own": False}


@dataclass(frozen=True, eq=False)
class Papers:
    """`frame` has paper, subject, module, mean, sd, year, mark, any shares UNDER marks, and the
    keys of NUMBERS and PLAIN. What is unknown is NaN."""

    source: str
    frame: pd.DataFrame
    notes: Sequence[str] = ()
    sources: tuple[Path, ...] = ()

    def __len__(self) -> int:
        return len(self.frame)

    def column(self, name: str) -> Floats:
        return np.asarray(self.frame[name], float)

    @cached_property
    def names(self) -> list[str]:
        return list(self.frame["paper"])

    @cached_property
    def shares(self) -> list[str]:
        return [name for name in self.frame.columns if name.startswith(UNDER)]

    @cached_property
    def correlation(self) -> float | None:
        """Between two typical papers, if the table has their loadings."""
        loadings = self.frame["ability_loading"]
        return min(float(loadings.mean() ** 2), MOST_CORRELATION) if loadings.count() else None

    @cached_property
    def has_past(self) -> bool:
        return not self.frame["assumed"].all()

    @cached_property
    def is_own(self) -> bool:
        """Whether it starts with a student's own file."""
        return bool(self.frame["own"].any())

    @cached_property
    def rows(self) -> dict[str, int]:
        """By a name's key. The name itself comes first, where two differ only in letter case."""
        by_key = {cells.key(name): k for k, name in reversed(list(enumerate(self.names)))}
        return by_key | {name: k for k, name in enumerate(self.names)}

    def row(self, name: str) -> int:
        """Or -1."""
        return self.rows[name] if name in self.rows else self.rows.get(cells.key(name), -1)

    @cached_property
    def arrays(self) -> PaperSet:
        frame, column = self.frame, self.column
        subject, module = frame[["subject", "module"]].map(cells.key).to_numpy(object).T
        moments, errors = (
            np.array([column(f"mean{end}"), column(f"sd{end}")]) for end in ("", "_error")
        )
        slopes = column("slope")
        if self.correlation:
            own = slope_of(column("ability_loading")) / slope_of(np.sqrt(self.correlation))
            slopes = np.where(np.isnan(own), slopes, own)
        # A module's first row stands for it.
        codes = pd.factorize(frame["module"])[0]
        first = np.unique(codes, return_index=True)[1][codes]
        credits, extra = (
            np.bincount(first, column(name), len(frame)).astype(float).round(9)
            for name in ("credits", "extra")
        )
        return PaperSet(
            moments,
            errors,
            frame[self.shares].to_numpy(float),
            slopes,
            column("students"),
            Slots(credits, column("year"), subject, module, extra),
            Parts(first, column("weight"), column("floor"), column("cap")),
            frame["telling"].to_numpy(bool),
            frame["assumed"].to_numpy(bool),
        )

    def bounds(self, marking: Marking, scale: Scale) -> Ints:
        """For each column of shares, how many of the scale's marks lie under it."""
        places = {
            letter_key(letter): k for k, letter in enumerate(marking.letters) if scale.letters
        }
        found = []
        for name in self.shares:
            label = name.removeprefix(UNDER)
            number = np.searchsorted(scale.marks, (cells.typed_number(label) or -np.inf) - 1e-9)
            found.append(places.get(letter_key(label), number))
            if not max(found[:-1], default=0) < found[-1] < len(scale.marks):
                raise InputError(
                    f"{self.source} is on another scale than the scheme, or its columns are out "
                    f"of order: {name!r} has no place there. Fit it with the same "
                    f"{mention('scheme')}.",
                    "papers",
                )
        return np.array(found, np.int64)

    def find(self, name: str, option: str) -> int:
        if (found := self.row(name)) < 0:
            containing = [one for one in self.names if cells.key(name) in cells.key(one)]
            hint = f" Did you mean {containing[0]!r}?" if containing else nearest(name, self.names)
            raise InputError(f"{self.source} has no paper {name!r}.{hint}", option)
        return found

    def find_all(self, names: Names, option: str) -> Ints:
        return np.array([self.find(name, option) for name in several(names)], np.int64)

    def require_on(self, scale: Scale, which: Ints) -> None:
        for k in which[~self.arrays.fits(scale)[which]]:
            mean, sd = self.arrays.moments[:, k]
            problem = f"The mean must lie between {scale.lowest:g} and {scale.highest:g}."
            if scale.lowest <= mean <= scale.highest:
                least, most = scale.sd_range(np.array(mean))
                problem = f"At that mean the sd must be from {least:.2f} to {most:.2f}."
            raise InputError(
                f"{self.source}: {self.names[k]!r} has a mean of {mean:g} and an sd of {sd:g}. "
                f"{problem}",
                "papers",
            )

    @cached_property
    def flags(self) -> list[str]:
        return list(map(str, np.where(self.arrays.assumed, "", flags(self.frame))))


def _ask_weights(table: Table, used: Iterable[int | None]) -> None:
    """With no column of credits, any other of positive numbers could be it."""
    for column in table.spare(used):
        values = table.parse_numbers(column)[0]
        if ((values > 0) & (values <= 120)).all() and np.ptp(values) > 0:
            doubt = "it may hold the papers' weights. If it does, name it credits."
            table.ask_column(column, doubt, {"it does not": {"labels": [table.columns[column]]}})


def flags(frame: pd.DataFrame) -> list[str]:
    """Thin data, or a spread so unlike the others' that it matters or may be a misfit."""
    sd, usual = frame["sd"], frame["sd"].median()
    found = np.select(
        [frame["students"] < THIN_STUDENTS, sd < 0.4 * usual, sd > 1.5 * usual],
        ["thin data", "very narrow", "wide spread"],
        "",
    )
    return list(map(str, found))


def has_statistics(table: Table) -> bool:
    """Whether it is meant for a table of papers, and not for one student's marks alone."""
    found = [optional(table, name) is not None for name in ("mean", "sd")]
    return all(found) or (any(found) and optional(table, *headings.MARK) is None)


@blaming("papers")
@together()
def read_catalogue(
    source: Source | Papers,
    options: TableOptions,
    marking: Marking = PERCENTAGES,
    needed: Sequence[str] = ("mean", "sd"),
) -> Papers:
    if isinstance(source, Papers):
        return source
    return catalogue(MarkSheet.of(read_table(source, ["paper", *needed], options), marking), needed)


def catalogue(table: MarkSheet, needed: Sequence[str] = ("mean", "sd")) -> Papers:
    if len(table.cells) > MOST_IN_TABLE:
        raise LimitError(f"{table.name} is over the limit of {MOST_IN_TABLE:,} papers.")
    if (first := optional(table, *headings.PAPER)) is None:
        first = table.find("paper")
    size = optional(table, *NUMBERS["students"])
    if means := [table.find(name) for name in needed[: 1 if size is not None else 2]]:
        table = table.take(
            totals.of_groups(table, totals.Columns([first], size, (), means), False, "a paper")
        )
    # Each paper comes once, so names that differ in letter case are different papers.
    table = replace(table, options=replace(table.options, case=table.options.case or "keep"))
    names = spellings(table, [first])[:, 0]
    again = pd.Series(names).duplicated() | (names == "")
    table.refuse(again, first, "is empty or repeated. Name each paper once.")
    subject, level, mark = (optional(table, name) for name in ("subject", "level", "mark"))
    year, shares = optional(table, *headings.YEAR), _shares(table)
    columns = {name: table.find(name) for name in needed}
    columns |= {
        name: k for name, names in NUMBERS.items() if (k := optional(table, *names)) is not None
    }
    if "credits" not in columns:
        known = (optional(table, name) for name in ("mean", "sd", "years", "takers_mean"))
        used = [first, subject, level, mark, year, *columns.values(), *table.among(list(shares))]
        _ask_weights(table, [*used, *known])
    found: dict[str, Any] = dict.fromkeys(("mean", "sd", "mark", *NUMBERS), np.nan)
    found |= {"paper": names, "module": names, "credits": 1.0, **PLAIN, **shares}
    found |= {name: _numbers(table, name, column) for name, column in columns.items()}
    found["subject"] = "" if subject is None else labels(table, subject)
    found["year"] = np.nan if (years := table.years(year, level)) is None else years
    if mark is not None:
        found["mark"], kinds = table.marks(mark, table.marking.scale.highest)
        remedy = (
            f"is a code. Keep such marks in a file of their own, and this as {mention('papers')}."
        )
        table.refuse(kinds != WORK, mark, remedy)
    return Papers(table.name, pd.DataFrame(found), table.notes, paths(table))


def _numbers(table: Table, name: str, column: int) -> Floats:
    values = table.numbers(column)
    if name in ("mean", "sd", "credits"):
        table.refuse(np.isnan(values), column, "is missing. Fill it in.")
    if name == "credits":
        table.refuse(values <= 0, column, "must be above 0.")
    elif name == "ability_loading":
        table.refuse((values < 0) | (values >= 1), column, "must be from 0 to under 1.")
    elif name not in ("mean", "trend"):
        table.refuse(values < 0, column, "must be 0 or more.")
    return values


def _shares(table: Table) -> dict[str, Floats]:
    """A paper has all of them, or none."""
    found: dict[str, Floats] = {}
    for column, name in enumerate(table.columns):
        if name.casefold().startswith(UNDER):
            values, before = table.numbers(column), next(reversed(found.values()), None)
            table.refuse((values < 0) | (values > 1), column, "must be a share from 0 to 1.")
            if before is not None:
                wrong = (values < before) | (np.isnan(values) != np.isnan(before))
                table.refuse(
                    wrong, column, "must be at least the share before it, or all be empty."
                )
            found[UNDER + name[len(UNDER) :]] = values
    return found


def require_scale(source: str, moments: Floats, scheme: Scheme) -> None:
    (mean, sd), (low, high) = moments, scheme.settings.scale
    too_low = (mean + 2 * sd).max() < min(low + (high - low) / 3, scheme.lowest_boundary)
    if too_low or np.median(mean) > high:
        raise InputError(
            f"{source} is on another scale: its means run from "
            f"{mean.min():.3g} to {mean.max():.3g}, and marks lie between {low:g} and {high:g}. "
            f"Give a {mention('scheme')} with the papers' scale.",
            "scheme",
        )
