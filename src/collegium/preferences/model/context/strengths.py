"""The Plackett-Luce model: each choice is in proportion to the strengths of the items left.

Strengths have a gamma prior about exp(attributes · β), so that a rarely chosen item borrows from
similar ones. Given each item's exposure, which is the sum of 1 / (strength left) over the choices
at which it was on offer, its count is Poisson (Caron and Doucet 2012).
"""

from typing import NamedTuple

import numpy as np
from scipy import optimize, special

from collegium.arrays import Floats, Ints, Sparse
from collegium.preferences.model.context.network import Network, Sample

MOST_ROUNDS = 200
PRIOR_ROUNDS = (2, 6)
WANTED = 3  # times the average item's count, at which the prior has half its pull


class Strengths(NamedTuple):
    mean: Floats  # [item] they sum to 1
    shape: Floats  # [item] of the gamma posterior

    def quantile(self, share: float) -> Floats:
        return np.asarray(self.mean * special.gammaincinv(self.shape, share) / self.shape)

    def network(self, features: int) -> Network:
        logs = np.log(self.mean * len(self.mean)).astype(np.float32)
        empty = (np.zeros((rows, 0), np.float32) for rows in (len(logs), len(logs), 1, features))
        return Network._make([*empty, np.column_stack([logs, logs])])


def fit(sample: Sample, attributes: Sparse) -> Strengths:
    listed, n_items = sample.choices >= 0, attributes.shape[0]
    items = sample.choices[listed].astype(np.intp)
    counts = np.bincount(items, minlength=n_items)
    strength, shape, centre = (counts + 1) / (counts + 1).sum(), 1.0, np.full(n_items, 1 / n_items)
    for done in range(MOST_ROUNDS):
        inverse = listed / _left(strength, sample)
        # An item is on offer at every choice, except those after it in its own list.
        after = inverse.sum(axis=1, keepdims=True) - inverse.cumsum(axis=1)
        exposure = (inverse.sum() - np.bincount(items, after[listed], n_items)).clip(1e-9)
        if done in PRIOR_ROUNDS:
            shape, centre = _prior(counts, exposure, attributes)
        before, strength = strength, (shape + counts) / (shape / centre + exposure)
        strength /= strength.sum()
        if done > PRIOR_ROUNDS[-1] and np.abs(np.log(strength / before)).max() < 1e-4:
            break
    return Strengths(strength, shape + counts)


def smooth(counts: Ints, size: int, exposure: Floats, attributes: Sparse) -> tuple[Floats, Floats]:
    """What each count out of `size` would be on average in another such cohort, and how many
    choices the prior adds to it. A binomial count says more than a Poisson one, by 1 / (1 − p)."""
    weight = (size + 1) / (size + 0.5 - counts)
    shape, centre = _prior(counts * weight, exposure * weight, attributes)
    mean = exposure * (shape + counts * weight) / (shape / centre + exposure * weight)
    # A gamma's tail is too thin for the most wanted items, so its pull fades as they rise above
    # the rest (Efron and Morris 1972). The rare ones make the total right.
    pull = 1 / (1 + (mean / (WANTED * mean.mean())) ** 4)
    mean = (1 - pull) * counts + pull * mean * (pull @ counts) / (pull @ mean)
    return mean.clip(max=size * (size + 0.5) / (size + 1)), pull * shape / weight


def _left(strength: Floats, sample: Sample) -> Floats:
    """[list, rank] the strength still on offer."""
    chosen = np.append(strength, 0)[sample.choices]
    return np.asarray((1 - chosen.cumsum(axis=1) + chosen).clip(1e-14))


def _prior(counts: Ints | Floats, exposure: Floats, attributes: Sparse) -> tuple[float, Floats]:
    """The likeliest shape and centres, under the negative binomial, with β ~ Normal(0, 0.5²)."""
    n_items, level = len(counts), np.log(counts.sum() / exposure.sum())

    def centres(values: Floats) -> Floats:
        return np.asarray(np.exp((level + values[1] + attributes @ values[2:]).clip(-60, 60)))

    def loss(values: Floats) -> tuple[float, Floats]:
        shape, mean, beta = np.exp(values[0]), centres(values) * exposure, values[2:]
        odds = np.log(shape / (shape + mean))
        likelihood = special.gammaln(counts + shape) - special.gammaln(shape) + shape * odds
        likelihood += counts * np.log(mean / (shape + mean))
        by_mean = shape * (counts - mean) / (shape + mean)
        by_shape = special.digamma(counts + shape) - special.digamma(shape) + odds - by_mean / shape
        slope = [shape * by_shape.sum() - values[0] / 4, by_mean.sum()]
        value = likelihood.sum() - 2 * beta @ beta - values[0] ** 2 / 8
        return -value / n_items, -np.append(slope, attributes.T @ by_mean - 4 * beta) / n_items

    start = np.zeros(2 + attributes.shape[1])
    bounds = [(-4, 8), *[(-30, 30)] * (len(start) - 1)]
    best = optimize.minimize(loss, start, jac=True, method="L-BFGS-B", bounds=bounds).x
    return float(np.exp(best[0])), centres(best)
