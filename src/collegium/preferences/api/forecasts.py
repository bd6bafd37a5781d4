"""What will an applicant choose next, and how many will choose each course?"""

import numpy as np
import pandas as pd
from numpy.random import Generator

from collegium.arrays import Flags, Floats, Texts, item_counts
from collegium.errors import InputError, misused
from collegium.inputs.files import paths
from collegium.inputs.items import Items
from collegium.inputs.lists import RankedLists, read_people
from collegium.inputs.options import ListOptions
from collegium.inputs.reader import assignments
from collegium.mentions import mention
from collegium.options import several
from collegium.preferences.api.offers import next_year, on_offer
from collegium.preferences.api.reuse import open_as
from collegium.preferences.model.context.cohorts import Cohort
from collegium.preferences.model.context.demand import Counts, beliefs
from collegium.preferences.model.context.newcomers import Offer
from collegium.preferences.model.context.years import USUAL_DRIFT
from collegium.preferences.options import DemandOptions, SuggestOptions
from collegium.preferences.read import withholding
from collegium.preferences.read.applicants import encode_as_fitted, narrow
from collegium.preferences.results.demand import Demand
from collegium.preferences.results.predictor import Predictor
from collegium.preferences.results.suggestions import Suggestions
from collegium.preferences.show.prediction_wording import MEASURES
from collegium.report.content import stated
from collegium.report.people import blanks
from collegium.runs import chains
from collegium.verbs import verb
from collegium.words import Condition

RIVALS, DESTINATIONS = 3, 15


@verb(SuggestOptions)
def suggest(options: SuggestOptions) -> Suggestions:
    """The likeliest next choices after a partial list.

    What `given` leaves out about the applicant is inferred from the list so far.

    Examples
    --------
    >>> from collegium import examples, preferences
    >>> lists = examples.path("applicants.csv")
    >>> fit = preferences.learn(lists, choices="pref*", model="plackett-luce")
    >>> len(preferences.suggest(fit, ["AU01"], count=3).table)
    3
    """
    predictor = open_as(Predictor, options.fit)
    known, (chooser, cohort, *_) = predictor.items, predictor.fitted
    listed = [known.require(text, "items") for text in several(options.items)]
    if len(set(listed)) < len(listed) or len(listed) == len(known):
        raise InputError("Name each item at most once, and leave at least one unlisted.", "items")
    given = assignments(options.given, "given", "COLUMN=VALUE")
    cohort = narrow(predictor.summary, cohort, given)
    chances, ending = chooser.next_choice(cohort, listed)
    best = np.argsort(-chances, kind="stable")[: min(options.count, len(known) - len(listed))]
    labels = list(predictor.labels.values())
    rows = [(known.codes[k], labels[k], chances[k]) for k in best]
    table = pd.DataFrame(rows, columns=["item", "name", "probability"])
    after = [labels[k] for k in listed]
    notes = (
        *predictor.handed_on,
        *stated("The list so far", after),
        *stated("Given", [f"{column} is {value}" for column, value in given.items()]),
    )
    return Suggestions(table, after, ending, notes=notes, sources=predictor.sources)


