"""Which counts of people must be withheld, so that no total gives a small one away."""

import numpy as np

from collegium.arrays import Flags, Floats


def is_few(counts: Floats | float, smallest: int) -> Flags:
    """A count of nobody rests on nobody."""
    return np.logical_and(np.greater(counts, 0), np.less(counts, smallest))


def withheld(counts: Floats, total: float, smallest: int) -> Flags:
    """Of counts with a known total: the small ones, those that are NaN as they are withheld
    already, and the next smallest until subtraction gives only a sum of several, and no small one.
    """
    hidden = np.isnan(counts) | is_few(counts, smallest)
    for k in np.argsort(np.where(counts > 0, counts, np.inf), kind="stable"):
        if not hidden.any() or (hidden.sum() > 1 and total - counts[~hidden].sum() >= smallest):
            break
        hidden[k] = True
    return hidden


def without_small_cells(table: Floats, rows: Floats, columns: Floats, smallest: int) -> Floats:
    """A table of counts, with NaN for those withheld. `rows` and `columns` are its known totals.
    A cell that is withheld for its row's sake may then need another in its column, and so on."""
    table, before = table.astype(float), -1
    while (blanks := np.isnan(table).sum()) > before:
        before = blanks
        for line, total in zip([*table, *table.T], [*rows, *columns], strict=True):
            line[withheld(line, total, smallest)] = np.nan
    return table
