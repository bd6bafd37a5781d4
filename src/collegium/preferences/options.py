"""The options of clustering and learning, and of putting a fit to work."""

from collections.abc import Mapping, Sequence
from dataclasses import KW_ONLY
from functools import partial
from typing import TYPE_CHECKING, Literal

from collegium.inputs.options import SMALLEST, ItemOptions, ListOptions
from collegium.options import MODEL, READING, Names, Options, option, required
from collegium.report.files import PathLike
from collegium.runs.options import PROGRESS, RESUME, SCHEDULER, SEED, WORKERS, Progress

if TYPE_CHECKING:
    from collegium.inputs.files import Source
    from collegium.preferences.results.fit import FitSource

_LISTS = "Lists", "A table or PrefLib file of ranked lists."
_FIT, _LEARNED = ("Fit", "A fit saved by cluster or learn."), ("Fit", "A fit saved by learn.")
_of_pairs = partial(option, "column", layouts=["pairs"])
_ID = option("column", "Applicant's identifier",
    "A column to copy beside each list's result.", rare=True)
_TOP_TWO = option("flag", "First and second choices",
    "Lists of two are what they seem, and not winners and losers.", group=READING, rare=True)
_COUNT = ["--count", "-n"]


class ClusterOptions(ItemOptions, command="preferences cluster"):
    """Find the kinds of applicant in ranked lists."""

    lists: "Source" = required("file", *_LISTS)
    _: KW_ONLY
    describe: Names = option("columns", "Describe each family by",
        "A column to summarise by family, such as sex or entry score.")
    id: str | None = _ID
    top_two: bool = _TOP_TWO
    detail: float = option("number", "Detail",
        "Above 1 gives more and smaller families.", 1.0, between=(0.1, 20), rare=True)
    model: Literal["generalized", "mallows"] = option("choice", "Model",
        "A precision for each rank, or the plain Mallows model with one for all.", "generalized",
        rare=True)
    sampler: Literal["slice", "beta"] = option("choice", "Sampler",
        "The exact sampler, or the published approximation.", "slice", rare=True)
    chains: int = option("number", "Chains",
        "More chains give steadier families.", 12, between=(2, 256), rare=True)
    sweeps: int | None = option("number", "Sweeps",
        "The most sweeps for each chain. By default from 20 to 400, by the data's size.", rare=True)
    most_lists: int = option("number", "Lists to sample",
        "The chains run on at most this many lists. All are assigned.", 150_000, rare=True)
    smallest: int = SMALLEST
    seed: int = SEED
    workers: int | None = WORKERS
    scheduler: str | None = SCHEDULER
    save: PathLike | None = option("output", "Save",
        "Save the fit, for score, assign, simulate and report.")
    assignments: PathLike | None = option("output", "Assignments",
        "Write each list's cluster and family.", endings=(".csv", ".xlsx", ".json"))
    resume: bool = RESUME
    progress: Progress = PROGRESS


class LearnOptions(ItemOptions, command="preferences learn"):
    """Learn to predict each choice from the ones above it."""

    lists: "Source" = required("file", *_LISTS)
    _: KW_ONLY
    using: Names = option("columns", "Facts about applicants",
        "Columns about applicants. Use only those known before they apply.", group=MODEL)
    item_using: Names = option("texts", "Attributes of the items",
        "Columns of the items' table, through which similar items inform each other.", group=MODEL)
    earlier: "Source | Sequence[Source]" = option("files", "Earlier years",
        "An earlier year's lists, in the same layout, to show how demand drifts.", rare=True)
    top_two: bool = _TOP_TWO
    model: Literal["context", "plackett-luce"] = option("choice", "Model",
        "Plackett-Luce has one strength for each item, and no context.", "context", rare=True)
    smallest: int = SMALLEST
    seed: int = SEED
    workers: int | None = WORKERS
    save: PathLike | None = option("output", "Save",
        "Save the fit, for suggest, demand, score, simulate and report.")
    resume: bool = RESUME
    progress: Progress = PROGRESS


