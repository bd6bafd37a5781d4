"""Nothing shown or saved rests on fewer than five people."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import optimize

from collegium import InputError, ensembles, preferences
from collegium.disclosure import withheld, without_small_cells
from collegium.preferences.read.features import Feature
from collegium.preferences.read.withholding import UNNAMED

QUICK = {"choices": "pref*", "chains": 4, "sweeps": 20}
NAN = np.nan


def lists(**sizes):
    rows = [list(order) for order, size in sizes.items() for _ in range(size)]
    return pd.DataFrame(rows).add_prefix("pref")


PEOPLE = lists(abcd=60, efgh=40, ijkl=30, wxyz=3).assign(
    needs=["epilepsy"] + ["none"] * 132,
    sex=[*"FM" * 50, *"F" * 28, *"MM", *"FFF"],
    score=[500.5, 510.5] * 65 + [777.25] * 3,
)


@pytest.fixture(scope="module")
def whole():
    return preferences.cluster(PEOPLE, describe=["needs", "sex", "score"], smallest=1, **QUICK)


@pytest.fixture(scope="module")
def guarded():
    return preferences.cluster(PEOPLE, describe=["needs", "sex", "score"], **QUICK)


@pytest.mark.parametrize(
    ("counts", "hidden"),
    [
        ([9, 0, 5], [0, 0, 0]),
        ([9, 1, 7, 0], [0, 1, 1, 0]),
        ([9, 1, 3, 7], [0, 1, 1, 1]),
        ([9, 3, 3, 7], [0, 1, 1, 0]),
        ([3, 0, 0], [1, 1, 1]),
    ],
)
def test_a_total_gives_no_small_count_away(counts, hidden):
    assert withheld(np.array(counts, float), sum(counts), 5).tolist() == hidden


def test_the_margins_of_random_tables_fix_no_small_cell():
    rng = np.random.default_rng(0)
    for table in rng.geometric(0.04, (40, 5, 3)) - 1:
        shown = without_small_cells(table, table.sum(axis=1), table.sum(axis=0), 5).ravel()
        sums = np.vstack([np.kron(np.eye(5), np.ones(3)), np.kron(np.ones(5), np.eye(3))])
        bounds = [(0, None) if np.isnan(one) else (one, one) for one in shown]
        for cell in np.eye(15)[(table.ravel() > 0) & (table.ravel() < 5)]:
            low, high = (
                way
                * optimize.linprog(way * cell, None, None, sums, sums @ table.ravel(), bounds).fun
                for way in (1, -1)
            )
            assert high - low > 0.5


def test_a_rare_label_and_a_tiny_family_are_in_no_saved_form(whole, guarded, tmp_path):
    for result, shows in ((whole, True), (guarded, False)):
        result.save_fit(tmp_path / "out.fit")
        for name in ("out.html", "out.json", "out.csv"):
            result.save(tmp_path / name)
        for path in tmp_path.iterdir():
            for secret in ("epilepsy", "777.25"):
                assert (secret.encode() in path.read_bytes()) == shows, path.name
    assert [(one.size, one.name, one.centre) for one in guarded.families[3:]] == [(3, UNNAMED, [])]
    assert [one.size for one in guarded.clusters] == [60, 40, 30]
    assert "1 cluster, with 3 lists" in guarded.findings[-1]
    assert guarded.assignments.table.equals(whole.assignments.table)


def test_descriptions_cannot_be_subtracted(guarded):
    needs, sex, score = guarded.summary.described
    assert needs.known == [59, 40, 30, 3, 132]
    assert needs.shares == {"none": [1, 1, None, None, 1]}
    assert sex.shares["M"] == [0.5, None, None, None, 52 / 133]
    assert score.mean == [505.5, 505.5, None, None, pytest.approx(PEOPLE["score"].mean())]


def test_rare_labels_are_pooled_and_a_mean_does_not_give_a_count_away():
    people = lists(abcd=60, efgh=40).assign(
        school=[*"pqrstu", *"A" * 94], flag=[1, 1] + [0] * 58 + [0, 1] * 20
    )
    school, flag = preferences.cluster(
        people, describe=["school", "flag"], **QUICK
    ).summary.described
    assert school.shares == {"A": [0.9, 1, 0.94], "(other)": [0.1, 0, 0.06]}
    assert flag.mean == flag.shares["1"] == [None, None, 0.22]


def test_a_tiny_clusters_weight_passes_to_a_new_cluster(whole, guarded):
    for before, after in zip(whole.mixture.draws, guarded.mixture.draws, strict=True):
        assert after.sizes.tolist() == [size for size in before.sizes if size >= 5]
        assert after.alpha + after.sizes.sum() == pytest.approx(before.alpha + 133)


def test_an_opened_fit_scores_as_saved_but_is_shown_and_saved_by_the_rule(whole, guarded, tmp_path):
    whole.save_fit(path := tmp_path / "whole.fit")
    assert preferences.load(path, smallest=1).to_dict() == whole.to_dict()
    opened = preferences.load(path)
    assert opened.to_dict() == guarded.to_dict()
    scores = [preferences.score(fit, PEOPLE, choices="pref*").table for fit in (opened, whole)]
    assert scores[0].equals(scores[1])
    opened.save_fit(again := tmp_path / "again.fit")
    with np.load(again) as arrays:
        assert arrays["sizes"].min() >= 5 and b"epilepsy" not in again.read_bytes()
    stricter = preferences.load(again, smallest=35)
    assert [one.size for one in stricter.clusters] == [60, 40]
    assert stricter.summary.clusters_withheld == 2 and stricter.families[2].name == UNNAMED
    stricter.save(tmp_path / "stricter.html")


@pytest.mark.parametrize(
    ("name", "nats"), [("version-1.fit", -0.767281), ("version-1-learned.fit", -3.695369)]
)
def test_fits_of_version_1_score_as_they_did(name, nats):
    path, new = Path(__file__).with_name(name), lists(ab=1, dc=1).assign(group="x")
    for fit in (path, preferences.load(path, smallest=25)):
        found = preferences.score(fit, new, choices="pref*")
        assert found.log_likelihood_per_list == pytest.approx(nats, abs=1e-5)


def test_a_fit_with_no_cluster_left_is_uniform(tmp_path):
    few, path = lists(abc=2, cba=1).assign(sex=[*"FFM"], age=[1.5, 2, 3]), tmp_path / "my.fit"
    items = pd.DataFrame({"code": [*"abc"], "points": [3, 2, 1]})
    preferences.cluster(few, items=items, describe=["sex", "age"], save=path, **QUICK)
    for name in ("out.html", "out.xlsx", "out.json"):
        preferences.load(path).save(tmp_path / name)
    saved = json.loads((tmp_path / "out.json").read_text("utf-8"))
    assert saved["clusters"] == [] and saved["trends"][0]["along_lists"] == [None] * 3
    found = preferences.score(path, few, choices="pref*")
    assert found.log_likelihood_per_list == pytest.approx(-np.log(6))
    assert preferences.assign(path, few, choices="pref*").table["cluster"].tolist() == [0] * 3
    assert preferences.simulate(path, 4).table.shape == (4, 3)


def test_small_counts_of_choices_are_blank(tmp_path):
    fit = preferences.learn(PEOPLE, choices="pref*", using="needs", save=tmp_path / "my.fit")
    assert b"epilepsy" not in (tmp_path / "my.fit").read_bytes()
    demand = preferences.demand(fit, PEOPLE, choices="pref*")
    opened = preferences.load(tmp_path / "my.fit")
    for result, column in ((opened, "first_choices"), (demand, "real_first_choices")):
        counts = result.table.set_index("item")[column].astype(float)
        np.testing.assert_equal(counts[[*"aeiwb"]].to_numpy(), [60, 40, NAN, NAN, 0])
        for name in ("out.html", "out.xlsx", "out.json", "out.csv"):
            result.save(tmp_path / name)
    one = preferences.demand(fit, PEOPLE, choices="pref*", where="needs=epilepsy")
    assert "real_mentions" not in one.table and not one.coverage
    with pytest.raises(InputError, match="would rest on 3 lists"):
        preferences.learn(PEOPLE[-3:], choices="pref*")


def test_a_feature_holds_no_ones_own_number():
    feature = Feature.of("age", np.array([18.0] * 30 + [19.0] * 30 + [63.0]), 5)
    assert (feature.knots, feature.limits) == ([18, 19], (-10, 90))


def test_only_pairs_on_enough_lists_are_named():
    for smallest, named in ((5, False), (3, True)):
        found = ensembles.lists(PEOPLE, choices="pref*", samples=20, smallest=smallest)
        assert ("w + x" in found.pairs["name"].tolist()) == named
        assert found.pairs["observed"].min() >= smallest
