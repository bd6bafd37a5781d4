"""The HTML reports of a predictor and of demand."""

import pandas as pd

from collegium import words
from collegium.preferences.read.predictor_file import Learned
from collegium.preferences.show import prediction_charts as charts
from collegium.preferences.show.prediction_wording import demand_table
from collegium.report.blocks import Block, DisplayTable, Figure, Fold, Sections

MOST_CLOSURES = 40


def _of_fit(summary: Learned) -> Sections:
    mapped: list[Block] = []
    if charts.has_map(summary):
        caption = (
            "Items that lie close are chosen one after the other. Larger marks are listed more. "
            "Only nearness has a meaning: the axes and the gaps between groups have none."
        )
        mapped = [Figure(charts.item_map(summary), caption)]
    calibrated: list[Block] = []
    if summary.calibration:
        caption = (
            "On held-out lists: how often an item was chosen next, against the chance that it was "
            "given. Points on the line are right. Bars are 90% intervals."
        )
        mentions = [one.mentions for one in summary.items]
        if 0 not in mentions and mentions.count(1) + mentions.count(None) > len(mentions) / 5:
            caption += (
                " No item is here that nobody chose, so rare ones come up more than predicted."
            )
        calibrated = [Figure(charts.calibration(summary), caption)]
    return {"Map of the items": mapped, "Calibration": calibrated}


def of_predictor(summary: Learned, table: pd.DataFrame, glance: DisplayTable) -> Sections:
    used = [*(feature.column for feature in summary.using), *summary.item_using]
    method = (
        "Each choice is drawn from the items not yet listed, in proportion to their strengths."
        if summary.model == "plackett-luce"
        else "Each choice is drawn from the items not yet listed, by a small neural network that "
        "sees the choices above it and its rank. Several were trained, each until it stopped "
        "improving on lists held out from it, and their scores are averaged."
    )
    strength = "Strength is an item's share of choices under Plackett-Luce, which ignores context."
    return {
        **_of_fit(summary),
        "Items": [Figure(charts.strengths(table), f"{strength} Lines are 90% intervals."), glance],
        "Method and limits": [
            method + (f" It also uses {words.some(used, 20)}." if used else ""),
            "Lists reflect strategy and entry scores as well as taste, and the model cannot "
            "tell them apart. It describes this cohort's habits, and shows no cause.",
        ],
    }


def of_demand(
    table: pd.DataFrame, rivals: pd.DataFrame, every_move: pd.DataFrame, fitted: Learned
) -> Sections:
    closures: list[Block] = []
    for _, moves in list(every_move.groupby("closed", sort=False))[:MOST_CLOSURES]:
        grid = moves[["name", "share", "applicants"]].set_axis(
            ["Goes to", "Share", "Applicants"], axis=1
        )
        name = moves["closed_name"].iloc[0]
        chart = charts.shares(moves["name"], moves["share"], "Share")
        blocks: list[Block] = [
            Figure(chart, f"Where the first choices of {name} go."),
            DisplayTable(grid, {"Share": ".1%", "Applicants": ",.1f"}),
        ]
        closures += blocks if every_move["closed"].nunique() == 1 else [Fold(name, blocks)]
    seats: list[Block] = []
    if "seats" in table:
        caption = "Courses above the line have more first choices than seats."
        seats = [Figure(charts.against_seats(table), caption)]
    names = table.set_index("item")["name"]
    rivals = rivals.assign(item=rivals["item"].map(names)).drop(columns="rival")
    rivals = rivals.set_axis(["Item", "Rival", "Share"], axis=1)
    caption = "The most wanted, with 90% intervals." + " Upright ticks are seats." * (
        "seats" in table
    )
    return {
        "If they close": closures,
        "First choices": [Figure(charts.first_choices(table), caption), demand_table(table)],
        "Against seats": seats,
        "Rivals": [
            "Of those who put an item first, the share who put each rival second.",
            DisplayTable(rivals, {"Share": ".1%"}, searchable=True),
        ],
        **_of_fit(fitted),
        "Method and limits": [
            "Lists are drawn from the fit, choice by choice. Intervals cover chance in who "
            "applies, the limited number of fitted lists from applicants like these, and unless "
            "the drift is 0, change from one year to the next. A new course is forecast from its "
            "seats, its attributes and its title.",
            "A closed course is struck from each list, and the next open choice moves up. "
            "Nobody adds a course in its place, applies elsewhere or reacts to changed entry "
            "scores. Applying is not being admitted: seats are only shown for comparison.",
        ],
    }
