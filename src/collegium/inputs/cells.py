"""What the text of one cell means: nothing, a name, or a number."""

import re
import unicodedata
from collections.abc import Iterable

MISSING = frozenset(
    {"", "na", "n/a", "#n/a", "nan", "<na>", "null", "\\n", "-", "--", "–", "—", ".", "?"}
)

# Full-width forms and the true minus sign. NFKC would also turn a footnoted 12² into 122.
_NARROW = {code + 0xFEE0: code for code in range(0x21, 0x7F)} | {0x2212: ord("-")}
_GROUPED = r"(?:\d{{1,3}}(?:[{group} '’]\d{{3}})+|\d{{1,2}}(?:,\d\d)+,\d{{3}}|\d*)"
_NUMBER = {
    mark: re.compile(
        rf"[+-]?(?!0\d*[{group}])(?=[{mark}]?\d){_GROUPED.format(group=group)}"
        rf"(?:[{mark}]\d*)?(?:[eE][+-]?\d{{1,2}})?",
        re.ASCII,
    )
    for mark, group in (".,", ",.")
}
_ANNOTATED = re.compile(r"(-?\d[\d.,]* ?%?) ?(?:[*†‡]+|\[\w\w?\]|\([\d.,]+ ?%\))")


def is_missing(text: str) -> bool:
    return text.casefold() in MISSING


def key(text: str) -> str:
    """The same for all spellings of a name: any letter case, `7.0` for `7`, and `'=x` for `=x`."""
    return cased(text).casefold()


def cased(text: str) -> str:
    """As `key`, but letter case counts."""
    if not text.isascii():
        text = unicodedata.normalize("NFC", text).translate(_NARROW)
    return tidy(" ".join(text.split()))


def tidy(text: str) -> str:
    """Undo what exporting does to a code: `7.0` for `7`, and the `'` that guards a formula."""
    if text.endswith((".0", ",0")) and text[:-2].removeprefix("-").isdigit():
        return text[:-2]
    return text[1:] if text.startswith(("'=", "'+", "'@", "'-")) else text


def natural(text: str) -> list[tuple[int, str]]:
    """A sort key that puts `pref2` before `pref10`."""
    parts = re.split(r"([0-9]+)", key(text))
    return [(len(part.lstrip("0")), part.lstrip("0")) if k % 2 else (0, part)
            for k, part in enumerate(parts)]  # fmt: skip


def number(text: str, mark: str) -> float | None:
    """The value with this decimal mark, if it is one. `72%` is 72."""
    if text[:1].isalpha():
        return None
    if text.isascii() and text.isdigit() and len(text) <= 60:  # most cells, and ten times as fast
        return float(text)
    text = text.translate(_NARROW).removeprefix("'").strip("£$€% ")
    if len(text) > 60 or not _NUMBER[mark].fullmatch(text):
        return None
    return float(re.sub(rf"[^-+\deE{mark}]", "", text).replace(",", "."))


def typed_number(text: str) -> float | None:
    """A number typed in a flag, with either decimal mark."""
    value = number(text, ".")
    return number(text, ",") if value is None else value


def decimal_marks(texts: Iterable[str]) -> set[str]:
    """The decimal marks that some of these cells leave no doubt about."""
    marks = set()
    for text in texts:
        if "." in text or "," in text:
            possible = [mark for mark in ".," if number(text, mark) is not None]
            if len(possible) == 1:
                marks.add(possible[0])
    return marks


def address(line: int, column: int) -> str:
    """As a spreadsheet names a cell: C3."""
    from xlsxwriter.utility import xl_col_to_name

    return f"{xl_col_to_name(column)}{line}"


def unannotated(text: str, is_count: bool = True) -> str:
    """`46*` and `227 [r]` without what follows the number, and likewise the count `63 (37%)`."""
    found = _ANNOTATED.fullmatch(text) if text.endswith(("*", "†", "‡", "]", ")")) else None
    return found[1] if found and (is_count or text[-1] != ")") else text
