import re

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import integrate, special, stats

from collegium import league
from collegium.league.model import quadrature, ranks
from collegium.league.model.likelihoods import Binomial, Ordered
from tests.league.simulation import COUNTS, beta_draws, held, in_input_order, rank_draws, simulate

QUANTILES = {"rank_90_low": 5, "rank_68_low": 16, "rank_68_high": 84, "rank_90_high": 95}
NONE = np.empty(0)


def against_reference(result, path, column, mean_within, rank_within):
    reference = pd.read_csv(path, dtype={"unit": str}).rename(columns={"unit": "name"})
    table = in_input_order(result, reference)
    assert table[column].to_numpy() == pytest.approx(reference["mean"], abs=mean_within)
    # The reference's 5% quantile has about twice the Monte Carlo error of its mean.
    low = table[f"{column}_90_low"].to_numpy()
    assert low == pytest.approx(reference["q5"], abs=2 * mean_within)
    assert table["rank_mean"].to_numpy() == pytest.approx(
        reference["rank_mean"], abs=rank_within / 8
    )
    for name, level in QUANTILES.items():
        assert table[name].to_numpy() == pytest.approx(reference[f"rank_q{level}"], abs=rank_within)


SURGICAL = {
    "name": "hospital",
    "successes": "deaths",
    "total": "operations",
    "lower_is_better": True,
}


def test_surgical_normal_matches_a_long_mcmc_run(shared):
    result = league.rank(shared / "league/surgical.csv", **SURGICAL, top=3, model="normal")
    folder = shared / "league/reference"
    against_reference(result, folder / "surgical_pooled_units.csv", "estimate", 0.002, 1)
    chances = pd.read_csv(folder / "surgical_pooled_rank_probs.csv", index_col=0).cumsum(axis=1)
    table = result.table.set_index("name").loc[chances.index]
    assert table["p_top_half"].to_numpy() == pytest.approx(chances["6"], abs=0.01)
    assert table["p_top_k"].to_numpy() == pytest.approx(chances["3"], abs=0.01)


def test_surgical_independent_matches_the_published_table(shared):
    result = league.rank(shared / "league/surgical.csv", **SURGICAL, model="independent")
    published = pd.read_csv(shared / "league/reference/surgical_published.csv")
    published = published.query("model == 'independent'").rename(columns={"hospital": "name"})
    table = in_input_order(result, published)
    assert table["estimate"].to_numpy() == pytest.approx(published["mean"], abs=0.002)
    running = ranks.exact(result.posterior.marginals[0].take(result.posterior.copy)).cumsum(axis=1)
    for level in (2.5, 50, 97.5):
        found = (running < level / 100).sum(axis=1) + 1
        assert found == pytest.approx(published[f"rank_q{level}"], abs=1)


def test_exam_value_added_matches_a_long_mcmc_run(shared):
    result = league.rank(
        shared / "league/mlmrev_exam.csv",
        name="school",
        outcome="normexam",
        above=0,
        smallest=1,
        adjust="standLRT",
        model="normal",
    )
    against_reference(result, shared / "league/reference/exam_units.csv", "effect", 0.02, 2)
    ((slope, error),) = result.adjustments[["slope", "error"]].to_numpy()
    assert (slope, error) == pytest.approx((1.3411, 0.0515), abs=0.005)


def test_next_year_on_new_york_graduation(shared):
    path = shared / "league/nyc_graduation_2005_2010.csv.gz"
    options = {"name": "DBN", "successes": "Total Grads - n", "total": "Total Cohort"}
    everyone = "Demographic=Total Cohort"
    fit = league.rank(path, **options, year="Cohort", where=[everyone, "Cohort!=2006|2006 Aug"])
    later = league.rank(path, **options, where=[everyone, "Cohort=2006"]).table[["name", "raw"]]
    both = fit.table.merge(later, on="name", suffixes=("_before", ""))
    assert len(both) > 300
    assert 0.86 <= both["raw"].between(both["next_90_low"], both["next_90_high"]).mean() <= 0.94


