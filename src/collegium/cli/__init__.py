"""The command line: parse, call the public function, show the result."""

import atexit
import errno
import gc
import importlib
import io
import os
import sys
from collections.abc import Sequence
from functools import cache
from importlib.metadata import version

from cyclopts import App, CycloptsError, Parameter

from collegium.cli import demo, rules
from collegium.cli.commands import Keywords, command, offered, verb_command
from collegium.errors import CollegiumError
from collegium.options import Options
from collegium.web.options import ServeOptions
from collegium.words import printable

# Each question's package, with the heading of its commands if they share a first word.
QUESTIONS = {
    "league": None,
    "preferences": "What do applicants want? Find their families, and predict their choices.",
    "admissions": "Who gets in? Run the match, and forecast cut-offs and chances.",
    "grades": "What degree class will I get? Forecast it under any rules.",
    "decisions": None,
    "ensembles": "Is a pattern more than its constraints force?",
}


def verbs(question: str) -> list[type[Options]]:
    declared = vars(importlib.import_module(f"collegium.{question}.options")).values()
    return [one for one in declared if isinstance(one, type) and vars(one).get("command")]


def _serve(given: Keywords) -> None:
    from collegium.web.server import serve

    serve(ServeOptions(**given))


@cache
def application(first_word: str = "") -> App:
    """With every command, or to save time, only those of the question with this first word."""
    app = App(
        name="collegium",
        help="Answers with honest uncertainty from education's tables.",
        version=lambda: version("collegium"),
        default_parameter=Parameter(
            negative=(), json_list=False, json_dict=False, show_default=False
        ),
        result_action="return_none",
        suppress_keyboard_interrupt=False,
    )
    for question in [first_word] if first_word in QUESTIONS else QUESTIONS:
        parent, heading = app, QUESTIONS[question]
        if heading:
            app.command(parent := App(name=verbs(question)[0].command.split()[0], help=heading))
        for place, declared in enumerate(verbs(question)):
            name = declared.command.split()[-1]
            parent.command(verb_command(declared), name=name, sort_key=place if heading else None)
        if question == "grades":
            parent.command(rules.rules)
    app.command(command(offered(ServeOptions), ServeOptions.__doc__, _serve), name="serve")
    app.command(demo.demo)
    return app


def main(arguments: Sequence[str] | None = None) -> None:
    # Idle OpenBLAS threads spin for a tenth of a second by default, which wastes a core.
    os.environ.setdefault("OPENBLAS_THREAD_TIMEOUT", "18")
    # Imports make a million objects that never die, and each collection would visit them all.
    gc.set_threshold(200_000)
    atexit.register(gc.freeze)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")  # a terminal may lack some of the user's letters
    try:
        arguments = sys.argv[1:] if arguments is None else arguments
        application(*arguments[:1])(arguments, exit_on_error=False, print_error=False)
        print(end="", flush=True)  # so that a failure to write is met here, and not on the way out
    except (CollegiumError, CycloptsError) as error:
        print(f"Error: {printable(str(error))}", file=sys.stderr)
        sys.exit(2)
    except KeyboardInterrupt:
        print("Stopped.", file=sys.stderr)
        sys.exit(130)
    except BrokenPipeError:  # as after `| head`
        _discard_output()
        sys.exit(141)
    except OSError as error:
        # Named files report their own failures, so a full disk here is under standard output.
        if error.errno not in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
            raise
        _discard_output()
        target = error.filename or "to standard output"
        print(f"Error: Cannot write {target}: {error.strerror}.", file=sys.stderr)
        sys.exit(2)


def _discard_output() -> None:
    """Or Python would fail again on its last flush."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
