"""Next year's cut-offs, from each course's history.

For a course in a year, with x what was known about it beforehand:

    logit P(full)   = x·α + the year's effects
    cut-off if full = last known cut-off + unit × (x·β + the year's effects + σ × Student-t)
    log σ           = x·γ + the year's effects

A year's effects are a shift of all courses, a tilt between high and low ones, and a shift of each
group. The unit is a typical change from one year to the next, so the priors suit any scale. Some
cut-offs are set by rule and seldom change, so each also has a chance of staying exactly as it is.
"""

from typing import NamedTuple

import numpy as np
from scipy import special

from collegium.admissions.model import regression, scales
from collegium.admissions.model.features import History, Rows, Terms, rows_of
from collegium.admissions.model.regression import Design, Estimate, Prior
from collegium.arrays import Flags, Floats, Ints

STEPS = 40
# Likely sizes of a year's shift, its tilt, and a group's shift.
EFFECTS = {"fill": (0.4, 0.15, 0.4), "change": (0.35, 0.15, 0.25), "spread": (0.15, 0.05, 0.15)}
TAILS = np.geomspace(2.5, 30, 15)  # the Student-t's possible degrees of freedom
USUAL_TAIL = 5
LEAST_ERROR = 0.05  # in units, so that a few changes that happen to be equal do not close σ
BY_COURSE = "level", "floor", "last", "p_stays"


class Predictor(NamedTuple):
    """One of the three lines above, in the year to forecast."""

    mean: Floats  # [course]
    loadings: Floats  # [course, term] of standard normals, for the doubt about its coefficients
    sizes: Floats  # [effect]
    evidence: Floats  # [effect]


class Outlook(NamedTuple):
    fill: Predictor
    cutoff: Predictor
    log_spread: Predictor
    tail: float
    level: Floats  # [course]
    groups: Ints  # [grouping, course]
    floor: Floats  # [course] the lowest that its cut-off can be
    ceiling: float
    years_ahead: float
    last: Floats  # [course] cut-off, where it may stay
    p_stays: Floats  # [course]
    log_sign: int  # as `scales` takes it. The predictors are on the model's scale

    def take(self, courses: Flags) -> "Outlook":
        fill, cutoff, log_spread = (
            one._replace(mean=one.mean[courses], loadings=one.loadings[courses]) for one in self[:3]
        )
        groups = np.array(
            [np.unique(own, return_inverse=True)[1] for own in self.groups[:, courses]], int
        )
        own = {name: getattr(self, name)[courses] for name in BY_COURSE}
        groups = groups.reshape(-1, courses.sum())
        return self._replace(fill=fill, cutoff=cutoff, log_spread=log_spread, groups=groups, **own)


def forecast(history: History, best: float = np.inf) -> Outlook:
    """For every course, in the last of the history's years, whose outcomes are not looked at."""
    earlier, minimum = history.cutoff[:, :-1], history.minimum
    sign = scales.log_sign(earlier)
    history = history._replace(
        cutoff=scales.to_model(history.cutoff, sign), minimum=scales.to_model(minimum, sign)
    )
    scale = scales.scale_of(history.cutoff[:, :-1])
    past, future = rows_of(history, scale)
    fill = _fit_fill(past)
    stayed = (past.change == 0) & (past.since == past.year - 1)
    change, spread, tail = _fit_change(past.take((past.full == 1) & ~stayed))
    ahead = float(history.years[-1] - history.years[-2])
    return Outlook(
        _predictor(fill, future.terms["fill"], 0, 1),
        _predictor(change, future.terms["change"], future.base, scale.unit),
        _predictor(spread, future.terms["spread"], np.log(scale.unit), 1),
        tail,
        future.level,
        history.groups,
        # Scores that have all had one sign keep it.
        np.fmax(minimum[:, -1], 0 if np.nanmin(earlier) >= 0 else -np.inf),
        min(best, 0 if np.nanmax(earlier) < 0 else np.inf),
        ahead,
        np.nan_to_num(earlier[:, -1]),
        _p_stays(earlier) ** ahead * np.isfinite(earlier[:, -1]),
        sign,
    )