@given(st.integers(1, 10**6), st.floats(0, 1), st.floats(-4, 4), st.floats(0.01, 3))
def test_grids_integrate_any_binomial_posterior(size, share, mean, sd):
    rows = Binomial(*np.array([[size], [round(size * share)], [round(size * share)]], float))

    def log_density(x):
        return rows.log_density(x, NONE) - 0.5 * ((x - mean) / sd) ** 2

    grid = quadrature.integrate(log_density, np.zeros(1), sd**2, 41)
    (found,), (var,) = grid.moments()
    x = found + var**0.5 * np.linspace(-25, 25, 20_001)
    height = log_density(x[:, None])[:, 0]
    assert grid.log_total[0] == pytest.approx(special.logsumexp(height, b=x[1] - x[0]), abs=1e-3)
    assert found == pytest.approx(special.softmax(height) @ x, abs=2e-3 * var**0.5)


@given(st.integers(2, 3000), st.floats(0, 1), st.floats(0, 1), st.floats(-12, 12))
def test_a_band_is_the_sum_of_its_counts(size, a, b, eta):
    low = min(int(size * min(a, b)), size - 1)
    high = max(int(size * max(a, b)), low + 1)
    rows = Binomial(*np.array([[size], [low], [high]], float))
    counts = np.arange(low, high + 1)
    expected = special.logsumexp(stats.binom.logpmf(counts, size, special.expit(eta)))
    found = rows.log_density(np.array([[eta]]), NONE)[0, 0]
    assert found == pytest.approx(expected, abs=1e-5 if expected > -599 else 3)


def test_ordered_levels_are_multinomial():
    counts, gaps, eta = np.array([[3.0, 0, 5, 2]]), np.log([1.0, 2.0]), 0.4
    cuts = np.array([0, 1, 3]) - 4 / 3
    chances = np.diff([0, *special.expit(cuts - eta), 1])
    rows = Ordered(counts.sum(axis=1), counts, (1, 2, 3, 5))
    point = np.array([[eta]])
    assert rows.log_density(point, gaps)[0, 0] == pytest.approx(counts[0] @ np.log(chances))
    assert rows.expected(point, gaps)[0, 0] == pytest.approx(chances @ [1, 2, 3, 5])
    assert rows.variance(point, gaps)[0, 0] == pytest.approx(
        np.cov([1, 2, 3, 5], aweights=chances, ddof=0)
    )


@pytest.mark.parametrize(
    ("count", "slack"), [(2, 0.002), (9, 0.002), (50, 0.002), (51, 0.03), (400, 0.01)]
)
def test_ranks_match_draws(count, slack):
    """`slack` is the approximation's own error in a probability, on top of Monte Carlo error."""
    rng, draws = np.random.default_rng(count), 40_000
    frame = simulate(count, rng, sizes=(3, 3000))
    result = league.rank(frame, **COUNTS, model="independent")
    table, values = in_input_order(result, frame), beta_draws(frame, draws, rng)
    drawn, error = rank_draws(values), slack + 4.5 * 0.5 / draws**0.5
    beta = stats.beta(1 + frame["passed"], 1 + frame["size"] - frame["passed"])
    assert table["estimate"].to_numpy() == pytest.approx(beta.mean(), abs=1e-4)
    assert beta.cdf(table["estimate_90_low"]) == pytest.approx(0.05, abs=0.003)
    assert table["p_top_k"].to_numpy() == pytest.approx(
        (drawn <= result.top).mean(axis=0), abs=error
    )
    assert table["rank_mean"].sum() == pytest.approx(count * (count + 1) / 2, rel=1e-3)
    assert table["p_top_half"].sum() == pytest.approx(count / 2, abs=count * slack / 4)
    for name, level in QUANTILES.items():
        assert ((drawn <= table[name].to_numpy()).mean(axis=0) > level / 100 - error).all()
        assert ((drawn < table[name].to_numpy()).mean(axis=0) < level / 100 + error).all()
    assert result.beats("u0", "u1") == pytest.approx(
        (values[:, 0] > values[:, 1]).mean(), abs=error
    )


