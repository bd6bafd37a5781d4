import json

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from collegium import AmbiguityError, InputError, admissions, examples
from collegium.admissions.model import lottery
from collegium.admissions.model.acceptance import deferred_acceptance
from collegium.admissions.model.market import Market
from collegium.admissions.model.stability import is_stable
from collegium.arrays import scrambled
from tests.admissions.common import (
    CHILE,
    assignments,
    by_matching,
    matching_players,
    random_market,
    stable_matchings,
)

seeds = st.integers(0, 10**6).map(np.random.default_rng)
sides = pytest.mark.parametrize("side", ["applicants", "courses"])
WIDE = {"choices": "pref*", "items": examples.path("courses.csv"), "seats": "seats"}
APPLICANTS = examples.path("applicants.csv")


def match(lists, items, **options):
    return admissions.match(lists, items=items, **CHILE | {"draws": 0} | options)


def places(result, column="item"):
    return result.placements.dropna(subset="item").set_index("person")[column].to_dict()


def as_arrays(lists, items):
    person, people = pd.factorize(lists["applicant"])
    keys = (scrambled(np.arange(n, dtype=np.uint64)) for n in (len(people), len(items)))
    course = pd.Index(items["course"]).get_indexer(lists["course"])
    columns = lists["rank"].to_numpy(), course, lists["score"].to_numpy(float)
    return Market(person, *columns, items["seats"].to_numpy(), *keys)


def eligible(lists, items):
    return lists[lists["score"] >= lists["course"].map(items.set_index("course")["min_score"])]


def table(text):
    header, *rows = (line.split(",") for line in text.split())
    return pd.DataFrame(rows, columns=header)


@given(seeds)
def test_each_side_gets_its_best_of_all_stable_matchings(rng):
    lists, items = random_market(rng, 4, 4)
    lists["score"] += 100 * lists["rank"]  # the two sides disagree, so there are often several
    every = pd.DataFrame(stable_matchings(eligible(lists, items), items))
    assert places(match(lists, items), "rank") == every.min().to_dict()
    assert places(match(lists, items, proposing="courses"), "rank") == every.max().to_dict()


@given(seeds)
def test_with_ties_on_both_sides_the_result_is_one_of_the_stable_matchings(rng):
    lists, items = random_market(rng, scores=2, tiers=2)
    every = list(stable_matchings(eligible(lists, items), items))
    for side in ("applicants", "courses"):
        assert places(match(lists, items, proposing=side, seed=rng.integers(9)), "rank") in every


@sides
@given(seeds)
def test_it_agrees_with_the_package_matching(side, rng):
    market = as_arrays(*random_market(rng, 40, 8, scores=10))
    theirs = by_matching(
        *matching_players(market, 3), "resident" if side == "applicants" else "hospital"
    )
    ours = deferred_acceptance(market, "lottery", side == "courses", 3)
    assert np.append(market.course, -1)[ours].tolist() == theirs.tolist()


@given(seeds)
def test_the_check_of_stability_accepts_the_stable_matchings_and_no_others(rng):
    lists, items = random_market(rng, 4, 3, scores=3, tiers=3)
    market, accepted = as_arrays(lists, items), []
    for chosen in assignments(lists):
        placed, rows = np.full(4, -1), [row.Index for row in chosen]
        placed[market.person[rows]] = rows
        if is_stable(market, placed, False):
            accepted.append({row.applicant: row.rank for row in chosen})
    assert accepted == list(stable_matchings(lists, items))


@given(seeds)
def test_admitting_ties_gives_the_lowest_cutoffs_that_overfill_only_by_a_tie(rng):
    lists, items = random_market(rng, 12, 3, scores=4)
    lists, cutoff = eligible(lists, items), dict.fromkeys(items["course"], 0)
    while True:
        held = lists[lists["score"] >= lists["course"].map(cutoff)].drop_duplicates("applicant")
        above = held[held["score"] > held["course"].map(cutoff)]["course"].tolist()
        over = [
            c
            for c, n in zip(items["course"], items["seats"], strict=True)
            if above.count(c) >= n and cutoff[c] < 9
        ]
        if not over:
            break
        cutoff[over[0]] += 1
    if len(lists):
        assert (
            places(match(lists, items, ties="admit"))
            == held.set_index("applicant")["course"].to_dict()
        )


