"""Intervals for how many applicants choose each item."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import special

from collegium.arrays import Floats, lowest_whole
from collegium.preferences.model.context.checks import Totals

NODES = 40


@dataclass(frozen=True)
class Counts:
    """How many of `size` applicants choose each item: binomial, with a beta for the share."""

    size: int
    share: Floats  # [item]
    support: Floats  # [item] the beta's first parameter: about the fitted choices behind that share

    def cdf(self, counts: Floats) -> Floats:
        return np.asarray(
            special.bdtr(counts.clip(0, self.size)[:, None], self.size, self.nodes).mean(axis=1)
        )

    @cached_property
    def nodes(self) -> Floats:
        share, a = self.share.clip(1e-12, 1 - 1e-9)[:, None], self.support[:, None]
        return np.asarray(special.betaincinv(a, a / share - a, (np.arange(NODES) + 0.5) / NODES))

    def quantile(self, level: float) -> Floats:
        low = np.zeros(len(self.share))
        return lowest_whole(lambda counts: self.cdf(counts) >= level, low, low + self.size)


def beliefs(
    totals: Totals, fitted_size: int, overlap: float, shares: Floats, gained: Floats
) -> tuple[Floats, Floats]:
    """[2, item] each share in a cohort with these expected `shares`, and the support for it.

    A count is Binomial(size, p), for chance in who applies. For doubt in the share itself,
    p ~ Beta(a, a / m − a), whose mean is m and whose variance is about m² (1 − m) / a. That is the
    doubt left after seeing a choices, so a is the number of fitted choices that m rests on:

    1. For the fitted cohort, with the share m₀, it is a₀: the item's choices, plus its prior's.
    2. For another cohort only the `overlap` of the fitted applicants count, and they choose the
       item at the rate m. So a = a₀ × overlap × m / m₀, but never more than a₀.
    3. A closure adds the share `gained` to first choices, and mentions can be no fewer than those.
       A rise of d rests on the fitted applicants who would move, so it adds d × overlap × their
       number to a.
    """
    raised = np.maximum(shares, shares[0] + gained)
    support = totals.support * (overlap * shares / totals.shares).clip(1e-6, 1)
    support += (raised - shares) * overlap * fitted_size
    return raised, support
