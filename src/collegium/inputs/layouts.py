"""The three ways that a table holds ranked lists, each read as (list, rank, item) mentions."""

import os
import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from collegium import words
from collegium.arrays import Floats, Ints, Texts
from collegium.errors import InputError, LimitError
from collegium.inputs import cells
from collegium.inputs.grids import MOST_CELLS
from collegium.inputs.items import Items, require_few
from collegium.inputs.tables import Table, distinct, unify

PADDING = frozenset(
    {"0", "-1", "-9", "-99", "99", "999", "9999", "none", "no preference", "no choice"}
)
QUESTION = re.compile(r"(?i)\b(choice|choose|preference|rank|select)\b|\?")
ORDINALS = [
    "first",
    "second",
    "third",
    "fourth",
    "fifth",
    "sixth",
    "seventh",
    "eighth",
    "ninth",
    "tenth",
]


class Mentions(NamedTuple):
    items: Items
    owners: Table  # a row for each list
    owner: Ints  # [mention]
    rank: Floats  # [mention] from 1
    item: Ints  # [mention]


def from_choices(table: Table, patterns: Sequence[str], items: Items | None) -> Mentions:
    """A column for each choice, holding an item."""
    columns = [k for pattern in patterns for k in _in_order(table, pattern)]
    columns = list(dict.fromkeys(columns))
    table = _without_wording(table, columns)
    texts = list(filter(None, dict.fromkeys(table.cells[:200, columns].ravel())))
    if items is None and texts and all(_rank(text) and text[-1].isalpha() for text in texts):
        raise InputError(
            f"{table.name}: these columns hold ranks, such as {texts[0]!r}. Use --ranks for them."
        )
    if (
        len(columns) == 1
        and _are_whole_lists(texts)
        and not (items and items.find(texts[0]) is not None)
    ):
        parts = _split(table, columns[0])
        items, found = _identify(parts, list(range(len(parts.columns))), items)
    else:
        items, found = _identify(table, columns, items)
    owner, rank = np.nonzero(found >= 0)
    return Mentions(items, table, owner, rank + 1.0, found[owner, rank])


def _without_wording(table: Table, columns: list[int]) -> Table:
    """A survey's first row may hold its questions, such as `Your first choice`."""
    first, rest = table.cells[0, columns], set(table.cells[1:1000, columns].ravel())
    asks = all(QUESTION.search(text) and _rank(text) is None for text in first)
    if not (rest and asks and rest.isdisjoint(first)):
        return table
    table.note("skipped {} of question wording", np.array([0]))
    return table.take(np.arange(1, len(table.cells)))


def _are_whole_lists(texts: Iterable[str]) -> bool:
    """As Microsoft Forms writes a ranking: `Law;Art;Maths;`."""
    joined = [";" in text for text in texts if text]
    return 2 * sum(joined) > len(joined)


def _split(table: Table, column: int) -> Table:
    codes, texts = distinct(table.cells[:, column])
    parts = [[part.strip() for part in text.rstrip("; ").split(";")] for text in texts]
    width = max(map(len, parts))
    if width * len(codes) > MOST_CELLS:
        raise LimitError(f"{table.name} is over the limit of {MOST_CELLS:,} cells, once split.")
    grid = np.array([one + [""] * (width - len(one)) for one in parts], object)
    table.notes.append(f"{table.name}: split {table.columns[column]!r} into choices at each ';'.")
    return replace(table, columns=[table.columns[column]] * width, cells=grid[codes])


def from_ranks(table: Table, patterns: Sequence[str], items: Items | None) -> Mentions:
    """A column for each item, holding its rank."""
    names = {
        column: _without_prefix(table.columns[column], pattern)
        for pattern in patterns
        for column in table.find_all(pattern)
    }
    if items is None:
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

    # Survey tools put the question's wording in a row or two under the header.
    wording = np.zeros(len(table.cells), bool)
    for row in range(min(2, len(wording) - 1)):
        texts = table.cells[row, list(names)]
        if any(cells.is_missing(text) or _rank(text) is not None for text in texts):
            break
        wording[row] = True
    table.note("skipped {} of question wording", wording)
    table = table.take(~wording)

    ranks = np.column_stack([_ranks(table, column) for column in names])
    filler = (ranks < 0) | ((ranks > len(names)) & np.isin(ranks, (99, 999, 9999)))
    table.note(
        "took a code such as 99 or -99 as not ranked in {}", np.flatnonzero(filler.any(axis=1))
    )
    ranks[filler] = np.nan
    zeros = ranks == 0
    if zeros.any() and zeros.sum(axis=1).max() == 1:
        row, at = np.argwhere(zeros)[0]
        raise table.error(row, list(names)[at], _ZERO)
    table.note("took 0 as not ranked in {}", zeros.any(axis=1))
    owner, at = np.nonzero(ranks > 0)
    return Mentions(items, table, owner, ranks[owner, at], np.array(index)[at])


