"""A fit's records, less whatever rests on too few people. New fits and opened ones are alike."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any, TypeVar

import numpy as np
import pandas as pd

from collegium.arrays import Flags, Floats
from collegium.disclosure import is_few, withheld, without_small_cells
from collegium.preferences.model.mixture.posterior import Draw
from collegium.preferences.read.mixture_file import Mixture
from collegium.preferences.read.predictor_file import Learned
from collegium.preferences.read.summary import OTHER, Cluster, Group, Profile, Summary, Trend

UNNAMED = "Too few lists to describe"
Kind = TypeVar("Kind", bound=Group)


def large_enough(clusters: Sequence[Cluster], draw: Draw, smallest: int) -> list[Cluster]:
    """A cluster's figures rest on the lists for which it is likeliest, and its centre on those
    that the sampler had in it. `draw` has these same clusters."""
    pairs = zip(clusters, draw.sizes, strict=True)
    return [one for one, sampled in pairs if min(one.size, sampled) >= smallest]


def of_mixture(mixture: Mixture, summary: Summary) -> Mixture:
    """With only the summary's clusters in the representative draw, and no tiny one in any."""
    kept = [draw.sizes >= summary.smallest for draw in mixture.draws]
    shown = np.isin(mixture.numbers, [one.cluster for one in summary.clusters])
    return Mixture(
        mixture.names,
        [draw.keeping(own) for draw, own in zip(mixture.draws, kept, strict=True)],
        [shares[own] for shares, own in zip(mixture.shares, kept, strict=True)],
        mixture.representative.keeping(shown),
        mixture.numbers[shown],
    )


def of_summary(summary: Summary, mixture: Mixture, smallest: int) -> Summary:
    if smallest <= summary.smallest:
        return summary
    listed = np.isin(mixture.numbers, [one.cluster for one in summary.clusters])
    clusters = large_enough(summary.clusters, mixture.representative.keeping(listed), smallest)
    dropped = len(summary.clusters) - len(clusters)
    families = [
        _group(one, smallest)
        if one.size >= smallest
        else replace(one, name=UNNAMED, centre=[], core=0, listed_by=[], theta=[], reached=[])
        for one in summary.families
    ]
    return replace(
        summary,
        families=families,
        clusters=[_group(one, smallest) for one in clusters],
        described=[_profile(one, smallest) for one in summary.described],
        trends=[_trend(one, summary.lengths, dropped > 0, smallest) for one in summary.trends],
        smallest=smallest,
        clusters_withheld=summary.clusters_withheld + dropped,
    )


def of_learned(summary: Learned, smallest: int) -> Learned:
    if smallest <= summary.smallest:
        return summary
    firsts, mentions = (
        of_items([getattr(one, name) for one in summary.items], total, smallest)
        for name, total in zip(("first_choices", "mentions"), _totals(summary), strict=True)
    )
    items = [
        replace(one, first_choices=first, mentions=any_rank)
        for one, first, any_rank in zip(summary.items, firsts, mentions, strict=True)
    ]
    return replace(summary, items=items, smallest=smallest)


def of_items(counts: Sequence[int | None], total: int, smallest: int) -> list[int | None]:
    """How many chose each item."""
    return _blanked(counts, withheld(np.array(counts, float), total, smallest))


def _totals(summary: Learned) -> tuple[int, int]:
    """Of first choices and of mentions."""
    return sum(summary.lengths), sum(k * lists for k, lists in enumerate(summary.lengths, 1))


def _group(group: Kind, smallest: int) -> Kind:
    listing = (np.array(group.listed_by, float) * group.size).round()
    thin = is_few(np.array(group.reached, float), smallest)
    return replace(
        group,
        listed_by=_blanked(group.listed_by, is_few(listing, smallest)),
        theta=_blanked(group.theta, thin),
        reached=_blanked(group.reached, thin),
    )


def _profile(profile: Profile, smallest: int) -> Profile:
    known, shares = np.array(profile.known), None
    if profile.shares is None:
        gone = np.isnan(np.array(profile.mean, float)) & (known > 0)
        hidden = withheld(np.where(gone, np.nan, known)[:-1], known[-1], smallest)
        hidden = np.append(hidden, known[-1] < smallest)
    else:
        counts = pd.DataFrame(profile.shares, dtype=float).mul(known, axis=0).round()
        counts.loc[known == 0] = 0
        counts, lost = _without_rare_labels(counts, smallest)
        known, cells = known - lost, counts.to_numpy(copy=True)
        cells[:-1] = without_small_cells(cells[:-1], known[:-1], cells[-1], smallest)
        shares = {
            str(label): _blanked((own / known.clip(1)).tolist(), np.isnan(own) | (known == 0))
            for label, own in zip(counts.columns, cells.T, strict=True)
        }
        # The mean of a few whole numbers would give their withheld counts away.
        hidden = np.isnan(cells).any(axis=1) | (lost > 0)
    mean, sd = (own and _blanked(own, hidden) for own in (profile.mean, profile.sd))
    return Profile(profile.column, known.tolist(), mean, sd, shares)


def _without_rare_labels(counts: pd.DataFrame, smallest: int) -> tuple[pd.DataFrame, Floats]:
    """Rare labels are pooled. If they are rare even so, they count as missing, and the second
    result is how many each row loses."""
    rare = (counts.iloc[-1] < smallest) | (counts.columns == OTHER)
    common, pooled = counts.loc[:, ~rare], counts.loc[:, rare].sum(axis=1, skipna=False)
    if pooled.iloc[-1] >= smallest:
        return common.assign(**{OTHER: pooled}), np.zeros(len(counts), int)
    return common, pooled.fillna(0).to_numpy(int)


def _trend(trend: Trend, lengths: Sequence[int], has_tiny_centres: bool, smallest: int) -> Trend:
    # [rank] how many lists reach it
    thin = np.cumsum([0, 0, *lengths[::-1]])[::-1] < smallest
    trend = replace(trend, along_lists=_blanked(trend.along_lists, thin))
    if thin[1]:
        trend = replace(trend, falling_in_lists=None)
    if thin[2]:
        trend = replace(trend, sorted_lists=None, sorted_by_chance=None)
    if has_tiny_centres:  # the centres that are shown could be subtracted
        trend = replace(trend, along_centres=[None] * len(trend.along_centres))
        trend = replace(trend, falling_in_centres=None)
    return trend


def _blanked(values: Iterable[Any], hidden: Flags) -> list[Any]:
    return [None if hide else value for value, hide in zip(values, hidden, strict=False)]