@given(seeds)
def test_drawing_only_the_contested_part_gives_the_chances_of_the_whole(rng):
    market, draws = as_arrays(*random_market(rng, 30, 5, scores=20)), list(range(20))
    whole, found = lottery.wins(market, "lottery", False, draws), np.zeros(len(market.person))
    if part := lottery.contest(market, "lottery", False):
        found[part.certain], found[part.source] = (
            20,
            lottery.wins(part.market, "lottery", False, draws),
        )
        assert found.tolist() == whole.tolist()
    else:
        assert set(whole) <= {0, 20}


def test_chances_are_those_of_all_orders_of_the_lottery():
    # Of the six orders, x has A in two, and B in three: y takes B only from the order z, y, x.
    lists = table("applicant,rank,course x,1,A x,2,B y,1,A y,2,B z,1,A")
    items = table("course,seats A,1 B,1")
    result = match(lists, items, score=None, minimum=None, draws=4000)
    exact = np.array([2, 3, 2, 3, 2]) / 6
    assert np.abs(result.chances["chance"] - exact).max() < 4 * (0.25 / 4000) ** 0.5
    assert result.placements["p_placed"].sum() == pytest.approx(2)
    assert result.to_dict()["lottery"] == {"draws": 4000, "in_doubt": 3}


@given(seeds)
def test_the_order_of_rows_does_not_matter(rng):
    lists, items = random_market(rng, 12, 4, scores=2, tiers=2)
    shuffled = (one.sample(frac=1, random_state=rng) for one in (lists, items))
    assert places(match(lists, items)) == places(match(*shuffled))


@pytest.mark.parametrize("more", [{}, {"id": "applicant"}, {"score": "score"}])
def test_nor_does_it_with_a_row_for_each_applicant(more):
    rows = pd.read_csv(APPLICANTS)
    found = [
        admissions.match(own, **WIDE, **more, draws=0)
        .placements["item"]
        .set_axis(own["applicant"])
        .sort_index()
        for own in (rows, rows.sample(frac=1, random_state=1))
    ]
    pd.testing.assert_series_equal(*found)


def test_a_late_applicant_does_not_change_anyone_elses_ticket():
    lists, items = random_market(np.random.default_rng(1), 30, 3, scores=1)
    items = pd.concat([items.assign(min_score=0), table("course,seats,min_score other,1,0")])
    late = pd.concat([table("applicant,rank,course,score late,1,other,1"), lists])
    assert places(match(late, items)) == places(match(lists, items)) | {"late": "other"}


LISTS = table("""applicant,rank,course,score,poor,offered
    ann,1,law,90,0,1  bo,1,law,80,1,0  bo,2,art,80,1,1  cy,1,law,85,0,0  cy,2,shut,85,0,0
    cy,3,art,40,0,0  cy,4,maths,,0,0  cy,5,music,70,0,1  di,1,law,,1,0  ed,1,law,70,1,0""")
COURSES = table("""course,seats,extra,min_score
    law,1,1,  art,2,,50  shut,0,0,  maths,1,0,  music,1,0,  unwanted,3,0,""")


