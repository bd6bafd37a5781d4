"""The log posterior of the shared parameters, and each effect given them."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import pandas as pd

from collegium.arrays import Floats, Ints
from collegium.league.model.beliefs import Belief
from collegium.league.model.likelihoods import Likelihood
from collegium.league.model.quadrature import LogDensity, Quadrature, integrate

COEFFICIENT_SD = 2.5
SCALE_SDS = np.array([1.0, 0.5, 0.5])  # σ, ω, δ
FLAT = 1e8
COARSE = 15
MOST_CELLS = 2_000_000  # of [point, row] at a time


@dataclass(frozen=True)
class Year:
    time: float
    units: Ints  # [institution] those with results this year, in rising order
    rows: Likelihood  # sorted by institution
    owner: Ints  # [row] counting along `units`
    intake: Floats  # [institution, covariate] the mean of x
    within: Floats  # [row, covariate] x less that mean

    @cached_property
    def distinct(self) -> tuple["Year", Ints]:
        """One of each set of institutions with the same data, and which one each is."""
        if len(self.owner) > len(self.units):
            return self, np.arange(len(self.units))
        data = np.column_stack([*self.rows.columns.values(), self.intake])
        first, copy = distinct_rows(data)
        order = np.arange(len(first))
        rows, intake = self.rows.take(first), self.intake[first]
        return Year(self.time, self.units[first], rows, order, intake, self.within[first]), copy

    @cached_property
    def sizes(self) -> Floats:
        """[institution]"""
        return np.bincount(self.owner, self.rows.size).astype(float)

    @cached_property
    def observed(self) -> Floats:
        """[institution]"""
        return np.bincount(self.owner, self.rows.size * self.rows.observed) / self.sizes

    @property
    def unadjusted(self) -> "Year":
        return replace(self, intake=self.intake[:, :0], within=self.within[:, :0])

    def log_likelihood(self, level: float, shared: "Parameters") -> LogDensity:
        """As a function of each institution's effect."""
        base = level + self.intake @ shared.slopes
        offsets = base[self.owner] + self.within @ shared.slopes
        several = len(self.owner) > len(self.units)
        starts = np.flatnonzero(np.diff(self.owner, prepend=-1)) if several else self.owner

        def of_some(u: Floats) -> Floats:
            if not several:
                return self.rows.log_density(u + offsets, shared.extra)
            by_row = self.rows.log_density(u[:, self.owner] + offsets, shared.extra)
            return np.add.reduceat(by_row, starts, axis=1)

        step = max(MOST_CELLS // len(self.owner), 1)
        return lambda u: np.vstack([of_some(u[k : k + step]) for k in range(0, len(u), step)])


class Parameters(NamedTuple):
    sigma: float
    omega: float
    delta: float
    levels: Floats  # μ_t
    slopes: Floats  # β
    extra: Floats

    @property
    def spread(self) -> float:
        """The sd of u."""
        return float(np.hypot(self.sigma, self.omega))

    def later(self, belief: Belief, years: float) -> Belief:
        return belief.later(np.exp(-(self.delta**2) * years), self.sigma, self.omega)


class Filtered(NamedTuple):
    """The last year's distinct institutions, given the shared parameters."""

    effects: Quadrature  # of u
    before: Belief  # without that year's results

    @property
    def after(self) -> Belief:
        return self.before.given(*self.effects.moments())


@dataclass(frozen=True)
class Model:
    years: list[Year]
    n_units: int
    pooled: bool = True
    base: int = -2  # the year that change is measured from
    _modes: dict[int, Floats] = field(default_factory=dict)  # where to start the next search

    @property
    def n_scales(self) -> int:
        return 0 if not self.pooled else 1 if len(self.years) == 1 else 3

    @property
    def n_coefficients(self) -> int:
        return len(self.years) + self.years[0].intake.shape[1] if self.pooled else 0

    @cached_property
    def latest(self) -> tuple[Year, Ints, Ints]:
        """The last year's distinct institutions, which of them each one is, and the first like
        each. With no history, the same data gives the same posterior."""
        last = self.years[-1]
        year, copy = last.distinct if len(self.years) == 1 else (last, np.arange(len(last.units)))
        return year, copy, np.unique(copy, return_index=True)[1]

    def start(self) -> Floats:
        """The shared parameters as one vector. Scales appear as their square roots, on which
        the posterior is nearly normal even where it reaches down to zero."""
        levels, extras = zip(*(year.rows.start() for year in self.years), strict=True)
        coefficients = np.append(levels, np.zeros(self.years[0].intake.shape[1]))
        roots = np.sqrt(SCALE_SDS / 2)[: self.n_scales]
        return np.concatenate([roots, coefficients[: self.n_coefficients], np.mean(extras, axis=0)])

    def unpack(self, vector: Floats) -> Parameters:
        roots, coefficients, extra = np.split(
            vector, np.cumsum([self.n_scales, self.n_coefficients])
        )
        if not self.pooled:
            return Parameters(FLAT**0.5, 0.0, 0.0, np.zeros(1), coefficients, extra)
        sigma, omega, delta = np.append(roots**2, [0, 0])[:3]
        count = len(self.years)
        return Parameters(sigma, omega, delta, coefficients[:count], coefficients[count:], extra)

    def log_posterior(self, vectors: Floats) -> Floats:
        return np.array([self._log_posterior(one) for one in vectors], float)

    def _log_posterior(self, vector: Floats) -> float:
        roots, shared = vector[: self.n_scales], self.unpack(vector)
        if (roots < 1e-3).any() or np.abs(vector).max(initial=0) > 30:
            return -np.inf
        prior = (np.log(roots) - 0.5 * (roots**2 / SCALE_SDS[: self.n_scales]) ** 2).sum()
        prior -= 0.5 * (np.append(shared.levels, shared.slopes) ** 2).sum() / COEFFICIENT_SD**2
        prior += self.years[0].rows.log_prior(shared.extra)
        (before, log_evidence), (year, copy, _) = self.earlier(shared), self.latest
        latest = self._update(-1, year, shared, before, COARSE)[1]
        return float(prior + log_evidence + latest[copy].sum())

    def earlier(self, shared: Parameters) -> tuple[Belief, float]:
        """Of the last year's distinct institutions before its results, and the earlier evidence."""
        belief, log_evidence = shared.later(Belief.first(self.n_units, shared.sigma), 0), 0.0
        for t, (year, following) in enumerate(pairwise(self.years)):
            own = belief.take(year.units)
            effects, evidence = self._update(t, year, shared, own, COARSE)
            own = own.given(*effects.moments())
            belief.mean[:, year.units], belief.covariance[..., year.units] = own
            belief = belief.remembered() if t == self.base % len(self.years) else belief
            belief = shared.later(belief, following.time - year.time)
            log_evidence += evidence.sum()
        return belief.take(self.latest[0].units), log_evidence

    def condition(self, shared: Parameters, points: int) -> Filtered:
        before = self.earlier(shared)[0]
        return Filtered(self._update(-1, self.latest[0], shared, before, points)[0], before)

    def _update(
        self, t: int, year: Year, shared: Parameters, before: Belief, points: int
    ) -> tuple[Quadrature, Floats]:
        """The effects in one year, and the log evidence of each institution's results."""
        (mean, var), log_likelihood = before.now, year.log_likelihood(shared.levels[t], shared)

        def log_density(u: Floats) -> Floats:
            prior = -0.5 / var * (u - mean) ** 2 if self.pooled else year.rows.log_flat(u)
            return log_likelihood(u) + prior

        effects = integrate(log_density, self._modes.get(t, mean), var, points)
        self._modes[t] = effects.mode
        return effects, effects.log_total - np.log(var) / 2


def distinct_rows(table: Floats) -> tuple[Ints, Ints]:
    """The first of each set of equal rows, and the set that each row is in."""
    frame = pd.DataFrame(table)
    group = frame.groupby(list(frame.columns)).ngroup().to_numpy().astype(np.int64)
    return np.unique(group, return_index=True)[1], group
