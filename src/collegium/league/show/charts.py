"""Charts of ranks, estimates and paths, the funnel plot, and ranks before and after adjustment."""

import math
from functools import partial
from typing import Any

import altair as alt
import numpy as np
import pandas as pd

from collegium import words
from collegium.arrays import Ints
from collegium.league.model.funnel import LIMITS, Funnel
from collegium.league.read.data import Data
from collegium.report import charts
from collegium.report.blocks import Chart
from collegium.report.content import records

MOST_NAMED = 80
MOST_INTERVALS = 5000  # beyond these, neighbours share a column
MOST_PATHS = 6
MOST_POINTS = 8000
DARK, LIGHT = "#4a5563", "#8b95a1"
VERDICTS = ["above", "unclear", "below"]
MARKS = ["triangle-up", "circle", "triangle-down"]
COLOUR = alt.Color("verdict:N", title="Verdict").scale(
    domain=VERDICTS, range=[charts.BLUE, LIGHT, charts.RED]
)
SHAPE = alt.Shape("verdict:N", title="Verdict").scale(domain=VERDICTS, range=MARKS)


def evenly(frame: pd.DataFrame, most: int) -> pd.DataFrame:
    return frame.iloc[np.linspace(0, len(frame) - 1, min(most, len(frame))).round().astype(int)]


def _rank_scale(count: int, reverse: bool = False) -> alt.Scale:
    return alt.Scale(domain=[1, count], nice=False, padding=8, reverse=reverse)


def _rank_axis(count: int) -> alt.Axis:
    step = next(s * 10**k for k in range(9) for s in (1, 2, 5) if count <= 12 * s * 10**k)
    return alt.Axis(values=sorted({1, *range(step, count + 1, step)}), format=",d")


def points_of(table: pd.DataFrame) -> pd.DataFrame:
    """All that the charts need of each institution, with no more digits than they can show."""
    ends = [
        f"{stem}_{end}" for stem in ("rank_68", "rank_90", "estimate_90") for end in ("low", "high")
    ]
    frame = table[["position", "verdict", "estimate", "raw", *ends]].assign(
        name=table["shown"], rank=table["rank_mean"].round(1)
    )
    if "error" in table or "size" in table:
        frame["size"] = (
            (table["error"] ** -2 if "error" in table else table["size"])
            .map("{:.5g}".format)
            .astype(float)
        )
    digits = 3 - math.floor(math.log10(table["raw"].std() or 1))
    return frame.round(dict.fromkeys(["estimate", "raw", *ends[-2:]], digits))


def chosen(points: pd.DataFrame, rows: list[int]) -> alt.Chart:
    """The highlighted institutions. A report's reader changes them, by the data's name."""
    values = records(points.iloc[rows])
    return alt.Chart(alt.InlineData(values=values, name="chosen"))


def _named(base: alt.Chart, on_left: str) -> Any:
    """A ring on each, and its name on the side with more room."""
    side: dict[str, Any] = {
        "align": alt.expr(f"{on_left} ? 'right' : 'left'"),
        "dx": alt.expr(f"{on_left} ? -10 : 10"),
    }
    text = partial(base.mark_text, fontSize=12, fontWeight="bold", limit=260, **side)
    halo = text(stroke="white", strokeWidth=4, strokeJoin="round").encode(text="name:N")
    ring = base.mark_point(size=110, color="black", strokeWidth=1.8, opacity=1)
    return alt.layer(ring, halo, text().encode(text="name:N"))


