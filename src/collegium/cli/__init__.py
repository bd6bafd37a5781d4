"""The command line: parse, call the public function, show the result."""

import io
import os
import sys
from collections.abc import Sequence
from importlib.metadata import version

from cyclopts import App, CycloptsError, Parameter

from collegium.cli import decisions, demo, ensembles, grades, league, preferences, serve
from collegium.errors import CollegiumError
from collegium.words import printable

app = App(
    name="collegium",
    help="Answers with honest uncertainty from education's tables.",
    version=lambda: version("collegium"),
    default_parameter=Parameter(negative=(), json_list=False, json_dict=False, show_default=False),
    result_action="return_none",
    suppress_keyboard_interrupt=False,
)
app.command(league.league)
app.command(preferences.app)
app.command(grades.app)
app.command(decisions.decide)
app.command(decisions.infer)
app.command(ensembles.app)
app.command(serve.serve)
app.command(demo.demo)


def main(arguments: Sequence[str] | None = None) -> None:
    # Idle OpenBLAS threads spin for a tenth of a second by default, which wastes a core.
    os.environ.setdefault("OPENBLAS_THREAD_TIMEOUT", "18")
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")  # a terminal may lack some of the user's letters
    try:
        app(arguments, exit_on_error=False, print_error=False)
    except (CollegiumError, CycloptsError) as error:
        print(f"Error: {printable(str(error))}", file=sys.stderr)
        sys.exit(2)
    except KeyboardInterrupt:
        print("Stopped.", file=sys.stderr)
        sys.exit(130)
    except BrokenPipeError:  # as after `| head`; this stops Python failing again on its last flush
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        sys.exit(141)
