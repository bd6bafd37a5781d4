"""What marks have beyond a mean and an sd: a low tail, and heaps.

    P(mark) = (1 − ε) core(mark) + ε tail(mark)

The core is a row's tilt of weights that all papers share, one for each bin of marks. The tail is
for disasters: it falls evenly from the bottom of the scale to the usual mark, under the same
weights. The odds of ε are in proportion to the core's variance, so a narrow paper stays narrow.
Each subject, and then each paper, multiplies each bin by a factor of its own. Weights and factors
have gamma priors, whose strength is estimated (Clayton and Kaldor 1987).
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from scipy import special

from collegium.arrays import Floats, Ints
from collegium.grades.model.marginals import Scale

USUAL_TAIL = 0.15  # what the tail adds to the variance, before any data: worth one disaster
STRENGTHS = np.geomspace(0.25, 4096, 15)
MOST_STUDENTS, USUAL_MOST, ENOUGH_ROWS = (30, 100, 300, 1000, np.inf), 100, 4
BINS, MOST_HEAPS = 20, 12


class Shape(NamedTuple):
    bins: Ints  # [bin] the first mark of each
    weights: Floats  # [bin]
    wedge: Floats  # [mark] the tail before the weights
    odds: float  # of ε, for each unit of the core's variance
    usual_odds: float

    @classmethod
    def first(cls, bins: Ints, marks: Floats, usual: float, has_tail: bool) -> "Shape":
        wedge = (usual - marks).clip(0) + 1e-4 * np.ptp(marks)
        odds = has_tail * USUAL_TAIL / float(np.average((marks - usual) ** 2, weights=wedge))
        return cls(bins, np.ones(len(bins)), wedge, odds, odds)

    def by_mark(self, by_bin: Floats) -> Floats:
        return by_bin.repeat(np.diff(self.bins, append=len(self.wedge)), axis=-1)

    def by_bin(self, by_mark: Floats) -> Floats:
        return np.add.reduceat(by_mark, self.bins, axis=-1)

    def mixed(self, core: Floats, sd: Floats) -> tuple[Floats, Floats]:
        """[row, mark] the chances, and the core's part of them."""
        tail, odds = self.wedge * self.by_mark(self.weights), self.odds * sd[:, None] ** 2
        own = core / (1 + odds)
        return own + odds / (1 + odds) * (tail / tail.sum()), own

    def updated(self, found: Floats, mass: Floats, score: float, information: float) -> "Shape":
        """A step of Fisher scoring for the log odds, and one of EM for the weights, from the
        students `found` at each [row, mark]."""
        prior = self.odds / self.usual_odds
        step = np.clip((score + 1 - prior) / (information + max(prior, 1)), -1, 1)
        expected = self.by_bin(found.sum(axis=1) @ mass) / self.weights
        counts = self.by_bin(found.sum(axis=0))
        strength = _likeliest_strength(counts, expected)
        weights = (counts + strength) / (expected + strength)
        return self._replace(weights=weights, odds=self.odds * float(np.exp(step)))


def _likeliest_strength(found: Floats, expected: Floats) -> float:
    """Of a gamma prior with mean 1 on Poisson rates: 1 over its variance's posterior mean."""
    logs = [
        (
            special.gammaln(found + k)
            - special.gammaln(k)
            + k * np.log(k)
            - (found + k) * np.log(expected + k)
        ).sum()
        for k in STRENGTHS
    ]
    return float(special.softmax(logs) @ (1 / STRENGTHS)) ** -1


def departures(found: Floats, expected: Floats, group: Ints) -> Floats:
    """[group, bin] factors, from the students `found` and `expected` in each [row, bin].

    A row has habits of its own, such as one year's markers. So however large it is, it counts for
    at most some number of students. That number, and the prior's strength, are those that best
    predict each row from the others of its group.
    """
    sizes, repeated = found.sum(axis=1, keepdims=True), np.bincount(group)[group] > 1

    def discounted(most: float) -> list[Floats]:
        return [one / (1 + sizes / most) for one in (found, expected)]

    def log_scores(most: float) -> Iterator[tuple[float, float, float]]:
        top, bottom = ((totals(one, group)[group] - one)[repeated] for one in discounted(most))
        for strength in STRENGTHS:
            mass = expected[repeated] * (top + strength) / (bottom + strength) + 1e-12
            mass /= mass.sum(axis=1, keepdims=True)
            yield float(np.vdot(found[repeated], np.log(mass))), most, strength

    if repeated.sum() >= ENOUGH_ROWS:
        _, most, strength = max(one for most in MOST_STUDENTS for one in log_scores(most))
    else:
        most, strength = USUAL_MOST, _likeliest_strength(found, expected)
    top, bottom = (totals(one, group) for one in discounted(most))
    return (top + strength) / (bottom + strength)


def totals(by_row: Floats, group: Ints) -> Floats:
    return np.column_stack([np.bincount(group, column) for column in by_row.T])


def even_bins(scale: Scale) -> Ints:
    """The first mark of each. With letters, each distinct one is a bin."""
    if scale.letters:
        return np.unique(scale.nearest(scale.marks))
    starts = scale.lowest + scale.span * np.arange(BINS) / BINS
    return np.unique(np.searchsorted(scale.marks, starts - 1e-9))


def bins_with_heaps(counts: Floats, scale: Scale) -> Ints:
    """Even bins, with one of its own for each mark that is far commoner than those beside it."""
    padded = np.pad(counts, 1, mode="reflect")
    beside = np.maximum(padded[:-2], padded[2:])
    surprise = (counts - 1.5 * beside) / np.sqrt(beside + 1)
    heaps = np.argsort(-surprise, kind="stable")[:MOST_HEAPS]
    heaps = heaps[(surprise[heaps] > 4) & (not scale.letters)]
    starts = np.concatenate([even_bins(scale), heaps, heaps + 1])
    return np.unique(starts[starts < len(counts)])
