"""Charts of forecasts and of papers."""

from collections.abc import Sequence

import altair as alt
import pandas as pd

from collegium import words
from collegium.report import charts
from collegium.report.blocks import Chart

SHARE = alt.Axis(format=".0%")
DASHES = [[1, 0], [8, 3], [2, 2], [8, 3, 2, 3], [12, 4], [4, 4], [1, 4]]


def classes(table: pd.DataFrame) -> Chart:
    frame = table.assign(text=[words.percent(chance, 1) for chance in table["probability"]])
    frame["end"] = frame.get("probability_90_high", frame["probability"])
    base = alt.Chart(frame.rename(columns={"class": "name"})).encode(y=charts.rows("name"))
    x = alt.X("probability:Q", title="Chance", axis=SHARE, scale=alt.Scale(domain=[0, 1]))
    layers = [
        base.mark_bar(color=charts.SKY).encode(x=x),
        base.mark_text(align="left", dx=6, fontSize=12).encode(x="end:Q", text="text:N"),
    ]
    if "probability_90_low" in frame:
        layers.append(base.mark_rule(strokeWidth=1.5).encode(x="probability_90_low:Q", x2="end:Q"))
    return alt.layer(*layers).properties(height=alt.Step(28))


def lines(shares: pd.DataFrame, title: str, marked: float | None) -> Chart:
    """A line for each column that is ever likely enough to see, against the index."""
    shown = [name for name in shares if shares[name].max() > 0.005][: len(DASHES)] or list(shares)[
        :1
    ]
    frame = pd.DataFrame(
        {"x": x, "name": name, "chance": chance}
        for name in shown
        for x, chance in shares[name].items()
    )
    x, y = alt.X("x:Q", title=title), alt.Y("chance:Q", title="Chance", axis=SHARE)
    series = _series("name", list(map(str, shown)), "Class")
    chart = alt.Chart(frame).mark_line(strokeWidth=2.5).encode(x=x, y=y, **series)
    if marked is None:
        return chart
    rule = alt.Chart(pd.DataFrame({"x": [marked]})).mark_rule(color=charts.GREY).encode(x="x:Q")
    return rule + chart


def explorer(papers: pd.DataFrame, taken: Sequence[str] = ()) -> Chart:
    frame = papers[["paper", "subject", "mean", "sd", "flag"]].assign(
        taken=papers["paper"].isin(taken)
    )
    subjects = _main_subjects(frame)
    frame["group"] = frame["subject"].where(frame["subject"].isin(subjects), "others")
    frame["data"] = frame["flag"].where(frame["flag"].isin(["thin data", "very narrow"]), "sound")
    named = subjects + ["others"] * (not frame["subject"].isin(subjects).all())
    colours = alt.Scale(domain=named, range=[*charts.PALETTE[: len(subjects)], charts.GREY])
    shapes = alt.Scale(
        domain=["sound", "thin data", "very narrow"], range=["circle", "cross", "diamond"]
    )
    base = alt.Chart(frame).encode(
        x=alt.X("mean:Q", title="Mean mark", scale=alt.Scale(zero=False, padding=12)),
        y=alt.Y("sd:Q", title="Spread (standard deviation)", scale=alt.Scale(zero=True)),
        tooltip=["paper", "subject", "mean", "sd", "flag"],
    )
    points = base.mark_point(filled=True, opacity=0.8, size=70 if len(frame) < 300 else 28).encode(
        color=alt.Color("group:N", scale=colours, title="Subject")
        if subjects
        else alt.value(charts.BLUE),
        shape=alt.Shape("data:N", scale=shapes, title="Figures", legend=alt.Legend(orient="right")),
    )
    rings = base.transform_filter("datum.taken").mark_point(
        size=220, color="black", strokeWidth=1.2
    )
    return (points + rings if len(taken) else points).properties(width=700, height=380)


def shape(marks: pd.DataFrame) -> Chart:
    """`marks` has each `mark`, a number or a letter, with its `fitted` and its `bell` share."""
    x = alt.X("mark:Q", title="Mark", scale=alt.Scale(nice=False))
    base, y = (
        alt.Chart(marks),
        alt.Y("fitted:Q", title="Share of marks", axis=alt.Axis(format="~%")),
    )
    fitted = base.mark_area(color=charts.SKY, interpolate="step")
    if marks["mark"].dtype == object:
        x = alt.X("mark:N", title="Letter", sort=None, axis=alt.Axis(labelAngle=0))
        fitted = base.mark_bar(color=charts.SKY)
    bell = base.mark_line(color="black", strokeDash=[4, 3], strokeWidth=1.5).encode(x=x, y="bell:Q")
    return (fitted.encode(x=x, y=y) + bell).properties(width=700, height=240)


def trends(by_year: pd.DataFrame) -> Chart:
    """The mean mark by year: of each paper if they are few, and otherwise of the main subjects."""
    frame = by_year.assign(total=by_year["mean"] * by_year["students"])
    if frame["paper"].nunique() <= len(DASHES):
        frame["subject"] = frame["paper"]
    frame["subject"] = frame["subject"].replace("", "all papers")
    subjects = _main_subjects(frame)
    main = frame[frame["subject"].isin(subjects)]
    sums = main.groupby(["subject", "year"])[["total", "students"]].sum()
    means = (sums["total"] / sums["students"]).rename("mean").reset_index()
    years = sorted(set(map(int, means["year"])))
    axis, scale = (
        alt.Axis(format="d", values=years, labelOverlap=True),
        alt.Scale(zero=False, nice=False),
    )
    x = alt.X("year:Q", title="Year", axis=axis, scale=scale)
    y = alt.Y("mean:Q", title="Mean mark", scale=alt.Scale(zero=False))
    lines = alt.Chart(means).mark_line(strokeWidth=2).properties(width=700)
    return lines.encode(x=x, y=y, **_series("subject", subjects, None))


def _main_subjects(frame: pd.DataFrame) -> list[str]:
    counts = frame["subject"][frame["subject"] != ""].value_counts()
    return sorted(counts.index[: len(charts.PALETTE)])


def _series(field: str, names: Sequence[str], title: str | None) -> dict[str, object]:
    """Lines differ in dash as well as colour."""
    count, legend = len(names), alt.Legend(symbolSize=700, symbolType="stroke")
    colours, dashes = (
        alt.Scale(domain=list(names), range=one[:count]) for one in (charts.PALETTE, DASHES)
    )
    return {
        "color": alt.Color(f"{field}:N", title=title, scale=colours, legend=legend),
        "strokeDash": alt.StrokeDash(f"{field}:N", title=title, scale=dashes, legend=legend),
    }
