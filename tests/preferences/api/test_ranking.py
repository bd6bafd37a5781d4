import itertools
import json

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import special, stats

from collegium import AmbiguityError, InputError, examples, preferences
from collegium.preferences.model.ranking.likelihood import Likelihood, Rankings
from tests.preferences.judging import PAIRS, TRUTHS, cohort, held, judged_pairs

ESSAYS = {"winner": "better", "loser": "worse", "judge": "judge"}


def pairs_of(**counts):
    """From keywords such as ab=3, for three wins of a over b."""
    return pd.DataFrame(
        [list(pair) for pair, n in counts.items() for _ in range(n)], columns=list(PAIRS)
    )


def efron(tiers, strength, rest):
    left, total = sum(strength[k] for tier in tiers for k in tier) + rest, 0
    for tier in tiers if rest else tiers[:-1]:
        tied = strength[tier].sum()
        total += np.log(strength[tier] / (left - tied * np.arange(len(tier)) / len(tier))).sum()
        left -= tied
    return total


@given(st.integers(0, 10**6).map(np.random.default_rng), st.booleans())
def test_the_likelihood_and_its_gradient_are_those_written_plainly(rng, beat_the_rest):
    lists = []
    for _ in range(4):
        listed = rng.permutation(5)[: rng.integers(2, 6)]
        lists.append(np.split(listed, np.unique(rng.integers(1, len(listed), 3))))
    tiers = [tier for one in lists for tier in one]
    sizes, start = list(map(len, tiers)), np.cumsum([0, *(sum(map(len, one)) for one in lists)])
    rankings = Rankings(
        np.concatenate(tiers), np.repeat(sizes, sizes), start, rng.random(4), 5, beat_the_rest
    )

    def plainly(theta):
        rests = (
            beat_the_rest * np.delete(np.exp(theta), np.concatenate(one)).sum() for one in lists
        )
        return rankings.weight * [
            efron(one, np.exp(theta), rest) for one, rest in zip(lists, rests, strict=True)
        ]

    theta, likelihood = rng.normal(size=5), Likelihood(rankings)
    slopes = [(plainly(theta + h) - plainly(theta - h)).sum() / 2e-5 for h in 1e-5 * np.eye(5)]
    assert np.allclose(likelihood.by_ranking(theta), plainly(theta))
    assert likelihood.with_gradient(theta)[0] == pytest.approx(plainly(theta).sum())
    for gradient in (likelihood.gradient(theta), likelihood.with_gradient(theta)[1]):
        assert np.allclose(gradient, slopes, atol=1e-6)


def test_the_posterior_is_that_of_importance_sampling_from_the_prior():
    rng, counts = np.random.default_rng(0), {"ab": 3, "ba": 1, "bc": 2, "de": 2}
    spread = np.abs(rng.normal(0, 3, 400_000))
    theta = dict(zip("abcde", spread * rng.normal(size=(5, len(spread))), strict=True))
    weight = np.prod([special.expit(theta[a] - theta[b]) ** n for (a, b), n in counts.items()], 0)
    runs = [preferences.rank(pairs_of(**counts), seed=seed, **PAIRS) for seed in range(8)]
    checks = [
        (theta[a] > theta[b], [one.beats(a, b) for one in runs])
        for a, b in ("ab", "ac", "ad", "ce")
    ]
    checks.append((spread, [one.spreads.mean() for one in runs]))
    for exact, found in checks:
        error = np.hypot(stats.sem(found), exact.std() * np.linalg.norm(weight) / weight.sum())
        assert abs(np.mean(found) - np.average(exact, weights=weight)) < 5 * error
    assert "2 sets that no comparison links" in " ".join(runs[0].conditions)


@pytest.mark.parametrize("truth", ["normal", "two humps"])
def test_intervals_hold_nine_in_ten_with_ten_judgements_an_item(truth):
    rng = np.random.default_rng(0)
    truths = [TRUTHS[truth](rng, 300) for _ in range(6)]
    shares = [held(preferences.rank(judged_pairs(rng, one), **PAIRS), one) for one in truths]
    assert np.abs(np.mean(shares, axis=0) - 0.9).max() < 4 * (0.09 / 1800) ** 0.5


