"""The ways that a table gives results, each read as a likelihood with a row for each row."""

from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

import numpy as np
from scipy import special

from collegium import words
from collegium.arrays import Flags, Floats, Texts
from collegium.errors import InputError, misused, nearest
from collegium.inputs import cells, sums
from collegium.inputs.bands import is_suppressed, is_withheld
from collegium.inputs.columns import quantities
from collegium.inputs.reader import assignments
from collegium.inputs.tables import Table, distinct
from collegium.inputs.years import without_year
from collegium.league.model.likelihoods import Binomial, Estimates, Likelihood, Marks, Ordered
from collegium.league.read import bands
from collegium.mentions import mention
from collegium.options import Names

ROUNDING = 0.031  # how far rounded shares may miss their whole
TRUTHS = {"true", "false"} | cells.MISSING


class Reading(NamedTuple):
    rows: Likelihood
    reasons: Texts  # [row] why it cannot be used, or ""
    label: str  # what the estimate is
    details: Mapping[str, Floats] = {}  # [row] of a row that is a whole institution, such as `raw`


class Measure(NamedTuple):
    names: Sequence[str | None]  # of its columns
    reader: Callable[..., Reading]  # takes the table, and then those columns
    by_student: bool = False
    sized: bool = False  # whether the last column holds the sizes
    counted: bool = False  # whether the others add up in a total, or else average

    def columns(self, table: Table) -> list[int]:
        names = list(filter(None, self.names))
        found = list(map(table.find, names))
        if len(set(found)) < len(found):
            raise InputError(
                f"A column is named twice among {', '.join(names)}.", table.named.get(names[-1])
            )
        return found


def parse_points(given: Mapping[str, float] | Names, option: str, form: str) -> dict[str, float]:
    parsed = {}
    for column, text in assignments(given, option, form).items():
        if (points := cells.typed_number(text)) is None:
            raise misused(option, f"'{column}={text}' must be {form}.")
        parsed[column] = points
    return parsed


def unusable(table: Table, *faults: tuple[int, Flags]) -> Texts:
    """For each row, the first of these columns that is at fault, in words."""
    reasons = np.full(len(table.cells), "", object)
    for column, rows in reversed(faults):
        name = without_year(table.columns[column])
        texts = table.cells[rows, column]
        reasons[rows] = [f"{name} is {words.quote(text) if text else 'empty'}" for text in texts]
    return reasons


def _totals(table: Table, column: int) -> tuple[Floats, Floats]:
    """Each row's total if it is known exactly, and the most that it can be."""
    least, greatest = bands.counts(table, column)
    return np.where((least == greatest) & (least > 0), least, np.nan), greatest


def counts(table: Table, *columns: int) -> Reading:
    """The last column is the total, and the others add up."""
    *summed, total_column = columns
    total, greatest = _totals(table, total_column)
    parts = np.array([bands.counts(table, column) for column in summed])
    faults = [(column, np.isnan(part[0])) for column, part in zip(summed, parts, strict=True)]
    fewest, most = np.nansum(parts, axis=0)
    if (excess := fewest > greatest).any():
        row = int(excess.argmax())
        problem = f"is less than the {fewest[row]:,.0f} successes in that row. Correct one."
        raise table.error(row, total_column, problem)
    label = f"{' + '.join(table.columns[k] for k in summed)} / {table.columns[total_column]}"
    reasons = unusable(table, (total_column, np.isnan(total)), *faults)
    return Reading(Binomial(total, fewest, np.minimum(most, total)), reasons, label)


def rates(table: Table, column: int, total_column: int, per: float | None) -> Reading:
    total = _totals(table, total_column)[0]
    fewest, most, published = bands.counts_from_rates(table, column, total, per)
    reasons = unusable(table, (total_column, np.isnan(total)), (column, np.isnan(fewest)))
    rows = Binomial(total, fewest, np.minimum(most, total))
    return Reading(rows, reasons, table.columns[column], {"raw": published})


