"""What a matching leaves each course with, and whether it is stable. This shares no code with
the search for one."""

from typing import NamedTuple

import numpy as np

from collegium.admissions.model.market import Market
from collegium.arrays import Flags, Floats, Ints


class Intake(NamedTuple):
    placed: Ints  # [course]
    lowest: Floats  # [course] score admitted, or infinity
    preferred: Flags  # [application] whether its maker would rather have it than what they got


def intake(market: Market, placed: Ints) -> Intake:
    won, lowest = placed[placed >= 0], np.full(len(market.seats), np.inf)
    np.minimum.at(lowest, market.course[won], market.score[won])
    own_tier = np.append(market.tier, np.iinfo(np.int64).max)[placed]
    preferred = market.tier < own_tier[market.person]
    return Intake(np.bincount(market.course[won], minlength=len(lowest)), lowest, preferred)


def is_stable(market: Market, placed: Ints, admits_ties: bool) -> bool:
    """Each place was applied for, no course takes more than it may, and nobody would rather have
    a course that has a free seat or took a lower score. Where ties are admitted, an equal score
    counts as lower, and only those on the lowest score may overfill a course."""
    taken, lowest, preferred = intake(market, placed)
    won = placed[placed >= 0]
    above = market.course[won][market.score[won] > lowest[market.course[won]]]
    overfull = taken > market.seats
    if admits_ties:
        overfull &= np.bincount(above, minlength=len(taken)) >= market.seats
    course, score = market.course[preferred], market.score[preferred]
    beats = score >= lowest[course] if admits_ties else score > lowest[course]
    blocking = beats | (taken < market.seats)[course]
    applied = market.person[won] == np.flatnonzero(placed >= 0)
    return bool(applied.all() and not overfull.any() and not blocking.any())
