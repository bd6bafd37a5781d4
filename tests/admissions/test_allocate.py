from collections import Counter

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from collegium import InputError, LimitError, admissions
from tests.admissions.common import assignments, random_market

seeds = st.integers(0, 10**6).map(np.random.default_rng)
objectives = pytest.mark.parametrize("objective", ["total", "worst", "firsts"])
COLUMNS = {"person": "applicant", "rank": "rank", "item": "course", "seats": "seats"}
GROUPS = {"group": "tutor", "group_seats": "limit"}


def department(rng, people, courses):
    lists, items = random_market(rng, people, courses, tiers=8)
    tutor = rng.integers(2, size=courses)
    limits = rng.integers(people, size=2)
    return lists, items.assign(tutor=[f"t{k}" for k in tutor], limit=limits[tutor])


def allocate(lists, items, **options):
    return admissions.allocate(lists, items=items, **COLUMNS | options)


def merit(ranks, objective):
    aims = {
        "total": [sum(ranks)],
        "worst": [max(ranks, default=0), sum(ranks)],
        "firsts": [-ranks.count(rank) for rank in range(1, 9)],
    }
    return -len(ranks), *aims[objective]


def fits(courses, items):
    rows = items.set_index("course").to_dict("index")
    tutors = Counter(rows[course]["tutor"] for course in courses)
    return all(
        courses.count(k) <= row["seats"] and tutors[row["tutor"]] <= row["limit"]
        for k, row in rows.items()
    )


@objectives
@settings(max_examples=25)
@given(seeds)
def test_it_is_the_best_of_all_allocations(objective, rng):
    lists, items = department(rng, 5, 4)
    result = allocate(lists, items, objective=objective, **GROUPS)
    possible = (own for own in assignments(lists) if fits([row.course for row in own], items))
    best = min(merit([row.rank for row in own], objective) for own in possible)
    placed = result.table.dropna(subset="item")
    assert fits(placed["item"].tolist(), items) and result.proven
    assert merit(placed["rank"].tolist(), objective) == best


@pytest.mark.parametrize("objective", ["total", "firsts"])
@settings(max_examples=15)
@given(seeds)
def test_the_value_of_one_more_seat_is_that_of_allocating_again(objective, rng):
    lists, items = department(rng, 9, 5)
    now = allocate(lists, items, objective=objective, **GROUPS)
    for told, key, where, column in (
        (now.projects, "item", "course", "seats"),
        (now.groups, "group", "tutor", "limit"),
    ):
        for row in told.to_dict("records"):
            more = items.assign(**{column: items[column] + (items[where] == row[key])})
            then = allocate(lists, more, objective=objective, **GROUPS)
            firsts = sum(then.by_rank[:1]) - sum(now.by_rank[:1])
            saved = firsts if objective == "firsts" else now.rank_sum - then.rank_sum
            assert row["one_more_places"] == (then.placed > now.placed)
            assert row["one_more_saves"] == (0 if row["one_more_places"] else saved)


def test_the_seed_chooses_fairly_among_equal_optima_whatever_the_order_of_rows():
    lists = pd.DataFrame({"applicant": ["a", "b", "c"], "rank": 1, "course": "A"})
    items = pd.DataFrame({"course": ["A"], "seats": 2})
    left = [allocate(lists, items, seed=seed).to_dict()["left_out"] for seed in range(90)]
    assert all(abs(left.count([name]) - 30) < 4 * (90 * 2 / 9) ** 0.5 for name in "abc")
    assert left[:9] == [
        allocate(lists[::-1], items, seed=seed).to_dict()["left_out"] for seed in range(9)
    ]
    said = " ".join(allocate(lists, items).findings)
    assert (
        f"Left out: {left[0][0]}." in said
        and "place one more person" in said
        and "tactical" in said
    )


def test_a_groups_seats_need_writing_once_and_must_agree():
    lists = pd.DataFrame({"applicant": ["a", "b"], "rank": 1, "course": ["A", "B"]})
    items = pd.DataFrame({"course": ["A", "B"], "seats": 1, "tutor": "T", "limit": [1, None]})
    assert allocate(lists, items, **GROUPS).placed == 1
    with pytest.raises(InputError, match="differs from the seats in an earlier row"):
        allocate(lists, items.assign(limit=[1, 2]), **GROUPS)
    with pytest.raises(InputError, match="needs `group_seats` too"):
        allocate(lists, items, group="tutor")
    with pytest.raises(LimitError, match="at most"):
        allocate(lists, pd.DataFrame({"course": ["A", "B", *range(3000)], "seats": 1}))


def test_glasgow_and_wpi(shared):
    folder = shared / "admissions"
    glasgow = {
        "items": folder / "glasgow_projects.csv",
        "group": "supervisor",
        "group_seats": "supervisor_seats",
    }
    total, worst = (
        admissions.allocate(folder / "glasgow_bids.soi", seats="seats", objective=aim, **glasgow)
        for aim in ("total", "worst")
    )
    assert (total.placed, total.rank_sum, worst.placed, worst.rank_sum, len(worst.by_rank)) == (
        51,
        101,
        51,
        111,
        5,
    )
    wpi = allocate(
        folder / "wpi_applications.csv", folder / "wpi_centres.csv", person="student", item="centre"
    )
    assert (wpi.by_rank, wpi.proven) == ([1049, 77], True)
