"""The options of fits, forecasts and classifications."""

from collections.abc import Mapping, Sequence
from dataclasses import KW_ONLY
from typing import TYPE_CHECKING, Literal

from collegium.inputs.options import PERIOD, SMALLEST, TableOptions
from collegium.options import INPUT, MODEL, Names, option, required
from collegium.runs.options import SEED

if TYPE_CHECKING:
    from collegium.grades.read.papers import Papers
    from collegium.grades.read.scheme import SchemeSource
    from collegium.inputs.files import Source

_SCHEME = "The degree's rules", "A TOML file, or a bundled scheme's name."
_PAPERS = "Papers", "A table with the columns paper, mean and sd."
CONTINUOUS = option("flag", "Continuous marks",
    "Marks are not rounded to whole numbers.", rare=True)
AS_LISTED = option("flag", "These papers alone",
    "Apply the rules to the papers given, whether or not they make a whole degree.", rare=True)
_SHEETS = ["rows", "columns"]
_PUBLISHED, _BY_ROW = ["bands", "moments"], ["bands", "moments", "rows"]


class SheetOptions(TableOptions):
    """For students' own marks."""

    _: KW_ONLY
    weight: Mapping[str, float] | Names = option("points", "Papers' weights",
        "A paper's credits or weight, in place of any in the file.", form="PAPER=NUMBER",
        layouts=["columns"], rare=True)
    out_of: Mapping[str, float] | Names = option("points", "Papers' maxima",
        "What a paper's marks are out of, if not the top of the scale.", form="PAPER=NUMBER",
        layouts=["columns"], rare=True)
    max_mark: str | None = option("column", "Maximum mark",
        "With a row for each mark: what each is out of.", layouts=["rows"], rare=True)
    code: Mapping[str, float | str] | Names = option("pairs", "Codes",
        "What a code stands for: a mark, credit (with no mark), ignore or pending.",
        form="CODE=MEANING", layouts=_SHEETS, rare=True)
    resits: Literal["first", "last", "best", "all"] | None = option("choice", "Resits",
        "The attempt that counts, where a paper was sat more than once.", layouts=["rows"],
        rare=True, group=INPUT)
    resit_cap: float | None = option("number", "Cap on resits",
        "The most that a later attempt can earn.", layouts=["rows"], rare=True, group=INPUT)
    in_order: bool = option("flag", "Attempts are in order",
        "Later rows for a paper are later attempts.", layouts=["rows"], rare=True, group=INPUT)
    level: Mapping[str, float] | Names = option("pairs", "Levels",
        "The year of study that a level stands for.", form="LEVEL=YEAR", layouts=_SHEETS,
        rare=True)


class FitOptions(SheetOptions, command="grades fit"):
    """Fit each paper's marks to past results. Their table is what a forecast reads."""

    results: "Source" = required("file", "Past results",
        "Counts or percentages in columns such as 70+, 60-69 or B+, or students' own marks.")
    _: KW_ONLY
    paper: Names = option("columns", "Paper",
        "The column that names a paper; several form one key. Or the columns of marks.",
        needed=True)
    student: str | None = option("column", "Student",
        "With students' marks: whose they are.", layouts=_SHEETS)
    mark: str | None = option("column", "Mark",
        "With a row for each mark: the marks.", layouts=["rows"], needed=True)
    mean: str | None = option("column", "Mean", "Reported means.", layouts=["moments"], needed=True)
    sd: str | None = option("column", "Standard deviation",
        "Reported sds.", layouts=["moments"], needed=True)
    total: str | None = option("column", "Number of students",
        "Cohort sizes. By default, a column named n, students or candidates.", layouts=_PUBLISHED)
    bands: Literal["counts", "percentages"] | None = option("choice", "The bands hold",
        "What the bands hold, where they add up to about 100.", layouts=["bands"], rare=True)
    subject: str | None = option("column", "Subject",
        "Papers are pooled towards their subject.", layouts=_BY_ROW)
    year: str | None = option("column", "Year of the exam",
        "The years of the exams, which give each paper a trend.")
    period: Names = PERIOD
    exclude_year: Sequence[str | int] | str = option("texts", "Years to leave out",
        "A year to leave out, such as one with unusual exams.", rare=True)
    credits: str | None = option("column", "Credits",
        "Each paper's credits, to copy for forecasts.", layouts=_BY_ROW)
    study_year: str | None = option("column", "Year of study",
        "Each paper's year of study (1, 2, 3…), to copy for forecasts.", layouts=_BY_ROW)
    scheme: "SchemeSource | None" = option("file", "The degree's rules",
        "A scheme whose scale, letters and codes to use, if marks are not out of 100.")
    continuous: bool = CONTINUOUS
    smallest: int = SMALLEST


