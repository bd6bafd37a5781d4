"""Published results, from columns of bands, means and sds."""

import math
import re

import numpy as np

from collegium import words
from collegium.arrays import Flags, Floats
from collegium.errors import InputError
from collegium.grades.model.marginals import Scale
from collegium.grades.model.scoring import History
from collegium.grades.read import headings
from collegium.grades.read.headings import optional, unused_numbers
from collegium.grades.read.marking import MarkSheet, letter_key
from collegium.inputs import bands, cells
from collegium.inputs.tables import Table
from collegium.mentions import mention
from collegium.words import Condition

SIZE_NAMES = ("n", "students", "candidates", "total", "count", "entries", "enrolled")
ASSUMED_SIZE = 30


def band_columns(table: Table) -> dict[int, bands.Band]:
    """Headings such as `60-69`, `% 70+` or `First (70+)`."""
    found = {}
    for k, name in enumerate(table.columns):
        bare = re.sub(r"(?i)^(%|n|pct|marks?)[ _]|[ _]\(?(%|n|marks?)\)?$", "", name)
        bare = re.sub(r"^(\d+)[ _](\d+)$", r"\1-\2", bare)  # as programs tidy a heading
        if band := bands.parse(bare) or bands.parse(bare.rpartition("(")[2].removesuffix(")")):
            found[k] = band
    return found


def letter_columns(sheet: MarkSheet) -> dict[int, bands.Band]:
    """Counts under letters, as bands of the letters' places from the worst."""
    place = {letter_key(letter): k for k, letter in enumerate(sheet.marking.letters)}
    keys = (letter_key(name).removesuffix("(%)").removesuffix("%") for name in sheet.columns)
    found = {
        k: bands.Band(place[one], place[one], False) for k, one in enumerate(keys) if one in place
    }
    are_counts = all(np.isfinite(Table.parse_numbers(sheet, k)[0]).any() for k in list(found)[:3])
    return found if sheet.marking.scale.letters and len(found) > 2 and are_counts else {}


def count_columns(sheet: MarkSheet) -> dict[int, bands.Band]:
    return letter_columns(sheet) or band_columns(sheet)


def size_column(table: Table, total: str | None) -> int | None:
    found = table.find(total) if total else optional(table, *SIZE_NAMES)
    return None if found in table.among(table.options.labels) else found


