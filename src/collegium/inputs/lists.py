"""Ranked lists from any layout, repaired by one set of rules."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from collegium.arrays import Ints, Tickets, positions, scrambled
from collegium.asking import together
from collegium.errors import InputError, LimitError, blaming
from collegium.inputs import cells, layouts, sums, totals
from collegium.inputs.files import File, Source, paths
from collegium.inputs.items import Items, read_items, require_few
from collegium.inputs.layouts import Mentions
from collegium.inputs.likely import likely_layout
from collegium.inputs.options import ItemOptions, ListOptions
from collegium.inputs.preflib import is_preflib, read_preflib
from collegium.inputs.reader import fetch, for_another, read_table
from collegium.inputs.tables import Table
from collegium.mentions import mention, mention_all
from collegium.options import several

MOST_LISTS = 3_000_000
MOST_CHOICES = 40_000_000  # lists × the longest list
LONGEST_LIST = 500


class PeoplesLists:
    """What any reading of lists has."""

    items: Items
    owners: Table

    @property
    def notes(self) -> tuple[str, ...]:
        return (*self.items.notes, *self.owners.notes)

    @property
    def paths(self) -> tuple[Path, ...]:
        return paths(self.owners, self.items)


@dataclass(frozen=True)
class RankedLists(PeoplesLists):
    choices: Ints  # [list, rank] int16 items, padded with -1
    items: Items
    owners: Table  # a row for each list, with its other columns

    @property
    def lengths(self) -> Ints:
        return np.asarray((self.choices >= 0).sum(axis=1), np.int16)


@together()
def read_lists(
    source: Source, options: ListOptions, items: Items | None = None, wanted: Sequence[str] = ()
) -> RankedLists:
    """Strict orders, with no empty list."""
    return _repair(read_mentions(source, options, items, wanted))


def read_mentions(
    source: Source, options: ListOptions, items: Items | None = None, wanted: Sequence[str] = ()
) -> Mentions:
    """The lists as they were written. `wanted` names columns beyond the options' that the caller
    will read."""
    choices, ranks = several(options.choices), several(options.ranks)
    long = [options.person, options.rank, options.item]
    by_row = [name for name in long if name]
    if len(by_row) not in (0, 3):
        raise InputError(
            f"A row for each choice needs all of {mention('person')}, {mention('rank')} and "
            f"{mention('item')}.",
            "person",
        )
    if bool(choices) + bool(ranks) + bool(by_row) > 1:
        raise InputError(
            f"Give only one of {mention('choices')}, {mention('ranks')}, or {mention('person')} "
            f"with {mention('rank')} and {mention('item')}.",
            "choices",
        )

    file = fetch(source, options.encoding)
    if isinstance(file, File) and is_preflib(file):
        named = options.columns() | dict.fromkeys(several(options.where), "where")
        for column, option in (named | dict.fromkeys(wanted)).items():
            raise InputError(
                f"{file.name} is a PrefLib file, which has no columns such as {column!r}.", option
            )
        return _from_preflib(file, items)

    table = read_table(file, wanted, options)
    if choices or ranks:
        table = _without_summaries(
            table, [k for name in (*choices, *ranks) for k in table.find_all(name)]
        )
        _ask_repeats(table)
    if choices:
        return layouts.from_choices(table, choices, items)
    if ranks:
        return layouts.from_ranks(table, ranks, items)
    if by_row:
        return layouts.from_rows(table, by_row[0], by_row[1], by_row[2], items)
    raise InputError(
        f"Say how {table.name} holds the lists. It most likely needs:\n    "
        f"{mention_all(likely_layout(table))}\nUse {mention('choices')} if each column is a "
        f"choice and holds an item, {mention('ranks')} if each column is an item and holds its "
        f"rank, or {mention('person')}, {mention('rank')} and {mention('item')} for a row a "
        "choice.",
        "choices",
    )


def read_lists_and_items(lists: Source, options: ItemOptions) -> RankedLists:
    """Lists to fit a model to, with the table of items if there is one."""
    known = None if options.items is None else read_item_table(options.items, options)
    data = read_lists(lists, options, known)
    if len(data.items) < 2 or len(data.choices) < 2:
        raise InputError(f"{data.owners.name} needs at least two lists and two items.")
    return data


def read_item_table(source: Source, options: ItemOptions, wanted: Sequence[str] = ()) -> Items:
    with blaming("items", sheet="items_sheet"):
        return read_items(source, for_another(options, options.items_sheet), wanted)


def read_people(
    source: Source, options: ListOptions, items: Items, wanted: Sequence[str]
) -> tuple[Table, RankedLists | None]:
    """A row for each person, and their lists if the options or the file say where those are."""
    file = fetch(source, options.encoding)
    if options.columns() or (isinstance(file, File) and is_preflib(file)):
        data = read_lists(file, options, items, wanted)
        return data.owners, data
    table = read_table(file, wanted, options)
    if "person" in (likely := likely_layout(table)):
        raise InputError(
            f"{table.name} seems to have a row for each choice, and not for each person. "
            f"If so, add: {mention_all(likely)}"
        )
    return table, None


def require_few_lists(name: str, count: float, longest: int, is_padded: bool = True) -> None:
    if count > MOST_LISTS or longest > LONGEST_LIST or is_padded * count * longest > MOST_CHOICES:
        raise LimitError(
            f"{name} has {count:,.0f} lists of up to {longest:,} choices. The limits are "
            f"{MOST_LISTS:,} lists, {LONGEST_LIST:,} choices in a list, and {MOST_CHOICES:,} for "
            "their product. Use fewer lists, or only the first choices."
        )


def _without_summaries(table: Table, columns: list[int]) -> Table:
    """Such as each item's mean rank, or a count of each column. Either has a label beside it."""
    title = next((k for k in range(columns[0]) if k not in columns), columns[0])
    rows = np.arange(len(table.cells)) >= len(table.cells) - sums.MOST_STATISTICS
    doubtful = np.zeros_like(rows)
    doubtful[rows] = totals.named(table.take(rows), [title])
    doubtful &= title not in columns or np.append(
        np.zeros(len(rows) - 1, bool), table.cells[-1, title] not in table.cells[:-1, columns]
    )
    found = np.zeros_like(rows)
    if any((cells.typed_number(text) or 0) % 1 for text in table.cells[rows][:, columns].ravel()):
        values = np.column_stack([table.parse_numbers(k)[0] for k in columns])
        found = sums.of_statistics(values)[0]
        # Ranks and codes are whole, so only the statistics that are not can be told from them.
        found &= (np.nan_to_num(values) % 1 > 0).any(axis=1)
    return (
        table.take(totals.settle(table, found, doubtful, title, "a list"))
        if (found | doubtful).any()
        else table
    )


