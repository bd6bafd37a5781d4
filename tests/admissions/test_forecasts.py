import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from collegium import AmbiguityError, InputError, admissions, examples
from collegium.admissions.model.chances import odds, with_doubt
from tests.admissions.common import CHILE_HISTORY, simulated_history

COLUMNS = {"item": "course", "year": "year", "cutoff": "cutoff", "open": "all"}
HISTORY = pd.read_csv(examples.path("cutoffs.csv"), dtype=str, keep_default_na=False)
ENDS = ["cutoff_90_low", "cutoff_90_high"]


def cutoffs(history=HISTORY, **options):
    return admissions.cutoffs(history, **COLUMNS | options)


def widths(fit):
    return fit.table.set_index("item")[ENDS].diff(axis=1).iloc[:, 1]


@pytest.fixture(scope="module")
def fit():
    return cutoffs(**CHILE_HISTORY)


@pytest.mark.parametrize("truth", ["walk", "reverting", "skewed"])
def test_intervals_hold_nine_in_ten_of_the_next_year(truth):
    rng = np.random.default_rng(0)
    checks = [cutoffs(simulated_history(rng, 50, 6, truth), for_year=2005).check for _ in range(40)]
    held = np.array([one.coverage for one in checks])
    assert abs(held.mean() - 0.9) < 4 * held.std() / len(held) ** 0.5


def test_it_learns_reversion_and_the_effect_of_seats():
    rng = np.random.default_rng(0)
    history = simulated_history(rng, 300, 6, "reverting").query("cutoff != 'all'")
    check = cutoffs(history, for_year=2005, open=None).check
    assert check.mean_error < 0.95 * check.last_year_error
    seats = rng.integers(30, 60, len(history))
    history = history.assign(
        seats=seats, cutoff=history["cutoff"].astype(float) - 100 * np.log(seats)
    )
    errors = [
        cutoffs(history, for_year=2005, seats=one).check.mean_error for one in ("seats", None)
    ]
    assert errors[0] < 0.7 * errors[1]


def test_a_past_year_is_forecast_without_looking_at_it():
    hidden = HISTORY[HISTORY["year"] <= "2025"]
    hidden = hidden.assign(cutoff=hidden["cutoff"].where(hidden["year"] < "2025", ""))
    blind, scored = cutoffs(hidden, **CHILE_HISTORY), cutoffs(for_year=2025, **CHILE_HISTORY)
    assert (blind.year, blind.check, scored.check.courses > 20) == ("2025", None, True)
    pd.testing.assert_frame_equal(blind.table, scored.table[blind.table.columns])


def test_new_courses_gaps_and_later_years_get_wider_answers(fit):
    assert widths(fit)["CU04"] > 2 * widths(fit).median()
    gap = (HISTORY["course"] == "AU01") & HISTORY["year"].between("2024", "2026")
    assert widths(cutoffs(HISTORY[~gap], **CHILE_HISTORY))["AU01"] > 1.5 * widths(fit)["AU01"]
    assert widths(cutoffs(for_year=2029, **CHILE_HISTORY))["AU01"] > 1.5 * widths(fit)["AU01"]


def test_the_common_shift_follows_past_ones_and_is_never_taken_as_nil():
    history = simulated_history(np.random.default_rng(0), 200, 6).query("cutoff != 'all'")
    scores = history["cutoff"].astype(float)
    still = scores - scores.groupby(history["year"]).transform("mean") + 600
    calm, wild = (
        cutoffs(history.assign(cutoff=still + jump * (history["year"] % 2))).to_dict()[
            "common_shift_90"
        ]
        for jump in (0, 25)
    )
    assert 4 < calm < 12 and wild > 25


def test_layout_order_units_and_direction_do_not_matter():
    past = HISTORY[HISTORY["year"] < "2027"].drop(columns="name")
    usual = cutoffs(past).table
    wide = past.pivot(index="course", columns="year", values="cutoff").add_prefix("Points ")
    for other in (cutoffs(past[::-1]), cutoffs(wide, year=None, cutoff="Points {year}")):
        pd.testing.assert_frame_equal(other.table, usual)
    scores = pd.to_numeric(past["cutoff"].str.strip("*"), errors="coerce")
    grades = past.assign(cutoff=((1000 - scores) / 100).astype(object).where(scores.notna(), "all"))
    lower = cutoffs(grades, lower_is_better=True)
    assert np.allclose(1000 - 100 * lower.table[ENDS[::-1]], usual[ENDS], atol=0.01)
    chances = [
        admissions.chances(*given, score=score).p_no_place
        for *given, score in ((cutoffs(past), "AU01", 700), (lower, "AU01", 3.0))
    ]
    assert chances[0] == pytest.approx(chances[1], abs=0.001)


