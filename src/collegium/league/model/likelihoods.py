"""What each kind of result says about η, an institution's value on the model's own scale.

A likelihood holds some rows of data. η has the shape [point, row], and `extra` holds the
parameters that all rows share, such as cutpoints. Constant factors are left out.
"""

from abc import ABC, abstractmethod
from dataclasses import dataclass, replace
from typing import ClassVar, Self

import numpy as np
from scipy import special

from collegium.arrays import Flags, Floats, Ints, lowest_whole


@dataclass(frozen=True)
class Likelihood(ABC):
    size: Floats  # [row] students, or the precision of an estimate

    unit: ClassVar[str]  # of the effect

    @property
    def columns(self) -> dict[str, Floats]:
        return {name: value for name, value in vars(self).items() if isinstance(value, np.ndarray)}

    def take(self, rows: Ints | Flags) -> Self:
        return replace(self, **{name: values[rows] for name, values in self.columns.items()})

    def add(self, group: Ints) -> Self:
        """One row for each group."""
        return replace(self, **{name: sums(group, values) for name, values in self.columns.items()})

    @property
    @abstractmethod
    def observed(self) -> Floats:
        """[row] the raw result."""

    @abstractmethod
    def log_density(self, eta: Floats, extra: Floats) -> Floats: ...

    @abstractmethod
    def expected(self, eta: Floats, extra: Floats) -> Floats:
        """The result in the long run, in the user's units."""

    @abstractmethod
    def variance(self, eta: Floats, extra: Floats) -> Floats:
        """That of an observed result, times its size."""

    @property
    def rounding(self) -> Floats:
        """[row] the variance that a band leaves in the raw result, times the size squared."""
        return np.zeros(len(self.size))

    def start(self) -> tuple[float, Floats]:
        """A rough overall η, and rough extras."""
        return 0.0, np.empty(0)

    def log_prior(self, extra: Floats) -> float:
        return 0.0

    def log_flat(self, eta: Floats) -> Floats | float:
        """The independent model's prior on η."""
        return 0.0

    @property
    def scale(self) -> float:
        """What one unit of η is in the effect's units."""
        return 1.0

    def quantile(
        self, level: float, mean: Floats, var: Floats, size: Floats, extra: Floats
    ) -> Floats:
        """Of the result that a cohort of this size would show, if η ~ Normal(mean, var)."""
        slope = (self.expected(mean + 1e-3, extra) - self.expected(mean - 1e-3, extra)) / 2e-3
        noise = self.variance(mean, extra) / (size * slope**2)
        return self.expected(mean + special.ndtri(level) * np.sqrt(var + noise), extra)


def sums(group: Ints, values: Floats) -> Floats:
    totals = np.zeros((group.max() + 1, *values.shape[1:]))
    np.add.at(totals, group, values)
    return totals


def softplus(x: Floats) -> Floats:
    """log(1 + e^x). This form is several times faster than `np.logaddexp`."""
    return np.asarray(np.maximum(x, 0) + np.log(1 + np.exp(-np.abs(x))))


@dataclass(frozen=True)
class Binomial(Likelihood):
    """Between `fewest` and `most` successes, each with the chance logistic(η)."""

    fewest: Floats
    most: Floats

    unit = "log odds"

    @property
    def observed(self) -> Floats:
        return (self.fewest + self.most) / (2 * self.size)

    @property
    def exact(self) -> Flags:
        return np.asarray(self.fewest == self.most)

    @property
    def rounding(self) -> Floats:
        return ((self.most - self.fewest + 1) ** 2 - 1) / 12

    def add(self, group: Ints) -> Self:
        """The doubts of several bands partly cancel. Their sum gets one band with that variance."""
        size, twice = sums(group, self.size), sums(group, self.fewest + self.most)
        width = np.sqrt(12 * sums(group, self.rounding) + 1) - 1
        half = np.floor((twice - width) / 2 + 1e-9)
        return replace(self, size=size, fewest=half, most=twice - half)

    def log_density(self, eta: Floats, extra: Floats) -> Floats:
        result = self.fewest * eta - self.size * softplus(eta)
        if len(banded := np.flatnonzero(~self.exact)):
            result[:, banded] = self.take(banded)._log_band(eta[:, banded])
        return result

    def _log_band(self, eta: Floats) -> Floats:
        # Count failures in place of successes where that keeps both tail areas small.
        n, flip = self.size, special.expit(eta) < self.observed
        low = np.where(flip, n - self.most, self.fewest)
        high = np.where(flip, n - self.fewest, self.most)
        eta, whole = np.where(flip, -eta, eta), n.astype(np.int64)
        p = special.expit(eta)
        below, inner = np.zeros_like(p), low > 0
        below[inner] = special.bdtr(
            low[inner] - 1, np.broadcast_to(whole, p.shape)[inner], p[inner]
        )
        with np.errstate(divide="ignore"):
            result = np.log(np.maximum(special.bdtr(high, whole, p) - below, 0))
        # Far out the areas underflow, and the nearest count is all that matters.
        if (lost := result < -600).any():
            n, high, eta = np.broadcast_to(n, lost.shape)[lost], high[lost], eta[lost]
            ways = -np.log1p(n) - special.betaln(high + 1, n - high + 1)
            result[lost] = ways + high * eta - n * softplus(eta)
        return np.asarray(result)

    def expected(self, eta: Floats, extra: Floats) -> Floats:
        return np.asarray(special.expit(eta))

    def variance(self, eta: Floats, extra: Floats) -> Floats:
        return np.asarray(special.expit(eta) * special.expit(-eta))

    def start(self) -> tuple[float, Floats]:
        share = (self.observed * self.size + 0.5) / (self.size + 1)
        return float(special.logit(share.mean())), np.empty(0)

    def log_flat(self, eta: Floats) -> Floats:
        """Beta(1, 1) on the chance."""
        return eta - 2 * softplus(eta)

    def quantile(
        self, level: float, mean: Floats, var: Floats, size: Floats, extra: Floats
    ) -> Floats:
        """At most y successes means η < logit Beta(y + 1, n − y), which is nearly normal."""

        def reached(y: Floats) -> Flags:
            a, b = y + 1, np.maximum(size - y, 1e-9)
            spread = np.sqrt(var + special.zeta(2, a) + special.zeta(2, b))
            z = (special.psi(a) - special.psi(b) - mean) / spread
            return np.asarray((z >= special.ndtri(level)) | (y >= size))

        return lowest_whole(reached, np.zeros_like(size), size) / size