def levels(table: Table, *columns: int, points: Sequence[float]) -> Reading:
    """A column beyond those with points is a total, of which the levels may be shares."""
    worth = dict(zip(columns, points, strict=False))
    total_column = columns[-1] if len(columns) > len(points) else None
    read = bands.counts if total_column is None else bands.read
    parts = {column: read(table, column)[:2] for column in worth}
    faults = [(column, low != high) for column, (low, high) in parts.items()]
    values = sorted(set(points))
    counts = np.column_stack(
        [sum(parts[k][0] for k in worth if worth[k] == value) for value in values]
    )
    listed, reasons = counts.sum(axis=1), unusable(table, *faults)
    reasons[(reasons == "") & (listed == 0)] = "no students"
    sums = np.where(reasons == "", listed, np.nan)
    if total_column is not None:
        total = _totals(table, total_column)[0]
        _require_whole(table, sums, total, total_column)
        reasons = np.where(reasons == "", unusable(table, (total_column, np.isnan(total))), reasons)
        counts, listed = counts * (total / sums)[:, None], total
    elif (reasons == "").sum() > 2 and np.nanmax(np.abs(sums - 100)) <= ROUNDING * 100:
        doubt = (
            "the levels add up to about 100 in every row. If they are percentages, name the column "
            f"of cohort sizes with {mention('total')}."
        )
        if columns[0] not in table.among(table.options.numbers):
            table.ask_column(
                columns[0], doubt, {"they are counts": {"numbers": [table.columns[columns[0]]]}}
            )
    used = counts[reasons == ""].any(axis=0)
    if used.sum() < 2:
        raise misused("level", "needs students at two or more levels with different points.")
    counts[reasons != ""] = listed[reasons != ""] = np.nan
    kept = tuple(value for value, there in zip(values, used, strict=True) if there)
    return Reading(Ordered(listed, counts[:, used], kept), reasons, "mean points")


def _require_whole(table: Table, sums: Floats, total: Floats, column: int) -> None:
    """The levels must hold everyone: as counts, as percentages or as shares."""
    misses = [np.abs(sums - total) > 0, *(np.abs(sums / one - 1) > ROUNDING for one in (100, 1))]
    if (wrong := min(misses, key=np.count_nonzero)).any():
        row = int(wrong.argmax())
        raise table.error(
            row,
            column,
            f"does not fit that row's levels, which add up to {sums[row]:g}. Give a "
            f"{mention('level')} for every result, or leave out {mention('total')} if the levels "
            "are counts.",
        )


def outcomes(table: Table, column: int, success: Sequence[str], above: float | None) -> Reading:
    name, ones = table.columns[column], np.ones(len(table.cells))
    codes, texts = distinct(table.cells[:, column])
    if not success and above is None and {"true"} <= set(map(cells.key, texts)) <= TRUTHS:
        success = ["true"]
    if success:
        keys, wanted = [cells.key(text) for text in texts], set(map(cells.key, success))
        if absent := [value for value in success if cells.key(value) not in keys]:
            raise InputError(
                f"{table.name}: no row has {absent[0]!r} in column {name!r}."
                f"{nearest(absent[0], texts[:5000])} It holds "
                f"{words.some(list(map(repr, texts)), 8)}.",
                "success",
            )
        won = np.array([key in wanted for key in keys])
        unknown = ~won & [cells.is_missing(text) or is_withheld(text) for text in texts]
        stems = [one for one in wanted if one[:1].isalpha()]
        alike = [
            texts[k]
            for k in np.flatnonzero(~won & ~unknown)
            if any(keys[k].startswith(one) or one.startswith(keys[k]) for one in stems)
        ]
        if alike and column not in table.among(table.options.labels):
            readings = {
                "it is one": {"success": [*success, *alike]},
                "it is not": {"labels": [name]},
            }
            table.ask_column(
                column, f"{words.some(list(map(repr, alike)))} may be a success too.", readings
            )
        failures = [repr(texts[k]) for k in np.flatnonzero(~won & ~unknown)]
        table.notes.append(
            f"{table.name}: counted {words.some(failures, 8) or 'none'} as no success."
        )
        marks, label = np.where(unknown, np.nan, won)[codes], f"{name}: {' or '.join(success)}"
    else:
        marks = _numbers(table, column, f"If it is yes or no, add {mention('success')}.")
        label = name
        if above is not None:
            least, most = np.nanmin(marks), np.nanmax(marks)
            if not least <= above < most:
                raise misused(
                    "above", f"{above:g} divides nobody: {name!r} runs from {least:g} to {most:g}."
                )
            marks = np.where(np.isnan(marks), np.nan, marks > above)
            label = f"{name} above {above:g}"
    reasons, known = unusable(table, (column, np.isnan(marks))), marks[~np.isnan(marks)]
    if np.isin(known, (0, 1)).all():
        return Reading(Binomial(ones, marks, marks), reasons, label)
    if not np.ptp(known):
        raise InputError(f"{table.name}: every {name!r} is the same, so there is nothing to rank.")
    return Reading(Marks(ones, marks, known.mean(), known.std(), 0 * ones), reasons, label)


