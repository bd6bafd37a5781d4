"""Pairs, or ranked lists with their ties, as rankings of items."""

import re
from dataclasses import dataclass

import numpy as np
import pandas as pd

from collegium.arrays import Floats, Ints, Texts, scrambled
from collegium.asking import Question, Readings, ask
from collegium.errors import InputError, blaming, misused
from collegium.inputs import cells, columns, fillers, layouts
from collegium.inputs.items import Items
from collegium.inputs.layouts import Mentions
from collegium.inputs.lists import ordered, tie_sizes
from collegium.inputs.tables import Table, distinct
from collegium.mentions import mention, mention_all
from collegium.preferences.model.ranking.likelihood import Rankings

LOSING = re.compile(r"(?<![a-z])(los(er|s|t|ing)|worse|not.?(chosen|preferred)|rejected|beaten)")


@dataclass(frozen=True)
class Comparisons:
    """Each ranking has an owner: a row of the table, or a list."""

    items: Items
    table: Table  # a row for each owner
    rankings: Rankings
    owner: Ints  # [ranking]

    def judges(self, name: str) -> tuple[Ints, Texts]:
        """[ranking] whose it is, and their names in order."""
        column = self.table.find(name)
        columns.require_filled(self.table, column, self.table.cells[:, column] == "")
        codes, names = columns.names(self.table, column)
        used = sorted(np.unique(codes[self.owner]), key=lambda k: cells.natural(str(names[k])))
        place = np.zeros(len(names), int)
        place[used] = np.arange(len(used))
        return place[codes[self.owner]], names[used]


def of_pairs(
    table: Table, winner: str, loser: str, tie: str | None, items: Items | None
) -> Comparisons:
    """A draw is half a win for each."""
    at = [table.find(winner), table.find(loser)]
    if at[0] == at[1]:
        raise misused("loser", f"must be another column than {mention('winner')}.")
    if items is None:  # nothing fills out a pair, so an item that only ever loses is no filler
        texts = distinct(table.cells[:, at])[1]
        for text in (
            one for one in texts if one and cells.is_missing(one) and not table.is_real(one)
        ):
            table.ask_missing(text, at, "may be an item, or the lack of one", "it is an item")
        written = columns.spellings(table, at)
        items = layouts.items_named(table, written)
        fillers.ask_slips(table, at, written)
        pairs = pd.Index(items.codes).get_indexer(pd.Index(written.ravel())).reshape(-1, 2)
    else:
        pairs = layouts.identify(table, at, items)[1]
    with blaming("tie"):
        drawn = columns.flags(table, tie)[0] if tie else np.zeros(len(pairs), bool)
    lacking = pairs.min(axis=1) < 0
    same = (pairs[:, 0] == pairs[:, 1]) & ~lacking
    table.state("left out {} that lack one of the two items", lacking)
    table.state("left out {} comparing an item with itself", same)
    rows = np.flatnonzero(~lacking & ~same)
    again = rows[drawn[rows]]
    owner = np.append(rows, again)
    entries = np.vstack([pairs[rows], pairs[again, ::-1]]).ravel()
    start, weight = np.arange(0, len(entries) + 1, 2), np.where(drawn[owner], 0.5, 1)
    return _checked(items, table, entries, np.ones_like(entries), start, weight, False, owner)


def of_lists(mentions: Mentions, are_subsets: bool) -> Comparisons:
    owner, rank, item, _ = ordered(mentions)
    tie, table = tie_sizes(owner, rank), mentions.owners
    lengths = np.bincount(owner, minlength=len(table.rows))
    is_closed = (lengths == len(mentions.items)) | are_subsets
    says_something = np.bincount(owner, rank > 1, len(lengths)) + (lengths > 0) * ~is_closed > 0
    table.state("left out {} that put no item above another", ~says_something, "list")
    kept, start = says_something[owner], np.append(0, lengths[says_something].cumsum())
    owners = np.flatnonzero(says_something)
    return _checked(
        mentions.items,
        table,
        item[kept],
        tie[kept],
        start,
        np.ones(len(owners)),
        not are_subsets,
        owners,
    )


def _checked(
    items: Items,
    table: Table,
    item: Ints,
    tie: Ints,
    start: Ints,
    weight: Floats,
    beat_the_rest: bool,
    owner: Ints,
) -> Comparisons:
    """In an order that does not depend on that of the rows."""
    if not len(owner):
        raise InputError(f"{table.name} has nothing that puts one item above another.")
    lengths = np.diff(start)
    place = np.arange(len(item)) - np.repeat(start[:-1], lengths)
    keys = scrambled((item * (lengths.max() + 1) + place) * (lengths.max() + 1) + tie)
    order = np.lexsort((weight, np.add.reduceat(keys, start[:-1]), item[start[:-1]]))
    begins = np.append(0, lengths[order].cumsum())
    entries = np.arange(len(item)) + np.repeat(start[order] - begins[:-1], lengths[order])
    rankings = Rankings(
        item[entries].astype(np.int32),
        tie[entries].astype(np.int32),
        begins,
        weight[order],
        len(items),
        beat_the_rest,
    )
    return Comparisons(items, table, rankings, owner[order])


def ask_if_pairs(table: Table, entries: Ints, lengths: Ints, readings: Readings) -> None:
    """An item that is often a first choice is often a second one too. One that often wins seldom
    loses."""
    if (lengths != 2).any() or len(np.unique(entries)) < 3:
        return
    counts = np.array([np.bincount(entries[k::2], minlength=entries.max() + 1) for k in (0, 1)])
    counts = counts[:, counts.any(axis=0)]
    opposed = counts.std(axis=1).all() and np.corrcoef(counts)[0, 1] < -2.5 / np.sqrt(
        counts.shape[1]
    )
    named = [
        table.columns[k]
        for name, by in table.named.items()
        if by == "choices"
        for k in table.among(name)
    ]
    if opposed or any(LOSING.search(cells.key(name)) for name in named):
        winner, loser = named if len(named) == 2 else (None, None)
        cause = (
            f"{table.name} looks like judgements of pairs. If it is, use `preferences rank` with "
            f"{mention_all({'winner': winner, 'loser': loser})}, or the loser will count as a "
            "second favourite."
        )
        ask(Question(cause, {**readings, "each is a first and a second choice": {"top_two": True}}))
