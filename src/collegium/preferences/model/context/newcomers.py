"""The demand for an item that nobody has yet had the chance to choose.

Its log share is regressed on its seats, its other numbers, and how well other items with the same
labels or a similar title fill their seats. No item informs its own terms, so the residuals show
the error to expect. The constants come from Chile's new courses of 2015.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy import sparse, special

from collegium.arrays import Flags, Floats, Ints, as_sparse
from collegium.preferences.model.context.years import SEATS
from collegium.titles import Subjects

NEW_ERROR = 1.4  # as a multiple of that for an established item
USUAL_ERROR, USUAL_WEIGHT = 1.0, 5  # a prior for the residuals' standard deviation
RENUMBERED_ERROR = 0.4


@dataclass(frozen=True)
class Offer:
    """Next year's items. Arrays over `every` item have the fitted ones, and then the new."""

    fitted: int  # how many were
    place: Ints  # [next year's item] among every item
    seats: Floats  # [every] next year, or when last offered
    numbers: list[Floats]  # [attribute][every]
    labels: list[Ints]  # [attribute][every]
    subjects: Subjects  # of every item
    twins: Ints  # [every] shared by those with the same title and labels
    closed: Flags  # [every] though it is among next year's

    @property
    def opening(self) -> Flags:
        return (np.arange(len(self.twins)) >= self.fitted) & ~self.closed

    @property
    def gone(self) -> Flags:
        return np.isin(np.arange(len(self.twins)), self.place, invert=True)

    @property
    def renumbered(self) -> Flags:
        """[every] whether it has gone, and a new item has its title and labels."""
        return self.gone & np.isin(self.twins, self.twins[self.opening])

    @property
    def shut(self) -> Flags:
        """[fitted] whether it is closed, under its old code or a new one."""
        by_heir = self.gone & ~self.renumbered & np.isin(self.twins, self.twins[self.closed])
        return (self.closed | by_heir)[: self.fitted]


def with_new_items(shares: Floats, support: Floats, offer: Offer) -> tuple[Floats, Floats]:
    """[2, every item]. A new item that only renumbers some that have gone takes its part of their
    demand, by seats."""
    count, fitted = len(offer.twins), shares.shape[1]
    known = np.pad(shares, ((0, 0), (0, count - fitted)), constant_values=np.nan)
    guesses = [
        _log_shares(one, offer.seats, offer.numbers, offer.labels, offer.subjects) for one in known
    ]
    log_share, error = (
        np.array([one for one, _ in guesses]),
        np.outer([one for _, one in guesses], np.ones(count)),
    )
    is_new, seats = offer.opening, np.nan_to_num(offer.seats, nan=1) + 1
    before, after = (
        np.bincount(offer.twins, seats * own)[offer.twins] for own in (offer.renumbered, is_new)
    )
    heirs = is_new & (before > 0)
    left = np.array(
        [np.bincount(offer.twins, np.where(offer.renumbered, one, 0))[offer.twins] for one in known]
    )
    log_share[:, heirs] = np.log((left * seats)[:, heirs] / after[heirs]) + SEATS * np.log(
        after[heirs] / before[heirs]
    )
    error[:, heirs] = RENUMBERED_ERROR
    mean, shape = _as_gamma(log_share, error)
    return np.hstack([shares, mean[:, fitted:].clip(max=0.9)]), np.hstack(
        [support, shape[:, fitted:]]
    )


def _log_shares(
    shares: Floats,
    seats: Floats,
    numbers: Sequence[Floats],
    labels: Sequence[Ints],
    subjects: Subjects,
) -> tuple[Floats, float]:
    """[item] the likely log share, and its error, from the shares that are not NaN."""
    known, size = np.isfinite(shares), _standard(np.log1p(seats), 1)
    target = np.log(shares) - size
    target -= (level := target[known].mean())
    kinds = [
        subjects,
        *(Subjects(one, as_sparse(sparse.eye_array(one.max() + 1))) for one in labels),
    ]
    terms = [
        np.ones(len(size)),
        size,
        *map(_standard, numbers),
        *(one.mean_of_others(target) for one in kinds),
    ]
    design = np.column_stack(terms)
    ridge = design[known].T @ design[known] + 4 * np.eye(len(terms))
    fitted = design @ np.linalg.solve(ridge, design[known].T @ target[known])
    squares = ((target - fitted)[known] ** 2).sum() + USUAL_WEIGHT * USUAL_ERROR**2
    variance = squares / (max(known.sum() - len(terms), 0) + USUAL_WEIGHT)
    return level + size + fitted, NEW_ERROR * float(np.sqrt(variance))


def _as_gamma(log_share: Floats, error: Floats) -> tuple[Floats, Floats]:
    """The mean and the shape of a gamma variable whose logarithm has this mean and error."""
    shape = error**-2 + 0.5
    return np.exp(log_share - special.digamma(shape)) * shape, shape


def _standard(values: Floats, spread: float | None = None) -> Floats:
    """About their mean, at which any unknown one is put."""
    if not (known := np.isfinite(values)).any():
        return np.zeros(len(values))
    return np.asarray(
        np.nan_to_num((values - values[known].mean()) / (spread or values[known].std() or 1)).clip(
            -4, 4
        )
    )
