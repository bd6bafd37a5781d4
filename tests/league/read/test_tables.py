import json

import numpy as np
import pandas as pd
import pytest

from collegium import InputError, league
from collegium.league.model.funnel import funnel
from tests.inputs.common import each_reading
from tests.league.common import CLEAN, RATE
from tests.league.simulation import COUNTS, simulate


@pytest.mark.parametrize(
    ("text", "options"),
    [
        (CLEAN.replace(",", ";").replace("1138", "1.138"), {}),
        (CLEAN.replace("1138", '"1,138"'), {}),
        (CLEAN + "Total,1015,1687\n", {}),
        (CLEAN.replace("A,", "All schools,1015,1687\nA,"), {}),
        (CLEAN.replace("A,", "England,1015,1687\nA,"), {}),
        (CLEAN + "Hampshire,1015,1687\nEngland,40000,100000\n", {"skip_rows": "England"}),
        (CLEAN + "E,*,4\nEngland,1017,1691\n", {}),
        (CLEAN.replace("C,", "North total,310,540\nC,") + "Total (state),1015,1687\n", {}),
        (
            "name,passed,size,sex\nA,4,20,m\nA,6,20,f\nA,10,40,T\nB,100,200,m\nB,200,300,f\n"
            "B,300,500,T\nC,700,1138,m\nD,5,9,f\n",
            {"sum_rows": True},
        ),
        (CLEAN + "E,SUPP,4\nF,7,\n,2,6\nG,0,0\nH,*,*\n", {}),
        (CLEAN.replace("B,300,500", "B,100,200\nb,200,300"), {"sum_rows": True, "case": "merge"}),
        (
            "name,passed,size,grade\nA,10,40,3\nA,10,40,All Grades\nB,100,200,3\nB,200,300,4\n"
            "B,300,500,All Grades\nC,700,1138,3\nD,2,4,3\nD,3,5,4\nD,5,9,All Grades\n",
            {"sum_rows": True},
        ),
        (
            "name,first,upper,size\nA,4,6,40\nB,0,300,500\nC,200,500,1138\nD,5,0,9\n",
            {"successes": ["first", "upper"]},
        ),
    ],
)
def test_tables_as_published_rank_like_the_clean_one(write, text, options):
    clean = league.rank(write(CLEAN, "clean.csv"), **COUNTS).table
    found = league.rank(write(text), **COUNTS | options).table
    pd.testing.assert_frame_equal(found, clean, atol=1e-4)


@pytest.mark.parametrize("years", [("98/99", "99/00", "00/01"), ("1819", "1920", "2021")])
def test_short_years_keep_their_order_and_spacing(years):
    frame = pd.DataFrame(
        {"name": ["A", "B"] * 3, "year": np.repeat(years, 2), "passed": 3, "size": 9}
    )
    data = league.rank(frame, **COUNTS, year="year").data
    assert data.year_labels == list(years)
    assert np.diff([year.time for year in data.years]).tolist() == [1, 1]


def test_suppressed_outcomes_and_intake_are_left_out(write):
    frame = pd.DataFrame({"name": list("AAAABB"), "won": [1, "supp", "[c]", 0, 1, 1]})
    assert league.rank(frame, name="name", outcome="won", success=1, smallest=2).table[
        "size"
    ].tolist() == [
        2,
        2,
    ]
    path = write("name,passed,size,x\nA,1,9,1.5\nB,2,9,SUPP\nC,3,9,2.5\nD,4,9,3\n")
    result = league.rank(path, **COUNTS, adjust="x")
    assert (result.adjustments["term"].tolist(), result.not_ranked["name"].tolist()) == (
        ["x"],
        ["B"],
    )
    assert len(league.rank(path, **COUNTS, where="x>2").table) == 2


def test_unusable_rows_are_listed_with_reasons(write):
    result = league.rank(write(CLEAN + "E,PS,4\nF,3,.\n,2,5\nG,<5,30\n"), **COUNTS)
    assert result.not_ranked[["name", "row", "reason"]].to_numpy().tolist() == [
        ["E", 6, "passed is 'PS'"],
        ["F", 7, "size is '.'"],
        ["", 8, "no name"],
    ]
    assert result.table.set_index("name").loc["G", "raw"] == pytest.approx(2 / 30)


def test_a_suppressed_rate_is_never_a_zero(write):
    result = league.rank(write("name,rate,size\nA,50,10\nB,PS,4\nC,0,9\nD,,30\n"), **RATE)
    assert result.table["name"].tolist() == ["A", "C"]
    assert result.not_ranked["reason"].tolist() == ["rate is 'PS'", "rate is empty"]


