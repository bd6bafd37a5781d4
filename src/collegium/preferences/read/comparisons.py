"""Pairs, or ranked lists with their ties, as rankings of items."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from collegium.arrays import Ints, Texts, positions, scrambled
from collegium.asking import Question, Readings, ask
from collegium.errors import InputError, LimitError, blaming, misused
from collegium.inputs import cells, columns, fillers, layouts
from collegium.inputs.items import Items
from collegium.inputs.layouts import Mentions
from collegium.inputs.lists import ordered, tie_sizes
from collegium.inputs.tables import Table, distinct
from collegium.mentions import mention, mention_all
from collegium.preferences.model.context.cohorts import MOST_LISTS
from collegium.preferences.model.ranking.likelihood import Rankings

DRAWN = re.compile(r"(?i)(is.?)?(draw[ns]?|tie[ds]?|equal)")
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
    table: Table,
    winner: str,
    losers: Sequence[str],
    tie: str | None,
    times: str | None,
    items: Items | None,
) -> Comparisons:
    """A draw is half a win for each. Of two `losers`, the winner is one."""
    at = [table.find(name) for name in (winner, *losers)]
    if len(set(at)) < len(at) or len(at) > 3:
        raise misused("loser", f"must be one or two other columns than {mention('winner')}.")
    items, found = _identified(table, at, items)
    if len(at) == 3:
        stranger = (found >= 0).all(axis=1) & (found[:, 1:] != found[:, :1]).all(axis=1)
        table.refuse(stranger, at[0], "is neither of the two items compared.")
        found[:, 1] = np.where(found[:, 1] == found[:, 0], found[:, 2], found[:, 1])
    pairs, lacking = found[:, :2], found.min(axis=1) < 0
    same = (pairs[:, 0] == pairs[:, 1]) & ~lacking
    if same.mean() > 0.1 and same.sum() > 1:
        table.refuse(
            same,
            at[1],
            "is the winner too. If two columns hold the items compared, name each as "
            f"{mention('loser')}.",
        )
    _ask_unused(table, pairs, not tie, not times)
    with blaming("tie"):
        drawn = columns.flags(table, tie)[0] if tie else np.zeros(len(pairs), bool)
    table.state("left out {} without both items", lacking)
    table.state("left out {} comparing an item with itself", same)
    rows = np.repeat(
        np.arange(len(pairs)), (~lacking & ~same) * (_times(table, times) if times else 1)
    )
    again = np.flatnonzero(drawn[rows])
    judgement = np.append(np.arange(len(rows)), again)
    entries = np.vstack([pairs[rows], pairs[rows[again], ::-1]]).ravel()
    start, weight = np.arange(0, len(entries) + 1, 2), np.where(drawn[rows][judgement], 0.5, 1)
    rankings = Rankings(entries, np.ones_like(entries), start, weight, len(items), False)
    return _sorted(Comparisons(items, table.take(rows), rankings, judgement))


def _identified(table: Table, at: list[int], items: Items | None) -> tuple[Items, Ints]:
    """Nothing fills out a pair, so unlike in lists, an item that only ever loses is no filler."""
    if items is not None:
        return layouts.identify(table, at, items)
    for text in distinct(table.cells[:, at])[1]:
        if text and cells.is_missing(text) and not table.is_real(text):
            table.ask_missing(text, at, "may be an item, or the lack of one", "it is an item")
    items = layouts.items_named(table, written := columns.spellings(table, at))
    fillers.ask_slips(table, at, written)
    return items, pd.Index(items.codes).get_indexer(pd.Index(written.ravel())).reshape(
        written.shape
    )


def _times(table: Table, name: str) -> Ints:
    values = table.parse_numbers(column := table.find(name), whole=True)[0]
    table.refuse(~((values >= 0) & (values % 1 == 0)), column, "is not a count, such as 0 or 12.")
    if values.sum() > MOST_LISTS:
        raise LimitError(f"{table.name} is over the limit of {MOST_LISTS:,} judgements.", "times")
    return values.astype(int)


def _ask_unused(table: Table, pairs: Ints, of_draws: bool, of_counts: bool) -> None:
    """Another column may mark draws or, where each pair is there once each way round, count."""
    listed = set(map(tuple, pairs[:5000].tolist()))
    is_tally = len(listed) == len(pairs[:5000]) and 2 * sum(
        one[::-1] in listed for one in listed
    ) > len(listed)
    for column in table.spare(table.among(list(table.named))):
        name, texts = table.columns[column], set(table.cells[:, column]) - {""}
        draws = sorted(filter(DRAWN.fullmatch, texts))[:1]
        is_named = DRAWN.fullmatch(name) and {*map(cells.key, texts)} & columns.TRUE
        other = {"it does not": {"labels": [name]}}
        if of_draws and (draws or is_named):
            table.ask_column(
                column,
                "it may mark draws.",
                {"it does": {"tie": ":".join([name, *draws])}, **other},
            )
        elif of_counts and is_tally and len(texts) > 1 and all(map(str.isdigit, texts)):
            table.ask_column(
                column, "it may count judgements.", {"it does": {"times": name}, **other}
            )


def of_lists(mentions: Mentions, are_subsets: bool) -> Comparisons:
    owner, rank, item, _ = ordered(mentions)
    tie, table = tie_sizes(owner, rank), mentions.owners
    lengths = np.bincount(owner, minlength=len(table.rows))
    is_closed = (lengths == len(mentions.items)) | are_subsets
    says_something = np.bincount(owner, rank > 1, len(lengths)) + (lengths > 0) * ~is_closed > 0
    table.state("left out {} that put no item above another", ~says_something, "list")
    kept, start = says_something[owner], np.append(0, lengths[says_something].cumsum())
    owners = np.flatnonzero(says_something)
    rankings = Rankings(
        item[kept], tie[kept], start, np.ones(len(owners)), len(mentions.items), not are_subsets
    )
    return _sorted(Comparisons(mentions.items, table, rankings, owners))


def _sorted(data: Comparisons) -> Comparisons:
    """In an order that does not depend on that of the rows."""
    if not len(data.owner):
        raise InputError(f"{data.table.name} has nothing that puts one item above another.")
    (item, tie, start, weight), lengths = data.rankings[:4], np.diff(data.rankings.start)
    keys = scrambled(
        (item * (lengths.max() + 1) + positions(data.rankings.owner)) * (lengths.max() + 1) + tie
    )
    order = np.lexsort((weight, np.add.reduceat(keys, start[:-1]), item[start[:-1]]))
    return replace(data, rankings=data.rankings.take(order), owner=data.owner[order])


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