def read_history(
    table: MarkSheet,
    scale: Scale,
    mean: str | None,
    sd: str | None,
    total: str | None,
    holds: str | None,
) -> History:
    found, blank = count_columns(table), np.full(len(table.cells), np.nan)
    means, sds = (_numbers(table, table.find(name))[0] if name else blank for name in (mean, sd))
    if mean and (outside := (means < scale.lowest) | (means > scale.highest)).any():
        problem = (
            f"is not from {scale.lowest:g} to {scale.highest:g}. For another scale, give "
            f"{mention('scheme')}."
        )
        raise table.error(int(outside.argmax()), table.find(mean), problem)
    sizes = size_column(table, total)
    size = blank if sizes is None else _numbers(table, sizes, whole=True)[0]
    if letter_columns(table):
        scale = Scale(0, len(scale.letters) - 1, 1)
        if coded := [
            name
            for name in table.columns
            if letter_key(name) in map(letter_key, table.marking.codes)
        ]:
            table.notes.append(Condition(f"Left out the students coded {words.some(coded)}."))
    edges = _edges(table, found, scale)
    inside = _nesting(table, list(found), edges)

    counts: Floats = np.empty((len(size), len(found)))
    withheld = np.empty(counts.shape, bool)
    for k, column in enumerate(found):
        counts[:, k], withheld[:, k] = _numbers(table, column, whole=True)
    hidden = np.flatnonzero(withheld.any(axis=1))
    table.note("took a withheld band to hold whoever the others leave in {}", hidden)
    # An empty band beside filled ones holds nobody, unless it is part of a larger band.
    nested = inside.any(axis=0) | inside.any(axis=1)
    filled = ~np.isnan(counts).all(axis=1, keepdims=True)
    counts[np.isnan(counts) & filled & ~withheld & ~nested] = 0
    counts = _remainders(table, counts, edges, inside)

    listed, rounding = np.nansum(counts, axis=1), 0.0
    texts = (text for k in found for text in (table.columns[k], *table.cells[:50, k]))
    marked = any("%" in cells.unannotated(text) for text in texts)
    hundreds = np.abs(listed[listed > 0] - 100) <= 2
    are_shares = marked or (np.nan_to_num(counts) % 1 > 0).any() or holds == "percentages"
    if not (are_shares or holds) and len(hundreds) and hundreds.all():
        are_shares = not (np.abs(size - 100) <= 2)[listed > 0].all()
        if sizes is None:
            readings = {f"they are {one}": {"bands": one} for one in ("counts", "percentages")}
            table.ask_column(
                next(iter(found)), "the bands add up to about 100 in every row.", readings
            )
    if (listed > 0).any() and are_shares and holds != "counts":
        whole = 1.0 if listed.max() <= 1.02 and not marked else 100.0
        if not (size == listed)[listed > 0].all() or whole == 1:
            table.notes.append(
                f"{table.name}: took the bands as shares of {whole:g}, and not as counts."
            )
            size, rounding = _assume(table, size, listed > 0), 0.02
            counts, listed = counts * (size / whole)[:, None], listed * size / whole
    only_summed = np.isnan(size) & (listed > 0)
    size = _assume(table, np.where(only_summed, listed, size), ~np.isnan(means))
    unknown = np.isnan(counts[:, ~inside.any(axis=0)]).any(axis=1)
    rest = np.where(only_summed, np.where(unknown, np.nan, 0), size - listed)
    if sizes is not None and (excess := rest < -0.03 * size - 0.5).any():
        row = int(excess.argmax())
        raise table.error(row, sizes, f"is less than the {listed[row]:.0f} students in the bands.")
    covered = np.diff(edges[~inside.any(axis=0)], axis=1).sum() > np.ptp(scale.ends) - 1e-6
    if covered:
        short = ~unknown & (listed > 0) & (rest > rounding * size + 0.5)
        table.note("the bands hold fewer students than the total in {}", short)
    elif found:
        used = [*found, *map(table.find, table.named), *table.among(list(table.marking.codes))]
        used += table.among(list(headings.PAPER))
        _check_uncovered(table, used, sizes is not None)
    rest = np.where(((rest < rounding * size) | covered) & ~unknown, 0, rest.clip(0))
    holds_mark = (edges[:, :1] < scale.marks) & (scale.marks < edges[:, 1:])
    band = np.full((len(size), len(scale.marks)), len(found), np.int16)
    for k in np.argsort(-holds_mark.sum(axis=1)):  # the narrowest that is known holds a mark
        band[np.ix_(~np.isnan(counts[:, k]), holds_mark[k])] = k
    bins = np.flatnonzero(np.append(True, np.diff(holds_mark, axis=1).any(axis=0)))
    counts = np.column_stack([np.nan_to_num(counts), rest])
    return History(size, means, sds, counts, band, np.zeros((len(size), 2)), bins)


def _check_uncovered(table: Table, used: list[int], has_sizes: bool) -> None:
    """A band under a heading such as `Fail` must not pass for marks that nobody got."""
    spare = unused_numbers(table, used)
    if spare and not has_sizes:
        raise InputError(
            f"{table.name}: the bands leave part of the scale out, and {words.some(spare)} may "
            "hold those students. Name such a column as a band, like <50, or give the cohort's "
            f"size with {mention('total')}.",
            "total",
        )
    whom = "the students that they leave out of the total" if has_sizes else "nobody"
    table.notes.append(
        f"{table.name}: the bands leave part of the scale out. Took it to hold {whom}."
    )


