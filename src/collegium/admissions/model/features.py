"""What was known about each course before each year, as the terms of the forecast's regressions."""

from typing import NamedTuple, Self

import numpy as np
from scipy import special

from collegium.admissions.model.scales import Scale
from collegium.arrays import Flags, Floats, Ints
from collegium.titles import Subjects


class History(NamedTuple):
    """The last year is the one to forecast. NaN is unknown."""

    years: Floats  # [year] counted in rounds of admission
    cutoff: Floats  # [course, year] where it filled
    full: Floats  # [course, year] 1 or 0
    seats: Floats  # [course, year]
    minimum: Floats  # [course, year]
    groups: Ints  # [grouping, course]
    subjects: Subjects


class Terms(NamedTuple):
    values: Floats  # [row, term]
    prior_mean: Floats  # [term] of its coefficient
    prior_sd: Floats  # [term]

    @classmethod
    def of(cls, *terms: tuple[Floats | Flags, float, float]) -> Self:
        values, means, sds = zip(*terms, strict=True)
        return cls(np.column_stack(values), np.array(means), np.array(sds))


class Rows(NamedTuple):
    """A row for each course in each year."""

    year: Ints
    since: Ints  # the year of `base`
    base: Floats  # the last known cut-off, or else one like it
    level: Floats  # `base`, standardised
    change: Floats  # from `base`, in units
    full: Floats
    groups: Ints  # [grouping, row]
    terms: dict[str, Terms]  # for the change, its spread, and filling

    def take(self, which: Flags) -> "Rows":
        terms = {name: one._replace(values=one.values[which]) for name, one in self.terms.items()}
        return Rows._make([*(one[..., which] for one in self[:-1]), terms])


def rows_of(history: History, scale: Scale) -> tuple[Rows, Rows]:
    """Those of the years to learn from, and those of the year to forecast."""
    years = [_year(history, year, scale) for year in range(1, len(history.years))]
    terms = {
        name: own._replace(values=np.vstack([one.terms[name].values for one in years]))
        for name, own in years[0].terms.items()
    }
    parts = zip(*(one[:-1] for one in years), strict=True)
    every = Rows._make([*(np.concatenate(part, axis=-1) for part in parts), terms])
    return every.take((every.year < len(years)) & ~np.isnan(every.full)), years[-1]


