"""What will each applicant choose next?"""

from dataclasses import replace
from pathlib import Path

import numpy as np
from numpy.random import Generator

from collegium import words
from collegium.arrays import Floats, item_counts
from collegium.errors import InputError, blaming
from collegium.inputs.files import paths
from collegium.inputs.lists import RankedLists, read_lists, read_lists_and_items
from collegium.inputs.options import ListOptions
from collegium.mentions import mention
from collegium.options import several
from collegium.preferences.model.context import (
    checks,
    cohorts,
    endings,
    strengths,
    training,
    tsne,
    years,
)
from collegium.preferences.model.context.cohorts import Chooser, Cohort
from collegium.preferences.model.context.network import Sample, join
from collegium.preferences.model.context.regression import ErrorRegression
from collegium.preferences.model.context.training import Member, TrainingProblem
from collegium.preferences.model.context.years import Yearly
from collegium.preferences.options import LearnOptions
from collegium.preferences.read import applicants, other_years
from collegium.preferences.read.lists import require_no_pairs
from collegium.preferences.read.predictor_file import Fitted, Item, Learned
from collegium.preferences.results.predictor import Predictor
from collegium.report.people import require_enough
from collegium.runs import chains
from collegium.runs.checkpoints import Checkpoint
from collegium.titles import subjects_of
from collegium.verbs import verb

FEWEST_APPLICANTS, FEWEST_ITEMS = 5, 2  # that share a label, for it to count
FEWEST_LISTS = 20  # for context
MOST_MAPPED = 1000


@verb(LearnOptions)
def learn(options: LearnOptions) -> Predictor:
    """Learn each choice from the choices above it, and from columns about applicants and items.

    Examples
    --------
    >>> from collegium import examples, preferences
    >>> lists = examples.path("applicants.csv")
    >>> fit = preferences.learn(lists, choices="pref*", using="score")
    >>> fit.summary.model
    'context'
    """
    model, seed, workers, progress = options.model, options.seed, options.workers, options.progress
    if model == "plackett-luce" and options.using:
        raise InputError(
            f"Plackett-Luce treats all applicants alike, so it does not take {mention('using')}.",
            "using",
        )
    rng, *member_rngs = chains.generators(seed, 7)
    data = read_lists_and_items(options.lists, options)
    if not options.top_two:
        require_no_pairs(data)
    require_enough(len(data.choices), "list", options.smallest)
    with blaming("earlier"):
        yearly, sources = _yearly(data, options)
    fewest = max(FEWEST_APPLICANTS, options.smallest)
    with blaming("using"):
        about_people = applicants.about_people(data.owners, several(options.using))
        known, design = applicants.encode(about_people, fewest, len(data.choices))
    with blaming("item_using"):
        about_items = data.items.select(several(options.item_using), "item_using")
        attributes = applicants.encode(about_items, FEWEST_ITEMS, len(data.items))[1]
    sample = Sample(data.choices, data.lengths, design)
    problem = TrainingProblem(sample, attributes)

    checkpoint = Checkpoint(options.save, options.resume, (problem, model, seed))
    with chains.pool(problem, workers) as pool:
        progress("Fitting strengths", 0, 1)
        folds = zip(member_rngs, problem.folds(rng), strict=False)
        members = checkpoint.restore(Member) or pool(training.start, folds)
        plain = strengths.fit(sample, problem.attributes)
        if model == "context" and len(data.choices) >= FEWEST_LISTS:
            members = training.train(problem, members, pool, checkpoint, progress)
        progress("Checking the fit", 0, 1)
        held_out, calibration, is_better = checks.validate(problem, members)
        totals = checks.Totals.of(sample, problem.attributes)
        if is_better:
            network = join([training.best_network(problem, member) for member in members])
            network = checks.level(network, sample, totals.shares, workers)
        else:
            network, known, sample = plain.network(0), [], sample._replace(features=design[:, :0])
        chooser = Chooser(network, endings.fit(network, sample))
        if known:
            drawn = chooser.shares(Cohort(design, np.ones(len(data.choices))), rng, workers)
            totals = totals._replace(rake=totals.shares / drawn.clip(1e-9))
        alike = max(cohorts.FEWEST_ALIKE, fewest)
        cohort = cohorts.profiles(sample.features, network, alike)
        fitted = Fitted(
            chooser, cohort, ErrorRegression.of(network, sample, workers, alike), totals
        )
        grouped_by, found = _items(data, plain, chooser if is_better else None, cohort, rng)
    summary = Learned(
        model="context" if is_better else "plackett-luce",
        asked=model,
        lengths=np.bincount(data.lengths)[1:].tolist(),
        using=known,
        item_using=list(about_items),
        grouped_by=grouped_by,
        held_out=held_out,
        calibration=calibration,
        items=found,
        seed=seed,
        attributes=other_years.attributes_of(data.items),
        yearly=yearly,
    )
    result = Predictor(summary, fitted, notes=data.notes, sources=data.paths + sources)
    result = result.withholding(options.smallest)
    if options.save:
        result.save_fit(options.save)
        checkpoint.remove()
    return result


