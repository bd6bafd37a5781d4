"""Warm-up: greedy splits and merges, which Gibbs updates would take ages to make.

A move is judged by an estimate of the posterior odds of two clusters against one: the gain in
mixture likelihood, less what the extra parameters cost (the KL divergence of their posterior
from their prior). All clusters are tried at once. No draw from here is kept.
"""

import math

import numpy as np
from numpy.random import Generator
from scipy.special import expit

from collegium.arrays import Flags, Floats, Ints, kernel
from collegium.preferences.model.mixture import gibbs, mallows, seeding
from collegium.preferences.model.mixture.gibbs import MixtureProblem, State
from collegium.preferences.model.mixture.mallows import Lists
from collegium.preferences.model.mixture.posterior import Draw
from collegium.preferences.model.mixture.prior import log_density, pool

SMALLEST_SPLIT = 8
MEANS_STEPS = 4
REFINE_STEPS = 2
MOST_MISFITS, SEEDS = 2500, 300
GROWTH_STEPS, FEWEST = 3, 4
SMALL = 200
# Nats in favour of a list joining a new small cluster, and of that cluster. The sweeps that follow
# drop what does not belong, and would seldom find what was left out.
SLACK, DOUBT = 2.0, 10.0


def start(problem: MixtureProblem, rng: Generator) -> State:
    """Every list in one cluster."""
    labels = np.zeros(len(problem.lists.lengths), np.int64)
    return fit(problem, problem.lists, labels, problem.theta_prior.draw(1, rng), rng, steps=3)[0]


def fit(
    problem: MixtureProblem,
    lists: Lists,
    labels: Ints,
    theta: Floats,
    rng: Generator,
    steps: int = 1,
    popularity: Floats | None = None,
) -> tuple[State, Floats]:
    """Parameters for the given groups, starting from `theta`, and their cost in nats."""
    prior, n_items = problem.prior, lists.n_items
    # Inserting the least wanted items first makes a fresh centre nearly an exact draw.
    profiles = _profiles(lists, labels, len(theta))
    turns = np.argsort(profiles, axis=1).astype(np.int16)
    state = State(labels, turns.copy(), theta.copy(), alpha=1.0)
    for _ in range(steps):
        cost = mallows.draw_centres(lists, labels, state.place, state.theta, turns, True, rng)
        totals, reached = gibbs.statistics(lists, state)
        for _ in range(3):
            mallows.draw_theta(state.theta, totals, reached, prior, n_items, rng)
    if popularity is not None:
        cost -= _foreseeable(profiles > 0, popularity)
    precision_ratio = 1 + pool(prior, reached) / (prior.nu * prior.span)
    surprise = problem.theta_prior.peak - log_density(prior, state.theta, n_items)
    return state, cost + (surprise + 0.5 * (np.log(precision_ratio) - 1)).sum(axis=1)


def _popularity(problem: MixtureProblem, state: State) -> Floats:
    """[item] its share of mentions, with each cluster counting much the same."""
    weight = 1 / (state.sizes + SMALL / 10)[state.labels, None]
    listed = problem.lists.choices >= 0
    found = np.bincount(
        problem.lists.choices[listed], (weight * listed)[listed], problem.lists.n_items
    )
    return np.asarray(0.95 * found / found.sum() + 0.05 / len(found))


def _foreseeable(listed: Flags, popularity: Floats) -> Floats:
    """[group] nats that knowing the items' popularity saves in saying which of them it lists.

    The prior on centres is uniform, so each cluster pays afresh for putting popular items first.
    Small clusters could then share that cost by lumping together.
    """
    share = listed.mean(axis=1, keepdims=True).clip(1e-6, 1 - 1e-6)
    rates = share * len(popularity) * popularity
    for _ in range(10):
        rates *= share / -np.expm1(-rates).mean(axis=1, keepdims=True)
    saved = np.where(
        listed, np.log(-np.expm1(-rates) / share), -rates.clip(max=5) - np.log1p(-share)
    )
    return np.asarray(saved.sum(axis=1).clip(0))


