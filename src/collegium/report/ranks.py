"""The chart of ranks, or of estimates, with their intervals."""

import math
from functools import partial
from typing import Any

import altair as alt
import pandas as pd

from collegium import words
from collegium.report import charts
from collegium.report.blocks import Chart
from collegium.report.content import records

MOST_NAMED = 80
MOST_INTERVALS = 5000  # beyond these, neighbours share a column
DARK, LIGHT = "#4a5563", "#8b95a1"
VERDICTS = ["above", "unclear", "below"]
MARKS = ["triangle-up", "circle", "triangle-down"]
COLOUR = alt.Color("verdict:N", title="Verdict").scale(
    domain=VERDICTS, range=[charts.BLUE, LIGHT, charts.RED]
)
SHAPE = alt.Shape("verdict:N", title="Verdict").scale(domain=VERDICTS, range=MARKS)


def rank_scale(count: int, reverse: bool = False) -> alt.Scale:
    return alt.Scale(domain=[1, count], nice=False, padding=8, reverse=reverse)


def rank_axis(count: int) -> alt.Axis:
    step = next(s * 10**k for k in range(9) for s in (1, 2, 5) if count <= 12 * s * 10**k)
    return alt.Axis(values=sorted({1, *range(step, count + 1, step)}), format=",d")


def points_of(table: pd.DataFrame) -> pd.DataFrame:
    """All that the charts need of each unit, with no more digits than they can show."""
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
    """The highlighted units. A report's reader changes them, by the data's name."""
    values = records(points.iloc[rows])
    return alt.Chart(alt.InlineData(values=values, name="chosen"))


def ringed(base: alt.Chart, on_left: str) -> Any:
    """A ring on each, and its name on the side with more room."""
    side: dict[str, Any] = {
        "align": alt.expr(f"{on_left} ? 'right' : 'left'"),
        "dx": alt.expr(f"{on_left} ? -10 : 10"),
    }
    text = partial(base.mark_text, fontSize=12, fontWeight="bold", limit=260, **side)
    halo = text(stroke="white", strokeWidth=4, strokeJoin="round").encode(text="name:N")
    ring = base.mark_point(size=110, color="black", strokeWidth=1.8, opacity=1)
    return alt.layer(ring, halo, text().encode(text="name:N"))


def intervals(
    table: pd.DataFrame, highlighted: list[int], kind: str, label: str, is_share: bool = False
) -> Chart:
    """Of `ranks` or `estimates`: a labelled row for each unit if they are few, and
    otherwise a thin column."""
    count, points, named = len(table), points_of(table), len(table) <= MOST_NAMED
    ranges = "ranges over the weights" if "key_weight" in table else "intervals"
    if kind == "ranks":
        centre, stems, title = "rank", ["rank_90", "rank_68"], f"Rank, with 68% and 90% {ranges}"
        look: dict[str, Any] = {"scale": rank_scale(count, not named), "axis": rank_axis(count)}
    else:
        centre, stems, title = (
            "estimate",
            ["estimate_90"],
            f"{words.shorten(label, 50)}, with 90% {ranges}",
        )
        look = {
            "scale": scale_over(points[["estimate_90_low", "estimate_90_high"]]),
            "axis": value_axis(is_share),
        }
    ends = [f"{stem}_{end}" for stem in stems for end in ("low", "high")]
    frame = points[["name", "position", "verdict", centre, *ends]]
    if count > MOST_INTERVALS:
        widest = {end: "min" if end.endswith("low") else "max" for end in ends}
        frame = frame.assign(column=frame.index * (MOST_INTERVALS // 5) // count)
        columns = frame.groupby(["column", "verdict"], as_index=False)
        frame = columns.agg({"name": "first", "position": "median", centre: "median", **widest})
    across = alt.X("position:Q", title="Position in the table", axis=rank_axis(count))
    place = (
        charts.rows("name").sort(list(frame["name"])) if named else across.scale(rank_scale(count))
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
        layers.append(ringed(own.encode(middle), f"datum.position > {count / 2}"))
    chart = alt.layer(*layers).resolve_scale(color="independent", shape="independent")
    return chart if named else chart.properties(width=820, height=460)


def scale_over(values: "pd.DataFrame | pd.Series[float]", **more: Any) -> alt.Scale:
    """Stated outright, as Vega warns of a scale that it must take from no chosen unit."""
    every = values.to_numpy(float)
    more = {"zero": False, "nice": True} | more
    return alt.Scale(domain=[every.min(), every.max()], **more)


def value_axis(is_share: bool) -> alt.Axis:
    return alt.Axis(format="~%") if is_share else alt.Axis()


def caption(count: int) -> str:
    shared = " Neighbours share a column, which spans all of their intervals."
    return (
        "A point is the expected rank, and 1 is best. Triangles have over a 90% chance of being in "
        "the upper half (above, in blue) or in the lower half (below, in orange)."
    ) + shared * (count > MOST_INTERVALS)