@dataclass(frozen=True)
class Ordered(Likelihood):
    """Counts at rising levels: P(level > k) = logistic(η − c_k). The cutpoints c have mean 0,
    and `extra` holds the logs of the gaps between them."""

    counts: Floats  # [row, level]
    points: tuple[float, ...]

    unit = "log odds"

    @property
    def observed(self) -> Floats:
        return np.asarray(self.counts @ self.points / self.size)

    def log_density(self, eta: Floats, extra: Floats) -> Floats:
        # logistic(a) − logistic(b) = logistic(a) logistic(−b) (1 − e^(b − a))
        result = np.zeros_like(eta) + self.counts[:, 1:-1] @ np.log(-np.expm1(-np.exp(extra)))
        for k, cut in enumerate(self._cuts(extra)):
            under, over = self.counts[:, k], self.counts[:, k + 1]
            result += over * (eta - cut) - (under + over) * softplus(eta - cut)
        return result

    def expected(self, eta: Floats, extra: Floats) -> Floats:
        return self._mean_of(np.array(self.points), eta, extra)

    def variance(self, eta: Floats, extra: Floats) -> Floats:
        points = np.array(self.points) - self.points[0]
        return self._mean_of(points**2, eta, extra) - self._mean_of(points, eta, extra) ** 2

    def start(self) -> tuple[float, Floats]:
        totals = self.counts.sum(axis=0) + 0.5
        cuts = special.logit(totals.cumsum()[:-1] / totals.sum())
        return -float(cuts.mean()), np.log(np.diff(cuts))

    def log_prior(self, extra: Floats) -> float:
        return -0.5 * float(((extra / 1.5) ** 2).sum())

    def log_flat(self, eta: Floats) -> Floats:
        return eta - 2 * softplus(eta)

    def _cuts(self, extra: Floats) -> Floats:
        cuts = np.append(0, np.exp(extra).cumsum())
        return np.asarray(cuts - cuts.mean())

    def _mean_of(self, values: Floats, eta: Floats, extra: Floats) -> Floats:
        steps = zip(np.diff(values), self._cuts(extra), strict=True)
        return np.asarray(values[0] + sum(step * special.expit(eta - cut) for step, cut in steps))


@dataclass(frozen=True)
class Estimates(Likelihood):
    """value ~ Normal(centre + spread η, 1 / size). Scaling η makes the priors free of units."""

    value: Floats
    centre: float
    spread: float

    unit = "the result's own units"

    @classmethod
    def of(cls, value: Floats, error: Floats) -> "Estimates":
        """Rows with NaN in either are not used."""
        known = np.isfinite(value + error)
        spread = float(max(value[known].std(), np.median(error[known])))
        # An error under a millionth of the spread moves no rank, but would defeat the arithmetic.
        return Estimates(np.maximum(error, 1e-6 * spread) ** -2, value, value[known].mean(), spread)

    @property
    def observed(self) -> Floats:
        return self.value

    @property
    def scale(self) -> float:
        return self.spread

    def log_density(self, eta: Floats, extra: Floats) -> Floats:
        return np.asarray(-0.5 * self.size * (self.value - self.expected(eta, extra)) ** 2)

    def expected(self, eta: Floats, extra: Floats) -> Floats:
        return self.centre + self.spread * eta

    def variance(self, eta: Floats, extra: Floats) -> Floats:
        return np.ones_like(eta)


@dataclass(frozen=True)
class Marks(Estimates):
    """`size` marks with mean `value`. `extra` is the log of their sd, in units of `spread`."""

    squares: Floats  # about that mean

    def add(self, group: Ints) -> Self:
        size = sums(group, self.size)
        mean = sums(group, self.size * self.value) / size
        squares = sums(group, self.squares + self.size * (self.value - mean[group]) ** 2)
        return replace(self, size=size, value=mean, squares=squares)

    def log_density(self, eta: Floats, extra: Floats) -> Floats:
        between = super().log_density(eta, extra)
        return np.asarray((between - self.squares / 2) / self._noise(extra) - self.size * extra[0])

    def variance(self, eta: Floats, extra: Floats) -> Floats:
        return np.full_like(eta, self._noise(extra))

    def start(self) -> tuple[float, Floats]:
        return 0.0, np.array([-0.3])

    def log_prior(self, extra: Floats) -> float:
        """The sd is LogNormal(0, 1): it stays off zero even if no marks differ within a school."""
        return -0.5 * float(extra[0] ** 2)

    def _noise(self, extra: Floats) -> float:
        return float((self.spread * np.exp(extra[0])) ** 2)
