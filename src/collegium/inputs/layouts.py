"""The three ways that a table holds ranked lists, each read as (list, rank, item) mentions."""

import os
import re
from collections import Counter
from collections.abc import Sequence
from string import ascii_lowercase
from typing import NamedTuple

import numpy as np
import pandas as pd

from collegium import words
from collegium.arrays import Floats, Ints, Texts
from collegium.errors import InputError
from collegium.inputs import cells, fillers, surveys
from collegium.inputs.columns import names as read_names
from collegium.inputs.columns import require_filled, spellings
from collegium.inputs.items import MOST_READ, Items, require_few
from collegium.inputs.tables import Table, distinct
from collegium.mentions import mention


class Mentions(NamedTuple):
    items: Items
    owners: Table  # a row for each list
    owner: Ints  # [mention]
    rank: Floats  # [mention] from 1
    item: Ints  # [mention]
    table: Table | None = None  # where each mention has a row of its own
    row: Ints | None = None  # [mention] in that


def from_choices(table: Table, patterns: Sequence[str], items: Items | None) -> Mentions:
    """A column for each choice, holding an item."""
    # Columns that are each named too need no glob to order them.
    fitted = {pattern: table.find_all(pattern) for pattern in patterns}
    single = {own[0] for own in fitted.values() if len(own) == 1}
    patterns = [one for one, own in fitted.items() if len(own) == 1 or set(own) - single]
    columns = [k for pattern in patterns for k in _in_order(table, pattern)]
    columns = list(dict.fromkeys(columns))
    table = surveys.without_wording(table, columns, items)
    texts = list(filter(None, dict.fromkeys(table.cells[:200, columns].ravel())))
    if items is None and texts and all(surveys.rank(text) and text[-1].isalpha() for text in texts):
        raise InputError(
            f"{table.name}: these columns hold ranks, such as {texts[0]!r}. Use "
            f"{mention('ranks')} for them.",
            "ranks",
        )
    if (
        len(columns) == 1
        and surveys.are_whole_lists(texts)
        and not (items and items.find(texts[0]) is not None)
    ):
        parts = surveys.split(table, columns[0])
        items, found = identify(parts, list(range(len(parts.columns))), items)
    else:
        items, found = identify(table, columns, items)
    owner, rank = np.nonzero(found >= 0)
    return Mentions(items, table, owner, rank + 1.0, found[owner, rank])


def from_ranks(table: Table, patterns: Sequence[str], items: Items | None) -> Mentions:
    """A column for each item, holding its rank."""
    names = {
        column: _without_prefix(table.columns[column], pattern)
        for pattern in patterns
        for column in table.find_all(pattern)
    }
    names = dict(zip(names, surveys.grid_rows(list(names.values())), strict=True))
    if items is None:
        names = dict(zip(names, surveys.worded_items(table, names), strict=True))
        codes = sorted(set(names.values()), key=cells.natural)
        items = Items(table.name, codes, codes)
    index: list[int] = []
    for column, name in names.items():
        found = items.find(name)
        found = items.find(table.columns[column]) if found is None else found
        if found is None or found in index:
            problem = items.unknown(name) if found is None else "repeats an item. Remove one."
            raise InputError(f"{table.name}: column {table.columns[column]!r} {problem}")
        index.append(found)

    table = surveys.without_worded_ranks(table, list(names))
    ranks = np.column_stack([_ranks(table, column) for column in names])
    filler = (ranks < 0) | ((ranks > len(names)) & np.isin(ranks, (99, 999, 9999)))
    table.note(
        "took a code such as 99 or -99 as not ranked in {}", np.flatnonzero(filler.any(axis=1))
    )
    ranks[filler] = np.nan
    zeros = ranks == 0
    if zeros.any() and zeros.sum(axis=1).max() == 1:
        row, at = np.argwhere(zeros)[0]
        raise table.error(
            row,
            list(names)[at],
            f"{_ZERO} Or add {mention('missing', 0)}, or, if the row is no list, "
            f"{mention('skip_rows', table.lines[row].item())}.",
        )
    table.note("took 0 as not ranked in {}", zeros.any(axis=1))
    owner, at = np.nonzero(ranks > 0)
    return Mentions(items, table, owner, ranks[owner, at], np.array(index)[at])


def from_rows(table: Table, person: str, rank: str, item: str, items: Items | None) -> Mentions:
    """A row for each choice. A person's other columns come from the first row that fills them."""
    who, place, what = table.find(person), table.find(rank), table.find(item)
    if len({who, place, what}) < 3:
        raise InputError(
            f"{mention('person')}, {mention('rank')} and {mention('item')} must name three "
            "different columns.",
            "person",
        )
    owner, names = read_names(table, who, once=True)
    require_filled(table, who, (names == "")[owner])
    items, found = identify(table, [what], items, owner)
    ranks, chosen = _ranks(table, place), found[:, 0] >= 0
    table.refuse(chosen & (ranks == 0), place, _ZERO)
    table.state("left out {} with an item but no rank", chosen & ~(ranks > 0))
    chosen &= ranks > 0

    owners = table.take(np.diff(np.maximum.accumulate(owner), prepend=-1) > 0)  # each first row
    owners.cells[:, who] = names
    for column in np.flatnonzero((empty := owners.cells == "").any(axis=0)):
        rows = np.flatnonzero(empty[owner, column])
        filled = rows[table.cells[rows, column] != ""]
        whose, first = np.unique(owner[filled], return_index=True)
        owners.cells[whose, column] = table.cells[filled[first], column]
    row = np.flatnonzero(chosen)
    return Mentions(items, owners, owner[row], ranks[row], found[row, 0], table, row)