def test_ordinary_troubles_and_their_explanation(run, tmp_path):
    LISTS.to_csv(lists := tmp_path / "lists.csv", index=False)
    COURSES.to_csv(items := tmp_path / "items.csv", index=False)
    flags = [f"--{name}={value}" for name, value in CHILE.items()]
    more = "--offered=offered", "--explain=CY", "--placements", tmp_path / "p.csv", "--json"
    found = json.loads(run("admissions", "match", lists, "--items", items, *flags, *more)[1])
    assert [
        found[key] for key in ("applicants", "placed", "by_rank", "agreement", "not_eligible")
    ] == [5, 3, [1, 1, 0, 0, 1], 1, 1]
    keys = "item", "seats", "placed", "full", "cutoff", "waiting"
    assert [[one[key] for key in keys] for one in found["courses"]] == [
        ["law", 1, 1, True, 90, 3],
        ["art", 2, 1, False, None, 0],
        ["shut", 0, 0, True, None, 1],
        ["maths", 1, 0, False, None, 0],
        ["music", 1, 1, True, 70, 0],
        ["unwanted", 3, 0, False, None, 0],
    ]
    assert [one["reason"] for one in found["explain"]["choices"]] == [
        "Full: missed the cut-off of 90 by 5, with 0 better scores waiting.",
        "It has no seats.",
        "Not eligible: the score misses the minimum of 50.",
        "Not eligible: there is no score.",
        "Placed here.",
    ]
    written = pd.read_csv(tmp_path / "p.csv", dtype=str, keep_default_na=False).iloc[:, :3]
    assert list(map(",".join, written.to_numpy())) == [
        "ann,law,1",
        "bo,art,2",
        "cy,music,5",
        "di,,",
        "ed,,",
    ]


def test_reserved_seats_are_extra_and_come_before_the_next_choice():
    result = match(LISTS, COURSES, reserved="extra=poor", explain="ed")
    assert places(result) == {"ann": "law", "bo": "law", "cy": "music"}
    assert places(result, "reserved")["bo"] == "extra"
    law = result.table.iloc[0]
    assert law[["seats", "placed", "reserved_placed", "cutoff"]].tolist() == [2, 2, 1, 90]
    assert "For the extra: Full: missed the cut-off of 80 by 10" in str(result.to_dict()["explain"])
    worded = LISTS.replace({"poor": {"1": "Sí", "0": "No"}})
    with pytest.raises(InputError, match="as in 'poor:Sí'"):
        match(worded, COURSES, reserved="extra=poor")
    assert places(match(worded, COURSES, reserved={"extra": "poor:sí"})) == places(result)


def test_a_what_if_names_who_gains_and_who_loses():
    found = match(LISTS, COURSES, close="art", set_seats={"law": 2}, offered="offered").to_dict()
    changes = [(one["person"], one["change"], one["item"]) for one in found["what_if"]["people"]]
    assert changes == [("cy", "gains", "law"), ("bo", "loses", None)]
    assert (found["courses"][0]["cutoff_before"], found["courses"][0]["cutoff"]) == (90, 85)
    assert found["agreement"] == 1
    assert "What if: law has 2 seats, and not 1; art closes." in found["conditions"]


def test_a_what_if_keeps_the_lottery_so_more_seats_harm_nobody():
    found = admissions.match(APPLICANTS, **WIDE, set_seats="AU01=60", draws=0).to_dict()["what_if"]
    assert found["loses"] == 0 < found["gains"]


def test_lower_scores_may_be_better():
    lists, items = random_market(np.random.default_rng(2), 30, 5)
    usual = match(lists, items)
    flipped = (
        lists.assign(score=500 - lists["score"]),
        items.assign(min_score=500 - items["min_score"]),
    )
    lower = match(*flipped, lower_is_better=True)
    assert places(lower) == places(usual)
    pd.testing.assert_series_equal(lower.table["cutoff"], 500 - usual.table["cutoff"])


def test_every_layout_gives_the_same_match_and_counts_those_with_no_list():
    items = table("course,seats A,1 B,1 C,1")
    common = {"items": items, "seats": "seats", "score": "s"}
    results = [
        admissions.match(
            table("who,s,p1,p2,got x,1,A,B,B y,2,A,C,A z,3,,,"),
            choices="p*",
            id="who",
            offered="got",
            **common,
        ),
        admissions.match(
            table("who,s,A,B,C,got x,1,1,2,,B y,2,1,,2,A z,3,,,,"),
            ranks=["A", "B", "C"],
            id="who",
            offered="got",
            **common,
        ),
        admissions.match(
            table("who,s,r,c,got x,1,20,B,yes y,2,1,A,yes x,1,10,A,no y,2,2,C, z,3,,,"),
            person="who",
            rank="r",
            item="c",
            offered="got",
            **common,
        ),
    ]
    for result in results:
        assert (places(result, "rank"), len(result.placements), result.agreement) == (
            {"x": 2, "y": 1},
            3,
            1,
        )


