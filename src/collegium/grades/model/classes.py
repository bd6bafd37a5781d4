"""The rules that turn marks into a class. Classes are numbered from 0, best first."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from collegium.arrays import Flags, Floats, Ints
from collegium.grades.model.evaluation import Evaluator, Slots
from collegium.grades.model.rules import COMPARISONS, GROUP, NUMBER, TEST, Rule

MOST_PAPERS = 60  # that are chosen
MOST_MARKS_EACH = 200
MOST_CORRELATION = 0.99


@dataclass(frozen=True, eq=False)
class ClassRules:
    n_classes: int  # the last needs no rule
    routes: list[tuple[int, Rule]]  # each is enough for its class
    vetoes: list[tuple[int, Rule]]  # each makes that class the best possible
    limits: list[tuple[str, Rule]]  # on the choice of papers, with their reasons
    text: str  # the same for the same rules, so that they are compiled once

    @cached_property
    def parts(self) -> list[Rule]:
        """Every distinct part of every rule that decides a class."""
        every = (part for _, rule in (*self.routes, *self.vetoes) for part in rule.walk())
        return list(dict.fromkeys(every))

    @cached_property
    def average(self) -> Rule:
        """The first mean that a class asks for. Failing that, the mean of all marks."""
        compared = (part.parts[0] for part in self.parts if part.op in (">=", ">"))
        means = (one for one in compared if one.kind == NUMBER and one.uses("mean"))
        return next(means, Rule("mean", NUMBER, (Rule("marks", GROUP),)))

    @cached_property
    def lowest_boundary(self) -> float:
        """The least that any rule compares with a mark, or with an average of marks."""
        pairs = (part.parts for part in self.parts if part.op in COMPARISONS)
        return min(
            (
                bound.number
                for value, bound in pairs
                if bound.op == "constant"
                and (value.kind == GROUP or value.uses("mean", "median", "min", "max"))
            ),
            default=np.inf,
        )

    @cached_property
    def sizes(self) -> list[tuple[Rule, float]]:
        """The limits that say how much a degree, or a year of it, holds: what they count, and how
        many. Years come first."""
        found = [
            (rule.parts[0], rule.parts[1].number)
            for _, limit in self.limits
            for rule in limit.conjuncts()
            if rule.op in ("==", ">=")
            and rule.parts[0].op in ("count", "credits")
            and rule.parts[0].parts[0].op in ("marks", "year")
            and rule.parts[1].op == "constant"
        ]
        return sorted(found, key=lambda size: not size[0].uses("year"))

    def weights(self, slots: Slots) -> Floats:
        """[group, paper] all that the rules for classes can tell about one set of papers."""
        static = Evaluator(slots, np.zeros_like(slots.credits))
        groups = (part for part in self.parts if part.op in ("year", "subject", "paper"))
        return np.vstack([slots.credits, slots.extra, *map(static, groups)])

    def classify(self, evaluate: Evaluator) -> Ints:
        found = np.array(self.n_classes - 1, np.int8)
        for index, rule in reversed(self.routes):
            found = np.where(evaluate(rule), np.int8(index), found)
        for index, rule in self.vetoes:
            found = np.where(evaluate(rule), np.maximum(found, index), found)
        return found

    def breaches(self, slots: Slots) -> Iterator[tuple[Rule, Flags]]:
        """Each rule that asks something of the papers, and the sittings whose papers lack it."""
        shape = np.broadcast_shapes(*(part.shape for part in slots))
        evaluate = Evaluator(slots, np.zeros(shape))
        every = [p for _, rule in (*self.routes, *self.vetoes, *self.limits) for p in rule.walk()]
        if years := [part for part in every if part.op == "year"]:
            last = max(years, key=lambda part: part.parts[0].number)
            undated = ~(slots.year < last.parts[0].number + 100) & (slots.credits > 0)
            yield last, np.asarray(undated.any(axis=1))
        if subjects := [part for part in every if part.op == "subject"]:
            yield subjects[0], np.asarray((slots.subject == "").all(axis=1))
        for _, rule in self.limits:
            yield rule, ~evaluate(rule)
        for part in self.parts:
            needs_a_paper = part.op in ("mean", "median", "min", "max", "share")
            if needs_a_paper and part.parts[0].kind in (GROUP, TEST):
                yield part, np.isnan(evaluate(part))

    def allows(self, slots: Slots) -> Flags:
        allowed = np.ones(len(slots.credits), bool)
        for _, broken in self.breaches(slots):
            allowed &= ~broken
        return allowed
