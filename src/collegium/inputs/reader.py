"""The one reader of tables: from a file, workbook or data frame, with its options."""

import os
import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from collegium.arrays import Flags, Ints, Texts
from collegium.asking import AmbiguityError, Question
from collegium.errors import InputError, blaming, misused
from collegium.inputs import cells, filters, framing, grids
from collegium.inputs.files import File, Source, open_file, require_table
from collegium.inputs.framing import Header
from collegium.inputs.grids import CellGrid
from collegium.inputs.options import Rows, TableOptions
from collegium.inputs.tables import PLAIN, Table, distinct, matches, note
from collegium.options import Names, several
from collegium.words import Condition


def assignments(given: Mapping[str, object] | Names, option: str, form: str) -> dict[str, str]:
    """From a mapping, or from texts such as `Ethics=72`. `form` shows their shape in an error."""
    texts = [f"{k}={v}" for k, v in given.items()] if isinstance(given, Mapping) else several(given)
    found: dict[str, str] = {}
    for text in texts:
        name, _, value = (part.strip() for part in text.rpartition("="))
        if not name or not value:
            raise misused(option, f"{text!r} must be {form}.")
        if found.setdefault(name, value) != value:
            raise misused(option, f"gives {name!r} two different values.")
    return found


def fetch(source: Source, encoding: str | None) -> File | Any:
    """Read a path now, since standard input can be read only once. Frames pass through."""
    return open_file(source, encoding) if isinstance(source, str | os.PathLike | File) else source


def read_table(source: Source, wanted: Sequence[str] = (), options: TableOptions = PLAIN) -> Table:
    """The header is the row that best holds the `wanted` names and those in the options."""
    conditions = [filters.readings(text) for text in several(options.where)]
    wanted = [*options.columns(), *wanted, *(one.column for own in conditions for one in own)]
    source = fetch(source, options.encoding)
    if isinstance(source, File):
        table = _from_grid(*_locate(source, wanted, options), options, source)
    else:
        grid = grids.from_frame(source)
        table = _from_grid(grid, framing.header_in(grid, [0]), options, None)
    if table.columns[-1] == "conditions" and not table.cells[1:, -1].any():  # as we write it
        table = replace(table, columns=table.columns[:-1], cells=table.cells[:, :-1])
    _amend(table)
    with blaming("where"):
        return filters.apply(table, conditions)


def _locate(file: File, wanted: Sequence[str], options: TableOptions) -> tuple[CellGrid, Header]:
    require_table(file)
    sheets, found = grids.from_file(file, options.sheet, options.separator), []
    for grid in sheets:
        lines, usable = np.arange(len(grid.cells)) + 1, grid.filled.any(axis=1)
        if len(sheets) > 1 or options.sheet:
            grid = replace(grid, name=f"{file.name}, sheet {grid.sheet!r}")
        if options.header is not None:
            rows = np.flatnonzero(named_rows(options.header, grid.cells, lines) & usable)
            if 0 < len(rows) <= framing.MOST_HEADER_ROWS:
                found.append((grid, framing.header_in(grid, rows.tolist())))
        elif (usable := usable & ~named_rows(options.skip_rows, grid.cells, lines)).any():
            found.append((grid, framing.find_header(grid, wanted, usable)))
    if not found and options.header is not None:
        raise misused(
            "header",
            f"must be up to {framing.MOST_HEADER_ROWS} rows of {file.name} that are not empty.",
        )
    if not found:
        raise InputError(f"{file.name} has no filled cells.")
    hits = [framing.hits(wanted, header.names) for _, header in found]
    best = [one for one, count in zip(found, hits, strict=True) if count == max(hits)]
    best = [(grid, header) for grid, header in best if len(set(header.names) - {""}) > 1] or best
    if len(best) > 1:
        readings = {f"it is {grid.sheet!r}": {"sheet": grid.sheet} for grid, _ in best}
        cause = f"{file.name} has several sheets that could be the table."
        raise AmbiguityError([Question(cause, readings)])
    return best[0]


