"""Charts of cut-offs and of chances."""

import altair as alt
import numpy as np
import pandas as pd

from collegium.admissions.show.forecast_tables import HIGH, LOW
from collegium.report import charts
from collegium.report.blocks import Chart

MOST_ROWS = 30
LOOSE = alt.Scale(zero=False, padding=8)


def hardest(table: pd.DataFrame, sign: int) -> Chart:
    frame = table.sort_values("cutoff", ascending=sign < 0, kind="stable").iloc[:MOST_ROWS]
    frame = frame[["name", "cutoff", LOW, HIGH, "last_cutoff"]]
    base = alt.Chart(frame).encode(y=charts.rows("name"), tooltip=list(frame.columns))
    x = alt.X(f"{LOW}:Q", title="Cut-off, if the course fills", scale=LOOSE)
    layers = [
        base.mark_rule(color=charts.SKY, strokeWidth=3).encode(x=x, x2=f"{HIGH}:Q"),
        base.mark_circle(color=charts.BLUE, size=55, opacity=1).encode(x="cutoff:Q"),
    ]
    if frame["last_cutoff"].notna().any():
        layers.append(base.mark_tick(color=charts.RED, thickness=2).encode(x="last_cutoff:Q"))
    return alt.LayerChart(layer=layers)


def errors(table: pd.DataFrame) -> Chart:
    frame = table[table["real_cutoff"].notna()]
    held = frame["real_cutoff"].between(frame[LOW], frame[HIGH])
    frame = frame[["name", "cutoff", "real_cutoff"]].assign(
        error=(frame["real_cutoff"] - frame["cutoff"]).round(6),
        held=np.where(held, "Inside its interval", "Outside"),
    )
    kinds = ["Inside its interval", "Outside"]
    colours = alt.Scale(domain=kinds, range=[charts.BLUE, charts.RED])
    points = alt.Chart(frame).mark_point(filled=True, opacity=0.6, size=35)
    return points.encode(
        x=alt.X("cutoff:Q", title="Forecast", scale=LOOSE),
        y=alt.Y("error:Q", title="Real cut-off, less the forecast"),
        color=alt.Color("held:N", title=None, scale=colours),
        shape=alt.Shape(
            "held:N", title=None, scale=alt.Scale(domain=kinds, range=["circle", "cross"])
        ),
        tooltip=["name", "cutoff", "real_cutoff"],
    ).properties(height=320)


def changes(frame: pd.DataFrame) -> Chart:
    """`frame` has each year's `low`, `middle` and `high`."""
    base = alt.Chart(frame).encode(y=charts.rows("year"), tooltip=list(frame.columns))
    x = alt.X("low:Q", title="Change from the year before")
    spread = base.mark_rule(color=charts.SKY, strokeWidth=3).encode(x=x, x2="high:Q")
    return spread + base.mark_circle(color=charts.BLUE, size=55, opacity=1).encode(x="middle:Q")


def outcomes(table: pd.DataFrame, p_no_place: float) -> Chart:
    own = table.iloc[: charts.MOST_BARS]
    names = [f"{rank}. {name}" for rank, name in enumerate(own["name"], 1)]
    return charts.outcomes([*names, "No place"], [*own["p_placed"], p_no_place], "Chance")


def past(history: pd.DataFrame, forecast: pd.DataFrame, years: list[str]) -> Chart:
    """One course's cut-offs, its forecast, and the applicant's score."""
    x = alt.X(
        "year:O",
        title=None,
        scale=alt.Scale(domain=years),
        axis=alt.Axis(labelAngle=0, labelOverlap=True),
    )
    y = alt.Y("cutoff:Q", title="Cut-off", scale=LOOSE, axis=alt.Axis(tickCount=4))
    ahead = alt.Chart(forecast[["cutoff", LOW, HIGH, "score"]].assign(year=years[-1]))
    layers = [
        ahead.mark_rule(color=charts.RED, strokeDash=[4, 3]).encode(y="score:Q"),
        ahead.mark_rule(color=charts.SKY, strokeWidth=5).encode(x=x, y=f"{LOW}:Q", y2=f"{HIGH}:Q"),
        ahead.mark_point(color=charts.BLUE, size=55, opacity=1).encode(x=x, y=y),
    ]
    if len(full := history.loc[history["full"], ["year", "cutoff"]]):
        points = alt.Chart(full).mark_circle(color=charts.BLUE, size=55, opacity=1)
        layers.append(points.encode(x=x, y=y, tooltip=["year", "cutoff"]))
    if len(unfilled := history.loc[~history["full"], ["year"]]):
        marks = alt.Chart(unfilled).mark_text(text="not full", dy=-8, color="#555555")
        layers.append(marks.encode(x=x, y=alt.value("height")))
    return alt.LayerChart(layer=layers).properties(width=380, height=130)


def risks(people: pd.DataFrame) -> Chart:
    edges = {
        "Under 5%": 0,
        "5% to 25%": 0.05,
        "25% to 50%": 0.25,
        "50% to 90%": 0.5,
        "90% or more": 0.9,
    }
    counts = np.histogram(people["p_no_place"], [*edges.values(), 1])[0]
    return charts.counts(list(edges), counts.tolist(), "Applicants, by their chance of no place")
