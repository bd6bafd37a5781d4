"""Integrate over a few shared parameters: weighted points, with no random draws.

The points are spread evenly over a normal approximation to the posterior, and importance
weights correct for the difference.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy import special

from collegium.arrays import Floats, Ints

MOST_STEPS = 60
CLOSE = 0.05  # nats still to gain

LogPosterior = Callable[[Floats], Floats]  # [point, parameter] to [point]


class Nodes(NamedTuple):
    points: Floats  # [node, parameter]
    weights: Floats  # [node], summing to 1

    @property
    def effective(self) -> float:
        return float(1 / (self.weights**2).sum())

    def evenly(self, count: int) -> Ints:
        """Which nodes to take, so that these many of equal weight stand for all."""
        order = np.argsort(self.points[:, 0], kind="stable")
        places = np.searchsorted(self.weights[order].cumsum(), (np.arange(count) + 0.5) / count)
        return np.asarray(order[places.clip(0, len(order) - 1)])

    def moments(self) -> tuple[Floats, Floats]:
        mean = self.weights @ self.points
        return mean, (self.weights * (self.points - mean).T) @ (self.points - mean)


def laplace(log_posterior: LogPosterior, start: Floats) -> tuple[Floats, Floats]:
    """The mode and the inverse curvature there, by Newton's method on finite differences.

    SciPy's `minimize` stops 5 nats or more short of the mode on 22,000 banded schools, and with its
    `hessian` takes two or more times as long on every table tried.
    """
    x, h = start, np.full(len(start), 0.01)
    if not len(x):
        return x, np.empty((0, 0))
    height, curvature = log_posterior(x[None])[0], None
    for done in range(MOST_STEPS):
        # Cross terms cost the most, and as correlations they change slowly.
        slope, curvature = _differences(
            log_posterior, x, h, height, curvature if done % 2 else None
        )
        values, vectors = np.linalg.eigh(curvature)  # in units of h
        covariance = h[:, None] * (vectors / np.abs(values).clip(1e-6)) @ vectors.T * h
        step = covariance @ (slope / h)
        gain = step @ (slope / h) / 2
        h = np.minimum(0.5 * h / np.sqrt(np.abs(curvature.diagonal()).clip(1e-9)), 0.02)
        if gain < CLOSE and done:
            return x + step, covariance
        step /= max(np.abs(step).max(), 1)
        for _ in range(20):
            if (there := log_posterior((x + step)[None])[0]) >= height:
                x, height = x + step, there
                break
            step /= 2
        else:
            if done:
                break
    return x, covariance


def importance_sample(
    log_posterior: LogPosterior, mode: Floats, covariance: Floats, count: int
) -> Nodes:
    if count == 1 or not len(mode):
        return Nodes(mode[None], np.ones(1))
    # A skewed posterior is not centred on its mode, so many points get a pilot run.
    if count >= 32 * len(mode):
        pilot = _weigh(log_posterior, mode, covariance * 1.5, count // 2)
        mode, measured = pilot.moments()
        covariance = 0.9 * measured + 0.1 * covariance
    return _weigh(log_posterior, mode, covariance, count)


def _weigh(log_posterior: LogPosterior, centre: Floats, covariance: Floats, count: int) -> Nodes:
    z = _quasi_normals(count, len(centre))
    widening = 1 + 0.5 / len(centre) if count >= 64 else 1.0
    points = centre + widening * z @ np.linalg.cholesky(covariance).T
    weights = special.softmax(log_posterior(points) + 0.5 * (z**2).sum(axis=1))
    kept = weights > 1e-4 / count
    return Nodes(points[kept], weights[kept] / weights[kept].sum())


def _quasi_normals(count: int, dimensions: int) -> Floats:
    """Mirrored pairs from a Kronecker sequence, with mean 0 and covariance 1 exactly.

    Importing SciPy's `qmc` would take longer than ranking a small table does.
    """
    half = count // 2
    primes = [p for p in range(2, 1000) if all(p % q for q in range(2, int(p**0.5) + 1))]
    steps = np.array([1 / count, (5**0.5 - 1) / 2, *np.sqrt(primes[:2] + primes[3:])])[:dimensions]
    z = special.ndtri((np.arange(half)[:, None] + 0.5) * steps % 1)
    z = np.vstack([z, -z])
    return np.asarray(np.linalg.solve(np.linalg.cholesky(z.T @ z / len(z)), z.T).T)


def _differences(
    log_posterior: LogPosterior, x: Floats, h: Floats, height: float, earlier: Floats | None
) -> tuple[Floats, Floats]:
    """The slope and minus the second derivatives, for steps of h. Given the `earlier` ones,
    only their scale is measured again."""

    def change(steps: Floats) -> Floats:
        return np.asarray(np.maximum(log_posterior(x + steps) - height, -1e9))

    steps = np.diag(h)
    up, down = change(steps), change(-steps)
    curvature = np.diag(-up - down)
    if earlier is not None:
        growth = np.sqrt(np.abs(up + down) / np.abs(earlier.diagonal()).clip(1e-9))
        return (up - down) / 2, earlier * np.outer(growth, growth)
    a, b = np.triu_indices(len(x), 1)
    curvature[a, b] = curvature[b, a] = up[a] + up[b] - change(steps[a] + steps[b])
    return (up - down) / 2, curvature
