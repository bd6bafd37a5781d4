"""The seats, minimum scores and groups in a table of courses."""

from collections.abc import Mapping, Sequence
from typing import cast

import numpy as np
import pandas as pd

from collegium.arrays import Floats, Ints
from collegium.errors import blaming, misused
from collegium.inputs import cells, columns
from collegium.inputs.items import Items
from collegium.inputs.tables import Table

MOST_SEATS = 10**9


def seats_in(table: Table, column: int) -> Floats:
    """NaN where the cell is empty."""
    values, unreadable = table.parse_numbers(column, whole=True)
    wrong = unreadable | (values < 0) | (values % 1 > 0) | (values > MOST_SEATS)
    table.refuse(wrong, column, "is not a number of seats, such as 0 or 25.")
    return values


def seats_of(items: Items, name: str, option: str, may_be_empty: bool = False) -> Ints:
    table = cast(Table, items.table)
    with blaming(option):
        values = seats_in(table, column := table.find(name))
        table.refuse(np.isnan(values) & (not may_be_empty), column, "needs a number of seats.")
    return np.nan_to_num(values).astype(int)


def minimum_of(items: Items, name: str) -> Floats:
    """NaN where there is none."""
    table = cast(Table, items.table)
    with blaming("minimum"):
        return table.numbers(table.find(name))


def groups_of(items: Items, name: str, seats_name: str) -> tuple[Ints, list[str], Ints]:
    """Each item's group, and each group's name and seats. Those need to be written only once."""
    table = cast(Table, items.table)
    with blaming("group"):
        labels = columns.labels(table, column := table.find(name))
        columns.require_filled(table, column, labels == "")
    group, names = pd.factorize(labels)
    with blaming("group_seats"):
        written = seats_in(table, column := table.find(seats_name))
        seats = pd.Series(written).groupby(group).first().to_numpy()
        table.refuse(
            np.isnan(seats)[group],
            column,
            "needs its group's number of seats. For no limit, write a large one.",
        )
        differs = np.abs(written - seats[group]) > 0
        table.refuse(differs, column, "differs from the seats in an earlier row of that group.")
    return group, list(names), seats.astype(int)


def changed_seats(
    items: Items, seats: Ints, close: Sequence[str], given: Mapping[str, str]
) -> Ints:
    """[kind, item] after a what-if. The first kind is the ordinary seats."""
    closed, seats = [items.require(text, "close") for text in close], seats.copy()
    seats[:, closed] = 0
    for text, number in given.items():
        item, value = items.require(text, "set_seats"), cells.typed_number(number)
        if value is None or value % 1 or not 0 <= value <= MOST_SEATS or number[0] in "+-":
            raise misused(
                "set_seats", f"{text}={number} needs the new number of seats, such as 25."
            )
        if item in closed:
            raise misused("set_seats", f"gives seats to {text!r}, which is closed too.")
        seats[0, item] = value
    return seats
