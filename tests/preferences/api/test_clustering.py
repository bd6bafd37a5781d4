import json

import numpy as np
import pandas as pd
import polars as pl
import pytest
from sklearn.metrics import adjusted_rand_score

from collegium import InputError, examples, preferences
from tests.planted import plant, small_clusters

QUICK = {"choices": "pref*", "chains": 4, "sweeps": 20}


@pytest.mark.parametrize(
    ("n_items", "lengths", "precision", "options"),
    [
        (120, range(3, 8), (0.2, 0.6), {}),
        (1500, range(3, 8), (0.03, 0.3), {}),
        (5, [5], (1.5, 2.5), {}),
        (120, range(3, 8), (0.2, 0.6), {"model": "mallows"}),
        (120, range(3, 8), (0.2, 0.6), {"sampler": "beta"}),
    ],
)
def test_planted_clusters_are_found(n_items, lengths, precision, options):
    planted = plant([900, 500, 200], n_items, lengths, precision, np.random.default_rng(1))
    result = preferences.cluster(planted.frame, **QUICK, **options)
    found = adjusted_rand_score(planted.labels, result.assignments.table["cluster"])
    assert found > adjusted_rand_score(planted.labels, planted.best_possible()) - 0.03


def test_centre_and_precision_are_recovered():
    planted = plant([3000], 30, [4], (0.7, 0.7), np.random.default_rng(2))
    (found, *_) = preferences.cluster(planted.frame, **QUICK).clusters
    assert found.centre[:5] == [f"c{item}" for item in planted.centres[0, :5]]
    # One posterior draw: twice the variance of the estimate, from the Fisher information.
    error = np.sqrt(2 / 3000) * 2 * np.sinh(planted.theta[0] / 2)
    assert (np.abs(found.theta - planted.theta[0]) < 4 * error).all()
    assert 4 <= found.core <= 12


def test_a_tiny_cluster_among_large_ones_is_reported_as_real():
    planted = plant([3000, 2000, 12], 200, [6], (0.4, 0.8), np.random.default_rng(3))
    clusters = preferences.cluster(planted.frame, **QUICK).clusters
    assert [one.size for one in clusters if one.kind == "small"] == [12]


@pytest.mark.parametrize("precision", [1e-6, 0.3])
def test_one_population_is_one_family(precision):
    planted = plant([2000], 40, [5], (precision, precision), np.random.default_rng(4))
    result = preferences.cluster(planted.frame, choices="pref*", sweeps=40)
    assert result.families[0].size > 0.97 * 2000


def test_result_depends_on_the_seed_but_not_on_workers_row_order_or_frame_library():
    frame = pd.read_csv(examples.path("applicants.csv")).iloc[:300]
    first = preferences.cluster(frame, **QUICK, workers=1).to_dict()
    assert preferences.cluster(frame.iloc[::-1], **QUICK, workers=3).to_dict() == first
    polars = pl.read_csv(examples.path("applicants.csv")).head(300)
    assert preferences.cluster(polars, **QUICK).to_dict() == first
    assert preferences.cluster(frame, **QUICK, seed=1).summary.alpha != first["alpha"]


def test_plain_mallows_has_one_theta_a_cluster():
    result = preferences.cluster(examples.path("applicants.csv"), **QUICK, model="mallows")
    assert {len(set(one.theta)) for one in result.clusters} == {1}


def test_families_are_named_and_described(clustering):
    applicants = pd.read_csv(examples.path("applicants.csv"))
    joined = applicants.merge(clustering.assignments.table, on="applicant")
    table = clustering.table
    assert table["name"].tolist()[:2] == ["Health", "Engineering"]
    assert table["size"].tolist() == joined["family"].value_counts().sort_index().tolist()
    by_family = joined.groupby("family")
    assert table["score mean"].tolist() == pytest.approx(by_family["score"].mean().tolist())
    assert table["score sd"].tolist() == pytest.approx(by_family["score"].std().tolist())
    women = by_family["sex"].agg(lambda sex: (sex == "F").mean())
    assert table["sex = F"].tolist() == pytest.approx(women.tolist())