def test_an_unbeaten_item_leads_and_a_unanimous_winner_is_first(run, write):
    pairs = pairs_of(ab=3, bc=20, cb=5, cd=9, bd=9).to_csv(index=False)
    found = json.loads(
        run("preferences", "rank", write(pairs), "--winner=winner", "--loser=loser", "--json")[1]
    )
    assert [one["name"] for one in found["units"]] == list("abcd")
    assert all(
        low < one["estimate"] < high < 15
        for one in found["units"]
        for low, high in [one["estimate_90"]]
    )
    lists = pd.DataFrame([["z", *rest] for rest in itertools.permutations("abc")]).add_prefix(
        "pref"
    )
    assert preferences.rank(lists, choices="pref*").table.loc[
        0, ["name", "rank_90_high"]
    ].tolist() == ["z", 1]


def test_lists_with_a_tie_at_the_top_count(write):
    header = "".join(
        f"# ALTERNATIVE NAME {k}: {name}\n" for k, name in enumerate(["Art", "Law", "Maths"], 1)
    )
    ballots = write(header + "30: {1,2},3\n5: 3,1,2\n", "ties.toc")
    assert preferences.rank(ballots).table["name"].iloc[-1] == "Maths"
    assert preferences.learn(ballots).table.set_index("name")["strength"].idxmin() == "Maths"


def test_subsets_do_not_reward_being_seen_often():
    rng, strengths = np.random.default_rng(0), np.linspace(2, -2, 8)
    seen = np.array([[7, *rng.permutation(7)[:2]] for _ in range(400)])
    order = np.argsort(-(strengths[seen] + rng.gumbel(size=seen.shape)))
    lists = pd.DataFrame(np.take_along_axis(seen, order, 1) + 10).add_prefix("pref")
    table = preferences.rank(lists, choices="pref*", subsets=True).table
    assert np.abs(table["estimate"] - strengths[table["item"].astype(int) - 10]).max() < 1
    assert preferences.rank(lists, choices="pref*").table["item"].iloc[-1] != "17"


def test_top_choices_give_the_strengths_that_drew_them():
    rng, strengths = np.random.default_rng(0), np.linspace(1, -1, 20)
    table = preferences.rank(cohort(rng, strengths, 2000), choices="pref*").table
    error = (table["estimate_90_high"] - table["estimate_90_low"]) / 3.29
    assert (
        np.abs(table["estimate"] - strengths[table["item"].str[1:].astype(int)]) < 4 * error
    ).all()


def test_a_draw_is_half_a_win_for_each():
    drawn = pairs_of(ab=40, bc=10).assign(tie=["yes"] * 40 + [""] * 10)
    result = preferences.rank(drawn, tie="tie", **PAIRS)
    assert abs(result.wins("a", "b") - 0.5) < 0.05 and result.to_dict()["judgements"] == 50


def test_a_judge_who_guesses_is_singled_out_and_sound_ones_are_not():
    result = preferences.rank(examples.path("judgements.csv"), **ESSAYS)
    assert result.judges.query("disagrees")["judge"].tolist() == ["J8"]
    assert result.reliability.split_half < result.reliability.separation < 1
    rng = np.random.default_rng(0)
    panels = (judged_pairs(rng, rng.normal(0, 1.5, 60), 20) for _ in range(10))
    alarms = sum(
        preferences.rank(one, judge="judge", **PAIRS).judges["disagrees"].any() for one in panels
    )
    assert alarms <= stats.binom.ppf(0.999, 10, 0.05)


def test_the_pairs_worth_judging_start_with_the_least_known_item():
    result = preferences.rank(pairs_of(ab=30, ba=30, bc=30, cb=30, cd=30, dc=30, ae=1), **PAIRS)
    assert "e" in result.next_pairs.loc[0, ["a", "b"]].tolist()


