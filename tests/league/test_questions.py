"""Published figures, years in names, groups, gaps and composites."""

import json
import re

import numpy as np
import pandas as pd
import pytest
from scipy import special, stats

from collegium import InputError, league
from tests.league.simulation import (
    COUNTS,
    beta_draws,
    in_input_order,
    inside,
    over_years,
    rank_draws,
    simulate,
)

SCORES = pd.DataFrame(
    {
        "name": list("ABCDE"),
        "mean": [51.2, 47.0, 55.5, 49.1, 60.3],
        "n": [100, 25, 64, 400, 9],
        "sd": 15,
    }
)
PARTS = pd.DataFrame(
    {
        "name": list("ABCD"),
        "good": [90, 70, 60, 20],
        "other": [30, 85, 61, 42],
        "cost": [9000, 2000, 5000, 1000],
    }
)
THE = {
    "Teaching": 29.5,
    "Research Environment": 29,
    "Research Quality": 30,
    "Industry": 4,
    "International Outlook": 7.5,
}


def test_limits_and_sds_give_what_errors_would():
    frame = SCORES.assign(error=15 / np.sqrt(SCORES["n"]))
    frame = frame.assign(
        low=frame["mean"] - 1.644854 * frame["error"],
        high=frame["mean"] + 1.644854 * frame["error"],
    )
    expected = league.rank(frame, name="name", estimate="mean", error="error").table
    for options in (
        {"lower": "low", "upper": "high", "confidence": 90},
        {"total": "n", "sd": 15},
        {"total": "n", "sd": "sd"},
    ):
        table = league.rank(frame, name="name", estimate="mean", **options).table
        pd.testing.assert_frame_equal(table[expected.columns], expected, atol=1e-4)
        assert sorted(table["raw"]) == sorted(SCORES["mean"])
    assert table["size"].tolist() == SCORES.set_index("name")["n"][table["name"]].tolist()
    with pytest.raises(InputError, match="is above the estimate"):
        league.rank(frame, name="name", estimate="mean", lower="high", upper="low")


def test_a_raw_rate_is_the_files_own():
    frame = pd.DataFrame({"name": list("ABC"), "rate": ["66%", "80-84", "72%"], "n": [62, 50, 29]})
    assert sorted(league.rank(frame, name="name", rate="rate", total="n").table["raw"]) == [
        0.66,
        0.72,
        0.82,
    ]


@pytest.mark.parametrize("layout", ["columns", "sheets", "files", "both"])
def test_years_in_names_read_as_a_column_of_years_does(tmp_path, layout):
    frame = over_years(12, 3, np.random.default_rng(0))[0]
    frame = frame.assign(year=frame["year"].map(lambda year: f"{year}-{year % 100 + 1}"))[1:]
    expected = league.rank(frame, **COUNTS, year="year").table
    source, options = tmp_path / "in {year}.csv", dict(COUNTS)
    if layout in ("columns", "both"):
        options |= {"successes": "{year} Passed", "total": "Size_{year}"}
    years = {
        year: own.drop(columns="year").rename(
            columns={
                "passed": options["successes"].format(year=year),
                "size": options["total"].format(year=year),
            }
        )
        for year, own in frame.groupby("year")
    }
    if layout == "columns":
        source = pd.concat([own.set_index("name") for own in years.values()], axis=1)
    elif layout == "sheets":
        source, options["sheet"] = tmp_path / "book.xlsx", "Results {year}"
        with pd.ExcelWriter(source, engine="xlsxwriter") as book:
            for year, own in {**years, "notes": PARTS}.items():
                own.to_excel(book, sheet_name=f"Results {year}", index=False)
    else:
        for k, (year, own) in enumerate(years.items()):
            own.iloc[:, :: (-1) ** k].to_csv(str(source).format(year=year), index=False)
    result = league.rank(source, **options)
    pd.testing.assert_frame_equal(result.table, expected, atol=1e-4)
    assert result.since == "2021-22"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("name,2023 a,2023 n,2024 a\nA,1,5,2\nB,2,6,3\n", "no column '2024 n'"),
        ("name,a,n\nA,1,5\nB,2,6\n", "fits no columns"),
        ("name,2023 a,2023 n,2024 a,2024 n\nA,1,5,2,7\nB,2,6,9,8\n", "row 3, column '2024 n'"),
    ],
)
def test_errors_name_the_year(write, text, message):
    with pytest.raises(InputError, match=message):
        league.rank(write(text), name="name", successes="{year} a", total="{year} n")