class ReadPapersOptions(TableOptions):
    source: "Source" = required("file", *_PAPERS)


class MarkOptions(TableOptions):
    _: KW_ONLY
    subject_correlation: float | None = option("number", "Correlation within subjects",
        "A higher correlation between papers of one subject.")
    continuous: bool = CONTINUOUS


class CorrelationOptions(MarkOptions):
    _: KW_ONLY
    correlation: float | None = option("number", "Correlation between papers",
        "The correlation between a student's marks, if the scheme has none.")
    correlation_error: float | None = option("number", "Correlation's error",
        "The correlation's standard error.")


class SittingOptions(MarkOptions):
    _: KW_ONLY
    scheme: "SchemeSource" = required("file", *_SCHEME)
    take: Names = option("texts", "Your papers", "A paper that is taken.")
    target: str | None = option("text", "Aim",
        "The class in question. By default, the best.", flags=["--class"], group=MODEL)
    as_listed: bool = AS_LISTED
    seed: int = SEED


class CalibrateOptions(SittingOptions, command="grades calibrate"):
    """Find the correlation between papers that gives a class its observed share."""

    papers: "Source | Papers" = required("file", *_PAPERS)
    _: KW_ONLY
    take: Names = required("texts", "Your papers", "A paper that is typical of the cohort.")
    rate: float | str = required("text", "Share who get the class",
        "The observed share, as 0.23 or 23%.", group=MODEL)
    cohort: int | None = option("number", "Cohort",
        "Students behind that share, which gives the correlation's error.", between=(1, 10**9))


class ForecastOptions(SittingOptions, CorrelationOptions, SheetOptions, command="grades forecast"):
    """Give the chance of each class, the marks still needed, and the best swaps."""

    table: "Source | Papers | None" = option("file", "Your marks",
        "A row for each module, with the marks to come left empty. Or a table of papers.")
    _: KW_ONLY
    papers: "Source | Papers | None" = option("file", "Papers",
        "Past statistics: a table with the columns paper, mean and sd.")
    mark: Mapping[str, float | str] | Names = option("pairs", "Mark",
        "A mark already earned. Its paper counts as taken.", form="PAPER=MARK")
    target_mean: float | None = option("number", "Target mean or GPA",
        "A final mean or GPA to give the chance of, and the marks needed for.",
        flags=["--target-mean", "--target-gpa"])
    paper: Names = option("columns", "Module",
        "In your marks: the column that names a module. Several form one key.", rare=True)
    mark_column: str | None = option("column", "Marks",
        "In your marks: their column.", rare=True)
    credits: str | None = option("column", "Credits",
        "In your marks: the column of credits.", rare=True)
    drift: float | None = option("number", "Drift",
        "The share of ability that does not carry from marks earned to marks to come.",
        between=(0, 1), rare=True)
    percentile: float | None = option("number", "Ability",
        "The student's percentile, from 0 to 100. By default, a student picked at random.")
    ability_sd: float | None = option("number", "Doubt in ability",
        "The doubt in the percentile, as an sd where the cohort's is 1.", between=(0, 3))


class ChooseOptions(ForecastOptions, command="grades choose"):
    """Complete the papers given with those that have the best chance of a class or better."""

    _: KW_ONLY
    count: int | None = option("number", "Number of papers",
        "Papers in all, if the scheme does not say.", group=INPUT)
    exclude: Names = option("texts", "Papers to avoid", "A paper not to consider.")


class ClassifyOptions(SheetOptions, command="grades classify"):
    """Give each student's class from real marks, with the rule that decided it."""

    marks: "Source" = required("file", "Marks",
        "A column for each paper, or a row for each mark: a cohort's, or your own.")
    _: KW_ONLY
    scheme: "SchemeSource" = required("file", *_SCHEME)
    papers: "Source | None" = option("file", "Papers",
        "A table of the papers' credits, years of study and subjects.")
    student: str | None = option("column", "Student", "The column that says whose marks they are.")
    paper: Names = option("columns", "Paper",
        "A column of marks, or a glob. With a row for each mark: the column of papers.")
    mark: str | None = option("column", "Mark", "With a row for each mark: the marks.")
    credits: str | None = option("column", "Credits", "With a row for each mark: its weight.")
    as_listed: bool = AS_LISTED
