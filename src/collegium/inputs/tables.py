"""A table of text cells with named columns, which knows where each row came from."""

import fnmatch
from collections.abc import Collection, Iterable, Sequence
from dataclasses import KW_ONLY, dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Self

import numpy as np
import pandas as pd

from collegium import words
from collegium.arrays import Flags, Floats, Ints, Texts
from collegium.asking import Question, Readings, ask
from collegium.errors import InputError, nearest
from collegium.inputs import cells
from collegium.inputs.options import TableOptions
from collegium.inputs.workbooks import NO_VALUE
from collegium.mentions import mention
from collegium.options import Names, several
from collegium.words import Condition

PLAIN = TableOptions()
MOST_RUNS = 4
YEAR = "{year}"  # in a name, it stands for each year
YEARS = "(year)"  # the column that then says which


def column_key(name: str) -> str:
    return cells.key(name).replace("_", " ")


def matches(pattern: str, columns: Sequence[str]) -> list[int]:
    """The columns with this name, or else those that fit it as a glob. Letter case does not
    matter, nor whether words are joined by spaces or underscores."""
    wanted, *keys = map(column_key, (pattern, *columns))
    return [k for k, key in enumerate(keys) if key == wanted] or [
        k for k, key in enumerate(keys) if key and fnmatch.fnmatchcase(key, wanted)
    ]


def distinct(texts: Texts) -> tuple[Ints, list[str]]:
    """Codes of the same shape, and the texts that they stand for, in order of appearance."""
    codes, values = pd.factorize(texts.ravel())
    return codes.reshape(texts.shape), values.tolist()


