"""What a column holds: names, labels or quantities."""

import re
from collections import Counter
from collections.abc import Collection, Sequence

import numpy as np
import pandas as pd

from collegium import words
from collegium.arrays import Flags, Floats, Ints, Texts
from collegium.errors import InputError
from collegium.inputs import bands, cells
from collegium.inputs.tables import Table, distinct

MOSTLY = 0.9
TRUE, FALSE = {"1", "true", "yes", "y"}, {"0", "false", "no", "n"}
MOST_CODES = 20  # so few numbers can each have an effect of their own, as labels do
MOST_SERIAL_CODES = 60
CODE_NAME = re.compile(r"(?i)(?<![a-z])(code|id|zip|postcode|region|type|group)s?$")


def spellings(table: Table, columns: Sequence[int], absent: Collection[str] = ()) -> Texts:
    """[row, column] each name in its commonest spelling, and "" for those that are `absent`."""
    codes, texts = distinct(table.cells[:, columns])
    return _respelled(table, columns, codes, texts, absent)[codes]


def _respelled(
    table: Table, columns: Sequence[int], codes: Ints, texts: list[str], absent: Collection[str]
) -> Texts:
    """[text] as `spellings`. `codes` is [row, column]."""
    found, merges = np.array(texts, object), table.options.case == "merge"
    usual: dict[str, str] = {}
    for k in np.argsort(-np.bincount(codes.ravel()), kind="stable").tolist():
        key = cells.cased(text := "" if texts[k] in absent else cells.tidy(texts[k]))
        found[k] = usual.setdefault(_loosely(key) if merges else key, text)
    respelled = ((found != texts) & (found != ""))[codes].any(axis=1)
    where = words.some([repr(table.columns[k]) for k in columns])
    table.note(f"in {where}, took another spelling as the same value in {{}}", respelled)
    ask_case(table, columns, usual, found[codes])
    return found


def _are_plain(texts: list[str]) -> bool:
    """Codes in one letter case have no other spellings. This is quick to see for a million."""
    joined = "".join(texts).replace("-", "").replace("_", "")
    return joined.isascii() and joined.isalnum() and joined in (joined.upper(), joined.lower())


def _loosely(name: str) -> str:
    return name.casefold().removesuffix(".") or name


def ask_case(table: Table, columns: Sequence[int], names: Collection[str], found: Texts) -> None:
    """`found` is [row, column]."""
    uses = Counter(map(_loosely, names))
    if table.options.case is None and len(uses) < len(names):
        twin = next(key for key, count in uses.items() if count > 1)
        one, other, *_ = (name for name in names if _loosely(name) == twin)
        more = f", as do {len(names) - len(uses) - 1:,} more" * (len(names) - len(uses) > 1)
        at = int((found == other).any(axis=0).argmax())
        table.ask_column(
            columns[at],
            f"{words.quote(other)} and {words.quote(one)} differ only in letter case or a full "
            f"stop{more}.",
            {"they are the same": {"case": "merge"}, "they differ": {"case": "keep"}},
            found[:, at] == other,
        )


def names(table: Table, column: int, once: bool = False) -> tuple[Ints, Texts]:
    """What each row is about, as a code, and the name of each code in order of appearance. That
    may be "". A name such as NA is in doubt, unless each name should come `once` and it comes no
    more often than the others do."""
    codes, texts = distinct(table.cells[:, column])
    counts = np.bincount(codes)
    blank = np.fromiter(map(cells.MISSING.__contains__, map(str.casefold, texts)), bool)
    for k in np.flatnonzero(blank):
        is_rare = once and texts[k].isalpha() and counts[k] <= counts[~blank].max(initial=0)
        if texts[k] and not (is_rare or table.is_real(texts[k])):
            table.ask_missing(
                texts[k], [column], "may be a name, or the lack of one", "it is a name"
            )
    if _are_plain(texts):
        return codes, np.array(texts, object)
    merged, found = pd.factorize(_respelled(table, [column], codes[:, None], texts, ()))
    return merged[codes], found


def labels(table: Table, column: int) -> Texts:
    """Something about each row, or "" where it is missing. NA is in doubt among such as EU."""
    texts = dict.fromkeys(table.cells[:, column].tolist())
    blanks = {text for text in texts if cells.is_missing(text) and not table.is_real(text)}
    alike = [len(text) == 2 and text.isalpha() and text.isupper() for text in texts.keys() - blanks]
    if "NA" in blanks and any(alike) and all(alike):
        table.ask_missing("NA", [column], "is like the other labels", "it is a label")
    return spellings(table, [column], blanks)[:, 0]