def test_the_order_of_rows_and_the_workers_do_not_matter():
    rows = pd.read_csv(examples.path("judgements.csv"))
    one, other = preferences.rank(rows, **ESSAYS), preferences.rank(rows[::-1], workers=1, **ESSAYS)
    pd.testing.assert_frame_equal(one.table, other.table)
    assert one.reliability.split_half == pytest.approx(other.reliability.split_half, abs=0.01)


@pytest.mark.parametrize("verb", [preferences.cluster, preferences.learn, preferences.rank])
def test_pairs_given_as_lists_are_a_question(verb):
    rng = np.random.default_rng(0)
    pairs = judged_pairs(rng, rng.normal(size=40), 20)[list(PAIRS)] + 100
    for frame in (pairs.set_axis(["p1", "p2"], axis=1), pairs_of(ab=3, bc=3, ac=3)):
        with pytest.raises(AmbiguityError, match="use `preferences rank`"):
            verb(frame, choices=list(frame))
    assert (
        len(
            preferences.learn(pairs, choices=list(PAIRS), top_two=True, model="plackett-luce").table
        )
        == 40
    )
    assert (
        len(preferences.rank(cohort(rng, rng.normal(size=40), 500, 2), choices="pref*").table) > 30
    )


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"winner": "winner"}, "need both"),
        ({"winner": "winner", "loser": "winner"}, "other columns"),
        (PAIRS | {"choices": "w*"}, "is for lists"),
        (PAIRS | {"compare": "a"}, "from 2 to 30"),
        (PAIRS | {"tie": "winner"}, "is not 1 or 0"),
    ],
)
def test_bad_options_are_refused(options, message):
    with pytest.raises(InputError, match=message):
        preferences.rank(pairs_of(ab=2, bc=1), **options)


def test_two_panels_agree_as_far_as_their_reliabilities_say(shared):
    columns = {"winner": "candidate_chosen", "loser": "candidate_not_chosen", "judge": "judge"}
    results = [
        preferences.rank(shared / f"judgements/calculus_panel_{k}.csv", **columns) for k in (1, 2)
    ]
    one, other = (result.table.set_index("item")["estimate"] for result in results)
    expected = np.sqrt(np.prod([result.reliability.separation for result in results]))
    assert abs(np.arctanh(one.corr(other)) - np.arctanh(expected)) < 3 / np.sqrt(len(one) - 3)


def test_counts_draws_and_a_column_of_winners_are_not_misread():
    plain = preferences.rank(pairs_of(ab=9, ba=1, bc=6, cb=4), **PAIRS).table
    tally = pairs_of(ab=1, ba=1, bc=1, cb=1).assign(n=[9, 1, 6, 4])
    drawn = pairs_of(ab=2, bc=1).assign(result=["win", "Draw", "win"])
    for frame, reading in ((tally, {"times": "n"}), (drawn, {"tie": "result:Draw"})):
        with pytest.raises(AmbiguityError) as doubt:
            preferences.rank(frame, **PAIRS)
        assert doubt.value.questions[0].readings["it does"] == reading
    pd.testing.assert_frame_equal(preferences.rank(tally, times="n", **PAIRS).table, plain)
    sides = pd.DataFrame({"left": ["a"] * 10 + ["b"] * 10, "right": ["b"] * 10 + ["c"] * 10})
    sides["winner"] = list("a" * 9 + "b" * 7 + "c" * 4)
    pd.testing.assert_frame_equal(
        preferences.rank(sides, winner="winner", loser=["left", "right"]).table, plain
    )
    with pytest.raises(InputError, match="is the winner too"):
        preferences.rank(sides, winner="winner", loser="right")


def test_a_reversed_judge_leaves_the_others_usual():
    rng = np.random.default_rng(0)
    pairs = judged_pairs(rng, rng.normal(0, 1.5, 20), 60, judges=4)
    pairs.loc[pairs["judge"] == 0, list(PAIRS)] = pairs.loc[
        pairs["judge"] == 0, ["loser", "winner"]
    ].to_numpy()
    judges = preferences.rank(pairs, judge="judge", **PAIRS).judges
    assert judges["disagrees"].tolist() == [True, False, False, False]
    assert judges["agreement"][0] < 0 and judges["agreement"][1:].between(0.6, 1.5).all()
