"""From a publisher's table to the institutions that can be ranked, and those that cannot."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
import pandas as pd

from collegium import words
from collegium.arrays import Flags, Floats, Ints, Texts
from collegium.errors import InputError, LimitError, misused
from collegium.inputs import columns, keys, totals
from collegium.inputs.tables import YEARS, Table, distinct
from collegium.inputs.years import without_year
from collegium.league.model import gaps
from collegium.league.model.hierarchy import Year, distinct_rows
from collegium.league.model.likelihoods import Binomial, Estimates, Likelihood, sums
from collegium.league.read import intake
from collegium.league.read.measures import Measure, unusable
from collegium.league.read.subgroups import Gap
from collegium.mentions import mention
from collegium.words import Condition

MOST_INSTITUTIONS = 500_000


@dataclass(frozen=True)
class Data:
    years: list[Year]
    n_units: int
    year_labels: list[str]  # empty with no column of years
    ranked: pd.DataFrame  # name, label, size and raw, along the last year's units
    details: pd.DataFrame  # likewise: each one's `line`, any `group`, and what the measure adds
    carried: pd.DataFrame  # likewise
    not_ranked: pd.DataFrame  # name, row, reason
    label: str
    design: intake.Design
    is_share: bool


class Keys(NamedTuple):
    """The options that say what a row is."""

    name: Sequence[str]
    label: str | None
    year: str | None
    periods: Sequence[str]
    sum_rows: bool
    smallest: int
    gap: Gap | None
    within: str | None
    carry: Sequence[str]


def prepare(table: Table, measure: Measure, by: Keys, adjust: Sequence[str]) -> Data:
    """With a gap, each institution is two units: see `model.gaps`."""
    label, year = by.label, by.year
    unit, names = keys.keys(table, list(map(table.find, by.name)), once=not measure.by_student)
    if len(names) > MOST_INSTITUTIONS:
        raise LimitError(f"{table.name} is over the limit of {MOST_INSTITUTIONS:,} institutions.")
    if by.gap:
        unit, names = np.where(unit < 0, -1, 2 * unit + by.gap.sides(table)), names.repeat(2)
    time: Floats = np.zeros(len(unit))
    year_labels = {0.0: ""}
    faults = []
    if year:
        time, year_labels = keys.times(table, table.find(year), by.periods)
        faults.append((table.find(year), np.isnan(time)))
    covariates = {}
    for column in dict.fromkeys(k for pattern in adjust for k in table.find_all(pattern)):
        covariates[table.columns[column]] = values = columns.variable(table, column)
        faults.append((column, values == "" if values.dtype == object else pd.isna(values)))
    used = measure.columns(table)
    rows, reasons, measured, figures = measure.reader(table, *used)
    reasons = np.where(reasons == "", unusable(table, *faults), reasons)
    _ask_nameless(table, table.find(by.name[0]), reasons == "")
    reasons[unit < 0] = "no name"

    period = pd.factorize(time)[0]
    cell = np.where((unit >= 0) & (period >= 0), unit * (period.max() + 1) + period, -1)
    if measure.by_student:
        counted = np.bincount(cell + 1, reasons == "")[cell + 1]
        reasons[(reasons == "") & (counted < by.smallest)] = f"fewer than {by.smallest} students"
        if not (reasons == "").any() and counted.max() > 0:
            raise InputError(
                f"{table.name}: no institution has {by.smallest} students, so all are withheld. "
                f"Lower {mention('smallest')}. If each row is an institution's own figure, give it "
                f"as {mention('estimate')} or {mention('rate')}.",
                "smallest",
            )
    elif not by.sum_rows:
        remedy = (
            f"Add a column to {mention('name')}, use {mention('year')}, or keep one row with "
            f"{mention('where')}."
        )
        remedy += "" if type(rows) is Estimates else f" To add them up, use {mention('sum_rows')}."
        keys.require_one_row(table, cell, names[unit], used, remedy)
    elif type(rows) is Estimates:
        raise misused("sum_rows", "adds counts, so it does not apply to estimates or indicators.")
    kept = reasons == ""
    table.state("could not use {}", ~kept, "result" if year == YEARS else "row")

    times = np.unique(time[kept])
    latest = kept & (time == times.max(initial=-np.inf))
    if len(np.unique(unit[latest])) < 2:
        why = words.some(list(dict.fromkeys(reasons[reasons != ""])))
        raise InputError(
            f"{table.name} has fewer than two institutions with a result"
            + (" in its latest year" if year else "")
            + (f". Rows cannot be used because: {why}." if why else ".")
        )
    if year and (last_listed := max(year_labels)) > times[-1]:
        table.notes.append(f"{table.name} has no usable result for {year_labels[last_listed]}.")
    if year:
        table.notes.append(Condition(f"The ranks are for {year_labels[times[-1]]}."))
    weights = np.ones(kept.sum()) if type(rows) is Estimates else rows.size[kept]
    design = intake.design(
        {key: values[kept] for key, values in covariates.items()},
        weights,
        by.smallest if measure.by_student else 1,
    )
    if covariates:
        allowed = words.some(list(covariates), 8)
        table.notes.append(Condition(f"Ranks are of value added, allowing for {allowed}."))
    index = np.flatnonzero(kept)
    years = [
        _year(moment, unit[index[at]], rows.take(index[at]), design.matrix[at])
        for moment in times
        for at in [np.flatnonzero(time[kept] == moment)]
    ]

    labels = names.copy()
    if label:  # an institution that changed its label goes by the latest
        texts = table.cells[:, table.find(label)]
        order = np.argsort(np.nan_to_num(time), kind="stable")
        order = order[(texts[order] != "") & (unit[order] >= 0)]
        labels[unit[order]] = texts[order]
    last = years[-1]
    own = np.flatnonzero(latest)
    _, first, counts = np.unique(unit[own], return_index=True, return_counts=True)
    details = pd.DataFrame({"line": table.lines, **figures}).iloc[own[first]].reset_index(drop=True)
    raw = (
        np.where(counts == 1, details.pop("raw"), last.observed)
        if "raw" in details
        else last.observed
    )
    ranked = pd.DataFrame(
        {"name": names[last.units], "label": labels[last.units], "size": last.sizes, "raw": raw}
    )
    if by.within:
        details["group"] = _of_each(table, table.find(by.within), own, unit, "within")
    copied = dict.fromkeys(k for pattern in by.carry for k in table.find_all(pattern))
    carried = pd.DataFrame(
        {table.columns[k]: _of_each(table, k, own, unit, "carry") for k in copied}, ranked.index
    )
    if year:
        reasons[kept & ~latest] = f"no result in {year_labels[times[-1]]}"
    # A row that was left out of a ranked institution's sum is listed too; a student's is not.
    partial = ~kept & (time == times[-1]) & (not measure.by_student)
    absent = ~np.isin(unit, last.units)
    not_ranked = _not_ranked(table, absent | partial, unit, time, names, labels, reasons)
    if measure.by_student:
        not_ranked = not_ranked.drop_duplicates("name")
    shown = [year_labels[moment] for moment in times] if year else []
    measured, is_share = without_year(measured), isinstance(rows, Binomial)
    return Data(
        years, len(names), shown, ranked, details, carried, not_ranked, measured, design, is_share
    )


def _of_each(table: Table, column: int, rows: Ints, unit: Ints, option: str) -> Texts:
    """[institution] its one value in these rows, or None."""
    texts = columns.labels(table, column) if option == "within" else table.cells[:, column]
    own = pd.Series(texts[rows]).replace("", None).groupby(unit[rows])
    for row in rows[((own.transform("first") != texts[rows]) & (texts[rows] != "")).to_numpy()][:1]:
        problem = (
            f"differs from the same institution's other rows, so {mention(option)} cannot use it."
        )
        raise table.error(int(row), column, problem)
    return own.first().to_numpy(object)


def without_totals(table: Table, measure: Measure, by: Keys) -> Table:
    if by.gap:  # each subgroup has totals of its own, and may itself be one
        table = by.gap.rows(table)
        sides, alone = by.gap.sides(table), by._replace(gap=None)
        kept = [without_totals(table.take(sides == k), measure, alone).lines for k in (0, 1)]
        return table.take(np.isin(table.lines, np.concatenate(kept)))
    titles, numbers = list(map(table.find, by.name)), measure.columns(table)
    if measure.by_student:  # a summary of students has a name of its own
        names = distinct(table.cells[:, titles[-1]])[0]
        alone = np.bincount(names)[names] == 1
        values = table.parse_numbers(numbers[0])[0][:, None]
        found, doubtful = totals.of_students(table, values, titles[-1])
        doubtful &= alone & (by.smallest == 1)
        return table.take(totals.settle(table, found & alone, doubtful, titles[-1], "a student"))
    size = numbers.pop() if measure.sized else None
    counts, means = (numbers, []) if measure.counted else ([], numbers)
    period, label = (table.find(one) if one else None for one in (by.year, by.label))
    used = totals.Columns(titles, size, counts, means, period, label)
    return table.take(totals.of_groups(table, used, by.sum_rows, "an institution"))


def _ask_nameless(table: Table, column: int, usable: Flags) -> None:
    """Merged cells are saved in a CSV as one name, and then empty cells."""
    nameless = usable & (table.cells[:, column] == "")
    if not nameless[0] and nameless[:-1].any() and nameless.sum() > usable.sum() / 4:
        readings = {
            "they belong to the name above": {"fill_down": [table.columns[column]]},
            "they are no results": {"where": [f"{table.columns[column]}!="]},
        }
        table.ask_column(column, "many rows have results but no name.", readings, nameless)


def _year(time: float, unit: Ints, rows: Likelihood, matrix: Floats) -> Year:
    if np.bincount(unit).max() > 1:  # one row will do for all students with the same intake
        first, group = distinct_rows(np.column_stack([unit, matrix]))
        unit, rows, matrix = unit[first], rows.add(group), matrix[first]
    order = np.argsort(unit, kind="stable")
    units, owner = np.unique(unit[order], return_inverse=True)
    rows, matrix = rows.take(order), matrix[order]
    means = sums(owner, matrix * rows.size[:, None]) / sums(owner, rows.size)[:, None]
    return Year(float(time), units, rows, owner, means, matrix - means[owner])


def _not_ranked(
    table: Table,
    which: Flags,
    unit: Ints,
    time: Floats,
    names: Texts,
    labels: Texts,
    reasons: Texts,
) -> pd.DataFrame:
    """Of an institution's rows, only those of its last year are shown."""
    last = pd.Series(np.nan_to_num(time)).groupby(unit).transform("max").to_numpy()
    rows = np.flatnonzero(which & ((np.nan_to_num(time) == last) | (unit < 0)))
    named = unit[rows] >= 0
    return pd.DataFrame(
        {
            "name": np.where(named, names[unit[rows]], ""),
            "label": np.where(named, labels[unit[rows]], ""),
            "row": table.lines[rows],
            "reason": reasons[rows],
        }
    )


