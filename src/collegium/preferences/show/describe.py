"""Say what the groups are like: their centres, members, and what they rank by."""

import math
from collections.abc import Sequence

import numpy as np
import pandas as pd

from collegium.arrays import Floats, Ints, Texts
from collegium.inputs import cells
from collegium.inputs.items import Items
from collegium.inputs.lists import RankedLists
from collegium.preferences.model.mixture.consensus import Consensus
from collegium.preferences.model.mixture.families import shares
from collegium.preferences.model.mixture.sampler import Run
from collegium.preferences.read.summary import (
    OTHER,
    Cluster,
    Convergence,
    Group,
    Kind,
    Profile,
    Trend,
)

SMALL_SIZE, SMALL_SHARE = 50, 0.05
CONFIRMED = 0.5
TRACE_POINTS = 100
LEAST_LISTED = 0.1
FEW_VALUES = 20
MOST_CATEGORIES = 30
MOST_RANKS = 30


def groups(
    data: RankedLists, labels: Ints, place: Ints, theta: Floats, stability: Floats
) -> list[Group]:
    """A centre is cut where its precision drops: where few members list its items any more,
    or θ no longer tells the first of the remaining items from the last."""
    choices, codes, (count, n_items) = data.choices, data.items.codes, place.shape
    sizes, ranks = np.bincount(labels, minlength=count), range(theta.shape[1])
    listed = mentions(choices, labels, count, n_items) / sizes[:, None]
    reached = np.array([np.bincount(labels[choices[:, j] >= 0], minlength=count) for j in ranks]).T
    found = []
    for k, centre in enumerate(place.argsort(axis=1)):
        shares = listed[k, centre]
        by_place = theta[k, np.arange(n_items).clip(max=np.count_nonzero(reached[k]) - 1)]
        sharp = by_place * (n_items - np.arange(n_items)) > 1
        sharp[-1] = True  # the last place follows from the rest
        wanted = np.flatnonzero(
            shares[: np.argmin([*sharp, False])] >= min(LEAST_LISTED, shares.max() / 2)
        )
        # One stray item does not end the core, but three in a row do.
        steps = np.diff(wanted, prepend=-1)
        core = int(wanted[: np.argmax([*(steps > 3), True])].max(initial=0)) + 1
        found.append(
            Group(
                size=int(sizes[k]),
                stability=round(float(stability[k]), 4),
                centre=[codes[item] for item in centre],
                core=core,
                listed_by=shares[:core].round(4).tolist(),
                theta=theta[k].tolist(),
                reached=reached[k].tolist(),
            )
        )
    return found


def mentions(choices: Ints, labels: Ints, count: int, n_items: int) -> Ints:
    """[group, item] how many members list the item."""
    keys = (labels[:, None].astype(np.int64) * n_items + choices)[choices >= 0]
    return np.bincount(keys, minlength=count * n_items).reshape(count, n_items)


def profile(column: str, values: Floats | Texts, family: Ints) -> Profile:
    """Numbers get a mean and sd, and labels get shares. A few whole numbers may be either."""
    count = int(family.max()) + 1
    frame = pd.DataFrame(
        {"group": np.append(family, [count] * len(family)), "value": np.tile(values, 2)}
    )
    frame = frame[frame["value"].notna() & (frame["value"] != "")]
    by_group = frame.groupby("group")["value"]
    every = range(count + 1)
    known = by_group.size().reindex(every, fill_value=0)
    mean = sd = shares = None
    distinct = frame["value"].unique()
    if values.dtype != object:
        mean, sd = _plain(by_group.mean().reindex(every)), _plain(by_group.std().reindex(every))
        few = len(distinct) <= min(FEW_VALUES, len(frame) / 10) and not (distinct % 1).any()
        if not few:
            return Profile(column, known.tolist(), mean, sd, None)
        frame["value"] = frame["value"].astype("int64").astype("str")
    common = frame["value"].value_counts().index[:MOST_CATEGORIES]
    table = pd.crosstab(frame["group"], frame["value"].where(frame["value"].isin(common), OTHER))
    table = table.reindex(every).div(known, axis=0)
    shares = {str(name): _plain(table[name]) for name in sorted(table.columns, key=cells.natural)}
    return Profile(column, known.tolist(), mean, sd, shares)