def _ask_repeats(table: Table) -> None:
    """Forms let people answer twice."""
    ids = table.among([name for name, option in table.named.items() if option == "id"])
    addresses = [k for k, text in enumerate(table.cells[0]) if re.fullmatch(r"\S+@\S+", text)]
    for column in dict.fromkeys([*ids, *addresses]):
        who = pd.Series([text.casefold() for text in table.cells[:, column]])
        earlier = (who.duplicated(keep="last") & (who != "")).to_numpy()
        if earlier.mean() < 0.5:
            table.ask_rows(earlier, "has a later list too", "replaced by it", "a list", column)


def _from_preflib(file: File, items: Items | None) -> Mentions:
    ballots = read_preflib(file)
    order, rank, item = ballots.mentions.T
    sizes = np.bincount(order, minlength=len(ballots.counts))
    require_few_lists(file.name, ballots.counts.sum(dtype=float), int(rank.max()))
    if (ballots.counts * sizes).sum() > MOST_CHOICES:
        raise LimitError(f"{file.name} is over the limit of {MOST_CHOICES:,} choices in all.")
    if items is not None:
        item = _translate(ballots.items, items, np.unique(item))[item]

    order_of = np.repeat(np.arange(len(sizes)), ballots.counts)
    voter = np.repeat(np.arange(len(order_of)), sizes[order_of])
    mention = (np.cumsum(sizes) - sizes)[order_of[voter]] + positions(voter)
    owners = Table(
        file.name,
        [],
        np.empty((len(order_of), 0), object),
        ballots.lines[order_of],
        np.arange(1, len(order_of) + 1),
        ballots.notes,
        file.path,
    )
    items = ballots.items if items is None else items
    return Mentions(items, owners, voter, rank[mention].astype(float), item[mention])