def as_gaps(data: Data, names: Sequence[str], source: str) -> Data:
    """From two units for each institution, to the first's result less the second's."""
    first, alone = gaps.pairs(data.years[-1]), np.ones(len(data.ranked), bool)
    if len(first) < 2:
        raise misused("gap", f"needs two institutions in {source} with results for both subgroups.")
    last = data.years[-1]
    if not (
        np.allclose(last.within, 0) and np.allclose(last.intake[first], last.intake[first + 1])
    ):
        raise misused(
            "adjust",
            f"can go with {mention('gap')} only for columns that describe a whole institution.",
        )
    alone[first] = alone[first + 1] = False
    lacking = np.array(names[::-1], object)[data.years[-1].units % 2]
    unpaired = data.ranked[["name", "label"]].assign(
        row=data.details["line"], reason="no result for " + lacking
    )
    unpaired = unpaired[alone & ~unpaired["name"].isin(data.not_ranked["name"])]
    kept = [k for k, year in enumerate(data.years) if len(gaps.pairs(year))]
    years = gaps.differences([data.years[k] for k in kept])

    def of(frame: pd.DataFrame, side: int = 0) -> pd.DataFrame:
        return frame.iloc[first + side].reset_index(drop=True)

    a, b = of(data.ranked), of(data.ranked, 1)
    return replace(
        data,
        years=years,
        year_labels=[data.year_labels[k] for k in kept if data.year_labels],
        ranked=a.assign(size=years[-1].sizes, raw=(a["raw"] - b["raw"]).round(12)),
        details=of(data.details).filter(["line", "group"]).assign(raw_a=a["raw"], raw_b=b["raw"]),
        carried=of(data.carried),
        not_ranked=pd.concat([data.not_ranked, unpaired])
        .drop_duplicates("name")
        .sort_values("row"),
        label=f"the gap in {data.label}: {names[0]} less {names[1]}",
    )