def _assume(table: Table, size: Floats, needed: Flags) -> Floats:
    missing = np.isnan(size) & needed
    table.state(f"assumed {ASSUMED_SIZE} students in {{}}, where no size is given", missing)
    return np.where(missing, ASSUMED_SIZE, size)


def _numbers(table: Table, column: int, whole: bool = False) -> tuple[Floats, Flags]:
    """The values, and where they are withheld, as by `*` or `<5`."""
    values, withheld = table.parse_numbers(column, whole)
    for row in np.flatnonzero(withheld | (values < 0)):
        text = table.cells[row, column]
        if not (bands.is_suppressed(text) or bands.parse(text)):
            raise table.error(
                int(row), column, "is not a number of 0 or more. Correct or empty it."
            )
    return values, withheld


def _edges(table: Table, found: dict[int, bands.Band], scale: Scale) -> Floats:
    """`60-69` ends at 69.5 for whole marks, and at 70 for continuous ones."""
    ends = [end for band in found.values() for end in band[:2] if math.isfinite(end)]
    half, (bottom, top) = scale.step / 2, scale.ends
    if any(end > scale.highest for end in ends):
        raise InputError(
            f"{table.name} has bands past {scale.highest:g}. Give a {mention('scheme')} with your "
            "scale.",
            "scheme",
        )
    lows = {band.low for band in found.values() if not (band.strict and band.high == math.inf)}
    edges = []
    for low, high, strict in found.values():
        following = min((one for one in lows if low < one and 0 <= one - high <= 1), default=None)
        if scale.step and math.isfinite(high) and not strict and following is None:
            high = math.floor(high / scale.step + 1e-9) * scale.step  # 69.9 holds no mark over 69
        start = low + half if strict and high == math.inf else low - half
        end = high - half if strict else high + half if following is None else following - half
        edges.append((bottom if low <= scale.lowest and start <= low else start, min(end, top)))
    return np.array(edges).reshape(-1, 2)


def _nesting(table: Table, columns: list[int], edges: Floats) -> Floats:
    low, high = edges[:, :1], edges[:, 1:]
    holds = (low <= low.T) & (high >= high.T) & ~np.eye(len(edges), dtype=bool)
    overlaps = (low < high.T) & (high > low.T) & ~np.eye(len(edges), dtype=bool)
    if (clash := overlaps & (holds == holds.T)).any():
        names = words.some([repr(table.columns[columns[k]]) for k in np.argwhere(clash)[0]])
        raise InputError(f"{table.name}: the bands {names} overlap. Correct their headings.")
    return np.asarray(holds & ~(holds @ holds), float)


def _remainders(table: Table, counts: Floats, edges: Floats, inside: Floats) -> Floats:
    """Take each band's parts out of it. Where they do not add up, the larger band stands."""
    widths, clashed = np.diff(edges, axis=1)[:, 0], np.zeros(len(counts), bool)
    counts, left = counts.copy(), counts.copy()
    for band in np.argsort(-widths):
        parts = np.flatnonzero(inside[band])
        if not len(parts):
            continue
        remainder = counts[:, band] - np.nansum(counts[:, parts], axis=1)
        tiled = ~np.isnan(counts[:, parts]) @ widths[parts] > widths[band] - 1e-6
        clash = (remainder < -0.5) | (tiled & (remainder > 0.5))
        within = (edges[:, 0] >= edges[band, 0]) & (edges[:, 1] <= edges[band, 1])
        within &= widths < widths[band]
        counts[np.ix_(clash, within)] = left[np.ix_(clash, within)] = np.nan
        left[:, band] = np.where(
            clash, counts[:, band], np.where(tiled, 0 * remainder, remainder.clip(0))
        )
        clashed |= clash
    table.note("used only the larger band in {}, as its parts do not add up to it", clashed)
    return left
