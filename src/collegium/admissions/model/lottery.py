"""Each application's chance over many lotteries."""

from typing import NamedTuple

import numpy as np

from collegium.admissions.model.acceptance import Ties, best_and_worst, deferred_acceptance
from collegium.admissions.model.market import Market
from collegium.arrays import Ints


class Contest(NamedTuple):
    """The part of a market that a lottery may change."""

    market: Market
    source: Ints  # [its application] in the whole market
    certain: Ints  # the whole market's applications that succeed in every lottery


def contest(market: Market, ties: Ties, courses_propose: bool) -> Contest | None:
    """None if there is no such part. For most people, the best and the worst lottery agree."""
    every = np.arange(len(market.person))
    if market.tied.any() or (courses_propose and ties == "lottery"):
        return Contest(market, every, every[:0])
    if ties == "admit":
        return None
    best, worst = best_and_worst(market)
    certain, in_doubt = best[(best == worst) & (best >= 0)], best != worst
    source = np.flatnonzero(in_doubt[market.person])
    whose = market.person[source]
    source = source[(source >= best[whose]) & ((source <= worst[whose]) | (worst[whose] < 0))]
    part = market.take(source)._replace(
        person=(np.cumsum(in_doubt) - 1)[market.person[source]],
        seats=market.seats - np.bincount(market.course[certain], minlength=len(market.seats)),
        person_keys=market.person_keys[in_doubt],
    )
    return Contest(part, source, certain) if len(source) else None


def wins(market: Market, ties: Ties, courses_propose: bool, draws: list[int]) -> Ints:
    """[application] in how many of these lotteries it succeeds."""
    found = np.zeros(len(market.person) + 1, np.int32)
    for draw in draws:
        found[deferred_acceptance(market, ties, courses_propose, draw)] += 1
    return found[:-1]
