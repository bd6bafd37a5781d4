"""The two subgroups whose gap is ranked."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from collegium import words
from collegium.arrays import Ints
from collegium.errors import misused
from collegium.inputs import cells
from collegium.inputs.tables import Table, distinct


class Gap(NamedTuple):
    column: str
    values: str  # two, with a comma between. Either may have commas of its own

    @classmethod
    def parse(cls, text: str) -> "Gap":
        column, _, values = (part.strip() for part in text.partition("="))
        if not column or "," not in values:
            raise misused("gap", f"{text!r} must be COLUMN=A,B.")
        return cls(column, values)

    def names(self, table: Table) -> list[str]:
        found = {
            cells.key(text): text for text in distinct(table.cells[:, table.find(self.column)])[1]
        }
        parts = self.values.split(",")
        for k in range(1, len(parts)):
            keys = [cells.key(",".join(side)) for side in (parts[:k], parts[k:])]
            if keys[0] != keys[1] and set(keys) <= set(found):
                return [found[key] for key in keys]
        listed = words.some(list(map(repr, found.values())), 12)
        raise misused(
            "gap", f"{self.values!r} must be two values of {self.column!r}, which has {listed}."
        )

    def sides(self, table: Table) -> Ints:
        """[row] 0 or 1, or -1 for another subgroup."""
        side = {cells.key(name): k for k, name in enumerate(self.names(table))}
        codes, texts = distinct(table.cells[:, table.find(self.column)])
        return np.array([side.get(cells.key(text), -1) for text in texts], np.int64)[codes]

    def rows(self, table: Table) -> Table:
        others = self.sides(table) < 0
        table.state(f"left out {{}} of other values of {self.column!r}", others)
        return replace(table.take(~others), unfiltered=table.unfiltered or table, peers=None)
