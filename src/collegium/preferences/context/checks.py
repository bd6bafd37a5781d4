"""Hold a fitted network against real lists."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from collegium import chains
from collegium.arrays import Floats
from collegium.preferences.context.network import Network, Sample, chances

EDGES = np.array([0.001, 0.002, 0.005, 0.01, 0.02, 0.05, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.8])
TOP = 5
DOUBT = 2.0  # imagined choices that agree with the network


class Tally(NamedTuple):
    """Of every item on offer at every choice, in bins of its predicted chance."""

    offered: Floats
    expected: Floats
    chosen: Floats
    hits: Floats  # choices in all, and those that were likeliest and among the TOP likeliest


def tally(pairs: Iterable[tuple[Network, Sample]]) -> Tally:
    sums, hits = np.zeros((3, len(EDGES) + 1)), np.zeros(3)
    for network, sample in pairs:
        for part in sample.parts(network):
            steps = part.steps()
            found = chances(network, part, steps)
            own, likely = found[np.arange(len(found)), part.choices[steps]], found[found > EDGES[0]]
            bins = np.searchsorted(EDGES, likely)
            for k, (where, weight) in enumerate(
                [(bins, None), (bins, likely), (np.searchsorted(EDGES, own), None)]
            ):
                sums[k] += np.bincount(where, weight, len(EDGES) + 1)
            place = (found >= own[:, None]).sum(axis=1)
            hits += len(own), (place == 1).sum(), (place <= TOP).sum()
    return Tally._make([*sums[:, 1:], hits])


def level(network: Network, sample: Sample, workers: int | None) -> Network:
    """Shift each item's two strengths, so that it is expected about as often as it was chosen."""

    def expected(part: Sample) -> Floats:
        steps = part.steps()
        return np.array([steps.rank == 0, steps.rank > 0], np.float32) @ chances(
            network, part, steps
        )

    n_items, later = len(network.output), sample.choices[:, 1:]
    chosen = [
        np.bincount(one, minlength=n_items) for one in (sample.choices[:, 0], later[later >= 0])
    ]
    total = sum(chains.stream(expected, sample.parts(network), workers), np.zeros((2, n_items)))
    output = network.output.copy()
    output[:, -2:] += np.log((np.array(chosen) + DOUBT) / (total + DOUBT)).T
    return network._replace(output=output)
