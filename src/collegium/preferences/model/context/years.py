"""How demand changes from one year to the next, beyond chance.

An item's log share takes a step whose standard deviation is the drift. Part of the step can be
foreseen: a change in seats, and from the last step, a rebound of the item's own and a continuation
of its subject's. All the constants come from Chile's applications of 2014 and 2015, and its
cut-offs of 2013 and 2014. Pairs are for first choices and for mentions.
"""

from dataclasses import dataclass, field
from itertools import pairwise

import numpy as np
from scipy import optimize, special

from collegium.arrays import Floats, Ints
from collegium.titles import Subjects

USUAL_DRIFT = np.array([0.19, 0.15])
LENGTH_DRIFT = np.array([0, 0.04])  # of all mentions together, as lists grow or shrink
SEATS, REBOUND, FASHION = np.array([[0.15, 0.12], [-0.15, -0.11], [0.4, 0.25]])[:, :, None]
FEW_ITEMS = 20  # a year with this many counts for half of one with very many


@dataclass(frozen=True)
class Yearly:
    drift: list[float] = field(default_factory=USUAL_DRIFT.tolist)
    earlier_years: int = 0
    trend: list[list[float]] = field(default_factory=list)  # [2][item] the foreseeable step


def _steps(now: Ints, before: Ints) -> tuple[Floats, Floats]:
    """[2, item] changes in the log-odds of a share, and their variances by chance. They are NaN
    where the item may not have been on offer in both years."""
    both = (now[1] > 0) & (before[1] > 0)
    shares = [(one + 0.5) / (one[0].sum() + 1) for one in (now, before)]
    steps = np.where(both, special.logit(shares[0]) - special.logit(shares[1]), np.nan)
    chance = sum(
        1 / ((one + 0.5) * (1 - own)) for one, own in zip((now, before), shares, strict=True)
    )
    return steps - (np.nanmedian(steps, axis=1, keepdims=True) if both.any() else 0), np.asarray(
        chance
    )


def distance(now: Ints, before: Ints) -> float:
    """How far apart two years' mentions are, beyond chance."""
    steps, chance = _steps(now, before)
    return float(
        np.nansum((steps[1] ** 2 - chance[1]) / (chance[1] + 0.02))
        / (1 / (chance[1] + 0.02))[np.isfinite(steps[1])].sum()
    )


def learn(counts: list[Ints], subjects: Subjects) -> Yearly:
    """From each year's [2, item] counts, the latest first. The usual drift counts as one more year,
    since some years are more restless than others."""
    pairs = [_steps(*pair) for pair in pairwise(counts)]
    known = [np.isfinite(steps[0]) for steps, _ in pairs]
    weights = np.array([1, *(one.sum() / (one.sum() + FEW_ITEMS) for one in known)])
    found = [
        [_drift(steps[k, own], chance[k, own]) for k in (0, 1)]
        for (steps, chance), own in zip(pairs, known, strict=True)
    ]
    drift = np.sqrt(weights @ np.array([USUAL_DRIFT, *found]) ** 2 / weights.sum())
    last, chance = pairs[0]
    last = (last * drift[:, None] ** 2 / (drift[:, None] ** 2 + chance / 4)).clip(-1, 1)
    trend = REBOUND * np.nan_to_num(last) + FASHION * np.array(
        list(map(subjects.mean_of_others, last))
    )
    return Yearly(drift.tolist(), len(pairs), trend.round(3).tolist())


def _drift(steps: Floats, chance: Floats) -> float:
    """That at which 90% intervals would have held 90% of these steps, whose tails are heavy."""

    def excess(drift: float) -> float:
        return float(
            np.quantile(np.abs(steps) / np.sqrt(chance + drift**2), 0.9) - special.ndtri(0.95)
        )

    return optimize.brentq(excess, 0, 100) if excess(0) > 0 else 0.0


def moved(shares: Floats, steps: Floats, totals: Floats) -> Floats:
    """[2, item] after these steps in the log-odds, and a common one that makes the totals right."""
    odds = special.logit(shares.clip(1e-12, 1 - 1e-9)) + steps
    for own, total in zip(odds, np.minimum(totals, odds.shape[1] - 1e-6), strict=True):
        own += optimize.brentq(lambda x: special.expit(own + x).sum() - total, -80, 80)  # noqa: B023
    return np.maximum.accumulate(special.expit(odds))


def widened(support: Floats, shares: Floats, drift: Floats) -> Floats:
    """The beta's first parameter, once the log-odds of its share have drifted."""
    variance = (drift**2 + LENGTH_DRIFT**2 * (drift > 0))[:, None]
    return np.asarray(1 / (1 / support + variance * (1 - shares)))
