"""Fit papers to their history, by Fisher scoring under the pooled model.

Each row has its own mean and sd, of the core of its marks (see `shapes`). They are pooled through
`Scale.links`. Bands are multinomial, and a reported mean and sd have their usual sampling errors.
Where a row has both, each counts half, since they describe the same students. Between steps, the
shared shape takes one too.
"""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from collegium.arrays import Flags, Floats, Ints
from collegium.grades.model import marginals, pooling, shapes
from collegium.grades.model.marginals import Scale
from collegium.grades.model.pooling import Layout
from collegium.grades.model.shapes import Shape

MOST_ROUNDS, LONGEST_STEP = 40, 2
# Typical sds of subject, paper, trend and year: for the links of the mean and of the sd.
TYPICAL = np.array([[0.2, 0.25, 0.015, 0.1], [0.2, 0.25, 0.015, 0.12]])


@dataclass(frozen=True)
class History:
    """A band that others subdivide holds only what they leave, so no student counts twice."""

    size: Floats  # [row] students
    mean: Floats  # [row] NaN where not reported
    sd: Floats
    counts: Floats  # [row, band] the last has those in no known band, or NaN if that is unknown
    band: Ints  # [row, mark] the band that holds each
    selection: Floats  # [row, link] how far the takers differ from all students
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
    """For each paper's next year, but for the last."""

    mass: Floats  # [paper, mark]
    errors: Floats  # [(mean, log sd), paper]
    trends: Floats  # of the mean
    row_means: Floats  # what each row says alone


def fit_history(history: History, layout: Layout, scale: Scale) -> Fitted:
    marks, (rough, usual_mean, usual_sd) = scale.marks, _rough(history, scale)
    shape = Shape.first(history.bins, marks, usual_mean, bool(history.has_bands.any()))
    centre = scale.links(np.array([usual_mean]), np.array([usual_sd]))
    origin, sds = centre + history.selection.T, TYPICAL
    links = np.array([scale.links((rough + usual_mean) / 2, 0 * rough)[0], origin[1]])
    log_core = marginals.bell(*scale.moments(links), marks)
    for done in range(MOST_ROUNDS):
        mean, sd = scale.moments(links)
        links, log_core = scale.links(mean, sd), marginals.tilt(log_core, mean, sd, marks)
        mass, core = shape.mixed(np.exp(log_core.clip(-200)), sd)
        score, information = _score(history, _slopes(mean, sd, core, mass, marks), mass, marks)
        precision = information[:2].clip(1e-9)
        observed = links - origin + (score[:2] / precision).clip(-LONGEST_STEP, LONGEST_STEP)
        if done in (1, 3, 6, 10):
            parts = zip(observed, precision, sds, TYPICAL, strict=True)
            sds = np.array([pooling.likeliest_sds(layout, *one) for one in parts])
        parts = zip(observed, precision, sds, TYPICAL, strict=True)
        found = [pooling.estimate(layout, *one) for one in parts]
        step = scale.links(*scale.moments(np.array([one.rows for one in found]) + origin)) - links
        if done >= 6 and np.quantile(np.abs(step) * np.sqrt(precision), 0.99) < 0.02:
            break
        links = links + step * (1 if done < 4 else 0.6)
        if shape.odds and done >= 2:
            before, of_tail = shape, (score[2].sum(), information[2].sum())
            shape = shape.updated(history.by_mark(mass), mass, *of_tail)
            log_core += shape.by_mark(np.log(shape.weights / before.weights))

    mean, sd = scale.moments(np.array([one.papers for one in found]) + centre)
    start = marginals.bell(mean, sd, marks) + shape.by_mark(np.log(shape.weights))
    ahead = shape.mixed(np.exp(marginals.tilt(start, mean, sd, marks)), sd)[0]
    students = history.by_mark(mass)
    if shape.odds:
        ahead *= shape.by_mark(_factors(shape.by_bin(students), shape.by_bin(mass), layout))
    alone, slope = students @ marks / students.sum(axis=1).clip(1e-9), _per_link(mean, marks)
    return Fitted(
        ahead / ahead.sum(axis=1, keepdims=True),
        np.array([slope * found[0].errors, found[1].errors]),
        slope * found[0].trends,
        np.where(np.isnan(history.mean), alone, history.mean),
    )


def _per_link(mean: Floats, marks: Floats) -> Floats:
    """How fast the mean moves with its log odds."""
    return np.asarray((mean - marks[0]) * (marks[-1] - mean) / np.ptp(marks))


def _factors(found: Floats, chances: Floats, layout: Layout) -> Floats:
    """[paper, bin] its subject's departure from the shared shape, times its own from that."""
    sizes = found.sum(axis=1, keepdims=True)
    every, expected = (shapes.totals(one, layout.paper) for one in (found, sizes * chances))
    by_subject = shapes.departures(every, expected, layout.subject)[layout.subject]
    chances = chances * by_subject[layout.paper]
    chances /= chances.sum(axis=1, keepdims=True)
    return by_subject * shapes.departures(found, sizes * chances, layout.paper)


def _slopes(mean: Floats, sd: Floats, core: Floats, mass: Floats, marks: Floats) -> Floats:
    """[(the two links, the tail's log odds), row, mark] how each moves the chances.

    In an exponential family, a moment moves each chance by its regression on the two statistics.
    """
    kept = core.sum(axis=1, keepdims=True)
    x = (marks - mean[:, None]) / sd[:, None]
    excess = x * x - 1
    v11, v12, v22 = marginals.covariances(core / kept, x, excess)
    determinant = (v11 * v22 - v12**2).clip(1e-12)
    by_mean, by_sd = (
        core * ((a / determinant)[:, None] * x + (b / determinant)[:, None] * excess)
        for a, b in ((v22 / sd, -v12 / sd), (-2 * v12, 2 * v11))
    )
    by_odds = kept * mass - core
    by_sd += 2 * by_odds
    # The most that the sd can be moves with the mean.
    lean = (marks[0] + marks[-1] - 2 * mean) / (2 * np.ptp(marks))
    return np.array(
        [_per_link(mean, marks)[:, None] * by_mean + lean[:, None] * by_sd, by_sd, by_odds]
    )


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


def _rough(history: History, scale: Scale) -> tuple[Floats, float, float]:
    """Each row's mean if its bands were level, and a usual mean and sd."""
    students = history.by_mark(np.full(history.band.shape, 1 / len(scale.marks)))
    level = students / students.sum(axis=1, keepdims=True).clip(1e-9)
    mean, sd = marginals.moments(level, scale.marks)
    means = np.where(np.isnan(history.mean), mean, history.mean)
    sds = np.where(history.sd > 0, history.sd, np.hypot(sd, scale.span / 100))
    return means, float(np.median(means)), float(np.median(sds))
