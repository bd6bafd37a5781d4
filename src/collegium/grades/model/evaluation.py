"""Apply parsed rules to many sets of marks at once.

A group of papers is an array of weights: each paper's credits, or 0 outside the group.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from collegium.arrays import Flags, Floats, Texts
from collegium.grades.model.rules import GROUP, TEST, TEXT, Rule

# Marks, credits and weights are short decimals, so two values this close are the same value.
# That keeps a mean of 68.5 from ever being 68.4999.
SAME = 1e-9

COMPARE: dict[str, Callable[[Any, Any], Flags]] = {
    ">=": lambda a, b: a >= b - SAME,
    ">": lambda a, b: a > b + SAME,
    "<=": lambda a, b: a <= b + SAME,
    "<": lambda a, b: a < b - SAME,
    "==": lambda a, b: np.abs(a - b) <= SAME,
    "!=": lambda a, b: np.abs(a - b) > SAME,
}
PLAIN: dict[str, Callable[..., Any]] = {
    **{"+": np.add, "-": np.subtract, "*": np.multiply, "/": np.divide},
    **{"min": np.minimum, "max": np.maximum},
    **{"and": np.logical_and, "or": np.logical_or, "not": np.logical_not},
    "round": lambda x, places=0: np.floor(x * 10**places + 0.5 + SAME) / 10**places,
    "floor": lambda x, places=0: np.floor(x * 10**places + SAME) / 10**places,
    **COMPARE,
}


class Slots(NamedTuple):
    """The papers of each sitting, as [sitting or 1, paper]. An unused slot has no credits."""

    credits: Floats
    year: Floats
    subject: Texts  # a key, the same for all spellings
    paper: Texts
    extra: (
        Floats  # credits earned, less those that weigh: a pass adds its own, and a fail takes them
    )


class Evaluator:
    """Each value is worked out once. `known` may supply some in place of marks."""

    def __init__(self, slots: Slots, marks: Floats, known: dict[Rule, Any] | None = None) -> None:
        self.slots, self.marks, self.known = slots, marks, known or {}

    def __call__(self, rule: Rule) -> Any:
        if rule.op == "constant":
            return rule.key if rule.kind == TEXT else rule.value
        if rule not in self.known:
            with np.errstate(divide="ignore", invalid="ignore"):  # an empty group gives NaN
                self.known[rule] = self._work_out(rule)
        return self.known[rule]

    def _work_out(self, rule: Rule) -> Any:
        if rule.kind == GROUP:
            return self._group(rule.op, *map(self, rule.parts))
        first = rule.parts[0]
        if rule.op in ("count", "credits") and not rule.needs_marks and self.slots.extra.any():
            credits, extra = self.slots.credits, self.slots.extra
            every = self.slots._replace(credits=credits + extra, extra=0 * extra)
            return Evaluator(every, self.marks)(rule)
        if first.kind == GROUP:
            return self._statistic(rule.op, self(first))
        if first.kind == TEST:
            weights = self(first.parts[0])
            passing = weights * COMPARE[first.op](self.marks, first.parts[1].number)
            if rule.op == "share":
                return passing.sum(axis=1) / weights.sum(axis=1)
            return self._statistic(rule.op, passing)
        return PLAIN[rule.op](*map(self, rule.parts))

    def _group(self, op: str, *parts: Any) -> Any:
        slots = self.slots
        match op:
            case "marks":
                return slots.credits
            case "year":
                return slots.credits * (slots.year == parts[0])
            case "subject" | "paper":
                return slots.credits * (getattr(slots, op) == parts[0])
            case "+":
                return parts[0] + parts[1]
            case "weighted":
                return parts[0] * parts[1] / parts[0].sum(axis=1, keepdims=True)
        amount, weights = parts
        if op == "drop_worst":
            amount = weights.sum(axis=1, keepdims=True) - amount
        # The paper at the edge is split, and counts for the credits that still fit.
        order, ordered = self._best_first(weights)
        kept = np.empty(ordered.shape)
        np.put_along_axis(
            kept, order, (amount - ordered.cumsum(axis=1) + ordered).clip(0, ordered), 1
        )
        return kept

    def _statistic(self, op: str, weights: Floats) -> Any:
        marks, inside = self.marks, weights > SAME
        match op:
            case "count":
                return inside.sum(axis=1).astype(float)
            case "credits":
                return weights.sum(axis=1)
            case "sum":
                return (marks * inside).sum(axis=1)
            case "mean":
                return np.einsum("sp,sp->s", *np.broadcast_arrays(marks, weights)) / weights.sum(
                    axis=1
                )
            case "min" | "max":
                pick = np.fmin if op == "min" else np.fmax
                return pick.reduce(np.where(inside, marks, np.nan), axis=1)
        # The median by credit. Where exactly half lie on each side, it is between two marks.
        order, ordered = self._best_first(weights)
        share = ordered.cumsum(axis=1) / ordered.sum(axis=1, keepdims=True)
        middle = np.column_stack([COMPARE[sign](share, 0.5).argmax(axis=1) for sign in (">=", ">")])
        found = np.take_along_axis(marks, np.take_along_axis(order, middle, 1), 1).mean(axis=1)
        return np.where(inside.any(axis=1), found, np.nan)

    def _best_first(self, weights: Floats) -> tuple[Any, Floats]:
        if not hasattr(self, "_order"):
            self._order = np.argsort(-self.marks, axis=1)
        return self._order, np.take_along_axis(
            np.broadcast_to(weights, self.marks.shape), self._order, 1
        )