@dataclass(frozen=True)
class Table:
    name: str
    columns: list[str]
    cells: Texts  # [row, column]
    lines: Ints  # [row] as a spreadsheet numbers it, for messages
    rows: Ints  # [row] counted from 1 below the header, for joining results back
    notes: list[str]  # grows as columns are read
    path: Path | None = None
    options: TableOptions = PLAIN
    separator: str = ","
    _: KW_ONLY
    units: Sequence[str] = ()  # [column] what other rows of the header say
    remarks: str = ""  # titles and footnotes
    errors: Collection[str] = ()  # the texts of a workbook's error cells
    vouched: Ints | tuple[()] = ()  # the lines that the user says are data
    blank_lines: Ints | tuple[()] = ()
    unfiltered: "Self | None" = None  # before any filter
    peers: "Table | None" = None  # after those that pick values, such as year=2024

    @cached_property
    def named(self) -> dict[str, str]:
        """Each column or glob that the options name, with the option."""
        return self.options.columns()

    @property
    def decimal(self) -> str | None:
        return self.options.decimal

    def heading(self, column: int) -> str:
        return " ".join([self.columns[column], *self.units[column : column + 1]]).strip()

    def among(self, patterns: Names) -> list[int]:
        """The columns that any of these fit. The options may name another table's too."""
        return [k for pattern in several(patterns) for k in matches(pattern, self.columns)]

    def spare(self, used: Iterable[int | None]) -> list[int]:
        """The other named columns, less those that the user says hold labels."""
        settled = {*used, *self.among(self.options.labels)}
        return [k for k, name in enumerate(self.columns) if name and k not in settled]

    def is_real(self, text: str) -> bool:
        """Whether the user says that this is a value, whatever it looks like."""
        return cells.key(text) in map(cells.key, several(self.options.not_missing))

    def take(self, which: Ints | Flags) -> Self:
        return replace(
            self, cells=self.cells[which], lines=self.lines[which], rows=self.rows[which]
        )

    def without_header(self) -> "Table":
        """For a table whose first row, taken for the header, turns out to be data."""
        return replace(
            self,
            columns=[f"column {k + 1}" for k in range(len(self.columns))],
            cells=np.vstack([np.array(self.columns, object), self.cells]),
            lines=np.append(self.lines[0] - 1, self.lines),
            rows=np.append(1, self.rows + 1),
        )

    def find_all(self, pattern: str) -> list[int]:
        found = matches(pattern, self.columns)
        if not found:
            named = [words.shorten(column, 40) for column in self.columns if column]
            raise InputError(
                f"{self.name} has no column {pattern!r}.{nearest(pattern, self.columns)} "
                f"Its columns are {words.some(named, 20)}.",
                self.named.get(pattern),
            )
        names = [self.columns[k] for k in found]
        exact = [k for k in found if self.columns[k] == pattern]
        if len(exact) != 1 and len(set(map(cells.key, names))) < len(names):
            raise InputError(
                f"{self.name} has columns of the same name among {words.some(names, 12)}. "
                "Rename or remove one.",
                self.named.get(pattern),
            )
        for column in (exact or found) if self.errors else ():
            self._require_no_errors(column)
        return exact or found

    def _require_no_errors(self, column: int) -> None:
        for row in np.flatnonzero(pd.Series(self.cells[:, column]).isin(list(self.errors)))[:1]:
            text = self.cells[row, column]
            what = "a formula with no saved value" if text == NO_VALUE else "an error"
            raise self.error(
                int(row),
                column,
                f"is {what}, in cell {cells.address(self.lines[row], column)}. Put it right in the "
                f"spreadsheet and save it, or take it as empty with {mention('missing', text)}.",
            )

    def find(self, name: str) -> int:
        found = self.find_all(name)
        if len(found) > 1:
            names = words.some([self.columns[k] for k in found])
            raise InputError(
                f"{name!r} fits several columns of {self.name}: {names}. Name one.",
                self.named.get(name),
            )
        return found[0]

    def note(self, what: str, rows: Ints | Flags, noun: str = "row") -> None:
        """Record one kind of repair. `what` has {} where the count goes."""
        if (
            len(lines := self.lines[rows])
            and (text := note(self.name, what, lines, noun)) not in self.notes
        ):
            self.notes.append(text)

    def state(self, what: str, rows: Ints | Flags, noun: str = "row") -> None:
        """As `note`, for something that changes what the answer is about."""
        if len(lines := self.lines[rows]):
            self.notes.append(Condition(note(self.name, what, lines, noun)))

    def ask_rows(self, rows: Flags, doubt: str, other: str, datum: str, by: int = -1) -> None:
        """Are these rows data? `by` is the column that names them. A few runs of rows are each a
        question, since their answers may differ."""
        found = np.flatnonzero(rows & ~np.isin(self.lines, self.vouched))
        runs = np.split(found, np.flatnonzero(np.diff(found) > 1) + 1)
        for run in filter(len, runs if len(runs) <= MOST_RUNS else [found]):
            lines = self.lines[run].tolist()
            texts = (
                own[by] if by >= 0 and own[by] else next(filter(None, own), "")
                for own in self.cells[run]
            )
            names, given = list(dict.fromkeys(texts)), words.ranges(lines)
            if len(runs) > MOST_RUNS and len(names) == 1 and not names[0][:1].isdigit():
                given = names[0] if (self.cells == names[0]).sum() == len(run) else given
            which, each = ("row", "it") if len(lines) == 1 else ("rows", "each")
            readings = {
                f"{each} is {other}": {"skip_rows": [given]},
                f"{each} is {datum}": {"keep_rows": [given]},
            }
            shown = words.some(list(map(words.quote, names)))
            ask(
                Question(
                    f"{self.name}, {which} {words.some(lines)}: {shown} {doubt}.", readings, lines
                )
            )

    def ask_column(
        self, column: int, doubt: str, readings: Readings, rows: Flags | None = None
    ) -> None:
        lines = [] if rows is None else self.lines[rows][:20].tolist()
        place = f", row {lines[0]}" if lines else ""
        name = self.columns[column]
        ask(Question(f"{self.name}{place}, column {name!r}: {doubt}", readings, lines, [name]))

    def ask_missing(self, text: str, columns: Sequence[int], doubt: str, real: str) -> None:
        """Does this text stand for no value?"""
        here = self.cells == text
        at = [k for k in columns if here[:, k].any()]
        everywhere = here.sum() == here[:, at].sum()
        given = [text] if everywhere else [f"{self.columns[k]}={text}" for k in at]
        readings = {"it stands for no value": {"missing": given}, real: {"not_missing": [text]}}
        self.ask_column(at[0], f"{words.quote(text)} {doubt}.", readings, here[:, at[0]])

    def error(self, row: int, column: int, problem: str) -> InputError:
        value = words.quote(text) if (text := self.cells[row, column]) else "the cell"
        place = f"{self.name}, row {self.lines[row]}, column {self.columns[column]!r}"
        if self.columns[-1] == YEARS:
            place = place.replace(YEAR, self.cells[row, -1])
        naming = (one for name, one in self.named.items() if column in matches(name, self.columns))
        return InputError(f"{place}: {value} {problem}", next(naming, None))

    def refuse(self, rows: "Flags | pd.Series[bool]", column: int, problem: str) -> None:
        """Raise an error for the first of these rows, if there are any."""
        if rows.any():
            raise self.error(int(rows.argmax()), column, problem)

    def numbers(self, column: int) -> Floats:
        """NaN where the value is missing; anything else that is no number is an error."""
        values, unreadable = self.parse_numbers(column)
        remedy = "is not a number. Correct it, or leave the cell empty."
        self.refuse(unreadable, column, remedy)
        return values

    def parse_numbers(self, column: int, whole: bool = False) -> tuple[Floats, Flags]:
        """The values, and the rows whose text is neither a number nor missing.

        `whole` says that the column holds counts, so that `1.138` can only be 1138.
        """
        codes, texts = distinct(self.cells[:, column])
        bare = [cells.unannotated(text, whole) for text in texts]
        # A column of 4*, 3* and 2* holds labels.
        if bare != texts and any(
            text[-1:].isdigit() or text[-1:] in "%)" for text in filter(None, texts)
        ):
            marked = np.array(bare, object) != texts
            self.note(
                f"in {self.columns[column]!r}, passed over a mark beside the number in {{}}",
                marked[codes],
            )
            texts = bare
        readings = [[cells.number(text, mark) for mark in ".,"] for text in texts]
        both = np.array(readings, float).reshape(-1, 2)
        point, comma = both[:, 0], both[:, 1]
        values: Floats = np.where(np.isnan(point), comma, point)
        doubtful = np.isfinite(point + comma) & (point != comma)
        if whole and not self.decimal and self.separator != ",":
            # 12,000 could still be 12, but no one writes a count with three decimals.
            values = np.where(doubtful, np.maximum(point, comma), values)
        elif doubtful.any():
            marks = self._marks(texts, [texts[k] for k in np.flatnonzero(doubtful)])
            if len(marks) != 1:
                first = int(doubtful[codes].argmax())
                doubt = f"{texts[codes[first]]!r} could be read with either decimal mark."
                ways = {f"it is {one[codes[first]]:g}": {"decimal": mark}
                        for one, mark in ((point, "."), (comma, ","))}  # fmt: skip
                self.ask_column(column, doubt, ways, doubtful[codes])
            values = np.where(doubtful & (marks == {","}), comma, values)
        unreadable = np.isnan(values) & ~np.array([cells.is_missing(text) for text in texts], bool)
        return values[codes], unreadable[codes]

    def _marks(self, texts: list[str], doubtful: list[str]) -> set[str]:
        """The decimal marks that could hold for values such as `1,138` in a column of `texts`."""
        if self.decimal:
            return {self.decimal}
        in_column = cells.decimal_marks(texts)
        if self.separator == "," and any("." in text for text in doubtful):
            return in_column | {"."}
        return in_column or self._marks_anywhere or ({"."} if self.separator == "," else set())

    @cached_property
    def _marks_anywhere(self) -> set[str]:
        return cells.decimal_marks(set((self.unfiltered or self).cells[:2000].ravel()))


def note(name: str, what: str, lines: Ints, noun: str = "row") -> str:
    """One kind of repair, with its count and first rows."""
    first = np.unique(lines).tolist()
    where = f"row{'s' * (len(first) > 1)} {words.some(first)}"
    before, _, after = what.rpartition("{}")
    return f"{name}: {before}{words.count(len(lines), noun)}{after} ({where})."