def quantities(table: Table, column: int, values: Floats) -> Floats:
    """The column's `values`, unless one such as -99 lies so far out that it may be a code."""
    known = np.unique(values[np.isfinite(values)])
    if len(known) > 3:
        low, high, spread = known[0], known[-1], known[-2] - known[1]
        odd = low % 1 == 0 and low < 0 <= known[1]
        odd |= set(f"{-low:g}") == {"9"} and known[1] - low > spread
        doubts = [low] * int(odd)
        doubts += [high] * int(
            high > 9 and set(f"{high:g}") == {"9"} and high - known[-2] > 2 * spread
        )
        for text in (table.cells[np.argmax(values == value), column] for value in doubts):
            if not table.is_real(text):
                table.ask_missing(text, [column], "lies far from all other values", "it is a value")
    return values


def variable(table: Table, column: int, most_codes: int = 2) -> Floats | Texts:
    """Quantities or labels. Up to `most_codes` numbers mean the same to the caller either way."""
    name, texts = table.columns[column], table.cells[:, column]
    if column in table.among(table.options.labels):
        return labels(table, column)
    values, unreadable = table.parse_numbers(column)
    known, worded = np.unique(values[np.isfinite(values)]), set(texts[unreadable])
    count, whole = np.isfinite(values).sum(), not (known % 1).any()
    if column not in table.among(table.options.numbers):
        padded = any(len(text) > 1 and text[0] == "0" and text.isdigit() for text in set(texts))
        if padded or count <= unreadable.sum():
            return labels(table, column)
        is_code = bands.is_suppressed if len(known) > 10 or not whole else bands.is_withheld
        suppressed = len(worded) <= 4 and all(map(is_code, worded))
        readings = {
            "they are labels": {"labels": [name]},
            "they are quantities": {"numbers": [name]},
        }
        if not suppressed and count * (1 - MOSTLY) <= unreadable.sum():
            text = words.quote(texts[unreadable][0])
            doubt = f"{text} is among numbers, and as a quantity it would be missing."
            table.ask_column(column, doubt, readings, unreadable)
        elif whole and len(known) > most_codes and _may_be_codes(name, known, count):
            doubt = (
                f"whole numbers such as {words.some([f'{k:.0f}' for k in known[:3]])} may be codes."
            )
            table.ask_column(column, doubt, readings)
    table.note(f"in {name!r}, took text as a missing number in {{}}", unreadable)
    return quantities(table, column, values)


def _may_be_codes(name: str, known: Floats, count: int) -> bool:
    """Numbers that repeat, and either count up or are all long."""
    counts_up = known[0] <= 1 and np.ptp(known) < 2 * len(known) <= 2 * MOST_SERIAL_CODES
    are_long = known[0] >= 1000 and len(f"{known[0]:.0f}") == len(f"{known[-1]:.0f}")
    repeats = count / len(known)
    return known[0] >= 0 and bool(
        CODE_NAME.search(name) or (counts_up and repeats >= 1.5) or (are_long and repeats >= 2)
    )


def variables(table: Table, patterns: Sequence[str]) -> dict[str, Floats | Texts]:
    """By name, each column that any of these names or globs fits."""
    columns = dict.fromkeys(k for pattern in patterns for k in table.find_all(pattern))
    return {table.columns[k]: variable(table, k, MOST_CODES) for k in columns}


def require_filled(table: Table, column: int, empty: Flags) -> None:
    """A name that is given once for several rows could also have been left out by mistake."""
    table.refuse(empty[:1], column, "is empty. Fill it in.")
    if empty.any():
        readings = {"it repeats the one above": {"fill_down": [table.columns[column]]}}
        table.ask_column(column, "the cell is empty. Fill in any that is missing.", readings, empty)


def flags(table: Table, name: str) -> tuple[Flags, Flags, int]:
    """From a column of 1 and 0, or from COLUMN:VALUE: the rows that are true, those that are
    empty, and the column."""
    heading, _, value = name.rpartition(":")
    by_value = bool(heading) and not table.among(name)
    column = table.find(heading if by_value else name)
    codes, texts = distinct(table.cells[:, column])
    keys = [cells.key(text) for text in texts]
    true = {cells.key(one) for one in value.split("|")} if by_value else TRUE
    empty = np.array([key not in true and cells.is_missing(key) for key in keys])
    if by_value and not true <= set(keys):
        held = words.some(list(map(repr, texts)), 8)
        raise InputError(f"{table.name}: {heading!r} holds {held}, and not {value!r}.")
    odd = ~empty & [not by_value and key not in TRUE | FALSE for key in keys]
    example = f"{name}:{texts[int(odd.argmax())]}"
    remedy = f"is not 1 or 0. Name the value that counts after the column, as in {example!r}."
    table.refuse(odd[codes], column, remedy)
    return np.array([key in true for key in keys])[codes], empty[codes], column
