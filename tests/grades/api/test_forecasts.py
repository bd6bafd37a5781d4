import json
from itertools import combinations, product
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st
from scipy import special, stats

from collegium import InputError, grades, words
from collegium.grades.read.scheme import BUNDLED, parse_scheme
from tests.grades.common import EIGHT

PAPERS = pd.DataFrame(
    {
        "paper": list("ABCDEFGHIJKL"),
        "subject": list("xxxxyyyyzzzz"),
        "mean": [66, 64, 68, 65, 67, 63, 66, 69, 62, 67, 65, 66.5],
        "sd": [5, 9, 4, 7, 3, 11, 6, 2, 12, 5, 8, 4],
    }
)
PPE = {"scheme": "oxford-ppe", "take": list("ABCDEFGH"), "correlation": 0.3}
SMALL = """
scale = [0, 6]
[[class]]
name = "Top"
when = ["mean(marks) >= {0} and count(marks >= 5) >= {1} and min(marks) >= 2", "min(marks) > 4"]
[[class]]
name = "Middle"
when = "round(mean(marks)) >= 3 and (share(marks > 3) >= 0.5 or credits(marks < 2) == 0)"
[[veto]]
when = "max(year(2)) <= 1"
at_best = "Fail"
"""


def small_class(marks, credits, boundary, count):
    total, weight = np.dot(marks, credits), sum(credits)
    high = sum(c for m, c in zip(marks, credits, strict=True) if m > 3)
    if marks[-1] <= 1:
        return 2
    enough = total >= boundary * weight and sum(m >= 5 for m in marks) >= count and min(marks) >= 2
    if enough or min(marks) > 4:
        return 0
    return 1 if 2 * total >= 5 * weight and (2 * high >= weight or min(marks) >= 2) else 2


@settings(max_examples=25)
@example(159, 3.5, 0, False)  # its total has mass far out in the tails
@given(st.integers(0, 10**6), st.sampled_from([3.5, 4, 4.25]), st.integers(0, 3), st.booleans())
def test_exact_path_equals_enumeration(seed, boundary, count, first_is_earned):
    rng = np.random.default_rng(seed)
    mean, sd, credits = (
        rng.uniform(2.5, 4, 4),
        rng.uniform(0.8, 1.4, 4),
        rng.choice([10, 15, 30], 4),
    )
    loadings, percentile = rng.uniform(0, 0.9, 4), rng.uniform(2, 98)
    shares = rng.dirichlet(np.ones(3), 4).cumsum(axis=1)
    papers = pd.DataFrame(
        {"paper": list("ABCD"), "mean": mean, "sd": sd, "credits": credits, "year": [1, 1, 1, 2]}
    )
    if seed % 2 == 0:
        papers["under_1"], papers["under_4"] = shares.T[:2]
    result = grades.forecast(
        papers.assign(ability_loading=loadings),
        scheme=parse_scheme(SMALL.format(boundary, count)),
        take=list("ABCD"),
        percentile=percentile,
        mark={"A": 5} if first_is_earned else {},
    )
    shifted = result.sitting.cuts - loadings[:, None] * special.ndtri(percentile / 100)
    mass = np.diff(stats.norm.cdf(shifted, scale=np.sqrt(1 - loadings[:, None] ** 2)))
    if first_is_earned:
        mass[0] = np.eye(7)[5]
    expected = np.zeros(3)
    for marks in product(range(7), repeat=4):
        expected[small_class(marks, credits, boundary, count)] += mass[range(4), marks].prod()
    assert result.is_exact
    assert list(result.classes.values()) == pytest.approx(expected, abs=1e-9)


@pytest.mark.parametrize("percentile", [None, 80])
def test_the_window_and_the_average_over_ability_lose_nothing(percentile):
    scheme = parse_scheme('[[class]]\nname = "Yes"\nwhen = "sum(marks) >= 270"')
    result = grades.forecast(
        PAPERS, scheme=scheme, take=list("ABCD"), correlation=0.6, percentile=percentile
    )
    thetas = np.linspace(-8, 8, 321) if percentile is None else special.ndtri([0.8])
    expected = 0
    for theta, weight in zip(thetas, special.softmax(-(thetas**2) / 2), strict=True):
        total = [1]
        for mass in np.diff(special.ndtr((result.sitting.cuts - 0.6**0.5 * theta) / 0.4**0.5)):
            total = np.convolve(total, mass)
        expected += weight * total[270:].sum()
    assert result.probability == pytest.approx(expected, abs=1e-9)


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"continuous": True, "mark": {"A": 72.3}},
        {"percentile": 80, "ability_sd": 0.5, "mark": {"B": 55}},
        {"drift": 0.3, "mark": {"A": 75, "B": 80, "C": 52}},
    ],
)
def test_sobol_and_exact_paths_agree(options):
    papers = PAPERS.assign(ability_loading=np.linspace(0.3, 0.8, 12))
    result = grades.forecast(papers, **PPE, **options)
    sobol = result.sitting.by_sobol(result.prior)
    assert 0 < sobol.error < 0.002
    assert list(result.classes.values()) == pytest.approx(sobol.classes, abs=5 * sobol.error)


