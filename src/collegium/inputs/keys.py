"""What each row is about, and in which year."""

import re
from collections.abc import Sequence

import numpy as np
import pandas as pd

from collegium import words
from collegium.arrays import Flags, Floats, Ints, Texts
from collegium.errors import InputError
from collegium.inputs import cells, columns
from collegium.inputs.tables import Table, distinct
from collegium.mentions import mention

MOST_YEARS = 30
SPAN = re.compile(r"(?:\d\d)?(\d\d) ?[/–-] ?(?:\d\d)?(\d\d)")
YEAR = re.compile(r"(?<!\d)(19|20)\d\d")


def keys(
    table: Table, parts_in: Sequence[int], joint: str = " / ", once: bool = False
) -> tuple[Ints, Texts]:
    """Each row's key (-1 if it has no name), and their names in order of appearance."""
    parts = [own[codes] for codes, own in (columns.names(table, k, once) for k in parts_in)]
    codes, found = pd.factorize(parts[0] if len(parts) == 1 else pd.MultiIndex.from_arrays(parts))
    names = np.array([key if len(parts) == 1 else joint.join(key) for key in found], object)
    nameless = np.logical_or.reduce([part == "" for part in parts])
    return np.where(nameless, -1, codes), names


def matching(pattern: re.Pattern[str], texts: Texts) -> Flags:
    codes, values = distinct(texts)
    return np.array([bool(pattern.fullmatch(text[:200])) for text in values], bool)[codes]


def times(table: Table, column: int, periods: Sequence[str]) -> tuple[Floats, dict[float, str]]:
    """Each row's year as a number, and the label of each. `2018-19` and `1819` are 2018.
    `periods` gives the order of labels that are not years."""
    codes, texts = distinct(columns.labels(table, column))
    written = list(filter(None, texts))
    if len(written) > MOST_YEARS:
        raise InputError(
            f"{table.name} has {len(written)} years, and the limit is {MOST_YEARS}. Keep the "
            f"latest with {mention('where')}.",
            "where",
        )
    if periods:
        years = _in_order([cells.key(text) for text in periods])
        found = {text: years.get(cells.key(text), np.nan) for text in written}
        absent = np.array([text != "" and np.isnan(found[text]) for text in texts])
        table.refuse(absent[codes], column, f"is not among those of {mention('period')}.")
    else:
        found = years_of(written)
        # 2025/26, 25/26 and 2025-26 are one year.
        meant = {
            year if (span := SPAN.fullmatch(text)) and _follow(*span.groups()) else text
            for text, year in found.items()
        }
        if len(set(found.values())) < len(meant) or np.isnan(list(found.values())).any():
            _ask_order(table, column, found)
            found = _in_order(written)
    values = np.array([found.get(text, np.nan) for text in texts])
    return values[codes], {value: text for text, value in found.items()}


def years_of(texts: list[str]) -> dict[str, float]:
    """NaN for a label that is no year, such as 11/19."""
    # 2021 is a year, but beside 1920 it is 2020/21.
    compact = len(texts) > 1 and all(
        re.fullmatch(r"\d{4}", t) and _follow(t[:2], t[2:]) for t in texts
    )
    years = {}
    for text in texts:
        short = re.fullmatch(r"\D*(\d\d?)(?:[/-](\d\d))?", text[:2] if compact else text)
        if short and (not short[2] or _follow(short[1], short[2])):
            years[text] = float(short[1]) + (1900 if int(short[1]) > 68 else 2000)
        else:
            years[text] = float(found[0]) if (found := YEAR.search(text)) else np.nan
    return years


def _follow(year: str, following: str) -> bool:
    return (int(year) + 1) % 100 == int(following)


def _in_order(periods: list[str]) -> dict[str, float]:
    """Periods share their year equally. Where they name no year, they count from 1."""
    years = [int(found[0]) for text in periods if (found := YEAR.search(text))]
    if len(years) < len(periods) or years != sorted(years):
        return {text: k + 1.0 for k, text in enumerate(periods)}
    return {
        text: year + (k - years.index(year)) / years.count(year)
        for k, (text, year) in enumerate(zip(periods, years, strict=True))
    }


def _ask_order(table: Table, column: int, years: dict[str, float]) -> None:
    def backwards(text: str) -> list[int]:
        return list(map(int, re.findall(r"\d{1,9}", text)))[::-1]

    orders = list(years), sorted(years, key=cells.natural), sorted(years, key=backwards)
    readings = {f"they run {words.some(one, 8)}": {"period": one} for one in orders}
    twins = [text for text, year in years.items() if list(years.values()).count(year) > 1]
    if len(twins) == 2:
        longer = max(twins, key=len)
        readings[f"{longer!r} is a repeat"] = {"where": [f"{table.columns[column]}!={longer}"]}
    shown = words.some(list(map(repr, twins or years)))
    table.ask_column(column, f"{shown} are not each a year, so their order is in doubt.", readings)


def require_one_row(
    table: Table, cell: Ints, names: Texts, skip: Sequence[int], remedy: str
) -> None:
    """`cell` numbers each row's key and year, `names` its key."""
    repeated = np.flatnonzero(pd.Series(cell).duplicated().to_numpy() & (cell >= 0))
    if not len(repeated):
        return
    rows = np.flatnonzero(cell == cell[repeated[0]])
    values = {
        column: found
        for column in range(len(table.columns))
        if column not in skip and len(found := list(dict.fromkeys(table.cells[rows, column]))) > 1
    }
    # A column that says what a row is has either few values, or one for each row. Results and
    # flags lie between, or are often empty.
    kinds = {column: len(set(table.cells[:5000, column])) for column in values}
    order = sorted(
        values, key=lambda k: (not all(values[k]), kinds[k] < 0.98 * len(cell[:5000]), kinds[k])
    )
    shown = "".join(
        f"\n    {table.columns[k]}: {words.some([words.quote(text, 30) for text in values[k]], 5)}"
        for k in order[:5]
    )
    raise InputError(
        f"{table.name} has {len(rows)} rows for {names[rows[0]]!r} "
        f"(rows {words.some(table.lines[rows].tolist())}). "
        + (f"These columns tell them apart:{shown}\n" if shown else "No other column differs. ")
        + remedy
    )
