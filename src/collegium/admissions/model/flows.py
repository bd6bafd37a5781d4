"""Flows of least cost, by the primal-dual method (Ahuja, Magnanti and Orlin 1993, section 9.8).

Shortest paths price the nodes, and a maximum flow then fills all the paths at that price. With
small whole costs there are few prices, so this is far quicker than a linear programme.
"""

from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.sparse import csgraph

from collegium.arrays import Ints


class Network(NamedTuple):
    """No two arcs join the same nodes."""

    tail: Ints  # [arc]
    head: Ints  # [arc]
    nodes: int

    def outflow(self, flow: Ints) -> Ints:
        """[node] less its inflow."""
        out, back = (np.bincount(ends, flow, self.nodes) for ends in (self.tail, self.head))
        return (out - back).astype(int)

    def graph(self, weights: Ints) -> "sparse.csr_array[np.int32]":
        ends = self.tail.astype(np.int32), self.head.astype(np.int32)
        return sparse.csr_array((weights.astype(np.int32), ends), (self.nodes, self.nodes))


def cheapest(
    network: Network, supply: Ints, cost: Ints, low: Ints, high: Ints
) -> tuple[Ints, Ints]:
    """The flow on each arc, and its reduced cost. No cost is negative, and some flow within the
    bounds must meet each node's supply."""
    tail, head, nodes = network
    flow, reduced = low.copy(), cost.copy()
    starts, ends = np.append(tail, head), np.append(head, tail)  # each arc, and then its reverse
    while (excess := supply - network.outflow(flow)).any():
        room, givers = np.append(high - flow, flow - low), np.flatnonzero(excess > 0)
        takers, free = np.flatnonzero(excess < 0), room > 0
        residual = Network(starts[free], ends[free], nodes).graph(
            np.append(reduced, -reduced)[free]
        )
        distance = csgraph.dijkstra(residual, indices=givers, min_only=True)
        price = distance.clip(max=distance[takers].max()).astype(int)
        reduced += price[tail] - price[head]

        free &= np.tile(reduced == 0, 2)
        tight = Network(  # with a new source and sink
            np.concatenate([starts[free], np.full(len(givers), nodes), takers]),
            np.concatenate([ends[free], givers, np.full(len(takers), nodes + 1)]),
            nodes + 2,
        ).graph(np.concatenate([room[free], excess[givers], -excess[takers]]))
        flow += csgraph.maximum_flow(tight, nodes, nodes + 1).flow[tail, head].astype(int)
    return flow, reduced
