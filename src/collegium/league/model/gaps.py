"""The difference between two subgroups' results, as an estimate with an error.

Subgroup k of institution i is unit 2 i + k. A raw result of 0% or 100% would claim to have no
error, so each sampling variance is averaged over the subgroup's posterior in the normal model.
"""

from dataclasses import replace

import numpy as np

from collegium.arrays import Floats, Ints
from collegium.league.model import nodes
from collegium.league.model.hierarchy import COARSE, Model, Year
from collegium.league.model.likelihoods import Estimates


def pairs(year: Year) -> Ints:
    """The place of each first subgroup whose second comes next."""
    return np.flatnonzero((year.units[:-1] % 2 == 0) & (np.diff(year.units) == 1))


def differences(years: list[Year]) -> list[Year]:
    """Each of these years must have a pair."""
    firsts = list(map(pairs, years))
    values = [
        year.observed[k] - year.observed[k + 1] for year, k in zip(years, firsts, strict=True)
    ]
    variances = [own[k] + own[k + 1] for own, k in zip(map(_variances, years), firsts, strict=True)]
    rows = Estimates.of(np.concatenate(values), np.sqrt(np.concatenate(variances)))
    found, start = [], 0
    for year, k in zip(years, firsts, strict=True):
        order, intake = np.arange(len(k)), year.intake[k]
        found.append(
            Year(year.time, year.units[k] // 2, rows.take(start + order), order, intake, 0 * intake)
        )
        start += len(k)
    return found


def _variances(year: Year) -> Floats:
    side = (year.units % 2 - 0.5)[:, None]
    alone = replace(year, intake=side, within=np.zeros((len(year.owner), 1)))
    model = Model([alone], int(year.units[-1]) + 1)
    centre = model.unpack(nodes.laplace(model.log_posterior, model.start())[0])
    (distinct, copy, _), effects = model.latest, model.condition(centre, COARSE).effects
    eta = centre.levels[0] + distinct.intake @ centre.slopes + effects.points
    each = (effects.mass * year.rows.variance(eta, centre.extra)).sum(axis=0)[copy]
    return np.asarray(
        each / year.sizes + np.bincount(year.owner, year.rows.rounding) / year.sizes**2
    )
