"""What the years so far say of each institution, as a normal. It is a Kalman filter's state."""

from typing import NamedTuple

import numpy as np

from collegium.arrays import Floats, Ints

# The lasting effect a, this year's effect u, and u in the year that change is measured from.
LASTING, NOW, THEN = range(3)


class Belief(NamedTuple):
    mean: Floats  # [part, institution]
    covariance: Floats  # [part, part, institution]

    @classmethod
    def first(cls, count: int, sigma: float) -> "Belief":
        covariance = np.zeros((3, 3, count))
        covariance[LASTING, LASTING] = sigma**2
        return cls(np.zeros((3, count)), covariance)

    @property
    def now(self) -> tuple[Floats, Floats]:
        return self.mean[NOW], self.covariance[NOW, NOW]

    def take(self, units: Ints) -> "Belief":
        return Belief(self.mean[:, units], self.covariance[..., units])

    def later(self, kept: float, sigma: float, omega: float) -> "Belief":
        """In a later year, when a has the correlation `kept` with what it was."""
        moved = self._mapped(np.array([[kept, 0, 0], [kept, 0, 0], [0, 0, 1]]))
        moved.covariance[:THEN, :THEN] += (1 - kept**2) * sigma**2
        moved.covariance[NOW, NOW] += omega**2
        return moved

    def remembered(self) -> "Belief":
        return self._mapped(np.eye(3)[[LASTING, NOW, NOW]])

    def given(self, mean: Floats, var: Floats) -> "Belief":
        """Once this year's results have given u these moments."""
        before, doubt = self.now
        gain = self.covariance[NOW] / doubt
        return Belief(
            self.mean + gain * (mean - before),
            self.covariance + gain * gain[:, None] * (var - doubt),
        )

    def loosened(self, jumped: Floats) -> "Belief":
        """Where u may have jumped, with this chance, it says less of what it was."""
        covariance = self.covariance.copy()
        covariance[[NOW, THEN], [THEN, NOW]] *= 1 - jumped
        return Belief(self.mean, covariance)

    def _mapped(self, matrix: Floats) -> "Belief":
        flat = np.kron(matrix, matrix) @ self.covariance.reshape(9, -1)
        return Belief(matrix @ self.mean, flat.reshape(self.covariance.shape))
