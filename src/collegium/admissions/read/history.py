"""The table of past cut-offs that admissions offices publish."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
import pandas as pd

from collegium import words
from collegium.admissions.model.features import History
from collegium.admissions.read.courses import seats_in
from collegium.arrays import Flags, Floats, Ints, Texts
from collegium.errors import InputError, misused
from collegium.inputs import cells, columns, keys, totals
from collegium.inputs.items import Items, require_few
from collegium.inputs.tables import Table, distinct
from collegium.mentions import mention
from collegium.titles import subjects_of

MARKED = re.compile(r"[*#†‡^ ]*(-?[\d.,][\d., ]*?%?)[*#†‡^ ]*")
MOST_AHEAD = 5


class Layout(NamedTuple):
    item: Sequence[str]
    year: str
    cutoff: str
    name: str | None
    seats: str | None
    minimum: str | None
    group: Sequence[str]
    open: Sequence[str]
    period: Sequence[str]


@dataclass(frozen=True)
class Published:
    """Up to the year to forecast, with the courses in the order of their codes."""

    items: Items
    years: list[str]
    history: History  # with the last year's real outcome, if it is known
    offered: Flags  # [course] in that year


def read_history(table: Table, layout: Layout, target: str | None, sign: int) -> Published:
    """Scores are multiplied by `sign`, so that higher is better."""
    by = [k for name in layout.item for k in table.find_all(name)]
    summaries = totals.named(table, by)
    table = table.take(totals.settle(table, np.zeros_like(summaries), summaries, by[0], "a course"))
    when = table.find(layout.year)
    for column in (*by, when):
        columns.require_filled(table, column, table.cells[:, column] == "")
    course, codes = keys.keys(table, by)
    require_few(table.name, len(codes))
    order = np.array(
        sorted(range(len(codes)), key=lambda k: (cells.natural(str(codes[k])), codes[k]))
    )
    course, codes = np.argsort(order)[course], codes[order]
    time, labels = keys.times(table, when, layout.period)
    table.refuse(np.isnan(time), when, "is not a year.")
    remedy = f"Add a column to {mention('item')}, or keep one row with {mention('where')}."
    cell = course * len(labels) + np.unique(time, return_inverse=True)[1]
    keys.require_one_row(table, cell, codes[course], [*by, when], remedy)

    cutoff, full = _cutoffs(table, table.find(layout.cutoff), layout.open)
    ahead, label = _target(time[np.isfinite(full)], labels, target)
    times = np.append(np.unique(time[np.isfinite(full) & (time < ahead)]), ahead)
    if not np.isfinite(cutoff[time < ahead]).any():
        raise InputError(f"{table.name} has no cut-off before {label} to learn from.", "cutoff")
    used = np.isin(time, times)
    table.note(f"left out {{}} of years after {label}, or with no cut-off at all", ~used)
    year = np.searchsorted(times, time[used])

    def spread(values: Floats | None) -> Floats:
        found = np.full((len(codes), len(times)), np.nan)
        found[course[used], year] = np.nan if values is None else values[used]
        return found

    def latest(column: int) -> Texts:
        written = columns.labels(table, column) if column != title else table.cells[:, column]
        rows, found = np.flatnonzero(used & (written != "")), np.full(len(codes), "", object)
        rows = rows[np.argsort(time[rows], kind="stable")]
        found[course[rows]] = written[rows]
        return found

    title = table.find(layout.name) if layout.name else next(iter(table.among("name")), None)
    names = codes if title is None else np.where((own := latest(title)) == "", codes, own)
    grouped = {table.columns[k]: latest(k) for one in layout.group for k in table.find_all(one)}
    seats = spread(seats_in(table, table.find(layout.seats)) if layout.seats else None)
    minimum = spread(sign * table.numbers(table.find(layout.minimum)) if layout.minimum else None)
    listed = np.isfinite(spread(time))
    if not listed[:, -1].any():
        listed[:, -1], minimum[:, -1] = listed[:, -2], minimum[:, -2]
    offered = listed[:, -1] & (seats[:, -1] != 0)
    if not offered.any():
        raise InputError(f"{table.name} has no course with seats in {label}.", "seats")
    if gone := codes[listed.any(axis=1) & ~offered].tolist():
        what = f"{words.count(len(gone), 'course')} with no row, or no seats, in the latest year"
        table.notes.append(f"There is no forecast for {what}: {words.some(gone)}.")

    subjects = subjects_of(names.tolist())
    groups = [pd.factorize(values, sort=True)[0] for values in grouped.values()]
    if subjects.subject.max() + 1 < len(codes) and title not in table.among(layout.group):
        groups.append(subjects.subject)
    rounds = (times - times[0]) / _round(times[:-1], ahead)
    history = History(
        rounds,
        spread(sign * cutoff),
        spread(full),
        seats,
        minimum,
        np.array(groups, int).reshape(-1, len(codes)),
        subjects,
    )
    items = Items(table.name, codes.tolist(), names.tolist(), dict(grouped))
    return Published(items, [*(labels[one] for one in times[:-1]), label], history, offered)


def _cutoffs(table: Table, column: int, open_values: Sequence[str]) -> tuple[Floats, Floats]:
    """[row] the cut-off, and whether the course filled. NaN is unknown."""
    name, (codes, texts) = table.columns[column], distinct(table.cells[:, column])
    meant, held = (
        [cells.key(one).rstrip(".") or one for one in own] for own in (open_values, texts)
    )
    if absent := [one for one, key in zip(open_values, meant, strict=True) if key not in held]:
        table.notes.append(f"{table.name}: no cut-off is {words.some(list(map(repr, absent)))}.")
    is_open = np.array([key in meant for key in held])[codes]
    bare = [found[1] if (found := MARKED.fullmatch(text[:100])) else text for text in texts]
    plain = np.where(is_open, "", np.array(bare, object)[codes])
    marked = ~is_open & (plain != table.cells[:, column])
    table.note(f"in {name!r}, passed over a mark beside the number in {{}}", marked)
    table = replace(table, cells=table.cells.copy())
    table.cells[:, column] = plain

    values, worded = table.parse_numbers(column)
    has_digit = keys.matching(re.compile(r".*\d.*"), plain)
    table.refuse(
        worded & has_digit,
        column,
        f"is not a cut-off. Correct it, or name it in {mention('open')} or {mention('missing')}.",
    )
    known = values[np.isfinite(values) & (values != 0)]
    zero = (values == 0) & bool(len(known) and known.min() > np.ptp(known) / 4)
    # Once the values for open courses are named, any other word can only be a missing cut-off.
    doubtful = zero | (worded & (not open_values or bool(absent)))
    for text in (one for one in list(dict.fromkeys(plain[doubtful]))[:5] if not table.is_real(one)):
        readings = {
            "everybody got in": {"open": [*open_values, text]},
            "the cut-off is not known": {"missing": [f"{name}={text}"]},
            **({"it is a cut-off": {"not_missing": [text]}} if text in plain[zero] else {}),
        }
        table.ask_column(
            column, f"{words.quote(text)} is unlike the cut-offs.", readings, plain == text
        )
    shown = words.some(list(map(words.quote, dict.fromkeys(plain[worded]))))
    table.state(f"took {shown} as an unknown cut-off in {{}}", worded)
    _ask_slip(table, column, columns.quantities(table, column, values))
    return values, np.where(is_open, 0, np.where(np.isnan(values), np.nan, 1))


def _ask_slip(table: Table, column: int, values: Floats) -> None:
    """Such as 3050 for 305, or 30.5."""
    known = np.sort(values[values > 0])
    if len(known) < 4:
        return
    high, low = known[-1] > 3 * known[-2], known[0] < known[1] / 3 and known[-1] < 10 * known[1]
    for value in [known[-1]] * bool(high) + [known[0]] * bool(low):
        if not table.is_real(text := table.cells[np.argmax(values == value), column]):
            doubt = "lies far from all other cut-offs. If it is a slip, correct it"
            table.ask_missing(text, [column], doubt, "it is right")


def _target(known: Floats, labels: dict[float, str], asked: str | None) -> tuple[float, str]:
    """The year to forecast, and its label. `known` are the years of rows with an outcome."""
    past = np.unique(known) if len(known) else np.array([min(labels)])
    if asked is None:
        later = [time for time in labels if time > past[-1]]
        time = min(later, default=past[-1] + _round(past, past[-1] + 1))
    else:
        same = [time for time, label in labels.items() if cells.key(label) == cells.key(asked)]
        time = same[0] if same else keys.years_of([asked])[asked]
        if not past[0] < time <= past[-1] + MOST_AHEAD:
            raise misused(
                "for_year",
                f"must be after {labels[past[0]]}, and at most {MOST_AHEAD} years after "
                f"{labels[past[-1]]}, which {asked!r} is not.",
            )
    last = labels[past[-1]]
    return time, labels.get(
        time, asked or (f"{time:g}" if last == f"{past[-1]:g}" else f"the round after {last}")
    )


def _round(times: Floats | Ints, following: float) -> float:
    """The time from one round of admissions to the next: a year, unless some came sooner."""
    return float(min(1, np.diff(times, append=following).min()))
