"""Counts and lists in plain English, for notes, errors and reports."""

import re
import shlex
from collections.abc import Mapping, Sequence
from itertools import groupby


def count(number: int, noun: str, plural: str | None = None) -> str:
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"


def some(values: Sequence[object], most: int = 3) -> str:
    """The first few values, and how many more there are."""
    shown = ", ".join(str(value) for value in values[:most])
    return shown if len(values) <= most else f"{shown} and {len(values) - most:,} more"


def quote(text: str, most: int = 60) -> str:
    return repr(shorten(text, most))


def shorten(text: str, most: int) -> str:
    return text if len(text) <= most else text[: most - 1].rstrip() + "…"


def flags(options: Mapping[str, object]) -> str:
    """Keyword arguments as they would be typed in a shell. None gives the flag alone."""
    typed = []
    for name, given in options.items():
        flag = "--" + name.replace("_", "-")
        for value in given if isinstance(given, list) else [given]:
            text = str(value)
            typed += (
                [flag]
                if value is True or value is None
                else [f"{flag}={text}"]
                if text[:1] == "-"
                else [flag, text]
            )
    return shlex.join(typed)


def printable(text: str) -> str:
    """Text that a terminal will not take for control codes."""
    return re.sub(r"[\x00-\x09\x0b-\x1f\x7f-\x9f]", "\ufffd", text)


def figure(value: float, spec: str = ",.4g") -> str:
    """As `format` gives it, but with a large number in full: 1,250,000 and not 1.25e+06."""
    text = format(value, spec)
    return f"{value:,.0f}" if "e+" in text and abs(value) < 1e15 else text


def percent(chance: float, decimals: int = 0) -> str:
    """Never 0% or 100%, which would claim certainty."""
    least = 10.0 ** -(decimals + 2)
    if least / 2 < chance < 1 - least / 2:
        return f"{chance:.{decimals}%}"
    return f"<{least:.{decimals}%}" if chance < 0.5 else f">{1 - least:.{decimals}%}"


class Condition(str):
    """A note that changes what the answer is about, such as rows left out or evidence given. A
    result repeats it in its findings, and in every form that it is saved in."""


def ranges(numbers: Sequence[int]) -> str:
    """Rising numbers as `2-4,7`."""
    runs = ([n for _, n in run] for _, run in groupby(enumerate(numbers), lambda at: at[1] - at[0]))
    return ",".join(str(run[0]) + f"-{run[-1]}" * (len(run) > 1) for run in runs)
