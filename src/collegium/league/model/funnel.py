"""Where raw results should lie, for each size of cohort."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from collegium.arrays import Flags, Floats
from collegium.league.model.hierarchy import Model
from collegium.league.model.posterior import Posterior, fit

LIMITS = {  # the chance of falling under each, and whether real spread is allowed for
    "95%": (0.025, True),
    "99.8%": (0.001, True),
    "95%, chance alone": (0.025, False),
}


class Funnel(NamedTuple):
    curves: pd.DataFrame  # limit, size, low, high
    centre: float
    outside: dict[str, Flags]  # [institution] for each limit


def funnel(unadjusted: Posterior, size: Floats, raw: Floats) -> Funnel:
    if not unadjusted.model.pooled:
        unadjusted = fit(Model(unadjusted.model.years, unadjusted.model.n_units))
    shared, rows = unadjusted.centre, unadjusted.model.years[-1].rows
    levels = np.array([one.levels[-1] for one in unadjusted.shared])
    level = unadjusted.weights @ levels
    spreads = np.array([one.spread for one in unadjusted.shared])
    if unadjusted.learnt:  # outliers must not widen the limits that are to show them
        spreads[:] = unadjusted.sigma
    real_var = unadjusted.weights @ (spreads**2 + (levels - level) ** 2)

    def limits(size: Floats, tail: float, real: bool) -> list[Floats]:
        mean, var = np.full_like(size, level), np.full_like(size, real * real_var)
        return [rows.quantile(p, mean, var, size, shared.extra) for p in (tail, 1 - tail)]

    sizes, own = np.unique(size, return_inverse=True)
    axis = np.geomspace(sizes[0] / 1.2, sizes[-1] * 1.2, 80)
    if (sizes % 1 == 0).all():
        axis = np.unique(axis.round().clip(1))
    curves, outside = [], {}
    for name, (tail, real) in LIMITS.items():
        low, high = limits(sizes, tail, real)
        outside[name] = (raw < low[own] - 1e-12) | (raw > high[own] + 1e-12)
        low, high = limits(axis, tail, real)
        curves.append(pd.DataFrame({"limit": name, "size": axis, "low": low, "high": high}))
    centre = rows.expected(np.array([level]), shared.extra)[0]
    return Funnel(pd.concat(curves), float(centre), outside)
