"""Which institutions really differ?"""

from typing import Any

import numpy as np
import pandas as pd

from collegium.arrays import Floats
from collegium.errors import InputError, LimitError, blaming, misused, require_between
from collegium.inputs import cells
from collegium.league.api import reading
from collegium.league.model.composite import Composite, places
from collegium.league.model.hierarchy import Model
from collegium.league.model.posterior import Posterior, Summary, fit
from collegium.league.model.ranks import tiers
from collegium.league.options import RankOptions
from collegium.league.read.data import Data
from collegium.league.results.composite import CompositeLeague
from collegium.league.results.league import League
from collegium.league.results.ranking import Look
from collegium.mentions import mention
from collegium.options import several
from collegium.verbs import verb
from collegium.words import Condition

SURE = 0.9
WEIGHT_SPREAD, MOST_IN_COMPOSITE = 0.25, 50_000


@verb(RankOptions)
def rank(options: RankOptions) -> League | CompositeLeague:
    """Rank institutions, with an interval for each rank.

    Examples
    --------
    >>> from collegium import examples, league
    >>> courses = examples.path("online_courses.csv")
    >>> result = league.rank(courses, name="course", successes="finished", total="took_part")
    >>> result.table.columns[:3].tolist()
    ['position', 'name', 'label']
    """
    for name in ("adjust", "gap", "since", "lower_is_better") if options.indicator else ():
        if getattr(options, name):
            raise misused(name, f"does not apply to a composite of {mention('indicator')} columns.")
    data, notes, sources = reading.read(options)
    count = len(data.ranked)
    top = min(10, max(count // 4, 1)) if options.top is None else options.top
    require_between("top", top, 1, count)
    if options.chart == "paths" and (len(data.years) < 2 or options.indicator):
        raise misused("chart", f"paths needs results in two years or more: see {mention('year')}.")
    if options.source:
        notes.append(Condition(f"Source: {options.source}"))
    look = Look(options.title, options.chart, tuple(several(options.highlight)))
    common = {"data": data, "top": top, "compared": tuple(several(options.compare)), "look": look}
    build = _composite if options.indicator else _league
    result = build(options, data, top, notes, common | {"sources": sources})
    # A mistyped name should fail now, and not while saving.
    with blaming("compare"):
        result.comparisons  # noqa: B018
    with blaming("highlight"):
        result.highlighted  # noqa: B018
    return result


def _league(
    options: RankOptions, data: Data, top: int, notes: list[str], common: dict[str, Any]
) -> League:
    pooled, adjusted = options.model != "independent", bool(data.design.terms)
    if not pooled and (data.year_labels or adjusted):
        raise InputError(
            f"{mention('year')} and {mention('adjust')} learn from other institutions: use "
            f"{mention('model', 'pooled')}.",
            "model",
        )
    base, way = (
        _base_year(data, options.since),
        (options.lower_is_better, options.model == "pooled"),
    )
    unadjusted = posterior = fit(Model(data.years, data.n_units, pooled, base), *way)
    values = {"estimate": posterior.estimates(), "effect": posterior.effects()}
    units = _ranked(data, data.ranked["raw"].to_numpy(), posterior.sign, values, posterior, top)
    if posterior.learnt:
        units["p_outlier"] = posterior.learnt.outliers.round(6)
    if len(data.years) > 1:
        units["next_90_low"], units["next_90_high"] = posterior.next_year(units["size"].to_numpy())
        effect, change, better = posterior.changes()
        changes = {**_columns({"change": change, "effect_change": effect}), "p_improved": better}
        was_there = np.isin(data.years[-1].units, data.years[base].units)
        units = units.assign(**{k: np.where(was_there, one, np.nan) for k, one in changes.items()})
    if adjusted:
        unadjusted = fit(Model([year.unadjusted for year in data.years], data.n_units), *way)
        before = unadjusted.ranks([top])
        units["unadjusted_rank_mean"] = before.mean
        units["unadjusted_rank_90_low"], _, _, units["unadjusted_rank_90_high"] = before.quantiles
    if not posterior.reliable:
        notes.append("The shared parameters are poorly determined, so intervals are rough.")
    # Rounding keeps identical institutions in the table's own order.
    units = _in_order(units, units["rank_mean"].to_numpy().round(6))
    return League(units, posterior=posterior, unadjusted=unadjusted, notes=tuple(notes), **common)


def _base_year(data: Data, since: str | int | None) -> int:
    if since is None:
        return -2
    earlier = zip(data.year_labels[:-1], data.years, strict=False)
    for k, (label, year) in enumerate(earlier):
        if cells.key(str(since)) in (cells.key(label), f"{year.time:g}"):
            return k
    known = ", ".join(data.year_labels[:-1]) or f"there is none, so see {mention('year')}"
    raise misused("since", f"must be a year before the last: {known}.")


def _composite(
    options: RankOptions, data: Data, top: int, notes: list[str], common: dict[str, Any]
) -> CompositeLeague:
    given = pd.Series(reading.weights(options))
    if len(given) < 2 or not given.all():
        raise misused("indicator", "needs two or more columns, none with a weight of 0.")
    if len(data.ranked) > MOST_IN_COMPOSITE:
        raise LimitError(
            f"A composite takes at most {MOST_IN_COMPOSITE:,} institutions.", "indicator"
        )
    values, errors = (data.details.filter(like=part).to_numpy(float) for part in ("value", "error"))
    if options.standardise:
        if (flat := np.ptp(values, axis=0) == 0).any():
            raise misused("indicator", f"{given.index[flat][0]!r} is the same in every row.")
        sds = values.std(axis=0, ddof=1)
        values, errors = (values - values.mean(axis=0)) / sds, errors / sds
    spread = WEIGHT_SPREAD if options.weight_spread is None else options.weight_spread
    weights = given.to_numpy() / given.abs().sum()
    model = Composite(values * np.sign(weights), errors, np.abs(weights), spread, options.seed)
    score = Summary(model.scores, *np.quantile(model.draws, [0.05, 0.95], axis=0))
    units = _ranked(data, model.scores, 1, {"estimate": score}, model, top).drop(columns="size")
    halved, doubled = model.with_each_weight(0.5), model.with_each_weight(2)
    most = np.abs(halved - doubled).argmax(axis=0), np.arange(len(units))
    units["key_weight"] = given.index[most[0]].where(halved[most] != doubled[most], None)
    units["rank_if_halved"], units["rank_if_doubled"] = halved[most], doubled[most]
    units = _in_order(units, -model.scores)
    return CompositeLeague(
        units,
        model=model,
        weights=dict(given),
        standardised=options.standardise,
        notes=tuple(notes),
        **common,
    )


def _ranked(
    data: Data,
    raw: Floats,
    sign: int,
    values: dict[str, Summary],
    model: Posterior | Composite,
    top: int,
) -> pd.DataFrame:
    count = len(raw)
    ranks = model.ranks([count // 2, (count + 1) // 2, top])
    top_half = (
        ranks.within[:2].mean(axis=0).round(6)
    )  # the middle place of an odd table counts half
    ends = dict(zip(("90_low", "68_low", "68_high", "90_high"), ranks.quantiles, strict=True))
    units = data.ranked.assign(
        raw=raw,
        **{
            name: data.details[name]
            for name in ("students", "raw_a", "raw_b")
            if name in data.details
        },
        raw_rank=places(sign * raw.round(12)[None])[0],
        **_columns(values),
        rank_mean=ranks.mean,
        **{f"rank_{end}": ends[end] for end in ("68_low", "68_high", "90_low", "90_high")},
        p_top_half=top_half,
        p_top_k=ranks.within[2].round(6),
        verdict=np.select(
            [top_half > SURE, top_half < round(1 - SURE, 6)], ["above", "below"], "unclear"
        ),
    )
    return units.join(_within(data.details["group"], model)) if "group" in data.details else units


def _columns(values: dict[str, Summary]) -> dict[str, Floats]:
    ends = "", "_90_low", "_90_high"
    return {
        name + end: part
        for name, one in values.items()
        for end, part in zip(ends, one, strict=True)
    }


def _within(groups: "pd.Series[str]", model: Posterior | Composite) -> pd.DataFrame:
    found = np.full((len(groups), 4), np.nan)
    for members in groups.groupby(groups).indices.values():
        found[members] = len(members)
        if len(members) > 1:
            ranks = model.ranks([1], np.asarray(members))
            found[members, 1:] = np.column_stack([ranks.mean, *ranks.quantiles[[0, -1]]])
    names = ["group_size", "group_rank_mean", "group_rank_90_low", "group_rank_90_high"]
    frame = pd.DataFrame(found, columns=names).astype(
        {name: "Int64" for name in names if "mean" not in name}
    )
    return pd.concat([groups, frame], axis=1)


def _in_order(units: pd.DataFrame, by: Floats) -> pd.DataFrame:
    units = units.iloc[np.argsort(by, kind="stable")]
    units.insert(0, "position", np.arange(1, len(units) + 1))
    return units.assign(
        tier=tiers(units["rank_68_low"].to_numpy(), units["rank_68_high"].to_numpy())
    )
