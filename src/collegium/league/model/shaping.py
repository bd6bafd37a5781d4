"""Learn the population's shape, and give each institution its posterior under it.

The normal model is fitted first. It gives the years' levels, the slopes and the extras. It also
turns each institution's earlier years into a normal likelihood for this year's effect. Half of the
tail ignores that history, so that an institution can jump.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy import special

from collegium.arrays import Floats, Ints
from collegium.league.model import nodes, population
from collegium.league.model.beliefs import Belief
from collegium.league.model.hierarchy import Filtered, Model, Parameters, Year
from collegium.league.model.nodes import Nodes
from collegium.league.model.population import CELLS, EDGES, Evidence, Shape
from collegium.league.model.quadrature import LogDensity, Quadrature, interpolate_each, place

WIDER = 1.3  # than the population, so that the grid holds any likely shape
BEYOND = 10  # points on each side, for the tail
FAR = 2.0  # in η: how far the tail's grid reaches, as an sd, beyond three of the population's
SIZE_GROUPS = 12
MOST_LEARNT = 20_000  # institutions with different data
MOST_ZOOMS, DRAWS = 5, 512
# For up to so many institutions: the nodes, and the points of each one's core.
NODES = (30, 128), (100, 64), (300, 32), (5000, 8), (np.inf, 1)
POINTS = (300, 81), (50_000, 41), (np.inf, 25)


class Learnt(NamedTuple):
    sigma: float  # the sd of the core
    sigma_90: tuple[float, float]
    size_slope: tuple[float, float]  # what twice the size adds to the effect, and its error
    outliers: Floats  # [institution] the chance of being in the tail
    reliable: bool


@dataclass(frozen=True)
class Grid:
    """Points for each institution, in the effects of the normal model's centre."""

    points: Floats  # [point, institution]
    likelihood: Floats  # of the last year, up to a factor for each institution
    middle: float  # where z is 0
    unit: float  # and what 1 in z is

    @cached_property
    def z(self) -> Floats:
        return (self.points - self.middle) / self.unit

    @cached_property
    def weights(self) -> Floats:
        # Beside the gap between an outlier's two stretches of points, a cell has its usual width.
        nearest = np.pad(np.diff(self.z, axis=0), ((1, 1), (0, 0)), "edge")
        widths = np.minimum(np.gradient(self.z, axis=0), 3 * np.minimum(nearest[1:], nearest[:-1]))
        return np.asarray(self.likelihood * widths)

    @cached_property
    def tail(self) -> Floats:
        return population.tail(self.z, (3 + FAR / self.unit) / 2)


def fit(
    model: Model, centre: Parameters, normal: Nodes, widest: float
) -> tuple[list[Parameters], list[Filtered], Learnt]:
    """Nodes of equal weight. Each pairs one of the `normal` model's with one shape."""
    (year, copy, first), logs = model.latest, np.log(model.years[-1].sizes)
    size_unit = max(float(logs.std()), 0.5)  # sizes that hardly differ say nothing
    s = ((logs[first] - logs.mean()) / size_unit).clip(-3, 3)
    before = model.earlier(centre)[0]
    grid, evidence, drawn = _learn(year, centre, before, s, np.bincount(copy), widest)

    # Where the normal model's doubt matters to no institution, nor does the shape's.
    count = min(next(own for most, own in NODES if len(copy) <= most), 4 * len(normal.weights) - 3)
    shapes = drawn.points[drawn.evenly(count)]
    shapes += drawn.moments()[0] - shapes.mean(axis=0)  # or chance would tilt the table by size
    turns = normal.evenly(count)[np.argsort(np.arange(count) * 0.618 % 1)].tolist()
    others = {k: model.unpack(normal.points[k]) if count > 1 else centre for k in turns}
    beliefs = {k: model.earlier(own)[0] if count > 1 else before for k, own in others.items()}
    shared, latest, outliers = [], [], np.zeros(len(s))
    for vector, turn, mean in zip(shapes, turns, _moments(shapes, evidence)[0], strict=True):
        own, belief, shape = others[turn], beliefs[turn], Shape.of(vector)
        points = grid.points - year.intake @ (own.slopes - centre.slopes)
        drift, level = own.levels[-1] - centre.levels[-1], grid.middle + grid.unit * mean
        past, share = _history(points - drift, belief, own.spread), special.expit(shape.tail_odds)
        core = (1 - share) * past * shape.core((points - grid.middle) / grid.unit, s) * grid.weights
        jump = share / 2 * grid.tail * grid.weights
        mass = core + jump * (1 + past)
        total = mass.sum(axis=0)
        outliers += (1 - core.sum(axis=0) / total) / count
        # Effects are measured from this population's own mean.
        effects = Quadrature(points - level, mass / total, np.log(total), points[0])
        belief = Belief(belief.mean + drift - level, belief.covariance).loosened(
            jump.sum(axis=0) / total
        )
        shared.append(own._replace(levels=own.levels - drift + level))
        latest.append(Filtered(effects, belief))

    many = drawn.points[drawn.evenly(200)]
    _, sds, slopes = _moments(many, evidence) * grid.unit
    slopes *= np.log(2) / size_unit
    low, sigma, high = np.quantile(sds, [0.05, 0.5, 0.95]).tolist()
    size_slope = float(slopes.mean()), float(slopes.std())
    return (
        shared,
        latest,
        Learnt(sigma, (low, high), size_slope, outliers[copy], drawn.effective > 12),
    )


