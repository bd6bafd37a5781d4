"""`collegium preferences ...`"""

from dataclasses import dataclass
from typing import Annotated, Literal

from cyclopts import App, Parameter

from collegium.cli.common import (
    INPUT,
    MODEL,
    OUTPUT,
    Output,
    Resume,
    Scheduler,
    Seed,
    TableFlags,
    Workers,
    keywords,
    progress,
    wrote,
)
from collegium.report.files import check_output

app = App(
    name="preferences",
    help="What do applicants want? Find their families, and predict their choices.",
)

Lists = Annotated[str, Parameter(help="A table or PrefLib file of lists, or - for standard input.")]
Fit = Annotated[str, Parameter(help="A fit saved by `cluster --save` or `learn --save`.")]
Learned = Annotated[str, Parameter(help="A fit saved by `learn --save`.")]
Id = Annotated[
    str | None, Parameter(group=INPUT, help="A column to copy beside each list's result.")
]


@Parameter(name="*", group=INPUT)
@dataclass(frozen=True, kw_only=True)
class ListFlags(TableFlags):
    choices: tuple[str, ...] = ()
    """A column for each choice, holding an item: a glob such as 'pref*'. Repeatable."""
    ranks: tuple[str, ...] = ()
    """A column for each item, holding its rank: a glob. Repeatable."""
    person: str | None = None
    """With a row for each choice: the column that says whose it is."""
    rank: str | None = None
    """With a row for each choice: the column of ranks."""
    item: str | None = None
    """With a row for each choice: the column of items."""


@dataclass(frozen=True, kw_only=True)
class FitFlags(ListFlags):
    items: str | None = None
    """A table of the items: codes in the first column, then `name` and any attributes."""
    items_sheet: str | None = None
    """The sheet of the items' workbook."""


PLAIN, NO_ITEMS, SUMMARY = ListFlags(), FitFlags(), Output()


@app.command(sort_key=0)
def cluster(
    lists: Lists,
    /,
    *,
    layout: FitFlags = NO_ITEMS,
    id: Id = None,
    describe: Annotated[tuple[str, ...], Parameter(group=INPUT)] = (),
    model: Annotated[Literal["generalized", "mallows"], Parameter(group=MODEL)] = "generalized",
    sampler: Annotated[Literal["slice", "beta"], Parameter(group=MODEL)] = "slice",
    chains: Annotated[int, Parameter(group=MODEL)] = 12,
    sweeps: Annotated[int | None, Parameter(group=MODEL)] = None,
    most_lists: Annotated[int, Parameter(group=MODEL)] = 150_000,
    detail: Annotated[float, Parameter(group=MODEL)] = 1.0,
    seed: Seed = 0,
    workers: Workers = None,
    scheduler: Scheduler = None,
    save: Annotated[str | None, Parameter(group=OUTPUT)] = None,
    resume: Resume = False,
    assignments: Annotated[str | None, Parameter(group=OUTPUT)] = None,
    output: Output = SUMMARY,
) -> None:
    """Find the kinds of applicant in ranked lists.

    Parameters
    ----------
    describe
        A column of LISTS to summarise by family. Repeatable.
    model
        A precision for each rank, or the plain Mallows model with one for all.
    sampler
        The exact sampler, or the published approximation.
    chains
        Independent chains, 12 by default. More give steadier families.
    sweeps
        The most sweeps for each chain. By default from 20 to 400, by the size of the data.
    most_lists
        The chains run on a sample of at most this many lists: 150,000 by default. All are assigned.
    detail
        Above 1 gives more and smaller families, and below 1 fewer.
    save
        Save the fit, for score, assign, simulate and report.
    assignments
        Write each list's cluster and family to a .csv, .xlsx or .json file.
    """
    options = keywords(locals(), "assignments")
    output.check(lists, layout.items, also=(save, assignments))
    if assignments:
        check_output(assignments, extensions=(".csv", ".xlsx", ".json"))
    from collegium import preferences

    with progress() as show:
        result = preferences.cluster(progress=show, **options)
    wrote(save)
    if assignments and result.assignments:
        result.assignments.save(assignments)
        wrote(assignments)
    output.deliver(result)


