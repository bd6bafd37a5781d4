"""Find the table in a grid as people save it: under titles, among blanks, above footnotes.

Only the shape of a row counts here. Whether it is a total is for `totals` to work out.
"""

import re
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import pandas as pd

from collegium.arrays import Flags, Ints, Texts
from collegium.errors import InputError
from collegium.inputs import cells
from collegium.inputs.grids import CellGrid
from collegium.inputs.tables import matches

HEADER_WITHIN, MOST_HEADER_ROWS = 100, 4
PUNCTUATED = re.compile(r"[*#©†‡]+ ?\w|```|.*\w: |.*:$|(\S+ ){3,}\S+\.$")
PHRASE = re.compile(r"[^\W\d] |\d [^\W\d]|[^\W\d]{2}\.$")
UNIT = re.compile(
    r"(?i)[%‰£$€#]|\(.*\)|\[\D\D+\]|n|no\.|number|count|per ?(cent(age)?|1.*)|marks?|points|years?"
    r"|students|pupils"
)


class Header(NamedTuple):
    rows: list[int]
    names: list[str]


def hits(wanted: Sequence[str], names: Sequence[str]) -> int:
    """How many of the wanted names are among these."""
    return sum(bool(matches(name, names)) for name in wanted)


def find_header(grid: CellGrid, wanted: Sequence[str], usable: Flags) -> Header:
    rows = np.flatnonzero(usable)[:HEADER_WITHIN]
    filled, reach = grid.filled[rows].sum(axis=1), _reach(grid.filled[rows])
    held = np.array([hits(wanted, list(grid.cells[row])) for row in rows])
    # A title may fit a glob too, and so may data, but a header spans the rows under it.
    spans = np.array([
        reach[k] >= np.median(reach[k:]) and 2 * filled[k] > filled[k:].max()
        for k in range(len(rows))
    ])  # fmt: skip
    spans[np.argmax(spans) + 1 :] &= held[np.argmax(spans) + 1 :] > 0
    best = int((2 * held * (spans | (filled > 1)) + spans).argmax())
    pairs = (k for k in (best - 1, best) if k >= 0 and _are_stacked(grid.cells[rows[k : k + 22]]))
    first, last = next(((k, k + 1) for k in pairs), (best, best))
    while (
        0 < first < last < first + MOST_HEADER_ROWS - 1
        and filled[first - 1] > 1
        and rows[first - 1] == rows[first] - 1
    ):
        first -= 1
    return header_in(grid, rows[first : last + 1].tolist())


def header_in(grid: CellGrid, rows: list[int]) -> Header:
    """Where the lower row repeats its names, each takes the heading above it: `2024 passed`."""
    lower = grid.cells[rows[-1]]
    upper = [" ".join(dict.fromkeys(filter(None, texts))) for texts in grid.cells[rows[:-1]].T]
    names, group = [], ""
    joins = _repeats(lower)
    for above, below in zip(upper, lower, strict=True):
        if not below or below == above:
            names.append(above)
            group = ""
        else:
            group = above or group
            names.append(f"{group} {below}".strip() if joins or UNIT.fullmatch(below) else below)
    return Header(rows, names)


def _are_stacked(rows: Texts) -> bool:
    """Whether the first row's headings each span several of the second's, over numbers."""
    if len(rows) < 3 or (rows[0, 0] and len(set(rows[0]) - {""}) < 2):
        return False
    upper, lower = rows[:2]
    spanned = ((upper == "") | (upper == np.roll(upper, 1))) & ((upper != "").cumsum() > 0)
    spanned &= lower != ""
    under = lower[
        (spanned | (_repeats(lower) and spanned.any())) & (lower != "") & _numeric(rows[2:])
    ]
    named = [
        cells.typed_number(text) is None or re.fullmatch(r"(19|20)\d\d", text) for text in under
    ]
    alone = (upper != "") & ((lower == "") | (lower == upper))
    return bool(named and all(named) and (_repeats(lower) or alone.any()))


def _repeats(names: Texts) -> bool:
    return len(set(names) - {""}) < sum(map(bool, names))


def _reach(filled: Flags) -> Ints:
    """One past the last filled cell of each row."""
    return np.asarray((filled.shape[1] - filled[:, ::-1].argmax(axis=1)) * filled.any(axis=1))


def _numeric(rows: Texts) -> Flags:
    """[column] whether these rows mostly hold numbers there, where they hold anything."""
    filled = ([text for text in column if not cells.is_missing(text)] for column in rows.T)
    return np.array([
        2 * sum(cells.typed_number(text) is not None for text in texts) > len(texts)
        for texts in filled
    ])  # fmt: skip


