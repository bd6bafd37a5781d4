"""How marks are written: numbers, letters, fractions and codes. And which of them count."""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, fields
from typing import NamedTuple

import numpy as np

from collegium import words
from collegium.arrays import Flags, Floats, Texts
from collegium.errors import misused
from collegium.grades.model.marginals import Scale
from collegium.grades.read.headings import MARK, optional
from collegium.inputs import cells
from collegium.inputs.keys import matching
from collegium.inputs.tables import Table, distinct
from collegium.mentions import mention

# The kinds of mark. One that is set, by a code or a cap, counts but says nothing of ability.
WORK, SET, CREDIT, IGNORE, PENDING = "work", "set", "credit", "ignore", "pending"
MEANINGS = {CREDIT: "gives credit with no mark", IGNORE: "is left out", PENDING: "is still to come"}
ATTEMPTS = {one: f"the {one} attempt counts" for one in ("first", "last", "best")}
ATTEMPTS["all"] = "every attempt counts"
FRACTION = re.compile(r"(?i)'?(\d{1,4}(?:[.,]\d+)?) ?(?:/|out of) ?([1-9]\d{0,3}(?:[.,]\d+)?)")
LETTER = re.compile(r"[A-E][-+*]?")
SHARE = re.compile(rf"{FRACTION.pattern}|.*%")


def letter_key(text: str) -> str:
    return cells.key(text).replace(" ", "").replace("–", "-")


class Marking(NamedTuple):
    scale: Scale
    letters: dict[str, float]  # worst first
    codes: dict[str, float | str]  # a mark, or one of MEANINGS
    levels: dict[str, float]  # by their keys, to years of study
    resits: str | None
    resit_cap: float | None
    pass_mark: float = -np.inf  # a lower one earns no credits
    in_order: bool = False  # whether later rows are later attempts

    def amended(
        self,
        codes: Mapping[str, float | str],
        levels: Mapping[str, float | str],
        resits: str | None,
        cap: float | None,
    ) -> "Marking":
        low, high = self.scale[:2]
        known, years = dict(self.codes), dict(self.levels)
        for code, meaning in codes.items():
            mark = cells.typed_number(str(meaning))
            if meaning not in MEANINGS and (mark is None or not low <= mark <= high):
                allowed = f"a mark from {low:g} to {high:g}, or one of {', '.join(MEANINGS)}"
                raise misused("code", f"{code!r} must stand for {allowed}.")
            known[code] = meaning if mark is None else mark
        for level, year in levels.items():
            if (number := cells.typed_number(str(year))) is None:
                raise misused("level", f"{level!r} must stand for a year of study, such as 2.")
            years[_level_key(level)] = number
        if cap is not None and not low <= cap <= high:
            raise misused("resit_cap", f"must be a mark from {low:g} to {high:g}.")
        if resits is not None and resits not in ATTEMPTS:
            raise misused("resits", f"is one of {', '.join(ATTEMPTS)}.")
        cap = self.resit_cap if cap is None else cap
        return self._replace(codes=known, levels=years, resits=resits or self.resits, resit_cap=cap)

    @property
    def meanings(self) -> dict[str, tuple[float, str]]:
        """The mark and the kind of each letter and code, by its key."""
        found = {letter_key(letter): (mark, WORK) for letter, mark in self.letters.items()}
        for code, one in self.codes.items():
            found[letter_key(code)] = (np.nan, one) if isinstance(one, str) else (one, SET)
        return found

    def typed(self, text: str) -> float | None:
        """A mark in an option, if it is one of work."""
        mark, kind = self.meanings.get(letter_key(text), (cells.typed_number(text), WORK))
        if SHARE.fullmatch(text):
            mark = None if self.scale.letters else _percent(text) * self.scale.highest / 100
        fits = mark is not None and self.scale.lowest <= mark <= self.scale.highest
        return mark if fits and kind == WORK else None

    def letter(self, mark: float) -> str | None:
        """The lowest with at least these points."""
        return next((name for name, own in self.letters.items() if own >= mark - 1e-9), None)

    def shown(self, mark: float) -> str:
        letter = self.letter(mark)
        return letter if letter and self.letters[letter] - mark < 1e-9 else f"{mark:.4g}"

    def in_words(self) -> list[str]:
        lists = {
            "Letters": [f"{name} is {mark:g}" for name, mark in reversed(self.letters.items())],
            "Codes": [
                f"{code} {MEANINGS[one] if isinstance(one, str) else f'counts as {one:g}'}"
                for code, one in self.codes.items()
            ],
            "Levels": [f"{level} is year {year:g}" for level, year in self.levels.items()],
            "Resits": [ATTEMPTS[self.resits]] if self.resits else [],
        }
        if self.resit_cap is not None:
            lists["Resits"].append(f"they are capped at {self.resit_cap:g}")
        if np.isfinite(self.pass_mark):
            lists["Credits"] = [f"a mark under {self.shown(self.pass_mark)} earns none"]
        return [f"{name}: {'; '.join(parts)}." for name, parts in lists.items() if parts]


def _percent(text: str) -> float:
    found = FRACTION.fullmatch(text)
    got, most = (cells.typed_number(one) for one in (found.groups() if found else (text, "100")))
    return np.nan if got is None or not most else 100 * got / most


def _level_key(text: str) -> str:
    """`Level 5` and `L5` are 5."""
    found = re.fullmatch(r"\D*(\d+)\D*", cells.key(text))
    return found[1] if found else cells.key(text)


