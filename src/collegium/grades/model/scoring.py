"""Fit papers to their history, by Fisher scoring under the pooled model.

Each row has its own mean and log sd, of the core of its marks (see `shapes`). Its bands are
multinomial, and a reported mean and sd have their usual sampling errors. Where a row has both, each
counts half, since they describe the same students. Between steps, the shared shape takes one too.
"""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from collegium.arrays import Flags, Floats, Ints
from collegium.grades.model import marginals, pooling, shapes
from collegium.grades.model.marginals import Scale
from collegium.grades.model.pooling import Estimate, Layout
from collegium.grades.model.shapes import Shape

MOST_ROUNDS = 40
MARGIN = 0.004  # from impossible moments, as a share of their range
# Typical sds of subject, paper, trend and year: for means (as a share of the scale) and log sds.
TYPICAL = np.array([[0.04, 0.05, 0.003, 0.02], [0.2, 0.25, 0.015, 0.12]])


@dataclass(frozen=True)
class History:
    """A band that others subdivide holds only what they leave, so no student counts twice."""

    size: Floats  # [row] students
    mean: Floats  # [row] NaN where not reported
    sd: Floats
    counts: Floats  # [row, band] the last has those in no known band, or NaN if that is unknown
    band: Ints  # [row, mark] the band that holds each
    selection: Floats  # [row, (mean, log sd)] how far the takers differ from all students
    bins: Ints  # the first mark of each stretch whose weight the bands can tell

    @property
    def has_bands(self) -> Flags:
        return np.asarray(self.counts[:, :-1].sum(axis=1) > 0)

    def take(self, rows: Ints) -> "History":
        by_row = ("size", "mean", "sd", "counts", "band", "selection")
        return replace(self, **{name: getattr(self, name)[rows] for name in by_row})

    def by_band(self, by_mark: Floats) -> Floats:
        place = self.band + self.counts.shape[1] * np.arange(len(self.band))[:, None]
        sums = np.bincount(place.ravel(), by_mark.ravel(), self.counts.size)
        return np.asarray(sums, float).reshape(self.counts.shape)

    def completed(self, chances: Floats) -> Floats:
        """[row, band] the counts, with as many in no known band as these chances expect."""
        listed, rest = self.counts[:, :-1], self.counts[:, -1]
        expected = listed.sum(axis=1) * chances[:, -1] / (1 - chances[:, -1]).clip(0.05)
        rest = np.where(np.isnan(rest), expected, rest) * self.has_bands
        return np.column_stack([listed, rest])

    def by_mark(self, mass: Floats) -> Floats:
        """[row, mark] each band's students, shared among its marks as `mass` expects."""
        chances = self.by_band(mass).clip(1e-200)
        ratios: Floats = self.completed(chances) / chances
        return mass * np.take_along_axis(ratios, self.band, axis=1)


class Fitted(NamedTuple):
    mean: Estimate  # of the core
    log_sd: Estimate
    mass: Floats  # [paper, mark] next year's chances
    row_means: Floats  # what each row says alone


def fit_history(history: History, layout: Layout, scale: Scale) -> Fitted:
    marks, typical = scale.marks, TYPICAL * np.array([[scale.span], [1]])
    rough, centre = _rough(history, scale)
    shape = Shape.first(history.bins, marks, centre[0], bool(history.has_bands.any()))
    origin = centre[:, None] + history.selection.T
    current, sds = np.array([(rough + centre[0]) / 2, origin[1]]), typical.copy()
    current = _inside(current, scale)
    log_core = marginals.bell(current[0], np.exp(current[1]), marks)
    for done in range(MOST_ROUNDS):
        log_core = marginals.tilt(log_core, current[0], np.exp(current[1]), marks)
        mass, core = shape.mixed(np.exp(log_core.clip(-200)), np.exp(current[1]))
        scores, informations = _score(history, _slopes(current, core, mass, marks), mass, marks)
        score, information = scores[:2], informations[:2].clip(1e-9)
        limit = np.array([3 * np.exp(current[1]), np.ones(len(rough))])
        observed = current - origin + (score / information).clip(-limit, limit)
        if done in (1, 3, 6, 10):
            parts = zip(observed, information, sds, typical, strict=True)
            sds = np.array([pooling.likeliest_sds(layout, *one) for one in parts])
        parts = zip(observed, information, sds, typical, strict=True)
        found = [pooling.estimate(layout, *one) for one in parts]
        step = _inside(np.array([one.rows for one in found]) + origin, scale) - current
        moved = np.quantile(np.abs(step) * np.sqrt(information), 0.99)
        if done >= 6 and moved < 0.02:
            break
        current = _inside(current + step * (1 if done < 4 else 0.6), scale)
        if shape.odds and done >= 2:
            before, of_tail = shape, (scores[2].sum(), informations[2].sum())
            shape = shape.updated(history.by_mark(mass), mass, *of_tail)
            log_core += shape.by_mark(np.log(shape.weights / before.weights))

    mean, log_sd = _inside(np.array([one.papers for one in found]) + centre[:, None], scale)
    start = marginals.bell(mean, np.exp(log_sd), marks) + shape.by_mark(np.log(shape.weights))
    ahead = shape.mixed(np.exp(marginals.tilt(start, mean, np.exp(log_sd), marks)), np.exp(log_sd))[
        0
    ]
    students = history.by_mark(mass)
    if shape.odds:
        ahead *= shape.by_mark(_factors(shape.by_bin(students), shape.by_bin(mass), layout))
    alone = students @ marks / students.sum(axis=1).clip(1e-9)
    return Fitted(
        found[0],
        found[1],
        ahead / ahead.sum(axis=1, keepdims=True),
        np.where(np.isnan(history.mean), alone, history.mean),
    )


