"""The pooled model, on truths that a normal population does not fit."""

import numpy as np
import pandas as pd
import pytest
from scipy import special, stats

from collegium import league
from tests.league.simulation import (
    COUNTS,
    KINDS,
    chem97,
    inside,
    other_half,
    over_years,
    ranked,
    simulate,
    with_truth,
)


@pytest.mark.parametrize("kind", KINDS)
def test_intervals_hold_whatever_the_shape(kind):
    rng, shares = np.random.default_rng(1), []
    for _ in range(4):
        frame = with_truth(kind, 1000, rng)
        table = ranked(frame)
        shares.append(
            [
                inside(table, "rank_90", frame["true_rank"]),
                inside(table, "estimate_90", frame["rate"]),
            ]
        )
    # Three standard errors of 4,000 trials are 0.014, and a table's trials share its fitted shape.
    assert np.mean(shares, axis=(0, 2)) == pytest.approx([0.9, 0.9], abs=0.03)


def test_two_groups_are_estimated_nearly_as_well_as_if_their_shape_were_known():
    frame, z = (
        with_truth("two groups", 2000, np.random.default_rng(2)),
        np.linspace(-3, 3, 601)[:, None],
    )
    rate = special.expit(0.3 + 0.5 * z)
    mass = stats.norm.pdf(np.abs(z), 1, 0.3) * stats.binom.pmf(frame["passed"], frame["size"], rate)
    oracle = (mass * rate).sum(axis=0) / mass.sum(axis=0)
    pooled, normal = (
        np.abs(ranked(frame, model=one)["estimate"] - oracle).mean() for one in ("pooled", "normal")
    )
    assert pooled < 0.4 * normal


def test_normal_truths_and_small_tables_lose_little():
    rng = np.random.default_rng(3)
    for count in (8, 30, 300):
        frames = [simulate(count, rng) for _ in range(4)]
        pooled, normal = (
            pd.concat(ranked(one, model=model) for one in frames) for model in ("pooled", "normal")
        )
        widths = [
            (one["estimate_90_high"] - one["estimate_90_low"]).mean() for one in (pooled, normal)
        ]
        assert widths[0] == pytest.approx(widths[1], rel=0.05)
        assert (pooled["estimate"] - normal["estimate"]).abs().mean() < 0.05 * widths[1]


@pytest.mark.parametrize("far", [30, 3000])
def test_an_outlier_keeps_its_result_and_leaves_the_others_pooled(far):
    rng = np.random.default_rng(4)
    frame = pd.DataFrame(
        {"name": range(80), "value": rng.normal(0, 0.5, 80) + rng.normal(size=80), "error": 1}
    )
    options = {"name": "name", "estimate": "value", "error": "error", "keep_rows": "1-81"}
    without = league.rank(frame, **options).table["estimate"]
    frame.loc[80] = 80, far, 1
    result = league.rank(frame, **options)
    first = result.table.iloc[0]
    assert [first["estimate_90_low"], first["estimate_90_high"]] == pytest.approx(
        [far - 1.645, far + 1.645], abs=0.25
    )
    assert result.table["estimate"][1:].to_numpy() == pytest.approx(without, abs=0.12)
    assert any(line.startswith("Outliers: 80.") for line in result.findings)


def test_size_is_named_only_where_it_matters():
    rng = np.random.default_rng(5)
    for kind in ("size-linked", "normal"):
        frame = with_truth(kind, 500, rng)
        result = league.rank(frame, **COUNTS)
        truth = np.polyfit(np.log2(frame["size"]), frame["rate"], 1)[0]
        assert result.size_effect["per_doubling"] == pytest.approx(
            truth, abs=3 * result.size_effect["error"]
        )
        assert any(line.startswith("Size matters") for line in result.findings) == (
            kind != "normal"
        )


def test_the_shape_is_learnt_under_adjustment_too():
    rng = np.random.default_rng(6)
    frame = with_truth("two groups", 1000, rng).assign(intake=rng.normal(size=1000))
    frame["passed"] = rng.binomial(
        frame["size"], special.expit(special.logit(frame["rate"]) + 0.6 * frame["intake"])
    )
    pooled, normal = (
        inside(ranked(frame, adjust="intake", model=one), "rank_90", frame["true_rank"]).mean()
        for one in ("pooled", "normal")
    )
    assert pooled > max(normal + 0.02, 0.86)


def test_the_order_of_rows_does_not_matter():
    frame = with_truth("skewed", 150, np.random.default_rng(7))
    assert ranked(frame[::-1])["estimate"][::-1].to_numpy() == pytest.approx(
        ranked(frame)["estimate"], abs=1e-5
    )


@pytest.mark.parametrize(("model", "since"), [("pooled", None), ("pooled", 2020), ("normal", 2021)])
def test_change_intervals_hold_and_allow_for_regression_to_the_mean(model, since):
    frame, effects = over_years(1000, 4, np.random.default_rng(8))
    table = ranked(frame, year="year", model=model, since=since)
    truth = effects[-1] - effects[(since or 2022) - 2020]
    assert inside(table, "effect_change_90", truth).mean() == pytest.approx(0.9, abs=0.035)
    in_rate = special.expit(0.6 + effects[-1]) - special.expit(0.6 + effects[-1] - truth)
    assert inside(table, "change_90", in_rate).mean() == pytest.approx(0.9, abs=0.035)
    assert np.polyfit(table["effect_change"], truth, 1)[0] == pytest.approx(1, abs=0.25)
    assert (truth > 0)[table["p_improved"] > 0.8].mean() > 0.75


def test_a_sudden_jump_is_believed_and_a_newcomer_has_no_change():
    frame, _ = over_years(200, 4, np.random.default_rng(9))
    last, first = frame["year"] == 2023, frame["name"] == "u0"
    frame.loc[first, "size"], frame.loc[first, "passed"] = 100, [60, 65, 70, 5]
    table = ranked(frame[(frame["name"] != "u1") | last], year="year", lower_is_better=True)
    assert (
        table["estimate"]["u0"] < 0.1
        and table["change"]["u0"] < -0.5 < 0.99 < table["p_improved"]["u0"]
    )
    assert table["change"].isna().tolist() == (table.index == "u1").tolist()


def test_small_real_schools_are_not_overrated(shared):
    frame = chem97(shared / "league/mlmrev_chem97.csv.gz")
    pooled, normal = (
        other_half(frame, np.random.default_rng(0), one) for one in ("pooled", "normal")
    )
    assert pooled[0] < normal[0]
    assert abs(pooled[1]) < 0.04 < normal[1]
