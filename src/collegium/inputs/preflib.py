"""PrefLib's ordinal formats (soc, soi, toc, toi), with the current or the older header."""

import re
from typing import NamedTuple

import numpy as np

from collegium import words
from collegium.arrays import Ints
from collegium.errors import InputError
from collegium.inputs.files import File, require_size
from collegium.inputs.items import MOST_READ, Items, require_few
from collegium.inputs.workbooks import is_workbook

MOST_BYTES = 50_000_000
ORDERS = ("soc", "soi", "toc", "toi")
OTHER_TYPES = {
    "cat": "categories",
    "wmd": "weighted matching data",
    "tog": "a tournament graph",
    "mjg": "a majority graph",
    "wmg": "a weighted majority graph",
    "pwg": "a pairwise graph",
}
_TYPES = "|".join([*ORDERS, *OTHER_TYPES])
_EXTENSION = re.compile(rf"(?i)\.({_TYPES})(\.gz)?$")
_WHOLE = r"[0-9]{1,15}"
_PLACE = rf"(?:{_WHOLE}|\{{(?:{_WHOLE}(?:,{_WHOLE})*+)?\}})"
_ORDER = re.compile(rf"({_WHOLE})(?:[:,]({_PLACE}(?:,{_PLACE})*+)?)?,*")


class Ballots(NamedTuple):
    items: Items
    counts: Ints  # [order] voters who gave it
    lines: Ints  # [order]
    mentions: Ints  # [mention, (order, rank, item)]
    notes: list[str]


def is_preflib(file: File) -> bool:
    header = rf"^#\s*(NUMBER ALTERNATIVES\s*:|DATA TYPE\s*:\s*({_TYPES})\b)|\A\s*\d+\s+[01],\s*\D"
    start = "" if is_workbook(file) else file.start[:5000].replace("\r", "\n")
    return bool(_EXTENSION.search(file.name) or re.search(f"(?im){header}", start))


def read_preflib(file: File) -> Ballots:
    require_size(file.name, len(file.data), MOST_BYTES)
    numbered = enumerate(re.split(r"\r\n?|\n", file.text), 1)
    lines = [(number, " ".join(line.split())) for number, line in numbered if line.strip()]
    if not lines:
        raise InputError(f"{file.name} is empty.")
    _require_orders(file.name, _fields(lines))
    header = _current_header if lines[0][1].startswith("#") else _older_header
    names, voters, body = header(file.name, lines)
    index = {code: k for k, code in enumerate(names)}

    counts: list[int] = []
    mentions = []
    for number, line in body:
        order = _ORDER.fullmatch(re.sub(r"\s+(?!\d)|(?<!\d)\s+", "", line))
        if order is None:
            raise _error(file.name, number, line, "is not an order such as '12: 3,1,{2,4}'.")
        for rank, place in enumerate(re.findall(r"\{[^}]*\}|\d+", order[2] or ""), 1):
            for code in map(int, re.findall(r"\d+", place)):
                if code not in index:
                    problem = f"names item {code}, which the header does not declare."
                    raise _error(file.name, number, line, problem)
                mentions.append((len(counts), rank, index[code]))
        counts.append(int(order[1]))
    if not mentions:
        raise InputError(f"{file.name} has no orders below its header.")

    notes = file.notes
    if voters not in (None, sum(counts)):
        notes.append(
            f"{file.name}: the header declares {voters:,} voters, but the orders add up to "
            f"{sum(counts):,}. Check that the file is complete."
        )
    codes = [str(code) for code in names]
    items = Items(file.name, codes, [name or str(code) for code, name in names.items()])
    numbers = np.array([number for number, _ in body])
    return Ballots(items, np.array(counts), numbers, np.array(mentions), notes)


Lines = list[tuple[int, str]]
Header = tuple[dict[int, str], int | None, Lines]


def _fields(lines: Lines) -> dict[str, str]:
    pairs = (line.lstrip("#").partition(":") for _, line in lines if line.startswith("#"))
    return {" ".join(key.upper().split()): value.strip() for key, _, value in pairs}


def _require_orders(name: str, fields: dict[str, str]) -> None:
    """Edges and categories are written much like orders, so only the file's type can tell."""
    extensions = map(_EXTENSION.search, [fields.get("FILE NAME", ""), name])
    types = [fields.get("DATA TYPE", ""), *(found[1] for found in extensions if found)]
    kind = next(filter(None, types), ORDERS[0]).lower().strip(" .,;")
    if kind not in ORDERS:
        raise InputError(
            f"{name} holds {OTHER_TYPES.get(kind, 'other data')} (PrefLib's type "
            f"{words.quote(kind)}), and not ranked lists. Use a soc, soi, toc or toi file."
        )


def _current_header(name: str, lines: Lines) -> Header:
    fields = _fields(lines)
    size, voters = (
        int(fields[key]) if re.fullmatch(_WHOLE, fields.get(key, "")) else None
        for key in ("NUMBER ALTERNATIVES", "NUMBER VOTERS")
    )
    names = {
        int(found[1]): value
        for key, value in fields.items()
        if (found := re.fullmatch(rf"ALTERNATIVE NAME ({_WHOLE})", key))
    }
    if size is None and not names:
        raise InputError(f"{name} lacks the header line '# NUMBER ALTERNATIVES: n'. Add it.")
    if size is not None and len(names) < size:
        require_few(name, size, MOST_READ)
        first = 0 if 0 in names else 1
        names = dict.fromkeys(range(first, first + size), "") | names
    return names, voters, [(number, line) for number, line in lines if not line.startswith("#")]


def _older_header(name: str, lines: Lines) -> Header:
    if not re.fullmatch(_WHOLE, lines[0][1]):
        raise _error(name, *lines[0], "is neither a '#' header line nor the number of items.")
    size = int(lines[0][1])
    if len(lines) < size + 2:
        raise InputError(f"{name} ends inside its header, which declares {size:,} items.")
    names = {}
    for number, line in lines[1 : size + 1]:
        code, _, label = (part.strip() for part in line.partition(","))
        if not re.fullmatch(_WHOLE, code) or int(code) in names:
            raise _error(name, number, line, "is not a new item such as '1,Economics'.")
        names[int(code)] = label
    totals = re.fullmatch(rf"{_WHOLE}\s*,\s*({_WHOLE})\s*,\s*{_WHOLE}", lines[size + 1][1])
    if totals is None:
        raise _error(name, *lines[size + 1], "is not the line of three totals.")
    return names, int(totals[1]), lines[size + 2 :]


def _error(name: str, number: int, line: str, problem: str) -> InputError:
    return InputError(f"{name}, row {number}: {words.quote(line)} {problem}")
