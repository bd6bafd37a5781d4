"""Wirings of a gene network on which rules exist that keep the required patterns steady.

Such rules exist unless two patterns agree on a gene's regulators and differ on the gene.
"""

from dataclasses import dataclass
from functools import cached_property
from itertools import combinations, permutations

import numpy as np
from numpy.random import Generator

from collegium.arrays import Flags, Floats, Ints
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
ARCS = list(permutations(range(3), 2))


def _motif_of_code() -> Ints:
    found = np.full(2 ** len(ARCS), len(MOTIFS))
    for k, edges in enumerate(MOTIFS.values()):
        for order in permutations("abc"):
            arcs = ((order.index(edge[0]), order.index(edge[1])) for edge in edges.split())
            found[sum(1 << ARCS.index(arc) for arc in arcs)] = k
    return found


MOTIF_OF_CODE = _motif_of_code()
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
        differs, needs = self._bits
        left = needs.copy()
        for regulator, target in state:
            left[target] &= ~differs[regulator]
        return left

    @cached_property
    def _bits(self) -> tuple[list[int], list[int]]:
        first, second = np.triu_indices(len(self.patterns), 1)
        packed = np.packbits(
            self.patterns[first] != self.patterns[second], axis=0, bitorder="little"
        )
        differs = [int.from_bytes(column.tobytes(), "little") for column in packed.T]
        return differs, [
            0 if own else bits for bits, own in zip(differs, self.wiring.diagonal(), strict=True)
        ]

    def matrix(self, state: Edges) -> Flags:
        found = np.diag(self.wiring.diagonal())
        found[tuple(np.transpose(state))] = True
        return found

    def measure(self, state: Edges) -> dict[str, float]:
        edges, triples = self.matrix(state).view(np.uint8), self._triples
        codes = sum(edges[triples[a], triples[b]] << bit for bit, (a, b) in enumerate(ARCS))
        counts = np.bincount(MOTIF_OF_CODE[codes], minlength=len(MOTIFS))
        return dict(zip(MOTIFS, counts.tolist(), strict=False))

    @cached_property
    def _triples(self) -> Ints:
        return np.array(list(combinations(range(len(self.wiring)), 3))).T.copy()

    def detail(self, state: Edges) -> Floats:
        return self.matrix(state).ravel().astype(float)

    def memory(self, state: Edges) -> float:
        return float((self.matrix(state) & self.wiring).sum())