@pytest.mark.parametrize("within", [0.3, 0.6])
def test_marks_update_the_forecast_as_in_plain_simulation(within):
    rng, papers = np.random.default_rng(0), PAPERS[:8]
    same = (papers["subject"].to_numpy()[:, None] == papers["subject"].to_numpy()).astype(bool)
    covariance = np.where(np.eye(8), 1, np.where(same, within, 0.3))
    z = rng.multivariate_normal(np.zeros(8), covariance, 1_500_000)
    marks = np.rint(papers["mean"].to_numpy() + z * np.sqrt(papers["sd"].to_numpy() ** 2 - 1 / 12))
    marks = marks[marks[:, 0] == 71]
    first = (
        (marks.mean(axis=1) >= 68.5) & ((marks >= 70).sum(axis=1) >= 2) & (marks.min(axis=1) >= 50)
    )
    result = grades.forecast(PAPERS, **PPE, subject_correlation=within, mark={"A": 71})
    assert result.is_exact == (within == 0.3)
    assert result.probability == pytest.approx(first.mean(), abs=4 * stats.sem(first))
    assert result.papers["p_top"][1] == pytest.approx(
        (marks[:, 1] >= 70).mean(), abs=4 * stats.sem(first)
    )


@pytest.mark.parametrize("ability", [{}, {"percentile": 95}, {"percentile": 95, "ability_sd": 0.5}])
def test_a_higher_mark_never_hurts(ability):
    before = grades.forecast(PAPERS, **PPE, **ability)
    after = [grades.forecast(PAPERS, **PPE, **ability, mark={"A": m}) for m in range(0, 101, 5)]
    assert (np.diff([one.probability for one in after]) >= -1e-12).all()
    above = grades.forecast(
        PAPERS, **PPE, **ability, mark={"A": np.ceil(before.papers["expected"][0] + 0.1)}
    )
    assert (above.papers["expected"] >= before.papers["expected"] - 1e-9).all()


def test_a_good_mark_that_trims_a_distant_class_is_explained():
    papers = PAPERS.assign(mean=65, sd=6)
    for mark, explained in ((66, True), (75, False), (60, False)):
        findings = grades.forecast(papers, **PPE, mark={"A": mark}).findings
        assert any("lucky" in line for line in findings) == explained


def test_published_figures_for_ppe(shared):
    path, options = (
        shared / "grades/ppe_papers.csv",
        {"scheme": "oxford-ppe", "take": EIGHT, "continuous": True},
    )
    for percentile, chance in {None: 0.232, 50: 0.109, 75: 0.376, 90: 0.693, 95: 0.840}.items():
        found = grades.forecast(path, correlation=0.196, percentile=percentile, **options)
        assert found.classes["First"] == pytest.approx(chance, abs=0.004)
    assert grades.calibrate(path, rate=0.232, **options).correlation == pytest.approx(
        0.196, abs=0.01
    )


def test_calibration_inverts_the_forecast_or_says_that_it_cannot():
    options = {"scheme": "oxford-ppe", "take": PPE["take"]}
    rate = grades.forecast(PAPERS, **PPE).probability
    assert grades.calibrate(PAPERS, rate=rate, **options).correlation == pytest.approx(
        0.3, abs=1e-4
    )
    with pytest.raises(InputError, match="No correlation gives First to 80"):
        grades.calibrate(PAPERS, rate="80%", **options)


def test_marks_needed_and_even_chance():
    earned = dict(zip("ABCDEFG", [70, 69, 69, 68, 68, 68, 67], strict=True))
    needed = grades.forecast(PAPERS, **PPE, mark=earned).needed.set_index("class")
    assert needed["mark"]["First"] == 70
    assert needed["status"].tolist() == ["possible", *["already safe"] * 4]
    assert grades.forecast(PAPERS, **PPE, mark={"A": 49}).needed["status"][0] == "out of reach"
    even = grades.forecast(PAPERS, **PPE).needed["even_chance_percentile"][0]
    assert grades.forecast(PAPERS, **PPE, percentile=even).probability == pytest.approx(
        0.5, abs=0.002
    )


