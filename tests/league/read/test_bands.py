import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from collegium import InputError, league
from collegium.inputs.bands import parse
from collegium.inputs.reader import read_table
from collegium.league.read import bands
from tests.league.common import RATE


def counts_for(rates, total, per=None):
    table = read_table(pd.DataFrame({"rate": rates, "other": 1}))
    found = bands.counts_from_rates(table, 0, np.full(len(rates), float(total)), per)[:2]
    return np.column_stack(found).tolist()


@pytest.mark.parametrize(
    ("rate", "total", "expected"),
    [
        ("80-84", 100, [80, 84]),
        ("80% – 84%", 1000, [795, 845]),
        ("GE90", 40, [36, 40]),
        ("90+", 40, [36, 40]),
        ("LT50", 10, [0, 4]),
        ("LE5", 60, [0, 3]),
        ("<5", 100, [0, 4]),
        (">95%", 100, [96, 100]),
        ("72%", 1000, [715, 725]),
        ("72.5", 10_000, [7245, 7255]),
        ("37.200000000000003", 43, [16, 16]),
        ("0.72", 50, [36, 36]),
        ("100", 30, [30, 30]),
        ("0%", 1000, [0, 5]),
        ("55", 10, [5, 6]),
    ],
)
def test_a_published_rate_is_an_interval_of_counts(rate, total, expected):
    assert counts_for([rate], total) == [expected]


@pytest.mark.parametrize("plain", [0.72, 1])
def test_bands_stay_percentages_beside_shares(tmp_path, plain):
    frame = pd.DataFrame({"name": list("ABCD"), "rate": [1, plain, "80-84", "LE1"], "size": 100})
    frame.to_excel(tmp_path / "rates.xlsx", index=False)
    table = league.rank(tmp_path / "rates.xlsx", **RATE, per=1).table.sort_values("name")
    assert table["raw"].tolist() == pytest.approx([1, plain, 0.82, 0.005])


@given(st.integers(1, 5000), st.floats(0, 1), st.integers(0, 2))
def test_a_rounded_rate_covers_just_the_counts_that_round_to_it(total, share, decimals):
    passed = round(total * share)
    text = f"{100 * passed / total:.{decimals}f}"
    ((low, high),) = counts_for([text], total, per=100)
    assert low <= passed <= high
    assert (high - low) / total <= 0.01 + 1e-9


@given(st.text("0159.,-<>=%+ GELT", max_size=8))
def test_any_text_is_a_band_or_not(text):
    band = parse(text)
    assert band is None or 0 <= band.low <= band.high


def test_a_wide_band_says_less_than_its_middle(write):
    others = "".join(f"s{k},{40 + 3 * k},12\n" for k in range(15))
    table = league.rank(
        write("name,rate,size\nband,GE50,120\nexact,75,120\n" + others), **RATE, keep_rows="2-3"
    ).table
    width = (table["estimate_90_high"] - table["estimate_90_low"]).set_axis(table["name"])
    assert width["band"] > 1.3 * width["exact"]


@pytest.mark.parametrize(
    "text",
    [
        "name,passed,size\nA,72%,120\nB,65%,80\n",
        *(
            f"name,{name},size\nA,72,120\nB,65,80\n"
            for name in ("% passed", "pct_passed", "pass rate")
        ),
    ],
)
def test_percentages_are_not_taken_for_counts(write, text):
    with pytest.raises(InputError, match="is a percentage"):
        league.rank(write(text), name="name", successes="*pass*", total="size")


@pytest.mark.parametrize("scale", [1, 100])
def test_levels_as_shares_of_a_total_give_what_their_counts_give(scale):
    counts = pd.DataFrame({"a": [6, 100, 4, 75], "b": [12, 350, 5, 165], "c": [2, 50, 1, 60]})
    size, flags = counts.sum(axis=1), {"name": "name", "level": {"a": 5, "b": 3, "c": 1}}
    shares = (scale * counts.div(size, axis=0)).round(6).assign(name=list("ABCD"), size=size)
    expected = league.rank(counts.assign(name=list("ABCD")), **flags).table
    pd.testing.assert_frame_equal(
        league.rank(shares, total="size", **flags).table, expected, atol=1e-4
    )
    with pytest.raises(InputError, match="`total`"):
        league.rank(shares, **flags)
    with pytest.raises(InputError, match="does not fit that row's levels"):
        league.rank(shares, name="name", total="size", level={"a": 5, "b": 3})


@pytest.mark.parametrize(
    "heading",
    [
        "Exclusions per 1000",
        "Rate per 1,000 pupils",
        "Excluded (‰)",
        "exclusions_per_1000",
        "Exclusions/1000",
        "Rate (per 1k)",
    ],
)
def test_a_heading_says_what_a_rate_is_out_of_and_the_summary_which_way_is_better(heading):
    frame = pd.DataFrame({"name": list("ABC"), "size": [1200, 800, 1000], heading: [5, 2.5, 9]})
    result = league.rank(frame, name="name", rate=heading, total="size", lower_is_better=True)
    assert result.table["raw"].tolist() == [0.0025, 0.005, 0.009]
    assert "lowest first" in result.title and "counts as better" in result.findings[0]


def test_a_count_over_a_percentage_and_a_group_called_both_are_ranked(write):
    text = (
        "name,over 70 percent or more,size\nOnline,20,30\nCampus,50,60\nBoth,30,45\nLow "
        "average,3,9\n"
    )
    assert len(league.rank(write(text), name="name", successes="over*", total="size").table) == 4
