"""A rule as a tree of operations on groups of papers, numbers and conditions."""

from collections.abc import Iterator
from typing import NamedTuple

GROUP, NUMBER, TEXT = "a group of papers", "a number", "a quoted name"
TEST, TRUTH = "a test of marks", "a condition"
COMPARISONS = ("<", "<=", ">", ">=", "==", "!=")
STATISTICS = ("mean", "median", "sum", "min", "max", "count", "credits", "share")


class Rule(NamedTuple):
    op: str  # a function or sign, or "marks" or "constant"
    kind: str
    parts: tuple["Rule", ...] = ()
    value: float | str = 0.0  # of a constant
    label: str = ""  # its name, if it was defined
    size: int = 1
    depth: int = 1
    key: str = ""  # a quoted name, as the papers' slots spell it

    @property
    def number(self) -> float:
        return float(self.value)

    def walk(self) -> Iterator["Rule"]:
        yield self
        for part in self.parts:
            yield from part.walk()

    def conjuncts(self) -> list["Rule"]:
        return (
            [one for part in self.parts for one in part.conjuncts()] if self.op == "and" else [self]
        )

    def uses(self, *ops: str) -> bool:
        return any(part.op in ops for part in self.walk())

    @property
    def needs_marks(self) -> bool:
        return any(
            part.kind == TEST
            or part.op in ("mean", "median", "sum", "min", "max", "best", "drop_worst")
            for part in self.walk()
        )
