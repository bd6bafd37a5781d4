"""The look that all charts share. Field names are ours, so users' text is only ever data."""

import textwrap
from collections.abc import Sequence
from typing import Any, cast

import altair as alt
import pandas as pd

from collegium import words
from collegium.report.blocks import Chart

WIDTH = 520
SUBTITLE_CHARACTERS = 90  # in a line of about that width
MOST_BARS = 60
WHOLE = alt.Axis(format=",d", tickMinStep=1)
# Okabe and Ito's colours, which colour-blind readers can tell apart.
BLUE, ORANGE, GREEN, RED = "#0072B2", "#E69F00", "#009E73", "#D55E00"
SKY, PINK, BLACK, GREY = "#56B4E9", "#CC79A7", "#000000", "#999999"
PALETTE = [BLUE, ORANGE, GREEN, PINK, SKY, RED, BLACK]


def rows(field: str, title: str | None = None) -> alt.Y:
    """A labelled row for each value, in the order of the data."""
    axis = alt.Axis(ticks=False, domain=False, labelLimit=340, labelPadding=6, grid=False)
    return alt.Y(f"{field}:N", sort=None, title=title, axis=axis)


def counts(labels: Sequence[str], values: Sequence[int], title: str) -> Chart:
    frame = pd.DataFrame({"label": labels, "count": values}).iloc[:MOST_BARS]
    bars = alt.Chart(frame).mark_bar(color=BLUE)
    x = alt.X("count:Q", title=title, axis=WHOLE)
    return bars.encode(x=x, y=rows("label"), tooltip=["label", "count"])


def outcomes(labels: Sequence[str], values: Sequence[float], title: str) -> Chart:
    """Bars of counts or of chances, with their figures. The last is the bad outcome."""
    are_counts = isinstance(values[0], int)
    figures = [f"{value:,}" if are_counts else words.percent(value) for value in values]
    colours = [*[BLUE] * (len(labels) - 1), ORANGE]
    frame = pd.DataFrame({"label": labels, "value": values, "figure": figures, "colour": colours})
    scale = alt.Scale(domain=[0, 1.15 * max(values)], nice=False)
    x = alt.X(
        "value:Q", title=title, axis=WHOLE if are_counts else alt.Axis(format="%"), scale=scale
    )
    base = alt.Chart(frame).encode(x=x, y=rows("label"))
    bars = base.mark_bar().encode(color=alt.Color("colour:N", scale=None))
    return bars + base.mark_text(align="left", dx=4).encode(text="figure:N")


def titled(chart: Chart, title: str, conditions: Sequence[str]) -> Chart:
    """Vega wraps no text, so the conditions are cut into lines here."""
    wrapped = (textwrap.wrap(words.printable(one), SUBTITLE_CHARACTERS) for one in conditions)
    lines = [line for own in wrapped for line in own]
    return chart.properties(title=alt.Title(title, subtitle=lines or alt.Undefined))


def styled(chart: Chart) -> Chart:
    text = {"labelFontSize": 12, "titleFontSize": 12, "titleFontWeight": "normal"}
    config: dict[str, Any] = {
        "font": "Helvetica, Arial, sans-serif",
        "view": {"stroke": None, "continuousWidth": WIDTH, "continuousHeight": 260},
        "axis": {**text, "gridColor": "#ebebeb", "domainColor": GREY, "tickColor": GREY},
        "legend": {**text, "orient": "top", "labelLimit": 260, "titleLimit": 400},
        "title": {"anchor": "start", "fontSize": 14, "subtitleFontSize": 12},
    }
    return cast(Chart, chart.configure(**config))


def specification(chart: Chart) -> dict[str, Any]:
    with alt.data_transformers.enable("default", max_rows=None):
        return styled(chart).to_dict(validate=False)
