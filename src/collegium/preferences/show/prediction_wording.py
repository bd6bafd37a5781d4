"""Predictions and demand in plain words."""

from collections.abc import Mapping, Sequence
from typing import Any

import pandas as pd

from collegium import words
from collegium.mentions import mention
from collegium.preferences.model.context import checks
from collegium.preferences.read.predictor_file import Learned
from collegium.report.blocks import DisplayTable
from collegium.report.people import blanks

MEASURES = ("first_choices", "mentions")
CLOSURES_TOLD = 4


def of_predictor(summary: Learned) -> list[str]:
    held = summary.held_out
    found = [
        f"On lists that it had not seen, the model's likeliest next choice was right "
        f"{words.percent(held.top_choice)} of the time, out of {len(summary.items):,} items."
    ]
    if len(summary.items) > 2 * checks.TOP:
        found[0] += (
            f" The choice was among its top five {words.percent(held.top_five)} of the time."
        )
    score = (
        f"{held.log_likelihood_per_list:.2f} nats a list on "
        f"{words.count(held.lists, 'held-out list')}"
    )
    if summary.model == "context":
        gain = held.log_likelihood_per_list - held.plackett_luce_per_list
        found.append(
            f"It scores {score}, against {held.plackett_luce_per_list:.2f} for Plackett-Luce, "
            f"which ignores context: better by {gain:.2f} (standard error "
            f"{held.gain_error:.2f})."
        )
    else:
        found.append(f"This is Plackett-Luce, with one strength for each item. It scores {score}.")
    if summary.model != summary.asked:
        found.append(
            "Context did not clearly predict these lists better, so it is left out, and so is "
            "any column about the applicants. There may be too few lists."
        )
    if earlier := summary.yearly.earlier_years:
        firsts, mentions = summary.yearly.drift
        found.append(
            f"With {words.count(earlier, 'earlier year')}, a course's first choices drift by "
            f"about {firsts:.0%} a year, and its mentions by {mentions:.0%}."
        )
    if any(None in (one.first_choices, one.mentions) for one in summary.items):
        found.append(blanks("Counts of choices", summary.smallest))
    return found


def of_closures(every: pd.DataFrame) -> list[str]:
    found = []
    closures = [moves for _, moves in every.groupby("closed", sort=False)]
    closures.sort(key=lambda moves: -moves["applicants"].sum())
    for moves in closures[:CLOSURES_TOLD]:
        top, lost = moves.iloc[0], moves.iloc[-1]
        going = f" The largest share, {words.percent(top['share'])}, goes to {top['name']}."
        displaced = words.count(round(moves["applicants"].sum()), "first choice")
        found.append(
            f"Closing {top['closed_name']} displaces about {displaced}."
            f"{going * (len(moves) > 1)} The share with no other choice is "
            f"{words.percent(lost['share'])}."
        )
    if rest := closures[CLOSURES_TOLD:]:
        displaced = words.count(round(pd.concat(rest)["applicants"].sum()), "first choice")
        found.append(f"Closing {len(rest):,} more displaces about {displaced} in all.")
    return found


def of_demand(
    table: pd.DataFrame,
    applicants: int,
    coverage: Mapping[str, float],
    fitted: Learned,
    from_table: bool,
) -> list[str]:
    top, found = table.iloc[0], []
    found.append(
        f"Of {words.count(applicants, 'applicant')}, the most should put {top['name']} "
        f"first: {top['first_choices']:,.0f} (90% interval {top['first_choices_90_low']:,} to "
        f"{top['first_choices_90_high']:,})."
    )
    if "seats" in table:
        over = table["first_choices_90_low"] > table["seats"]
        under = table["mentions_90_high"] < table["seats"]
        found.append(
            f"Of {words.count(table['seats'].count(), 'course')} with known seats, "
            f"first choices will very likely exceed the seats in {over.sum():,}, and all "
            f"mentions fall short of them in {under.sum():,}."
        )
    if coverage:
        found.append(
            f"The intervals hold the real first choices of {coverage['first_choices']:.0%} of "
            f"items, and the real mentions of {coverage['mentions']:.0%}."
        )
    if "new_mentions" in coverage:
        found[-1] += (
            " For new items, which are counted apart, they hold "
            f"{coverage['new_first_choices']:.0%} and {coverage['new_mentions']:.0%}."
        )
    if from_table and not fitted.using:
        found.append(
            "The fit uses no columns about applicants, so the table gives only their number. To "
            f"forecast a special group, learn with {mention('using')}."
        )
    if fitted.model == "plackett-luce":
        found.append("The fit is Plackett-Luce, so rivals and moves only follow popularity.")
    return found


def of_drift(drift: Mapping[str, float], fitted: Learned) -> str:
    firsts, mentions = drift.values()
    if not firsts:
        return "This is for more of the same cohort. It allows for no change from year to year."
    earlier, source = fitted.yearly.earlier_years, "as asked"
    if list(drift.values()) == fitted.yearly.drift:
        usual = f"by default. To measure it, learn with {mention('earlier')}"
        source = f"as learnt with {words.count(earlier, 'earlier year')}" if earlier else usual
    return (
        "This is for next year. Beyond chance, a course's first choices are taken to change by "
        f"about {firsts:.0%} a year, and its mentions by {mentions:.0%}, {source}. A change in "
        "the rules can move them further."
    )


def demand_table(table: pd.DataFrame) -> DisplayTable:
    shown: dict[str, Any] = {"Item": table["name"]}
    if "new" in table:
        shown["Item"] = table["name"].mask(table["new"], table["name"] + " (new)")
    if "seats" in table:
        shown["Seats"] = table["seats"]
    for name, title in zip(MEASURES, ("First choices", "Mentions"), strict=True):
        parts = table[[name, f"{name}_90_low", f"{name}_90_high"]].itertuples(index=False)
        shown[f"{title} (90%)"] = [
            f"{mean:,.0f} ({low:,} to {high:,})" for mean, low, high in parts
        ]
    if "gained" in table:
        shown["Gained"] = table["gained"]
    shown["Closest rival"] = table["closest_rival"]
    formats = {"Seats": ",.0f", "Gained": ",.1f", "First choices (90%)": "", "Mentions (90%)": ""}
    return DisplayTable(pd.DataFrame(shown), formats)


def of_suggestions(table: pd.DataFrame, after: Sequence[str], end_probability: float) -> list[str]:
    name, chance = table.iloc[0][["name", "probability"]]
    if not after:
        return [f"The likeliest first choice is {name} ({words.percent(chance)})."]
    return [
        f"After {'; '.join(after)}, the likeliest next choice is {name} ({words.percent(chance)}).",
        f"That is if the list goes on. The chance that it ends here is "
        f"{words.percent(end_probability)}. These are other applicants' habits, and not "
        "advice.",
    ]