@app.command(sort_key=1)
def learn(
    lists: Lists,
    /,
    *,
    layout: FitFlags = NO_ITEMS,
    using: Annotated[tuple[str, ...], Parameter(group=MODEL)] = (),
    item_using: Annotated[tuple[str, ...], Parameter(group=MODEL)] = (),
    model: Annotated[Literal["context", "plackett-luce"], Parameter(group=MODEL)] = "context",
    seed: Seed = 0,
    workers: Workers = None,
    save: Annotated[str | None, Parameter(group=OUTPUT)] = None,
    resume: Resume = False,
    output: Output = SUMMARY,
) -> None:
    """Learn to predict each choice from the ones above it.

    Parameters
    ----------
    using
        A column about the applicants that is known before they apply. Repeatable.
    item_using
        A column of --items, through which similar items inform each other. Repeatable.
    model
        Plackett-Luce has one strength for each item, and no context.
    save
        Save the fit, for suggest, demand, score, simulate and report.
    """
    options = keywords(locals())
    output.check(lists, layout.items, also=(save,))
    from collegium import preferences

    with progress() as show:
        result = preferences.learn(progress=show, **options)
    wrote(save)
    output.deliver(result)


@app.command(sort_key=2)
def suggest(
    fit: Learned,
    /,
    *items: str,
    given: Annotated[tuple[str, ...], Parameter(group=INPUT)] = (),
    count: Annotated[int, Parameter(group=OUTPUT, alias="-n")] = 10,
    output: Output = SUMMARY,
) -> None:
    """Give the likeliest next choices after a partial list.

    Parameters
    ----------
    items
        The list so far, best first, as codes or names.
    given
        COLUMN=VALUE that is known about the applicant. Repeatable.
    count
        How many to give: 10 by default.
    """
    options = keywords(locals())
    output.check(fit)
    from collegium import preferences

    output.deliver(preferences.suggest(**options))


@app.command(sort_key=3)
def demand(
    fit: Learned,
    applicants: str | None = None,
    /,
    *,
    close: Annotated[tuple[str, ...], Parameter(group=MODEL)] = (),
    count: Annotated[int | None, Parameter(group=MODEL, alias="-n")] = None,
    layout: ListFlags = PLAIN,
    seed: Seed = 0,
    workers: Workers = None,
    output: Output = SUMMARY,
) -> None:
    """Forecast each course's first choices, mentions and rivals, and the effect of a closure.

    Parameters
    ----------
    applicants
        A row for each applicant. By default, a cohort like the one fitted. With --choices, their
        real lists are set beside the forecast.
    close
        An item to close, by its code or name. Repeatable.
    count
        Rescale the cohort to this many applicants.
    """
    options = keywords(locals())
    output.check(fit, applicants)
    from collegium import preferences

    output.deliver(preferences.demand(**options))


@app.command(sort_key=4)
def score(
    fit: Fit,
    lists: Lists,
    /,
    *,
    layout: ListFlags = PLAIN,
    id: Id = None,
    workers: Workers = None,
    output: Output = SUMMARY,
) -> None:
    """Measure how well a saved fit predicts lists."""
    options = keywords(locals())
    output.check(fit, lists)
    from collegium import preferences

    output.deliver(preferences.score(**options))


@app.command(sort_key=5)
def assign(
    fit: Fit,
    lists: Lists,
    /,
    *,
    layout: ListFlags = PLAIN,
    id: Id = None,
    workers: Workers = None,
    output: Output = SUMMARY,
) -> None:
    """Put lists into a saved fit's clusters and families."""
    options = keywords(locals())
    output.check(fit, lists)
    from collegium import preferences

    output.deliver(preferences.assign(**options))


@app.command(sort_key=6)
def simulate(
    fit: Fit,
    /,
    *,
    count: Annotated[int | None, Parameter(group=MODEL, alias="-n")] = None,
    length: Annotated[int | None, Parameter(group=MODEL)] = None,
    seed: Seed = 0,
    output: Output = SUMMARY,
) -> None:
    """Draw new lists from a saved fit.

    Parameters
    ----------
    count
        How many lists. By default, as many as were fitted.
    length
        Choices in every list. By default, lengths vary as the fitted ones did.
    """
    options = keywords(locals())
    output.check(fit)
    from collegium import preferences

    output.deliver(preferences.simulate(**options))


@app.command(sort_key=7)
def report(fit: Fit, /, *, output: Output = SUMMARY) -> None:
    """Show a saved fit again, or write its report."""
    output.check(fit)
    from collegium import preferences

    output.deliver(preferences.load(fit))
