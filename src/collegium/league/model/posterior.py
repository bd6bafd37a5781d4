"""Fit a model, and summarise the last year's institutions."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from typing import NamedTuple

import numpy as np
from scipy import special

from collegium.arrays import Floats, Ints
from collegium.league.model import nodes, ranks, shaping
from collegium.league.model.beliefs import NOW, THEN
from collegium.league.model.hierarchy import Filtered, Model, Parameters
from collegium.league.model.quadrature import interpolate_each
from collegium.league.model.ranks import Marginals
from collegium.league.model.shaping import Learnt

FINE = 41
TYPICAL_SHIFT = 0.15  # between years, in η: it counts as one shift already seen


class Summary(NamedTuple):
    mean: Floats
    low: Floats  # the 90% interval
    high: Floats


@dataclass(frozen=True)
class Posterior:
    model: Model
    sign: int  # -1 if lower is better
    centre: Parameters  # the posterior mean
    slope_sds: Floats
    sigma: float
    sigma_90: tuple[float, float]
    reliable: bool
    weights: Floats  # [node]
    shared: list[Parameters]  # [node]
    latest: list[Filtered]  # [node]
    learnt: Learnt | None = None  # of the population, if it is not normal

    @property
    def copy(self) -> Ints:
        """[institution] which of the distinct ones it is."""
        return self.model.latest[1]

    @cached_property
    def marginals(self) -> list[Marginals]:
        grids = (one.effects for one in self.latest)
        sign = self.sign
        return [Marginals.from_points(sign * g.points[::sign], g.mass[::sign]) for g in grids]

    def effects(self) -> Summary:
        scale = self.model.years[0].rows.scale
        return self._summary([scale * one.effects.points for one in self.latest])

    def estimates(self) -> Summary:
        """The long-run result at the average intake."""
        rows, pairs = self.model.years[0].rows, zip(self.shared, self.latest, strict=True)
        return self._summary(
            [rows.expected(at.levels[-1] + one.effects.points, at.extra) for at, one in pairs]
        )

    def next_year(self, size: Floats) -> tuple[Floats, Floats]:
        """A 90% interval for next year's observed result, with the same size and intake.

        The common shift is expected to move as much as it has between the years so far.
        """
        years = self.model.years
        gaps = np.diff([year.time for year in years])
        means, variances = [], []
        for shared, one in zip(self.shared, self.latest, strict=True):
            mean, var = shared.later(one.after, gaps.min()).now
            steps = np.append(np.diff(shared.levels) ** 2 * gaps.min() / gaps, TYPICAL_SHIFT**2)
            shift_var = steps.mean() * (1 + 2 / len(steps))  # few shifts say little of their size
            means.append(mean + shared.levels[-1] + years[-1].intake @ shared.slopes)
            variances.append(var + shift_var)
        mean = self.weights @ means
        var = self.weights @ (variances + (means - mean) ** 2)
        quantile = partial(years[-1].rows.quantile, mean=mean, var=var, size=size)
        return quantile(0.05, extra=self.centre.extra), quantile(0.95, extra=self.centre.extra)

    def changes(self) -> tuple[Summary, Summary, Floats]:
        """Since the base year: in the effect; in the result, had the common level been this year's
        all along; and the chance that it is for the better."""
        after, rows = [one.after for one in self.latest], self.model.years[0].rows
        contrast = np.eye(3)[NOW] - np.eye(3)[THEN]
        means = np.array([contrast @ one.mean for one in after])
        variances = np.array([contrast @ (contrast @ one.covariance) for one in after]).clip(1e-12)
        mean = self.weights @ means
        margin = 1.645 * np.sqrt(self.weights @ (variances + (means - mean) ** 2))
        halfway = self.weights @ [
            at.levels[-1] + (one.mean[NOW] + one.mean[THEN]) / 2
            for at, one in zip(self.shared, after, strict=True)
        ]
        ends = np.array([mean, mean - margin, mean + margin])
        now, then = (
            rows.expected(halfway + side * ends / 2, self.centre.extra) for side in (1, -1)
        )
        better = self.weights @ special.ndtr(self.sign * means / np.sqrt(variances))
        return Summary(*rows.scale * ends), Summary(*now - then), better

    def chance_share(self, size: Floats, raw_variance: float) -> float:
        """The mean sampling variance, over the variance of the raw results."""
        node, rows = int(self.weights.argmax()), self.model.years[-1].rows
        shared, effects = self.shared[node], self.latest[node].effects
        variance = rows.variance(shared.levels[-1] + effects.moments()[0][self.copy], shared.extra)
        sampling_variance = float((variance / size).mean())
        return sampling_variance / max(raw_variance, sampling_variance)

    def ranks(self, cutoffs: list[int], among: Ints | slice = slice(None)) -> ranks.Ranks:
        return ranks.summarise(self.marginals, self.copy[among], self.weights, cutoffs)

    def beats(self, units: Ints) -> Floats:
        return ranks.beats([one.take(self.copy[units]) for one in self.marginals], self.weights)

    def quantiles(self, scores: Floats) -> Floats:
        """[score, institution] of how good each is, less the doubt that all share. The normal
        `scores` are symmetric about 0."""
        each = [one.effects.points - one.effects.moments()[0].mean() for one in self.latest]
        return self.sign * self._quantiles(each, scores)[:: self.sign]

    def _summary(self, values: Sequence[Floats]) -> Summary:
        """`values` is [node][point, institution], rising with the effect."""
        pairs = zip(self.latest, values, strict=True)
        mean = self.weights @ [(one.effects.mass * own).sum(axis=0) for one, own in pairs]
        return Summary(mean[self.copy], *self._quantiles(values, special.ndtri([0.05, 0.95])))

    def _quantiles(self, values: Sequence[Floats], wanted: Floats) -> Floats:
        """At these normal scores, in which a posterior's values are nearly straight."""

        def scores(below: Floats) -> Floats:
            return np.asarray(special.ndtri(below.clip(1e-12, 1 - 1e-12)))

        masses = (one.effects.mass for one in self.latest)
        each = [scores(mass.cumsum(axis=0) - mass / 2) for mass in masses]
        common, found = np.tensordot(self.weights, values, 1), each[0]
        if len(each) > 1:
            below = [
                special.ndtr(interpolate_each(common, *own))
                for own in zip(values, each, strict=True)
            ]
            found = scores(np.tensordot(self.weights, below, 1))
        return interpolate_each(wanted[:, None], found, common)[:, self.copy]


