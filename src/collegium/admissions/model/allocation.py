"""The best allocation without scores, as a minimum-cost flow (Kwanashie and others 2015).

One unit flows from each person, through a project and its group. The constraints are those of a
network, so the linear programme's corners are whole. Aims are met in turn: each leaves the set of
its own optima, which complementary slackness describes as a smaller network.
"""

from collections.abc import Iterator
from typing import Any, Literal, NamedTuple

import numpy as np
from scipy import optimize, sparse
from scipy.sparse import csgraph

from collegium.admissions.model.market import Market
from collegium.arrays import Flags, Floats, Ints, lowest_whole

Objective = Literal["total", "worst", "firsts"]


class Groups(NamedTuple):
    group: Ints  # [course]
    seats: Ints  # [group]


class Network(NamedTuple):
    """The arcs are the applications, the people, the courses and then the groups. Node 0 is the
    source and node 1 the sink."""

    tail: Ints
    head: Ints
    capacity: Ints
    nodes: int


class Allocation(NamedTuple):
    placed: Ints  # [person] application, or -1
    proven: bool  # whether a dual solution shows, in whole numbers, that no other is better


def allocate(market: Market, groups: Groups, objective: Objective, draw: int) -> Allocation:
    network, count = _network(market, groups), len(market.person)
    most = _most_placed(network, network.capacity)
    low, high = np.zeros_like(network.capacity), network.capacity.copy()

    def within(tier: float) -> Ints:
        return np.append(market.tier <= tier, network.capacity[count:])

    if objective == "worst":
        ends = np.zeros(1), np.array([market.tier.max(initial=0)], float)
        reached = lambda tier: np.array([_most_placed(network, within(tier[0])) == most])  # noqa: E731
        high = within(lowest_whole(reached, *ends)[0])
    balance = np.zeros(network.nodes)
    balance[:2] = most, -most
    flow, proven = low, True
    for aim in _aims(market, objective, draw):
        if aim[(low < high)[:count]].any():
            cost = np.append(aim, np.zeros(len(low) - count, int))
            flow, reduced = _cheapest(network, balance, cost, low, high)
            proven &= bool((flow == low)[reduced > 0].all() and (flow == high)[reduced < 0].all())
            low, high = np.where(reduced == 0, low, flow), np.where(reduced == 0, high, flow)
    placed, won = np.full(market.people, -1), np.flatnonzero(flow[:count])
    placed[market.person[won]] = won
    return Allocation(placed, proven)


def _aims(market: Market, objective: Objective, draw: int) -> Iterator[Ints]:
    """Costs to minimise in turn. The last is random, to choose among equal optima."""
    if objective == "firsts":
        yield from (-(market.tier == tier).astype(int) for tier in np.unique(market.tier)[:-1])
    else:
        yield market.tier
    yield (market.application_tickets(draw) >> np.uint64(40)).astype(int) + 1


def _network(market: Market, groups: Groups) -> Network:
    sizes = np.cumsum([2, market.people, len(market.seats), len(groups.seats)])
    _, person, course, group = np.split(np.arange(sizes[-1]), sizes[:-1])
    tail = [person[market.person], np.zeros_like(person), course, group]
    head = [course[market.course], person, group[groups.group], np.ones_like(group)]
    capacity = [np.ones_like(market.person), np.ones_like(person), market.seats, groups.seats]
    return Network(np.concatenate(tail), np.concatenate(head), np.concatenate(capacity), sizes[-1])


def _most_placed(network: Network, capacity: Ints) -> int:
    arcs = capacity.astype(np.int32), (network.tail.astype(np.int32), network.head.astype(np.int32))
    return int(csgraph.maximum_flow(sparse.csr_array(arcs, (network.nodes,) * 2), 0, 1).flow_value)


def _cheapest(
    network: Network, balance: Floats, cost: Ints, low: Ints, high: Ints
) -> tuple[Ints, Ints]:
    """The flow on each arc, and its reduced cost."""
    arcs = np.arange(len(cost))
    entries = (
        np.repeat([1, -1], len(arcs)),
        (np.append(network.tail, network.head), np.tile(arcs, 2)),
    )
    incidence, free = sparse.csc_array(entries, (network.nodes, len(arcs))), low < high
    solved = optimize.linprog(  # type: ignore[call-overload]  # the stubs lack sparse input
        cost[free],
        A_eq=incidence[:, free],
        b_eq=balance - incidence @ np.where(free, 0, low),
        bounds=np.column_stack([low, high])[free],
        method="highs-ds",
    )
    flow = low.copy()
    flow[free] = solved.x.round()
    if (incidence @ flow != balance).any():
        raise ArithmeticError("the solver's flow is not whole")
    return flow, cost - incidence.T @ solved.eqlin.marginals.round().astype(int)


def one_more_seat(
    market: Market, groups: Groups, placed: Ints, objective: Objective
) -> tuple[Flags, Ints]:
    """For each course and then each group: whether one more seat there places one more person,
    and if not, what it saves. That is ranks, or for `firsts`, people without their first choice.

    The seat closes a cycle with the cheapest chain of moves that ends in it.
    """
    cost = (market.tier > 1 if objective == "firsts" else market.tier).astype(float)
    dear = (cost.max(initial=0) + 1) * (len(market.seats) + 1)  # more than any chain can save
    if objective == "worst":
        cost += dear * (market.tier > market.tier[placed[placed >= 0]].max(initial=0))
    reward = 2 * dear * (len(market.seats) + 1)
    course = np.arange(len(market.seats))
    group = len(course) + np.arange(len(groups.seats))
    outside, above = len(course) + len(group), group[groups.group]
    at, paid = np.append(market.course, outside)[placed], np.append(cost, reward)[placed]
    taken = np.bincount(at, minlength=outside + 1)[course]
    grouped = np.bincount(groups.group, taken, len(group))
    moves: list[tuple[Any, ...]] = [  # from, to, cost, whether it is possible
        (at[market.person], market.course, cost - paid[market.person], True),
        (at, outside, reward - paid, True),
        (course, above, 0, taken < market.seats),
        (above, course, 0, taken > 0),
        (group, outside, 0, grouped < groups.seats),
        (outside, group, 0, grouped > 0),
    ]
    steps = np.full((outside + 1,) * 2, np.inf)
    for start, end, price, possible in moves:
        np.minimum.at(steps, (start, end), np.where(possible, price, np.inf))
    graph = csgraph.csgraph_from_dense(steps, null_value=np.inf)
    distance = csgraph.johnson(graph, indices=np.append(group, outside))
    gain = -np.append(distance[groups.group, course], distance[-1, group]).clip(max=0)
    places_more = gain > reward / 2
    return places_more, np.where(places_more, 0, gain).round().astype(int)