def split(problem: MixtureProblem, state: State, rng: Generator, small: bool = False) -> None:
    """With `small`, only of small clusters, and from one list's neighbours. That can peel one
    cluster off several that have been lumped together."""
    tried = np.flatnonzero((state.sizes >= SMALLEST_SPLIT) & ((state.sizes <= SMALL) | (not small)))
    if not len(tried):
        return
    members, lists, groups = _gather(problem, state, tried)
    lots, highest = rng.random(len(groups)), np.zeros(len(tried))
    np.maximum.at(highest, groups, lots)
    start = lots == highest[groups] if small else lots < 0.5
    second = _two_means(lists, groups, len(tried), start)
    theta = np.repeat(state.theta[tried], 2, axis=0)
    for _ in range(REFINE_STEPS):
        halves = fit(problem, lists, 2 * groups + second, theta, rng)[0]
        first_weight, second_weight = _weigh_halves(lists, halves)
        second = rng.random(len(members)) < expit(second_weight - first_weight)
        theta = halves.theta
    _, halves, odds = _compare(
        problem,
        lists,
        groups,
        second,
        theta,
        state.alpha,
        rng,
        _popularity(problem, state) if small else None,
    )
    _replace(state, members, odds[groups] > 0, halves)


def merge(problem: MixtureProblem, state: State, rng: Generator, small: bool = False) -> None:
    profiles = _profiles(problem.lists, state.labels, len(state.place))
    tried = _similar_pairs(profiles * ((state.sizes <= SMALL) | (not small))[:, None], rng)
    if not len(tried):
        return
    members, lists, halves = _gather(problem, state, tried)
    groups, second = halves // 2, halves % 2 == 1
    whole, _, odds = _compare(
        problem,
        lists,
        groups,
        second,
        state.theta[tried],
        state.alpha,
        rng,
        _popularity(problem, state) if small else None,
    )
    _replace(state, members, odds[groups] < 0, whole)


def refine(problem: MixtureProblem, state: State, rng: Generator) -> None:
    """One round of the moves for small clusters."""
    rescue(problem, state, rng)
    gibbs.sweep(problem, state, rng)
    for _ in range(2):
        split(problem, state, rng, small=True)
        merge(problem, state, rng, small=True)