def _inside(moments: Floats, scale: Scale) -> Floats:
    mean, sd = scale.inside(moments[0], np.exp(moments[1]), MARGIN)
    return np.array([mean, np.log(sd)])


def _factors(found: Floats, chances: Floats, layout: Layout) -> Floats:
    """[paper, bin] its subject's departure from the shared shape, times its own from that."""
    sizes = found.sum(axis=1, keepdims=True)
    every, expected = (shapes.totals(one, layout.paper) for one in (found, sizes * chances))
    by_subject = shapes.departures(every, expected, layout.subject)[layout.subject]
    chances = chances * by_subject[layout.paper]
    chances /= chances.sum(axis=1, keepdims=True)
    return by_subject * shapes.departures(found, sizes * chances, layout.paper)


def _slopes(current: Floats, core: Floats, mass: Floats, marks: Floats) -> Floats:
    """[(mean, log sd, log odds of the tail), row, mark] how each moves the chances.

    In an exponential family, a moment moves each chance by its regression on the two statistics.
    """
    sd, kept = np.exp(current[1]), core.sum(axis=1, keepdims=True)
    x = (marks - current[0][:, None]) / sd[:, None]
    excess = x * x - 1
    v11, v12, v22 = marginals.covariances(core / kept, x, excess)
    determinant = (v11 * v22 - v12**2).clip(1e-12)
    by_mean, by_sd = (
        core * ((a / determinant)[:, None] * x + (b / determinant)[:, None] * excess)
        for a, b in ((v22 / sd, -v12 / sd), (-2 * v12, 2 * v11))
    )
    by_odds = kept * mass - core
    return np.array([by_mean, by_sd + 2 * by_odds, by_odds])


def _score(history: History, slopes: Floats, mass: Floats, marks: Floats) -> tuple[Floats, Floats]:
    """[parameter, row] the slope of the log-likelihood, and the information."""
    mean, sd = marginals.moments(mass, marks)
    squares, banded = (marks - mean[:, None]) ** 2, history.has_bands
    # Only bands can show that the tails are heavy, which makes a reported sd less sure.
    kurtosis = np.where(banded, np.vecdot(mass * squares, squares) / sd**4, 3).clip(1.1)
    gaps = np.array([history.mean - mean, history.sd**2 - sd**2])
    precision = np.array(
        [history.size / sd**2, (history.size - 1).clip(0) / (kurtosis - 1) / sd**4]
    )
    precision *= ~np.isnan(gaps) * np.where(banded, 0.5, 1)
    change = np.stack([slopes @ marks, np.vecdot(slopes, squares)], axis=1)
    score = (change * precision * np.nan_to_num(gaps)).sum(axis=1)
    information = (change**2 * precision).sum(axis=1)
    if banded.any():
        chances = history.by_band(mass).clip(1e-200)
        counts = history.completed(chances) * np.where(np.isnan(gaps).any(axis=0), 1, 0.5)[:, None]
        log_slopes = np.array([history.by_band(one) / chances for one in slopes])
        score += np.vecdot(counts, log_slopes)
        information += counts.sum(axis=1) * np.vecdot(chances * log_slopes, log_slopes)
    return score, information


def _rough(history: History, scale: Scale) -> tuple[Floats, Floats]:
    """Each row's mean if its bands were level, and an overall mean and log sd."""
    students = history.by_mark(np.full(history.band.shape, 1 / len(scale.marks)))
    level = students / students.sum(axis=1, keepdims=True).clip(1e-9)
    mean, sd = marginals.moments(level, scale.marks)
    means = np.where(np.isnan(history.mean), mean, history.mean)
    sds = np.where(history.sd > 0, history.sd, np.hypot(sd, scale.span / 100))
    return means, np.array([np.median(means), np.log(np.median(sds))])
