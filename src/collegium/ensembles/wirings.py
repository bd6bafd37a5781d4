"""Wirings of a gene network on which rules exist that keep the required patterns steady.

Such rules exist unless two patterns agree on a gene's regulators and differ on the gene.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import permutations

import numpy as np
from numpy.random import Generator

from collegium.arrays import Flags, Floats
from collegium.ensembles.ensemble import Ensemble

MOTIFS = {  # the thirteen connected triads: `ab` is an edge from a to b
    "fan out": "ab ac",
    "fan in": "ba ca",
    "cascade": "ab bc",
    "mutual pair with an input": "ab ba ca",
    "mutual pair with an output": "ab ba ac",
    "feed-forward loop": "ab bc ac",
    "feedback loop": "ab bc ca",
    "two mutual pairs": "ab ba ac ca",
    "regulated mutual pair": "ab ba ca cb",
    "regulating mutual pair": "ab ba ac bc",
    "feedback loop with a mutual pair": "ab ba bc ca",
    "two mutual pairs and an edge": "ab ba ac ca bc",
    "three mutual pairs": "ab ba ac ca bc cb",
}


def _dyads(arcs: str, order: Sequence[str] = "abc") -> tuple[int, ...]:
    """For ab, bc and ac: 0 for no edge, 1 for one forwards, 2 for one back, and 3 for both."""
    a, b, c = order
    return tuple((x + y in arcs) + 2 * (y + x in arcs) for x, y in ((a, b), (b, c), (a, c)))


SHAPES = [_dyads(arcs) for arcs in MOTIFS.values()]
SYMMETRIES = [
    sum(_dyads(arcs, order) == _dyads(arcs) for order in permutations("abc"))
    for arcs in MOTIFS.values()
]
Edges = list[tuple[int, int]]


@dataclass(frozen=True, eq=False)
class Wirings(Ensemble[Edges]):
    """A state is a list of (regulator, target), without the self-loops, which never move."""

    wiring: Flags  # [regulator, target] the real one
    patterns: Flags  # [pattern, gene]
    keep_degrees: bool

    @cached_property
    def start(self) -> Edges:  # type: ignore[override]
        return [(a, b) for a, b in np.argwhere(self.wiring).tolist() if a != b]

    @property
    def size(self) -> int:  # type: ignore[override]
        return len(self.start)

    def propose(self, state: Edges, rng: Generator) -> Edges | None:
        u, v, w = rng.random(3).tolist()
        one, genes = int(u * len(state)), len(self.wiring)
        if self.keep_degrees:
            two = int(v * len(state))
            changes = {one: (state[one][0], state[two][1]), two: (state[two][0], state[one][1])}
        else:
            changes = {one: (int(v * genes), int(w * genes))}
        candidate = state.copy()
        for place, edge in changes.items():
            if edge[0] == edge[1] or edge in state:
                return None
            candidate[place] = edge
        return candidate

    def test(self, state: Edges) -> bool:
        return not any(self.untold(state))

    def untold(self, state: Edges) -> list[int]:
        """[gene] the pairs of patterns that differ on it and on none of its regulators, as bits."""
        agrees, needs = self._bits
        left = needs.copy()
        for regulator, target in state:
            left[target] &= agrees[regulator]
        return left

    @cached_property
    def _bits(self) -> tuple[list[int], list[int]]:
        first, second = np.triu_indices(len(self.patterns), 1)
        packed = np.packbits(
            self.patterns[first] != self.patterns[second], axis=0, bitorder="little"
        )
        differs = [int.from_bytes(column.tobytes(), "little") for column in packed.T]
        return [~bits for bits in differs], [
            0 if own else bits for bits, own in zip(differs, self.wiring.diagonal(), strict=True)
        ]

    def matrix(self, state: Edges) -> Flags:
        found = np.diag(self.wiring.diagonal())
        found[tuple(np.transpose(state))] = True
        return found

    def measure(self, state: Edges) -> dict[str, float]:
        edges = self.matrix(state)
        dyads = np.where(np.eye(len(edges)), -1, edges + 2 * edges.T)
        kinds = (dyads == np.arange(4)[:, None, None]).astype(np.float32)
        counts = ((kinds[ab] @ kinds[bc] * kinds[ac]).sum(dtype=float) for ab, bc, ac in SHAPES)
        return {
            name: count / ways for name, count, ways in zip(MOTIFS, counts, SYMMETRIES, strict=True)
        }

    def observe(self, state: Edges) -> tuple[dict[str, float], Floats]:
        return self.measure(state), self.matrix(state).ravel().astype(float)

    def memory(self, state: Edges) -> float:
        return float((self.matrix(state) & self.wiring).sum())
