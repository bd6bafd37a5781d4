"""Ability and difficulty together, from a cohort's marks.

Marks become normal scores by their rank among all marks, so that no disaster is far out. Then

    score = difficulty of the row + slope of the paper · θ of the student + noise

A row is one paper in one year. Students may choose papers by their ability, which a normal prior
on θ would deny. So difficulties come from differences within students, with θ all but free. Slopes
and noise come from EM for a factor model (Rubin and Thayer 1982).
"""

from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import special

from collegium.arrays import Floats, Ints
from collegium.grades.model.classes import MOST_CORRELATION
from collegium.grades.model.marginals import Scale

FREEDOM = 0.03  # the precision of θ: only enough to align groups that share no paper
TYPICAL_STUDENTS = 30  # what the typical paper's slope and noise are worth, as a prior
ROUNDS, EM_STEPS = 4, 8
NODES = special.ndtri((np.arange(200) + 0.5) / 200)


class Marks(NamedTuple):
    """Each is [mark]."""

    mark: Floats
    student: Ints
    row: Ints
    paper: Ints
    subject: Ints


class Correlations(NamedTuple):
    correlation: float | None = None
    correlation_error: float | None = None
    subject_correlation: float | None = None

    def for_forecast(self) -> dict[str, float]:
        """Those that a forecast can use, as its options."""
        rho, error, within = (round(min(max(one or 0, 0), MOST_CORRELATION), 3) for one in self)
        options = {"correlation": rho, "correlation_error": error}
        return options | ({"subject_correlation": within} if within > rho else {})


class Abilities(NamedTuple):
    correlations: Correlations
    loadings: Floats | None  # [paper] the correlation of its normal score with θ
    selection: Floats  # [row, link] how far its takers' marks differ from all students'


def fit(marks: Marks, scale: Scale) -> Abilities:
    values, place, counts = np.unique(marks.mark, return_inverse=True, return_counts=True)
    cuts = special.ndtri(np.append(0, counts.cumsum()) / len(place))
    by_value = -np.diff(np.exp(-(cuts**2) / 2)) / np.sqrt(2 * np.pi) * len(place) / counts
    score, sizes = by_value[place], np.bincount(marks.row)
    if (np.bincount(marks.student) > 1).sum() < 3 or len(values) < 2:
        return Abilities(Correlations(), None, np.zeros((len(sizes), 2)))

    slope = noise = np.full(marks.paper.max() + 1, np.sqrt(0.5))
    unbiased = np.sqrt(sizes / (sizes - 1).clip(1))[marks.row]
    for _ in range(ROUNDS):
        difficulty = _difficulties(marks, score, slope[marks.paper], noise[marks.paper])
        residual = (score - difficulty[marks.row]) * unbiased
        slope, noise, theta, doubt = _factor_model(marks, residual, slope, noise)

    # Ties, as between letters, hide part of each score and so of each correlation.
    spread = np.hypot(slope, noise)
    found = _correlations(marks, residual / spread[marks.paper], score.var())
    loadings = slope / spread
    loadings *= np.sqrt(max(found.correlation or 0, 0)) / loadings.mean()

    def by_row(values: Floats) -> Floats:
        return np.bincount(marks.row, values) / sizes

    def links(centre: Floats, sd: Floats) -> Floats:
        drawn = np.interp(centre[:, None] + sd[:, None] * NODES, by_value, values)
        return scale.links(drawn.mean(axis=1), np.hypot(drawn.std(axis=1), scale.span / 200)).T

    own = theta[marks.student]
    variety = (by_row(own**2 + doubt[marks.student]) - by_row(own) ** 2) / (
        theta.var() + doubt.mean()
    )
    slope, noise = by_row(slope[marks.paper]), by_row(noise[marks.paper])
    takers = links(by_row(score), np.sqrt(slope**2 * variety + noise**2))
    selection = takers - links(difficulty, np.hypot(slope, noise))
    return Abilities(found, loadings.clip(0, np.sqrt(MOST_CORRELATION)), selection)


def _difficulties(marks: Marks, score: Floats, slope: Floats, noise: Floats) -> Floats:
    """[row] by weighted least squares. θ is eliminated, and conjugate gradients do the rest."""
    from scipy.sparse import csr_array, diags_array, linalg

    weight = noise**-2.0
    link = csr_array((weight * slope, (marks.student, marks.row)))
    by_student = np.bincount(marks.student, weight * slope**2) + FREEDOM
    by_row = np.bincount(marks.row, weight)
    schur_complement = linalg.LinearOperator(
        (len(by_row), len(by_row)), lambda x: by_row * x - (link @ x / by_student) @ link
    )
    known = np.bincount(marks.student, weight * slope * score) / by_student
    right = np.bincount(marks.row, weight * score) - known @ link
    return np.asarray(linalg.cg(schur_complement, right, M=diags_array(1 / by_row), rtol=1e-8)[0])


def _factor_model(
    marks: Marks, residual: Floats, slope: Floats, noise: Floats
) -> tuple[Floats, Floats, Floats, Floats]:
    """Each paper's slope and noise, and the mean and variance of each student's θ."""

    def pooled(values: Floats) -> Floats:
        total = np.bincount(marks.paper, values) + TYPICAL_STUDENTS * values.mean()
        return np.asarray(total / (np.bincount(marks.paper) + TYPICAL_STUDENTS))

    squares = pooled(residual**2) + 1e-9
    for _ in range(EM_STEPS):
        gain = (slope / noise**2)[marks.paper]
        doubt = 1 / (1 + np.bincount(marks.student, gain * slope[marks.paper]))
        theta = doubt * np.bincount(marks.student, gain * residual)
        products, second = pooled(residual * theta[marks.student]), theta**2 + doubt
        slope = (products / pooled(second[marks.student])).clip(1e-3)
        noise = np.sqrt(np.maximum(squares - slope * products, 0.01 * squares))
        slope *= np.sqrt(second.mean())  # θ keeps a variance of 1, which speeds EM
    return slope, noise, theta, doubt


def _correlations(marks: Marks, z: Floats, seen: float) -> Correlations:
    """Over all pairs of one student's marks, with pairs within a subject kept apart. The error
    treats students as independent. `seen` is the share of the scores' variance that ties leave."""
    frame = pd.DataFrame({"student": marks.student, "subject": marks.subject, "z": z})
    frame = frame.assign(square=z**2 * seen, one=1.0)

    def pairs(by: list[str]) -> Floats:
        """[student, (Σ z z', Σ z²)] over ordered pairs within these groups."""
        sums = frame.groupby(by)[["z", "square", "one"]].sum()
        products, squares = (
            sums["z"] ** 2 - sums["square"] / seen,
            (sums["one"] - 1) * sums["square"],
        )
        return pd.concat([products, squares], axis=1).groupby("student").sum().to_numpy()

    every, same = pairs(["student"]), pairs(["student", "subject"])
    apart = same[:, 1].sum() > 0 and (every - same)[:, 1].sum() > 1e-9
    products, squares = (every - same if apart else every).T
    if np.count_nonzero(squares > 1e-9) < 3:
        return Correlations()
    rho = products.sum() / squares.sum()
    error = np.sqrt(((products - rho * squares) ** 2).sum()) / squares.sum()
    within = min(float(same[:, 0].sum() / same[:, 1].sum()), 1.0) if apart else None
    return Correlations(min(float(rho), 1.0), float(error), within)
