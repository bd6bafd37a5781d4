"""Joint draws of next year's cut-offs, and the chances that follow from them."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.random import Generator
from scipy import special

from collegium.admissions.model import scales
from collegium.admissions.model.forecast import Outlook, Predictor
from collegium.admissions.model.regression import GROUPS, SHIFT, TILT
from collegium.arrays import Floats

DRAWS, BLOCK = 4000, 32
# A course whose demand rises has more applicants, so an applicant meets a rise more often than a
# course does. These say by how much, as measured on Chile's applications of 2014.
CROWDED_CUTOFF, CROWDED_FILL = 0.2, 0.5  # in units of σ, and in log-odds


class Draws(NamedTuple):
    quantiles: Floats  # [5%, 50% or 95%, course] of its cut-off, if it fills
    p_full: Floats  # [course]
    bar: Floats  # [course, draw] the score that one of its applicants needs, full or not


def draw(outlook: Outlook, rng: Generator) -> Draws:
    # A year of high demand both raises cut-offs and fills courses.
    demand, unrest = _year(outlook, rng), _year(outlook, rng)
    lines = zip(outlook[:3], (demand, demand, unrest), strict=True)
    predictors = [_predictor(line, outlook, year, rng) for line, year in lines]
    evenly, count = (np.arange(DRAWS) + 0.5) / DRAWS, len(outlook.level)
    spaced = np.array([special.stdtrit(outlook.tail, evenly), special.logit(evenly)], np.float32)
    found = Draws(np.empty((3, count)), np.empty(count), np.empty((count, DRAWS), np.float32))
    for own in (slice(first, first + BLOCK) for first in range(0, count, BLOCK)):
        fill, centre, log_spread = (predict(own) for predict in predictors)
        noise, chance = (rng.permuted(np.tile(one, (len(fill), 1)), axis=1) for one in spaced)
        stays = rng.random(fill.shape, np.float32) < outlook.p_stays[own, None]
        floor, last = (one[own, None].astype(np.float32) for one in (outlook.floor, outlook.last))
        moved = centre + np.exp(log_spread) * np.array([noise, noise + CROWDED_CUTOFF])
        scores = np.where(stays, last, scales.from_model(moved, outlook.log_sign))
        cutoff, bar = scores.clip(floor, float(outlook.ceiling))
        found.quantiles[:, own] = np.sort(cutoff)[:, [DRAWS // 20, DRAWS // 2, -1 - DRAWS // 20]].T
        found.p_full[own] = (chance < fill).mean(axis=1)
        found.bar[own] = np.where(chance < fill + CROWDED_FILL, bar, floor)
    return found


def _year(outlook: Outlook, rng: Generator) -> list[Floats]:
    """[effect][group, draw] standard normals."""
    counts = [1, 1, *outlook.groups.max(axis=1) + 1]
    return [rng.standard_normal((count, DRAWS), np.float32) for count in counts]


def _predictor(
    line: Predictor, outlook: Outlook, year: list[Floats], rng: Generator
) -> Callable[[slice], Floats]:
    """[course, draw] for some courses. An effect's size is itself uncertain, which makes the
    effect a Student-t."""
    evidence = line.evidence[:, None]
    variances = outlook.years_ahead * evidence / rng.chisquare(evidence, (len(evidence), DRAWS))
    sizes = (line.sizes[:, None] * np.sqrt(variances)).astype(np.float32)
    loadings = np.column_stack([line.mean, np.ones_like(line.mean), outlook.level, line.loadings])
    common = [np.ones(DRAWS), sizes[SHIFT] * year[SHIFT], sizes[TILT] * year[TILT]]
    factors = np.vstack([*common, rng.standard_normal((line.loadings.shape[1], DRAWS))])
    loadings, factors = loadings.astype(np.float32), factors.astype(np.float32)
    grouped = list(zip(outlook.groups, sizes[GROUPS:], year[GROUPS:], strict=True))
    return lambda own: sum(
        (size * normals[group[own]] for group, size, normals in grouped), loadings[own] @ factors
    )