def _yearly(data: RankedLists, options: LearnOptions) -> tuple[Yearly, tuple[Path, ...]]:
    """The years may be given in any order: the more like the fitted one, the later."""
    reading = ListOptions(
        **{one.name: getattr(options, one.name) for one in ListOptions.declared()}
    )
    # Rows are those of one file, and the other years' items may since have closed.
    reading = replace(reading, keep_rows=(), skip_rows=())
    given = [source for one, source in options.values_of("files") if one.name == "earlier"]
    earlier = [read_lists(source, reading) for source in given]
    if not earlier:
        return Yearly(), ()
    counts, order = [item_counts(data.choices, len(data.items))], []
    left = {k: other_years.counts_of(one, data.items) for k, one in enumerate(earlier)}
    for k in sorted(left, key=lambda k: years.distance(counts[0], left[k])):
        require_enough(len(earlier[k].choices), "earlier list", options.smallest)
        if any(np.array_equal(left[k], one) for one in counts):
            raise InputError(f"{earlier[k].owners.name} has the same lists as another year.")
        counts.append(left[k])
        order.append(earlier[k].owners.name)
        data.owners.notes.extend(earlier[k].notes)
    if len(order) > 1:
        data.owners.notes.append(
            f"Took the earlier years, latest first, as {words.some(order, 10)}."
        )
    return years.learn(counts, subjects_of(data.items.names)), paths(
        *(one.owners for one in earlier)
    )


def _items(
    data: RankedLists,
    plain: strengths.Strengths,
    chooser: Chooser | None,
    cohort: Cohort,
    rng: Generator,
) -> tuple[str, list[Item]]:
    items, count = data.items, len(data.items)
    firsts, mentions = item_counts(data.choices, count)
    points = np.full((count, 2), np.nan)
    shown = np.argsort(-mentions, kind="stable")[: min(np.count_nonzero(mentions), MOST_MAPPED)]
    if chooser and chooser.longest > 1 and len(shown) > 3:
        onward = chooser.onward(cohort, shown, np.zeros(count, bool), 8, rng)
        points[shown] = tsne.embed(np.array([row[shown] for row in onward])).round(3)
    kinds = {name: values for name, values in items.attributes.items() if values.dtype == object}
    kinds = {name: values for name, values in kinds.items() if len(set(values)) > 1}
    grouped_by = min(kinds, key=lambda name: len(set(kinds[name])), default="")
    columns = (
        *(items.codes, items.names, items.labels, kinds.get(grouped_by, [""] * count)),
        *(
            _optional(applicants.seats(data.items, data.owners.notes)),
            firsts.tolist(),
            mentions.tolist(),
        ),
        *(one.tolist() for one in (plain.mean, plain.quantile(0.05), plain.quantile(0.95))),
        *map(_optional, points.T),
    )
    return grouped_by, [Item(*row) for row in zip(*columns, strict=True)]


def _optional(values: Floats) -> list[float | None]:
    return [None if np.isnan(value) else value for value in values.tolist()]
