"""Draws of the log strengths θ, and of their spread σ.

    θ_i ~ Normal(0, σ²),    σ ~ Half-Normal(0, 3²)

A sweep moves θ by Hamiltonian Monte Carlo (Neal 2011). It moves σ twice, with θ fixed and with
θ / σ fixed, so that it mixes whether the data say much or little (Yu and Meng 2011).
"""

import math
from dataclasses import dataclass, field

import numpy as np
from numpy.random import Generator

from collegium.arrays import Floats, Ints
from collegium.preferences.model.ranking.likelihood import Likelihood
from collegium.runs.chains import MOST_RHAT

SPREAD_SCALE = 3.0
WARM_UP, RETUNE = 150, (0, 25, 75)  # sweeps, and those at which the masses are set
LEAPS = 4, 12  # the fewest and the most in a sweep


@dataclass
class Chain:
    rng: Generator
    theta: Floats
    information: Floats
    spread: float = 1.0
    leap: float = 0.25  # the size of a leapfrog step
    stretch: float = 0.1  # and of a step in log σ
    sweeps: int = 0
    thinning: int = 1
    draws: list[Floats] = field(default_factory=list)
    spreads: list[float] = field(default_factory=list)


def start(likelihood: Likelihood, rng: Generator) -> Chain:
    theta: Floats = np.zeros(likelihood.rankings.n_items)
    for _ in range(2):
        information = likelihood.information(theta, rng)
        theta = likelihood.mode(1.5, theta, information)
    return Chain(rng, theta + rng.normal(0, (information + 1) ** -0.5), information)


def advance(likelihood: Likelihood, component: Ints, sweeps: int, chain: Chain) -> Chain:
    for _ in range(sweeps):
        if chain.sweeps in RETUNE:
            chain.information = likelihood.information(chain.theta, chain.rng, 32)
        # The steps are tuned only during the warm-up, and ever more gently.
        tuning = (chain.sweeps < WARM_UP) * 2 / (chain.sweeps + 10) ** 0.7
        log_likelihood = _update_strengths(likelihood, chain, tuning)
        _stretch(likelihood, chain, log_likelihood, tuning)
        _shift_components(component, chain)
        _update_spread(chain)
        chain.sweeps += 1
        if chain.sweeps > WARM_UP and chain.sweeps % chain.thinning == 0:
            chain.draws.append((chain.theta - chain.theta.mean()).astype(np.float32))
            chain.spreads.append(chain.spread)
    return chain


def agree(draws: Floats) -> bool:
    """By the split R-hat of each item in [chain, draw, item]. Of many, a few miss by luck."""
    halves = draws.reshape(2 * len(draws), -1, draws.shape[2])
    between, within = halves.mean(axis=1).var(axis=0, ddof=1), halves.var(axis=1).mean(axis=0)
    return bool(np.mean(between > (MOST_RHAT**2 - 1) * within) < 0.01)


def _chance(log_ratio: float) -> float:
    return math.exp(min(log_ratio, 0)) if math.isfinite(log_ratio) else 0.0


def _update_strengths(likelihood: Likelihood, chain: Chain, tuning: float) -> float:
    """Returns the log-likelihood."""
    rng, theta, precision = chain.rng, chain.theta, chain.spread**-2
    mass, leap = chain.information + precision, chain.leap * rng.uniform(0.7, 1.1)

    def energy(theta: Floats, momentum: Floats, log_likelihood: float) -> float:
        return float(
            (precision * theta @ theta + momentum @ (momentum / mass)) / 2 - log_likelihood
        )

    momentum, (before, slope) = rng.normal(0, np.sqrt(mass)), likelihood.with_gradient(theta)
    old = energy(theta, momentum, before)
    momentum = momentum + leap / 2 * (slope - precision * theta)
    for _ in range(rng.integers(*LEAPS)):
        theta = theta + leap * momentum / mass
        momentum += leap * (likelihood.gradient(theta) - precision * theta)
    theta = theta + leap * momentum / mass
    after, slope = likelihood.with_gradient(theta)
    momentum += leap / 2 * (slope - precision * theta)
    chance = _chance(old - energy(theta, momentum, after))
    chain.leap *= math.exp(tuning * (chance - 0.8))
    if rng.random() >= chance:
        return before
    chain.theta = theta
    return after


def _log_prior(spread: float) -> float:
    """Of log σ."""
    return math.log(spread) - (spread / SPREAD_SCALE) ** 2 / 2


def _stretch(likelihood: Likelihood, chain: Chain, before: float, tuning: float) -> None:
    factor = math.exp(chain.rng.normal(0, chain.stretch))
    after = likelihood.with_gradient(factor * chain.theta)[0]
    chance = _chance(after - before + _log_prior(factor * chain.spread) - _log_prior(chain.spread))
    chain.stretch *= math.exp(2 * tuning * (chance - 0.45))
    if chain.rng.random() < chance:
        chain.theta, chain.spread = factor * chain.theta, factor * chain.spread


def _shift_components(component: Ints, chain: Chain) -> None:
    """No comparison says how high a whole linked set of items lies, so the prior alone does."""
    sizes = np.bincount(component)
    means = chain.rng.normal(0, chain.spread / np.sqrt(sizes))
    chain.theta = chain.theta + (means - np.bincount(component, chain.theta) / sizes)[component]


def _update_spread(chain: Chain) -> None:
    """Propose from the conditional under a flat prior on log σ."""
    spread = math.sqrt(chain.theta @ chain.theta / chain.rng.chisquare(len(chain.theta)))
    if chain.rng.random() < _chance(_log_prior(spread) - _log_prior(chain.spread)):
        chain.spread = spread
