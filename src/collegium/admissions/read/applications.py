"""Everybody's choices, with their ties, scores and real offers."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from collegium.arrays import Flags, Floats, Ints, Texts, Tickets, positions, scrambled
from collegium.errors import InputError, misused, nearest
from collegium.inputs import cells, columns
from collegium.inputs.items import Items, require_few
from collegium.inputs.layouts import Mentions
from collegium.inputs.lists import PeoplesLists, ordered
from collegium.inputs.tables import Table, distinct
from collegium.mentions import mention


@dataclass(frozen=True)
class Applications(PeoplesLists):
    """By person, and then by rank. A person may have none."""

    items: Items
    owners: Table  # a row for each person
    names: Texts  # [person]
    is_named: bool  # and not numbered by row
    person: Ints  # [application]
    rank: Ints  # [application] from 1, without gaps; equal for a tie
    item: Ints  # [application]
    table: Table  # which holds what else is known about an application
    row: Ints  # [application] in that
    first_row: str | None  # whom a value there is about, if the person's other rows are empty

    @property
    def has_a_row_each(self) -> bool:
        return self.table is not self.owners

    def find(self, name: str, option: str) -> int:
        found = np.flatnonzero(self.names == cells.tidy(name.strip()))
        if not len(found):
            found = np.flatnonzero([cells.key(one) == cells.key(name) for one in self.names])
        if len(found) != 1:
            remedy = f" People are counted by row, unless {mention('id')} names them."
            hint = nearest(name, self.names[:5000]) if self.is_named else remedy
            raise misused(option, f"{name!r} fits {len(found)} people in {self.owners.name}.{hint}")
        return int(found[0])

    def scores(self, name: str) -> Floats:
        """[application] NaN where there is none."""
        column = self.table.find(name)
        values = columns.quantities(self.table, column, self.table.numbers(column))
        if np.isnan(values).all():
            raise InputError(f"{self.table.name}: column {name!r} holds no score.", "score")
        return values[self._rows(column, np.isnan(values))]

    def flags(self, name: str) -> Flags:
        """[application]"""
        found, empty, column = columns.flags(self.table, name)
        return found[self._rows(column, empty)]

    def offers(self, name: str) -> Ints:
        """[person] the item that was really offered, or -1."""
        found, at = np.full(len(self.names), -1), self.table.among(name)
        if self.has_a_row_each and (not at or self._holds_flags(at[0])):
            chosen = np.flatnonzero(replace(self, first_row="application").flags(name))
            twice = np.zeros(len(self.table.cells), bool)
            twice[self.row[chosen[1:][np.diff(self.person[chosen]) == 0]]] = True
            self.table.refuse(twice, at[0] if at else 0, "is a second offer to one person.")
            found[self.person[chosen]] = self.item[chosen]
            return found
        column = self.owners.find(name)
        codes, texts = distinct(self.owners.cells[:, column])
        items = [self.items.find(text) for text in texts]
        for text in (one for one, k in zip(texts, items, strict=True) if k is None):
            if not cells.is_missing(text):
                remedy = f" If it stands for no offer, add {mention('missing', f'{name}={text}')}."
                wrong = self.owners.cells[:, column] == text
                self.owners.refuse(wrong, column, self.items.unknown(text) + remedy)
        return np.array([-1 if k is None else k for k in items])[codes]

    def _holds_flags(self, column: int) -> bool:
        return (
            set(map(cells.key, set(self.table.cells[:, column])))
            <= columns.TRUE | columns.FALSE | cells.MISSING
        )

    def _rows(self, column: int, empty: Flags) -> Ints:
        """[application] the row with its value. People often write their own only once."""
        if not self.has_a_row_each or self.first_row == "application":
            return self.row
        starts = np.flatnonzero(np.diff(self.person, prepend=-1))
        first = np.repeat(
            np.minimum.reduceat(self.row, starts), np.diff(starts, append=len(self.row))
        )
        later = (self.row != first) & ~empty[first]
        if self.first_row:
            return np.where(empty[self.row], first, self.row)
        several, repeating = (
            np.count_nonzero(np.bincount(self.person[own]))
            for own in (later, later & ~empty[self.row])
        )
        if several > 1 and repeating <= several / 10:
            readings = {
                "it holds for all of a person's choices": {"first_row": "applicant"},
                "it holds for that choice alone": {"first_row": "application"},
            }
            self.table.ask_column(column, "people have a value in only their first row.", readings)
        return self.row

    def lottery_keys(self, score: Floats) -> tuple[Tickets, Tickets]:
        """Of the people and of the items. They come from names, or else from all that is known
        about a person, so the order of the rows does not matter."""
        of_items = _hashed(np.array(self.items.codes, object))
        if self.has_a_row_each:
            return _hashed(self.names), of_items
        if self.is_named:
            keys = _hashed(self.names)
        else:
            keys = np.zeros(len(self.names), np.uint64)
            np.add.at(
                keys, self.person, scrambled(of_items[self.item] + self.rank.astype(np.uint64))
            )
        own = np.zeros(len(keys))
        own[self.person] = score
        rest = [_hashed(texts) for texts in self.owners.cells.T]
        order = np.lexsort([*rest, own, keys])
        copy = positions(np.unique(keys[order], return_inverse=True)[1])
        keys[order] = scrambled(keys[order]) + copy.astype(np.uint64)
        return keys, of_items


def _hashed(texts: Texts) -> Tickets:
    return np.asarray(pd.util.hash_array(texts, categorize=False))


def applications_of(
    mentions: Mentions, identifier: str | None, first_row: str | None
) -> Applications:
    """`identifier` is the column that names people."""
    items, owners = mentions.items, mentions.owners
    require_few(items.source, len(items))
    person, rank, item, order = ordered(mentions)
    table, row = mentions.table or owners, person if mentions.row is None else mentions.row[order]
    if identifier:
        names = owners.cells[:, (column := owners.find(identifier))]
        owners.refuse(names == "", column, "is empty. Give everybody an identifier.")
        names = names if mentions.table else np.array(list(map(cells.tidy, names)), object)
    else:
        names = np.array(list(map(str, owners.rows.tolist())), object)
    return Applications(
        items, owners, names, bool(identifier), person, rank, item, table, row, first_row
    )
