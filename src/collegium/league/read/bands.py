"""Published counts and rates, banded or rounded, as intervals of counts."""

import re
from decimal import Decimal

import numpy as np

from collegium.arrays import Flags, Floats
from collegium.errors import misused
from collegium.inputs import cells
from collegium.inputs.bands import is_suppressed, parse
from collegium.inputs.tables import Table, distinct
from collegium.mentions import mention

TINY = 1e-9
PERCENT = re.compile(  # but not the count of those over 70 percent
    r"^%|\(%\)|(?<![\d ]) ?(%$|\b(per ?cent(age)?|pct)\b)|^(?!.*(number|count|cohort)).*\brate$"
)
PER = re.compile(r"(?:\bper ?|/ ?)(?:(1(?:[,. ]?0)*) ?(k\b)?(?!\d)|thousand|mille)|‰")


def read(table: Table, column: int, whole: bool = False) -> tuple[Floats, Floats, Floats]:
    """Each row's low end, high end and strictness. Both ends are NaN where it is suppressed."""
    values, unreadable = table.parse_numbers(column, whole)
    found = np.array([values, values, np.zeros_like(values)])
    rows = np.flatnonzero(unreadable)
    codes, texts = distinct(table.cells[rows, column])
    for code, text in enumerate(texts):
        if not is_suppressed(text):
            band = parse(text, table.decimal or ".") or parse(text, ",")
            if band is None:
                remedy = (
                    "If a spreadsheet turned a band into a date, open the publisher's file with "
                    "that column as text."
                    if re.search(r"\w[-/ ]\w", text)
                    else "Remove any footnote mark, or correct the cell."
                )
                raise table.error(
                    int(rows[(codes == code).argmax()]),
                    column,
                    f"is neither a number nor a band such as 80-84 or <5. {remedy}",
                )
            found[:, rows[codes == code]] = np.array(band)[:, None]
    table.refuse(found[0] < 0, column, "is negative. Correct or empty the cell.")
    return found[0], found[1], found[2]


def counts(table: Table, column: int) -> tuple[Floats, Floats]:
    """The fewest and the most that each row's count can be."""
    remedy = f"Give it as {mention('rate')} or {mention('level')}, with a {mention('total')}."
    table.refuse(_signed(table, column), column, f"is a percentage, and not a count. {remedy}")
    if PERCENT.search(_heading(table, column)) and column not in table.among(table.options.numbers):
        doubt = f"by its heading it is a percentage, and not a count. {remedy}"
        table.ask_column(column, doubt, {"it is a count": {"numbers": [table.columns[column]]}})
    low, high, strict = read(table, column, whole=True)
    remedy = (
        f"is not a count: a whole number up to a billion. A share needs {mention('rate')} or "
        f"{mention('level')}, with a {mention('total')}."
    )
    table.refuse((np.abs(low - low.round()) > 1e-6) | (low > 1e9), column, remedy)
    return low.round() + strict * np.isinf(high), np.maximum(high.round() - strict, 0)


def counts_from_rates(
    table: Table, column: int, total: Floats, per: float | None
) -> tuple[Floats, Floats, Floats]:
    """The fewest and the most successes out of `total` that would be published as each rate, and
    that rate as a share: the middle, if it is a band."""
    low, high, strict = read(table, column)
    if per is not None and not per > 0:
        raise misused("per", f"must be above 0, not {per:g}.")
    per = per or _unit(table, column, total)
    in_percent = _signed(table, column) | (
        (per == 1) & (low < high) & (np.where(np.isinf(high), low, high) >= 1)
    )
    out_of = np.where(in_percent, 100.0, per)
    if (excess := low > out_of * (1 + TINY)).any():
        row = int(excess.argmax())
        remedy = (
            f"is more than {out_of[row]:g}. If rates are per thousand, add {mention('per', 1000)}."
        )
        raise table.error(row, column, remedy)
    own = np.maximum(_decimals(low), _decimals(high)).clip(2 * (out_of == 1))
    # A spreadsheet saves 72.0 as 72, so a plain number is as precise as the others in its column.
    plain = low == high
    usual = np.where(plain, np.percentile(own[plain], 90, method="higher") if plain.any() else 0, 0)

    def within(decimals: Floats) -> tuple[Floats, Floats]:
        slack = np.where(strict > 0, -TINY, 0.5 * 10.0**-decimals + TINY)
        fewest = np.where((low == 0) & (high < np.inf), 0, np.ceil((low - slack) / out_of * total))
        return fewest.clip(0), np.minimum(np.floor((high + slack) / out_of * total), total)

    fewest, most = within(np.maximum(own, usual))
    fewest, most = np.where(fewest > most, within(own), (fewest, most))
    between = fewest > most
    name = table.columns[column]
    table.note(f"no count gives the {name!r} of {{}}, so took the two nearest", between)
    published = ((low + np.minimum(high, out_of)) / (2 * out_of)).round(12)
    fewest, most = np.where(between, [most, np.minimum(fewest, total)], [fewest, most])
    return fewest, most, published