_ZERO = "could mean first or not ranked. Count ranks from 1, and leave the others empty."


def _ranks(table: Table, column: int) -> Floats:
    codes, texts = distinct(table.cells[:, column])
    ranks = np.array([surveys.rank(text) for text in texts], float)
    missing = np.array([cells.is_missing(text) or text in fillers.CODES for text in texts])
    table.refuse(
        ~(missing | (ranks >= 0))[codes],
        column,
        "is not a rank. Ranks count from 1, and are empty for items not chosen. If the cells "
        f"hold items, use {mention('choices')}.",
    )
    return ranks[codes]


def _without_prefix(name: str, pattern: str) -> str:
    """`rank_*` makes `rank_Law` the item Law, but `c*` leaves `chemistry` whole."""
    prefix = pattern.partition("*")[0] if pattern.endswith("*") else ""
    if re.fullmatch(r"[^?\[]*[_:. -]", prefix) and len(name) > len(prefix):
        return name[len(prefix) :].strip()
    return name


def _in_order(table: Table, pattern: str) -> list[int]:
    """Numbered columns go by their numbers, and others as they stand in the file."""
    columns = table.find_all(pattern)
    shapes = [re.sub(r"[\d _.-]+", "#", surveys.in_figures(table.columns[k])) for k in columns]
    usual, uses = Counter(shapes).most_common(1)[0]
    if uses < 2:
        names = [table.columns[k] for k in columns]
        stem = len(os.path.commonprefix(names))  # noqa: RUF071 (these are no paths)
        if len(names) > 1 and [name[stem:].lower() for name in names] != list(
            ascii_lowercase[: len(names)]
        ):
            doubt = (
                f"the headings that fit {pattern!r} give no order. Name each column in "
                f"{mention('choices')}, best first."
            )
            table.ask_column(columns[0], doubt, {"they are in order": {"choices": names}})
        return columns
    if uses < len(columns):
        alike, odd = (
            [table.columns[k] for k, shape in zip(columns, shapes, strict=True) if test(shape)]
            for test in (usual.__eq__, usual.__ne__)
        )
        raise InputError(
            f"{table.name}: {mention('choices')} {pattern!r} fits {words.some(alike)}, but also "
            f"{words.some(odd)}. Narrow it, as in 'pref?' or 'pref*[0-9]', or give "
            f"{mention('choices')} once for each column.",
            "choices",
        )
    ordered = sorted(columns, key=lambda k: surveys.choice_order(table.columns[k]))
    if ordered != columns:
        shown = words.some([table.columns[k] for k in ordered])
        table.notes.append(f"{table.name}: took the choices in the order {shown}.")
    return ordered


def items_named(table: Table, written: Texts) -> Items:
    found = set(pd.unique(written.ravel())) - {""}
    require_few(table.name, len(found), MOST_READ)
    names = sorted(found, key=lambda name: (cells.natural(name), name))
    return Items(table.name, names, names)


def identify(
    table: Table, at: list[int], items: Items | None, owner: Ints | None = None
) -> tuple[Items, Ints]:
    """The item in each cell of these columns, or -1. Without `items`, the cells define them.
    `owner` is each row's list, where a list has several rows."""
    written = table.cells[:, at]
    codes, texts = distinct(written)
    blank, sought = fillers.find(table, at, codes, texts, items, owner), texts
    if items is None:
        require_few(
            table.name,
            len({cells.key(text) for text in np.array(texts, object)[~blank]}),
            MOST_READ,
        )
        usual = spellings(table, at, set(np.array(texts, object)[blank]))
        items = items_named(table, usual)
        fillers.ask_slips(table, at, usual)
        sought = usual.ravel()[pd.Series(codes.ravel()).drop_duplicates().index].tolist()
    found = [None if gone else items.find(text) for text, gone in zip(sought, blank, strict=True)]
    index = np.array([-1 if k is None else k for k in found])
    if (unknown := ((index < 0) & ~blank)[codes]).any():
        row, place = np.argwhere(unknown)[0]
        others = int(((index < 0) & ~blank).sum()) - 1
        more = f" {words.count(others, 'other value')} cannot be found either." if others else ""
        more += f" If it stands for no choice, add {mention('missing', written[row, place])}."
        raise table.error(row, at[place], items.unknown(written[row, place]) + more)

    filler = (index < 0) & (np.array(texts, object) != "")
    shown = words.some([repr(texts[k]) for k in np.flatnonzero(filler)])
    table.note(f"took {shown} as no choice in {{}}", np.flatnonzero(filler[codes].any(axis=1)))
    respelled = np.array(
        [k >= 0 and items.source != table.name and text not in (items.codes[k], items.names[k])
         for k, text in zip(index, texts, strict=True)]
    )  # fmt: skip
    table.note(
        "took another spelling as the same item in {}", np.flatnonzero(respelled[codes].any(axis=1))
    )
    return items, index[codes]