def _year(history: History, year: int, scale: Scale) -> Rows:
    cutoff, full, groups = history.cutoff[:, :year], history.full[:, :year], history.groups
    last, since = _latest(cutoff)
    was_full = _latest(full)[0]
    known, new, was_open = ~np.isnan(last), np.isnan(was_full), was_full == 0
    lapsed, never = known & was_open, ~known & was_open  # it filled once, or never has
    since = np.where(known, since, year - 1)
    age = history.years[year] - history.years[since]

    like = _group_means(last, groups, scale.centre)
    of_subject = history.subjects.mean_of_others
    subject_level = of_subject((last - scale.centre) / scale.spread).clip(-3, 3)
    bottom = np.fmax(_group_lowest(last, groups, scale.centre), history.minimum[:, year])
    base = np.where(known, last, np.where(never, (like + 2 * bottom) / 3, like))
    base = np.fmax(base, history.minimum[:, year])
    level = ((base - scale.centre) / scale.spread).clip(-3, 3)
    low, high = (-0.5 - level).clip(0) * known, (level - 1).clip(0) * known
    near_bottom = np.exp((bottom - base).clip(max=0) / (2 * scale.unit)) * known

    changes = np.diff(cutoff, prepend=np.nan) / scale.unit
    changes -= _mean(changes.T, 0, 1e-9)  # less each year's common shift
    moved = np.nan_to_num(changes[:, -1]).clip(-3, 3)
    moved_before = _mean(changes[:, -4:-1], 0, 1).clip(-3, 3)
    group_moved = _group_means(changes[:, -1].clip(-3, 3), groups, 0)
    subject_moved = of_subject(changes[:, -1].clip(-3, 3))
    restless = np.log(_mean(np.abs(changes[:, -5:]), 0.8, 2) / 0.8)

    # Many tables give a cut-off for every course, and then next year will have one too.
    share = np.clip((np.nansum(full) + 0.001) / (np.isfinite(full).sum() + 0.002), 0.1, 0.999)
    often_full = _mean(full[:, -4:-1] - share, 0, 1)
    group_full = _group_means(full[:, -1] - share, groups, 0)
    subject_full = of_subject(full[:, -1] - share)

    seats, seats_before = (np.log1p(_latest(history.seats[:, :k])[0]) for k in (year + 1, year))
    size = np.nan_to_num(seats - _mean(seats[None], 0, 1e-9))
    grown = np.nan_to_num(seats - seats_before).clip(-1, 1)

    one, far = np.ones(len(base)), scale.spread / scale.unit
    # Each term has its coefficient's prior mean and standard deviation.
    change = Terms.of(
        (one, 0, 0.15), (level * known, 0, 0.1), (low, 0, 0.5), (high, 0, 0.1),
        (near_bottom, 0, 0.5), (moved, -0.1, 0.15), (moved_before, 0, 0.15), (group_moved, 0, 0.2),
        (grown, -1.5, 1), (size, 0, 0.1), (lapsed, -0.5, 0.7), (often_full * known, 0, 0.3),
        (never, 0, far / 2), (never * level, 0, far / 2), (new, 0, far / 2),
        (grown * level, 0, 0.4), (subject_moved, 0, 0.3), (subject_level * known, 0, 0.15),
        (subject_full, 0, 0.4), (subject_level * new, 0, far / 2),
    )  # fmt: skip
    spread = Terms.of(
        (one, -0.25, 0.3), (level, 0, 0.1), (low, 0, 0.2), (high, 0, 0.1), (near_bottom, 0, 0.3),
        (restless, 0.5, 0.25), (size, -0.15, 0.15), (np.abs(grown), 0.5, 0.4),
        (np.log(age), 0.5, 0.1), (lapsed, 0, 0.3),
        (never, np.log(far / 2), 0.4), (new, np.log(far), 0.3),
    )  # fmt: skip
    fill = Terms.of(
        (one * special.logit(share), 1, 0.01), (one, 0, 0.5),
        (np.nan_to_num(was_full - share), 3, 0.7), (often_full, 1.5, 1), (group_full, 1, 1),
        (level * ~never, 0.5, 0.4), (low, 0, 1), (near_bottom, 0, 1), (lapsed, 0, 0.7),
        (new, 0, 0.7), (grown, -1, 1), (size, 0, 0.3), (subject_full, 0, 1),
        (subject_moved, 0, 0.5),
    )  # fmt: skip
    terms = {"change": change, "spread": spread, "fill": fill}
    seen = (history.cutoff[:, year] - base) / scale.unit, history.full[:, year]
    return Rows(np.full(len(base), year), since, base, level, *seen, groups, terms)


def _latest(values: Floats) -> tuple[Floats, Ints]:
    """[course] the last value that is known, and its year."""
    at = values.shape[1] - 1 - np.isfinite(values[:, ::-1]).argmax(axis=1)
    return values[np.arange(len(at)), at], at


def _mean(values: Floats, prior: float, weight: float) -> Floats:
    """Of each row's known values, with `weight` more that equal `prior`."""
    total, count = np.nansum(values, axis=1), np.isfinite(values).sum(axis=1)
    return np.asarray((total + weight * prior) / (count + weight))


def _group_means(values: Floats, groups: Ints, default: float) -> Floats:
    """[course] the mean of all known values, plus each of its groups' shrunk effects."""
    known = np.isfinite(values)
    found = np.full(len(values), values[known].mean() if known.any() else default, float)
    for group in groups:
        rest = np.where(known, values - found, 0)
        found += (np.bincount(group, rest) / (np.bincount(group, known) + 2))[group]
    return found


def _group_lowest(values: Floats, groups: Ints, default: float) -> Floats:
    """[course] the lowest known value in its first group, if that has enough to tell."""
    known = np.isfinite(values)
    found = np.full(len(values), values[known].min() if known.any() else default)
    for group in groups[:1]:
        lowest = np.full(group.max() + 1, np.inf)
        np.minimum.at(lowest, group[known], values[known])
        found = np.where(np.bincount(group, known)[group] >= 3, lowest[group], found)
    return found
