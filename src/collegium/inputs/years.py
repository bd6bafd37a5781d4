"""Years as publishers lay them out: in the names of columns, of sheets or of files."""

import glob
import os
import re
from collections.abc import Sequence
from dataclasses import replace
from itertools import product
from pathlib import Path

import numpy as np

from collegium import words
from collegium.errors import InputError, LimitError, blaming
from collegium.inputs import filters, grids
from collegium.inputs.files import File, Source
from collegium.inputs.keys import MOST_YEARS
from collegium.inputs.options import TableOptions
from collegium.inputs.reader import fetch, read_table
from collegium.inputs.tables import YEAR, YEARS, Table, column_key
from collegium.options import several
from collegium.words import Condition

_LABEL = r"((?:19|20)\d{4}|\d{4}(?: ?[-–/ ] ?(?:\d{4}|\d\d))?|\d\d(?: ?[-–/ ] ?\d\d)?)"

Years = dict[str, Table]  # by label. Each has the templates for the names of its columns


def are_spread(source: Source, options: TableOptions) -> bool:
    path = os.fspath(source) if isinstance(source, str | os.PathLike) else ""
    return any(YEAR in name for name in (path, str(options.sheet), *options.columns()))


def read_years(source: Source, options: TableOptions) -> Years:
    # A filter that names a year's column must wait for that column to get its name.
    dated = [filters.readings(text) for text in several(options.where) if YEAR in text]
    where = [text for text in several(options.where) if YEAR not in text]
    names = [*options.columns(), *(own[0].column for own in dated)]
    templates = list(dict.fromkeys(name for name in names if YEAR in name))
    wanted, found, notes = [name.replace(YEAR, "*") for name in templates], Years(), list[str]()
    for in_file, file in _files(source, options.encoding, notes):
        for in_sheet, sheet in _sheets(file, options.sheet, notes):
            table = read_table(file, wanted, replace(options, sheet=sheet, where=where))
            table.notes.extend(notes)
            parts = _by_column(table, templates) if templates else {"": table}
            for in_column, part in parts.items():
                label = in_column if len(parts) > 1 else in_sheet or in_file or in_column
                if label in found:
                    raise InputError(f"{found[label].name} and {part.name} both hold {label}.")
                with blaming("where"):
                    found[label] = filters.apply(part, dated)
    return found


def stacked(years: Years) -> Table:
    """One table, with the columns that all years have and a last one, YEARS, of their labels."""
    first, *_ = parts = list(years.values())
    places = [
        {column_key(name): k for k, name in reversed(list(enumerate(one.columns)))} for one in parts
    ]
    common = [key for key in reversed(places[0]) if key and all(key in own for own in places)]
    for table, wanted in product(parts, first.named):
        table.find_all(wanted)  # so that an error names the year that lacks it
    blocks = [
        np.column_stack(
            [one.cells[:, [own[key] for key in common]], np.full(len(one.cells), label, object)]
        )
        for (label, one), own in zip(years.items(), places, strict=True)
    ]
    kept, label = [places[0][key] for key in common], next(iter(years))
    is_filtered = any(one.unfiltered for one in parts)
    return replace(
        first,
        name=first.name.replace(label, YEAR) if parts[-1].name != first.name else first.name,
        columns=[*(first.columns[k] for k in kept), YEARS],
        cells=np.vstack(blocks),
        lines=np.concatenate([one.lines for one in parts]),
        rows=np.concatenate([one.rows for one in parts]),
        notes=list(dict.fromkeys(note for one in parts for note in one.notes)),
        units=[first.units[k] for k in kept] if len(first.units) else (),
        unfiltered=stacked({k: one.unfiltered or one for k, one in years.items()})
        if is_filtered
        else None,
        peers=None,
    )


def _labels(
    template: str, names: Sequence[str], what: str, option: str | None, notes: list[str]
) -> dict[str, int]:
    """The year in each name that fits, with that name's place. A * fits any text."""
    start, *rest = (
        re.escape(part).replace(r"\*", ".*") for part in column_key(template).split(YEAR)
    )
    exact, near = (re.compile(start + _LABEL + more + r"\1".join(rest)) for more in ("", r"\D.*"))
    found: dict[str, int] = {}
    for k, name in enumerate(names):
        if (fit := exact.fullmatch(column_key(name))) and found.setdefault(
            fit[1].replace(" ", "-"), k
        ) != k:
            raise InputError(f"{template!r} fits two {what} for {fit[1]}. Rename one.", option)
    if not found:
        others = f" There are: {words.some([name for name in names if name], 12)}." * bool(names)
        raise InputError(
            f"{template!r} fits no {what}, with a year such as 2024 or 2023-24.{others}", option
        )
    if len(found) > MOST_YEARS:
        raise LimitError(f"{template!r} fits over {MOST_YEARS} {what}, the limit of years.", option)
    rest = [name for k, name in enumerate(names) if k not in found.values()]
    fits = ((name, near.fullmatch(column_key(name))) for name in rest)
    if missed := [
        repr(name) for name, fit in fits if fit and fit[1].replace(" ", "-") not in found
    ]:
        remedy = f"To take them in, write {YEAR}*."
        notes.append(
            Condition(
                f"Left out {what} that nearly fit {template!r}: {words.some(missed)}. {remedy}"
            )
        )
    return found


def _files(source: Source, encoding: str | None, notes: list[str]) -> list[tuple[str, Source]]:
    if not (isinstance(source, str | os.PathLike) and YEAR in os.fspath(source)):
        return [("", fetch(source, encoding))]
    template = str(Path(source).expanduser())
    pattern = re.sub(r"\*+", "*", glob.escape(template).replace("[*]", "*").replace(YEAR, "*"))
    paths = sorted(glob.glob(pattern))  # noqa: PTH207 (any part of the path may hold the year)
    found = _labels(template, paths, "files", None, notes)
    return [(label, fetch(paths[k], encoding)) for label, k in found.items()]


def _sheets(file: Source, sheet: str | None, notes: list[str]) -> list[tuple[str, str | None]]:
    if sheet is None or YEAR not in sheet or not isinstance(file, File):
        return [("", sheet)]
    names = [grid.sheet for grid in grids.from_file(file, None)]
    return [
        (label, names[k]) for label, k in _labels(sheet, names, "sheets", "sheet", notes).items()
    ]


def _by_column(table: Table, templates: Sequence[str]) -> Years:
    what = f"columns of {table.name}"
    found = {
        one: _labels(one, table.columns, what, table.named.get(one), table.notes)
        for one in templates
    }
    labels = list(dict.fromkeys(label for own in found.values() for label in own))
    for template, own in found.items():
        if absent := [label for label in labels if label not in own]:
            name = template.replace(YEAR, absent[0])
            raise InputError(
                f"{table.name} has no column {name!r}, though it has others for that year. Add "
                "it, empty if need be.",
                table.named.get(template),
            )
    dated = {k for own in found.values() for k in own.values()}

    def renamed(table: Table, label: str) -> Table:
        names = ["" if k in dated else name for k, name in enumerate(table.columns)]
        for template, own in found.items():
            names[own[label]] = template
        unfiltered, peers = (one and renamed(one, label) for one in (table.unfiltered, table.peers))
        return replace(table, columns=names, unfiltered=unfiltered, peers=peers)

    return {label: renamed(table, label) for label in labels}


def without_year(text: str) -> str:
    return (
        " ".join(text.replace(YEAR, "").replace("*", "").split()).strip("_")
        if YEAR in text
        else text
    )
