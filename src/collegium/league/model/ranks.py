"""The distribution of each institution's rank, with no draws.

Given the shared parameters and its own value x, an institution's rank is one more than the
number of others above x: a Poisson-binomial count. Small tables get that distribution exactly,
and large ones its normal approximation. Both then average over x and the shared parameters.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from collegium.arrays import Floats, Ints, lowest_whole

MOST_EXACT = 50
LEVELS = (0.05, 0.16, 0.84, 0.95)
BATCH = 60_000  # cells at a time, to stay in the cache


class Marginals(NamedTuple):
    """Independent distributions, each uniform between its edges. Higher is better."""

    edges: Floats  # [edge, institution]
    above: Floats  # [edge, institution] the chance of a higher value

    @classmethod
    def from_points(cls, points: Floats, mass: Floats) -> "Marginals":
        """Spread each point's mass over a cell, less the variance that spreading would add."""
        middle = (points[1:] + points[:-1]) / 2
        edges = np.vstack([2 * points[0] - middle[0], middle, 2 * points[-1] - middle[-1]])
        flow = np.diff(mass, axis=0) / 24
        above = (1 - mass.cumsum(axis=0)[:-1] + flow).clip(0, 1)
        above = np.minimum.accumulate(above, axis=0)
        return cls(edges, np.vstack([np.ones_like(mass[0]), above, np.zeros_like(mass[0])]))

    def take(self, units: Ints) -> "Marginals":
        return Marginals(self.edges[:, units], self.above[:, units])

    def on_one_grid(self) -> tuple[Floats, Floats]:
        """[institution, cell] the chance of each common cell, and of being above its middle."""
        knots = np.sort(self.edges, axis=None)
        knots = np.append(knots[:: min(max(len(knots) // 200, 1), 6)], knots[-1])
        above = np.array(
            [np.interp(knots, *one) for one in zip(self.edges.T, self.above.T, strict=True)]
        )
        return -np.diff(above), (above[:, 1:] + above[:, :-1]) / 2


class Ranks(NamedTuple):
    mean: Floats  # [institution]
    quantiles: Ints  # [level, institution] at LEVELS
    within: Floats  # [cutoff, institution] the chance of that rank or better


def summarise(
    marginals: Sequence[Marginals], units: Ints, weights: Floats, cutoffs: Sequence[int]
) -> Ranks:
    """Among these `units`, which repeat where institutions have the same data."""
    if len(units) > MOST_EXACT:
        distinct, copy, copies = np.unique(units, return_inverse=True, return_counts=True)
        found = approximate([one.take(distinct) for one in marginals], copies, weights, cutoffs)
        return Ranks._make(part[..., copy] for part in found)
    chances = np.tensordot(weights, [exact(one.take(units)) for one in marginals], 1)
    running = chances.cumsum(axis=1)
    quantiles = [(running < level).sum(axis=1) + 1 for level in LEVELS]
    mean = chances @ np.arange(1, len(chances) + 1)
    return Ranks(mean, np.array(quantiles), running[:, np.array(cutoffs) - 1].T.clip(0, 1))


def exact(marginals: Marginals) -> Floats:
    """[institution, rank] chances, from the count's characteristic function."""
    mass, above = marginals.on_one_grid()
    count = len(mass)
    period = count | 1  # an odd period keeps every factor off zero, so one can be divided out
    factors = 1 + above[:, :, None] * np.expm1(-2j * np.pi * np.arange(period // 2 + 1) / period)
    others = factors.prod(axis=0) / factors
    chances = np.fft.irfft((mass[:, None] @ others)[:, 0], period)
    return np.asarray(chances[:, :count].clip(0))


def beats(marginals: Sequence[Marginals], weights: Floats) -> Floats:
    """[a, b] the chance that a is better than b."""
    grids = (one.on_one_grid() for one in marginals)
    chances = sum(w * mass @ (1 - above).T for w, (mass, above) in zip(weights, grids, strict=True))
    return np.asarray(chances).clip(0, 1)


def approximate(
    marginals: Sequence[Marginals], copies: Ints, weights: Floats, cutoffs: Sequence[int]
) -> Ranks:
    """Each rank is a mixture of normals: one for each of its own cells at each node."""
    parts = [
        _components(one, copies, weight) for one, weight in zip(marginals, weights, strict=True)
    ]
    mass, mean, sd = (np.vstack(part) for part in zip(*parts, strict=True))
    count = int(copies.sum())
    batches = np.array_split(np.arange(len(copies)), -(-mass.size // BATCH))
    found = [_mixture(mass[:, b], mean[:, b], sd[:, b], count, cutoffs) for b in batches if len(b)]
    return Ranks(*(np.hstack(part) for part in zip(*found, strict=True)))


def _components(marginals: Marginals, copies: Ints, weight: float) -> tuple[Floats, Floats, Floats]:
    edges, above = marginals
    order = np.argsort(edges, axis=None)
    gaps, widths = np.diff(edges.ravel()[order]), np.diff(edges, axis=0)

    def others(own: Floats) -> Floats:
        """At every edge, the sum over the other institutions of a piecewise linear function."""
        kinks = np.diff(np.diff(own, axis=0) * copies / widths, axis=0, prepend=0, append=0)
        total = np.empty(edges.size)
        total[order] = np.append(0, (kinks.ravel()[order].cumsum()[:-1] * gaps).cumsum())
        return np.asarray(own[0] @ copies + total.reshape(edges.shape) - own)

    rank, var = 1 + others(above), others(above * (1 - above)).clip(0)
    cell_var = (var[1:] + var[:-1]) / 2 + np.diff(rank, axis=0) ** 2 / 12
    parts = -weight * np.diff(above, axis=0), (rank[1:] + rank[:-1]) / 2, np.sqrt(cell_var + 1e-4)
    mass, mean, sd = (part.astype(np.float32) for part in parts)
    return mass, mean, sd


def _mixture(mass: Floats, mean: Floats, sd: Floats, count: int, cutoffs: Sequence[int]) -> Ranks:
    def within(rank: Floats) -> Floats:
        z = ((rank + 0.5).astype(np.float32) - mean) / sd
        # Φ(z) to within 0.0002, in a form that NumPy vectorises.
        return np.asarray(0.5 + 0.5 * (mass * np.tanh(z * (0.7979 + 0.03568 * z * z))).sum(axis=0))

    first, last = np.ones(mass.shape[1]), np.full(mass.shape[1], float(count))
    quantiles = [lowest_whole(lambda r: within(r) >= level, first, last) for level in LEVELS]  # noqa: B023
    chances = [first if k >= count else within(k * first).clip(0, 1) for k in cutoffs]
    expected = (mass * mean).sum(axis=0, dtype=float) / mass.sum(axis=0, dtype=float)
    return Ranks(expected, np.array(quantiles, np.int64), np.array(chances, float))


def tiers(lows: Ints, highs: Ints) -> list[int]:
    """Going down the table, a tier lasts while all its 68% rank intervals share a place."""
    found, tier, first, last = [], 1, lows[0], highs[0]
    for low, high in zip(lows.tolist(), highs.tolist(), strict=True):
        first, last = max(first, low), min(last, high)
        if first > last:
            tier, first, last = tier + 1, low, high
        found.append(tier)
    return found
