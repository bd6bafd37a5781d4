"""The HTML report of one ranking of the items."""

import pandas as pd

from collegium import words
from collegium.preferences.show import ranking_wording
from collegium.report import ranks
from collegium.report.blocks import Block, Chart, DisplayTable, Figure, Sections


def chart(table: pd.DataFrame, kind: str = "ranks") -> Chart:
    shown = table.assign(shown=table["name"], raw=table["estimate"])
    return ranks.intervals(shown, [], kind, "Log strength")


def report(
    table: pd.DataFrame, compared: pd.DataFrame, judges: pd.DataFrame, next_pairs: pd.DataFrame
) -> Sections:
    chances = {"A is stronger": "p_beats", "A wins a judgement": "p_wins"}
    pairs = compared[["a", "b"]].rename(columns=str.upper)
    pairs = pairs.assign(
        **{name: compared[one].map(words.percent) for name, one in chances.items()}
    )
    panel: list[Block] = []
    if len(judges):
        frame = judges.assign(disagrees=judges["disagrees"].map({True: "yes", False: ""}))
        frame = frame.drop(columns="p_value").rename(columns=str.capitalize)
        panel = [
            "Agreement is how sharply a judge follows the order that the others give: 1 is "
            "usual, 0 is a coin, and below 0 is the reverse. It is rough for a judge who did "
            "little.",
            DisplayTable(frame, {"Agreement": ".2f"}),
        ]
    order: list[Block] = [
        Figure(chart(table), ranks.caption(len(table))),
        ranking_wording.units(table),
    ]
    heading = "Doubt about the gap that it should remove"
    gap = "A gap of 1 means winning 73% of judgements, and of 2, 88%. The average item is at 0."
    return {
        "Ranks": order,
        "Strengths": [Figure(chart(table, "estimates"), gap)],
        "Head to head": [DisplayTable(pairs, dict.fromkeys(chances, ""))] if len(pairs) else [],
        "Judges": panel,
        "Worth judging next": [
            DisplayTable(next_pairs.set_axis(["A", "B", heading], axis=1), {heading: ".1%"})
        ],
        "Method and limits": [
            "This is the Plackett-Luce model, which for pairs is Bradley-Terry. Strengths are "
            "pooled under a spread that is learnt from the data, so an unbeaten item gets a "
            "finite one.",
            "It takes it that there is one order, and that judgements are independent. If the "
            "judges fall into camps, this is a compromise between them.",
        ],
    }