def from_rows(table: Table, person: str, rank: str, item: str, items: Items | None) -> Mentions:
    """A row for each choice. A person's other columns come from the first row that fills them."""
    who, place, what = table.find(person), table.find(rank), table.find(item)
    if len({who, place, what}) < 3:
        raise InputError("--person, --rank and --item must name three different columns.")
    if (nameless := table.cells[:, who] == "").any():
        raise table.error(int(nameless.argmax()), who, "is empty. Name the person in every row.")
    owner, people = distinct(table.cells[:, who])
    items, found = _identify(table, [what], items)
    ranks, chosen = _ranks(table, place), found[:, 0] >= 0
    if (zeros := chosen & (ranks == 0)).any():
        raise table.error(int(zeros.argmax()), place, _ZERO)
    table.note("left out {} with an item but no rank", chosen & ~(ranks > 0))
    chosen &= ranks > 0

    owners = table.take(np.unique(owner, return_index=True)[1])
    for column in np.flatnonzero((owners.cells == "").any(axis=0)):
        filled = np.flatnonzero(table.cells[:, column] != "")
        whose, first = np.unique(owner[filled], return_index=True)
        owners.cells[whose, column] = table.cells[filled[first], column]
    if len(set(map(cells.key, people))) < len(people):
        table.notes.append(
            f"{table.name}: some values of {table.columns[who]!r} differ only in letter case or "
            "spelling, and were taken as different people."
        )
    return Mentions(items, owners, owner[chosen], ranks[chosen], found[chosen, 0])


def likely_layout(table: Table) -> dict[str, list[str]]:
    """The options that this table most likely needs. They are shown, and never assumed."""
    named = [column for column in table.columns if column]
    person, rank, item = (
        next((name for name in named if re.fullmatch(pattern, name, re.IGNORECASE)), None)
        for pattern in (
            r"(person|applicant|student|voter|respondent|candidate|user)?.?(id)?",
            r"rank(ing)?|position|order|priority|pref(erence)?",
            r"(item|course|option|choice|school|programme|program|project).?(id|code)?",
        )
    )
    if person and rank and item:
        return {"person": [person], "rank": [rank], "item": [item]}

    for name, texts in zip(table.columns, table.cells[:200].T, strict=True):
        if name and _are_whole_lists(texts) and all(text.endswith(";") for text in texts if text):
            return {"choices": [name]}
    size = len(named)
    small = {str(number) for number in range(size + 1)} | cells.MISSING
    ranked = [
        name
        for name, texts in zip(table.columns, table.cells[:500].T, strict=True)
        if name and set(map(_bare_rank, set(texts[2:]))) <= small
    ]
    stems = Counter(found[1] for name in named if (found := re.fullmatch(r"(\D.*?)\d+", name)))
    stem, uses = stems.most_common(1)[0] if stems else ("", 0)
    in_order = re.search(r"pref|choice|wish|option|pick", stem, re.IGNORECASE)
    if uses > 1 and (in_order or len(ranked) < uses):
        return {"choices": [stem + "*"]}
    flag, names = ("ranks", ranked) if len(ranked) > 1 else ("choices", _alike(table))
    prefix = os.path.commonprefix(names)  # noqa: RUF071 (these are no paths)
    return {flag: [prefix + "*"] if prefix or len(names) == size else names[:12]}


def _alike(table: Table) -> list[str]:
    """The largest set of columns that draw on the same values."""
    values = {
        name: set(texts) - {""}
        for name, texts in zip(table.columns[:200], table.cells[:500].T, strict=False)
        if name
    }
    groups = [[name for name in values if values[name] & own] for own in values.values()]
    return max(groups, key=len, default=[])


_ZERO = "could mean first or not ranked. Count ranks from 1, and leave the others empty."


def _rank(text: str) -> float | None:
    return cells.typed_number(_bare_rank(text))


def _bare_rank(text: str) -> str:
    return re.sub(r" (choice|preference)$", "", in_figures(text))


def _ranks(table: Table, column: int) -> Floats:
    codes, texts = distinct(table.cells[:, column])
    ranks = np.array([_rank(text) for text in texts], float)
    missing = np.array([cells.is_missing(text) or text in PADDING for text in texts])
    if (wrong := ~(missing | (ranks >= 0))[codes]).any():
        raise table.error(
            int(wrong.argmax()),
            column,
            "is not a rank. Ranks count from 1, and are empty for items not chosen. "
            "If the cells hold items, use --choices.",
        )
    return ranks[codes]


