"""Find the table in a file as people save it: under titles, among blanks, above footnotes."""

import os
import re
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, TypeAlias, TypedDict, TypeVar, Unpack, cast

import numpy as np
from narwhals.typing import IntoFrame

from collegium import words
from collegium.arrays import Flags, Ints
from collegium.errors import InputError
from collegium.inputs import filters, grids
from collegium.inputs.files import File, FileSource, open_file
from collegium.inputs.grids import Grid
from collegium.inputs.tables import Table, matches, note

Source: TypeAlias = FileSource | IntoFrame
Names: TypeAlias = str | Sequence[str]
Some = TypeVar("Some")

HEADER_WITHIN = 100
# What a row below the table starts with. A remark could be a name, so it must stand alone.
FOOTNOTE = re.compile(
    r"(?i)(sources?|notes?|footnotes?|key)\s*\d*\s*:|((grand |sub-?)?totals?|mean|average):?$"
)
REMARK = re.compile(
    r"(?i)[*#©†‡]+ ?\w|```|(generated|exported|downloaded|printed|(last )?updated|end of) |page \d"
)


class TableOptions(TypedDict, total=False):
    sheet: str | None
    encoding: str | None
    decimal: str | None
    where: Names


def several(names: Names | None) -> list[str]:
    if names is None:
        return []
    return [str(name) for name in ([names] if np.isscalar(names) else names)]


def assignments(given: Mapping[str, object] | Names, flag: str, form: str) -> dict[str, str]:
    """From a mapping, or from texts such as `Ethics=72`. `form` shows their shape in an error."""
    texts = [f"{k}={v}" for k, v in given.items()] if isinstance(given, Mapping) else several(given)
    found: dict[str, str] = {}
    for text in texts:
        name, _, value = (part.strip() for part in text.rpartition("="))
        if not name or not value:
            raise InputError(f"{flag} {text!r} must be {form}.")
        if found.setdefault(name, value) != value:
            raise InputError(f"{flag} gives {name!r} two different values.")
    return found


def only(kind: type[Some], options: Mapping[str, object]) -> Some:
    """Those of the options that this typed dictionary has."""
    known = kind.__annotations__
    return cast(Some, {name: value for name, value in options.items() if name in known})


def require_known(options: Iterable[str], known: Iterable[str]) -> None:
    """A function that takes `**options` would otherwise ignore a mistyped one."""
    if unknown := set(options) - set(known):
        raise TypeError(f"unexpected keyword argument {min(unknown)!r}")


def fetch(source: Source, encoding: str | None) -> File | Any:
    """Read a path now, since standard input can be read only once. Frames pass through."""
    return open_file(source, encoding) if isinstance(source, str | os.PathLike | File) else source


def read_table(
    source: Source, wanted: Sequence[str] = (), **options: Unpack[TableOptions]
) -> Table:
    """The header is the row that best holds the `wanted` names or globs."""
    require_known(options, TableOptions.__optional_keys__)
    if options.get("decimal") not in (None, ".", ","):
        raise InputError(f"--decimal must be . or , and not {options['decimal']!r}.")
    conditions = [filters.parse(text) for text in several(options.get("where"))]
    wanted = [*wanted, *(condition.column for condition in conditions)]
    source = fetch(source, options.get("encoding"))
    if isinstance(source, File):
        grid, header = _locate(source.name, grids.from_file(source, options.get("sheet")), wanted)
        lines, path = np.arange(1, len(grid.cells) + 1), source.path
    else:
        grid, header = grids.from_frame(source), 0
        lines, path = np.arange(len(grid.cells)), None

    notes: list[str] = []
    body = _body(grid, header, lines, notes, has_footnotes=isinstance(source, File))
    if not body.any():
        raise InputError(f"{grid.name} has a header but no rows below it.")
    rows = np.cumsum((grid.widths > 0) & (np.arange(len(body)) > header), dtype=np.int64)
    table = Table(
        grid.name,
        list(grid.cells[header]),
        grid.cells[body],
        lines[body],
        rows[body],
        notes,
        grid.separator,
        options.get("decimal"),
        path,
        isinstance(source, File) and grids.is_workbook(source),
    )
    table.note("trimmed stray spaces in {}", grid.trimmed[body])
    for condition in conditions:
        table = filters.apply(table, condition)
    return table


def _locate(name: str, sheets: list[Grid], wanted: Sequence[str]) -> tuple[Grid, int]:
    found = [(grid, *_header(grid, wanted)) for grid in sheets if grid.filled.any()]
    if not found:
        raise InputError(f"{name} has no filled cells.")
    most = max(hits for _, _, hits in found)
    best = [(grid, header) for grid, header, hits in found if hits == most]
    best = [(grid, header) for grid, header in best if grid.filled[header].sum() > 1] or best
    if len(best) > 1:
        names = words.some([grid.name.removeprefix(f"{name}, ") for grid, _ in best], 8)
        raise InputError(
            f"{name} has several sheets that could be the table: {names}. "
            "Choose one with --sheet (or --items-sheet for the items)."
        )
    return best[0]