def test_marks_are_passed_over_and_words_are_asked_about():
    marked = HISTORY.assign(cutoff=HISTORY["cutoff"].str.replace(r"^(\d+)$", r"#\1*", regex=True))
    pd.testing.assert_frame_equal(cutoffs(marked).table, cutoffs().table)
    for history, text, given in (
        (HISTORY, "all", []),
        (HISTORY.replace({"cutoff": {"all": "0"}}), "0", []),
    ):
        with pytest.raises(AmbiguityError) as doubt:
            cutoffs(history, open=given)
        reading = doubt.value.questions[0].readings["everybody got in"]
        assert reading == {"open": [text]}
        pd.testing.assert_frame_equal(cutoffs(history, **reading).table, cutoffs().table)


@pytest.mark.parametrize(
    ("history", "options", "message"),
    [
        (HISTORY.replace({"cutoff": {"all": "<500"}}), {}, "'<500' is not a cut-off"),
        (pd.concat([HISTORY, HISTORY[:1].assign(cutoff="1")]), {}, "2 rows for 'AU01'"),
        (HISTORY, {"for_year": 2021}, "must be after 2021"),
        (HISTORY, {"for_year": "soon"}, "must be after"),
        (HISTORY, {"year": None}, "is needed unless"),
        (HISTORY.assign(cutoff="all"), {}, "no cut-off before 2028"),
    ],
)
def test_a_bad_history_is_refused(history, options, message):
    with pytest.raises(InputError, match=message):
        cutoffs(history, **options)


@pytest.mark.parametrize("values", [[500], [500, 500, 500], [510, 500], [500, "all"]])
def test_the_smallest_histories_get_an_answer(values):
    history = pd.DataFrame({"course": "A", "year": 2020 + np.arange(len(values)), "cutoff": values})
    row = cutoffs(history).table.iloc[0]
    assert row["cutoff_90_low"] < 500 < row["cutoff_90_high"] and row["p_full"] > 0.05


def test_chances_count_joint_draws():
    rng = np.random.default_rng(0)
    bar = (rng.normal(size=4000) + rng.normal(size=(2, 4000))).astype(np.float32)
    found = odds(
        bar, np.array([0, 0, 2, 2]), np.array([0, 1, 1, 0]), np.array([0, 0, np.nan, 99]), 3
    )
    # With a correlation of a half, both are above their medians a third of the time.
    assert np.allclose(found.placed, [1 / 2, 1 / 6, 0, 1], atol=0.032)
    assert np.allclose(found.no_place, [1 / 3, 1, 0], atol=0.032)
    unsure = odds(
        with_doubt(np.zeros((2, 4000), np.float32), 10),
        np.zeros(2, int),
        np.arange(2),
        np.full(2, 10),
        1,
    )
    assert np.allclose(unsure.placed, [0.8413, 0], atol=0.001)


def test_courses_that_move_together_are_less_of_a_safeguard(fit):
    scores = fit.table.set_index("item")["cutoff"].filter(regex="AU0[1-4]").to_dict()
    mine = admissions.chances(fit, scores)
    assert mine.p_no_place > 1.3 * (1 - mine.table["p_clears"]).prod()
    assert mine.table["p_placed"].sum() + mine.p_no_place == pytest.approx(1)


def test_safer_courses_are_alike_and_cut_the_risk_as_told(fit):
    score = fit.table.set_index("item")["cutoff"]["AU01"]
    mine = admissions.chances(fit, "AU01", score=score)
    best = mine.safer.iloc[0]
    assert "Medicine" in best["name"] and best["p_no_place"] < mine.p_no_place / 2
    assert (
        admissions.chances(fit, ["AU01", best["item"]], score=score).p_no_place
        == best["p_no_place"]
    )
    assert admissions.chances(fit, "CU03", score=800).safer.empty
    assert "Check the scale" in admissions.chances(fit, "AU01", score=72).findings[-1]


def test_nobody_clears_below_the_minimum():
    fit = cutoffs(HISTORY.assign(least=500), minimum="least")
    unfilled = fit.table.nsmallest(1, "p_full")["item"]
    below, at = (admissions.chances(fit, unfilled, score=score).p_no_place for score in (499, 500))
    assert below == 1 and at < 0.5


def test_a_cohort_gets_what_each_of_them_would(fit):
    rows = pd.read_csv(examples.path("applicants.csv"))
    cohort = admissions.chances(
        fit, lists=rows, choices="pref*", score="score", id="applicant", score_sd=5
    )
    for k in range(0, 1500, 300):
        alone = admissions.chances(
            fit, rows.filter(like="pref").iloc[k].dropna(), score=rows["score"][k], score_sd=5
        )
        assert cohort.table["p_no_place"][k] == alone.p_no_place


