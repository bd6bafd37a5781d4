"""Speed and accuracy of clustering: python -m benchmarks.preferences [PART]..."""

import copy
import tempfile
import time
from itertools import combinations
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.metrics import adjusted_rand_score

from benchmarks.common import best_of, collegium, real, run_parts
from collegium import preferences
from collegium.inputs.items import read_items
from collegium.preferences.model.mixture import gibbs, sampler, search
from collegium.preferences.model.mixture.assignment import log_uniform
from collegium.preferences.model.mixture.mallows import Lists
from collegium.preferences.model.mixture.prior import default_prior
from collegium.preferences.read.lists import as_arrays
from collegium.runs import chains
from collegium.runs.checkpoints import Checkpoint
from collegium.runs.options import silent
from tests.exactness import against_enumeration, geweke
from tests.inputs.common import read_lists
from tests.planted import irish_sizes, log_weights, plant, small_clusters

DESIGNS = {
    "unrelated centres": {"lengths": range(1, 11), "precision": (0.05, 0.5)},
    "similar centres": {"lengths": range(3, 11), "precision": (0.1, 1), "likeness": 1.5},
    "diffuse clusters": {"lengths": range(1, 11), "precision": (0.02, 0.1), "likeness": 0.5},
}


def chile(year):
    return [
        real(f"preferences/chile_{year}_{part}") for part in ("applicants.csv.gz", "courses.csv")
    ]


def irish(design, seed):
    return plant(irish_sizes(), 533, rng=np.random.default_rng(seed), **DESIGNS[design])


def problem_of(choices, n_items, beta=False):
    lists = Lists(choices, (choices >= 0).sum(axis=1).astype(np.int16), n_items)
    order = np.lexsort(choices.T[::-1])
    return gibbs.MixtureProblem(
        lists.take(order), default_prior(n_items, choices.shape[1]), beta
    ), order


def broadcast_log_weights(choices, place, theta, sizes):
    """The direct way to vectorise: one array over clusters, lists and ranks."""
    places, ranks = place[:, choices], np.arange(choices.shape[1])
    codes = places.copy()
    for j in ranks:
        codes[..., j] -= (places[..., :j] < places[..., j, None]).sum(axis=-1)
    log_psi = np.log(np.expm1(-theta * (place.shape[1] - ranks)) / np.expm1(-theta))
    costs = (codes * theta[:, None] + log_psi[:, None]) * (choices >= 0)
    return np.log(sizes) - costs.sum(axis=-1).T


def numpy_pass(weigh, lists, state, rng, chunk=2048):
    """The same weights and draw in NumPy, in chunks that fit the cache. It has less to do: it
    neither updates the sizes as it goes nor opens clusters."""
    labels, sizes = np.empty(len(lists.lengths), int), state.sizes
    new = np.log(state.alpha) + log_uniform(lists.n_items, lists.choices.shape[1])[lists.lengths]
    for start in range(0, len(labels), chunk):
        part = slice(start, start + chunk)
        weights = weigh(lists.choices[part], state.place, state.theta, sizes)
        weights = np.column_stack([weights, new[part]])
        running = np.exp(weights - weights.max(axis=1, keepdims=True)).cumsum(axis=1)
        labels[part] = (running < rng.random((len(running), 1)) * running[:, -1:]).sum(axis=1)
    return labels


def passes():
    """The assignment pass beside NumPy's, and two chains on one core and on two."""
    lists, courses = chile(2004)
    arrays = as_arrays(read_lists(lists, read_items(courses), choices="pref*"))
    for name, choices, n_items in (
        ("chile_2004", arrays.choices, 824),
        ("Irish size", irish("similar centres", 0).choices, 533),
    ):
        time_passes(name, problem_of(choices, n_items)[0])


def time_passes(name, problem):
    rng = np.random.default_rng(0)
    with chains.pool(problem, None) as pool:
        unsaved = Checkpoint(None, False, None)
        draw = sampler.sample(problem, [rng, *rng.spawn(1)], 20, pool, unsaved, silent).draws[0][-1]
    labels = draw.predict(problem.lists).cluster.astype(np.int64)
    state = gibbs.State(labels, draw.place, draw.theta, draw.alpha)
    state.compact()
    ours, direct, tuned, sweep = best_of(
        5,
        lambda: gibbs.update_labels(problem, state, rng),
        lambda: numpy_pass(broadcast_log_weights, problem.lists, state, rng),
        lambda: numpy_pass(log_weights, problem.lists, state, rng),
        lambda: gibbs.sweep(problem, state, rng),
    )

    def twenty_passes(seed):
        own, own_rng = copy.deepcopy(state), np.random.default_rng(seed)
        for _ in range(20):
            gibbs.update_labels(problem, own, own_rng)

    one, two = best_of(3, *(lambda w=w: chains.run(twenty_passes, (1, 2), w) for w in (1, 2)))
    print(
        f"{name}, {len(state.place)} clusters: pass {ours:.4f} s, "
        f"{direct / ours:.1f}x direct NumPy and {tuned / ours:.1f}x tuned NumPy; "
        f"two cores {one / two:.2f}x; whole sweep {sweep:.3f} s"
    )