def reorder(grid: CellGrid, header: Header, body: Flags) -> None:
    """Put back in order the columns of rows that were pasted in under a header of their own."""
    names = list(grid.cells[header.rows[-1]])
    if len(set(names) - {""}) < max(sum(map(bool, names)), 2) or any(
        map(cells.typed_number, names)
    ):
        return
    rows = np.flatnonzero(body & pd.Series(grid.cells[:, 0], dtype=object).isin(names).to_numpy())
    starts = [row for row in rows[:HEADER_WITHIN] if sorted(grid.cells[row]) == sorted(names)]
    for row, end in pairwise([*starts, len(body)]):
        order = [list(grid.cells[row]).index(name) for name in names]
        for part in (grid.cells, grid.filled):
            part[row:end] = part[row:end, order]


def echoes(grid: CellGrid, header: Header, body: Flags) -> Flags:
    found = np.zeros_like(body)
    for row in header.rows:
        lead = int(grid.filled[row].argmax())
        alike = body & (grid.cells[:, lead] == grid.cells[row, lead])
        found[alike] |= (grid.cells[alike] == grid.cells[row]).all(axis=1)
    return found


def subheadings(grid: CellGrid, header: Header, body: Flags) -> Flags:
    """A first row of words over columns of numbers, such as `, (n), %`. One that has a name may be
    a suppressed result, so it must hold units. Qualtrics ends its own with identifiers."""
    rows, found = np.flatnonzero(body)[:20], np.zeros_like(body)
    for row in rows[:2]:
        if any(text.startswith('{"ImportId"') for text in grid.cells[row]):
            found[: row + 1] = body[: row + 1]
    if len(rows) > 1 and all(cells.typed_number(text) is None for text in grid.cells[rows[0]]):
        first, numeric = grid.cells[rows[0]], _numeric(grid.cells[rows[1:]])
        lead = np.argmax(np.array(header.names) != "")
        numeric[lead], nameless = False, not first[lead]
        texts = [text for text in first[numeric] if not cells.is_missing(text)]
        found[rows[0]] |= (nameless and numeric.any()) or (
            bool(texts) and all(map(UNIT.fullmatch, texts))
        )
    return found


def footnotes(grid: CellGrid, header: Header, body: Flags) -> tuple[Flags, Flags]:
    """Closing rows of one text that are set apart from the table, and others that read as prose."""
    rows, top = np.flatnonzero(body), header.rows[-1]
    apart, prose = np.zeros((2, len(body)), bool)
    # Unquoted prose is split at its commas, which puts words where the table has numbers or ends.
    wordless = _numeric(grid.cells[rows[:20]]) | (np.arange(len(header.names)) >= grid.widths[top])
    texts = {}
    for row in rows[:0:-1][:HEADER_WITHIN]:
        first, *others = np.flatnonzero(grid.filled[row])
        split = grid.separator == "," and others and grid.widths[row] == others[-1] + 1
        worded = all(wordless[k] and PHRASE.search(grid.cells[row, k]) for k in others)
        short = grid.widths[row] < grid.widths[rows[:20]].mean() and ": " in grid.cells[row, first]
        if others and not (split and (worded or short)):
            break
        texts[row] = ", ".join(grid.cells[row, [first, *others]])
    if not texts:
        return apart, prose
    above = rows[: -len(texts)]
    values = set(grid.cells[above[:5000]].ravel())
    is_spaced, is_ragged = len(above) < 0.6 * (above[-1] - top), np.ptp(grid.widths[above]) > 0
    for row, text in texts.items():
        if text in values or cells.typed_number(text) is not None:
            break
        apart[row] = not (is_spaced or body[above[-1] : row].all())
        is_short = not is_ragged and grid.widths[row] != grid.widths[above[0]]
        prose[row] = (is_short and " " in text) or bool(PUNCTUATED.match(text[:500]))
        prose[row] |= grid.filled[row].sum() > 1 and text.count(" ") > 6
    return apart, prose & ~apart


def require_named(grid: CellGrid, header: Header, body: Flags, lines: Ints) -> None:
    width = grid.widths[header.rows].max()
    if (spilled := body & (_reach(grid.filled) > width)).any():
        row = int(spilled.argmax())
        raise InputError(
            f"{grid.name}, row {lines[row]} has {grid.widths[row]} cells, but the header in row "
            f"{lines[header.rows[-1]]} has {width}. Name every column, and put quotation marks "
            f"around any value that holds {grid.separator!r}."
        )