def _without_prefix(name: str, pattern: str) -> str:
    """`rank_*` makes `rank_Law` the item Law, but `c*` leaves `chemistry` whole."""
    if in_grid := re.fullmatch(r".+ \[(.+)\]", name):  # as Google Forms names a grid's rows
        return in_grid[1]
    prefix = pattern.partition("*")[0] if pattern.endswith("*") else ""
    if re.fullmatch(r"[^?\[]*[_:. -]", prefix) and len(name) > len(prefix):
        return name[len(prefix) :].strip()
    return name


def in_figures(name: str) -> str:
    """`Second choice` and `2nd choice` are `2 choice`."""
    name = re.sub(r"(?<=\d)(st|nd|rd|th)", "", cells.key(name))
    places = {"top": 1} | {word: k for k, word in enumerate(ORDINALS, 1)}
    return re.sub(
        rf"(?<![a-z])({'|'.join(places)})(?![a-z])",
        lambda found: str(places[found[0]]),
        name,
    )


def choice_order(name: str) -> list[tuple[int, str]]:
    return cells.natural(in_figures(name))


def _in_order(table: Table, pattern: str) -> list[int]:
    """Numbered columns go by their numbers, and others as they stand in the file."""
    columns = table.find_all(pattern)
    shapes = [re.sub(r"[\d _.-]+", "#", in_figures(table.columns[k])) for k in columns]
    usual, uses = Counter(shapes).most_common(1)[0]
    if uses < 2:
        return columns
    if uses < len(columns):
        alike, odd = (
            [table.columns[k] for k, shape in zip(columns, shapes, strict=True) if test(shape)]
            for test in (usual.__eq__, usual.__ne__)
        )
        raise InputError(
            f"{table.name}: --choices {pattern!r} fits {words.some(alike)}, but also "
            f"{words.some(odd)}. Narrow it, as in 'pref?' or 'pref*[0-9]', or give --choices "
            "once for each column."
        )
    ordered = sorted(columns, key=lambda k: choice_order(table.columns[k]))
    if ordered != columns:
        names = words.some([table.columns[k] for k in ordered])
        table.notes.append(f"{table.name}: took the choices in the order {names}.")
    return ordered


def _identify(table: Table, columns: list[int], items: Items | None) -> tuple[Items, Ints]:
    """The item in each cell of these columns, or -1. Without `items`, the cells define them."""
    written = table.cells[:, columns]
    codes, texts = distinct(written)
    blank = np.array(
        [cells.is_missing(text) or _pads(text, k, codes, texts) for k, text in enumerate(texts)]
    )
    if items is None:
        require_few(table.name, len({cells.key(text) for text in np.array(texts, object)[~blank]}))
        usual: Texts = unify(written[~blank[codes]])
        names = sorted(set(usual), key=lambda name: (cells.natural(name), name))
        items = Items(table.name, names, names)
    found = [items.find(text) if text else None for text in texts]
    index = np.array([-1 if k is None else k for k in found])
    if (unknown := ((index < 0) & ~blank)[codes]).any():
        row, at = np.argwhere(unknown)[0]
        others = int(((index < 0) & ~blank).sum()) - 1
        more = f" {words.count(others, 'other value')} cannot be found either." if others else ""
        raise table.error(row, columns[at], items.unknown(written[row, at]) + more)

    filler = (index < 0) & (np.array(texts, object) != "")
    shown = words.some([repr(texts[k]) for k in np.flatnonzero(filler)])
    table.note(f"took {shown} as no choice in {{}}", np.flatnonzero(filler[codes].any(axis=1)))
    respelled = np.array(
        [k >= 0 and text not in (items.codes[k], items.names[k])
         for k, text in zip(index, texts, strict=True)]
    )  # fmt: skip
    table.note(
        "took another spelling as the same item in {}", np.flatnonzero(respelled[codes].any(axis=1))
    )
    return items, index[codes]


def _pads(text: str, code: int, codes: Ints, texts: list[str]) -> bool:
    """Whether a value such as 0 only fills out short lists. No item follows it, and it either
    repeats within a list or is unlike the items' codes."""
    if (key := cells.key(text)) not in PADDING or codes.shape[1] < 2:
        return False
    here = codes == code
    follows = codes[:, 1:][here[:, :-1] & ~here[:, 1:]]
    if not all(cells.is_missing(texts[k]) for k in np.unique(follows)):
        return False
    if key[0].isalpha():
        return True
    apart = key[0] == "-" or str(abs(int(key) - 1)) not in map(cells.key, texts)
    return bool(here.sum(axis=1).max() > 1 or (apart and not here[:, 0].any() and "" not in texts))