def test_estimates_match_the_closed_form_given_sigma():
    """The eight schools of Rubin (1981), by one-dimensional quadrature over σ."""
    value, error = (
        np.array([28, 8, -3, 7, -1, 1, 18, 12.0]),
        np.array([15, 10, 16, 11, 9, 11, 10, 18.0]),
    )
    centre, spread = value.mean(), max(value.std(), np.median(error))

    def given_sigma(sigma):
        prior = sigma**2 * np.eye(8) + (2.5 * spread) ** 2
        total = prior + np.diag(error**2)
        weight = stats.multivariate_normal.pdf(value - centre, cov=total) * stats.norm.pdf(
            sigma / spread
        )
        return weight * np.append(centre + prior @ np.linalg.solve(total, value - centre), 1)

    sums = integrate.quad_vec(given_sigma, 0, 6 * spread, epsabs=0)[0]
    frame = pd.DataFrame({"name": list("ABCDEFGH"), "value": value, "error": error})
    table = in_input_order(
        league.rank(frame, name="name", estimate="value", error="error", model="normal"), frame
    )
    assert table["estimate"].to_numpy() == pytest.approx(sums[:8] / sums[8], abs=0.01 * spread)


@pytest.mark.parametrize(("count", "tables"), [(10, 16), (1000, 6)])
def test_rank_intervals_hold_the_truth(count, tables):
    rng = np.random.default_rng(count)
    shares = [held(simulate(count, rng)) for _ in range(tables)]
    assert np.mean(shares) > 0.9 - 3 * stats.sem(shares)
    assert count < 1000 or np.mean(shares) < 0.93


def test_tiny_cohorts_are_not_all_tied():
    frame = simulate(25, np.random.default_rng(1), sigma=0.1, sizes=(6, 6))
    table = league.rank(frame, **COUNTS).table
    assert table["raw"].is_monotonic_decreasing
    assert table["rank_mean"].iloc[0] < table["rank_mean"].iloc[-1] - 1
    assert set(table["verdict"]) == {"unclear"}


def students(rng, count=60):
    frame = simulate(count, rng, sizes=(10, 60))
    rows = frame.loc[frame.index.repeat(frame["size"])].reset_index(drop=True)
    selective = dict(zip(frame["name"], rng.normal(size=count), strict=True))
    rows["prior"] = rows["name"].map(selective) + rng.normal(size=len(rows))
    rows["group"] = rng.choice(["a", "b"], len(rows), p=[0.7, 0.3])
    rows["mark"] = rows["effect"] + 0.8 * rows["prior"] + 0.5 * (rows["group"] == "b")
    rows["mark"] += rng.normal(size=len(rows))
    return frame, rows


def test_value_added_recovers_slopes_and_effects_in_any_unit():
    frame, rows = students(np.random.default_rng(2))
    options = {"name": "name", "outcome": "mark", "adjust": ["prior", "group"]}
    result = league.rank(rows, **options)
    slopes = result.adjustments
    assert (np.abs(slopes["slope"] - [0.8, 0.5]) < 3.5 * slopes["error"]).all()
    table = in_input_order(result, frame)
    assert np.corrcoef(table["rank_mean"], frame["true_rank"])[0, 1] > 0.85
    assert np.corrcoef(table["unadjusted_rank_mean"], frame["true_rank"])[0, 1] < 0.7

    rescaled = rows.assign(mark=rows["mark"] * 1000 + 50_000, prior=rows["prior"] / 100 + 7)
    other = in_input_order(league.rank(rescaled, **options), frame)
    assert other["rank_mean"].to_numpy() == pytest.approx(table["rank_mean"], abs=1e-3)
    assert other["effect"].to_numpy() == pytest.approx(table["effect"] * 1000, abs=0.01)


