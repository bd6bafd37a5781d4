"""An applicant gets the first course on the list whose cut-off they clear."""

from typing import NamedTuple

import numpy as np
from scipy import special

from collegium.arrays import Floats, Ints, kernel


class Odds(NamedTuple):
    clears: Floats  # [choice]
    placed: Floats  # [choice]
    no_place: Floats  # [person]


def with_doubt(bar: Floats, score_sd: float) -> Floats:
    """One error in the score moves it for every course, which is the same as moving every bar.
    The draws are in no order, so the errors can be evenly spaced."""
    errors = score_sd * special.ndtri((np.arange(bar.shape[1]) + 0.5) / bar.shape[1])
    return bar - errors.astype(np.float32) if score_sd else bar


def odds(bar: Floats, person: Ints, course: Ints, score: Floats, people: int) -> Odds:
    """`bar` is [course, draw]. The choices are by person, best first. NaN clears nothing."""
    counts, draws = np.zeros((2, len(person)), np.int32), bar.shape[1]
    _count(bar, person, course, score.astype(np.float32), counts)
    no_place = (draws - np.bincount(person, counts[1], people)) / draws
    return Odds(counts[0] / draws, counts[1] / draws, no_place)


def with_one_more(bar: Floats, course: Ints, score: Floats, others: Ints, scores: Floats) -> Odds:
    """[other] of each of the others, as the last choice after this list."""
    lists, marks = (
        np.column_stack([np.tile(own, (len(more), 1)), more]).ravel()
        for own, more in ((course, others), (score, scores))
    )
    length = len(course) + 1
    found = odds(bar, np.arange(len(lists)) // length, lists, marks, len(others))
    last = slice(length - 1, None, length)
    return Odds(found.clears[last], found.placed[last], found.no_place)


@kernel
def _count(bar: Floats, person: Ints, course: Ints, score: Floats, counts: Ints) -> None:
    waiting = np.ones(bar.shape[1], np.bool_)
    for k in range(len(person)):
        if k and person[k] != person[k - 1]:
            waiting[:] = True
        needed, own, cleared, placed = bar[course[k]], score[k], 0, 0
        for draw in range(len(needed)):
            clears = own >= needed[draw]
            cleared += clears
            placed += clears & waiting[draw]
            waiting[draw] &= not clears
        counts[0, k], counts[1, k] = cleared, placed