@verb(DemandOptions)
def demand(options: DemandOptions) -> Demand:
    """Forecast each item's first choices and mentions.

    If the options say where the applicants' real lists are, those are set beside the forecast.

    Examples
    --------
    >>> from collegium import examples, preferences
    >>> lists = examples.path("applicants.csv")
    >>> fit = preferences.learn(lists, choices="pref*", model="plackett-luce")
    >>> preferences.demand(fit, close="AU01", count=2000).applicants
    2000
    """
    predictor = open_as(Predictor, options.fit)
    summary, (chooser, fitted, regression, totals) = predictor.summary, predictor.fitted
    items, offer, notes = on_offer(predictor, options)
    closed, shut = offer.closed, offer.shut
    absent = (closed | offer.gone)[: offer.fitted]
    if absent.all():
        raise misused("close", "leaves no item open.")
    size, real, sources = sum(predictor.lengths), None, predictor.sources + paths(items)
    cohort, shares, (rng,) = fitted, totals.shares, chains.generators(options.seed, 1)
    if options.applicants is not None:
        people, real = read_people(options.applicants, options, items, predictor.columns)
        size, sources = len(people.rows), sources + paths(people)
        if summary.using:
            cohort = Cohort(encode_as_fitted(summary.using, fitted, people, rng), np.ones(size))
            shares = totals.raked(chooser.shares(cohort, rng, options.workers))
            shares = regression.corrected(shares, cohort, fitted)
        notes += [*people.notes, Condition(f"The cohort is the applicants in {people.name}.")]
    elif idle := [
        one.name
        for one in ListOptions.declared()
        if getattr(options, one.name) and (one.layouts or not options.items)
    ]:
        raise misused(idle[0], "says how to read a table of applicants, so give one.")
    if real and (closed.any() or options.count not in (None, size)):
        real = None
        notes.append(
            f"The real lists are not compared, since {mention('close')} or {mention('count')} "
            "changes the cohort."
        )
    if real and size < options.smallest:
        real = None
        notes.append(f"The real lists are not compared, as there are under {options.smallest:,}.")
    notes += stated("Closed", [items.labels[k] for k in np.flatnonzero(closed[offer.place])])
    if options.count not in (None, size):
        notes.append(Condition(f"The cohort of {size:,} is rescaled to {options.count:,}."))
    size = options.count or size
    lost = absent & ~offer.renumbered[: offer.fitted]
    # Those that go on are called by next year's codes and labels.
    called = np.array(
        [*predictor.labels.items(), *[("", "")] * (len(closed) - offer.fitted)], object
    )
    called[offer.place] = np.array([items.codes, items.labels], object).T
    with chains.one_core_each():
        rivals = _rivals(predictor, called, cohort, absent, rng)
        moves, gained = _moves(predictor, called, cohort, lost, absent, size * shares[0], rng)
    overlap = regression.overlap(cohort, fitted)
    believed = beliefs(totals, sum(predictor.lengths), overlap, shares, gained / size)
    drift = np.array(summary.yearly.drift)
    drift = drift if options.drift is None else options.drift * USUAL_DRIFT / USUAL_DRIFT[0]
    # Some who lose a course to `close` apply nowhere. Next year's cohort is those who do apply.
    nowhere = (
        moves[moves["closed"].isin(called[: offer.fitted, 0][shut])]
        .groupby("closed")["applicants"]
        .last()
    )
    sums = shares.sum(axis=1) - [nowhere.sum() / size, shares[1, shut].sum()]
    found = next_year(summary, offer, *believed, drift, sums)
    table = _table(items, offer, [Counts(size, *one) for one in zip(*found, strict=True)], real)
    coverage = _coverage(table)
    for name in (f"real_{name}" for name in MEASURES if coverage):
        shown = withholding.of_items(table[name].tolist(), table[name].sum(), options.smallest)
        table[name] = pd.array(shown, "Int64")
    if table.filter(like="real_").isna().to_numpy().any():
        notes.append(blanks("Real counts", options.smallest))
    first_rivals = rivals.drop_duplicates("item").set_index("item")["rival_name"]
    table["closest_rival"] = table["item"].map(first_rivals)
    new = len(offer.twins) - offer.fitted
    if lost.any():
        table["gained"] = (
            table["first_choices"] * np.pad(gained / size / believed[0][0], (0, new))[offer.place]
        )
    table = table[~closed[offer.place]].sort_values(
        "first_choices", ascending=False, kind="stable", ignore_index=True
    )
    from_table = options.applicants is not None
    return Demand(
        table,
        size,
        rivals,
        moves,
        called[: offer.fitted, 0][shut].tolist(),
        withholding.of_learned(summary, options.smallest),
        dict(zip(MEASURES, drift.tolist(), strict=True)),
        from_table,
        coverage,
        notes=(*predictor.handed_on, *notes),
        sources=sources,
    )


