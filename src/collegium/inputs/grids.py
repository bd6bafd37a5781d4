"""Delimited text, workbooks and data frames, each as a grid of text cells."""

import csv
import io
import itertools
import re
import struct
from array import array
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from operator import itemgetter
from typing import Any

import numpy as np
import pandas as pd

from collegium.arrays import Flags, Ints, Texts
from collegium.errors import InputError, LimitError, misused, wrong_type
from collegium.inputs import workbooks
from collegium.inputs.files import File
from collegium.inputs.workbooks import MOST_CELLS, as_text, is_workbook

MOST_ROWS, MOST_COLUMNS = 12_000_000, 16_384
DITTOS = ['"', "〃", "”", "''"]
SEPARATORS = ",;\t|"
BATCH = 200  # rows at a time: enough to hide Python's overhead, and few enough to stay in cache

Batch = Sequence[Sequence[str]]


@dataclass(frozen=True)
class CellGrid:
    name: str
    cells: Texts  # [row, column], trimmed; "" where empty
    filled: Flags  # [row, column]
    widths: Ints  # [row] cells as written: 0 for a line with nothing on it
    trimmed: Flags  # [row] whether a cell had stray spaces
    separator: str = ","
    dittos: Ints | tuple[()] = ()  # [cell, (row, column)]
    sheet: str = ""
    hidden: Sequence[int] = ()  # rows
    errors: Collection[str] = ()  # the texts of a workbook's error cells


def from_file(file: File, sheet: str | None, separator: str | None = None) -> list[CellGrid]:
    """The one grid of a text file, or of each candidate sheet of a workbook."""
    if is_workbook(file):
        return [
            replace(_grid(file.name, _batches(rows)), sheet=name, hidden=hidden, errors=errors)
            for name, rows, hidden, errors in workbooks.sheets(file, sheet)
        ]
    if sheet is not None:
        raise InputError(
            f"{file.name} is a text file, so it has no sheet {sheet!r} to choose.", "sheet"
        )
    separator = {"\\t": "\t", "tab": "\t"}.get(separator or "", separator)
    separator = separator or max(SEPARATORS, key=lambda one: _regularity(file.text[:200_000], one))
    if len(separator) > 1 or separator in '"\r\n ':
        raise misused("separator", "is one character, such as ; or |, or the word tab.")
    rows = max(map(file.text.count, "\r\n"))
    if rows > MOST_ROWS or rows + file.text.count(separator) > MOST_CELLS + 1:
        raise _too_large(file.name)
    return [_grid(file.name, _records(file, separator), separator)]


def from_frame(frame: Any) -> CellGrid:
    """The first row holds the column names."""
    if isinstance(frame, pd.DataFrame):
        if any(frame.index.names) and not set(frame.index.names) & set(frame.columns):
            frame = frame.reset_index()
        names, columns = list(frame.columns), [column for _, column in frame.items()]
    else:
        import narwhals

        try:
            table = narwhals.from_native(frame)
        except TypeError:
            raise wrong_type(frame, "a path or a data frame") from None
        table = table.lazy().collect()
        names = table.columns
        columns = [pd.Series(table[name].to_list(), dtype=object) for name in names]
    texts = []
    for column in columns:
        try:
            codes, values = pd.factorize(column)
        except TypeError:  # cells that hold lists or dictionaries
            codes, values = pd.factorize(column.map(str))
        texts.append(np.array([*map(as_text, values), ""], object)[codes])
    rows = itertools.chain([[as_text(name) for name in names]], zip(*texts, strict=True))
    return _grid("the data frame", _batches(rows))


def _reader(text: str, separator: str) -> Iterator[list[str]]:
    # StringIO would take four bytes for each letter.
    lines = io.TextIOWrapper(io.BytesIO(text.encode(errors="replace")), "utf-8", newline="")
    return csv.reader(lines, delimiter=separator, skipinitialspace=True)


def _regularity(sample: str, separator: str) -> tuple[float, int]:
    """How well a separator splits the first rows: into several cells, and equally many."""
    try:
        widths = [len(row) for row in itertools.islice(_reader(sample, separator), 200)]
    except csv.Error:
        return -1, 0
    split = Counter(width for width in widths if width > 1)
    width, rows = split.most_common(1)[0] if split else (1, 0)
    return split.total() + rows, width


def _records(file: File, separator: str) -> Iterator[Batch]:
    # A lone quotation mark, typed for ditto, would open a cell that swallows the next row.
    edge = re.escape(separator) + "\r\n"
    lone = '"' in file.text and re.search(rf'(?<![^{edge}]) ?"[{edge}]', file.text)
    # A lenient reader would take the rest of the file into a cell whose quote never closes.
    reader = _reader(file.text + "\n\0", separator)
    for done in itertools.count(0, BATCH):
        rows: list[list[str]] = []
        try:
            rows.extend(itertools.islice(reader, BATCH))
            for k, row in enumerate(rows if lone else ()):
                if any("\n" in x and separator in x and x[0] in f"{separator}\r\n" for x in row):
                    del rows[k:]
                    raise csv.Error("a quotation mark stands alone, as for ditto")
            is_last = bool(rows[-1]) and rows[-1][-1].endswith("\0")
            if is_last and rows.pop() != ["\0"]:
                raise csv.Error("a quotation mark is never closed")
        except csv.Error as error:
            raise InputError(
                f"{file.name}, row {done + len(rows) + 1}: {error}. Close or remove the quotation "
                "mark in that row."
            ) from None
        yield rows
        if is_last:
            return


def _batches(rows: Iterable[Sequence[str]]) -> Iterator[Batch]:
    left = iter(rows)
    return iter(lambda: list(itertools.islice(left, BATCH)), [])


def _too_large(name: str) -> LimitError:
    return LimitError(
        f"{name} is over the limit of {MOST_CELLS:,} cells, {MOST_ROWS:,} rows or "
        f"{MOST_COLUMNS:,} columns. Remove the rows or columns that you do not need."
    )


def _grid(name: str, batches: Iterable[Batch], separator: str = ",") -> CellGrid:
    # Each distinct text is stored and trimmed once.
    numbers = map(struct.Struct("i").pack, itertools.count())
    number: dict[str, bytes] = defaultdict(numbers.__next__, {"": next(numbers)})
    flat, lengths, widest = bytearray(), array("i"), 1
    for rows in batches:
        sizes = list(map(len, rows))
        lengths.fromlist(sizes)
        widest = max([widest, *set(sizes)])
        if widest > MOST_COLUMNS or widest * len(lengths) > MOST_CELLS:
            raise _too_large(name)
        # Two more cells make sure of a tuple.
        flat += b"".join(itemgetter("", "", *itertools.chain.from_iterable(rows))(number)[2:])
    widths = np.asarray(lengths)
    codes = np.zeros((len(widths), widest), np.int32, order="F")  # it is read by columns
    codes[np.arange(widest) < widths[:, None]] = np.frombuffer(flat, np.int32)
    written = np.fromiter(number, object, len(number))
    texts = np.array([" ".join(text.replace("\u200b", "").split()) for text in written], object)
    trimmed = (texts != written)[codes].any(axis=1)
    dittos = (
        np.argwhere(marks[codes])
        if (marks := pd.Series(texts, dtype=object).isin(DITTOS).to_numpy()).any()
        else ()
    )
    return CellGrid(name, texts[codes], (texts != "")[codes], widths, trimmed, separator, dittos)
