"""Compile rules of mean, count and floor into a small machine that reads one mark at a time.

Such rules depend only on one weighted total of the marks, and on counts and extremes that depend
only on each mark's band. The machine's state holds the latter. The class of each final state and
total comes from the same evaluator that classifies real marks.
"""

import hashlib
import math
import threading
from collections import defaultdict
from collections.abc import Iterator
from fractions import Fraction
from typing import Any, NamedTuple

import numpy as np
from cachetools import LRUCache, cached
from scipy.sparse import csr_array

from collegium.arrays import Floats, Ints
from collegium.grades.model.classes import ClassRules
from collegium.grades.model.evaluation import COMPARE, Evaluator, Slots
from collegium.grades.model.marginals import Scale
from collegium.grades.model.rules import COMPARISONS, GROUP, STATISTICS, TEST, TRUTH, Rule

MOST_TOTALS, MOST_STATES, MOST_OUTCOMES = 30_000, 1500, 12_000_000
KEPT_BYTES = 200_000_000


class Automaton(NamedTuple):
    band: Ints  # [cell of the scale]
    multiples: Ints  # [open paper] what one cell adds to the total
    moves: list[Ints]  # [open paper][state, band] the next state
    merges: list[csr_array]  # the same, as [next state, state × band] matrices
    outcomes: Floats  # [total, final state, class] chances: 0 or 1, unless marks are continuous

    def rises(self) -> bool:
        """Whether a higher mark can never make the first outcome less likely."""
        first = self.outcomes[:, :, 0]
        pairs = np.empty((0, 2), np.int64)  # states reached by a mark, and by a higher one
        for moves in self.moves:
            carried = np.stack([moves[pairs[:, 0]], moves[pairs[:, 1]]], axis=-1)
            fresh = np.stack([moves[:, :-1], moves[:, 1:]], axis=-1)
            pairs = np.unique(np.vstack([carried.reshape(-1, 2), fresh.reshape(-1, 2)]), axis=0)
        by_total = (np.diff(first, axis=0) >= 0).all()
        return bool(by_total and (first[:, pairs[:, 0]] <= first[:, pairs[:, 1]]).all())


def _shape(
    scheme: ClassRules, slots: Slots, earned: Floats, scale: Scale, target: int | None = None
) -> object:
    """Sets of papers that the rules treat alike share a machine."""
    digest = hashlib.sha256(scheme.weights(slots).tobytes() + earned.tobytes()).digest()
    return scheme.text, digest, scale, target


def _size(automaton: Automaton | None) -> int:
    return 100_000 + (automaton.outcomes.nbytes if automaton else 0)


@cached(LRUCache(KEPT_BYTES, _size), _shape, threading.Lock())
def compile_rules(
    scheme: ClassRules, slots: Slots, earned: Floats, scale: Scale, target: int | None = None
) -> Automaton | None:
    """None if the rules are of another kind. `earned` is NaN for open papers. With a `target`,
    there are two outcomes: that class or better, and worse."""
    statistics = dict.fromkeys(
        part
        for part in scheme.parts
        if part.op in STATISTICS and part.parts[0].kind in (GROUP, TEST) and part.needs_marks
    )
    totals = [one for one in statistics if one.op in ("mean", "sum")]
    tallies = [one for one in statistics if one not in totals]
    if len(totals) > 1 or any(part.op in ("median", "best", "drop_worst") for part in scheme.parts):
        return None
    bounds = _bounds(scheme)
    if any(one.op in ("min", "max") and bounds[one] is None for one in tallies):
        return None
    tests = [test for one in tallies for test in _tests(one, bounds[one] or [])]
    values, is_open = scale.values, np.isnan(earned)
    if not scale.step and any(np.abs(scale.edges - mark).min() > 1e-9 for _, mark in tests):
        return None
    passes = np.array([COMPARE[sign](values, mark) for sign, mark in tests]).reshape(
        -1, len(values)
    )
    band = np.append(0, np.diff(passes, axis=1).any(axis=0).cumsum())
    examples = values[np.unique(band, return_index=True)[1]]

    static = Evaluator(slots, np.zeros_like(slots.credits))
    weights = np.zeros(len(earned))
    if totals:
        group = static(totals[0].parts[0])[0]
        weights = group / group.sum() if totals[0].op == "mean" else 1.0 * (group > 0)
    if not np.isfinite(weights).all():  # a mean of no papers
        return None
    multiples, unit = _whole_multiples(weights[is_open])
    count = int(multiples.sum()) * (len(values) - 1) + 1
    if count > MOST_TOTALS:
        return None

    states = np.array([[{"min": np.inf, "max": -np.inf}.get(one.op, 0.0) for one in tallies]])
    moves = []
    for paper in np.argsort(is_open, kind="stable"):
        marks = examples if is_open[paper] else earned[paper : paper + 1]
        grown = np.empty((len(states), len(marks), len(tallies)))
        for k, one in enumerate(tallies):
            grown[:, :, k] = _after(one, states[:, k, None], marks, paper, static, bounds[one])
        flat = grown.reshape(len(states) * len(marks), len(tallies))
        first, index = _distinct(flat.round(9) + 0.0)
        states = flat[first]
        if len(states) > MOST_STATES or len(states) * count > MOST_OUTCOMES / 4:
            return None
        if is_open[paper]:
            moves.append(index.reshape(-1, len(marks)))

    # A continuous total is spread over its cell, which a class's boundary may cut.
    within = np.array([0.0] if scale.step else [-0.375, -0.125, 0.125, 0.375])
    steps = (np.arange(count)[:, None] + within).ravel() * (values[1] - values[0]) * unit
    known: dict[Rule, Any] = {one: states[:, k, None] for k, one in enumerate(tallies)}
    known |= {one: weights @ np.nan_to_num(earned, nan=values[0]) + steps for one in totals}
    classes = scheme.classify(Evaluator(slots, static.marks, known))
    classes = np.broadcast_to(
        classes if target is None else classes > target, (len(states), len(steps))
    )
    return _smallest(
        band, multiples, moves, classes, len(within), scheme.n_classes if target is None else 2
    )