def test_students_rank_like_their_counts(write):
    counts = pd.read_csv(write(CLEAN))
    rows = [
        (c.name, "Pass" if k < c.passed else "fail")
        for c in counts.itertuples()
        for k in range(c.size)
    ]
    frame = pd.DataFrame([*rows, ("A", None), ("Z", "NA")], columns=["name", "result"])
    found = league.rank(frame, name="name", outcome="result", success="pass")
    pd.testing.assert_frame_equal(found.table, league.rank(counts, **COUNTS).table)
    assert found.not_ranked["name"].tolist() == ["Z"]


def test_years_in_any_spelling_and_order(write):
    text = "name,year,passed,size\nA,2019/20,5,20\nB,2019/20,9,20\nA,2018-19,6,20\nC,2018-19,7,20\n"
    result = league.rank(write(text), **COUNTS, year="year")
    assert result.to_dict()["years"] == ["2018-19", "2019/20"]
    assert result.not_ranked[["name", "reason"]].to_numpy().tolist() == [
        ["C", "no result in 2019/20"]
    ]


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        (CLEAN + "E,9,8\n", COUNTS, "row 6, column 'size': '8' is less than the 9 successes"),
        (CLEAN + "E,-1,8\n", COUNTS, "is negative"),
        (CLEAN + "E,1.5,8\n", COUNTS, "is not a count"),
        ("name,rate,size\nA,Oct-14,50\nB,50,50\n", RATE, "turned a band into a date"),
        ("name,rate,size\nA,0.5,200\nB,<5,50\n", RATE, "`per=100`"),
        ("name,rate,size\nA,0.5%,200\nB,0.7,50\n", RATE, "`per=100`"),
        ("name,m\nA,0.5\nB,0.8\n", {"name": "name", "outcome": "m", "above": 70}, "divides nobody"),
        ("name,rate,size\nA,140,50\nB,50,50\n", RATE, "is more than 100"),
        ("name,% out,size\nA,0.5,20\nB,1,20\n", RATE | {"rate": "% out"}, "`per=100`"),
        (
            "name,sex,passed,size\nA,F,1,5\nA,M,2,5\nB,F,1,5\n",
            COUNTS,
            r"(?s)sex: 'F', 'M'.*`sum_rows`",
        ),
        (
            "name,who,passed,size\nA,Total,3,9\nA,F,1,5\nA,M,2,4\nA,Poor,2,6\nB,F,1,5\n",
            COUNTS | {"sum_rows": True},
            "students would count twice",
        ),
        (
            "name,y,passed,size\nA,2006,1,5\nA,2006 Aug,2,5\n",
            COUNTS | {"year": "y"},
            "y!=2006 Aug",
        ),
        ("name,passed,size\nA,1,5\nB,s,5\n", COUNTS, "fewer than two"),
        (CLEAN, {"name": "name", "successes": "passed"}, "Given: `successes`"),
        (CLEAN, {"name": "name", "level": ["passed"]}, "COLUMN=POINTS"),
        (CLEAN, COUNTS | {"compare": ["A", "Q"]}, "No ranked institution is called 'Q'"),
        (CLEAN, COUNTS | {"top": 5}, "`top`"),
        (CLEAN, COUNTS | {"model": "independent", "adjust": "size"}, "`model='pooled'`"),
        ("name,r\nA,yes\nB,no\n", {"name": "name", "outcome": "r"}, "add `success`"),
        (
            "name,r\nA,yes\nB,no\n",
            {"name": "name", "outcome": "r", "success": "yess"},
            "mean 'yes'",
        ),
        (
            "name,v,e\nA,1,0\nB,2,1\n",
            {"name": "name", "estimate": "v", "error": "e"},
            "no standard",
        ),
    ],
)
def test_errors_name_the_cause(write, text, options, message):
    with pytest.raises(InputError, match=message):
        league.rank(write(text), **options)


def test_funnel_limits_allow_for_real_spread_and_chance_gets_its_share():
    frame = simulate(3000, np.random.default_rng(0), sizes=(100, 1000))
    result = league.rank(frame, **COUNTS)
    outside = funnel(result.unadjusted, *result.data.ranked[["size", "raw"]].to_numpy().T).outside
    assert outside["95%"].mean() == pytest.approx(0.05, abs=3.5 * (0.0475 / 3000) ** 0.5)
    assert outside["95%, chance alone"].mean() > 0.5
    raw, true = frame["passed"] / frame["size"], 1 / (1 + np.exp(-0.3 - frame["effect"]))
    assert result.chance_share == pytest.approx((raw - true).var() / raw.var(), rel=0.1)

    table = result.table.merge(frame, on="name")
    wrong = (table["verdict"] == np.where(table["true_rank"] <= 1500, "below", "above")).sum()
    assert wrong == pytest.approx(result.expected_wrong, abs=4 * result.expected_wrong**0.5)
    tiers = table.groupby("tier")
    assert (tiers["rank_68_low"].max() <= tiers["rank_68_high"].min()).all()


