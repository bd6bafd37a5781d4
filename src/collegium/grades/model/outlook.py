"""What a student asks beyond the chances themselves."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from itertools import combinations
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import special

from collegium.arrays import Flags, Floats, Ints, Texts
from collegium.grades.model.classes import MOST_CORRELATION
from collegium.grades.model.factor_model import POINTS, Ability, Sitting
from collegium.grades.model.search import Goal, swaps

CURVE = np.linspace(-3, 3, 25)
CURVE_POINTS = 1024
DRAWS = 40_000
MOST_SWAPS = 8


def curve(sitting: Sitting) -> Floats:
    """[ability, class] chances at each θ of CURVE, with the marks earned held as they are."""
    return np.array([sitting.chances(Ability(one, 0), CURVE_POINTS).classes for one in CURVE])


def even_chance(by_ability: Floats) -> Floats:
    """For each class but the last, the percentile with an even chance of it or better: 0 or 100
    if that lies beyond the curve."""
    scores = np.maximum.accumulate(special.ndtri(by_ability.cumsum(axis=1).clip(1e-9, 1 - 1e-9)))
    found = [np.interp(0, own, CURVE, left=-np.inf, right=np.inf) for own in scores.T[:-1]]
    return np.asarray(100 * special.ndtr(found))


def intervals(sitting: Sitting, prior: Ability, correlation_error: float | None) -> Floats | None:
    """[(the class, it or better), class, end] 90% intervals from the errors that are known, by the
    delta method on Φ⁻¹."""
    degree = sitting.degree
    moments, errors = (
        part[:, sitting.taken] for part in (degree.papers.moments, degree.papers.errors)
    )

    def moved(which: int, paper: int) -> Sitting:
        shifted = moments[:, paper] + errors[which, paper] * np.eye(2)[which]
        cuts = sitting.cuts.copy()
        cuts[paper] = degree.cuts(sitting.taken[[paper]], shifted[:, None])
        return replace(sitting, cuts=cuts)

    def scores(one: Sitting, points: int = CURVE_POINTS, least: float = 1e-4) -> Floats:
        found = one.chances(prior, points).classes
        return np.asarray(special.ndtri(np.clip([found, found.cumsum()], least, 1 - least)))

    if not (correlation_error or (errors > 0).any()):
        return None
    start = scores(sitting)
    steps = [scores(moved(which, paper)) - start for which, paper in np.argwhere(errors > 0)]
    if correlation_error:
        ends = np.clip(
            degree.correlation + np.array([1, -1]) * correlation_error, 0, MOST_CORRELATION
        )
        up, down = (scores(sitting.with_correlation(float(end))) for end in ends)
        steps.append((up - down) / 2)
    margin = 1.645 * np.multiply.outer(np.linalg.norm(steps, axis=0), [-1, 1])
    return np.asarray(special.ndtr(scores(sitting, POINTS, 0)[..., None] + margin))


class Means(NamedTuple):
    """By credit. A forecast one is its expected value, and then the ends of its 90% interval."""

    so_far: float | None
    to_come: Floats | None
    final: Floats  # of the average that the rules use


def means(sitting: Sitting, prior: Ability) -> Means:
    """From draws in opposite pairs. Sobol's would take longer to load than these take to make."""
    degree, done = sitting.degree, ~np.isnan(sitting.earned)
    half = np.random.default_rng(degree.seed).standard_normal((len(sitting.open) + 1, DRAWS // 2))
    marks = sitting.draws(prior, np.hstack([half, -half]))
    weights = degree.papers.details.credits[sitting.parts.module] * sitting.parts.weight

    def summary(values: Floats) -> Floats:
        ends = np.quantile(values, [0.05, 0.95], method="inverted_cdf")
        return np.append(values.mean(), ends).round(6)

    before, after = weights * done, weights * ~done
    return Means(
        round(float(marks[0] @ before / before.sum()), 9) if before.any() else None,
        summary(marks @ after / after.sum()) if after.any() else None,
        summary(sitting.evaluator(marks)(degree.scheme.average)),
    )


def expectation(sitting: Sitting, prior: Ability, of: Callable[[Floats], Floats | Flags]) -> Floats:
    """[paper] the expected value of a function of its mark."""
    result = of(sitting.earned).astype(float)
    result[sitting.open] = sitting.open_masses(prior) @ of(sitting.degree.scale.values)
    return result


def spare_papers(sitting: Sitting) -> Ints:
    degree = sitting.degree
    return np.setdiff1d(np.flatnonzero(degree.papers.fits(degree.scale)), sitting.taken)


def best_swaps(goal: Goal, sitting: Sitting) -> Iterator[tuple[int, int, float]]:
    """(paper out, paper in, chance). The best from the search are forecast afresh, in full."""
    for _, out, into in swaps(goal, sitting, spare_papers(sitting), MOST_SWAPS):
        taken = np.where(sitting.taken == out, into, sitting.taken)
        chances = goal.degree.sit(taken, sitting.earned).chances(goal.prior)
        yield out, into, chances.classes[: goal.target + 1].sum()


def routes(sitting: Sitting, subject: Texts) -> Iterator[tuple[tuple[str, ...], Ints]]:
    """Each combination of subjects shares the open places evenly, with its most typical papers."""
    degree, papers = sitting.degree, sitting.degree.papers
    frame = pd.DataFrame(papers.details._asdict()).assign(subject=subject, students=papers.students)
    frame[["mean", "sd"]] = papers.moments.T
    pool = frame.iloc[np.append(spare_papers(sitting), sitting.taken[sitting.open])].fillna(
        {"year": 0}
    )
    pool = pool[(pool["subject"] != "") & ~papers.assumed[pool.index]]
    by_subject = pool.groupby("subject")[["mean", "sd"]]
    oddness = (pool[["mean", "sd"]] - by_subject.transform("median")).abs().sum(axis=1)
    pool = pool.assign(oddness=oddness).sort_values(
        ["students", "oddness"], ascending=[False, True]
    )
    own = frame["subject"].iloc[sitting.taken]
    ranked = dict.fromkeys(
        [*own[own != ""].value_counts().index, *pool["subject"].value_counts().index]
    )
    is_free = len(sitting.open) and sitting.parts.plain[sitting.open].all()
    subjects = sorted(list(ranked)[:4]) if is_free and len(ranked) > 1 else []
    for route in (
        one for size in range(len(subjects), 0, -1) for one in combinations(subjects, size)
    ):
        taken, left = sitting.taken.copy(), pool
        for turn, slot in enumerate(sitting.open):
            credits, year = frame[["credits", "year"]].fillna(0).iloc[taken[slot]]
            wanted = left["subject"] == route[turn % len(route)]
            options = left.index[wanted & (left["credits"] == credits) & (left["year"] == year)]
            if options.empty:
                break
            taken[slot], left = options[0], left.drop(options[0])
        else:
            if len(route) <= len(sitting.open) and degree.scheme.allows(papers.slots(taken[None])):
                yield route, taken
