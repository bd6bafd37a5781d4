"""`collegium league`"""

from typing import Annotated, Literal

from cyclopts import Group, Parameter

from collegium.cli.common import INPUT, MODEL, Output, Seed, TableFlags, keywords, progress

RESULTS = Group("Results (choose one kind)", sort_key=INPUT.sort_key)
PLAIN, SUMMARY = TableFlags(), Output()

Columns = Annotated[tuple[str, ...], Parameter(group=RESULTS)]
Column = Annotated[str | None, Parameter(group=RESULTS)]
Number = Annotated[float | None, Parameter(group=RESULTS)]


def league(
    table: str,
    /,
    *,
    name: Annotated[tuple[str, ...], Parameter(group=INPUT)],
    label: Annotated[str | None, Parameter(group=INPUT)] = None,
    sum_rows: Annotated[bool, Parameter(group=INPUT)] = False,
    reading: TableFlags = PLAIN,
    successes: Columns = (),
    total: Column = None,
    rate: Column = None,
    per: Number = None,
    level: Columns = (),
    outcome: Column = None,
    success: Columns = (),
    above: Number = None,
    estimate: Column = None,
    error: Column = None,
    model: Annotated[Literal["pooled", "independent"], Parameter(group=MODEL)] = "pooled",
    lower_is_better: Annotated[bool, Parameter(group=MODEL)] = False,
    year: Annotated[str | None, Parameter(group=MODEL)] = None,
    adjust: Annotated[tuple[str, ...], Parameter(group=MODEL)] = (),
    top: Annotated[int | None, Parameter(group=MODEL)] = None,
    compare: Annotated[tuple[str, ...], Parameter(group=MODEL)] = (),
    seed: Annotated[Seed, Parameter(help="Has no effect: ranks are computed with no draws.")] = 0,
    output: Output = SUMMARY,
) -> None:
    """Which institutions really differ? Rank them, with an interval for each rank.

    Parameters
    ----------
    table
        A table of results, or - for standard input.
    name
        The column that identifies an institution. Repeated, the columns form one key.
    label
        A column of names to show, where --name is a code.
    sum_rows
        Add up several rows of counts for one institution.
    successes
        A column of counts, out of --total. Repeated, the columns add up.
    total
        The column of cohort sizes.
    rate
        A column of rates, out of --total students. They may be rounded or banded.
    per
        What a rate is out of: 1, 100 or 1000. By default, judged from the column.
    level
        COLUMN=POINTS, for counts or shares of --total at a level, such as a class. Repeatable.
    outcome
        With a row for each student: the column of marks or outcomes.
    success
        A value of --outcome that is a success. Repeatable.
    above
        An --outcome above this is a success.
    estimate
        A column of estimates, with standard errors in --error.
    error
        The column of standard errors.
    model
        By default institutions are pooled, which draws small ones towards the middle.
    lower_is_better
        Put the lowest first, as for dropout.
    year
        The column of years. Ranks the latest, and gives an interval for the next.
    adjust
        A column of intake, to rank by value added. Repeatable.
    top
        Give the chance of being among this many best. By default 10, or fewer in a small table.
    compare
        An institution to compare with the others given. Repeatable.
    """
    options = keywords(locals(), "seed")
    output.check(table)
    from collegium.league import rank

    with progress("Ranking"):
        result = rank(**options)
    output.deliver(result)
