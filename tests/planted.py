"""The model written out plainly, apart from the package, for tests and benchmarks to lean on."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd

from collegium import preferences


def draw_list(centre, theta, rng):
    left = list(centre)
    chosen = []
    for precision in theta:
        running = np.exp(-precision * np.arange(len(left))).cumsum()
        chosen.append(left.pop(running.searchsorted(rng.random() * running[-1])))
    return chosen


def probability(chosen, centre, theta):
    """θ may have leading axes; ranks are its last."""
    left, result = list(centre), 1.0
    for j, item in enumerate(chosen):
        weights = np.exp(-np.multiply.outer(np.asarray(theta)[..., j], np.arange(len(left))))
        result = result * weights[..., left.index(item)] / weights.sum(axis=-1)
        left.remove(item)
    return result


def log_weights(choices, place, theta, sizes):
    """[list, cluster] log N_c P(π), vectorised in NumPy. Every list has all its ranks or -1."""
    n_items, ranks = place.shape[1], choices.shape[1]
    by_item = np.ascontiguousarray(place.T)
    log_psi = np.log(np.expm1(-theta * (n_items - np.arange(ranks))) / np.expm1(-theta))
    result = np.tile(np.log(sizes), (len(choices), 1))
    for j in range(ranks):
        reach = np.flatnonzero(choices[:, j] >= 0)
        here = by_item[choices[reach, j]]
        codes = here.copy()
        for earlier in range(j):
            codes -= by_item[choices[reach, earlier]] < here
        result[reach] -= theta[:, j] * codes + log_psi[:, j]
    return result


def padded(lists, ranks=None):
    ranks = ranks or max(map(len, lists))
    return np.array([[*one, *[-1] * (ranks - len(one))] for one in lists], np.int16)


@dataclass
class Planted:
    choices: np.ndarray
    labels: np.ndarray
    centres: np.ndarray
    theta: np.ndarray

    @property
    def frame(self):
        codes = np.array([*(f"c{k}" for k in range(self.centres.shape[1])), None])
        columns = [f"pref{j + 1}" for j in range(self.choices.shape[1])]
        return pd.DataFrame(codes[self.choices], columns=columns)

    def best_possible(self):
        """Each list's likeliest cluster under the true parameters."""
        place = self.centres.argsort(axis=1).astype(np.int16)
        return log_weights(self.choices, place, self.theta, np.bincount(self.labels)).argmax(axis=1)


def plant(sizes, n_items, lengths, precision, rng, likeness=0.0):
    """θ_1 is log-uniform over `precision` and falls with rank. With `likeness`, the centres
    share an order of popularity."""
    ranks = max(lengths)
    appeal = rng.normal(size=(len(sizes), n_items)) + likeness * rng.normal(size=n_items)
    centres = np.argsort(-appeal, axis=1)
    first = np.exp(rng.uniform(*np.log(precision), len(sizes)))
    theta = first[:, None] / (1 + 0.15 * np.arange(ranks))
    labels = rng.permutation(np.repeat(np.arange(len(sizes)), sizes))
    lists = [draw_list(centres[k], theta[k, : rng.choice(lengths)], rng) for k in labels]
    return Planted(padded(lists, ranks), labels, centres, theta)


def irish_sizes():
    """33 clusters of 10 to 5,000 members, and 55,737 in all."""
    sizes = np.round(10 + 4990 * np.linspace(0, 1, 33) ** 2.03).astype(int)
    sizes[16] += 55_737 - sizes.sum()
    return sizes


class Recovery(NamedTuple):
    separable: int
    found: int
    false: int


def small_clusters(design, seed, chains=12):
    """Plant 16 clusters of 10 to 30 lists among 12 of 300 to 4,000. One is separable if the true
    parameters recover it, and found if a confirmed cluster does: with a Jaccard index of a half.
    A confirmed small cluster is false if most of its lists come from large ones."""
    rng = np.random.default_rng(seed)
    sizes = np.append(np.geomspace(300, 4000, 12).astype(int), rng.integers(10, 31, 16))
    truth = plant(sizes, 533, rng=rng, **design)
    result = preferences.cluster(truth.frame, choices="pref*", chains=chains)
    labels = result.assignments.table["cluster"].to_numpy()
    kinds = {one.cluster: one.kind for one in result.summary.clusters}

    def recovered(own, found, candidates):
        return any(2 * (own & (found == k)).sum() >= (own | (found == k)).sum() for k in candidates)

    best, confirmed = truth.best_possible(), [k for k in kinds if kinds[k] in ("small", "large")]
    separable = [own for k in range(12, 28) if recovered(own := truth.labels == k, best, [k])]
    false = [
        k for k in kinds if kinds[k] == "small" and (truth.labels[labels == k] < 12).mean() > 0.5
    ]
    return Recovery(
        len(separable), sum(recovered(one, labels, confirmed) for one in separable), len(false)
    )