def test_the_command_keeps_its_contract(run, write, tmp_path):
    path = write(CLEAN.replace("A,", "<script>=A,"))
    flags = [
        "--name",
        "name",
        "--successes",
        "passed",
        "--total",
        "size",
        "--compare=B",
        "--compare=d",
    ]
    outputs = [f"--out={tmp_path}/out.{kind}" for kind in ("html", "csv", "xlsx", "svg")]
    status, out, _ = run("league", path, *flags, *outputs, "--json")
    result = json.loads(out)
    worst = result["units"][-1]
    assert (status, worst["name"], worst["verdict"], worst["raw"]) == (
        0,
        "<script>=A",
        "below",
        0.25,
    )
    assert worst["rank_68"] == worst["rank_90"] == [4, 4]
    assert {
        "estimate",
        "estimate_90",
        "effect",
        "rank_mean",
        "p_top_half",
        "p_top_k",
    } < worst.keys()
    assert [(pair["a"], pair["b"]) for pair in result["comparisons"]] == [("B", "D")]
    assert "<script>=A" not in (tmp_path / "out.html").read_text(encoding="utf-8")
    assert run("league", path, *flags)[1].startswith("Of 4 institutions")


PUBLISHED = [
    (
        "nyc_math_levels_2006_2011.csv.gz",
        {
            "name": "DBN",
            "level": [f"Level {k} #={k}" for k in (1, 2, 3, 4)],
            "year": "Year",
            "sum_rows": True,
        },
    ),
    (
        "edfacts_acgr_2014-15.csv.gz",
        {"name": "NCESSCH", "rate": "ALL_RATE_1415", "total": "ALL_COHORT_1415"},
    ),
    (
        "harvardx_mitx_2012_2016.csv",
        {
            "name": "Course Number",
            "sum_rows": True,
            "successes": "Certified",
            "total": "Participants*",
        },
    ),
    (
        "ks2_hampshire_2018-19.csv",
        {"name": "URN", "rate": "PTRWM_EXP", "total": "TELIG", "adjust": "TKS1AVERAGE"},
    ),
    ("mlmrev_chem97.csv.gz", {"name": "school", "outcome": "score", "adjust": "gcsescore"}),
    (
        "nyc_math_levels_2006_2011.csv.gz",
        {
            "name": "DBN",
            "level": [f"Level {k} #={k}" for k in (1, 2, 3, 4)],
            "where": "Year=2011",
            "sum_rows": True,
        },
    ),
    (
        "oulad_course_counts.csv",
        {
            "name": ["module", "presentation"],
            "level": {"Withdrawn": 0, "Fail": 1, "Pass": 2, "Distinction": 3},
        },
    ),
]


@pytest.mark.parametrize(("file", "options"), PUBLISHED, ids=[file for file, _ in PUBLISHED])
def test_published_tables_run_as_they_are(shared, file, options):
    result = league.rank(shared / "league" / file, **options)
    table = result.table
    assert np.isfinite(table.filter(regex="^(?!.*change|p_improved)").select_dtypes("number")).all(
        axis=None
    )
    assert table["rank_mean"].mean() == pytest.approx((len(table) + 1) / 2, rel=1e-3)
    assert table["raw"].corr(table["estimate"], method="spearman") > 0.6
    assert result.posterior.reliable


def test_another_spelling_of_a_success_is_a_question(write):
    text = "name,won\n" + "A,Y\nA,N\nA,Yes\nA,N\nA,N\n" + "B,Y\nB,N\n" * 3
    found = each_reading(league.rank, write(text), name="name", outcome="won", success="Y")
    assert [sorted(one.table["raw"]) for one in found] == [[0.4, 0.5], [0.2, 0.5]]


def test_one_year_may_be_spelled_in_several_ways(write):
    text = "name,year,passed,size\nA,2025/26,5,20\nB,25/26,9,21\nC,2025-2026,7,24\nA,24/25,7,22\n"
    data = league.rank(write(text), **COUNTS, year="year").data
    assert ([year.time for year in data.years], len(data.ranked)) == ([2024, 2025], 3)


def test_a_count_beside_its_percentage_is_a_count_and_no_rate(write):
    path = write("name,rate,size\nA,48 (60%),80\nB,21 (42%),50\n")
    assert league.rank(path, name="name", successes="rate", total="size", numbers="rate").table[
        "raw"
    ].tolist() == [
        0.6,
        0.42,
    ]
    with pytest.raises(InputError, match="neither a number nor a band"):
        league.rank(path, **RATE)


def test_equal_leaders_tie(write):
    result = league.rank(write("name,passed,size\nA,30,50\nB,30,50\nC,11,50\n"), **COUNTS)
    assert result.findings[1].startswith("A, B tie for first")
