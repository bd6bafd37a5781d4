"""One checked match."""

from typing import NamedTuple

import numpy as np

from collegium.admissions.model.acceptance import Ties, deferred_acceptance
from collegium.admissions.model.market import Market
from collegium.admissions.model.stability import Intake, intake, is_stable
from collegium.arrays import Ints


class Outcome(NamedTuple):
    market: Market  # with the reserved seats as courses
    source: Ints  # [its application] the choice that it stands for
    placed: Ints  # [person] application, or -1
    taken: Intake

    @property
    def choice(self) -> Ints:
        """[person] or -1."""
        return np.take(np.append(self.source, -1), self.placed)


def run(market: Market, source: Ints, ties: Ties, courses_propose: bool, draw: int) -> Outcome:
    placed = deferred_acceptance(market, ties, courses_propose, draw)
    if not is_stable(market, placed, ties == "admit"):
        raise AssertionError("The match is not stable. This is a fault in Collegium.")
    return Outcome(market, source, placed, intake(market, placed))