def _unit(table: Table, column: int, total: Floats) -> float:
    """What the column's plain numbers are out of, judged from the whole file."""
    whole, name, heading = table.unfiltered or table, table.columns[column], _heading(table, column)
    everywhere, signed = whole.parse_numbers(column)[0], _signed(whole, column)
    plain = everywhere[np.isfinite(everywhere) & ~signed]
    own = np.where(_signed(table, column), np.nan, table.parse_numbers(column)[0])
    if not (plain > 0).any():
        return 100

    def ask(value: float, doubt: str, *units: float) -> float:
        readings = {f"{value:g} means {100 * value / unit:g}%": {"per": unit} for unit in units}
        table.ask_column(column, doubt, readings, own == value)
        return units[0]

    example = float(np.append(own[own > 0], plain[plain > 0])[0])
    if stated := _per(heading):
        table.notes.append(f"{table.name}: took {name!r} as a rate out of {stated:,.0f}.")
        return stated
    says_percent = bool(re.search(r"%|per ?cent|\bpct\b", heading))
    if (titled := _per(table.remarks.casefold())) > 100 and not says_percent:
        return ask(example, f"a title or note speaks of rates per {titled:,.0f}.", titled, 100)
    # No count out of 50 gives 0.72%, so that can only be a share.
    small = (own > 0) & (own < 1) & np.isfinite(total)
    slack = 0.5 * 10.0 ** -_decimals(own[small])
    counts = (own[small] + [-slack, slack]) * total[small] / 100
    impossible = np.ceil(counts[0] - TINY) > counts[1] + TINY
    if plain.max() > 1:
        if (
            impossible.any()
            and (own[small] * total[small] / 100 < 0.5)[impossible].any()
            and np.median(plain) > 10
        ):
            doubt = "is too small a percentage for any count. Correct it if it is a share."
            return ask(own[small][impossible][0], f"{own[small][impossible][0]:g} {doubt}", 100)
        return 100
    are_shares = impossible.sum() > small.sum() / 2
    if are_shares and not (says_percent or signed.any()):
        table.notes.append(
            f"{table.name}: took {name!r} as shares of 1, since no counts give such percentages."
        )
        return 1
    if says_percent and not impossible.any() and not (everywhere[signed] > 10).any():
        return 100
    return ask(example, "its plain numbers are all 1 or less.", 1, 100)


def _per(text: str) -> float:
    """As in `per 1,000`, or else 0."""
    if not (found := PER.search(text)):
        return 0
    stated = int(re.sub(r"\D", "", found[1] or "1000")) * (1000 if found[2] else 1)
    return stated if stated >= 100 else 0


def _signed(table: Table, column: int) -> Flags:
    """[row] whether the cell has a percent sign."""
    codes, texts = distinct(table.cells[:, column])
    return np.array(["%" in cells.unannotated(text) for text in texts], bool)[codes]


def _heading(table: Table, column: int) -> str:
    return re.sub(r"_|(?<=[^\d ])\.(?=\w)", " ", table.heading(column).casefold())


def _decimals(values: Floats) -> Floats:
    """Places after the point, not counting a float's noise as in 37.200000000000003."""
    unique, codes = np.unique(np.nan_to_num(values, posinf=0), return_inverse=True)
    exponents = [Decimal(f"{value:.9g}").as_tuple().exponent for value in unique]
    return (-np.array(exponents, float)).clip(0)[codes]
