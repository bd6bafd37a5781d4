"""What kinds of applicant are there?"""

from dataclasses import replace

import numpy as np

from collegium.arrays import Ints
from collegium.errors import require_between
from collegium.inputs.columns import variables
from collegium.inputs.lists import MOST_LISTS, RankedLists, read_lists_and_items
from collegium.mentions import mention
from collegium.options import several
from collegium.preferences.model.mixture import consensus, sampler, search
from collegium.preferences.model.mixture.consensus import Consensus
from collegium.preferences.model.mixture.gibbs import MixtureProblem
from collegium.preferences.model.mixture.prior import default_prior
from collegium.preferences.options import ClusterOptions
from collegium.preferences.read import withholding
from collegium.preferences.read.lists import as_arrays, identify, require_no_pairs
from collegium.preferences.read.mixture_file import Mixture
from collegium.preferences.read.summary import Family, Settings, Summary
from collegium.preferences.results.assignments import Assignments
from collegium.preferences.results.clustering import Clustering
from collegium.preferences.show import describe, naming
from collegium.runs import chains
from collegium.runs.checkpoints import Checkpoint
from collegium.verbs import verb
from collegium.words import Condition


@verb(ClusterOptions)
def cluster(options: ClusterOptions) -> Clustering:
    """Cluster ranked lists by a Dirichlet process mixture of Mallows models.

    Say how a table holds the lists with `choices`, with `ranks`, or with `person`, `rank` and
    `item`. A PrefLib file needs none of them.

    Examples
    --------
    >>> from collegium import examples, preferences
    >>> lists = examples.path("applicants.csv")
    >>> fit = preferences.cluster(lists, choices="pref*", chains=2, sweeps=20)
    >>> sum(family.size for family in fit.families)
    1500
    """
    require_between("most_lists", options.most_lists, 100, MOST_LISTS)
    if options.sweeps is not None:
        require_between("sweeps", options.sweeps, sampler.FEWEST_SWEEPS, 1_000_000)
    rng, *chain_rngs = chains.generators(options.seed, options.chains + 1)
    data = read_lists_and_items(options.lists, options)
    if not options.top_two:
        require_no_pairs(data)
    described = variables(data.owners, several(options.describe))
    people, arrays = identify(data, options.id or options.person), as_arrays(data)
    sweeps = options.sweeps or sampler.default_sweeps(arrays)
    settings = Settings(
        options.model, options.sampler, options.chains, sweeps, float(options.detail), options.seed
    )
    prior = default_prior(
        arrays.n_items, arrays.choices.shape[1], shared=options.model == "mallows"
    )
    # Sorted lists run faster, and make the result the same for any order of rows.
    order = np.lexsort(arrays.choices.T[::-1])
    problem = MixtureProblem(arrays.take(order), prior, beta=options.sampler == "beta")
    # Evenly spaced among sorted lists, they are a stratified sample.
    spaced = np.linspace(0, len(order) - 1, min(len(order), options.most_lists)).round().astype(int)
    fitted = replace(problem, lists=problem.lists.take(spaced))
    checkpoint = Checkpoint(options.save, options.resume, (fitted, settings))
    with chains.pool(fitted, options.workers, options.scheduler) as pool:
        run = sampler.sample(fitted, chain_rngs, sweeps, pool, checkpoint, options.progress)
    options.progress("Grouping clusters into families", 0, 1)
    agreed = consensus.reach(run.draws, arrays, options.detail, rng, options.workers)

    clusters = describe.clusters(data, agreed)
    shown = withholding.large_enough(clusters, agreed.representative, options.smallest)
    summary = Summary(
        lists=len(data.choices),
        items=len(data.items),
        families=_families(data, problem, order, agreed, rng),
        clusters=shown,
        alpha=float(run.trace[:, :, sampler.TRACED.index("alpha")].mean()),
        described=[
            describe.profile(name, values, agreed.family) for name, values in described.items()
        ],
        trends=[
            describe.trend(name, values.astype(float), data.choices, shown, data.items)
            for name, values in data.items.attributes.items()
            if values.dtype != object
        ],
        convergence=describe.convergence(run, agreed),
        settings=settings,
        lengths=np.bincount(data.lengths)[1:].tolist(),
        labels=dict(zip(data.items.codes, data.items.labels, strict=True)),
        clusters_withheld=len(clusters) - len(shown),
    )
    draws = [draw for chain in run.draws for draw in chain]
    numbers = np.arange(len(clusters)) + 1
    mixture = Mixture(list(data.items.names), draws, agreed.shares, agreed.representative, numbers)
    summary = withholding.of_summary(summary, mixture, options.smallest)
    mixture = withholding.of_mixture(mixture, summary)
    notes = data.notes
    if len(spaced) < len(order):
        notes += (
            Condition(
                f"The chains ran on a sample of {len(spaced):,} lists, and then all were assigned. "
                f"To look for very small clusters, raise {mention('most_lists')}."
            ),
        )
    if problem.beta:
        notes += ("The beta sampler is approximate, and least accurate when there are few items.",)
    placed = numbers[agreed.cluster], agreed.probability, agreed.family, agreed.support
    assigned = replace(Assignments.of(people, summary, placed), notes=notes, sources=data.paths)
    result = Clustering(summary, mixture, assigned, notes=notes, sources=data.paths)
    if options.save:
        result.save_fit(options.save)
        checkpoint.remove()
    if options.assignments:
        assigned.save(options.assignments)
    return result


def _families(
    data: RankedLists,
    problem: MixtureProblem,
    order: Ints,
    agreed: Consensus,
    rng: np.random.Generator,
) -> list[Family]:
    """A family's centre and θ are those of a single Mallows model of its members."""
    start = problem.theta_prior.draw(int(agreed.family.max()) + 1, rng)
    state = search.fit(problem, problem.lists, agreed.family[order], start, rng, steps=6)[0]
    groups = describe.groups(data, agreed.family, state.place, state.theta, agreed.family_stability)
    counts = describe.mentions(data.choices, agreed.family, len(groups), len(data.items))
    names = naming.names(counts, groups, data.items)
    if agreed.leftover is not None:
        names[agreed.leftover] = "Lists unlike any other"
    return [Family(**vars(group), family=k + 1, name=names[k]) for k, group in enumerate(groups)]