def estimates(table: Table, value_column: int, error_column: int) -> Reading:
    error = _numbers(table, error_column)
    table.refuse(error <= 0, error_column, "is no standard error: they exceed 0.")
    return _estimated(table, value_column, error, (error_column, np.isnan(error)))


def intervals(table: Table, column: int, lower: int, upper: int, confidence: float) -> Reading:
    value, low, high = (_numbers(table, k) for k in (column, lower, upper))
    table.refuse(low > value, lower, f"is above the estimate. Is it the {mention('upper')} limit?")
    table.refuse(
        (high < value) | (high == low), upper, "must be above the estimate and the lower limit."
    )
    lopsided = np.abs(high + low - 2 * value) > 0.4 * (high - low) + 2 * sums.rounding(value)
    table.note("took the error from the whole width of a lopsided interval in {}", lopsided)
    error = (high - low) / (2 * special.ndtri(0.5 + confidence / 200))
    return _estimated(table, column, error, (lower, np.isnan(low)), (upper, np.isnan(high)))


def means(table: Table, column: int, *others: int, sd: float | None) -> Reading:
    """The last column is the total. One before it has the sds, unless `sd` is for all."""
    total = _totals(table, others[-1])[0]
    sds = _numbers(table, others[0]) if sd is None else np.full(len(total), sd)
    table.refuse(sds < 0, others[0], "is no standard deviation.")
    if (sds == 0).any() and (sds > 0).any():  # as of one student, or of a few who tie
        table.note("took the usual sd in {} with an sd of 0", sds == 0)
        sds = np.where(sds == 0, np.median(sds[sds > 0]), sds)
    faults = (others[-1], np.isnan(total)), (others[0], ~(sds > 0))
    reading = _estimated(table, column, np.where(sds > 0, sds, np.nan) / np.sqrt(total), *faults)
    return reading._replace(details={"students": total})


def _estimated(table: Table, column: int, error: Floats, *faults: tuple[int, Flags]) -> Reading:
    value = _numbers(table, column)
    reasons = unusable(table, (column, np.isnan(value)), *faults)
    if (reasons != "").all():
        raise InputError(f"No row of {table.name} has both an estimate and its error.")
    return Reading(Estimates.of(value, error), reasons, table.columns[column])


def indicators(table: Table, *columns: int, errors: Mapping[int, str]) -> Reading:
    """The rows only say which can be used. `details` has each `value k` and `error k`. `errors`
    has a number or a column's name, by the indicator's place."""
    details, faults = {}, []
    for k, column in enumerate(columns):
        details[f"value {k}"] = values = _numbers(table, column)
        faults.append((column, np.isnan(values)))
        if (number := cells.typed_number(errors.get(k, "0"))) is None:
            error = _numbers(table, place := table.find(errors[k]))
            faults.append((place, np.isnan(error)))
        details[f"error {k}"] = error if number is None else np.full(len(values), number)
        if (details[f"error {k}"] < 0).any():
            raise misused("indicator_error", f"is negative for {table.columns[column]!r}.")
    rows = Estimates(np.ones(len(table.cells)), details["value 0"], 0, 1)
    return Reading(rows, unusable(table, *faults), "a composite score", details)


def _numbers(table: Table, column: int, hint: str = "") -> Floats:
    """NaN where the value is suppressed."""
    values, unreadable = table.parse_numbers(column)
    if np.isnan(values).all():
        raise table.error(int(unreadable.argmax()), column, f"is not a number. {hint}".strip())
    for row in np.flatnonzero(unreadable):
        if not is_suppressed(table.cells[row, column]):
            raise table.error(
                int(row), column, f"is not a number. Correct the cell. {hint}".strip()
            )
    return quantities(table, column, values)