def test_intervals_match_draws_of_the_papers():
    rng, papers = np.random.default_rng(1), PAPERS.assign(mean_error=0.8, sd_error=0.3)
    draws = [
        grades.forecast(
            PAPERS.assign(mean=rng.normal(PAPERS["mean"], 0.8), sd=rng.normal(PAPERS["sd"], 0.3)),
            **PPE,
            percentile=75,
        ).probability
        for _ in range(200)
    ]
    found = grades.forecast(papers, **PPE, percentile=75).intervals[0]
    # A 5% quantile of 200 draws has an error of 0.15 sd.
    assert found == pytest.approx(np.quantile(draws, [0.05, 0.95]), abs=3.5 * 0.15 * np.std(draws))
    assert grades.forecast(PAPERS, **PPE).intervals is None


LIMIT = "[[limit]]\nrule = \"2 <= count(subject('z')) and count(subject('x')) <= 3\""


@pytest.mark.parametrize(
    ("limit", "options"),
    [
        ("", {"percentile": 30}),
        ("", {"percentile": 30, "target": "2:1"}),
        (LIMIT, {"mark": {"A": 73}}),
    ],
)
def test_choose_and_swaps_equal_trying_every_set(limit, options):
    scheme = parse_scheme(BUNDLED["oxford-ppe"].read_text() + limit)
    options = {"scheme": scheme, "correlation": 0.2, **options}
    loadings = np.linspace(0.2, 0.7, 12) if limit else np.nan
    papers, fixed = grades.read_papers(PAPERS.assign(ability_loading=loadings)), set("ABC")

    def chance(taken):
        allowed = not limit or (len(taken & set("IJKL")) >= 2 and not set("ABCD") <= taken)
        return grades.forecast(papers, take=sorted(taken), **options).probability if allowed else -1

    chances = {frozenset(one): chance(fixed | set(one)) for one in combinations("DEFGHIJKL", 5)}
    choice = grades.choose(papers, take=sorted(fixed), **options)
    assert choice.proven
    found = [one.probability for one in choice.forecasts]
    assert found == pytest.approx(sorted(chances.values(), reverse=True)[:5], abs=1e-9)

    start = set("ABCEFGIJ")
    swapped = [
        chance((start | {into}) - {out})
        for out in start - set(options.get("mark", ()))
        for into in "DHKL"
    ]
    best = grades.forecast(papers, take=sorted(start), **options).swaps["probability"][0]
    assert best == pytest.approx(max(swapped), abs=1e-9)


@pytest.mark.parametrize("name", [name for name in BUNDLED if name not in ("oxford-ppe", "us-gpa")])
def test_templates_forecast_as_simulated_cohorts_are_classed(name):
    rng, scale = np.random.default_rng(2), 0.23 if name.startswith("twenty") else 1
    papers = PAPERS.assign(
        year=[1, 2, 3] * 4, credits=[20] * 6 + [40] * 6, sd=(4 + PAPERS["sd"] / 4) * scale
    )
    papers["mean"] *= scale
    result = grades.forecast(
        papers, scheme=name, take=list(papers["paper"]), correlation=0.4, continuous=True
    )
    z = 0.4**0.5 * rng.normal(size=(20_000, 1)) + 0.6**0.5 * rng.normal(size=(20_000, 12))
    marks = (papers["mean"].to_numpy() + papers["sd"].to_numpy() * z).clip(
        0, 20 if scale < 1 else 100
    )
    cohort = grades.classify(
        pd.DataFrame(marks.round(3), columns=papers["paper"]), scheme=name, papers=papers
    )
    shares = np.array(list(cohort.classes.values())) / 20_000
    assert list(result.classes.values()) == pytest.approx(shares, abs=4 * 0.5 / 20_000**0.5)
    chances = result.sections()["Chances"][1].frame
    assert chances["Chance"].tolist() == [
        words.percent(p, 1) for p in result.table["or_better"][:-1]
    ]


