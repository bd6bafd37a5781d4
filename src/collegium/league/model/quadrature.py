"""Many one-dimensional, log-concave posteriors at once, each on a grid of its own.

A grid that follows its posterior is as accurate for 300,000 students as for 3, and needs few
points: the trapezoid rule converges very fast on smooth, bell-shaped functions.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from collegium.arrays import Floats

REACH = 5.5  # standard deviations either side of the mode
MOST_STEPS = 100

LogDensity = Callable[[Floats], Floats]  # [point, posterior] to the same shape


class Quadrature(NamedTuple):
    points: Floats  # [point, posterior]
    mass: Floats  # [point, posterior], summing to 1
    log_total: Floats  # [posterior] the log of the integral
    mode: Floats

    def moments(self) -> tuple[Floats, Floats]:
        mean = (self.mass * self.points).sum(axis=0)
        return mean, (self.mass * (self.points - mean) ** 2).sum(axis=0)


def place(
    log_density: LogDensity, guess: Floats, widest: Floats | float, count: int
) -> tuple[Floats, Floats, Floats]:
    """The points, their widths, and the modes. `widest` is the prior's variance, which no posterior
    exceeds."""
    mode, sd, peak = _find_modes(log_density, guess, widest)
    # Stretch a side whose tail is longer than a normal's. Concavity says how far is enough.
    drop = peak - log_density(mode + REACH * sd * np.array([[-1.0], [1.0]]))
    stretch = np.log(
        np.clip(REACH**2 / 2 / drop.clip(1e-9), 1, np.maximum(np.sqrt(widest) / sd, 1))
    )
    z = np.linspace(-1, 1, count)[:, None]
    bend = np.where(z < 0, stretch[0], stretch[1]) * z**2
    growth = REACH * sd * np.exp(bend)
    return mode + growth * z, growth * (1 + 2 * bend) * 2 / (count - 1), mode


def integrate(
    log_density: LogDensity, guess: Floats, widest: Floats | float, count: int
) -> Quadrature:
    points, widths, mode = place(log_density, guess, widest, count)
    height = log_density(points)
    top = height.max(axis=0)
    mass = np.exp(height - top) * widths
    total = mass.sum(axis=0)
    return Quadrature(points, mass / total, top + np.log(total), mode)


def _find_modes(
    log_density: LogDensity, x: Floats, widest: Floats | float
) -> tuple[Floats, Floats, Floats]:
    """Newton's method inside a shrinking bracket. Returns the modes, sds and peak heights."""
    sd = np.minimum(np.sqrt(widest), 0.1) * np.ones_like(x)
    low, high = np.full_like(x, -np.inf), np.full_like(x, np.inf)
    for _ in range(MOST_STEPS):
        h = 0.05 * np.minimum(sd, 1)
        left, here, right = log_density(x + h * np.array([[-1.0], [0.0], [1.0]]))
        slope = (right - left) / (2 * h)
        curvature = np.maximum((2 * here - left - right) / h**2, 1 / widest)
        sd, step = 1 / np.sqrt(curvature), slope / curvature
        settled = np.abs(step) < 0.2 * sd
        if settled.all():
            break
        low, high = np.where(slope > 0, x, low), np.where(slope > 0, high, x)
        limit = 2 + np.abs(x)
        proposal = x + step.clip(-limit, limit)
        inside = settled | ((low < proposal) & (proposal < high))
        x = np.where(
            inside, proposal, (np.maximum(low, x - limit) + np.minimum(high, x + limit)) / 2
        )
        low, high = np.where(settled, -np.inf, low), np.where(settled, np.inf, high)
    return x + step, sd, here + 0.5 * slope * step


def interpolate_each(x: Floats, known: Floats, values: Floats) -> Floats:
    """As `np.interp` down each column. One call serves all, once they are set end to end."""
    low, high, place = known[0], known[-1], 2 * np.arange(known.shape[1])
    wanted, known = (((one - low) / (high - low + 1e-300)).clip(0, 1) + place for one in (x, known))
    return np.asarray(np.interp(wanted.T, known.T.ravel(), values.T.ravel())).T
