"""Find the papers that give the best chance of a class.

Where the exact path applies and the open places are alike, branch and bound shares the product
of the papers chosen so far. A place still to fill is bounded by an imagined paper that, at every
mark, does as well as the best candidate left. Otherwise sets are tried one by one.
"""

import heapq
import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import combinations, pairwise

import numpy as np
from scipy import fft

from collegium.arrays import Flags, Floats, Ints
from collegium.grades.model import exact
from collegium.grades.model.automaton import Automaton
from collegium.grades.model.evaluation import Evaluator
from collegium.grades.model.factor_model import Ability, Degree, Sitting

MOST_NODES = 40_000
MOST_BYTES = 600_000_000
MOST_LISTED, MOST_TRIED = 100_000, 300
SWAP_CANDIDATES, SLOW_SWAP_CANDIDATES = 150, 4
QUICK_POINTS = 512
TIE = 1e-9

Found = list[tuple[float, tuple[int, ...]]]  # chances and the papers added, best first


@dataclass(frozen=True)
class Goal:
    degree: Degree
    prior: Ability
    target: int  # this class or better
    last_spectra: dict[object, exact.Spectra] = field(default_factory=dict)

    def chance(self, sitting: Sitting) -> float:
        return float(sitting.chances(self.prior, QUICK_POINTS).classes[: self.target + 1].sum())

    def allowed(self, fixed: Ints, added: Ints) -> Flags:
        """For each row of `added`."""
        sets = np.column_stack([np.broadcast_to(fixed, (len(added), len(fixed))), added])
        return self.degree.scheme.allows(self.degree.papers.slots(sets))

    def roles(self, candidates: Ints) -> list[Ints]:
        """The candidates in sets that the rules for classes treat alike."""
        weights = self.degree.scheme.weights(self.degree.papers.slots(candidates[None]))
        role = np.unique(weights, axis=1, return_inverse=True)[1].ravel()
        return [candidates[role == k] for k in np.unique(role)]

    def promising(self, candidates: Ints, most: int) -> Ints:
        """Those that lead on the mean, or with a wide or a narrow spread counted in favour."""
        mean, sd = self.degree.papers.moments[:, candidates]
        places = [np.argsort(np.argsort(-mean - lean * sd)) for lean in (0, 0.5, 1.5, -1)]
        return candidates[np.argsort(np.min(places, axis=0), kind="stable")[:most]]


def with_open(fixed: Ints, earned: Floats, added: Ints | Sequence[int]) -> tuple[Ints, Floats]:
    return np.append(fixed, added).astype(np.int64), np.append(earned, [np.nan] * len(added))


def swaps(
    goal: Goal, sitting: Sitting, candidates: Ints, most: int
) -> list[tuple[float, int, int]]:
    """(chance, paper out, paper in), best first. A swap keeps the year and the credits."""
    papers, found = goal.degree.papers, []
    credits, year = papers.details.credits, np.nan_to_num(papers.details.year)
    for slot in sitting.open[(sitting.parts.plain & ~papers.assumed[sitting.taken])[sitting.open]]:
        out = int(sitting.taken[slot])
        fixed, earned = np.delete(sitting.taken, slot), np.delete(sitting.earned, slot)
        like = candidates[(credits[candidates] == credits[out]) & (year[candidates] == year[out])]
        like = like[goal.allowed(fixed, like[:, None])] if len(like) else like
        for role in goal.roles(like) if len(like) else ():
            tree = BranchAndBound.grow(
                goal, fixed, earned, goal.promising(role, SWAP_CANDIDATES), 1
            )
            sets = [(int(one),) for one in goal.promising(role, SLOW_SWAP_CANDIDATES)]
            best = tree.search(most)[0] if tree else _try(goal, fixed, earned, sets)
            found += [(chance, out, added[0]) for chance, added in best]
    return sorted(found, reverse=True)[:most]