def _table(
    items: Items, offer: Offer, found: list[Counts], real: RankedLists | None
) -> pd.DataFrame:
    table = pd.DataFrame(
        {"item": items.codes, "name": items.labels, "seats": offer.seats[offer.place]}
    )
    table = table.dropna(axis=1, how="all")
    if len(offer.twins) > offer.fitted:
        table["new"] = offer.place >= offer.fitted
    real_counts = [None, None] if real is None else item_counts(real.choices, len(table))
    for name, count, seen in zip(MEASURES, found, real_counts, strict=True):
        table[name] = count.size * count.share
        for end, level in (("low", 0.05), ("high", 0.95)):
            table[f"{name}_90_{end}"] = count.quantile(level).astype(int)
        if name == "first_choices" and "seats" in table:
            seats = table["seats"].to_numpy(float)
            over = 1 - count.cdf(np.floor(np.nan_to_num(seats)))
            table["p_over_seats"] = np.where(np.isnan(seats), np.nan, over)
        if seen is not None:
            table[f"real_{name}"] = seen
    return table


def _coverage(table: pd.DataFrame) -> dict[str, float]:
    """New items are counted apart."""
    held, is_new = {}, table.get("new", pd.Series(False, table.index))
    for name in (name for name in MEASURES if f"real_{name}" in table):
        inside = table[f"real_{name}"].between(table[f"{name}_90_low"], table[f"{name}_90_high"])
        held[name] = float(inside[~is_new].mean())
        held |= {f"new_{name}": float(inside[is_new].mean())} if is_new.any() else {}
    return held


def _rivals(
    predictor: Predictor, called: Texts, cohort: Cohort, closed: Flags, rng: Generator
) -> pd.DataFrame:
    """A rival is a likely second choice of those who put an item first."""
    codes, labels = called.T.tolist()
    sources, chooser = np.flatnonzero(~closed), predictor.fitted.chooser
    onward = chooser.onward(cohort, sources, np.zeros_like(closed), 24, rng)
    rows = [
        (codes[source], codes[k], labels[k], shares[k])
        for source, shares in zip(sources, onward, strict=True)
        for k in np.argsort(-shares * ~closed, kind="stable")[:RIVALS]
        if shares[k] > 0 and not closed[k]
    ]
    return pd.DataFrame(rows, columns=["item", "rival", "rival_name", "share"])


def _moves(
    predictor: Predictor,
    called: Texts,
    cohort: Cohort,
    lost: Flags,
    closed: Flags,
    firsts: Floats,
    rng: Generator,
) -> tuple[pd.DataFrame, Floats]:
    """From each `lost` item, to those that are not `closed`."""
    codes, labels = called.T.tolist()
    sources, chooser = np.flatnonzero(lost), predictor.fitted.chooser
    rows, gained = [], np.zeros(len(closed))
    each = int(np.clip(20_000 // max(len(sources), 1), 50, 1000))
    onward = chooser.onward(cohort, sources, closed, each, rng) if len(sources) else []
    for source, shares in zip(sources, onward, strict=True):
        gained += firsts[source] * shares
        order = [k for k in np.argsort(-shares, kind="stable") if shares[k] > 0]
        ends: list[tuple[str | None, str, float]] = [
            (codes[k], labels[k], shares[k]) for k in order[:DESTINATIONS]
        ]
        if order[DESTINATIONS:]:
            ends.append((None, "All other items", shares[order[DESTINATIONS:]].sum()))
        ends.append((None, "No other choice", max(1 - shares.sum(), 0.0)))
        rows += [(codes[source], labels[source], *end, end[2] * firsts[source]) for end in ends]
    columns = ["closed", "closed_name", "item", "name", "share", "applicants"]
    return pd.DataFrame(rows, columns=columns), gained