def intervals(table: pd.DataFrame, data: Data, highlighted: list[int], kind: str) -> Chart:
    """Of `ranks` or `estimates`: a labelled row for each institution if they are few, and
    otherwise a thin column."""
    count, points, named = len(table), points_of(table), len(table) <= MOST_NAMED
    ranges = "ranges over the weights" if "key_weight" in table else "intervals"
    if kind == "ranks":
        centre, stems, title = "rank", ["rank_90", "rank_68"], f"Rank, with 68% and 90% {ranges}"
        look: dict[str, Any] = {"scale": _rank_scale(count, not named), "axis": _rank_axis(count)}
    else:
        centre, stems, title = (
            "estimate",
            ["estimate_90"],
            f"{words.shorten(data.label, 50)}, with 90% {ranges}",
        )
        look = {
            "scale": _over(points[["estimate_90_low", "estimate_90_high"]]),
            "axis": _value_axis(data),
        }
    ends = [f"{stem}_{end}" for stem in stems for end in ("low", "high")]
    frame = points[["name", "position", "verdict", centre, *ends]]
    if count > MOST_INTERVALS:
        widest = {end: "min" if end.endswith("low") else "max" for end in ends}
        frame = frame.assign(column=frame.index * (MOST_INTERVALS // 5) // count)
        columns = frame.groupby(["column", "verdict"], as_index=False)
        frame = columns.agg({"name": "first", "position": "median", centre: "median", **widest})
    across = alt.X("position:Q", title="Position in the table", axis=_rank_axis(count))
    place = (
        charts.rows("name").sort(list(frame["name"])) if named else across.scale(_rank_scale(count))
    )
    base = alt.Chart(frame).encode(
        place, tooltip=["name:N", "position:Q", f"{centre}:Q", f"{ends[0]}:Q", f"{ends[1]}:Q"]
    )
    start, stop = (alt.X, alt.X2) if named else (alt.Y, alt.Y2)

    def span(stem: str) -> tuple[Any, Any]:
        return start(f"{stem}_low:Q", title=title, **look), stop(f"{stem}_high:Q")

    width, middle = (
        2.5 if named else max(0.6, min(2, 500 / len(frame))),
        start(f"{centre}:Q", title=title, **look),
    )
    layers: list[Any] = [
        base.mark_rule(strokeWidth=width, opacity=opacity).encode(*span(stem), COLOUR.legend(None))
        for stem, opacity in zip(stems, (0.35, 0.8), strict=False)
    ]
    size = 75 if named else max(6, min(30, 5000 / count))
    layers.append(base.mark_point(filled=True, opacity=1, size=size).encode(middle, COLOUR, SHAPE))
    own = chosen(points, highlighted).encode(place)
    if named:
        layers.insert(0, own.mark_rule(color="#ffe9a8", strokeWidth=18))
    else:
        layers.append(own.mark_rule(strokeWidth=2).encode(*span(stems[0])))
        layers.append(_named(own.encode(middle), f"datum.position > {count / 2}"))
    chart = alt.layer(*layers).resolve_scale(color="independent", shape="independent")
    return chart if named else chart.properties(width=820, height=460)


def _over(values: "pd.DataFrame | pd.Series[float]", **more: Any) -> alt.Scale:
    """Stated outright, as Vega warns of a scale that it must take from no chosen institution."""
    every = values.to_numpy(float)
    more = {"zero": False, "nice": True} | more
    return alt.Scale(domain=[every.min(), every.max()], **more)


def _value_axis(data: Data) -> alt.Axis:
    return alt.Axis(format="~%") if data.is_share else alt.Axis()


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
        axis=_value_axis(data),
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
        scale=_over(found.curves["size"], type="log", nice=False, zero=alt.Undefined),
    )
    x = x.axis(grid=False, labelOverlap=True, labelSeparation=8)
    axis = alt.Axis(format="~%") if number_format.endswith("%") else alt.Axis()
    y: dict[str, Any] = {
        "title": measure,
        "scale": _over(pd.concat([points["raw"], found.curves["low"], found.curves["high"]])),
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
    named = _named(own.encode(x=x, y=alt.Y("raw:Q", **y)), f"datum.size > {halfway}")
    chart = middle.encode(y=alt.Y("raw:Q", **y)) + dots + lines + named
    return chart.properties(width=700, height=400)


def adjustment(table: pd.DataFrame) -> Chart:
    count = len(table)
    columns = table[["shown", "unadjusted_rank_mean", "rank_mean", "verdict"]].round(1)
    frame = columns.set_axis(["name", "before", "after", "verdict"], axis=1)
    look: dict[str, Any] = {"scale": _rank_scale(count, reverse=True), "axis": _rank_axis(count)}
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
