"""Joint draws of next year's cut-offs, and the chances that follow from them."""

from typing import NamedTuple

import numpy as np
from numpy.random import Generator
from scipy import special

from collegium.admissions.model import scales
from collegium.admissions.model.forecast import Outlook, Predictor
from collegium.admissions.model.regression import GROUPS, SHIFT, TILT
from collegium.arrays import Floats

DRAWS = 4000
# A course whose demand rises has more applicants, so an applicant meets a rise more often than a
# course does. These say by how much, as measured on Chile's applications of 2014.
CROWDED_CUTOFF, CROWDED_FILL = 0.2, 0.5  # in units of σ, and in log-odds


class Draws(NamedTuple):
    quantiles: Floats  # [5%, 50% or 95%, course] of its cut-off, if it fills
    p_full: Floats  # [course]
    bar: Floats  # [course, draw] the score that one of its applicants needs, full or not


def draw(outlook: Outlook, rng: Generator) -> Draws:
    shape = len(outlook.level), DRAWS
    # A year of high demand both raises cut-offs and fills courses.
    demand, unrest = _year(outlook, rng), _year(outlook, rng)
    fill = _predicted(outlook.fill, outlook, demand, rng)
    centre = _predicted(outlook.cutoff, outlook, demand, rng)
    spread = np.exp(_predicted(outlook.log_spread, outlook, unrest, rng))
    evenly = (np.arange(DRAWS) + 0.5) / DRAWS
    noise, chance = (
        rng.permuted(np.broadcast_to(one.astype(np.float32), shape), axis=1)
        for one in (special.stdtrit(outlook.tail, evenly), special.logit(evenly))
    )
    cutoff = centre + spread * noise
    cutoff, bar = (
        scales.from_model(one, outlook.log_sign)
        for one in (cutoff, cutoff + CROWDED_CUTOFF * spread)
    )
    stays = rng.random(shape, np.float32) < outlook.p_stays[:, None]
    floor, last = (one.astype(np.float32)[:, None] for one in (outlook.floor, outlook.last))
    for one in (cutoff, bar):
        np.copyto(one, last, where=stays)
        np.clip(one, floor, float(outlook.ceiling), out=one)
    np.copyto(bar, floor, where=chance >= fill + CROWDED_FILL)
    cutoff.sort(axis=1)
    quantiles = cutoff[:, [DRAWS // 20, DRAWS // 2, -1 - DRAWS // 20]].T.astype(float)
    return Draws(quantiles, (chance < fill).mean(axis=1), bar)


def _year(outlook: Outlook, rng: Generator) -> list[Floats]:
    """[effect][group, draw] standard normals."""
    counts = [1, 1, *outlook.groups.max(axis=1) + 1]
    return [rng.standard_normal((count, DRAWS), np.float32) for count in counts]


def _predicted(line: Predictor, outlook: Outlook, year: list[Floats], rng: Generator) -> Floats:
    """An effect's size is itself uncertain, which makes the effect a Student-t."""
    evidence = line.evidence[:, None]
    variances = outlook.years_ahead * evidence / rng.chisquare(evidence, (len(evidence), DRAWS))
    sizes = (line.sizes[:, None] * np.sqrt(variances)).astype(np.float32)
    loadings = np.column_stack([line.mean, np.ones_like(line.mean), outlook.level, line.loadings])
    common = [np.ones(DRAWS), sizes[SHIFT] * year[SHIFT], sizes[TILT] * year[TILT]]
    factors = np.vstack([*common, rng.standard_normal((line.loadings.shape[1], DRAWS))])
    found = loadings.astype(np.float32) @ factors.astype(np.float32)
    for group, size, normals in zip(outlook.groups, sizes[GROUPS:], year[GROUPS:], strict=True):
        found += (size * normals)[group]
    return found
