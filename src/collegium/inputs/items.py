"""The things that lists rank: their codes, names and attributes."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

import numpy as np

from collegium import words
from collegium.arrays import Floats, Texts
from collegium.asking import Question, ask, held, together
from collegium.errors import InputError, LimitError, misused, nearest
from collegium.inputs import cells, sums, totals
from collegium.inputs.columns import MOST_CODES, variable
from collegium.inputs.files import Source
from collegium.inputs.options import TableOptions
from collegium.inputs.reader import read_table
from collegium.inputs.tables import PLAIN, Table, matches
from collegium.mentions import mention

MOST_ITEMS, MOST_READ = 10_000, 50_000  # only a ranking takes more than the first


@dataclass(frozen=True)
class Items:
    source: str  # as messages name it
    codes: Sequence[str]
    names: Sequence[str]
    attributes: dict[str, Floats | Texts] = field(default_factory=dict)
    notes: Sequence[str] = ()
    path: Path | None = None
    remedy: str = "Add it there, or correct it here."
    known_labels: Sequence[str] = ()  # those of a fit, which keeps no attributes
    doubts: Mapping[str, list[Question]] = field(
        default_factory=dict
    )  # put if an attribute is used
    table: Table | None = None  # a row for each, where they come from one

    def __post_init__(self) -> None:
        require_few(self.source, len(self.codes), MOST_READ)

    def __len__(self) -> int:
        return len(self.codes)

    def find(self, text: str) -> int | None:
        """By its code as written or in another spelling, or else by a unique name or label."""
        exact, loose = self._index
        return exact.get(cells.cased(text), loose.get(cells.key(text)))

    def require(self, text: str, option: str) -> int:
        if (found := self.find(text)) is not None:
            return found
        pairs = zip(self.codes, self.names, strict=True)
        if alike := [code for code, name in pairs if cells.key(name) == cells.key(text)]:
            raise InputError(
                f"Several items are named {text!r}. Give a code: {words.some(alike, 12)}.", option
            )
        raise InputError(
            f"There is no item {text!r} in {self.source}."
            f"{nearest(text, [*self.codes, *self.labels])}",
            option,
        )

    def select(self, patterns: Sequence[str], option: str) -> dict[str, Floats | Texts]:
        """Attributes by name or glob. The items' names can be one too."""
        known = self.attributes | {"name": np.array(self.names, object)}
        found: dict[str, Floats | Texts] = {}
        for pattern in patterns:
            if not (columns := matches(pattern, list(known))):
                has = (
                    f"Its attributes are {words.some(list(known), 12)}."
                    if self.attributes
                    else f"Give {mention('items')}."
                )
                raise misused(
                    option,
                    f"{pattern!r} is no attribute in {self.source}.{nearest(pattern, known)} {has}",
                )
            found |= dict(list(known.items())[k] for k in columns)
        with together():
            for question in (one for name in found for one in self.doubts.get(name, ())):
                ask(question)
        return found

    def unknown(self, text: str) -> str:
        padded = [code for code in self.codes if code.lstrip("0") == text.lstrip("0")]
        hint = f" Did you mean {padded[0]!r}?" if padded else nearest(text, self.codes)
        return f"is not an item of {self.source}.{hint} {self.remedy}"

    @cached_property
    def _index(self) -> tuple[dict[str, int], dict[str, int]]:
        loose: dict[str, int] = {}
        for texts in (self.labels, self.names, self.codes):
            keys = [cells.key(text) for text in texts]
            uses = Counter(keys)
            loose |= {key: k for k, key in enumerate(keys) if uses[key] == 1}
        return {cells.cased(code): k for k, code in enumerate(self.codes)}, loose

    @cached_property
    def labels(self) -> list[str]:
        """Names made distinct: by the attribute that best tells them apart, then by code."""
        labels = list(self.known_labels or self.names)
        if len(set(labels)) < len(labels):
            qualified = [
                [f"{name} ({value})" if value else name
                 for name, value in zip(labels, values, strict=True)]
                for values in self.attributes.values() if values.dtype == object
            ]  # fmt: skip
            labels = max([labels, *qualified], key=lambda option: len(set(option)))
        uses = Counter(labels)
        return [
            label if uses[label] == 1 else f"{label} [{code}]"
            for label, code in zip(labels, self.codes, strict=True)
        ]


def require_few(source: str, count: int, most: int = MOST_ITEMS) -> None:
    if count > most:
        raise LimitError(
            f"{source} has {count:,} different items, and the limit is {most:,}. "
            "Check that only columns of choices are named, or combine rare items."
        )


def read_items(source: Source, options: TableOptions = PLAIN, wanted: Sequence[str] = ()) -> Items:
    """The first column defines the items, `name` labels them, and the rest are attributes."""
    table = read_table(source, ["name", *wanted], options)
    # An unnamed first column is the row number that R and pandas write.
    first, *others = [k for k, column in enumerate(table.columns) if column] or [0]
    require_few(table.name, len(table.cells), MOST_READ)
    # Nobody chooses a total, so a row that only may be one can stay.
    with held():
        values = np.column_stack([table.parse_numbers(k)[0] for k in others or [first]])
    found = sums.of_statistics(values)[0] & (np.isfinite(values).sum(axis=1) > 0) & bool(others)
    # In a few rows, a sum could be chance. With such a name, or with no code, it is not.
    is_sum = np.isclose(2 * values, np.nansum(values, axis=0)) & (values != 0)
    hinted = totals.named(table, [first, *others]) | (table.cells[:, first] == "")
    found |= is_sum.any(axis=1) & hinted & bool(others)
    table = table.take(totals.settle(table, found, np.zeros_like(found), first, "an item"))
    codes = [cells.tidy(text) for text in table.cells[:, first]]
    seen: dict[str, int] = {}
    for row, code in enumerate(codes):
        if not code:
            raise table.error(row, first, "is empty. Give every item a code in this column.")
        if (before := seen.setdefault(code, row)) != row and any(
            table.cells[row] != table.cells[before]
        ):
            raise table.error(
                row,
                first,
                f"is also in row {table.lines[before]}. The first column must hold one code "
                "for each item.",
            )
    copies = np.array([seen[code] != row for row, code in enumerate(codes)])
    table.note("left out {} repeating an earlier one", copies)
    table, codes = table.take(~copies), list(seen)

    named = matches("name", table.columns)[:1]
    names = table.cells[:, named[0]] if named else codes
    attributes, doubts = {}, {}
    for column in (k for k in others if k not in named):
        with held() as doubts[table.columns[column]]:
            attributes[table.columns[column]] = variable(table, column, MOST_CODES)
    names = [name or code for name, code in zip(names, codes, strict=True)]
    return Items(
        table.name, codes, names, attributes, table.notes, table.path, doubts=doubts, table=table
    )
