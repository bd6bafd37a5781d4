"""A forecast of cut-offs, and the chances from it, in plain words and tables for reading."""

import numpy as np
import pandas as pd

from collegium import words
from collegium.admissions.read.fit_file import Forecast
from collegium.admissions.show.forecast_tables import HIGH, LOW, Check, common_shift
from collegium.report.blocks import DisplayTable

AT_RISK = 0.25
ELIGIBLE = "Any other requirement of a course is taken as met."


def score_format(table: pd.DataFrame) -> str:
    """With no more decimals than the narrower intervals deserve."""
    widths = table[HIGH] - table[LOW]
    if not widths.any():
        return ",.2f" if (table["cutoff"] % 1).any() else ",.0f"
    return f",.{int(np.clip(1 - np.log10(widths[widths > 0].quantile(0.1)) // 1, 0, 6))}f"


def _direction(sign: int) -> str:
    return f"{'Higher' if sign > 0 else 'Lower'} scores are better."


def of_cutoffs(table: pd.DataFrame, fitted: Forecast, check: Check | None) -> list[str]:
    *past, year = fitted.years
    spec, usual = score_format(table), table[table["last_cutoff"].notna()]
    span = f"{past[0]} to {past[-1]}" if len(past) > 1 else f"{past[0]} alone"
    opening = f"Cut-offs of {words.count(len(table), 'course')} for {year}, forecast from {span}."
    if len(usual):
        half = ((usual[HIGH] - usual[LOW]) / 2).median()
        opening += f" For one that was full last time, a typical 90% interval is ±{half:{spec}}."
    shift = format(common_shift(fitted), ".0%" if fitted.outlook.log_sign else spec)
    seen = {
        1: "No change has been seen yet, so this and all the intervals rest on defaults.",
        2: "Only one change has been seen, so this rests mostly on a default.",
    }.get(len(past), f"This rests on {len(past) - 1} changes, and on a default.")
    found = [
        f"{opening} About {table['p_full'].sum():,.0f} should fill. {_direction(fitted.sign)}",
        f"All may move together, by up to {shift} either way in nine years "
        f"out of ten. {seen} A change in the exams or the rules can move them further.",
    ]
    if check:
        others = (
            f" For the {check.other_courses:,} other full courses, they held "
            f"{check.other_coverage:.0%}."
            if check.other_coverage is not None
            else ""
        )
        found.insert(
            1,
            f"Against the real {year}, on {words.count(check.courses, 'course')} full in that year "
            f"and the one before: the intervals held {check.coverage:.0%}, and the mean error was "
            f"{words.figure(check.mean_error, ',.3g')}, where the last cut-off's was "
            f"{words.figure(check.last_year_error, ',.3g')}.{others} {check.full:,} filled.",
        )
    return found


def _forecasts(table: pd.DataFrame) -> dict[str, list[str]]:
    spec = score_format(table)
    ends = zip(table[LOW], table[HIGH], strict=True)
    return {
        "Cut-off": [f"{value:{spec}}" for value in table["cutoff"]],
        "90% interval": [f"{low:{spec}} to {high:{spec}}" for low, high in ends],
    }


def _display(names: dict[str, pd.Series], figures: dict[str, list[str]]) -> DisplayTable:
    frame = pd.DataFrame({name: np.asarray(own, object) for name, own in (names | figures).items()})
    return DisplayTable(frame, dict.fromkeys(figures, ""))


def _percents(chances: pd.Series) -> list[str]:
    codes, values = pd.factorize(chances.round(6))
    return np.array([*map(words.percent, values), ""], object)[codes].tolist()


def _scores(scores: pd.Series) -> list[str]:
    return ["" if np.isnan(score) else f"{score:.10g}" for score in scores]


def cutoffs_table(table: pd.DataFrame, sign: int) -> DisplayTable:
    table = table.sort_values("cutoff", ascending=sign < 0, kind="stable")
    figures = {
        "Last": _scores(table["last_cutoff"]),
        **_forecasts(table),
        "Fills": _percents(table["p_full"]),
    }
    figures |= {"Real": _scores(table["real_cutoff"])} if "real_cutoff" in table else {}
    return _display({"Code": table["item"], "Course": table["name"]}, figures)


def of_chances(table: pd.DataFrame, p_no_place: float, safer: pd.DataFrame, sign: int) -> list[str]:
    best = table.iloc[int(table["p_placed"].argmax())]
    found = [f"Your chance of a place is {words.percent(1 - p_no_place)}."]
    if best["p_placed"] > 0 and len(table) > 1:
        found[0] += (
            f" The likeliest course is {best['name']}, at {words.percent(best['p_placed'])}."
        )
    if len(safer):
        more = [
            f"{one.name} to {words.percent(risk)}"
            for one, risk in zip(safer.itertuples(), safer["p_no_place"], strict=True)
        ]
        found.append(
            f"A similar course at the end of your list would cut the risk of no place from "
            f"{words.percent(p_no_place)}: {'; '.join(more[:3])}."
        )
    return [
        *found,
        f"You get the first course whose cut-off you clear. {_direction(sign)} {ELIGIBLE}",
    ]


def chances_table(table: pd.DataFrame) -> DisplayTable:
    """Of the choices, or of the safer courses."""
    chances = {"p_clears": "Clears", "p_placed": "Placed here", "p_no_place": "No place, with it"}
    figures = {
        heading: _percents(table[name]) for name, heading in chances.items() if name in table
    }
    figures |= {"Score": _scores(table["score"]), **_forecasts(table), "Code": list(table["item"])}
    return _display({"Course": table["name"]}, figures)


def of_cohort(people: pd.DataFrame) -> list[str]:
    risk, barred = people["p_no_place"], int((people["eligible"] == 0).sum())
    return [
        f"At risk: {(risk >= AT_RISK).sum():,} of {words.count(len(people), 'applicant')}, whose "
        f"chance of no place is {AT_RISK:.0%} or more."
        + f" Of them, {barred:,} made no eligible choice."
        * bool(barred),
        f"About {risk.sum():,.0f} can expect no place, and {people['p_first'].sum():,.0f} their "
        "first choice. Cut-offs move together, so a hard year is hard for many at once.",
        ELIGIBLE,
    ]


def cohort_table(people: pd.DataFrame) -> DisplayTable:
    """The most at risk come first."""
    people = people.sort_values("p_no_place", ascending=False, kind="stable")
    figures = {
        "Its chance": _percents(people["p_likeliest"]),
        "Eligible choices": people["eligible"].astype(str).tolist(),
        "First choice": _percents(people["p_first"]),
        "No place": _percents(people["p_no_place"]),
    }
    for k in np.flatnonzero(people["eligible"] == 0):
        figures["First choice"][k], figures["No place"][k] = "0%", "100%"
    return _display(
        {"Person": people["person"], "Likeliest course": people["likeliest_name"]}, figures
    )