def _learn(
    year: Year, centre: Parameters, before: Belief, s: Floats, counts: Ints, unit: float
) -> tuple[Grid, Evidence, Nodes]:
    """Outliers stretch the normal model. The grid closes in until it suits the others."""
    log_likelihood, middle = year.log_likelihood(centre.levels[-1], centre), 0.0
    for _ in range(MOST_ZOOMS):
        grid = _grid(log_likelihood, before, centre.spread, middle, unit)
        evidence = _evidence(grid, _history(grid.points, before, centre.spread), s, counts)
        mode, covariance = nodes.laplace(evidence.log_posterior, population.START)
        drawn = nodes.importance_sample(evidence.log_posterior, mode, covariance, DRAWS)
        if drawn.effective < DRAWS / 8:  # the mode's curvature was a poor guide
            mode, measured = drawn.moments()
            wider = measured + 0.3 * covariance
            drawn = nodes.importance_sample(evidence.log_posterior, mode, wider, 4 * DRAWS)
        means, sds, _ = _moments(drawn.points[drawn.evenly(20)], evidence)
        if (reach := np.hypot(sds.max(), means.std())) > 0.45:
            break
        middle, unit = middle + unit * means.mean(), unit * reach
    return grid, evidence, drawn


def _history(u: Floats, before: Belief, spread: float) -> Floats:
    """The likelihood of the earlier years, over their evidence in the normal model."""
    mean, var = before.now
    if not mean.any():
        return np.ones(1)
    logs = (u / spread) ** 2 - (u - mean) ** 2 / var + np.log(spread**2 / var)
    return np.asarray(np.exp((logs / 2).clip(-200, 200)))


def _grid(
    log_likelihood: LogDensity, before: Belief, spread: float, middle: float, unit: float
) -> Grid:
    """It follows the posterior under a normal core, and goes on to cover that under the tail."""

    def under(mean: Floats, var: Floats, count: int) -> Floats:
        return place(lambda u: log_likelihood(u) - 0.5 * (u - mean) ** 2 / var, mean, var, count)[0]

    mean, var = before.now
    precision = (1 / var - spread**-2).clip(0) + (WIDER * unit) ** -2
    centre = (mean / var + middle / (WIDER * unit) ** 2) / precision
    core = under(centre, 1 / precision, next(own for most, own in POINTS if len(mean) <= most))
    _, low, *_, high, _ = under(0 * mean, np.full(len(mean), (3 * unit + FAR) ** 2), 11)
    steps = np.linspace(0, 1, BEYOND)[:, None]

    def beyond(end: Floats, gap: Floats, near: Floats, far: Floats) -> Floats:
        """Upwards from the core's `end`, where its points are a `gap` apart."""
        start = np.maximum(end + gap, near)
        length = np.maximum(far - start, BEYOND * gap / 4)
        return np.asarray(start + length * steps ** np.where(start > near, 1.5, 1))

    below = -beyond(-core[0], core[1] - core[0], -high, -low)[::-1]
    points = np.vstack([below, core, beyond(core[-1], core[-1] - core[-2], low, high)])
    logs = log_likelihood(points)
    return Grid(points, np.exp(np.maximum(logs - logs.max(axis=0), -200)), middle, unit)


def _evidence(grid: Grid, past: Floats, s: Floats, counts: Ints) -> Evidence:
    # Of very many, an even sample by size and result says all that is needed.
    order = np.lexsort((grid.z[len(grid.z) // 2], s))
    kept = order[:: -(-len(order) // MOST_LEARNT)]
    z, mass = grid.z[:, kept], (grid.weights * past)[:, kept]
    in_tail = (grid.weights * (1 + past) / 2 * grid.tail).sum(axis=0)[kept]
    edges = np.vstack([z[:1], (z[1:] + z[:-1]) / 2, z[-1:]])
    below = interpolate_each(EDGES[:, None], edges, np.vstack([0 * mass[0], mass.cumsum(axis=0)]))
    in_cells = np.diff(below, axis=0).clip(0) / (EDGES[1] - EDGES[0])

    s, weights = s[kept], counts[kept].astype(float)
    group = ((s - s[0]) / (np.ptp(s) + 1e-9) * SIZE_GROUPS).astype(int)
    each = np.split(np.arange(len(s)), np.flatnonzero(np.diff(group)) + 1)
    return Evidence(
        np.array([np.average(s[k], weights=weights[k]) for k in each]),
        [np.ascontiguousarray(in_cells[:, k]) for k in each],
        [in_tail[k] + 1e-300 for k in each],
        [weights[k] for k in each],
        grid.unit,
    )


def _moments(vectors: Floats, evidence: Evidence) -> Floats:
    """[(mean, sd, slope on s), shape] of the core, over all institutions."""
    shares = np.array([one.sum() for one in evidence.counts])
    shares /= shares.sum()
    mass, s = (
        Shape.of(vectors).on_cells(evidence.sizes)[0],
        evidence.sizes - shares @ evidence.sizes,
    )
    by_size = mass @ CELLS
    mean = by_size @ shares
    sd = np.sqrt((mass @ CELLS**2 @ shares - mean**2).clip(1e-12))
    return np.array([mean, sd, by_size @ (shares * s) / max(shares @ s**2, 1e-9)])
