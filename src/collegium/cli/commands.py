"""A command, built from a verb's declared options."""

import json
import sys
from collections.abc import Callable, Mapping
from inspect import Parameter as Slot
from inspect import Signature
from typing import TYPE_CHECKING, Annotated, Any, Literal

from cyclopts import Group, Parameter

from collegium import words
from collegium.asking import AmbiguityError
from collegium.cli.options import OutputOptions
from collegium.cli.progress import showing_progress
from collegium.mentions import spelled
from collegium.options import Option, Options
from collegium.verbs import check_outputs, function_of

if TYPE_CHECKING:
    from collegium.report.result import Result

Keywords = dict[str, Any]


def offered(declared: type[Options]) -> list[Option]:
    return [one for one in declared.declared() if one.kind != "function"]


def is_argument(one: Option) -> bool:
    """A bare number would not say what it is, so that is always a flag."""
    return one.positional and one.kind != "number"


def flags(one: Option) -> list[str]:
    return list(one.flags) or [words.flags({one.name: None})]


def metavar(one: Option) -> str:
    return one.form or one.kind.removesuffix("s").replace("output", "file").upper()


def verb_command(declared: type[Options]) -> Callable[..., None]:
    def run(given: Keywords) -> None:
        output = OutputOptions(out=given.pop("out", None), json=given.pop("json", False))
        options = declared(**given)
        check_outputs(options, output)
        try:
            with showing_progress() as show:
                watched = {one.name: show for one in declared.declared() if one.kind == "function"}
                result = function_of(declared)(**given, **watched)
        except AmbiguityError as error:
            if output.json:
                print(json.dumps(error.to_dict()))
            raise
        for _, path in options.values_of("output"):
            print(f"Wrote {path}", file=sys.stderr)
        _deliver(result, output)

    return command([*offered(declared), *offered(OutputOptions)], declared.__doc__, run)


def command(
    options: list[Option], about: str | None, run: Callable[[Keywords], None]
) -> Callable[..., None]:
    """A function with the signature that cyclopts should parse."""
    groups = {one.group: Group(one.group, sort_key=one.place[1]) for one in options}
    slots = [_slot(one, groups[one.group]) for one in options]
    signature = Signature(sorted(slots, key=lambda slot: slot.kind))
    renamed = {one.name: flags(one)[0].removeprefix("--") for one in options}

    def as_flags(mentioned: Mapping[str, object]) -> str:
        return words.flags({renamed.get(name, name): value for name, value in mentioned.items()})

    def parsed(*arguments: Any, **keywords: Any) -> None:
        with spelled(as_flags):
            run(dict(signature.bind(*arguments, **keywords).arguments))

    parsed.__doc__, vars(parsed)["__signature__"] = about, signature
    parsed.__annotations__ = {slot.name: slot.annotation for slot in slots}
    return parsed


def _slot(one: Option, group: Group) -> Slot:
    value: Any = {"flag": bool, "number": int if one.whole else float}.get(one.kind, str)
    value = Literal[tuple(one.menu)] if one.menu else value
    text = one.description + " Repeatable." * one.several
    about = Parameter(flags(one), help=text, group=group, metavar=metavar(one), show_choices=False)
    if is_argument(one):
        piped = " Or - for standard input." * (one.kind == "file" and one.name != "fit")
        about = Parameter(one.name.upper(), help=one.description + piped)
    if is_argument(one) and one.several:
        return Slot(one.name, Slot.VAR_POSITIONAL, annotation=Annotated[value, about])
    value = tuple[value, ...] if one.several else value if one.required else value | None
    default = Slot.empty if one.required else () if one.several else None
    kind = Slot.POSITIONAL_ONLY if is_argument(one) else Slot.KEYWORD_ONLY
    return Slot(one.name, kind, default=default, annotation=Annotated[value, about])


def _deliver(result: "Result", output: OutputOptions) -> None:
    from collegium.report import formats

    for path in output.out:
        with showing_progress("Writing"):
            result.save(path)
        print(f"Wrote {path}", file=sys.stderr)
    if output.json:
        sys.stdout.buffer.write(formats.as_json(result))
        sys.stdout.flush()
    else:
        from rich.console import Console

        from collegium.report import terminal

        console = Console(width=None if sys.stdout.isatty() else 120)
        terminal.show(result, console, "write all with --out FILE.csv")
