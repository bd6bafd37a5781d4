"""The tables of a forecast of cut-offs, and its score against what happened."""

from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import special

from collegium.admissions.model.regression import SHIFT
from collegium.admissions.read.fit_file import Forecast

LOW, HIGH = "cutoff_90_low", "cutoff_90_high"


class Check(NamedTuple):
    """On the courses that were full in that year and the one before, and on other full ones."""

    courses: int
    coverage: float
    mean_error: float
    last_year_error: float  # of the last cut-off, as a forecast
    other_courses: int
    other_coverage: float | None
    full_expected: float  # of all courses whose outcome is known
    full: int


def courses(fitted: Forecast) -> pd.DataFrame:
    sign = fitted.sign
    # Single precision keeps seven figures, and a cut-off that stays must come back as it was.
    low, centre, high = np.char.mod("%.6g", sign * fitted.draws.quantiles[::sign] + 0).astype(float)
    table = pd.DataFrame(
        {"item": fitted.codes, "name": fitted.labels, "cutoff": centre, LOW: low, HIGH: high}
    )
    table = table.assign(p_full=fitted.draws.p_full, last_cutoff=sign * fitted.cutoff[:, -2])
    if np.isfinite(fitted.full[:, -1]).any():
        table["real_cutoff"] = sign * fitted.cutoff[:, -1]
        table["real_full"] = pd.Series(fitted.full[:, -1]).astype("boolean")
    return table


def history(fitted: Forecast) -> pd.DataFrame:
    course, year = known = np.nonzero(np.isfinite(fitted.full[:, :-1]))
    texts = {
        "item": (fitted.codes, course),
        "name": (fitted.labels, course),
        "year": (fitted.years, year),
    }
    table = pd.DataFrame({name: np.array(own, object)[at] for name, (own, at) in texts.items()})
    return table.assign(full=fitted.full[known] == 1, cutoff=fitted.sign * fitted.cutoff[known])


def common_shift(fitted: Forecast) -> float:
    """How far either way all cut-offs may move together, nine years in ten: in points, or where
    they move by ratios, as a share."""
    line = fitted.outlook.cutoff
    size = line.sizes[SHIFT] * np.sqrt(fitted.outlook.years_ahead)
    shift = size * special.stdtrit(line.evidence[SHIFT], 0.95)
    return float(np.expm1(shift) if fitted.outlook.log_sign else shift)


def check(table: pd.DataFrame) -> Check | None:
    if "real_cutoff" not in table:
        return None
    real, known = table["real_cutoff"], table["real_full"].notna()
    both, others = (
        real.notna() & own for own in (table["last_cutoff"].notna(), table["last_cutoff"].isna())
    )
    if not both.any():
        return None
    held = real.between(table[LOW], table[HIGH])
    return Check(
        int(both.sum()),
        float(held[both].mean()),
        float((table["cutoff"] - real)[both].abs().mean()),
        float((table["last_cutoff"] - real)[both].abs().mean()),
        int(others.sum()),
        float(held[others].mean()) if others.any() else None,
        float(table["p_full"][known].sum()),
        int(real.notna().sum()),
    )