def rescue(problem: MixtureProblem, state: State, rng: Generator) -> None:
    """Look for small clusters among the lists that fit worst. Halving would never find ten
    lists among thousands."""
    lists, count = problem.lists, len(state.labels)
    # A cluster of a few lists is fitted to them, so it would make them look well explained.
    sizeable = state.sizes >= SMALLEST_SPLIT
    draw = Draw(state.place, state.theta, state.sizes, state.alpha).keeping(sizeable)
    present = draw.predict(lists).log_probability
    by_length = np.bincount(lists.lengths, present) / np.bincount(lists.lengths).clip(1)
    worst = np.argsort(present - by_length[lists.lengths])[: min(MOST_MISFITS, count // 2)]
    if len(worst) < 3 * SMALLEST_SPLIT:
        return
    misfits, present = lists.take(worst), present[worst]
    seeds = np.unique((len(worst) * rng.random(min(SEEDS, len(worst) // 8)) ** 3).astype(int))
    labels = seeding.cores(misfits, present, seeds)
    theta = problem.theta_prior.draw(labels.max() + 1, rng)
    popularity = _popularity(problem, state)
    for _ in range(GROWTH_STEPS):
        kept = np.flatnonzero((labels >= 0) & (np.bincount(labels + 1)[labels + 1] >= FEWEST))
        if not len(kept):
            return
        used, own = np.unique(labels[kept], return_inverse=True)
        found, cost = fit(problem, misfits.take(kept), own, theta[used], rng, 2, popularity)
        weight, labels, _ = Draw(found.place, theta := found.theta, found.sizes, 1e-9).predict(
            misfits
        )
        gain = weight + math.log(len(kept) / count) - present
        labels = np.where(gain > -SLACK, labels, -1)
    gain = mallows.log_probability(misfits.take(kept), own, found.place, theta)
    gain += np.log(found.sizes[own] / count) - present[kept]
    odds = np.bincount(own, gain) - found.sizes - cost + math.log(state.alpha)
    _replace(state, worst[kept], odds[own] > -DOUBT, found)


def _compare(
    problem: MixtureProblem,
    lists: Lists,
    groups: Ints,
    second: Flags,
    theta: Floats,
    alpha: float,
    rng: Generator,
    popularity: Floats | None,
) -> tuple[State, State, Floats]:
    """Fit each group whole and in halves; the last result is the log odds on halves."""
    halves, halves_cost = fit(problem, lists, 2 * groups + second, theta, rng, 1, popularity)
    sizes = halves.sizes.reshape(-1, 2)
    larger = 2 * np.arange(len(sizes)) + sizes.argmax(axis=1)
    whole, whole_cost = fit(problem, lists, groups, theta[larger], rng, 2, popularity)
    gain = np.logaddexp(*_weigh_halves(lists, halves))
    gain -= mallows.log_probability(lists, groups, whole.place, whole.theta)
    odds = np.bincount(groups, gain) + whole_cost - halves_cost.reshape(-1, 2).sum(axis=1)
    # The Dirichlet process's own odds, with the halves' shares integrated out.
    odds += math.log(alpha) + 0.5 * np.log(2 * np.pi * (1 / sizes.clip(1)).sum(axis=1))
    return whole, halves, np.where(sizes.min(axis=1) > 0, odds, -np.inf)


def _weigh_halves(lists: Lists, halves: State) -> list[Floats]:
    sizes = halves.sizes.reshape(-1, 2) + 1e-9
    log_shares = np.log(sizes / sizes.sum(axis=1, keepdims=True)).ravel()
    first = halves.labels - halves.labels % 2
    return [
        log_shares[labels] + mallows.log_probability(lists, labels, halves.place, halves.theta)
        for labels in (first, first + 1)
    ]


def _gather(problem: MixtureProblem, state: State, clusters: Ints) -> tuple[Ints, Lists, Ints]:
    """The members of some clusters, their lists, and labels that count along `clusters`."""
    index = np.full(len(state.place), -1)
    index[clusters] = np.arange(len(clusters))
    members = np.flatnonzero(index[state.labels] >= 0)
    return members, problem.lists.take(members), index[state.labels[members]]


def _replace(state: State, members: Ints, accepted: Flags, proposal: State) -> None:
    state.labels[members[accepted]] = len(state.place) + proposal.labels[accepted]
    state.place = np.vstack([state.place, proposal.place])
    state.theta = np.vstack([state.theta, proposal.theta])
    state.compact()


def _similar_pairs(profiles: Floats, rng: Generator) -> Ints:
    """Disjoint pairs of clusters that list the same items, flattened. Noise varies the pairs."""
    similarity = profiles @ profiles.T
    np.fill_diagonal(similarity, 0)
    similarity *= rng.uniform(0.7, 1, similarity.shape)
    nearest, closeness = similarity.argmax(axis=1), similarity.max(axis=1)
    free, pairs = closeness > 0, []
    for one in np.argsort(-closeness * rng.random(len(closeness))):
        if free[one] and free[nearest[one]]:
            pairs += [one, nearest[one]]
            free[one] = free[nearest[one]] = False
    return np.array(pairs, np.int64)


def _two_means(lists: Lists, groups: Ints, n_groups: int, second: Flags) -> Flags:
    """Halve each group by spherical k-means, from this division."""
    for _ in range(MEANS_STEPS):
        second = _nearer_second(lists, groups, _profiles(lists, 2 * groups + second, 2 * n_groups))
    return second


@kernel
def _emphasis(rank: int, length: int) -> float:
    return 1 - rank / (length + 1)


@kernel
def _profiles(lists: Lists, labels: Ints, groups: int) -> Floats:
    """[group, item] unit vectors of mentions, with early choices counting for more."""
    profiles = np.zeros((groups, lists.n_items), np.float32)
    for i in range(len(labels)):
        for j in range(lists.lengths[i]):
            profiles[labels[i], lists.choices[i, j]] += _emphasis(j, lists.lengths[i])
    for group in range(groups):
        squares = 1e-12
        for item in range(lists.n_items):
            squares += profiles[group, item] ** 2
        for item in range(lists.n_items):
            profiles[group, item] /= math.sqrt(squares)
    return profiles


@kernel
def _nearer_second(lists: Lists, groups: Ints, profiles: Floats) -> Flags:
    second = np.empty(len(groups), np.bool_)
    for i in range(len(groups)):
        lead = 0.0
        for j in range(lists.lengths[i]):
            item, first = lists.choices[i, j], 2 * groups[i]
            difference = profiles[first + 1, item] - profiles[first, item]
            lead += _emphasis(j, lists.lengths[i]) * difference
        second[i] = lead > 0
    return second
