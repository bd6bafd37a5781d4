"""The options of a league table."""

import re
from collections.abc import Mapping
from dataclasses import KW_ONLY
from functools import partial
from typing import TYPE_CHECKING, Literal

from collegium.inputs.options import PERIOD, SMALLEST, TableOptions
from collegium.options import INPUT, MODEL, Names, option, required

if TYPE_CHECKING:
    from collegium.inputs.files import Source

_result = partial(option, group="Results (choose one kind)", needed=True)
_look = partial(option, group="Charts", rare=True)


class RankOptions(TableOptions, command="league"):
    """Which institutions really differ? Rank them, with an interval for each rank."""

    table: "Source" = required("file", "Results", "A table of results.")
    _: KW_ONLY
    name: Names = required("columns", "Institution",
        "The column that identifies an institution. Several form one key.")
    label: str | None = option("column", "Name to show",
        "A column of names, where the key is a code.")
    sum_rows: bool = option("flag", "Add up rows",
        "Add up several rows of counts for one institution.", group=INPUT, rare=True)
    successes: Names = _result("columns", "Successes",
        "Counts out of the total. Several columns add up.", layouts=["counts"])
    rate: str | None = _result("column", "Rate",
        "Rates among the total. They may be rounded or banded.", layouts=["rate"])
    total: str | None = _result("column", "Out of",
        "The cohort's size. Counts at levels need none.",
        layouts=["counts", "rate", "levels", "means"], needed=False)
    per: float | None = _result("number", "The rate is out of",
        "What a rate is out of: 1, 100 or 1000. By default, judged from the column.",
        layouts=["rate"], needed=False, rare=True)
    level: Mapping[str, float] | Names = _result("points", "Levels and their points",
        "Counts or shares at a level, such as a class. Better levels score more.",
        layouts=["levels"], form="COLUMN=POINTS")
    outcome: str | None = _result("column", "Mark or outcome",
        "With a row for each student: their result.", layouts=["students"])
    success: Names = _result("texts", "Outcomes that are a success",
        "An outcome that counts as a success.", layouts=["students"], needed=False)
    above: float | None = _result("number", "A success is above",
        "An outcome above this is a success. By default, means are ranked.", layouts=["students"],
        needed=False)
    estimate: str | None = _result("column", "Estimate",
        "Estimates or means. They need errors, limits, or a total and an sd.",
        layouts=["estimates", "limits", "means"])
    error: str | None = _result("column", "Its standard error",
        "The estimates' standard errors.", layouts=["estimates"])
    lower: str | None = _result("column", "Lower limit",
        "The lower ends of the estimates' confidence intervals.", layouts=["limits"])
    upper: str | None = _result("column", "Upper limit", "Their upper ends.", layouts=["limits"])
    confidence: float | None = _result("number", "Confidence",
        "Those intervals' level, in percent. By default 95.", layouts=["limits"], needed=False,
        between=(50, 99.999))
    sd: str | float | None = _result("text", "Students' sd",
        "The sd among one institution's students: a column, or a number for all.",
        layouts=["means"], form="COLUMN_OR_NUMBER")
    indicator: Mapping[str, float] | Names = _result("points", "Indicators and their weights",
        "A part of a composite score. A negative weight says that lower is better.",
        layouts=["composite"], form="COLUMN=WEIGHT")
    standardise: bool = _result("flag", "Standardise",
        "Turn each indicator into z-scores before weighting it.", layouts=["composite"],
        needed=False)
    indicator_error: Mapping[str, str | float] | Names = _result("pairs", "Indicators' errors",
        "An indicator's standard error: a column, or a number for all.", layouts=["composite"],
        needed=False, form="COLUMN=ERROR", rare=True)
    weight_spread: float | None = _result("number", "Doubt in the weights",
        "The sd of the log of each weight. By default 0.25: from two thirds to 1.5 times it.",
        layouts=["composite"], needed=False, between=(0, 3))
    year: str | None = option("column", "Year",
        "Ranks the latest year, and says who improved. Or put {year} in a column's, sheet's or "
        "file's name.", group=MODEL)
    since: str | int | None = option("text", "Change since",
        "The year that change is measured from. By default, the one before.", group=MODEL,
        rare=True)
    period: Names = PERIOD
    adjust: Names = option("columns", "Adjust for intake",
        "Ranks by value added over these columns.", group=MODEL)
    within: str | None = option("column", "Rank within",
        "Also ranks each institution within its group, such as a region.", group=MODEL)
    gap: str | None = option("text", "Gap",
        "Ranks the result in rows of subgroup A less that in rows of B.", form="COLUMN=A,B",
        group=MODEL, rare=True)
    carry: Names = option("columns", "Columns to copy", "Copied into the output.", rare=True)
    compare: Names = option("texts", "Compare",
        "Institutions to compare with each other, by name or label.", group=MODEL)
    lower_is_better: bool = option("flag", "Lower is better",
        "Put the lowest first, as for dropout.")
    top: int | None = option("number", "Top places",
        "Give the chance of being among this many best. By default 10, or fewer in a small table.",
        rare=True)
    model: Literal["pooled", "normal", "independent"] = option("choice", "Model",
        "Pooling draws small institutions towards others like them. Normal takes them to be one "
        "bell curve.", "pooled", rare=True)
    smallest: int = SMALLEST
    seed: int = option("number", "Seed",
        "Of a composite's weights. Other ranks need no draws.", 0, web=False,
        between=(0, 2**63))
    title: str | None = _look("text", "Title", "Of the report and the chart.")
    source: str | None = _look("text", "Source", "Whom to credit for the data.")
    highlight: Names = _look("texts", "Highlight", "An institution to name on the charts.")
    chart: Literal["ranks", "estimates", "paths"] = _look("choice", "Chart",
        "The chart that an image holds. Paths need years.", "ranks")

    def columns(self) -> dict[str, str]:
        """Some options name a column among other things."""
        more = {self.gap.partition("=")[0].strip(): "gap"} if self.gap else {}
        if self.sd and not re.fullmatch(r"[-+\d.,]+", str(self.sd)):
            more[str(self.sd)] = "sd"
        return super().columns() | more
