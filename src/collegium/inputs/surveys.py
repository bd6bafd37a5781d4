"""What survey tools write: questions under the header, ranks in words, a whole list in a cell."""

import re
from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from collegium.errors import LimitError
from collegium.inputs import cells
from collegium.inputs.grids import MOST_CELLS
from collegium.inputs.tables import Table, distinct

QUESTION = re.compile(r"(?i)\b(choice|choose|preference|rank|select)\b|\?")
ORDINALS = "first|second|third|fourth|fifth|sixth|seventh|eighth|ninth|tenth"
PLACES = {"top": "1"} | {word: str(k) for k, word in enumerate(ORDINALS.split("|"), 1)}


def without_wording(table: Table, columns: list[int], hold_ranks: bool) -> Table:
    """The questions may stand in a row or two under the header, as `Your first choice` does."""
    count, later = 0, set(table.cells[1:1000, columns].ravel())
    for texts in table.cells[: min(2, len(table.cells) - 1), columns]:
        if any(cells.is_missing(text) or rank(text) is not None for text in texts):
            break
        if not hold_ranks and not (all(map(QUESTION.search, texts)) and later.isdisjoint(texts)):
            break
        count += 1
    table.note("skipped {} of question wording", np.arange(count))
    return table.take(np.arange(count, len(table.cells))) if count else table


def grid_rows(names: list[str]) -> list[str]:
    """Google Forms names a grid's columns `Question [Law]` and `Question [Art]`."""
    found = [re.fullmatch(r"(.+) \[(.+)\]", name) for name in names]
    rows = [one[2] for one in found if one and found[0] and one[1] == found[0][1]]
    return rows if len(rows) == len(names) else names


def are_whole_lists(texts: Iterable[str]) -> bool:
    """As Microsoft Forms writes a ranking: `Law;Art;Maths;`."""
    joined = [";" in text for text in texts if text]
    return 2 * sum(joined) > len(joined)


def split(table: Table, column: int) -> Table:
    codes, texts = distinct(table.cells[:, column])
    parts = [[part.strip() for part in text.rstrip("; ").split(";")] for text in texts]
    width = max(map(len, parts))
    if width * len(codes) > MOST_CELLS:
        raise LimitError(f"{table.name} is over the limit of {MOST_CELLS:,} cells, once split.")
    grid = np.array([one + [""] * (width - len(one)) for one in parts], object)
    table.notes.append(f"{table.name}: split {table.columns[column]!r} into choices at each ';'.")
    return replace(table, columns=[table.columns[column]] * width, cells=grid[codes])


def bare_rank(text: str) -> str:
    return re.sub(r" (choice|preference)$", "", in_figures(text))


def in_figures(name: str) -> str:
    """`Second choice` and `2nd choice` are `2 choice`."""
    name = re.sub(r"(?<=\d)(st|nd|rd|th)", "", cells.key(name))
    return re.sub(rf"(?<![a-z])(top|{ORDINALS})(?![a-z])", lambda found: PLACES[found[0]], name)


def choice_order(name: str) -> list[tuple[int, str]]:
    return cells.natural(in_figures(name))


def rank(text: str) -> float | None:
    return cells.typed_number(bare_rank(text))
