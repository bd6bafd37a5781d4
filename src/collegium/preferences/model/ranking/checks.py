"""How far a ranking can be trusted, who disagrees with it, and what to judge next."""

from typing import NamedTuple

import numpy as np
from numpy.random import Generator
from scipy import interpolate, special

from collegium.arrays import Floats, Ints
from collegium.preferences.model.ranking.likelihood import Likelihood, Rankings

HALVINGS, FOLDS, FEWEST_JUDGES = 6, 10, 3
SHARPNESS = np.array([-3, -2, -1.2, -0.6, -0.2, 0.2, 0.5, 0.8, 1.1, 1.5, 2, 3, 4.5])
MOST_UNCERTAIN = 500


class Refitter(NamedTuple):
    """Quick fits to the rankings of some of the judges."""

    rankings: Rankings
    judge: Ints  # [ranking]
    spread: float
    information: Floats

    def of(self, judges: Ints) -> tuple[Likelihood, Ints]:
        """The likelihood of their rankings, and whose each is."""
        kept = np.flatnonzero(np.isin(self.judge, judges))
        return Likelihood(self.rankings.take(kept)), self.judge[kept]

    def fit(self, judges: Ints) -> Floats:
        # It starts from nothing, or it would remember the other judges.
        return self.of(judges)[0].mode(self.spread, 0 * self.information, self.information)


def separation(draws: Floats) -> float:
    """The share of the variance between items that the estimates hold."""
    found = draws.mean(axis=0, dtype=float).var()
    return float(found / (found + draws.var(axis=0).mean()))


def split_half(refitter: Refitter, rng: Generator) -> float | None:
    """The correlation between the estimates of two random halves of the judges."""
    halves = np.array_split(rng.permutation(refitter.judge.max() + 1), 2)
    one, other = (refitter.fit(half) if len(half) else np.zeros(1) for half in halves)
    return float(np.corrcoef(one, other)[0, 1]) if min(one.std(), other.std()) > 1e-6 else None


def held_out(refitter: Refitter, fold: int) -> Floats:
    """[sharpness, judge] log-likelihoods of a fold's judges, at multiples of the others' θ."""
    judges = np.arange(refitter.judge.max() + 1)
    theta = refitter.fit(judges[judges % FOLDS != fold])
    likelihood, whose = refitter.of(judges[fold::FOLDS])
    return np.array(
        [np.bincount(whose, likelihood.by_ranking(one * theta), len(judges)) for one in SHARPNESS]
    )


def agreement(log_likelihoods: Floats) -> tuple[Floats, Floats]:
    """[judge] how sharply they follow the others' order, as a multiple of the usual, and the
    one-sided p-value of a likelihood-ratio test that it is no less than usual."""
    fine = np.arange(SHARPNESS[0], SHARPNESS[-1], 0.02)
    curves = interpolate.CubicSpline(SHARPNESS, log_likelihoods)(fine)
    curves -= 0.05 * (fine[:, None] - 1) ** 2  # so that a judge who tells us nothing is usual
    own, best = fine[curves.argmax(axis=0)], curves.max(axis=0)
    # One who is clearly reversed would drag down what is usual.
    is_reversed = best - curves[fine >= 0].max(axis=0) > 2
    usual = max(int(curves[:, ~is_reversed].sum(axis=1).argmax()), int(fine.searchsorted(0.3)))
    root = np.sign(own - fine[usual]) * np.sqrt(2 * (best - curves[usual]))
    return own / fine[usual], special.ndtr(root)


def worth_judging(draws: Floats, count: int) -> list[tuple[int, int, float]]:
    """Pairs with no item in common, and the share of the variance in each one's difference that a
    judgement should remove. That is most where it is uncertain and either may win."""
    items = np.sort(np.argsort(-draws.var(axis=0), kind="stable")[:MOST_UNCERTAIN])
    mean, covariance = draws[:, items].mean(axis=0), np.cov(draws[:, items], rowvar=False)
    variance = np.add.outer(np.diag(covariance), np.diag(covariance)) - 2 * covariance
    damping = 1 / np.sqrt(1 + np.pi / 8 * variance)  # of a logistic curve, by a normal error
    chance = special.expit(damping * np.subtract.outer(mean, mean))
    gain, found = np.triu(variance * damping**2 * chance * (1 - chance), 1), []
    for _ in range(min(count, len(items) // 2)):
        pair = list(np.unravel_index(gain.argmax(), gain.shape))
        found.append(
            (int(items[pair[0]]), int(items[pair[1]]), float(gain.max() / (1 + gain.max())))
        )
        gain[pair], gain[:, pair] = -1, -1
    return found