def _header(grid: Grid, wanted: Sequence[str]) -> tuple[int, int]:
    """The header's row, and how many of the wanted names it holds."""
    rows = np.flatnonzero(grid.filled.any(axis=1))[:HEADER_WITHIN]
    filled, reach = grid.filled[rows].sum(axis=1), _reach(grid.filled[rows])
    hits = np.array([sum(bool(matches(name, list(grid.cells[row]))) for name in wanted)
                     for row in rows])  # fmt: skip
    # A title may fit a glob too, and so may data, but a header spans the rows under it.
    spans = np.array([
        reach[k] >= np.median(reach[k:]) and 2 * filled[k] > filled[k:].max()
        for k in range(len(rows))
    ])  # fmt: skip
    spans[np.argmax(spans) + 1 :] &= hits[np.argmax(spans) + 1 :] > 0
    fit = 2 * hits * (spans | (filled > 1)) + spans
    best = int(fit.argmax())
    return int(rows[best]), int(hits[best])


def _reach(filled: Flags) -> Ints:
    """One past the last filled cell of each row."""
    return np.asarray((filled.shape[1] - filled[:, ::-1].argmax(axis=1)) * filled.any(axis=1))


def _body(grid: Grid, header: int, lines: Ints, notes: list[str], has_footnotes: bool) -> Flags:
    below, used = np.arange(len(lines)) > header, grid.filled.any(axis=1)
    body = below & used
    lead = int(grid.filled[header].argmax())
    echoes = body & (grid.cells[:, lead] == grid.cells[header, lead])
    echoes[echoes] = (grid.cells[echoes] == grid.cells[header]).all(axis=1)
    body &= ~echoes
    footnotes = _footnotes(grid, header, body) if has_footnotes else np.zeros_like(body)
    body &= ~footnotes
    # Qualtrics follows the header with each question's wording, and then its identifier.
    wording = np.zeros_like(body)
    for row in np.flatnonzero(body)[:2]:
        if any(text.startswith('{"ImportId"') for text in grid.cells[row]):
            wording[: row + 1] = body[: row + 1]
    body &= ~wording
    written = np.arange(len(lines)) <= np.flatnonzero(grid.widths).max(initial=0)
    for what, rows in (
        ("skipped {} above the header", used & (np.arange(len(lines)) < header)),
        ("left out {} with every cell empty", below & ~used & written),
        ("skipped {} repeating the header", echoes),
        ("skipped {} of question wording", wording),
        ("skipped {} of notes or totals below the table", footnotes),
    ):
        if rows.any():
            notes.append(note(grid.name, what, lines[rows]))

    spilled = body & (_reach(grid.filled) > grid.widths[header])
    if spilled.any():
        row = int(spilled.argmax())
        raise InputError(
            f"{grid.name}, row {lines[row]} has {grid.widths[row]} cells, but the header in row "
            f"{lines[header]} has {grid.widths[header]}. Name every column, and put quotation "
            f"marks around any value that holds {grid.separator!r}."
        )
    return body


def _footnotes(grid: Grid, header: int, body: Flags) -> Flags:
    """Rows at the end that read as prose or as a total, and not as one more value."""
    rows, found = np.flatnonzero(body), np.zeros_like(body)
    lead = int(grid.filled[header].argmax())
    tail = rows[1:][-HEADER_WITHIN:]
    counts = grid.filled[tail].sum(axis=1)
    texts = [str(grid.cells[row, grid.filled[row].argmax()]) for row in tail]
    last_full = rows[grid.filled[rows].sum(axis=1) > 1].max(initial=rows.min(initial=0))
    above = grid.cells[rows[rows <= last_full]]
    most_words = max((text.count(" ") + 1 for text in set(above[:5000, lead])), default=0)
    for row, count, text in reversed(list(zip(tail, counts, texts, strict=True))):
        apart = not body[last_full:row].all() and len(rows) > 0.6 * (rows[-1] - header)
        length = text.count(" ") + 1
        sentence = length > 2 * most_words + 1 and (length >= 8 or text.endswith("."))
        prose = sentence or (apart and length > max(most_words, 1)) or REMARK.match(text)
        if not (FOOTNOTE.match(text) or (count == 1 and prose)):
            break
        if (above[above[:, lead] != text] == text).any() or (above[:, lead] == text).sum() > 1:
            break
        found[row] = True
    return found