def test_a_year_that_nearly_fits_is_named_and_filters_take_years(write):
    path = write(
        "name,a 202223,n 202223,a 202324 (draft),n 202324\nA,1,50,2,70\nB,2,60,3,80\nC,1,9,4,9\n"
    )
    options = {"name": "name", "total": "n {year}", "where": "n {year}>=10"}
    with pytest.raises(InputError, match="no column 'a 202324'"):
        league.rank(path, successes="a {year}", **options)
    result = league.rank(path, successes="a {year}*", **options)
    assert sorted(result.table["size"]) == [70, 80]
    path = write(path.read_text().replace("n 202324", "n 202324 (draft)"))
    assert "'a 202324 (draft)'" in league.rank(path, successes="a {year}", **options).conditions[0]


def test_ranks_within_groups_equal_those_among_draws():
    rng = np.random.default_rng(1)
    frame = simulate(80, rng).assign(area=["N"] * 60 + ["S"] * 18 + ["alone", ""], raw="007")
    result = league.rank(
        frame, **COUNTS, model="independent", within="area", carry=["raw", "true_*"]
    )
    table, draws = in_input_order(result, frame), beta_draws(frame, 20_000, rng)
    for members in (slice(60), slice(60, 78), slice(78, 79)):
        drawn, own = rank_draws(draws[:, members]), table[members]
        assert own["group_rank_mean"].to_numpy() == pytest.approx(drawn.mean(axis=0), abs=0.4)
        assert own["group_rank_90_high"].to_numpy(int) == pytest.approx(
            np.quantile(drawn, 0.95, axis=0), abs=1.1
        )
    unit = next(one for one in result.to_dict()["units"] if one["name"] == "u79")
    assert (unit["group"], unit["group_rank_90"], unit["raw (file)"]) == (None, None, "007")


def test_a_students_own_column_is_not_carried():
    pupils = pd.DataFrame({"name": list("AB") * 6, "mark": range(12), "pupil": range(12)})
    with pytest.raises(InputError, match="differs from the same institution's other rows"):
        league.rank(pupils, name="name", outcome="mark", carry="pupil")


def test_gaps_hold_the_true_difference():
    rng = np.random.default_rng(2)
    base, gap = simulate(800, rng, sizes=(15, 150)), rng.normal(0.5, 0.3, 800)
    rates = {
        name: special.expit(base["effect"] + side * gap / 2)
        for name, side in (("Girls, all", 1), ("Boys", -1), ("All", 0))
    }
    frame = pd.concat(
        base.assign(who=name, passed=rng.binomial(base["size"], rate))
        for name, rate in rates.items()
    )
    result = league.rank(frame[1:], **COUNTS, gap="who=girls, all,Boys")
    table, truth = in_input_order(result, base[1:]), (rates["Girls, all"] - rates["Boys"])[1:]
    assert inside(table, "estimate_90", truth).mean() == pytest.approx(0.9, abs=0.04)
    assert inside(table, "rank_90", stats.rankdata(-truth)).mean() == pytest.approx(0.9, abs=0.04)
    raw = frame.assign(raw=frame["passed"] / frame["size"]).pivot(columns="who", values="raw")[1:]
    assert table["raw"].to_numpy() == pytest.approx(raw["Girls, all"] - raw["Boys"])
    assert result.not_ranked[["name", "reason"]].values.tolist() == [
        ["u0", "no result for Girls, all"]
    ]
    with pytest.raises(InputError, match="must be two values of 'who'"):
        league.rank(frame, **COUNTS, gap="who=Men,Boys")
    with pytest.raises(InputError, match="a whole institution"):
        league.rank(frame.assign(x=rng.normal(size=2400)), **COUNTS, gap="who=All,Boys", adjust="x")