def _translate(declared: Items, items: Items, used: Ints) -> Ints:
    """Match by name where all names are known, since two files may number items differently."""
    for texts in (declared.names, declared.codes):
        found = [items.find(text) for text in texts]
        absent = [texts[k] for k in used if found[k] is None]
        if not absent:
            return np.array([k or 0 for k in found])
    raise InputError(f"{declared.source}: item {absent[0]!r} {items.unknown(absent[0])}")


def ordered(mentions: Mentions) -> tuple[Ints, Ints, Ints, Ints]:
    """[mention] its owner, its rank, its item, and its place in `mentions`: list by list, best
    first, and with no item twice. Ranks count from 1 without gaps, and tied ones are equal."""
    owners = mentions.owners
    if not len(mentions.owner):
        raise InputError(f"{owners.name} has no choice in any list.")
    tier = np.unique(mentions.rank).searchsorted(mentions.rank)
    order = np.argsort(mentions.owner * (tier.max() + 1) + tier, kind="stable")
    owner, keys = (
        mentions.owner[order],
        mentions.owner[order] * len(mentions.items) + mentions.item[order],
    )
    by_key, repeat = np.argsort(keys, kind="stable"), np.zeros(len(keys), bool)
    repeat[by_key[1:][np.diff(keys[by_key]) == 0]] = True
    gap = mentions.rank[order] > positions(owner) + 1
    owners.note(
        "kept only the first place of a repeated item in {}", np.unique(owner[repeat]), "list"
    )
    owners.note("closed a gap in {}", np.unique(owner[gap]), "list")

    order, owner = order[~repeat], owner[~repeat]
    place, steps = positions(owner), np.cumsum(np.diff(tier[order], prepend=-1) != 0)
    require_few_lists(owners.name, len(owners.rows), int(place.max()) + 1, is_padded=False)
    return owner, steps - steps[np.arange(len(place)) - place] + 1, mentions.item[order], order


def tie_sizes(owner: Ints, rank: Ints) -> Ints:
    """[mention] how many share its rank in its list."""
    tie = np.cumsum((np.diff(owner, prepend=-1) != 0) | (np.diff(rank, prepend=0) != 0))
    return np.bincount(tie).take(tie)


def _repair(mentions: Mentions) -> RankedLists:
    """A tie of all the items left only says that the list ends. Other ties are broken by lot."""
    items, owners = mentions.items, mentions.owners
    require_few(items.source, len(items))
    owner, rank, item, _ = ordered(mentions)
    if (tied := tie_sizes(owner, rank) > 1).any():
        lengths = np.bincount(owner)
        is_rest = (
            tied & (lengths[owner] == len(items)) & (rank == rank[lengths.cumsum() - 1][owner])
        )
        owners.note("ended {} at a tie of all the items left", np.unique(owner[is_rest]), "list")
        owners.state("broke ties by lot in {}", np.unique(owner[tied & ~is_rest]), "list")
        owner, rank, item = owner[~is_rest], rank[~is_rest], item[~is_rest]
        item = item[np.lexsort((_tickets(owner, rank, item), rank, owner))]
    filled = np.bincount(owner, minlength=len(owners.rows)) > 0
    owners.state("left out {}", ~filled, "empty list")
    if not filled.any():
        raise InputError(f"{owners.name} has no list that puts one item above another.")

    owner = (np.cumsum(filled) - 1)[owner]
    position = positions(owner)
    require_few_lists(owners.name, filled.sum(), int(position.max()) + 1)
    choices = np.full((filled.sum(), position.max() + 1), -1, np.int16)
    choices[owner, position] = item
    return RankedLists(choices, items, owners.take(filled))


def _tickets(owner: Ints, rank: Ints, item: Ints) -> Tickets:
    """[mention] from what its list holds and which copy of it this is, and not from its row."""
    content = np.zeros(owner.max(initial=0) + 1, np.uint64)
    np.add.at(content, owner, scrambled(item * (LONGEST_LIST + 1) + rank))
    copy = pd.Series(content).groupby(content).cumcount().to_numpy(np.uint64)
    return scrambled(scrambled(content ^ copy)[owner] ^ item.astype(np.uint64))
