"""Flags and behaviour that all commands share."""

import sys
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, is_dataclass
from typing import TYPE_CHECKING, Annotated, Any, Literal

from cyclopts import Group, Parameter

from collegium.report.files import check_output, check_outputs

if TYPE_CHECKING:
    from collegium.report.result import Result

INPUT, MODEL, OUTPUT = (Group.create_ordered(name) for name in ("Input", "Model", "Output"))
QUIET_SECONDS = 10

Seed = Annotated[int, Parameter(group=MODEL, help="The same seed gives the same result.")]
Workers = Annotated[int | None, Parameter(group=MODEL, help="Cores to use. By default, all.")]
Scheduler = Annotated[
    str | None,
    Parameter(group=MODEL, help="Run the chains on the Dask cluster at tcp://HOST:PORT."),
]
Resume = Annotated[
    bool, Parameter(group=OUTPUT, help="Go on from the checkpoint of a stopped --save.")
]


@Parameter(name="*", group=INPUT)
@dataclass(frozen=True, kw_only=True)
class TableFlags:
    where: tuple[str, ...] = ()
    """Keep rows where COLUMN=A, COLUMN=A|B or COLUMN!=A, or compare numbers. Repeatable."""
    sheet: str | None = None
    """The sheet of a workbook."""
    encoding: str | None = None
    """For text that is not UTF-8, UTF-16 or Windows-1252."""
    decimal: Literal[".", ","] | None = None
    """The decimal mark, where the file leaves it in doubt."""


@Parameter(name="*", group=OUTPUT)
@dataclass(frozen=True, kw_only=True)
class Output:
    out: tuple[str, ...] = ()
    """Write a .html, .csv, .xlsx, .json, .svg, .png or .pdf file. Repeatable."""
    json: bool = False
    """Print the whole result as JSON, and nothing else."""

    def check(self, *inputs: str | None, also: tuple[str | None, ...] = ()) -> None:
        """`also` names the command's other outputs."""
        from collegium.report.formats import WRITERS

        sources, others = list(filter(None, inputs)), list(filter(None, also))
        check_outputs([*self.out, *others])
        for path in self.out:
            check_output(path, sources, WRITERS)
        for path in others:
            check_output(path, sources)

    def deliver(self, result: "Result") -> None:
        from rich.console import Console

        from collegium.report import formats, terminal

        for path in self.out:
            with progress("Writing"):
                result.save(path)
            wrote(path)
        if self.json:
            sys.stdout.buffer.write(formats.as_json(result))
            sys.stdout.flush()
        else:
            terminal.show(result, Console(width=None if sys.stdout.isatty() else 120))


def keywords(parameters: Mapping[str, Any], *others: str) -> dict[str, Any]:
    """A command's `locals()` as its function's keywords, less `output` and these `others`."""
    found: dict[str, Any] = {}
    for name, value in parameters.items():
        if name not in ("output", *others):
            found |= vars(value) if is_dataclass(value) else {name: value}
    return found


def wrote(path: str | None) -> None:
    if path:
        print(f"Wrote {path}", file=sys.stderr)


@contextmanager
def progress(first: str = "Reading") -> Iterator[Callable[[str, int, int], None]]:
    """A bar on a terminal, and otherwise a line now and then, on standard error."""
    if sys.stderr.isatty():
        from rich.console import Console
        from rich.progress import Progress, TimeElapsedColumn

        columns = (*Progress.get_default_columns()[:2], TimeElapsedColumn())
        with Progress(*columns, console=Console(stderr=True), transient=True) as bar:
            job = bar.add_task(first, total=None)
            yield lambda task, done, total: bar.update(
                job, description=task, completed=done, total=total
            )
        return
    last = time.monotonic()

    def line(task: str, done: int, total: int) -> None:
        nonlocal last
        if time.monotonic() - last > QUIET_SECONDS:
            last = time.monotonic()
            steps = f": {done:,} of at most {total:,}" if total > 1 else ""
            print(task + steps, file=sys.stderr)

    yield line