def _p_stays(cutoff: Floats) -> Floats:
    """Beta-binomial, with the weight of the common rate chosen by its marginal likelihood."""
    changes = np.diff(cutoff)
    stays, seen = (changes == 0).sum(axis=1), np.isfinite(changes).sum(axis=1)
    if not stays.any():
        return np.zeros(len(cutoff))
    # One change is added to all, so that no record of stays makes another certain.
    common, weight = stays.sum() / (seen.sum() + 1), np.geomspace(2, 200, 9)[:, None]
    a, b = weight * common, weight * (1 - common)
    likelihood = (special.betaln(a + stays, b + seen - stays) - special.betaln(a, b)).sum(axis=1)
    return np.asarray(special.softmax(likelihood) @ ((a + stays) / (weight + seen)))


def _setting(rows: Rows, name: str) -> tuple[Design, Prior, Estimate]:
    terms, (shift, tilt, group) = rows.terms[name], EFFECTS[name]
    # A change piles up the shifts since the last known cut-off.
    years = np.arange(rows.year.max(initial=0)) + 1
    since = rows.since if name == "change" else rows.year - 1
    spans = (years > since[:, None]) & (years <= rows.year[:, None])
    cells = [
        np.unique(own * (len(years) + 1) + rows.year, return_inverse=True)[1] for own in rows.groups
    ]
    design = Design(
        terms.values, spans * 1.0, rows.level, np.reshape(cells, rows.groups.shape).astype(int)
    )
    prior = Prior(terms.prior_mean, terms.prior_sd, np.array([shift, tilt, *[group] * len(cells)]))
    return design, prior, regression.start(design, prior)


def _fit_fill(rows: Rows) -> Estimate:
    design, prior, fit = _setting(rows, "fill")
    for _ in range(STEPS):
        chance = special.expit(fit.fitted)
        weight = (chance * (1 - chance)).clip(1e-4)
        fit = regression.step(
            design, prior, fit, fit.fitted + (rows.full - chance) / weight, weight
        )
    return fit


def _fit_change(rows: Rows) -> tuple[Estimate, Estimate, float]:
    design, prior, change = _setting(rows, "change")
    spread_design, spread_prior, spread = _setting(rows, "spread")
    tail = float(USUAL_TAIL)
    for _ in range(STEPS):
        variance = np.exp(2 * spread.fitted)
        squares = ((rows.change - change.fitted) ** 2 + change.doubt + LEAST_ERROR**2) / variance
        tail = _likeliest_tail(squares)
        weight = (tail + 1) / (tail + squares)
        change = regression.step(design, prior, change, rows.change, weight / variance)
        information = np.full(len(weight), 2 * tail / (tail + 3))
        working = spread.fitted + 0.5 * (weight * squares - 1) / information
        spread = regression.step(spread_design, spread_prior, spread, working, information)
    return change, spread, tail


def _likeliest_tail(squares: Floats) -> float:
    constant = -special.betaln(TAILS / 2, 0.5) - np.log(TAILS) / 2
    kernel = -(TAILS + 1) / 2 * np.log1p(squares[:, None] / TAILS).sum(axis=0)
    prior = -0.5 * (np.log(TAILS / USUAL_TAIL) / 0.5) ** 2
    return float(TAILS[np.argmax(len(squares) * constant + kernel + prior)])


def _predictor(fit: Estimate, terms: Terms, offset: Floats | float, unit: float) -> Predictor:
    mean = offset + unit * terms.values @ fit.coefficients
    loadings = unit * terms.values @ np.linalg.cholesky(fit.covariance)
    return Predictor(mean, loadings, unit * fit.sizes, fit.evidence)