def _bounds(scheme: ClassRules) -> dict[Rule, list[tuple[str, float]] | None]:
    """What each value is compared with, or None if it is used in any other way too."""
    found: dict[Rule, list[tuple[str, float]] | None] = defaultdict(list)
    for rule in scheme.parts:
        plain = rule.op in COMPARISONS and rule.kind == TRUTH and rule.parts[1].op == "constant"
        for part in rule.parts:
            if not plain:
                found[part] = None
            elif (uses := found[part]) is not None:
                uses.append((rule.op, rule.parts[1].number))
    return found


def _tests(tally: Rule, bounds: list[tuple[str, float]]) -> Iterator[tuple[str, float]]:
    """The comparisons of single marks on which it depends."""
    first = tally.parts[0]
    for sign, mark in [(first.op, first.parts[1].number)] if first.kind == TEST else bounds:
        yield from ((">=", mark), (">", mark)) if sign in ("==", "!=") else ((sign, mark),)


def _after(
    tally: Rule,
    before: Floats,
    marks: Floats,
    paper: int,
    static: Evaluator,
    bounds: list[tuple[str, float]] | None,
) -> Floats:
    """[state, mark] the tally once this paper has each mark."""
    first = tally.parts[0]
    group = static(first.parts[0] if first.kind == TEST else first)[0]
    if first.kind == GROUP:
        pick = np.minimum if tally.op == "min" else np.maximum
        return np.asarray(pick(before, marks) if group[paper] > 0 else before)
    amount = {"count": group > 0, "credits": group, "share": group / max(group.sum(), 1e-12)}[
        tally.op
    ]
    after = before + amount[paper] * COMPARE[first.op](marks, first.parts[1].number)
    if bounds:  # past the highest number that it is compared with, all values are alike
        highest = max(number for _, number in bounds)
        after = np.where(COMPARE[">"](after, highest), highest + 1, after)
    return np.asarray(after)


def _whole_multiples(weights: Floats) -> tuple[Ints, float]:
    """The weights as whole multiples of one unit. Awkward ratios give huge multiples."""
    if not weights.any():
        return np.zeros(len(weights), np.int64), 0.0
    ratios = [Fraction(weight / weights.max()).limit_denominator(10**6) for weight in weights]
    parts = min(math.lcm(*(ratio.denominator for ratio in ratios)), 10**9)
    return np.array([int(ratio * parts) for ratio in ratios]), float(weights.max() / parts)


def _smallest(
    band: Ints, multiples: Ints, moves: list[Ints], classes: Ints, within: int, n_classes: int
) -> Automaton:
    """Merge, from the end backwards, the states that no later marks can tell apart."""
    first, same = _distinct(classes)
    chosen = classes[first].reshape(len(first), -1, within)
    outcomes = np.stack([(chosen == k).mean(axis=2).T for k in range(n_classes)], axis=-1)
    merges: list[csr_array] = []
    for paper in reversed(range(len(moves))):
        renamed, after = same[moves[paper]], len(first)
        first, same = _distinct(renamed)
        moves[paper] = renamed[first]
        merges.append(csr_array(np.eye(after)[:, moves[paper].ravel()]))
    return Automaton(band, multiples, moves, merges[::-1], np.ascontiguousarray(outcomes))


def _distinct(rows: np.ndarray) -> tuple[Ints, Ints]:
    """The first of each set of equal rows, and the set that each row is in."""
    seen: dict[bytes, int] = {}
    index = np.array([seen.setdefault(row.tobytes(), len(seen)) for row in rows])
    return np.unique(index, return_index=True)[1], index
