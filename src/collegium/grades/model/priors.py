"""What is assumed of marks where there are no past results.

The figures are round ones that gave calibrated forecasts on the training part of two real cohorts:
one marked in percentages, and one in letters. docs/benchmarks.md has the held-out results.
"""

from typing import NamedTuple

from collegium.grades.model.marginals import Scale

DRIFT = 0.15  # δ, where papers have past results
SPREAD_DOUBT = 0.4  # the sd of log s


class Prior(NamedTuple):
    """Of any mark of any student who might ask."""

    mean: float
    sd: float
    correlation: float
    drift: float

    @classmethod
    def usual(cls, scale: Scale) -> "Prior":
        mean, sd, *rest = (0.85, 0.14, 0.4, 0.1) if scale.letters else (0.6, 0.19, 0.6, 0.3)
        return cls(scale.lowest + mean * scale.span, sd * scale.span, *rest)
