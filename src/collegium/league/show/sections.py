"""The HTML report of a league table."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from collegium import words
from collegium.arrays import Ints
from collegium.league.model.composite import Composite
from collegium.league.model.funnel import funnel
from collegium.league.model.likelihoods import Binomial, Ordered
from collegium.league.model.posterior import Posterior
from collegium.league.model.ranks import MOST_EXACT
from collegium.league.read.data import Data
from collegium.league.show import charts, wording
from collegium.report import ranks as rank_chart
from collegium.report.blocks import Block, DisplayTable, Figure, Finder


def finder(
    table: pd.DataFrame, data: Data, highlighted: list[int], comparing: Mapping[str, Any]
) -> Finder:
    rows = rank_chart.points_of(table).assign(
        code=table["name"], about=wording.summaries(table, data, len(table))
    )
    return Finder(rows, highlighted, comparing, wording.beating(table))


def ranks(table: pd.DataFrame, data: Data, highlighted: list[int]) -> list[Block]:
    caption = rank_chart.caption(len(table))
    if "key_weight" in table:
        caption = (
            "A point is the mean rank over plausible weights. Triangles stay in their half under "
            "90% of them."
        )
    return [Figure(charts.intervals(table, data, highlighted, "ranks"), caption)]


def estimates(table: pd.DataFrame, data: Data, highlighted: list[int]) -> list[Block]:
    caption = "In the same order. Ranks can differ widely where these differ little."
    return [Figure(charts.intervals(table, data, highlighted, "estimates"), caption)]


def change(
    table: pd.DataFrame, order: Ints, data: Data, highlighted: list[int], since: str | None
) -> list[Block]:
    if since is None:
        return []
    whom = (
        "highlighted"
        if highlighted
        else f"likeliest to have risen and to have fallen since {since}"
    )
    caption = f"Raw results of the institutions {whom}."
    columns = ["shown", "change", "change_90_low", "change_90_high", "p_improved"]
    frame = table[columns].dropna().sort_values("p_improved", ascending=False, kind="stable")
    frame["p_improved"] = frame["p_improved"].map(wording.percent)
    headings = [
        "Institution",
        "Change",
        "90%, from",
        "to",
        "Chance that it moved up" if "raw_a" in table else "Chance that it improved",
    ]
    formats = dict.fromkeys(headings[1:4], "+" + wording.number_format(table, data)) | {
        headings[4]: ""
    }
    return [
        f"Change is since {since}, beyond the shift that all institutions shared. An unusually bad "
        "year is mostly followed by a better one, and such luck is not counted as change.",
        Figure(charts.paths(table, order, data, highlighted), caption),
        DisplayTable(frame.set_axis(headings, axis=1), formats),
    ]


def weights(indicators: pd.DataFrame) -> list[Block]:
    headings = ["Indicator", "Weight", "Better if", "Share of the spread", "Matters most for"]
    frame = indicators.assign(
        lower_is_better=np.where(indicators["lower_is_better"], "lower", "higher")
    )
    return [
        "An institution's key weight is the one that moves its rank most, between being halved and "
        "doubled. An indicator whose numbers vary more counts for more than its weight says.",
        DisplayTable(frame.set_axis(headings, axis=1), dict.fromkeys(headings[1::2], ".1%")),
    ]


def composite_method(model: Composite, standardised: bool) -> list[Block]:
    parts = "indicators' z-scores" if standardised else "indicators"
    return [
        f"The score is a weighted mean of the {parts}. For the ranges, each weight is multiplied "
        f"by a factor whose log is normal with an sd of {model.spread:g}, and each indicator gets "
        f"any error that was given, {len(model.drawn_weights):,} times.",
        wording.NO_PROOF,
    ]


def tiers(table: pd.DataFrame, data: Data) -> list[Block]:
    spec = wording.number_format(table, data)
    frame = pd.DataFrame(
        {
            "Tier": tier,
            "Positions": f"{rows['position'].min():,}–{rows['position'].max():,}",
            "Estimates": f"{rows['estimate'].min():{spec}} to {rows['estimate'].max():{spec}}",
            "Institutions": words.some(rows["shown"].tolist(), 8 if len(table) <= 100 else 3),
        }
        for tier, rows in table.groupby("tier")
    )
    return [
        "The data cannot tell the institutions in one tier apart: their 68% rank intervals all "
        "share a place. Neighbours on either side of a boundary may be just as alike.",
        DisplayTable(frame, {"Positions": "", "Estimates": ""}),
    ]


def value_added(table: pd.DataFrame, data: Data, adjustments: pd.DataFrame) -> list[Block]:
    if adjustments.empty:
        return []
    unit = data.years[0].rows.unit
    return [
        "Adjusted ranks compare institutions as if all had the average intake, and so does each "
        "estimate. Intake that was not measured, or was measured with error, is still in them.",
        Figure(
            charts.adjustment(table),
            "Institutions above the line do better than their raw results suggest.",
        ),
        f"What one unit of each term adds, in {unit}:",
        DisplayTable(adjustments.set_axis(["Term", "Slope", "Standard error"], axis=1)),
    ]


def spread(
    table: pd.DataFrame,
    data: Data,
    unadjusted: Posterior,
    chance_share: float,
    highlighted: list[int],
) -> list[Block]:
    count = len(table)
    found = funnel(unadjusted, data.ranked["size"].to_numpy(), data.ranked["raw"].to_numpy())
    size_title = "Precision (1 / error²)" if "error" in table else "Cohort size"
    points = data.ranked[["label", "size", "raw"]].rename(columns={"label": "name"})
    chart = charts.funnel(
        found,
        points,
        data.label,
        size_title,
        wording.number_format(table, data),
        rank_chart.chosen(rank_chart.points_of(table), highlighted),
    )
    caption = "Raw results. Orange points lie outside the 95% limits that allow for real spread."
    if count > charts.MOST_POINTS:
        caption += f" About {charts.MOST_POINTS:,} are drawn, with the most extreme."
    if isinstance(data.years[-1].rows, Binomial):
        caption += " A banded result is drawn at its middle."
    outside = {name: f"{flags.sum():,}" for name, flags in found.outside.items()}
    return [
        f"Chance alone would give about {chance_share:.0%} of the variance in the raw "
        f"results. Limits drawn for chance alone leave {outside['95%, chance alone']} of "
        f"{count:,} institutions outside. Allowing for the real spread among them, "
        f"{outside['95%']} lie outside the 95% limits, where about {0.05 * count:,.0f} would be "
        f"expected, and {outside['99.8%']} outside the 99.8% limits.",
        Figure(chart, caption),
    ]


def comparisons(table: pd.DataFrame, pairs: pd.DataFrame) -> list[Block]:
    if pairs.empty:
        return []
    name = dict(zip(table["name"], table["shown"], strict=True))
    chance = wording.beating(table).format("A", "B")
    frame = pd.DataFrame({"A": pairs["a"].map(name), "B": pairs["b"].map(name)})
    frame[chance] = pairs["probability"].map(wording.percent)
    return [DisplayTable(frame, {chance: ""})]


def not_ranked(frame: pd.DataFrame) -> list[Block]:
    if frame.empty:
        return []
    if (frame["name"] == frame["label"]).all():
        frame = frame.drop(columns="label")
    return [
        "These rows have no result that can be used. None of them counts as a zero.",
        DisplayTable(frame.rename(columns=str.capitalize), {"Row": "d"}),
    ]


def method(data: Data, posterior: Posterior) -> list[Block]:
    rows = data.years[-1].rows
    results = "Results are normal about each institution's true value."
    if isinstance(rows, Binomial):
        results = "Successes are binomial. A band or a rounded rate counts as the range it covers."
    elif isinstance(rows, Ordered):
        results = "Levels follow a cumulative logit, and the estimate is the expected points."
    model = "Each institution is judged alone, from a flat prior, so small ones swing widely."
    if posterior.model.pooled:
        sds = posterior.sigma, *posterior.sigma_90
        sd, low, high = (words.figure(one * rows.scale, ".3g") for one in sds)
        model = (
            f"True values come from one normal distribution, whose sd is about {sd} in {rows.unit} "
            f"(90% interval {low} to {high}). So a small institution's estimate is drawn towards "
            "the middle, and a small one that is truly exceptional will look less so."
        )
    if posterior.learnt:
        model = (
            f"True values have an sd of about {sd} in {rows.unit} (90% interval {low} to {high}). "
            "Their shape is learnt from the table: any skew or humps, rare outliers, and how "
            "they follow size. A small institution's estimate is drawn towards the likely values "
            "for its size."
        )
    how = "exactly" if len(data.ranked) <= MOST_EXACT else "by a normal approximation"
    blocks: list[Block] = [
        f"{results} {model} Rank distributions are computed {how}, with no draws."
    ]
    if len(years := data.year_labels) > 1:
        blocks.append(
            f"The years {years[0]} to {years[-1]} are pooled, with a common shift for each and "
            "institutions that drift. The ranks are for the last. Next year's interval is for the "
            "observed result at the same size, and cannot foresee a change of exam or of rules."
        )
    return [
        *blocks,
        "Intervals treat a cohort as one sample of the students that an institution could have "
        f"had. They cover chance, and not errors or gaming in the results. {wording.NO_PROOF}",
    ]