def planted():
    for design in DESIGNS:
        truth = irish(design, seed=7)
        start = time.perf_counter()
        result = preferences.cluster(truth.frame, choices="pref*")
        seconds = time.perf_counter() - start
        found = adjusted_rand_score(truth.labels, result.assignments.table["cluster"])
        best = adjusted_rand_score(truth.labels, truth.best_possible())
        print(f"{design}: {found:.4f}, true parameters {best:.4f}, {seconds:.0f} s", flush=True)


def small():
    for name, design in DESIGNS.items():
        found = np.sum([small_clusters(design, seed) for seed in range(21, 25)], axis=0)
        print("{}: {} separable, {} found, {} false".format(name, *found), flush=True)


def held_out():
    for year in (2004, 2016):
        lists, courses = chile(year)
        frame = pd.read_csv(lists).filter(like="pref").dropna(how="all")
        fifth = np.arange(len(frame)) % 5 == 4
        fit = preferences.cluster(frame[~fifth], choices="pref*", items=courses)
        score = preferences.score(fit, frame[fifth], choices="pref*")
        print(f"chile_{year}: {score.log_likelihood_per_list:.2f} ± {score.standard_error:.2f}")


def whole_runs(year=2004, seeds=(0, 1, 2, 3)):
    """The command with its report, and how far the families of different seeds agree."""
    lists, courses = chile(year)
    found = []
    with tempfile.TemporaryDirectory() as folder:
        report, table = Path(folder, "report.html"), Path(folder, "lists.csv")
        for seed in seeds:
            flags = ["--items", courses, "--describe", "score_math", "--seed", seed, "--json"]
            outputs = ["--out", report, "--assignments", table]
            run = collegium("preferences", "cluster", lists, "--choices", "pref*", *flags, *outputs)
            found.append(pd.read_csv(table)["family"])
            largest, count = found[-1].value_counts(normalize=True).max(), found[-1].nunique()
            print(f"seed {seed}: {run}; {count} families, largest {largest:.0%}", flush=True)
    print("agreement:", *(f"{adjusted_rand_score(*pair):.2f}" for pair in combinations(found, 2)))


def whole_runs_2016():
    whole_runs(2016, seeds=(0, 1))


def recover(truth, beta):
    """Sweeps and seconds to get back near the truth after half of the labels are scrambled."""
    problem, order = problem_of(truth.choices, 533, beta)
    rng, labels = np.random.default_rng(0), truth.labels[order]
    scrambled = np.where(rng.random(len(order)) < 0.5, rng.permutation(labels), labels)
    state = search.fit(problem, problem.lists, scrambled, np.full((33, 10), 0.1), rng, 3)[0]
    gibbs.sweep(problem, copy.deepcopy(state), rng)  # compile
    target = adjusted_rand_score(truth.labels, truth.best_possible()) - 0.03
    times = []
    while len(times) < 200 and adjusted_rand_score(labels, state.labels) < target:
        times += best_of(1, lambda: gibbs.sweep(problem, state, rng))
    return f"{len(times)} sweeps, {sum(times):.2f} s"


def samplers():
    truth = irish("similar centres", 1)
    for name in ("slice", "beta"):
        print(f"{name}, recovery: {recover(truth, name == 'beta')}")
        start = time.perf_counter()
        result = preferences.cluster(truth.frame, choices="pref*", sampler=name)
        found = adjusted_rand_score(truth.labels, result.assignments.table["cluster"])
        print(f"{name}, whole fit: {found:.4f} in {time.perf_counter() - start:.0f} s", flush=True)


def memory():
    """Chains that never settle, so each run spends its whole budget."""
    ballots = real("preferences/preflib/dublin_west.soi")
    for sweeps in (50, 800):
        run = collegium(
            "preferences", "cluster", ballots, "--chains=4", "--sweeps", sweeps, "--json"
        )
        print(f"{run.json['convergence']['sweeps']} sweeps: {run}", flush=True)


def exactness():
    rng = np.random.default_rng(11)
    for shared in (False, True):
        for name, z in (
            (
                "enumeration",
                against_enumeration([(2, 0, 1), (2, 0), (3,), (0, 2)], 4, shared, 200_000, rng),
            ),
            ("Geweke", geweke(shared, 50_000, rng)),
        ):
            print(f"{name}, shared θ {shared}: largest |z| of {len(z)} is {np.abs(z).max():.2f}")


if __name__ == "__main__":
    run_parts(
        passes, planted, small, held_out, whole_runs, whole_runs_2016, samplers, memory, exactness
    )
