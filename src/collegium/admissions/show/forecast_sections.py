"""The HTML reports of cut-offs and of chances."""

from dataclasses import replace

import numpy as np
import pandas as pd

from collegium.admissions.read.fit_file import Forecast
from collegium.admissions.show import forecast_charts as charts
from collegium.admissions.show import forecast_tables, forecast_wording
from collegium.report.blocks import Block, Figure, Sections

MOST_HISTORIES, MOST_PEOPLE = 12, 5000
METHOD = {
    "Method and limits": [
        "Each course's next cut-off is forecast from its own past, its seats, its group and the "
        "courses with similar titles. The forecast allows for shifts that all courses share, and "
        "for large surprises. A course that does not fill takes every eligible applicant.",
        "It knows nothing of new exams, new rules or the size of the next cohort. A new course, or "
        "one with a gap in its history, has a wide interval.",
    ]
}


def of_cutoffs(table: pd.DataFrame, fitted: Forecast) -> Sections:
    caption = (
        "The hardest courses to enter, with 90% intervals. Upright ticks are the last cut-offs."
    )
    checked: list[Block] = []
    if "real_cutoff" in table and table["real_cutoff"].notna().any():
        checked = [Figure(charts.errors(table), "Each point is a course that filled.")]
    steps = pd.DataFrame(fitted.sign * np.diff(fitted.cutoff[:, :-1]), columns=fitted.years[1:-1])
    past: list[Block] = []
    if not (steps := steps.dropna(axis=1, how="all")).empty:
        ends = steps.quantile([0.05, 0.5, 0.95]).round(6).set_axis(["low", "middle", "high"]).T
        about = "How far cut-offs have moved: the middle course, and the middle 90% of courses."
        past = [Figure(charts.changes(ends.reset_index(names="year")), about)]
    return {
        "Against the real cut-offs": checked,
        "Forecasts": [
            Figure(charts.hardest(table, fitted.sign), caption),
            forecast_wording.cutoffs_table(table, fitted.sign),
        ],
        "Past changes": past,
        **METHOD,
    }


def of_chances(
    table: pd.DataFrame, p_no_place: float, safer: pd.DataFrame, fitted: Forecast
) -> Sections:
    history = forecast_tables.history(fitted)
    past: list[Block] = [
        "Points are cut-offs, the bar is the forecast's 90% interval, and the line is your score."
    ]
    for k, one in enumerate(table.iloc[:MOST_HISTORIES].itertuples()):
        chart = charts.past(history[history["item"] == one.item], table.iloc[[k]], fitted.years)
        past.append(Figure(chart, str(one.name)))
    about = "Each is shown as if it were added alone, with the score of the choice most like it."
    return {
        "Where you may end up": [
            Figure(charts.outcomes(table, p_no_place), "These chances add up to 100%."),
            forecast_wording.chances_table(table),
        ],
        "Safer courses": [about, forecast_wording.chances_table(safer)] if len(safer) else [],
        "Past cut-offs": past,
        **METHOD,
    }


def of_cohort(people: pd.DataFrame) -> Sections:
    table = forecast_wording.cohort_table(people)
    more = [f"These are the first {MOST_PEOPLE:,}. A CSV file or a workbook has everybody."]
    return {
        "Who is at risk": [
            Figure(charts.risks(people), "The risk that no course on the list is within reach."),
            replace(table, frame=table.frame.iloc[:MOST_PEOPLE]),
            *more * (len(people) > MOST_PEOPLE),
        ],
        **METHOD,
    }
