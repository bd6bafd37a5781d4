"""Charts of ranks, estimates and paths, the funnel plot, and ranks before and after adjustment."""

from functools import partial
from typing import Any

import altair as alt
import numpy as np
import pandas as pd

from collegium import words
from collegium.arrays import Ints
from collegium.league.model.funnel import LIMITS, Funnel
from collegium.league.read.data import Data
from collegium.report import charts, ranks
from collegium.report.blocks import Chart
from collegium.report.ranks import (
    COLOUR,
    DARK,
    SHAPE,
    rank_axis,
    rank_scale,
    ringed,
    scale_over,
    value_axis,
)

MOST_PATHS = 6
MOST_POINTS = 8000


def evenly(frame: pd.DataFrame, most: int) -> pd.DataFrame:
    return frame.iloc[np.linspace(0, len(frame) - 1, min(most, len(frame))).round().astype(int)]


def paths(table: pd.DataFrame, order: Ints, data: Data, highlighted: list[int]) -> Chart:
    """Raw results by year: of those highlighted, or else of the surest to have risen and fallen.
    `order` gives each row's place among the last year's institutions."""
    sure = table["p_improved"].dropna().sort_values(kind="stable").index
    half = MOST_PATHS // 2
    rows = highlighted[:MOST_PATHS] or list(dict.fromkeys([*sure[::-1][:half], *sure[:half]]))
    names = pd.Series(table["shown"].to_numpy()[rows], data.years[-1].units[order[rows]])
    own, every = [], []
    for label, year in zip(data.year_labels, data.years, strict=True):
        found = pd.DataFrame({"year": label, "raw": year.observed}, year.units)
        own.append(found.join(names.rename("name"), how="inner"))
        every.append((label, *found["raw"].quantile([0.1, 0.5, 0.9])))
    x = alt.X(
        "year:O",
        title="Dashed: the median of all. Grey: the middle 80%",
        sort=data.year_labels,
        axis=alt.Axis(labelAngle=0, labelOverlap=True),
    )
    x = x.scale(padding=0.1, type="point", domain=data.year_labels)
    y = partial(
        alt.Y,
        title=f"{words.shorten(data.label, 50)}, as observed",
        scale=alt.Scale(zero=False),
        axis=value_axis(data.is_share),
    )
    others = alt.Chart(pd.DataFrame(every, columns=["year", "low", "raw", "high"])).encode(x)
    look: dict[str, Any] = {
        "title": None,
        "scale": alt.Scale(domain=list(names), range=charts.PALETTE),
    }
    lines = alt.Chart(pd.concat(own)).encode(
        x,
        y("raw:Q"),
        alt.Color("name:N", **look).legend(columns=2),
        tooltip=["name", "year", "raw"],
    )
    shapes = alt.Shape("name:N", title=None, scale=alt.Scale(domain=list(names)))
    return alt.layer(
        others.mark_area(color="#e8ebee").encode(y("low:Q"), alt.Y2("high:Q")),
        others.mark_line(color=DARK, strokeDash=[5, 4]).encode(y("raw:Q")),
        lines.mark_line(strokeWidth=2),
        lines.mark_point(filled=True, size=60, opacity=1).encode(shapes),
    ).properties(width=700, height=380)


def funnel(
    found: Funnel,
    points: pd.DataFrame,
    measure: str,
    size_title: str,
    number_format: str,
    own: alt.Chart,
) -> Chart:
    """`points` has name, size and raw. A large table keeps its outliers, and thins the rest."""
    points = points.assign(
        outside=found.outside["95%"], raw=points["raw"].map("{:.5g}".format).astype(float)
    )
    extreme = evenly(points[found.outside["99.8%"]], MOST_POINTS // 4)
    points = pd.concat([evenly(points.sort_values("size"), MOST_POINTS), extreme]).drop_duplicates()
    x = alt.X(
        "size:Q",
        title=size_title,
        scale=scale_over(found.curves["size"], type="log", nice=False, zero=alt.Undefined),
    )
    x = x.axis(grid=False, labelOverlap=True, labelSeparation=8)
    axis = alt.Axis(format="~%") if number_format.endswith("%") else alt.Axis()
    y: dict[str, Any] = {
        "title": measure,
        "scale": scale_over(pd.concat([points["raw"], found.curves["low"], found.curves["high"]])),
        "axis": axis,
    }
    many = len(points) > 300
    dots = alt.Chart(points).mark_circle(size=14 if many else 50, opacity=0.4 if many else 0.85)
    dots = dots.encode(
        x=x,
        y=alt.Y("raw:Q", **y),
        color=alt.when("datum.outside").then(alt.value(charts.RED)).otherwise(alt.value(DARK)),
        tooltip=["name", "size", alt.Tooltip("raw:Q", format=number_format)],
    )
    curves = found.curves.melt(["limit", "size"], var_name="side", value_name="raw")
    dashes = alt.Scale(domain=list(LIMITS), range=[[1, 0], [7, 4], [2, 3]])
    lines = alt.Chart(curves).mark_line(color=charts.BLUE, strokeWidth=1.5)
    limit = alt.StrokeDash("limit:N", title="Limits", scale=dashes).legend(symbolSize=700)
    lines = lines.encode(x=x, y=alt.Y("raw:Q", **y), detail="side:N", strokeDash=limit)
    middle = alt.Chart(pd.DataFrame({"raw": [found.centre]})).mark_rule(color=charts.GREY)
    halfway = np.sqrt(points["size"].min() * points["size"].max())
    named = ringed(own.encode(x=x, y=alt.Y("raw:Q", **y)), f"datum.size > {halfway}")
    chart = middle.encode(y=alt.Y("raw:Q", **y)) + dots + lines + named
    return chart.properties(width=700, height=400)


def adjustment(table: pd.DataFrame) -> Chart:
    count = len(table)
    columns = table[["shown", "unadjusted_rank_mean", "rank_mean", "verdict"]].round(1)
    frame = columns.set_axis(["name", "before", "after", "verdict"], axis=1)
    look: dict[str, Any] = {"scale": rank_scale(count, reverse=True), "axis": rank_axis(count)}
    place = {
        "x": alt.X("before:Q", title="Expected rank before adjustment", **look),
        "y": alt.Y("after:Q", title="Expected rank after adjustment", **look),
    }
    same = alt.Chart(pd.DataFrame({"before": [1, count], "after": [1, count]}))
    points = alt.Chart(evenly(frame, MOST_POINTS)).mark_point(
        filled=True, size=50 if count < 500 else 12
    )
    chart = same.mark_line(color=charts.GREY, strokeWidth=1).encode(**place) + points.encode(
        **place, color=COLOUR, shape=SHAPE, tooltip=["name", "before", "after"]
    )
    return chart.properties(width=440, height=440)


def intervals(table: pd.DataFrame, data: Data, highlighted: list[int], kind: str) -> Chart:
    return ranks.intervals(table, highlighted, kind, data.label, data.is_share)