def test_choose_off_the_exact_path_says_that_it_is_not_proven():
    papers = PAPERS.assign(mean=PAPERS["mean"] * 0.24, sd=1.0)
    choice = grades.choose(
        papers, scheme="twenty-point-median", count=6, correlation=0.3, as_listed=True
    )
    assert not choice.proven
    assert set("CEHJL") < set(choice.papers)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"correlation": None}, "grades calibrate"),
        ({"take": list("ABC")}, "exactly 8 papers. You have named 3 papers"),
        ({"take": list("AABCDEFG")}, "twice"),
        ({"mark": ["A=101"]}, "from 0 to 100"),
        ({"mark": ["Q=50"]}, "no paper 'Q'"),
        ({"percentile": 100}, "`percentile`"),
        ({"ability_sd": 0.5}, "`percentile`"),
        ({"subject_correlation": 0.1}, "`subject_correlation`"),
        ({"scheme": "oxford-pe"}, "Did you mean 'oxford-ppe'"),
        ({"scheme": "twenty-point-median"}, "between 0 and 20"),
        ({"target_mean": 120}, "`target_mean`"),
        ({"scheme": "two-years-borderline"}, "a column named year"),
        ({"target": "Top"}, "Its classes are First"),
    ],
)
def test_errors_name_the_cause(change, message):
    with pytest.raises(InputError, match=message):
        grades.forecast(PAPERS, **PPE | change)


@pytest.mark.parametrize("marks", [0, 2, 8])
def test_the_command_keeps_its_contract(run, write, tmp_path, marks):
    path = write(PAPERS.assign(mean_error=0.5).to_csv(index=False))
    flags = [
        *(f"--take={name}" for name in "abcdefgh"),
        *(f"--mark={n}=70" for n in "ABCDEFGH"[:marks]),
    ]
    outputs = [f"--out={tmp_path}/out.{kind}" for kind in ("html", "csv", "xlsx")]
    status, out, _ = run(
        "grades",
        "forecast",
        path,
        "--scheme=oxford-ppe",
        "--correlation=0.2",
        *flags,
        *outputs,
        "--json",
    )
    classes = json.loads(out)["classes"]
    assert (status, list(classes)) == (0, ["First", "2.1", "2.2", "Third", "Pass", "Fail"])
    assert sum(classes.values()) == pytest.approx(1)
    assert (classes["First"] == 1) == (marks == 8)


def test_choose_says_what_the_papers_lack():
    with pytest.raises(InputError, match="a column named year"):
        grades.choose(PAPERS, scheme="two-years-borderline", correlation=0.3, count=2)


def test_papers_on_a_smaller_scale_are_refused_before_any_are_named():
    small = PAPERS.assign(mean=PAPERS["mean"] / 5, sd=PAPERS["sd"] / 5)
    with pytest.raises(InputError, match="another scale"):
        grades.forecast(small, scheme="oxford-ppe")
    with pytest.raises(InputError, match="another scale"):
        grades.fit(small, paper="paper", mean="mean", sd="sd")


def test_one_disaster_moves_the_forecast_little():
    def expected(**more):
        marks = {"A": 71, "B": 73, "C": 72, **more}
        return grades.forecast(PAPERS, **PPE, mark=marks).papers["expected"].iloc[5]

    # Taken at face value, a score of -9 would cost this paper 15 marks.
    assert 0 < expected() - expected(D=2) < 4
    assert expected(D=2) == pytest.approx(expected(D=30), abs=0.05)


@given(st.lists(st.integers(20, 95), min_size=1, max_size=7))
@settings(max_examples=20)
def test_what_is_needed_agrees_with_the_chances(marks):
    result = grades.forecast(PAPERS, **PPE, mark=dict(zip("ABCDEFG", marks, strict=False)))
    for own, shown in zip(result.to_dict()["needed"], result.glance().rows(), strict=True):
        assert shown[0] in (f"{own['class']} or better", "First")
        if certain := {"already safe": "100%", "out of reach": "0%"}.get(own["status"]):
            assert own["or_better"] == pytest.approx(float(certain == "100%"), abs=1e-9)
            assert (shown[1], own["even_chance_percentile"]) == (certain, None)
        elif own["even_chance_percentile"] == 0:
            assert own["or_better"] > 0.5


@pytest.mark.parametrize(
    ("options", "released"),
    [
        ({}, [0.3205, 0.62763]),
        ({"percentile": 80}, [0.71435, 0.28565]),
        ({"mark": {"Trade": 72, "Econometrics": 61}}, [0.29482, 0.70355]),
        ({"continuous": True}, [0.31468, 0.62716]),
    ],
)
def test_a_released_scheme_and_table_mean_what_they_did(options, released):
    stored = Path(__file__).parents[1] / "stored"
    take = pd.read_csv(stored / "papers.csv")["paper"][2:10].tolist()
    result = grades.forecast(
        stored / "papers.csv", scheme=stored / "degree.toml", take=take, **options
    )
    assert list(result.classes.values())[:2] == pytest.approx(released, abs=2e-4)