@pytest.mark.parametrize(
    ("items", "options", "message"),
    [
        (["AU01"], {}, "There is no score for 'AU01'"),
        (["AU01=high"], {}, "'high' is not a score"),
        (["AU01", "au01"], {"score": 600}, "only once"),
        (["Medicine"], {"score": 600}, "Several items are named"),
        ([], {"score": 600}, "Name the courses"),
        (["AU01"], {"score": 600, "choices": "a"}, "says how to read"),
    ],
)
def test_a_bad_list_is_refused(fit, items, options, message):
    with pytest.raises(InputError, match=message):
        admissions.chances(fit, items, **options)


def test_a_saved_fit_gives_the_same_chances(fit, run, tmp_path):
    fit.save_fit(path := tmp_path / "next.fit")
    found = json.loads(
        run("admissions", "chances", path, "AU01=690", "AP01", "--score=640", "--json")[1]
    )
    assert found == admissions.chances(fit, {"AU01": 690, "AP01": 640}).to_dict()
    assert admissions.load(path).to_dict() == fit.to_dict()
    path.write_bytes(path.read_bytes()[:-99])
    assert "damaged" in run("admissions", "report", path)[2]


def test_a_fit_of_version_1_opens():
    fit = admissions.load(Path(__file__).parent / "stored" / "version-1.fit")
    assert (fit.year, len(fit.table), len(fit.history)) == ("2027", 40, 234)
    assert fit.table["cutoff"][fit.table["item"] == "AU01"].item() == pytest.approx(699, abs=15)


@pytest.mark.parametrize(("year", "last_year_error"), [(2015, 13.1), (2016, 12.6)])
def test_chile(shared, year, last_year_error):
    check = cutoffs(shared / "admissions/chile_cutoffs.csv", for_year=year, **CHILE_HISTORY).check
    assert 0.86 <= check.coverage <= 0.94
    assert check.mean_error < round(check.last_year_error, 1) == last_year_error


def test_ireland_asks_nothing_once_its_open_value_is_named(shared):
    fit = cutoffs(
        shared / "admissions/ireland_points.csv", cutoff="points", open="AQA", for_year=2021
    )
    assert fit.check.courses == 853


def long(values):
    course, year = np.indices(np.shape(values)).reshape(2, -1)
    return pd.DataFrame({"course": course + 1, "year": 2020 + year, "cutoff": np.ravel(values)})


def test_ranks_move_by_ratios():
    rng = np.random.default_rng(0)
    ranks = np.exp(rng.uniform(4, 11, (400, 1)) + rng.normal(0, 0.1, (400, 5)).cumsum(axis=1))
    fit = cutoffs(long(ranks.round()), lower_is_better=True, for_year=2024)
    table = fit.table.sort_values("last_cutoff")
    held = table["real_cutoff"].between(*(table[end] for end in ENDS))
    assert all(
        abs(half.mean() - 0.9) < 4 * (0.09 / 200) ** 0.5 for half in (held[:200], held[200:])
    )
    few = cutoffs(
        long([[60, 66, 62], [2000, 2300, 2100], [80000, 95000, 85000]]), lower_is_better=True
    )
    first, far = (admissions.chances(few, "1", score=rank).p_no_place for rank in (1, 500))
    assert first < 0.01 and far > 0.98


def test_cutoffs_that_seldom_change_are_likely_to_stay():
    rng = np.random.default_rng(0)
    steps = 8 * rng.choice([-1, 0, 1], (60, 6), p=[0.04, 0.92, 0.04])
    fit = cutoffs(long(8 * rng.integers(12, 20, (60, 1)) + steps.cumsum(axis=1)))
    last = fit.table["last_cutoff"]
    assert fit.table["cutoff"].equals(last) and widths(fit).max() < 20
    below, at = (admissions.chances(fit, "1", score=last[0] + k).p_no_place for k in (-8, 0))
    assert below > 0.9 and at < 0.1
    assert widths(cutoffs(long(np.arange(50, 80)[:, None] + np.zeros(6)))).max() == 0


def test_no_cutoff_passes_the_best_score():
    fit = cutoffs(long([[99, 100, 99.5], [90, 93, 91], [80, 78, 81]]), best=100)
    assert (fit.table[ENDS].max().max(), admissions.chances(fit, "1", score=100).p_no_place) == (
        100,
        0,
    )


def test_years_may_be_bare_headings_and_a_slip_is_a_question():
    wide = pd.DataFrame({"course": ["A", "B"], "2023": [500, 400], "2024": [510, 410]})
    assert cutoffs(wide, year=None, cutoff="{year}").table["last_cutoff"].tolist() == [510, 410]
    for slip in (4100, 41):
        with pytest.raises(AmbiguityError, match="far from all other"):
            cutoffs(wide.assign(**{"2024": [510, slip]}), year=None, cutoff="{year}")
