"""Ranked lists with choices swapped between them, which keeps every length and every popularity."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.random import Generator

from collegium.arrays import Floats, Ints, as_sparse, kernel
from collegium.ensembles.ensemble import Ensemble

STRONGEST = "strongest pair"
MOST_PAIRED, PAIRS_SHOWN = 2000, 100
STEPS_AT_ONCE, WINDOW = 8192, 8192
RANKS = 512  # more than any list has


@dataclass(frozen=True, eq=False)
class Swaps(Ensemble[Ints]):
    """A state is [list, rank] items, padded with -1. Items are numbered from the most listed."""

    start: Ints
    groups: Ints  # [list] choices are swapped only within a group
    attributes: dict[str, Ints]  # [item] each one's value, or -1

    @cached_property
    def size(self) -> int:  # type: ignore[override]
        return len(self._places[0])

    @cached_property
    def _places(self) -> tuple[Ints, Ints, Ints]:
        """Group by group, each choice's list and rank in one number; each list's group; and where
        each group's choices start."""
        owner, rank = np.nonzero(self.start >= 0)
        places = (owner * RANKS + rank)[np.argsort(self.groups[owner], kind="stable")]
        starts = np.append(0, np.bincount(self.groups[owner]).cumsum())
        return places.astype(np.int32), self.groups.astype(np.int32), starts

    def propose(self, state: Ints, rng: Generator) -> Ints | None:
        moved, accepted = Swaps.walk(self, state, 1, rng)
        return moved if accepted else None

    def test(self, state: Ints) -> bool:
        """No swap that repeats an item is ever proposed."""
        return True

    def walk(self, state: Ints, steps: int, rng: Generator) -> tuple[Ints, int]:
        state, accepted = state.copy(), 0
        for done in range(0, steps, STEPS_AT_ONCE):
            accepted += _swap(
                state, *self._places, rng.random(min(steps - done, STEPS_AT_ONCE) + 2), WINDOW
            )
        return state, accepted

    def measure(self, state: Ints) -> dict[str, float]:
        return self.observe(state)[0]

    def observe(self, state: Ints) -> tuple[dict[str, float], Floats]:
        """For each attribute, the share of pairs on one list that have the same value. The details
        are the counts of the real lists' strongest pairs."""
        shares = {}
        for name, values in self.attributes.items():
            alike, pairs = _count_alike(state, np.append(values, -1))
            shares[name] = alike / max(pairs, 1)
        counts = _together(state, len(self._roots))
        shares[STRONGEST] = float(self.scores(counts).max())
        return shares, counts[self.pairs].astype(float)

    def family(self, statistic: str) -> str:
        return STRONGEST if statistic == STRONGEST else ""

    def scores(self, counts: Floats) -> Floats:
        """[item, later item] roughly z-scores of how often two items share a list. Any fixed
        scoring gives right p-values, since they come from the highest score of each sample."""
        return np.asarray(2 * (np.sqrt(counts + 0.375) - self._roots))

    @cached_property
    def real_counts(self) -> Floats:
        return _together(self.start, len(self._roots))

    @cached_property
    def _roots(self) -> Floats:
        """Anscombe's transform of the count that popularity alone would give each pair."""
        owner, rank = np.nonzero(self.start >= 0)
        lengths, item = np.bincount(owner), self.start[owner, rank]
        totals = np.bincount(self.groups, lengths)
        rate = np.bincount(self.groups, lengths * (lengths - 1)) / totals.clip(1) ** 2
        entries = np.sqrt(rate)[self.groups[owner]], (self.groups[owner], item)
        mentions = as_sparse(entries)[:, :MOST_PAIRED]
        roots = np.sqrt((mentions.T @ mentions).toarray() + np.float32(0.375))
        roots[np.tril_indices(len(roots))] = np.inf
        return np.asarray(roots)

    @cached_property
    def pairs(self) -> tuple[Ints, Ints]:
        """The real lists' strongest."""
        scores = self.scores(self.real_counts)
        best = np.argsort(-scores, axis=None, kind="stable")[
            : min(PAIRS_SHOWN, int((scores > 0).sum()))
        ]
        first, second = np.unravel_index(best, scores.shape)
        return first, second


@kernel
def _swap(
    choices: Ints, places: Ints, groups: Ints, starts: Ints, uniforms: Floats, window: int
) -> int:
    """Each place in a run from a random start swaps with a random one in a random window of its
    group, which keeps large data in the cache. Any pairs that are chosen without a look at the
    state keep all states equally likely."""
    accepted, one = 0, int(uniforms[0] * len(places))
    for uniform in uniforms[2:]:
        one = one + 1 if one + 1 < len(places) else 0
        a, i = np.uint32(places[one] // RANKS), np.uint32(places[one] % RANKS)
        first, size = starts[groups[a]], starts[groups[a] + 1] - starts[groups[a]]
        offset = int(uniforms[1] * size) + int(uniform * min(size, window))
        two = places[np.uint32(first + (offset if offset < size else offset - size))]
        b, j = np.uint32(two // RANKS), np.uint32(two % RANKS)
        x, y = choices[a, i], choices[b, j]
        repeats = False
        for rank in range(choices.shape[1]):
            repeats |= (choices[a, rank] == y) | (choices[b, rank] == x)
        if x != y and (a == b or not repeats):
            choices[a, i], choices[b, j] = y, x
            accepted += 1
    return accepted


@kernel
def _count_alike(choices: Ints, values: Ints) -> tuple[int, int]:
    """Pairs on one list with the same value, and with any. Padding has the last value, -1."""
    seen = np.zeros(values.max() + 2, np.int64)
    alike = pairs = 0
    for row in range(len(choices)):
        known = 0
        for rank in range(choices.shape[1]):
            value = values[choices[row, rank]]
            there = value >= 0
            alike, known = alike + seen[value] * there, known + there
            seen[value] += 1
        pairs += known * (known - 1) // 2
        for rank in range(choices.shape[1]):
            seen[values[choices[row, rank]]] = 0
    return alike, pairs


@kernel
def _together(choices: Ints, count: int) -> Floats:
    """[item, later item] the lists that have both."""
    counts = np.zeros((count, count), np.float32)
    for row in range(len(choices)):
        for rank in range(1, choices.shape[1]):
            item = choices[row, rank]
            if item < 0:
                break
            for above in range(rank):
                low, high = min(item, choices[row, above]), max(item, choices[row, above])
                if high < count:
                    counts[np.uint32(low), np.uint32(high)] += 1
    return counts
