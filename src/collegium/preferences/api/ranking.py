"""Which is best, from pairs or from lists?"""

from functools import partial

import numpy as np
import pandas as pd
from numpy.random import Generator

from collegium import words
from collegium.arrays import Floats, Ints
from collegium.asking import together
from collegium.errors import InputError, misused
from collegium.inputs.files import paths
from collegium.inputs.lists import read_item_table, read_mentions
from collegium.inputs.reader import read_table
from collegium.mentions import mention
from collegium.options import several
from collegium.preferences.model.ranking import checks, sampler
from collegium.preferences.model.ranking.checks import Refitter
from collegium.preferences.model.ranking.likelihood import Likelihood, Rankings
from collegium.preferences.options import RankOptions
from collegium.preferences.read import comparisons
from collegium.preferences.read.comparisons import Comparisons
from collegium.preferences.results.ranking import Ranking
from collegium.preferences.show.ranking_tables import Reliability, judges_table, units_table
from collegium.report.people import require_enough
from collegium.runs import chains
from collegium.verbs import verb
from collegium.words import Condition

CHAINS = 2
ENTRIES_PER_STEP = 5_000_000  # about half a second of sweeps between looks at Ctrl-C
MOST_ROUNDS = 4


@verb(RankOptions)
def rank(options: RankOptions) -> Ranking:
    """One order of the items, with intervals, from pairs or from ranked lists.

    Examples
    --------
    >>> from collegium import examples, preferences
    >>> pairs = examples.path("judgements.csv")
    >>> result = preferences.rank(pairs, winner="better", loser="worse", judge="judge")
    >>> best, *_, worst = result.table["name"]
    >>> result.beats(best, worst) > 0.99
    True
    """
    with together():
        data = _read(options)
        judge, judges = data.judges(options.judge) if options.judge else (None, None)
    compared = [data.items.require(text, "compare") for text in several(options.compare)]
    if compared and not 2 <= len(set(compared)) <= 30:
        raise misused("compare", "takes from 2 to 30 different items, each with its own flag.")
    rng, *chain_rngs = chains.generators(options.seed, CHAINS + 1)
    component = data.rankings.components()
    draws, spreads, information, is_settled = _sample(data.rankings, component, chain_rngs, options)

    options.progress("Checking the judges", 0, 1)
    # Without a column of judges, each list or pair is taken as a judge of its own.
    whose = pd.factorize(data.owner)[0] if judge is None else judge
    refitter = Refitter(data.rankings, whose, float(np.median(spreads)), information)
    halves = chains.run(
        partial(checks.split_half, refitter), rng.spawn(checks.HALVINGS), options.workers
    )
    known = [one for one in halves if one is not None]
    reliability = Reliability(
        checks.separation(draws[:, np.bincount(component)[component] > 1]),
        float(np.mean(known)) if known else None,
        judge is not None,
    )
    panel = pd.DataFrame()
    if judges is not None and len(judges) >= checks.FEWEST_JUDGES:
        folds = range(min(checks.FOLDS, len(judges)))
        held_out = sum(chains.run(partial(checks.held_out, refitter), folds, options.workers))
        counts = np.bincount(whose, data.rankings.weight).round().astype(int)
        panel = judges_table(judges, counts, *checks.agreement(np.asarray(held_out)))

    notes = [*data.items.notes, *data.table.notes, *_linkage(np.bincount(component))]
    if not data.rankings.beat_the_rest and data.rankings.are_consistent():
        notes.append(
            Condition(
                "No judgement contradicts another, so they say little of how wide the gaps are. "
                "Items that only met their neighbours are drawn together, and may be out of "
                "order. Judge some distant pairs."
            )
        )
    if not is_settled:
        notes.append(
            Condition("The sampler's chains do not agree, so the intervals may be too narrow.")
        )
    table, order = units_table(data, draws, component)
    return Ranking(
        table,
        data.items,
        draws,
        order,
        round(data.rankings.weight.sum()),
        "pair" if options.winner else "subset" if options.subsets else "list",
        spreads,
        reliability,
        panel,
        list(dict.fromkeys(compared)),
        notes=tuple(notes),
        sources=paths(data.table, data.items),
    )


def _read(options: RankOptions) -> Comparisons:
    items = None if options.items is None else read_item_table(options.items, options)
    if not (options.winner or options.loser or options.tie or options.times):
        try:
            mentions = read_mentions(options.lists, options, items)
        except InputError as error:
            if error.option != "choices" or options.choices or options.ranks:
                raise
            pairs = f"If each row is a pair, give {mention('winner')} and {mention('loser')}."
            raise InputError(f"{pairs} {error}", "winner") from None
        data = comparisons.of_lists(mentions, options.subsets)
        if data.rankings.is_open.any():  # lists of favourites, and not of a panel
            require_enough(len(data.owner), "list", options.smallest)
            if not options.top_two:
                readings = {"each list is a pair, with the winner first": {"subsets": True}}
                comparisons.ask_if_pairs(
                    data.table, data.rankings.item, np.diff(data.rankings.start), readings
                )
        return data
    if not (options.winner and options.loser):
        raise InputError(
            f"Pairs need both {mention('winner')} and {mention('loser')}.",
            "loser" if options.winner else "winner",
        )
    for name in ("choices", "ranks", "person", "rank", "item"):
        if getattr(options, name):
            raise misused(name, f"is for lists, so it does not go with {mention('winner')}.")
    table = read_table(options.lists, (), options)
    return comparisons.of_pairs(
        table, options.winner, several(options.loser), options.tie, options.times, items
    )


def _sample(
    rankings: Rankings, component: Ints, rngs: list[Generator], options: RankOptions
) -> tuple[Floats, Floats, Floats, bool]:
    """[draw, item] log strengths, [draw] spreads, each item's information, and whether the chains
    agree. If they do not, they run again for longer."""
    entries, likelihood = len(rankings.item), Likelihood(rankings)
    kept, step = (
        2000 if entries < 5000 else 500 if entries < 300_000 else 250,
        max(ENTRIES_PER_STEP // (entries + 5000), 1),
    )
    running = chains.run(partial(sampler.start, likelihood), rngs, options.workers)
    for thinning in 2 ** np.arange(MOST_ROUNDS):
        end = max(running[0].sweeps, sampler.WARM_UP) + kept * int(thinning)
        for chain in running:
            chain.draws, chain.thinning = [], int(thinning)
        while (left := end - running[0].sweeps) > 0:
            options.progress("Sampling", running[0].sweeps, end)
            advance = partial(sampler.advance, likelihood, component, min(step, left))
            running = chains.run(advance, running, options.workers)
        draws = np.array([chain.draws for chain in running])
        if is_settled := sampler.agree(draws):
            break
    spreads = np.concatenate([chain.spreads for chain in running])
    return draws.reshape(-1, draws.shape[2]), spreads, running[0].information, is_settled


def _linkage(sizes: Ints) -> list[Condition]:
    alone, sets = int((sizes == 1).sum()), int((sizes > 1).sum())
    found = [
        f"Never compared, and so placed near the middle: {words.count(alone, 'item')}."
    ] * bool(alone)
    found += [
        f"The items fall into {sets:,} sets that no comparison links. Each set is taken to be "
        "much like the others, so an order between sets is a guess."
    ] * (sets > 1)
    return list(map(Condition, found))