@dataclass(frozen=True, kw_only=True)
class MarkSheet(Table):
    """A table whose numbers include letters, codes and fractions."""

    marking: Marking
    _parsed: dict[tuple[int, bool], tuple[Floats, Flags]] = field(default_factory=dict, init=False)

    @classmethod
    def of(cls, table: Table, marking: Marking) -> "MarkSheet":
        parts = {one.name: getattr(table, one.name) for one in fields(Table)}
        parts["unfiltered"] = table.unfiltered and cls.of(table.unfiltered, marking)
        return cls(**parts, marking=marking)

    def parse_numbers(self, column: int, whole: bool = False) -> tuple[Floats, Flags]:
        """A fraction is a percentage. A code with no mark is missing."""
        if (column, whole) not in self._parsed:
            values, unreadable = super().parse_numbers(column, whole)
            if unreadable.any() or self.marking.codes:
                marks, kinds = self._meanings(column)
                values, unreadable = (
                    np.where(kinds == "", values, marks),
                    unreadable & (kinds == ""),
                )
            self._parsed[column, whole] = values, unreadable
        return self._parsed[column, whole]

    def _meanings(self, column: int) -> tuple[Floats, Texts]:
        """The mark and kind of each letter, code or fraction. Other cells have the kind ""."""
        (codes, texts), meanings = distinct(self.cells[:, column]), self.marking.meanings
        marks, kinds = np.full(len(texts), np.nan), np.full(len(texts), "", object)
        for k, text in enumerate(texts):
            if FRACTION.fullmatch(text):
                marks[k], kinds[k] = _percent(text), WORK
            elif meanings and len(text) < 40:
                marks[k], kinds[k] = meanings.get(letter_key(text), (np.nan, ""))
        return marks[codes], kinds[codes]

    def marks(self, column: int, maximum: Floats | float) -> tuple[Floats, Texts]:
        """On the scheme's scale, with their kinds. `maximum` is what they are out of, or NaN. A
        code that has no mark gives 0, unless the mark is to come."""
        scale, name, texts = self.marking.scale, self.columns[column], self.cells[:, column]
        (values, unreadable), kinds = self.parse_numbers(column), self._meanings(column)[1]
        self._ask_codes(column, unreadable)
        signed = matching(SHARE, texts)
        plain = (kinds == "") & ~signed
        if np.isnan(maximum).all() and scale.highest == 100:
            shares = (values > 0) & (values < 1) & plain
            if shares.any() and not (values[plain] > 1).any():
                readings = {
                    "they are shares": {"out_of": [f"{name}=1"]},
                    "they are marks": {"out_of": [f"{name}=100"]},
                }
                self.ask_column(
                    column, "no mark is over 1, so each seems to be a share.", readings, shares
                )
        top = np.where(plain, np.nan_to_num(maximum, nan=scale.highest), scale.highest)
        top[signed] = 100
        if scale.letters:
            problem = "is a share of full marks, but the scheme has letters. Put its letter here."
            self.refuse(signed, column, problem)
        for row in np.flatnonzero((values < scale.lowest) | (values > top))[:1]:
            raise self.error(
                int(row),
                column,
                f"is not a mark from {scale.lowest:g} to {top[row]:g}. Correct it, or use "
                f"{mention('missing')}, {mention('out_of')} or {mention('labels')}.",
            )
        rescaled = np.isfinite(values) & (top != scale.highest)
        self.note(f"in {name!r}, put {{}} on a scale up to {scale.highest:g}", rescaled, "mark")
        for kind, meaning in ((CREDIT, "gave credit with no mark for"), (IGNORE, "left out")):
            codes = words.some(list(dict.fromkeys(texts[kinds == kind])))
            self.state(f"{meaning} {{}} coded {codes}", kinds == kind, "paper")
        values = np.where((kinds == CREDIT) | (kinds == IGNORE), 0, values * (scale.highest / top))
        return values.round(9), np.where((kinds == "") | (kinds == PENDING), WORK, kinds)

    def _ask_codes(self, column: int, unreadable: Flags) -> None:
        name, texts, lowest = self.columns[column], self.cells[:, column], self.marking.scale.lowest
        found = list(dict.fromkeys(texts[unreadable]))
        if not self.marking.letters and sum(map(bool, map(LETTER.fullmatch, found))) > 1:
            problem = f"is a letter. Give a {mention('scheme')} with [letters], such as us-gpa."
            self.refuse(unreadable & matching(LETTER, texts), column, problem)
        for text in found[:3]:
            readings = {"there is no mark, or none yet": {"missing": [text]}}
            if text.isalpha():
                meanings = {**MEANINGS, f"{lowest:g}": f"counts as {lowest:g}"}
                del meanings[PENDING]
                readings |= {
                    f"it {say}": {"code": [f"{text}={one}"]} for one, say in meanings.items()
                }
            if column not in [*self.among(list(self.named)), optional(self, *MARK)]:
                readings["the column holds no marks"] = {"labels": [name]}
            doubt = f"{words.quote(text)} is not a number. Put the mark that counts in its place."
            self.ask_column(column, doubt, readings, texts == text)

    def years(self, year: int | None, level: int | None) -> Floats | None:
        """Each row's year of study: from its level, if no column of small numbers gives it."""

        def by_key(column: int, value: Callable[[str], float | None]) -> Floats:
            codes, texts = distinct(self.cells[:, column])
            return np.array([value(_level_key(text)) for text in texts], float)[codes]

        found = None if year is None else by_key(year, cells.typed_number)
        if (
            level is None
            and year is not None
            and _level_key(self.cells[0, year]) in self.marking.levels
        ):
            level = year  # such as 2024/25
        if level is None or not self.marking.levels or (found is not None and (found < 100).all()):
            return found
        found = by_key(level, self.marking.levels.get)
        remedy = f"is no level of the scheme. Say which year it is, with {mention('level')}."
        self.refuse(np.isnan(found) & (self.cells[:, level] != ""), level, remedy)
        return found


PERCENTAGES = Marking(Scale(0, 100, 1), {}, {}, {}, None, None)