def _from_grid(grid: CellGrid, header: Header, options: TableOptions, file: File | None) -> Table:
    """Every row is in the table or in a note."""
    place, top = np.arange(len(grid.cells)), header.rows[-1]
    lines, used = place + (file is not None), grid.filled.any(axis=1)
    kept, skipped = (
        _chosen(grid, lines, name, getattr(options, name)) for name in ("keep_rows", "skip_rows")
    )
    body, left = used & (place > top) & ~skipped, {}

    def leave(what: str, rows: Flags) -> Flags:
        left[what] = rows = rows & ~kept
        body[rows] = False
        return rows

    title = leave("skipped {} above the header", used & (place < header.rows[0]))
    written = place <= np.flatnonzero(grid.widths).max(initial=0)
    leave("left out {} with every cell empty", ~used & (place > top) & written)
    framing.reorder(grid, header, body)
    for row, column in grid.dittos:
        grid.cells[row, column] = grid.cells[row - 1, column] if row > top + 1 else ""
    leave("skipped {} repeating the header", framing.echoes(grid, header, body))
    units = leave("took {} as more of the header", framing.subheadings(grid, header, body))
    apart, prose = framing.footnotes(grid, header, body) if file else np.zeros((2, len(body)), bool)
    # Where the first column holds choices, one text alone may be a short list.
    lists = [k for name, by in options.columns().items() if by == "choices"
             for k in matches(name, header.names)]  # fmt: skip
    doubtful = prose & ~kept & grid.filled[:, lists].any(axis=1) & (grid.filled.sum(axis=1) == 1)
    remarks = leave("skipped {} of notes below the table", apart | (prose & ~doubtful))
    framing.require_named(grid, header, body, lines)
    if not body.any():
        raise InputError(f"{grid.name} has a header but no rows below it.")

    notes = list(file.notes) if file else []
    notes += [note(grid.name, what, lines[rows]) for what, rows in left.items() if rows.any()]
    if len(asked := lines[skipped & used & (place > top)]):
        notes.append(Condition(note(grid.name, "left out {}, as asked", asked)))
    first, last = np.flatnonzero(body)[[0, -1]]
    table = Table(
        grid.name,
        header.names,
        grid.cells[slice(first, last + 1) if body[first:last].all() else body],  # no copy if it can
        lines[body],
        np.cumsum((grid.widths > 0) & (place > top), dtype=np.int64)[body],
        notes,
        file.path if file else None,
        options,
        grid.separator,
        units=[
            " ".join(text for text in texts if text[:1] != "{")
            for texts in grid.cells[[*header.rows[:-1], *place[units]]].T
        ],
        remarks=" ".join(grid.cells[title | remarks].ravel()).strip(),
        errors=grid.errors,
        vouched=lines[kept],
        blank_lines=lines[~used],
    )
    table.note("trimmed stray spaces in {}", grid.trimmed[body])
    table.note(
        "took a ditto mark as the cell above in {}",
        np.isin(place[body], [row for row, _ in grid.dittos]),
    )
    table.state("used {} that the sheet hides", np.isin(place[body], grid.hidden))
    table.ask_rows(doubtful[body], "may be a note below the table", "a note", "a list")
    return table


def _chosen(grid: CellGrid, lines: Ints, option: str, given: Rows) -> Flags:
    found = np.zeros(len(lines), bool)
    for text in several(given):
        if not (rows := named_rows(text, grid.cells, lines)).any():
            raise misused(option, f"{text!r} is no row of {grid.name}, and no name in one.")
        found |= rows
    return found


def named_rows(given: Rows, texts: Texts, lines: Ints) -> Flags:
    """By numbers such as `7,10-12`, or by the text of any of their cells."""
    found = np.zeros(len(lines), bool)
    for text in several(given):
        if re.fullmatch(r"\d{1,9}(-\d{1,9})?(, ?\d{1,9}(-\d{1,9})?)*", text):
            for first, last in re.findall(r"(\d+)-?(\d*)", text):
                found[slice(*np.searchsorted(lines, [int(first), int(last or first) + 1]))] = True
        else:
            found |= _holding(text, texts).any(axis=1)
    return found


def _holding(value: str, texts: Texts) -> Flags:
    codes, found = distinct(texts)
    return np.array([cells.key(text) == cells.key(value) for text in found], bool)[codes]


def _amend(table: Table) -> None:
    """Fill down and empty the cells that the options name."""
    for column in table.among(table.options.fill_down):
        filled = table.cells[:, column] != ""
        above = np.maximum.accumulate(np.arange(len(filled)) * filled)
        table.cells[:, column] = table.cells[above, column]
    for text in several(table.options.missing):
        name, _, value = text.rpartition("=")
        columns = table.among(name) if name else []
        columns, value = (columns, value) if columns else (list(range(len(table.columns))), text)
        found = _holding(value, table.cells[:, columns])
        table.cells[:, columns] = np.where(found, "", table.cells[:, columns])
        table.state(f"took {value!r} as missing in {{}}", np.flatnonzero(found.any(axis=1)))


def for_another(options: TableOptions, sheet: str | None = None) -> TableOptions:
    """The options that hold for a second table too, such as that of the items."""
    shared = (
        "decimal",
        "encoding",
        "missing",
        "not_missing",
        "labels",
        "numbers",
        "case",
        "fill_down",
    )
    return TableOptions(sheet=sheet, **{name: getattr(options, name) for name in shared})
