"""The papers on offer, as arrays."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from collegium.arrays import Flags, Floats, Ints
from collegium.grades.model.evaluation import Slots
from collegium.grades.model.marginals import Scale


class Parts(NamedTuple):
    """How each paper's mark counts. Rules see modules: the first of a module's papers has its
    credits, and the others have none. Most papers are a whole module."""

    module: Ints
    weight: Floats  # its share of the module's mark
    floor: Floats  # of a resit: the mark that it cannot undo
    cap: Floats

    @property
    def plain(self) -> Flags:
        return np.asarray((self.weight == 1) & np.isinf(self.floor) & np.isinf(self.cap))


@dataclass(frozen=True, eq=False)
class PaperSet:
    moments: Floats  # [(mean, sd), paper] of the marks
    errors: Floats  # their standard errors; NaN where unknown
    under: Floats  # [paper, bound] the shape of its marks; NaN where unknown
    slopes: Floats  # [paper] of its score on ability, in its own noise, over a typical paper's
    students: Floats  # [paper] NaN where unknown
    details: Slots  # [paper] all that rules can tell about each
    parts: Parts  # [paper]
    telling: Flags  # [paper] whether its mark is of work, and not a code or a cap
    assumed: Flags  # [paper] whether a prior stands in for past results

    def slots(self, sets: Ints) -> Slots:
        """For sets of papers, as [set, slot] indices."""
        return Slots._make(part[sets] for part in self.details)

    def fits(self, scale: Scale) -> Flags:
        """To within the rounding of a mean and an sd."""
        (mean, sd), slack = self.moments, scale.span / 2000
        least, most = scale.sd_range(mean)
        inside = (scale.lowest <= mean) & (mean <= scale.highest)
        return np.asarray(
            inside & ((least - slack <= sd) | (not scale.step)) & (sd <= most + slack)
        )


def slope_of(loading: Floats | float) -> Floats:
    return np.asarray(loading / np.sqrt(1 - np.square(loading)))
