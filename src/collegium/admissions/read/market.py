"""A round of admissions: who applied for what, and the seats on offer."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from collegium.admissions.model.market import Market
from collegium.admissions.read import courses
from collegium.admissions.read.applications import Applications
from collegium.arrays import Flags, Floats, Ints
from collegium.errors import blaming


@dataclass(frozen=True)
class Round:
    """Its scores are multiplied by `sign`, so that higher is better."""

    data: Applications
    kinds: list[str]  # of reserved seat
    seats: Ints  # [1 + kind, item] with the ordinary ones first
    entitled: Flags  # [application, kind]
    score: Floats  # [application] NaN for none; 0 for all if a lottery decides
    minimum: Floats  # [item] NaN for none
    sign: int  # 0 if a lottery decides

    @property
    def too_low(self) -> Flags:
        return np.asarray(self.score < self.minimum[self.data.item])

    @property
    def eligible(self) -> Flags:
        return ~np.isnan(self.score) & ~self.too_low

    def as_written(self, scores: Floats) -> Floats:
        return np.where(
            np.isfinite(scores) & bool(self.sign), scores * (self.sign or 1) + 0, np.nan
        )

    def market(self) -> Market:
        """With every application, eligible or not, and only the ordinary seats."""
        data = self.data
        keys = data.lottery_keys(self.score)
        return Market(data.person, data.rank, data.item, self.score, self.seats[0], *keys)


def read_round(
    data: Applications,
    seats: str,
    score: str | None = None,
    minimum: str | None = None,
    reserved: Mapping[str, str] = {},
    lower_is_better: bool = False,
) -> Round:
    items, sign = data.items, 0 if not score else -1 if lower_is_better else 1
    every = [courses.seats_of(items, seats, "seats")]
    every += [courses.seats_of(items, name, "reserved", may_be_empty=True) for name in reserved]
    with blaming("reserved"):
        flags = np.array([data.flags(name) for name in reserved.values()], bool)
    return Round(
        data,
        list(reserved),
        np.array(every),
        flags.reshape(-1, len(data.item)).T,
        sign * data.scores(score) if score else np.zeros(len(data.item)),
        sign * courses.minimum_of(items, minimum) if minimum else np.full(len(items), np.nan),
        sign,
    )
