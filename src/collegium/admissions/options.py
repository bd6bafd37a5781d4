"""The options of the match, the allocation, and the forecast of cut-offs and chances."""

from collections.abc import Mapping
from dataclasses import KW_ONLY
from functools import partial
from typing import TYPE_CHECKING, Literal

from collegium.inputs.options import PERIOD, SMALLEST, ItemOptions, ListOptions, TableOptions
from collegium.options import MODEL, READING, Names, Options, option, required
from collegium.report.files import PathLike
from collegium.runs.options import PROGRESS, SEED, WORKERS, Progress

if TYPE_CHECKING:
    from collegium.admissions.results.cutoffs import FitSource
    from collegium.inputs.files import Source

_of_items = partial(option, "text", form="COLUMN")
_rows = partial(option, "output", endings=(".csv", ".xlsx", ".json"))
_FIT = required("file", "Fit", "A fit saved by cutoffs.")
_LOWER = option("flag", "Lower scores are better", "As for a place in an order of merit.")


class PeopleOptions(ListOptions):
    _: KW_ONLY
    id: str | None = option("column", "Applicant's identifier",
        "With a row for each applicant: who it is. By default, the rows are counted from 1.",
        layouts=["choices", "ranks"])
    first_row: Literal["applicant", "application"] | None = option("choice", "First rows",
        "What a score or a flag is about, where only the first of each person's rows has one.",
        group=READING, rare=True)


class PlacingOptions(PeopleOptions, ItemOptions):
    lists: "Source" = required("file", "Lists", "A table or PrefLib file of ranked lists.")
    _: KW_ONLY
    items: "Source" = required("file", "A table of the courses",
        "The codes of the courses or projects in the first column, then name and their seats.")
    seats: str = required("text", "Seats", "The items' column of seats.", form="COLUMN")
    describe: Names = option("columns", "Compare groups by",
        "A column by which to compare outcomes, such as sex or type of school.")
    smallest: int = SMALLEST
    seed: int = SEED
    placements: PathLike | None = _rows("Placements", "Write where each person is placed.")


class MatchOptions(PlacingOptions, command="admissions match"):
    """Place applicants by their scores and choices, so that the result is stable."""

    _: KW_ONLY
    score: str | None = option("column", "Score",
        "The applicant's score, or with a row for each choice, that application's. An empty one "
        "is not eligible. With no scores, a lottery decides.")
    minimum: str | None = _of_items("Minimum score", "The items' column of lowest eligible scores.")
    reserved: Mapping[str, str] | Names = option("pairs", "Reserved seats",
        "The items' column of extra seats, and the lists' column that says who may have them. "
        "Write SEATS=COLUMN:VALUE if that is not 1 or 0, yes or no.", form="SEATS_COL=FLAG_COL")
    offered: str | None = option("column", "Real offers",
        "The item that was really offered, or with a row for each choice, 1 for that one.",
        rare=True)
    lower_is_better: bool = _LOWER
    ties: Literal["lottery", "admit"] = option("choice", "Ties for the last seat",
        "Draw lots among equal scores, or admit all of them beyond the seats.", "lottery")
    proposing: Literal["applicants", "courses"] = option("choice", "Who proposes",
        "The side that gets its best stable result.", "applicants", rare=True)
    close: Names = option("texts", "What if it closes",
        "An item to close, by its code or name.", form="ITEM", group=MODEL)
    set_seats: Mapping[str, int] | Names = option("pairs", "What if its seats change",
        "An item's new number of ordinary seats.", form="ITEM=N", group=MODEL)
    explain: str | None = option("text", "Explain",
        "Say why each of this person's higher choices failed.", form="PERSON", group=MODEL)
    draws: int | None = option("number", "Lotteries",
        "How many give the chances. By default 1,000, or 200 for over 20,000 choices.",
        between=(0, 100_000), rare=True)
    workers: int | None = WORKERS
    chances: PathLike | None = _rows("Chances", "Write each choice's chance over many lotteries.")
    progress: Progress = PROGRESS


class AllocateOptions(PlacingOptions, command="admissions allocate"):
    """Share out projects or options, without scores, as well as the lists allow."""

    _: KW_ONLY
    group: str | None = _of_items("Group",
        "The items' column of groups that share a limit, such as supervisors.")
    group_seats: str | None = _of_items("Group's seats", "The items' column of those limits.")
    objective: Literal["total", "worst", "firsts"] = option("choice", "Aim",
        "After placing as many as possible: the lowest sum of ranks; the best worst rank, and "
        "then that sum; or the most first choices, then the most seconds, and so on.", "total")


class CutoffsOptions(TableOptions, command="admissions cutoffs"):
    """Forecast each course's next cut-off, and whether it fills."""

    history: "Source" = required("file", "History", "A row for each course in each year.")
    _: KW_ONLY
    item: Names = required("columns", "Course", "The column, or columns, that say which course.")
    cutoff: str = required("column", "Cut-off",
        "The lowest score admitted. Write 'Points {year}' for a column in each year.")
    year: str | None = option("column", "Year", "Needed unless {year} is in a name.")
    name: str | None = option("column", "Title",
        "The course's title, whose words say which are alike. By default, a column called name.")
    seats: str | None = option("column", "Seats", "The seats on offer.")
    minimum: str | None = option("column", "Minimum score", "The lowest eligible score.")
    group: Names = option("columns", "Groups",
        "A column of groups whose cut-offs move together, such as universities.")
    open: Names = option("texts", "Everybody got in",
        "A value among the cut-offs that says so.", form="VALUE")
    for_year: str | None = option("text", "Year to forecast",
        "A past one is forecast from those before it, and scored. By default, the next.",
        form="YEAR", flags=["--for"], group=MODEL)
    lower_is_better: bool = _LOWER
    best: float | None = option("number", "Best score",
        "The best that is possible, which no cut-off can pass.", between=(-(10**9), 10**9))
    seed: int = SEED
    period: Names = PERIOD
    save: PathLike | None = option("output", "Save", "Save the fit, for chances and report.")


class ChancesOptions(PeopleOptions, command="admissions chances"):
    """Give an applicant's chance of each course, or a whole cohort's risk of no place."""

    fit: "FitSource" = _FIT
    items: Mapping[str, float] | Names = option("pairs", "Courses",
        "The list, best first, as codes or names. Write ITEM=SCORE where the scores differ.")
    _: KW_ONLY
    score: float | str | None = option("text", "Score",
        "The applicant's score, or the column of scores in the lists.", form="X")
    score_sd: float = option("number", "Doubt about the score",
        "Its standard deviation, if it is a prediction.", 0.0, between=(0, 10**9))
    lists: "Source | None" = option("file", "A cohort's lists",
        "A table of ranked lists with scores, in place of one applicant's.")


class LoadOptions(Options, command="admissions report"):
    """Show a saved forecast of cut-offs again, or write its report."""

    fit: "FitSource" = _FIT