class RankOptions(ItemOptions, command="preferences rank"):
    """Put items in one order, from judgements of pairs or from ranked lists."""

    lists: "Source" = required("file", "Pairs or lists",
        "A table with a row for each pair, or a table or PrefLib file of ranked lists.")
    _: KW_ONLY
    winner: str | None = _of_pairs("Winner",
        "With a row for each pair: the item chosen.", needed=True)
    loser: Names = option("columns", "Loser",
        "With a row for each pair: the other item. Or name both columns of the items compared.",
        layouts=["pairs"], needed=True)
    times: str | None = _of_pairs("Times", "With a row for each pair: how often it came out so.")
    tie: str | None = _of_pairs("Tie",
        "With a row for each pair: 1 for a draw. Write COLUMN:VALUE for any other mark.")
    judge: str | None = option("column", "Judge", "Who judged each pair or list.")
    subsets: bool = option("flag", "Lists of subsets",
        "Each list ranks only the items that its judge saw. By default, the rest are below them.")
    top_two: bool = _TOP_TWO
    compare: Names = option("texts", "Compare",
        "Items to compare with each other, by code or name.", group=MODEL)
    smallest: int = SMALLEST
    seed: int = SEED
    workers: int | None = WORKERS
    progress: Progress = PROGRESS


class SuggestOptions(Options, command="preferences suggest"):
    """Give the likeliest next choices after a partial list."""

    fit: "FitSource" = required("file", *_LEARNED)
    items: Names = option("texts", "List", "The list so far, best first, as codes or names.")
    _: KW_ONLY
    given: Mapping[str, object] | Names = option("pairs", "Known",
        "What is known about the applicant.", form="COLUMN=VALUE")
    count: int = option("number", "Suggestions",
        "How many to give.", 10, between=(1, 10_000), flags=_COUNT)


class DemandOptions(ItemOptions, command="preferences demand"):
    """Forecast each course's first choices, mentions and rivals, and the effect of a closure."""

    fit: "FitSource" = required("file", *_LEARNED)
    applicants: "Source | None" = option("file", "Another cohort",
        "A row for each applicant to forecast for. By default, a cohort like the fitted one.",
        rare=True)
    _: KW_ONLY
    items: "Source | None" = option("file", "Next year's items",
        "A table of the items that will be on offer, with their seats and attributes.", rare=True)
    drift: float | None = option("number", "Drift",
        "The standard deviation of the yearly change in a course's log share of first choices. By "
        "default it is the fit's, and 0 is for more of the same cohort.", between=(0, 3), rare=True)
    close: Names = option("texts", "Courses to close",
        "An item to close, by its code or name.", group=MODEL)
    count: int | None = option("number", "Applicants to expect",
        "Rescale the cohort to this many.", between=(1, 10**8), flags=_COUNT)
    smallest: int = SMALLEST
    seed: int = SEED
    workers: int | None = WORKERS


class ScoreOptions(ListOptions, command="preferences score"):
    """Measure how well a saved fit predicts lists."""

    fit: "FitSource" = required("file", *_FIT)
    lists: "Source" = required("file", *_LISTS)
    _: KW_ONLY
    id: str | None = _ID
    workers: int | None = WORKERS


class AssignOptions(ScoreOptions, command="preferences assign"):
    """Put lists into a saved fit's clusters and families."""


class SimulateOptions(Options, command="preferences simulate"):
    """Draw new lists from a saved fit."""

    fit: "FitSource" = required("file", *_FIT)
    count: int | None = option("number", "Lists",
        "How many lists. By default, as many as were fitted.", flags=_COUNT)
    _: KW_ONLY
    length: int | None = option("number", "Length",
        "Choices in every list. By default, lengths vary as the fitted ones did.")
    seed: int = SEED


class LoadOptions(Options, command="preferences report"):
    """Show a saved fit again, or write its report."""

    fit: "FitSource" = required("file", *_FIT)
    _: KW_ONLY
    smallest: int = SMALLEST
