"""Markets and histories made at random, and independent answers to them."""

import itertools

import numpy as np
import pandas as pd

CHILE = {"person": "applicant", "rank": "rank", "item": "course", "score": "score"}
CHILE |= {"seats": "seats", "minimum": "min_score"}
CHILE_HISTORY = {"item": "course", "year": "year", "cutoff": "cutoff", "seats": "seats"}
CHILE_HISTORY |= {"group": "university", "open": "all"}
TRUTHS = ("walk", "reverting", "skewed", "large shifts", "drift")


def random_market(rng, people=5, courses=3, scores=100, tiers=None):
    """A row for each application, and a table of courses. Few `scores` or `tiers` make ties."""
    rows = []
    for person in range(people):
        listed = rng.permutation(courses)[: rng.integers(1, courses + 1)]
        ranks = np.arange(len(listed))
        ranks = (
            np.unique(np.sort(rng.integers(tiers, size=len(listed))), return_inverse=True)[1]
            if tiers
            else ranks
        )
        rows += [(f"p{person}", rank + 1, f"c{k}") for rank, k in zip(ranks, listed, strict=True)]
    lists = pd.DataFrame(rows, columns=["applicant", "rank", "course"])
    draw = rng.integers(scores, size=len(lists)) if scores < 100 else rng.permutation(len(lists))
    items = pd.DataFrame({"course": [f"c{k}" for k in range(courses)]})
    seats = rng.integers(0, 2 + people // courses, courses)
    return lists.assign(score=draw + 1), items.assign(
        seats=seats, min_score=rng.integers(0, 3, courses)
    )


def assignments(lists):
    """Every way to give each person one of their rows, or nothing."""
    options = [[*own.itertuples(), None] for _, own in lists.groupby("applicant")]
    return ([row for row in chosen if row] for chosen in itertools.product(*options))


def stable_matchings(lists, items):
    """Each as {person: rank}, by trying everything."""
    seats = dict(zip(items["course"], items["seats"], strict=True))
    rows = list(lists.itertuples())
    for chosen in assignments(lists):
        rank = {row.applicant: row.rank for row in chosen}
        held = {course: [row.score for row in chosen if row.course == course] for course in seats}
        if all(len(held[course]) <= seats[course] for course in seats) and not any(
            row.rank < rank.get(row.applicant, np.inf)
            and (
                len(held[row.course]) < seats[row.course]
                or row.score > min(held[row.course], default=np.inf)
            )
            for row in rows
        ):
            yield rank


def matching_players(market, draw):
    """The same market for the package `matching`, with ties broken by the same tickets."""
    from matching.players import Hospital, Player

    residents = [Player(k) for k in range(market.people)]
    hospitals = [Hospital(k, int(seats)) for k, seats in enumerate(market.seats)]
    ticket = market.person_tickets(draw)[market.person]
    frame = pd.DataFrame({"p": market.person, "c": market.course, "s": -market.score, "t": ticket})
    frame = frame[market.seats[market.course] > 0]
    for person, own in frame.groupby("p")["c"]:
        residents[person].set_prefs([hospitals[k] for k in own])
    for course, own in frame.sort_values(["s", "t"]).groupby("c")["p"]:
        hospitals[course].set_prefs([residents[k] for k in own])
    return residents, hospitals


def by_matching(residents, hospitals, optimal):
    """[person] course, or -1."""
    from matching.algorithms import hospital_resident

    hospital_resident(
        *([one for one in side if one.prefs] for side in (residents, hospitals)), optimal
    )
    return np.array([one.matching.name if one.matching else -1 for one in residents])


def simulated_history(rng, courses, years, truth="walk"):
    """From 2000. Only `walk` is much like the forecast's model."""
    shape, spread = (courses, years), 10 * rng.lognormal(0, 0.3, (courses, 1))
    noise = spread * (
        rng.exponential(size=shape) - 1 if truth == "skewed" else rng.standard_t(5, shape)
    )
    shifts = rng.normal(4 * (truth == "drift"), 15 if truth == "large shifts" else 4, years)
    own = noise if truth == "reverting" else noise.cumsum(axis=1)
    levels = rng.normal(600, 50, (courses, 1)) + own + shifts.cumsum()
    course, year = np.indices(shape).reshape(2, -1)
    written = [f"{level:.1f}" if level > 510 else "all" for level in levels.ravel()]
    return pd.DataFrame(
        {"course": [f"C{k}" for k in course], "year": 2000 + year, "cutoff": written}
    )
