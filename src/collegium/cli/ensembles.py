"""`collegium ensemble ...`"""

from dataclasses import dataclass
from typing import Annotated, Any, Literal

from cyclopts import App, Parameter

from collegium.cli.common import (
    INPUT,
    MODEL,
    OUTPUT,
    Output,
    Resume,
    Scheduler,
    Seed,
    Workers,
    keywords,
    progress,
    wrote,
)
from collegium.cli.preferences import NO_ITEMS, FitFlags, Lists

app = App(name="ensemble", help="Is a pattern more than its constraints force?")

Several = Annotated[tuple[str, ...], Parameter(group=INPUT)]
Text = Annotated[str | None, Parameter(group=INPUT)]


@Parameter(name="*", group=MODEL)
@dataclass(frozen=True, kw_only=True)
class Sampling:
    samples: int | None = None
    """1,000 by default, or 200 for metabolism. No p-value can be under one over this."""
    chains: int = 4
    """Independent chains: 4 by default."""
    seed: Seed = 0
    workers: Workers = None
    scheduler: Scheduler = None
    save: Annotated[str | None, Parameter(group=OUTPUT)] = None
    """Write the samples as one .csv table, or as a .zip with a file for each."""
    resume: Resume = False


USUAL, SUMMARY = Sampling(), Output()


@app.command(sort_key=0)
def lists(
    lists: Lists,
    /,
    *,
    layout: FitFlags = NO_ITEMS,
    within: Several = (),
    attribute: Several = (),
    sampling: Sampling = USUAL,
    output: Output = SUMMARY,
) -> None:
    """Compare ranked lists with ones whose choices are swapped between applicants.

    Parameters
    ----------
    within
        Swap only among lists with the same value in this column. Repeatable.
    attribute
        A column of --items to test. Repeatable. By default, all that hold labels.
    """
    _compare("lists", keywords(locals()), output, lists, layout.items)


@app.command(sort_key=1)
def metabolic(
    model: str,
    /,
    *,
    universe: Several = (),
    medium: Several = (),
    constraint: Annotated[
        tuple[Literal["growth", "size", "metabolites", "unblocked"], ...], Parameter(group=MODEL)
    ] = ("growth",),
    least_growth: Annotated[float | None, Parameter(group=MODEL)] = None,
    compare: Annotated[bool, Parameter(group=MODEL)] = False,
    sampling: Sampling = USUAL,
    output: Output = SUMMARY,
) -> None:
    """Compare a metabolic network with random ones of as many reactions.

    Parameters
    ----------
    model
        An SBML or cobra JSON file, or one of cobra's own: textbook, iJO1366 or salmonella.
    universe
        Another model, whose reactions may be swapped in. Repeatable.
    medium
        A table of exchange reactions and their uptake limits. Repeatable. By default, the model's.
    constraint
        What random networks must keep besides their size: growth by default. Repeatable.
    least_growth
        The growth rate that counts as alive. By default, a tenth of the model's own.
    compare
        Also sample the looser ensembles, and add the media one by one.
    """
    _compare("metabolic", keywords(locals()), output, model, *universe, *medium)


@app.command(sort_key=2)
def genes(
    network: str,
    /,
    *,
    steady_states: Text = None,
    sheet: Text = None,
    keep_degrees: Annotated[bool, Parameter(group=MODEL)] = False,
    sampling: Sampling = USUAL,
    output: Output = SUMMARY,
) -> None:
    """Compare a gene network with random wirings that could have the same steady states.

    Parameters
    ----------
    network
        A Boolean network in a .bnet file.
    steady_states
        A table with a column of 0 and 1 for each gene. By default, the network's own.
    sheet
        The sheet of that table's workbook.
    keep_degrees
        Cross two edges at a time, so that every gene keeps its degrees. By default, move one.
    """
    _compare("genes", keywords(locals()), output, network, steady_states)


def _compare(kind: str, options: dict[str, Any], output: Output, *inputs: str | None) -> None:
    output.check(*inputs, also=(options["save"],))
    from collegium import ensembles

    with progress() as show:
        result = getattr(ensembles, kind)(progress=show, **options)
    wrote(options["save"])
    output.deliver(result)
