"""The HTML reports of a forecast and of fitted papers."""

import numpy as np
import pandas as pd

from collegium import words
from collegium.grades.model.factor_model import Sitting
from collegium.grades.read.papers import Papers
from collegium.grades.read.scheme import Scheme
from collegium.grades.show import charts, wording
from collegium.report.blocks import Block, DisplayTable, Figure, Fold, Sections

PAST_PATTERNS = (
    "These are past patterns. Strong students may have chosen certain papers, so a paper with "
    "high marks need not raise anyone's marks, and examiners and syllabuses change."
)
BY_ABILITY = (
    "A paper is judged by how its takers did in their other papers. Its loading says how closely "
    "its marks follow ability. These are past patterns: examiners and syllabuses change."
)
MARK_NEEDED = (
    "Each row is for that class or better. The mark needed is the lowest that is enough if every "
    "paper still to come gets it. Where the rules use only a mean, any marks with that average "
    "will do. Where they ask for a few high marks, uneven ones can do with less."
)
SHAPE = (
    "The fitted marks of all papers together. The dashed line is what bell curves with the same "
    "means and sds would give."
)
EXPLORER = (
    "Each point is a paper. A wide spread helps a student who is short of a class, and a narrow "
    "one protects a student who is above it."
)


def chances(table: pd.DataFrame, glance: DisplayTable | None) -> list[Block]:
    caption = "The chance of ending in each class."
    if "probability_90_low" in table:
        caption = (
            f"{caption} Lines are 90% intervals, from the uncertainty in the papers and "
            "correlation."
        )
    return [Figure(charts.classes(table), caption), *filter(None, [glance]), MARK_NEEDED]


def modules(found: pd.DataFrame) -> list[Block]:
    about = "The mark needed in each assessment still to come, for the module to reach each mark."
    return [about, wording.module_needs(found)] if len(found) else []


def by_ability(curve: pd.DataFrame, marked: float | None) -> list[Block]:
    chart = charts.lines(curve, "Percentile of ability", marked)
    return [Figure(chart, "Marks already earned stay as they are.")]


def by_correlation(curve: pd.DataFrame, used: float) -> list[Block]:
    caption = (
        "The upright line is the correlation used. The higher it is, the more ability decides."
    )
    return [Figure(charts.lines(curve, "Correlation between papers", used), caption)]


def explorer(papers: Papers, taken: list[str]) -> list[Block]:
    frame = papers.frame.assign(flag=papers.flags)[~papers.arrays.assumed]
    listing = frame[["paper", "subject", "mean", "sd", "trend", "students", "flag"]]
    listing = listing.dropna(axis=1, how="all").rename(columns=str.capitalize)
    return [
        Figure(charts.explorer(frame, taken), f"{EXPLORER} Rings mark those taken."),
        Fold("All papers", [DisplayTable(listing, {"Students": ",.0f"}, searchable=True)]),
    ]


def paper_risks(frame: pd.DataFrame, scheme: Scheme) -> DisplayTable:
    settings = scheme.settings
    shown = frame[["paper", "mean", "sd", "mark", "expected"]].dropna(axis=1, how="all")
    shown = shown.rename(columns=str.capitalize)
    formats = dict.fromkeys(("Mean", "Sd", "Expected"), wording.digits(scheme.scale().span))
    if "Mark" in shown:
        shown["Mark"], formats["Mark"] = (
            frame["mark"].map(scheme.marking.shown, "ignore").fillna(""),
            "",
        )
    for column, title in (
        ("p_top", f"{scheme.marking.shown(settings.top_mark or 0)} or more"),
        ("p_veto", f"Under {scheme.marking.shown(settings.veto_below or 0)}"),
    ):
        if column in frame:
            shown[title] = frame[column].map(words.percent).where(frame["mark"].isna(), "")
            formats[title] = ""
    return DisplayTable(shown.assign(Flag=frame["flag"]) if frame["flag"].any() else shown, formats)


def swaps(found: pd.DataFrame, aim: str) -> list[Block]:
    if found.empty:
        return [f"No allowed swap was found that raises the chance of {aim}."]
    frame = found.set_axis(["Drop", "Take", f"Chance of {aim}", "Points gained", "Flag"], axis=1)
    frame["Points gained"] *= 100
    return [DisplayTable(frame, {frame.columns[2]: ".1%", "Points gained": "+.1f"}), PAST_PATTERNS]


def routes(found: pd.DataFrame) -> list[Block]:
    if len(found) < 2:
        return []
    chances = pd.DataFrame(list(found["classes"]))
    chances = chances.loc[:, chances.max() > 0.0005].add_prefix("Chance of ")
    return [
        "Each route shares the papers still to come evenly among its subjects, and takes their "
        "most popular or most typical papers.",
        DisplayTable(
            chances.set_axis(pd.Index(found["route"], name="Route")).reset_index(),
            dict.fromkeys(chances.columns, ".1%"),
        ),
    ]


def method(is_exact: bool, sitting: Sitting, assumptions: str) -> list[Block]:
    papers, taken = sitting.degree.papers, sitting.taken[sitting.open]
    exactly = "exactly, as coefficients of a product of polynomials"
    how = exactly if is_exact else "from scrambled Sobol points"
    found: list[Block] = [
        "One ability, shared by all of a student's papers, links their marks. A mark far below the "
        f"others moves it only a little. The chances are computed {how}. {assumptions}"
    ]
    if (np.isnan(papers.under[taken]).all(axis=1) & ~papers.assumed[taken]).any():
        found.append(
            "A paper with only a mean and an sd gets a bell curve. Real marks have more very low "
            "values, so the risk of a veto or a fail is then likely to be understated."
        )
    past = [] if papers.assumed.all() else [PAST_PATTERNS]
    return [*found, *past, "Boards' discretion is not included."]


def of_fit(
    table: pd.DataFrame, by_year: pd.DataFrame, shape: pd.DataFrame, glance: DisplayTable
) -> Sections:
    trends: list[Block] = []
    if by_year["year"].nunique() > 1:
        trends = [Figure(charts.trends(by_year), "Mean marks by year, weighted by students.")]
    model = (
        "Means and spreads are drawn towards those of the subject, trends towards the overall "
        "trend, and each paper's shape towards the one that all share, the more so the fewer the "
        "students. Each error covers the estimate and one year's own variation."
    )
    return {
        "Paper explorer": [Figure(charts.explorer(table), EXPLORER)],
        "The shape of marks": [Figure(charts.shape(shape), SHAPE)] if len(shape) else [],
        "Trends": trends,
        "Papers": [glance],
        "Method and limits": [model, BY_ABILITY if "ability_loading" in table else PAST_PATTERNS],
    }
