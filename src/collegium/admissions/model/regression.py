"""One step of a regression with random effects, and draws of its predictions.

Each of the forecast's three predictors is fitted by calling `step` on a working response and its
weights (Rigby and Stasinopoulos 2005). Variances are updated as in variational Bayes.
"""

from typing import NamedTuple

import numpy as np

from collegium.arrays import Floats, Ints

PRIOR_YEARS = 4  # how many years' evidence the prior for a yearly effect's size is worth
SHIFT, TILT, GROUPS = 0, 1, 2  # places among the sizes of effects


class Design(NamedTuple):
    fixed: Floats  # [row, term]
    spans: Floats  # [row, year] 1 for each year whose common shift the row has been through
    level: Floats  # [row] which a year's tilt multiplies
    cells: Ints  # [grouping, row] its group in its year

    @property
    def columns(self) -> Floats:
        return np.hstack([self.fixed, self.spans, self.spans * self.level[:, None]])


class Prior(NamedTuple):
    mean: Floats  # [term]
    sd: Floats  # [term]
    sizes: Floats  # [effect] likely standard deviations


class Estimate(NamedTuple):
    fitted: Floats  # [row]
    doubt: Floats  # [row] the variance of that
    by_group: Floats  # [grouping, row] the part of it that is each grouping's
    coefficients: Floats  # [term]
    covariance: Floats  # [term, term]
    sizes: Floats  # [effect] standard deviations
    evidence: Floats  # [effect] their degrees of freedom


def start(design: Design, prior: Prior) -> Estimate:
    nothing, evidence = np.zeros(len(design.level)), np.full(len(prior.sizes), float(PRIOR_YEARS))
    by_group, covariance = np.zeros(design.cells.shape), np.diag(prior.sd**2)
    return Estimate(
        design.fixed @ prior.mean, nothing, by_group, prior.mean, covariance, prior.sizes, evidence
    )


def step(design: Design, prior: Prior, old: Estimate, response: Floats, weight: Floats) -> Estimate:
    columns, terms, years = design.columns, len(prior.sd), design.spans.shape[1]
    variances = np.append(prior.sd, np.repeat(old.sizes[:GROUPS], years)) ** 2
    weighted = columns.T * weight
    covariance = np.linalg.inv(weighted @ columns + np.diag(1 / variances))
    pull = np.append(prior.mean, np.zeros(2 * years)) / variances
    mean = covariance @ (weighted @ (response - old.by_group.sum(axis=0)) + pull)
    common, doubt = columns @ mean, ((columns @ covariance) * columns).sum(axis=1)
    effects = list(
        zip(*(np.split(one[terms:], 2) for one in (mean, np.diag(covariance))), strict=True)
    )

    by_group = old.by_group.copy()
    for own, cell, size in zip(by_group, design.cells, old.sizes[GROUPS:], strict=True):
        rest = response - common - by_group.sum(axis=0) + own
        variance = 1 / (np.bincount(cell, weight) + size**-2)
        effect = variance * np.bincount(cell, weight * rest)
        own[:], doubt = effect[cell], doubt + variance[cell]
        effects.append((effect, variance))

    # An effect counts as evidence of its kind's size as far as the data determine it (MacKay 1992).
    known = [(1 - var / size**2).sum() for (_, var), size in zip(effects, old.sizes, strict=True)]
    squares = np.array([effect @ effect for effect, _ in effects])
    evidence = PRIOR_YEARS + np.array(known)
    sizes = np.sqrt((PRIOR_YEARS * prior.sizes**2 + squares) / evidence)
    fitted = common + by_group.sum(axis=0)
    return Estimate(
        fitted, doubt, by_group, mean[:terms], covariance[:terms, :terms], sizes, evidence
    )
