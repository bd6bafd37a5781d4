"""Cores of small clusters, each grown from one list that fits badly.

A core is only its items' frequencies, smoothed towards their general popularity. It takes in the
few lists that it explains best, beside the present clusters. A member is weighed without its own
choices, or any few lists would seem to belong together.
"""

import math

import numpy as np

from collegium.arrays import Flags, Floats, Ints, kernel
from collegium.preferences.model.mixture.mallows import Lists

SMOOTHING = 6.0  # choices' worth of general popularity
SIZES = 2, 3, 5, 7, 10, 10  # of a core, as it grows
MOST_CORES = 30
STRAY = 4.0  # nats against a list that follows only general popularity


def cores(lists: Lists, present: Floats, seeds: Ints) -> Ints:
    """[list] its core, or -1. `present` is each list's log probability without them."""
    mentions = np.bincount(lists.choices[lists.choices >= 0], minlength=lists.n_items) + 1.0
    popularity = mentions / mentions.sum()
    # Or every core would take in the lists that fit nothing.
    stray = np.log(np.append(popularity, 1))[lists.choices].sum(axis=1) - STRAY
    members, merit = _grow(lists, np.logaddexp(present, stray), SMOOTHING * popularity, seeds)
    labels, count = np.full(len(present), -1), 0
    for own in members[np.argsort(-merit)]:
        if count < MOST_CORES and (free := labels[own] < 0).mean() > 0.7:
            labels[own[free]], count = count, count + 1
    return labels


@kernel
def _gains(
    lists: Lists, present: Floats, counts: Floats, base: Floats, is_member: Flags, gains: Floats
) -> None:
    """The log of each list's chance under these counts, less that at `present`."""
    total = counts.sum() + SMOOTHING
    for i in range(len(gains)):
        length, own = lists.lengths[i], 1.0 * is_member[i]
        left, chance = total - own * length, 1.0
        for j in range(length):
            item = np.uint16(lists.choices[i, j])
            weight = counts[item] - own + base[item]
            chance, left = chance * weight / left, left - weight
        gains[i] = math.log(chance + 1e-300) - present[i]


@kernel
def _grow(lists: Lists, present: Floats, base: Floats, seeds: Ints) -> tuple[Ints, Floats]:
    """[seed, member] lists, and [seed] their mean gain."""
    found, merit = np.empty((len(seeds), SIZES[-1]), np.int64), np.empty(len(seeds))
    gains, is_member = np.empty(len(present)), np.zeros(len(present), np.bool_)
    for k, seed in enumerate(seeds):
        members = np.array([seed])
        for size in SIZES:
            counts = np.zeros(lists.n_items)
            for i in members:
                counts[lists.choices[i, : lists.lengths[i]]] += 1
            is_member[members] = True
            _gains(lists, present, counts, base, is_member, gains)
            is_member[members] = False
            if len(members) < 4:  # too few yet to vouch for it
                gains[seed] = np.inf
            members = np.argpartition(-gains, size)[:size]
        found[k], merit[k] = members, gains[members].mean()
    return found, merit
