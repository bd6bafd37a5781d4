"""Deferred acceptance (Gale and Shapley 1962), as the search for each course's cut-off.

A course's queue is cut into bands of equal priority. When applicants propose, a cut-off starts at
the bottom and rises band by band. When courses propose, it starts at the top and falls. Each
application is looked at once, so the time is that of sorting the queues.
"""

from typing import Literal, NamedTuple

import numpy as np
import pandas as pd

from collegium.admissions.model.market import Market
from collegium.arrays import Ints, kernel

Ties = Literal["lottery", "admit"]  # what becomes of those who tie for the last seat


class Queues(NamedTuple):
    queue: Ints  # applications, by course and then from the highest priority down
    band: Ints  # [application]
    band_start: Ints  # [band + 1] in the queue
    first_band: Ints  # [course + 1]


def deferred_acceptance(market: Market, ties: Ties, courses_propose: bool, draw: int) -> Ints:
    """[person] the application that succeeds, or -1. `draw` seeds the lottery, which also puts
    an applicant's tied choices in order."""
    order = np.arange(len(market.person))
    if (tied := market.tied).any():
        tickets = market.application_tickets(draw) >> np.uint64(32)
        order = np.argsort(np.cumsum(~tied, dtype=np.uint64) << np.uint64(32) | tickets)
        market = market.take(order)
    queues = _queues(market, draw if ties == "lottery" else None)
    given = market.person, market.course, market.seats, market.people, queues
    placed = _lower_cutoffs(*given) if courses_propose else _raise_cutoffs(*given, True)
    return np.take(np.append(order, -1), placed)


def best_and_worst(market: Market) -> tuple[Ints, Ints]:
    """With strict lists and applicants proposing, no lottery treats anyone better than admitting
    all who tie for a last seat, or worse than rejecting them all (Biró and Kiselgof 2015)."""
    given = market.person, market.course, market.seats, market.people, _queues(market, None)
    return _raise_cutoffs(*given, True), _raise_cutoffs(*given, False)


def _queues(market: Market, draw: int | None) -> Queues:
    codes, scores = pd.factorize(market.score)
    key = market.course * len(scores) + _places(np.argsort(-scores))[codes]
    if draw is not None:
        key = key * market.people + _places(np.argsort(market.person_tickets(draw)))[market.person]
    queue = np.argsort(key)
    opens = np.diff(key[queue], prepend=-1) != 0
    band, starts = np.empty_like(queue), np.flatnonzero(opens)
    band[queue] = np.cumsum(opens) - 1
    course_starts = np.bincount(market.course + 1, minlength=len(market.seats) + 1).cumsum()
    return Queues(
        queue, band, np.append(starts, len(queue)), np.searchsorted(starts, course_starts)
    )


def _places(order: Ints) -> Ints:
    places = np.empty_like(order)
    places[order] = np.arange(len(order))
    return places


@kernel
def _raise_cutoffs(
    person: Ints, course: Ints, seats: Ints, people: int, queues: Queues, admits_ties: bool
) -> Ints:
    queue, band, band_start, first_band = queues
    cutoff = first_band[1:].copy()  # [course] the first band that is turned away
    placed, taken = np.full(people, -1), np.zeros_like(seats)
    held = np.zeros(len(band_start), np.int32)
    pending = [k for k in range(len(person)) if k == 0 or person[k] != person[k - 1]]
    while pending:
        k = pending.pop()
        c = course[k]
        if band[k] >= cutoff[c]:
            if k + 1 < len(person) and person[k + 1] == person[k]:
                pending.append(k + 1)
            continue
        placed[person[k]] = k
        taken[c] += 1
        held[band[k]] += 1
        while taken[c] > seats[c]:
            last = cutoff[c] - 1
            if admits_ties and taken[c] - held[last] < seats[c]:
                break
            cutoff[c] = last
            if held[last]:
                taken[c] -= held[last]
                for j in queue[band_start[last] : band_start[last + 1]]:
                    if placed[person[j]] == j:
                        placed[person[j]] = -1
                        pending.append(j)
    return placed


@kernel
def _lower_cutoffs(person: Ints, course: Ints, seats: Ints, people: int, queues: Queues) -> Ints:
    queue, _, band_start, first_band = queues
    cutoff = first_band[:-1].copy()  # [course] the first band that has had no offer
    placed, taken = np.full(people, -1), np.zeros_like(seats)
    pending = list(range(len(seats)))
    while pending:
        c = pending.pop()
        while taken[c] < seats[c] and cutoff[c] < first_band[c + 1]:
            for k in queue[band_start[cutoff[c]] : band_start[cutoff[c] + 1]]:
                before = placed[person[k]]
                if before < 0 or k < before:
                    placed[person[k]] = k
                    taken[c] += 1
                if k < before:
                    taken[course[before]] -= 1
                    pending.append(course[before])
            cutoff[c] += 1
    return placed