def best_sets(
    goal: Goal, fixed: Ints, earned: Floats, candidates: Ints, places: int, most: int
) -> tuple[Found, bool]:
    """The best ways to fill the places, and whether every allowed set was accounted for."""
    if len(goal.roles(candidates)) == 1:
        tree = BranchAndBound.grow(goal, fixed, earned, candidates, places)
        shortlist = goal.promising(candidates, max(40, 4 * places))
        if tree and (places == 1 or tree.automaton.rises()):
            return tree.search(most)
        smaller = None if tree else BranchAndBound.grow(goal, fixed, earned, shortlist, places)
        if smaller and (found := smaller.search(most)[0]):
            return found, False
    if math.comb(len(candidates), places) <= MOST_LISTED:
        sets = np.array(list(combinations(candidates, places)))
        sets = sets[goal.allowed(fixed, sets)]
    else:
        rng = np.random.default_rng(goal.degree.seed)
        sets = np.array(
            [rng.choice(candidates, places, replace=False) for _ in range(MOST_LISTED // 4)]
        )
        sets = sets[goal.allowed(fixed, sets)]
    if len(sets) <= MOST_TRIED and math.comb(len(candidates), places) <= MOST_LISTED:
        return _try(goal, fixed, earned, list(map(tuple, sets.tolist())))[:most], True
    if not len(sets):
        return [], False
    start = sets[goal.degree.papers.moments[0][sets].sum(axis=1).argmax()]
    return _climb(goal, fixed, earned, candidates, tuple(start.tolist())), False


def _try(goal: Goal, fixed: Ints, earned: Floats, sets: Sequence[tuple[int, ...]]) -> Found:
    found = [(goal.chance(goal.degree.sit(*with_open(fixed, earned, one))), one) for one in sets]
    return sorted(found, reverse=True)


def _climb(
    goal: Goal, fixed: Ints, earned: Floats, candidates: Ints, added: tuple[int, ...]
) -> Found:
    """Make the best swap in each place in turn, until none helps."""
    best, improved = _try(goal, fixed, earned, [added])[0], True
    while improved:
        improved = False
        for place in range(len(added)):
            rest = best[1][:place] + best[1][place + 1 :]
            spare = np.setdiff1d(candidates, best[1])
            spare = spare[goal.allowed(np.append(fixed, rest).astype(int), spare[:, None])]
            options = goal.promising(spare, 2 * SLOW_SWAP_CANDIDATES).tolist()
            sets = [(*rest[:place], one, *rest[place:]) for one in options]
            if (found := _try(goal, fixed, earned, sets)) and found[0][0] > best[0] + TIE:
                best, improved = found[0], True
    return [best]


class BranchAndBound:
    """Spectra are [..., state or band, frequency], with those of all abilities end to end."""

    @classmethod
    def grow(
        cls, goal: Goal, fixed: Ints, earned: Floats, candidates: Ints, places: int
    ) -> "BranchAndBound | None":
        """None off the exact path, or if it would take too much memory."""
        taken, marks = with_open(fixed, earned, candidates[:places])
        automaton = goal.degree.compile(taken, marks, goal.target)
        if automaton is None:
            return None
        sitting = Sitting(goal.degree, taken, marks, goal.degree.cuts(taken), automaton)
        size = (
            len(candidates) * len(sitting.abilities(goal.prior, True)[0]) * len(automaton.outcomes)
        )
        rows = sum(map(len, automaton.moves[-places:])) + 4 * automaton.moves[0].shape[1]
        fits = 8 * size * rows < MOST_BYTES
        return cls(goal, sitting, automaton, candidates, places) if fits else None

    def __init__(
        self, goal: Goal, sitting: Sitting, automaton: Automaton, candidates: Ints, places: int
    ) -> None:
        self.goal, self.automaton, self.places = goal, automaton, places
        self.fixed = sitting.taken[:-places]
        abilities, weights = sitting.abilities(goal.prior, coarse=True)
        period, degree = fft.next_fast_len(len(automaton.outcomes), real=True), goal.degree

        def noise_cuts(which: Ints) -> Floats:
            """[ability, paper, edge]"""
            cuts, loadings = degree.cuts(which), degree.loadings(which)
            return np.array([exact.given_ability(cuts, one, loadings) for one in abilities])

        def spectra(cuts: Floats, multiples: Ints) -> exact.Spectra:
            each = [exact.spectra(m, automaton.band, multiples, period) for m in exact.masses(cuts)]
            return np.concatenate(each, -1)

        self.root = np.ones((1, len(abilities) * (period // 2 + 1)), complex)
        ahead = noise_cuts(sitting.taken[sitting.open[:-places]])
        for k, paper in enumerate(spectra(ahead, automaton.multiples[: ahead.shape[1]])):
            self.root = exact.advance(self.root, paper, automaton.merges[k])

        # Papers that could lead at any mark come first, so that the bounds soon tighten.
        self.candidates = goal.promising(candidates, len(candidates))
        multiples = np.full(len(candidates), automaton.multiples[-1])
        # Swaps for different places usually weigh the same candidates in the same way.
        parts = self.candidates, multiples, automaton.band, abilities
        key = period, *(part.tobytes() for part in parts)
        if key not in goal.last_spectra:
            goal.last_spectra.clear()
            goal.last_spectra[key] = spectra(noise_cuts(self.candidates), multiples)
        self.papers = goal.last_spectra[key]

        # By Parseval, a chance is the inner product of a spectrum with that of the outcomes.
        outcome = fft.rfft(automaton.outcomes[:, :, 0].T, period).conj() / period
        outcome[:, 1 : (period + 1) // 2] *= 2
        after = np.kron(weights, outcome)
        self.endings = after[automaton.moves[-1]]  # [state, band] of the last paper
        self.ceilings: list[exact.Spectra] = []  # [earlier place][candidate] if it takes the place
        if places > 1:
            later = np.minimum.accumulate(noise_cuts(self.candidates[::-1]), axis=1)[:, ::-1]
            imagined = spectra(np.hstack([later[:, 1:], later[:, -1:]]), multiples)
            for moves, next_moves in reversed(list(pairwise(automaton.moves[-places:]))):
                after = _read_back(after, imagined, next_moves)
                self.ceilings.insert(0, _read_back(after, self.papers, moves))

    def bounds(self, state: exact.Spectra, place: int, options: slice) -> Floats:
        """The best chance that each candidate could lead to. In the last place it is exact."""
        if place < len(self.ceilings):
            own, rest = self.ceilings[place][options], state
        else:
            own, rest = self.papers[options], (state[:, None] * self.endings).sum(axis=0)
        return np.asarray((own.reshape(len(own), rest.size) @ rest.ravel()).real)

    def search(self, most: int) -> tuple[Found, bool]:
        best: Found = []
        nodes, merges = 0, self.automaton.merges[-self.places :]
        quotas = list(self._quotas())

        def visit(state: exact.Spectra, chosen: tuple[int, ...], first: int) -> None:
            nonlocal nodes
            nodes += 1
            place, left = len(chosen), self.places - len(chosen) - 1
            options = np.arange(first, len(self.candidates) - left)
            bounds = self.bounds(state, place, slice(first, first + len(options)))
            viable = bounds > (best[0][0] + TIE if len(best) == most else -1)
            for amounts, need in quotas:
                to_come = (
                    left * np.append(np.maximum.accumulate(amounts[::-1])[::-1], 0)[options + 1]
                )
                viable &= amounts[list(chosen)].sum() + amounts[options] + to_come >= need - 1e-9
            if not left and viable.any() and self.goal.degree.scheme.limits:
                ahead = np.append(self.fixed, self.candidates[list(chosen)]).astype(int)
                viable[viable] = self.goal.allowed(ahead, self.candidates[options[viable], None])
            for k in np.flatnonzero(viable)[np.argsort(-bounds[viable])]:
                if nodes > MOST_NODES or (len(best) == most and bounds[k] <= best[0][0] + TIE):
                    return
                option = int(options[k])
                if left:
                    grown = exact.advance(state, self.papers[option], merges[place])
                    visit(grown, (*chosen, option), option + 1)
                else:
                    added = tuple(self.candidates[[*chosen, option]].tolist())
                    keep = heapq.heappushpop if len(best) == most else heapq.heappush
                    keep(best, (float(bounds[k]), added))

        visit(self.root, (), 0)
        return sorted(best, reverse=True), nodes <= MOST_NODES

    def _quotas(self) -> Iterator[tuple[Floats, float]]:
        """Limits such as `count(group) >= 3`, as each candidate's amount and the total needed.
        They let a branch end early; all limits are checked on whole sets anyway."""
        slots = self.goal.degree.papers.slots
        each = Evaluator(slots(self.candidates[:, None]), np.zeros((len(self.candidates), 1)))
        base = Evaluator(slots(self.fixed[None]), np.zeros((1, len(self.fixed))))
        for _, limit in self.goal.degree.scheme.limits:
            for rule in limit.conjuncts():
                value, bound = (*rule.parts, rule)[:2]
                plain = value.op in ("count", "credits") and not value.uses("weighted")
                if plain and bound.op == "constant":
                    signs = {">": [1], ">=": [1], "<": [-1], "<=": [-1], "==": [1, -1]}.get(
                        rule.op, []
                    )
                    for sign in signs:
                        yield sign * each(value), sign * (bound.number - base(value)[0])


def _read_back(after: exact.Spectra, papers: exact.Spectra, moves: Ints) -> exact.Spectra:
    """What each state is worth before a paper is read, from its worth after."""
    result = after[..., moves[:, 0], :] * papers[:, :1]
    for band in range(1, moves.shape[1]):
        result += after[..., moves[:, band], :] * papers[:, band, None]
    return np.asarray(result)
