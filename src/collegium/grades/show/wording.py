"""Forecasts, choices, fits and classes in plain words."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
from scipy import special

from collegium import words
from collegium.arrays import Floats
from collegium.grades.model.abilities import Correlations
from collegium.grades.model.factor_model import Ability
from collegium.grades.model.marginals import Scale
from collegium.grades.model.needs import OUT_OF_REACH, POSSIBLE, SAFE
from collegium.grades.model.priors import Prior
from collegium.grades.read.papers import THIN_STUDENTS
from collegium.mentions import mention, mention_all
from collegium.report.blocks import DisplayTable
from collegium.report.content import records

MOST_MODULES = 6


def of_calibration(correlation: float, error: float | None, name: str, rate: float) -> list[str]:
    found = {"correlation": correlation, "correlation_error": error}
    flags = mention_all({key: round(one, 3) for key, one in found.items() if one is not None})
    return [
        f"A correlation of {correlation:.3f} gives {name} to {rate:.1%} of students.",
        f"Use it as {flags}, or put it in the scheme file. It takes these papers as typical of "
        "the cohort: if they are easier or harder than most, the correlation absorbs that.",
    ]


def or_better(classes: Sequence[str], index: int) -> str:
    return classes[index] + " or better" * (index > 0)


def settled(classes: Mapping[str, float], is_whole: bool) -> str:
    basis = "With all marks in" if is_whole else "On the marks of these papers"
    return f"{basis}, the class is {max(classes, key=classes.__getitem__)}."


def headline(
    classes: Mapping[str, float], aim: str, chance: float, ends: Floats | None, status: str
) -> str:
    aside = "" if ends is None else f" (90% interval {_between(ends)})"
    lead = f"The chance of {aim} is {words.percent(chance, 1)}{aside}"
    lead = lead if status == POSSIBLE else f"{aim} is {status}"
    return f"{lead}, and the likeliest class is {max(classes, key=classes.__getitem__)}."


def _between(ends: Floats) -> str:
    return " to ".join(dict.fromkeys(map(words.percent, ends)))


def _mark(need: Mapping[str, Any]) -> str:
    """Or the status, if no mark is needed or none is enough."""
    if need["status"] != POSSIBLE:
        return str(need["status"])
    return f"{need['mark']:g}" + (f" ({need['letter']} in each)" if need.get("letter") else "")


def need(aim: str, found: Mapping[str, Any], left: Sequence[str]) -> str:
    """Of an aim that is possible."""
    where = left[0] if len(left) == 1 else f"each of the {len(left)} papers still to come"
    if letter := found.get("letter"):
        return f"For {aim} you need {found['mark']:.2f} points in {where}, so {letter} would do."
    return f"A mark of {found['mark']:g} in {where} would be enough for {aim}."


def digits(size: float) -> str:
    """For means of marks that are about this large."""
    return ".1f" if size > 10 else ".2f"


def of_means(means: Mapping[str, Any], noun: str, scale: Scale) -> str:
    spec = digits(scale.span)

    def forecast(name: str) -> str:
        low, high = means[f"{name}_90"]
        return f"{means[name]:{spec}} (90% interval {low:{spec}} to {high:{spec}})"

    if means["remaining_mean"] is None:
        return f"The {noun} is {means['final_mean']:g}."
    final = f"The final {noun} is forecast at {forecast('final_mean')}."
    if means["mean_so_far"] is None:
        return final
    return (
        f"Marks so far average {means['mean_so_far']:{spec}}, and those to come are forecast to "
        f"average {forecast('remaining_mean')}. {final}"
    )


def of_target_mean(found: Mapping[str, Any], noun: str, left: Sequence[str]) -> str:
    aim = f"final {noun} of {found['mean']:g} or more"
    if found["status"] != POSSIBLE:
        return f"A {aim} is {found['status']}."
    return (
        f"The chance of a {aim} is {words.percent(found['probability'], 1)}. "
        f"{need('that', found, left)}"
    )


def of_modules(modules: pd.DataFrame) -> list[str]:
    found = []
    for module, own in modules.groupby("module", sort=False):
        status, marks = own["status"], own["module_mark"]
        ways = [
            f"{_mark(row)} for {row['module_mark']:g}" for row in records(own[status == POSSIBLE])
        ]
        parts = [f"{own['to_come'].iloc[0]} needs {', '.join(ways)}"] if ways else []
        parts += [f"{mark:g} is {SAFE}" for mark in marks[status == SAFE][:1]]
        parts += [f"{mark:g} is {OUT_OF_REACH}" for mark in marks[status == OUT_OF_REACH][-1:]]
        found.append(f"For the mark in {module}: {'; '.join(parts)}.")
    more = ["The report and the JSON have the other modules."] * (len(found) > MOST_MODULES)
    return found[:MOST_MODULES] + more


def of_prior(marks: int, prior: Prior) -> str:
    level = prior.sd * np.sqrt(prior.correlation)
    return (
        f"With no past statistics, the chances rest on {words.count(marks, 'mark')} of your own "
        f"and on a prior: that students' levels are about {prior.mean:g} ± {level:.2g}, that one "
        f"student's marks vary by about ± {np.sqrt(prior.sd**2 - level**2):.2g}, and that a level "
        "can drift. The marks needed rest on no such thing."
    )


def assumptions(ability: Ability, rho: float, error: float) -> str:
    mean, sd = ability
    low, middle, high = (100 * special.ndtr(mean + z * sd) for z in (-1.645, 0, 1.645))
    who = f"a student near percentile {middle:.0f} (90% interval {low:.0f} to {high:.0f})"
    if sd == 0:
        who = f"a student at percentile {middle:g} of ability"
    elif (mean, sd) == Ability():
        who = "a student picked at random"
    rough = f" Chances have a numerical error of about {error:.2%}." * (error > 5e-5)
    return f"That is for {who}, with a correlation of {rho:.3g} between papers.{rough}"


def advice(aim: str, trimmed: bool, swaps: pd.DataFrame) -> list[str]:
    found = []
    if trimmed:
        found.append(
            "The marks so far are better than typical, so they raise every expected mark. But "
            f"{aim} needs more, and there are now fewer papers in which to be lucky."
        )
    if len(swaps):
        best = swaps.iloc[0]
        caution = f" (but note its figures: {best['flag']})" if best["flag"] else ""
        found.append(
            f"The best single swap, {best['drop']} for {best['take']}, would make it "
            f"{words.percent(best['probability'], 1)}{caution}."
        )
    return found


def chances(needed: pd.DataFrame, ends: Floats | None) -> DisplayTable:
    """Every figure in a row is for that class or better, so none can contradict another."""
    rows = []
    for k, own in enumerate(records(needed)):
        certain, even = (
            {SAFE: "100%", OUT_OF_REACH: "0%"}.get(own["status"]),
            own["even_chance_percentile"],
        )
        rows.append(
            {
                "Aim": or_better(list(needed["class"]), k),
                "Chance": certain or words.percent(own["or_better"], 1),
                "90% interval": "" if certain or ends is None else _between(ends[k]),
                "Mark needed": _mark(own),
                "Even chance at percentile": ""
                if even is None
                else words.percent(even / 100, 1)[:-1],
            }
        )
    frame = pd.DataFrame(rows)
    frame = frame.loc[:, (frame != "").any()]
    return DisplayTable(frame, dict.fromkeys(frame.columns[1:], ""))


def module_needs(modules: pd.DataFrame) -> DisplayTable:
    frame, rows = modules.assign(needed=list(map(_mark, records(modules)))), ["module", "to_come"]
    frame = frame.pivot_table("needed", rows, "module_mark", "first", sort=False)
    frame = frame.rename(columns="For {:g}".format).rename_axis(["Module", "To come"])
    return DisplayTable(frame.reset_index(), dict.fromkeys(frame.columns, ""))


def of_choice(
    aim: str, probability: float, chosen: Sequence[str], complete: bool, proven: bool, assumed: str
) -> list[str]:
    if probability < 1e-12:
        reach = (
            "is out of reach with any papers"
            if complete
            else "has no chance with any papers that were tried"
        )
        return [f"{aim} {reach}. Try a lower {mention('target')}."]
    status = "This is the best that a search found, and is not proven best."
    if proven:
        status = "No allowed set does better: this is proven best."
    elif complete:
        status = "Every allowed set was tried, but one within the numerical error may be better."
    return [
        f"The best chance of {aim} is {words.percent(probability, 1)}, "
        f"by taking: {'; '.join(chosen)}.",
        f"{status} {assumed}",
        "These are past patterns. A paper's marks may be high because strong students chose "
        "it, or by luck, and the best of many papers is the likeliest to have been lucky.",
    ]


def of_classes(table: pd.DataFrame, classes: Mapping[str, int]) -> list[str]:
    tally = ", ".join(f"{name} {count:,}" for name, count in classes.items() if count)
    found = [f"Of {words.count(len(table), 'student')}: {tally or 'none can be classed'}."]
    if len(left := table[table["class"].isna()]):
        why = " The commonest reason:" * (left["rule"].nunique() > 1)
        found.append(f"Not classed: {len(left):,}.{why} {left['rule'].mode()[0]}")
        if len(table) == 1 and table["papers"].iloc[0]:
            found.append(
                f"For the class of the marks so far, give {mention('as_listed')}. For what is "
                "still needed, run `collegium grades forecast` on this file."
            )
    return [*found, "An exam board's discretion and penalties are not included."]


def of_fit(table: pd.DataFrame, by_year: pd.DataFrame, correlations: Correlations) -> list[str]:
    rho, spec = correlations.correlation, digits(table["mean"].max())
    found = [
        f"Across {words.count(len(table), 'paper')}, means run from {table['mean'].min():{spec}} "
        f"to {table['mean'].max():{spec}}, and the typical sd is {table['sd'].median():{spec}}."
    ]
    if "ability_loading" in table:
        found.append("Each mean is what a student picked at random would get.")
        gap = (table["takers_mean"] - table["mean"]) / (table["sd"] / 5 + 3 * table["mean_error"])
        if gap.abs().max() > 1:
            most = table.iloc[int(gap.abs().argmax())]
            found[-1] += (
                f" It is {most['mean']:{spec}} in {most['paper']}, where those who took it got "
                f"{most['takers_mean']:{spec}}."
            )
    if by_year["year"].nunique() > 1:
        found.append(
            "These are for the year after the last in the table. The typical paper's mean "
            f"moves by {table['trend'].median():+.2f} a year."
        )
    if thin := int((table["students"] < THIN_STUDENTS).sum()):
        found.append(f"Papers with under {THIN_STUDENTS} students lean on their subject: {thin:,}.")
    if rho is not None:
        flags = mention_all(correlations.for_forecast())
        found.append(f"A student's marks correlate at {rho:.2f}. Forecast with {flags}.")
    return found


def decimals(values: "pd.Series[float]") -> int:
    """Two, or enough that no mean is rounded to a boundary such as 70 or 69.5."""
    exact = values.round(9) == values.round(1)
    enough = (k for k in range(2, 9) if (exact | (values.round(k) != values.round(1))).all())
    return next(enough, 9)