def fit(model: Model, lower_is_better: bool = False, shaped: bool = False) -> Posterior:
    mode, covariance = nodes.laplace(model.log_posterior, model.start())
    count = _node_count(model, mode, covariance)
    found = nodes.importance_sample(model.log_posterior, mode, covariance, count)
    if count >= 64:
        mode, covariance = found.moments()
    sds = np.sqrt(covariance.diagonal())
    low, high = (
        (mode[0] + np.array([-1.645, 1.645]) * sds[0]).clip(0) ** 2 if model.pooled else (0, 0)
    )
    shared, centre = [model.unpack(point) for point in found.points], model.unpack(mode)
    reliable = count == 1 or found.effective >= min(count / 4, 12)
    common = model, -1 if lower_is_better else 1, centre, model.unpack(sds).slopes
    if not shaped:
        latest = [model.condition(one, FINE) for one in shared]
        spread = centre.sigma, (float(low), float(high))
        return Posterior(*common, *spread, reliable, found.weights, shared, latest)
    widest = math.hypot(centre.omega, (mode[0] + 0.5 * sds[0]) ** 2, model.unpack(sds).levels[-1])
    shared, latest, learnt = shaping.fit(model, centre, found, widest)
    weights, reliable = np.full(len(shared), 1 / len(shared)), reliable and learnt.reliable
    return Posterior(
        *common, learnt.sigma, learnt.sigma_90, reliable, weights, shared, latest, learnt
    )


def _node_count(model: Model, mode: Floats, covariance: Floats) -> int:
    """The more institutions, the less the shared parameters' uncertainty matters to any one."""
    units, parameters = len(model.years[-1].units), len(mode)
    sharp = not model.pooled or covariance[0, 0] ** 0.5 < 0.025 * mode[0]
    if not parameters or units > 50_000 or (sharp and units >= 400 * parameters):
        return 1
    wanted = 256 if units <= 30 else 128 if units <= 100 else 32 if units <= 1000 else 8
    return max(wanted, 4 * parameters if units <= 5000 else 2 * parameters + 2)