def test_levels_recover_expected_points():
    rng = np.random.default_rng(3)
    frame = simulate(200, rng, sizes=(20, 200))
    under = special.expit(np.array([-3, -1.5, 1.0]) - frame[["effect"]].to_numpy())
    chances = np.diff(under, prepend=0, append=1)
    frame[["third", "lower", "upper", "first"]] = rng.multinomial(frame["size"], chances)
    level = {"first": 5, "third": 1, "upper": 3, "lower": 2}
    table = in_input_order(league.rank(frame, name="name", level=level), frame)
    truth = chances @ [1, 2, 3, 5]
    inside = (table["estimate_90_low"] < truth) & (truth < table["estimate_90_high"])
    assert inside.mean() == pytest.approx(0.9, abs=3.5 * (0.09 / 200) ** 0.5)


def test_years_sharpen_ranks_and_forecast_the_next():
    rng, count = np.random.default_rng(4), 600
    lasting, size, years = rng.normal(0, 0.6, count), rng.integers(20, 120, count), []
    for year in range(2020, 2026):
        lasting = 0.95 * lasting + rng.normal(0, 0.6 * (1 - 0.95**2) ** 0.5, count)
        effect = lasting + rng.normal(0, 0.1, count)
        passed = rng.binomial(size, special.expit(0.1 * (year % 2) + effect))
        columns = {
            "year": year,
            "size": size,
            "passed": passed,
            "true_rank": stats.rankdata(-effect),
        }
        years.append(pd.DataFrame({"name": [f"u{k}" for k in range(count)], **columns}))
    table = in_input_order(league.rank(pd.concat(years[:-1]), **COUNTS, year="year"), years[0])
    alone = league.rank(years[-2], **COUNTS).table
    width = [(one["rank_90_high"] - one["rank_90_low"]).mean() for one in (table, alone)]
    assert width[0] < 0.92 * width[1]
    margin = 3.5 * (0.09 / count) ** 0.5
    for truth, stem in (
        (years[-2]["true_rank"], "rank_90"),
        (years[-1]["passed"] / size, "next_90"),
    ):
        inside = (table[f"{stem}_low"] <= truth.to_numpy()) & (
            truth.to_numpy() <= table[f"{stem}_high"]
        )
        # Intervals of whole counts hold about two points more than they promise.
        assert 0.9 - margin < inside.mean() < 0.92 + margin


def test_lower_is_better_mirrors_the_table():
    frame = simulate(7, np.random.default_rng(5))
    up, down = (
        in_input_order(league.rank(frame, **COUNTS, lower_is_better=flag), frame)
        for flag in (False, True)
    )
    assert down["rank_mean"].to_numpy() == pytest.approx(8 - up["rank_mean"], abs=2e-3)
    assert down["p_top_half"].to_numpy() == pytest.approx(1 - up["p_top_half"], abs=2e-3)
    assert down["estimate"].tolist() == up["estimate"].tolist()


@pytest.mark.parametrize("model", ["pooled", "normal", "independent"])
@pytest.mark.parametrize(
    ("passed", "size"),
    [
        ([0, 0, 0], [5, 50, 5000]),
        ([1, 1], [1, 1]),
        ([0, 10**6], [10**6, 10**6]),
        ([5] * 80, [10] * 80),
        ([1, 400_000_000, 400_100_000], [2, 10**9, 10**9]),
    ],
)
def test_extreme_tables_give_finite_answers_and_a_report(model, passed, size):
    frame = pd.DataFrame({"name": range(len(size)), "passed": passed, "size": size})
    result = league.rank(frame, **COUNTS, model=model, keep_rows="1-80")
    table = result.table
    assert np.isfinite(table.select_dtypes("number")).all(axis=None)
    assert table["rank_mean"].mean() == pytest.approx((len(size) + 1) / 2, rel=1e-3)
    assert (
        table["estimate"].between(table["estimate_90_low"] / 2, table["estimate_90_high"] * 2).all()
    )
    shown = result.sections()["The table"][0]
    assert shown.frame["Institution"].tolist() == table["name"].tolist()
    assert not re.search("nan|inf", str(shown.rows()) + " ".join(result.findings))
