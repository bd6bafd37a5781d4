"""The tables of one ranking of the items."""

from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import special

from collegium.arrays import Floats, Ints, Texts
from collegium.preferences.model.ranking import checks
from collegium.preferences.read.comparisons import Comparisons

SURE, FALSE_ALARM = 0.9, 0.05
LEVELS = {"90_low": 0.05, "68_low": 0.16, "68_high": 0.84, "90_high": 0.95}
NEXT_PAIRS = 10


class Reliability(NamedTuple):
    separation: float
    split_half: float | None
    by_judge: bool  # and not by list or by pair


def units_table(data: Comparisons, draws: Floats, component: Ints) -> tuple[pd.DataFrame, Ints]:
    """Best first, and the item of each row."""
    count, rankings = draws.shape[1], data.rankings
    ranks = np.empty(draws.shape, np.int32)
    for own, draw in zip(ranks, draws, strict=True):
        own[np.argsort(-draw)] = np.arange(1, count + 1)
    table = pd.DataFrame({"name": data.items.labels, "item": data.items.codes})
    table["estimate"] = draws.mean(axis=0, dtype=float)
    table[["estimate_90_low", "estimate_90_high"]] = np.quantile(
        draws, [0.05, 0.95], axis=0
    ).T.astype(float)
    table["rank_mean"] = ranks.mean(axis=0)
    ends = np.quantile(ranks, list(LEVELS.values()), axis=0, method="inverted_cdf")
    table[[f"rank_{name}" for name in LEVELS]] = ends.T.astype(int)
    table["p_best"] = (ranks == 1).mean(axis=0)
    above, below = ((side * (ranks - (count + 1) / 2) > 0).mean(axis=0) for side in (-1, 1))
    table["verdict"] = np.select([above > SURE, below > SURE], ["above", "below"], "unclear")
    if not rankings.beat_the_rest:
        judged = np.bincount(rankings.item, rankings.weight[rankings.owner], count)
        table["judged"] = judged.round().astype(int)
    if component.max():
        table["linked_set"] = component + 1
    order = np.lexsort((-table["estimate"], table["rank_mean"]))
    table = table.iloc[order].reset_index(drop=True)
    table.insert(0, "position", np.arange(1, count + 1))
    table["p_beats_next"] = np.append((np.diff(ranks[:, order]) > 0).mean(axis=0), np.nan)
    return table, order


def comparisons(draws: Floats, names: list[str]) -> pd.DataFrame:
    """Of each pair of these columns: that a is the stronger, and that it wins one judgement."""
    rows = [
        (names[a], names[b], float((gap > 0).mean()), float(special.expit(gap).mean()))
        for a, b in zip(*np.triu_indices(len(names), 1), strict=True)
        for gap in [draws[:, a] - draws[:, b]]
    ]
    return pd.DataFrame(rows, columns=["a", "b", "p_beats", "p_wins"])


def judges_table(names: Texts, counts: Ints, agreement: Floats, p_values: Floats) -> pd.DataFrame:
    """With Bonferroni's correction, so that a sound panel seldom has anyone singled out."""
    table = pd.DataFrame(
        {"judge": names, "judgements": counts, "agreement": agreement.round(2) + 0}
    )
    table = table.assign(p_value=p_values, disagrees=p_values < FALSE_ALARM / len(names))
    return table.sort_values("p_value", kind="stable", ignore_index=True)


def next_pairs(draws: Floats, names: list[str]) -> pd.DataFrame:
    rows = [(names[a], names[b], gain) for a, b, gain in checks.worth_judging(draws, NEXT_PAIRS)]
    return pd.DataFrame(rows, columns=["a", "b", "variance_removed"])
