"""Charts of a match and of an allocation."""

import altair as alt
import pandas as pd

from collegium.admissions.show.tables import by_rank
from collegium.report import charts
from collegium.report.blocks import Chart

MOST_RANKS, MOST_ROWS = 15, 30


def ranks(people: pd.DataFrame) -> Chart:
    counts = by_rank(people)
    bars = {f"Choice {rank}": count for rank, count in enumerate(counts[:MOST_RANKS], 1)}
    bars |= {"A lower choice": sum(counts[MOST_RANKS:])} if counts[MOST_RANKS:] else {}
    bars |= {"No place": len(people) - sum(counts)}
    return charts.outcomes(list(bars), list(bars.values()), "People")


def pressure(courses: pd.DataFrame) -> Chart:
    frame = courses.loc[courses["cutoff"].notna(), ["name", "seats", "waiting", "cutoff"]]
    frame = frame.assign(each=(frame["waiting"] / frame["seats"]).round(2))
    x = alt.X("each:Q", title="Waiting, for each seat", scale=alt.Scale(type="sqrt"))
    y = alt.Y("cutoff:Q", title="Cut-off", scale=alt.Scale(zero=False))
    points = alt.Chart(frame).mark_circle(color=charts.BLUE, opacity=0.6, size=40)
    return points.encode(x=x, y=y, tooltip=["name", "seats", "waiting", "cutoff"]).properties(
        height=320
    )


def waiting(courses: pd.DataFrame) -> Chart:
    frame = courses[courses["waiting"] > 0].nlargest(MOST_ROWS, "waiting")
    return charts.counts(frame["name"].tolist(), frame["waiting"].tolist(), "Waiting")


def moves(moved: pd.DataFrame) -> Chart:
    frame = moved.assign(change=(moved["cutoff"] - moved["cutoff_before"]).round(6))
    frame = frame[["name", "cutoff_before", "cutoff", "change"]].iloc[:MOST_ROWS]
    bars = alt.Chart(frame).mark_bar(color=charts.BLUE)
    x = alt.X("change:Q", title="Change in the cut-off")
    return bars.encode(x=x, y=charts.rows("name"), tooltip=list(frame.columns))


def groups(described: pd.DataFrame) -> Chart:
    own = described.nlargest(MOST_ROWS, "applicants").sort_index()
    parts = {
        "First choice": own["first_choice"],
        "A lower choice": own["placed"] - own["first_choice"],
        "No place": 1 - own["placed"],
    }
    frame = pd.concat(
        pd.DataFrame({"group": own["group"], "outcome": name, "share": share, "order": k})
        for k, (name, share) in enumerate(parts.items())
    )
    colours = alt.Scale(domain=list(parts), range=[charts.BLUE, charts.SKY, charts.ORANGE])
    return (
        alt.Chart(frame)
        .mark_bar()
        .encode(
            x=alt.X(
                "share:Q", title="Share", axis=alt.Axis(format="%"), scale=alt.Scale(domain=[0, 1])
            ),
            y=charts.rows("group"),
            color=alt.Color("outcome:N", title=None, scale=colours),
            order="order:Q",
            tooltip=["group", "outcome", alt.Tooltip("share:Q", format=".1%")],
        )
    )