def test_a_score_in_only_each_first_row_is_a_question():
    lists = table(
        "applicant,rank,course,score a,1,A,3 a,2,B, b,1,A,2 b,2,B, c,1,A,1 c,2,B, d,1,B, d,2,A,"
    )
    items = table("course,seats,min_score A,1, B,5,")
    with pytest.raises(AmbiguityError) as doubt:
        match(lists, items)
    readings = doubt.value.questions[0].readings.values()
    assert [match(lists, items, **one).placed for one in readings] == [3, 1]


def test_groups_are_compared_and_small_ones_pooled():
    rows = pd.read_csv(APPLICANTS).assign(school=["tiny"] * 2 + ["small"] * 98 + ["large"] * 1400)
    result = admissions.match(rows, **WIDE, score="score", describe=["sex", "school", "score"])
    groups = pd.DataFrame(result.to_dict()["described"]).set_index("group")
    placed = result.placements["item"].notna().groupby(rows["sex"]).mean()
    assert groups["placed"][["F", "M"]].tolist() == placed.tolist()
    assert groups[groups["column"] == "school"]["applicants"].to_dict() == {
        "large": 1400,
        "All others": 100,
    }
    assert groups[groups["column"] == "score"]["placed"].is_monotonic_increasing


@pytest.mark.parametrize(
    ("change", "options", "message", "at_fault"),
    [
        ({"seats": "-1"}, {}, "row 1, column 'seats': '-1' is not a number of seats", "seats"),
        ({"seats": "2.5"}, {}, "is not a number of seats", "seats"),
        ({"seats": ""}, {}, "needs a number of seats", "seats"),
        ({}, {"seats": "sets"}, "Did you mean 'seats'", "seats"),
        ({}, {"set_seats": "law=+2"}, "needs the new number", "set_seats"),
        ({}, {"set_seats": "law=2", "close": "law"}, "closed too", "set_seats"),
        ({}, {"close": "lawn"}, "Did you mean 'law'", "close"),
        ({}, {"explain": "anne"}, "Did you mean 'ann'", "explain"),
        ({}, {"score": None}, "needs `score`", "minimum"),
        ({}, {"offered": "poor"}, "a second offer", "offered"),
        ({}, {"reserved": "extra=nothing"}, "no column 'nothing'", "reserved"),
    ],
)
def test_bad_input_is_refused(change, options, message, at_fault):
    with pytest.raises(InputError, match=message) as refusal:
        match(LISTS, COURSES.assign(**change), **options)
    assert refusal.value.option == at_fault


@pytest.mark.parametrize(
    ("year", "placed", "same"),
    [
        (2014, 95_471, [95_283, 95_291]),
        (2015, 97_546, [97_335, 97_339]),
        (2016, 100_897, [100_580, 100_588]),
    ],
)
def test_chile(shared, year, placed, same):
    files = (
        shared / f"admissions/chile_{year}_{part}"
        for part in ("applications.csv.gz", "courses.csv")
    )
    files, options = list(files), {"ties": "admit", "offered": "offered"}
    options |= {"reserved": "bea_seats=bea"} if year == 2016 else {}
    results = [match(*files, **options, proposing=side) for side in ("applicants", "courses")]
    assert (results[0].placed, [one.facts.offers.reproduced for one in results]) == (placed, same)


@pytest.mark.parametrize("last", ["Total,,3", ",Total,3"])
def test_a_total_of_a_few_courses_is_no_course(last):
    lists = table("applicant,rank,course,score a,1,A,1")
    items = table(f"course,name,seats A,Art,1 B,Law,2 {last}")
    assert match(lists, items, minimum=None).table["item"].tolist() == ["A", "B"]
    items.iloc[-1] = "C", "Maths", "3"
    assert len(match(lists, items, minimum=None).table) == 3
