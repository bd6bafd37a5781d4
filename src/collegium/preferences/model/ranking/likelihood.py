"""The Plackett-Luce likelihood of rankings, which for pairs is Bradley and Terry's (1952).

Each place goes to one of the items left, in proportion to w = exp(θ). Tied items share their
places as in Efron (1977). A tie of all the items left says nothing, and so is passed over.
"""

import math
from typing import Any, NamedTuple

import numpy as np
from scipy import optimize, sparse
from scipy.sparse import csgraph

from collegium.arrays import Flags, Floats, Ints, kernel

FURTHEST = 100  # log strength, so that no exponential overflows


class Rankings(NamedTuple):
    """The entries of all the rankings, one after another and best first."""

    item: Ints  # [entry]
    tie: Ints  # [entry] how many share its place
    start: Ints  # [ranking + 1]
    weight: Floats  # [ranking]
    n_items: int
    beat_the_rest: bool  # whether the items that a ranking leaves out are below all of its own

    @property
    def owner(self) -> Ints:
        return np.repeat(np.arange(len(self.weight)), np.diff(self.start))

    @property
    def is_open(self) -> Flags:
        """[ranking] whether other items are left at its end."""
        return np.asarray((np.diff(self.start) < self.n_items) & self.beat_the_rest)

    def take(self, which: Ints) -> "Rankings":
        lengths = np.diff(self.start)[which]
        start = np.append(0, lengths.cumsum())
        entries = np.arange(start[-1]) + np.repeat(self.start[which] - start[:-1], lengths)
        item, tie = self.item[entries].astype(np.int32), self.tie[entries].astype(np.int32)
        return self._replace(item=item, tie=tie, start=start, weight=self.weight[which])

    def components(self) -> Ints:
        """[item] the set of items that comparisons link it to."""
        if self.beat_the_rest:
            return np.zeros(self.n_items, int)
        links = np.ones(len(self.item)), (self.item, self.item[self.start[self.owner]])
        graph = sparse.coo_array(links, (self.n_items, self.n_items))
        return csgraph.connected_components(graph, directed=False)[1]

    def are_consistent(self) -> bool:
        """Whether no chain of wins comes back to where it began."""
        above = np.flatnonzero(np.diff(self.owner) == 0)
        wins = np.ones(len(above)), (self.item[above], self.item[above + 1])
        graph = sparse.coo_array(wins, (self.n_items, self.n_items))
        return csgraph.connected_components(graph, connection="strong")[0] == self.n_items


class Likelihood:
    def __init__(self, rankings: Rankings) -> None:
        self.rankings, self.is_open = rankings, rankings.is_open
        owner, last = rankings.owner, rankings.start[1:] - 1
        final = ~self.is_open[owner] & (np.arange(len(owner)) > (last - rankings.tie[last])[owner])
        self.chosen = ~final  # [entry]
        self.wins = np.bincount(rankings.item, rankings.weight[owner] * ~final, rankings.n_items)

    def _pass(self, theta: Floats, logs: Floats) -> Floats:
        """[item] expected wins. If `logs` has room, each ranking's log denominators go in it."""
        strength, exposure = np.exp(theta.clip(-FURTHEST, FURTHEST)), np.zeros(len(theta))
        _expose(*self.rankings[:4], self.is_open, strength, exposure, logs)
        return np.asarray(strength * exposure)

    def gradient(self, theta: Floats) -> Floats:
        return self.wins - self._pass(theta, np.empty(0))

    def with_gradient(self, theta: Floats) -> tuple[float, Floats]:
        expected = self._pass(theta, logs := np.empty(len(self.is_open)))
        value = self.wins @ theta.clip(-FURTHEST, FURTHEST) - self.rankings.weight @ logs
        return float(value), self.wins - expected

    def by_ranking(self, theta: Floats) -> Floats:
        self._pass(theta, logs := np.empty(len(self.is_open)))
        own = np.add.reduceat(theta[self.rankings.item] * self.chosen, self.rankings.start[:-1])
        return np.asarray(self.rankings.weight * (own - logs))

    def information(self, theta: Floats, rng: np.random.Generator, probes: int = 16) -> Floats:
        """[item] the diagonal of minus the Hessian, by random probes (Bekas and others 2007)."""
        signs, here = rng.choice([-1.0, 1.0], (probes, len(theta))), self.gradient(theta)
        slopes = [one * (here - self.gradient(theta + 1e-4 * one)) for one in signs]
        return np.asarray(np.mean(slopes, axis=0).clip(0) / 1e-4)

    def mode(self, spread: float, start: Floats, information: Floats) -> Floats:
        """Under the prior θ ~ Normal(0, spread²). The information only scales the search."""
        scale = (information + spread**-2) ** -0.5

        def loss(scaled: Any) -> Any:
            value, slope = self.with_gradient(theta := scaled * scale)
            return theta @ theta / (2 * spread**2) - value, scale * (theta / spread**2 - slope)

        limits: Any = {"maxiter": 100, "gtol": 0.02, "ftol": 0}
        found = optimize.minimize(loss, start / scale, jac=True, method="L-BFGS-B", options=limits)
        return np.asarray(found.x * scale)


@kernel
def _expose(
    item: Ints,
    tie: Ints,
    start: Ints,
    weight: Floats,
    is_open: Flags,
    strength: Floats,
    exposure: Floats,
    logs: Floats,
) -> None:
    """Add to each item's exposure 1 / (the strength left), at each place that it was left for."""
    total, to_all = strength.sum(), 0.0
    to_own, to_lower = np.empty(len(strength)), np.empty(len(strength))
    for r in range(len(weight)):
        first, end, left, log_sum, rest = start[r], start[r + 1], 0.0, 0.0, 0.0
        if end - first == 2 and tie[first] == 1 and not is_open[r]:  # a pair, directly
            a, b = item[first], item[first + 1]
            left = strength[a] + strength[b]
            exposure[a] += weight[r] / left
            exposure[b] += weight[r] / left
            if len(logs):
                logs[r] = math.log(left)
            continue
        if is_open[r]:
            left = total
            for k in range(first, end):
                left -= strength[item[k]]
            left = max(left, 1e-14 * total)
        k = end
        while k > first:  # from the last tie up
            size, tied, own, lower = tie[k - 1], 0.0, 0.0, 0.0
            k -= size
            if size == 1 and left and not len(logs):  # as below, with no loops
                left += strength[item[k]]
                to_own[k - first] = to_lower[k - first] = 1 / left
                rest += 1 / left
                continue
            for j in range(k, k + size):
                tied += strength[item[j]]
            for gone in range(size if left else 0):
                share = 1 - gone / size if gone else 1.0
                inverse = 1 / (left + share * tied)
                own, lower = own + share * inverse, lower + inverse
                if len(logs):
                    log_sum -= math.log(inverse)
            for j in range(k - first, k - first + size):
                to_own[j], to_lower[j] = own, 0.0
            to_lower[k - first + size - 1] = lower
            left, rest = left + tied, rest + lower
        if len(logs):
            logs[r] = log_sum
        # Those left out are left for every place. So all items get that, and the listed less.
        rest *= is_open[r]
        to_all, above = to_all + weight[r] * rest, -rest
        for k in range(first, end):
            exposure[item[k]] += weight[r] * (above + to_own[k - first])
            above += to_lower[k - first]
    exposure += to_all