def trend(
    attribute: str, values: Floats, choices: Ints, clusters: Sequence[Group], items: Items
) -> Trend:
    """Centres count by their clusters' sizes, and only as far as they are precise."""
    lookup, index = np.append(values, np.nan), {code: k for k, code in enumerate(items.codes)}
    ranks = min(choices.shape[1], MOST_RANKS)
    cores = np.full((len(clusters), ranks), -1)
    for row, cluster in zip(cores, clusters, strict=True):
        codes = cluster.centre[: min(cluster.core, ranks)]
        row[: len(codes)] = [index[code] for code in codes]
    in_lists = lookup[choices[:, :ranks]]
    along_lists, falling_in_lists = _run(in_lists, np.ones(len(choices)))
    along_centres, falling_in_centres = _run(lookup[cores], np.array([c.size for c in clusters]))

    known, lengths = np.isfinite(in_lists).sum(axis=1), (choices[:, :ranks] >= 0).sum(axis=1)
    judged = in_lists[(known == lengths) & (lengths >= 3)]
    in_order = by_chance = None
    if len(judged):
        in_order = float((~(np.diff(judged, axis=1) > 0).any(axis=1)).mean())
        # Of t! orders, ∏ (size of each tie)! never rise.
        ordered, chance, tied = np.sort(judged, axis=1), np.ones(len(judged)), np.ones(len(judged))
        for j in range(1, ranks):
            tied = np.where(ordered[:, j] == ordered[:, j - 1], tied + 1, 1)
            chance *= np.where(np.isnan(ordered[:, j]), 1, tied / (j + 1))
        by_chance = float(chance.mean())
    falling = falling_in_lists, falling_in_centres
    return Trend(attribute, along_lists, along_centres, *falling, in_order, by_chance)


def _run(values: Floats, weights: Floats) -> tuple[list[float | None], float | None]:
    """The weighted mean at each rank, and the share of steps to the next rank that go down."""
    steps = np.diff(values, axis=1)
    down, up = (weights @ (steps < 0)).sum(), (weights @ (steps > 0)).sum()
    with np.errstate(invalid="ignore"):
        means = weights @ np.nan_to_num(values) / (weights @ np.isfinite(values))
    return _plain(means), float(down / (down + up)) if down + up else None


def _plain(values: "Floats | pd.Series[float]") -> list[float | None]:
    return [value if math.isfinite(value) else None for value in values.astype(float).tolist()]


def clusters(data: RankedLists, agreed: Consensus) -> list[Cluster]:
    draw = agreed.representative
    found = groups(data, agreed.cluster, draw.place, draw.theta, agreed.cluster_stability)
    homes = shares(agreed.cluster, len(found), agreed.family).argmax(axis=1)

    def kind(size: int, stability: float) -> Kind:
        if size == 1:
            return "singleton"
        if size >= max(3, min(SMALL_SIZE, SMALL_SHARE * len(data.choices))):
            return "large"
        return "small" if size >= 3 and stability >= CONFIRMED else "unconfirmed"

    return [
        Cluster(**vars(one), cluster=k, family=int(home) + 1, kind=kind(one.size, one.stability))
        for k, (one, home) in enumerate(zip(found, homes, strict=True), 1)
    ]


def convergence(run: Run, agreed: Consensus) -> Convergence:
    kept = run.trace.shape[1]
    points = np.unique(np.linspace(0, kept - 1, TRACE_POINTS).astype(int))
    return Convergence(
        settled=all(diagnostic.settled for diagnostic in run.diagnostics),
        sweeps=run.sweeps,
        draws=sum(map(len, run.draws)),
        cluster_agreement=agreed.cluster_agreement,
        family_agreement=agreed.family_agreement,
        diagnostics=run.diagnostics,
        trace=run.trace[:, points, 0].round(5).tolist(),
        trace_sweeps=(run.sweeps - kept + 1 + points).tolist(),
    )