def test_trend_of_an_attribute_by_hand():
    lists = pd.DataFrame(list(map(list, ["abc", "abc", "cab", "bdc"]))).add_prefix("pref")
    items = pd.DataFrame({"code": list("abcd"), "points": [30, 20, 10, 20]})
    (trend,) = preferences.cluster(lists, items=items, smallest=1, **QUICK).summary.trends
    assert trend.along_lists == [22.5, 22.5, 12.5]
    assert trend.falling_in_lists == pytest.approx(6 / 7)
    assert trend.sorted_lists == 0.75
    assert trend.sorted_by_chance == pytest.approx((3 / 6 + 2 / 6) / 4)


def test_a_larger_budget_keeps_no_more_draws():
    frame = plant([30, 30], 9, [3], (0.3, 0.3), np.random.default_rng(5)).frame
    runs = [preferences.cluster(frame, choices="pref*", chains=2, sweeps=n) for n in (20, 300)]
    assert runs[1].summary.convergence.sweeps > 20
    assert len(runs[0].mixture.draws) == len(runs[1].mixture.draws)


def test_easy_data_stops_before_the_budget():
    result = preferences.cluster(examples.path("applicants.csv"), choices="pref*", sweeps=5000)
    assert result.summary.convergence.settled
    assert result.summary.convergence.sweeps < 1000


@pytest.mark.parametrize("rows", [["ab", "ba"], ["a", "b"], ["ab"] * 30, ["abc", "def", "ghi"]])
def test_tiny_inputs_give_a_whole_report(rows, tmp_path):
    result = preferences.cluster(pd.DataFrame(list(map(list, rows))).add_prefix("pref"), **QUICK)
    result.save(tmp_path / "report.html")
    result.save(tmp_path / "report.json")
    assert json.loads((tmp_path / "report.json").read_text("utf-8"))["lists"] == len(rows)
    assert f"in {len(rows)} ranked lists" in (tmp_path / "report.html").read_text("utf-8")
    assert sum(family.size for family in result.families) == len(rows)


@pytest.mark.parametrize(
    "option", [{"chains": 1}, {"sweeps": 3}, {"seed": -1}, {"detail": float("nan")}, {"workers": 0}]
)
def test_bad_settings_are_named(option):
    with pytest.raises(InputError, match=f"`{next(iter(option))}` must be between"):
        preferences.cluster(examples.path("applicants.csv"), choices="pref*", **option)


def test_chains_on_a_sample_still_place_every_list():
    planted = plant([1800, 1200], 12, [4], (1, 1.2), np.random.default_rng(0))
    options = {"choices": "pref*", "chains": 4, "sweeps": 20}
    whole, part = (preferences.cluster(planted.frame, most_lists=n, **options) for n in (3000, 400))
    assert sum(family.size for family in part.families) == 3000 and "sample of 400" in part.notes[0]
    assert adjusted_rand_score(*(one.assignments.table["family"] for one in (whole, part))) > 0.95


def test_without_a_column_of_fields_families_are_named_by_their_titles():
    courses = pd.read_csv(examples.path("courses.csv"))
    titles = courses["name"] + ", con mención en " + courses["course"]
    result = preferences.cluster(
        examples.path("applicants.csv"),
        choices="pref*",
        chains=2,
        sweeps=20,
        items=courses[["course", "university"]].assign(name=titles),
    )
    names = [family.name for family in result.families]
    assert set(names[0].split(" / ")) == {"Medicine", "Nursing", "Pharmacy"}
    assert max(map(len, names)) <= 42 and "mención" not in " ".join(names)


def test_small_clusters_that_share_the_popular_items_are_found():
    found = small_clusters({"lengths": range(3, 11), "precision": (0.2, 1), "likeness": 1.5}, 0, 4)
    assert found.found >= 0.75 * found.separable and not found.false
