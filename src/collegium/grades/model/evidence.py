"""What marks already earned say of normal scores that are jointly normal.

A mark only places its score in a cell, which is wide for a letter or a heap. Expectation
propagation (Minka 2001) stands a noisy observation in for each cell. One disaster must not set a
student's level, so a cell far below what the other marks predict is first moved up, as in Huber's
(1964) estimate. A higher mark then still never lowers ability. In the evidence, a move costs what
it would under a tail that falls as a square, so one disaster says little of a student's spread.
"""

from typing import NamedTuple

import numpy as np
from scipy import special

from collegium.arrays import Floats

DISASTER = 2.0  # sds below what the other marks predict
NARROWEST = 1e-3
MOST_SWEEPS = 50


class Sites(NamedTuple):
    """Each is [..., mark], but for the last."""

    values: Floats
    variances: Floats
    raised: Floats  # how many sds each cell was moved up
    log_evidence: Floats


def observe(mean: Floats, covariance: Floats, cells: Floats) -> Sites:
    """`cells` is [(low, high), mark]. `covariance` may have a leading axis, of alternatives."""
    low, high = cells[0], np.maximum(cells[1], cells[0] + NARROWEST)
    values, variances, _ = _truncated(np.zeros(len(low)), np.ones(len(low)), low, high)
    for _ in range(MOST_SWEEPS):
        precision = np.linalg.inv(covariance + variances[..., None] * np.eye(len(low)))
        pull, own = (
            np.vecdot(precision, (values - mean)[..., None, :]),
            precision.diagonal(0, -2, -1),
        )
        cavity_mean, cavity = values - pull / own, (1 / own - variances).clip(1e-9)
        raised = (cavity_mean - DISASTER * np.sqrt(cavity) - high).clip(0)
        inner_mean, inner, log_chance = _truncated(cavity_mean, cavity, low + raised, high + raised)
        normaliser = np.linalg.slogdet(precision)[1] - np.vecdot(pull, values - mean)
        log_evidence = normaliser / 2 + (log_chance + (pull**2 / own - np.log(own)) / 2).sum(
            axis=-1
        )
        variances = 1 / (1 / inner - 1 / cavity).clip(1e-6)
        before, values = values, cavity_mean + (inner_mean - cavity_mean) * (1 + variances / cavity)
        if (np.abs(values - before) / (1 + variances)).max() < 1e-5:
            break
    raised /= np.sqrt(cavity)
    return Sites(values, variances, raised, log_evidence - 2 * np.log1p(raised).sum(axis=-1))


def _truncated(mean: Floats, variance: Floats, low: Floats, high: Floats) -> tuple[Floats, ...]:
    """The mean and variance of a normal within a cell, and the log of the cell's chance."""
    sd = np.sqrt(variance)
    sign = np.where(low + high > 2 * mean, -1, 1)  # log Φ is precise in the lower tail
    a, b = np.sort([sign * (low - mean) / sd, sign * (high - mean) / sd], axis=0)
    top = special.log_ndtr(b)
    log_chance = top + np.log(-np.expm1(special.log_ndtr(a) - top))
    at_a, at_b = (np.exp(-(end**2) / 2 - log_chance) / np.sqrt(2 * np.pi) for end in (a, b))
    shift = at_a - at_b
    share = 1 + (a - shift) * at_a - (b - shift) * at_b
    return mean + sign * sd * shift, variance * share.clip(1e-9, 1), log_chance