def test_a_composite_is_a_weighted_mean_and_its_range_follows_the_weights():
    result = league.rank(PARTS, name="name", indicator={"good": 3, "other": 1}, weight_spread=0.5)
    assert result.table[["name", "raw", "raw_rank"]].values.tolist() == [
        ["A", 75, 1],
        ["B", 73.75, 2],
        ["C", 60.25, 3],
        ["D", 25.5, 4],
    ]
    # A leads while the ratio of the weights is over 55 / 20, and the log of that ratio is normal.
    assert result.beats("A", "B") == pytest.approx(
        stats.norm.cdf(np.log(3 / 2.75) / 0.5**0.5), abs=0.025
    )
    assert result.table[["rank_if_halved", "rank_if_doubled"]].iloc[0].sort_values().tolist() == [
        1,
        2,
    ]
    assert "sensitivity to choices" in result.findings[1]
    noisy = league.rank(
        PARTS,
        name="name",
        indicator={"good": 3, "other": 1},
        weight_spread=0,
        indicator_error={"good": 2},
    )
    assert noisy.beats("A", "B") == pytest.approx(stats.norm.cdf(1.25 / (1.5 * 2**0.5)), abs=0.025)


def test_standardised_indicators_of_which_one_is_better_low():
    options = {"name": "name", "indicator": ["good=2", "cost=-1"]}
    table = in_input_order(league.rank(PARTS, **options, standardise=True), PARTS)
    z = PARTS[["good", "cost"]].apply(stats.zscore, ddof=1)
    assert table["raw"].to_numpy() == pytest.approx((2 * z["good"] - z["cost"]) / 3)
    assert any("give `standardise`" in line for line in league.rank(PARTS, **options).findings)


@pytest.mark.parametrize("chart", ["ranks", "estimates"])
def test_an_exported_chart_has_every_institution_and_its_words(tmp_path, chart):
    frame = simulate(304, np.random.default_rng(3)).replace({"u7": "<b>Mine</b> 'x'"})
    look = {
        "title": "Our table",
        "source": "Made up",
        "highlight": "<b>Mine</b> 'x'",
        "chart": chart,
    }
    league.rank(frame, **COUNTS, **look).save(tmp_path / "chart.svg")
    text = (tmp_path / "chart.svg").read_text()
    assert len(re.findall('aria-roledescription="point"', text)) == 304 + 1  # and the ring
    assert all(part in text for part in ("Our table", "Source: Made up", "&lt;b&gt;Mine"))
    assert "#0072B2" in text and "#D55E00" in text


def test_every_form_of_each_new_table(run, write, tmp_path):
    frame = over_years(30, 3, np.random.default_rng(4))[0].assign(area=list("NS") * 45)
    path = write(
        pd.concat(
            [frame.assign(who="a"), frame.assign(who="b", passed=frame["passed"] // 2)]
        ).to_csv(index=False)
    )
    outputs = [f"--out={tmp_path}/out.{kind}" for kind in ("html", "csv", "xlsx", "svg")]
    common = "--name=name", "--year=year", "--within=area", "--carry=area", "--json", *outputs
    counts = "--successes=passed", "--total=size"
    for flags, key in (
        ((*counts, "--gap=who=a,b", "--since=2020", "--chart=paths"), "change_90"),
        (
            ("--where=who=a", "--indicator=passed=2", "--indicator=size=-1", "--standardise"),
            "key_weight",
        ),
    ):
        status, out, _ = run("league", path, *common, *flags)
        assert status == 0 and {key, "group_rank_90", "rank_90", "area"} <= set(
            json.loads(out)["units"][0]
        )


def test_published_tables(shared):
    folder = shared / "league"
    progress = league.rank(
        folder / "ks4_progress8.csv.gz",
        name="URN",
        estimate="P8MEA",
        lower="P8CILOW",
        upper="P8CIUPP",
    )
    assert len(progress.table) == 3525
    colleges = league.rank(
        folder / "norrington_2006_2012.tsv",
        name="Name",
        estimate="{year} Score",
        total="{year} Count",
        sd=20,
    )
    assert colleges.table["name"][0] == "Magdalen" and len(colleges.data.years) == 7
    world = league.rank(folder / "the_2025.csv", name="Name", indicator=THE, carry="Overall").table
    assert world["Overall"][:50].astype(float).is_monotonic_decreasing


def test_neighbours_share_a_column_in_a_very_large_chart():
    result = league.rank(simulate(6000, np.random.default_rng(5)), **COUNTS)
    drawn = result.main_chart().layer[0].data
    assert len(drawn) < 1200
    assert drawn["rank_90_high"].max() == result.table["rank_90_high"].max()
