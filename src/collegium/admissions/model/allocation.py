"""The best allocation without scores, as a flow of least cost (Kwanashie and others 2015).

One unit flows from each person, through a project and its group. Aims are met in turn: each leaves
the set of its own optima, in which every arc with a reduced cost keeps its flow.
"""

from bisect import bisect_left
from typing import Any, Literal, NamedTuple

import numpy as np
from scipy.sparse import csgraph

from collegium.admissions.model import flows
from collegium.admissions.model.flows import Network
from collegium.admissions.model.market import Market
from collegium.arrays import Flags, Ints, scrambled

Objective = Literal["total", "worst", "firsts"]
SOURCE, SINK = 0, 1


class Groups(NamedTuple):
    group: Ints  # [course]
    seats: Ints  # [group]


class Allocation(NamedTuple):
    placed: Ints  # [person] application, or -1
    proven: bool  # whether a dual solution shows, in whole numbers, that no other is better


def allocate(market: Market, groups: Groups, objective: Objective, draw: int) -> Allocation:
    network, count = _network(market, groups, draw), len(market.person)
    others = np.concatenate([np.ones(market.people, int), market.seats, groups.seats])

    def within(tier: float) -> Ints:
        return np.append(market.tier <= tier, others)

    def most_placed(tier: float) -> int:
        return int(csgraph.maximum_flow(network.graph(within(tier)), SOURCE, SINK).flow_value)

    tiers = np.unique(market.tier).tolist()
    most, supply = most_placed(tiers[-1]), np.zeros(network.nodes, int)
    supply[[SOURCE, SINK]] = most, -most
    high = within(tiers[bisect_left(tiers, most, key=most_placed) if objective == "worst" else -1])
    low, proven = np.zeros_like(high), True
    aims = (market.tier != one for one in tiers) if objective == "firsts" else [market.tier]
    for k, aim in enumerate(aims):
        if k == 0 or not aim[(low < high)[:count]].all():
            flow, reduced = flows.cheapest(network, supply, np.append(aim, 0 * others), low, high)
            proven &= bool((flow == low)[reduced > 0].all() and (flow == high)[reduced < 0].all())
            low, high = np.where(reduced == 0, low, flow), np.where(reduced == 0, high, flow)
    placed, won = np.full(market.people, -1), np.flatnonzero(flow[:count])
    placed[market.person[won]] = won
    return Allocation(placed, proven)


def _network(market: Market, groups: Groups, draw: int) -> Network:
    """The arcs are the applications, the people, the courses and then the groups. The nodes are
    numbered by lot, and the search follows their order, so the lot chooses among equal optima."""
    of_courses = scrambled(market.course_keys ^ np.uint64(draw))
    of_groups = np.zeros(len(groups.seats), np.uint64)
    np.maximum.at(of_groups, groups.group, of_courses)
    tickets = np.concatenate([market.person_tickets(draw), of_courses, of_groups])
    nodes = 2 + np.argsort(np.argsort(tickets, kind="stable"))
    person, course, group = np.split(nodes, np.cumsum([market.people, len(market.seats)]))
    tail = [person[market.person], np.full_like(person, SOURCE), course, group]
    head = [course[market.course], person, group[groups.group], np.full_like(group, SINK)]
    return Network(np.concatenate(tail), np.concatenate(head), 2 + len(nodes))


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
