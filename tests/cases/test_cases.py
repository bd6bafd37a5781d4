"""Small made-up files that a guess would misread. Each gives its right value, or asks."""

import json
import pickle
from pathlib import Path

import pytest

from collegium import AmbiguityError, InputError, grades, league, preferences
from collegium.grades.read.scheme import parse_scheme
from collegium.inputs.items import read_items
from collegium.inputs.likely import likely_layout
from tests.grades.common import PERCENT
from tests.inputs.common import each_reading, read_lists, read_table

HERE = Path(__file__).parent
SCHEME = HERE / "marks/mean.toml"
COUNTS = {"name": "school", "successes": "passed", "total": "entered"}
RATE = {"name": "school", "rate": "rate", "total": "entered"}
MOMENTS = {"paper": "paper", "mean": "mean", "sd": "sd"}


def classify(file, scheme=SCHEME, **options):
    return grades.classify(HERE / "marks" / file, scheme=scheme, **options)


def means(file, **options):
    return classify(file, **options).table["mean"].round(2).tolist()


def rank(file, **options):
    return league.rank(HERE / "league" / file, **options)


def raw(file, **options):
    return rank(file, **options).table.set_index("name")["raw"].round(4).to_dict()


def lists(file, items=None, choices="p*", **options):
    data = read_lists(HERE / "lists" / file, items, choices=choices, **options)
    return [" ".join(data.items.codes[k] for k in row if k >= 0) for row in data.choices]


SIX = [70.5, 61.5, 53.75, 75, 64.75, 46.25]


@pytest.mark.parametrize(
    ("file", "expected"),
    [
        ("paper_named_average.csv", SIX),
        ("row_of_means.csv", SIX),
        ("percent_weights.csv", [60, 43, 60]),
        ("out_of_headings.csv", [77.75, 61]),
        ("one_percent_cell.xlsx", [65.67, 68.67, 54.67]),
    ],
)
def test_mark_sheets_with_one_reading(file, expected):
    assert means(file) == expected


@pytest.mark.parametrize(
    ("file", "firsts"),
    [
        ("tutor_group.csv", [70.5, 56.6]),
        ("numeric_ids.csv", [70.5, 58.6]),
        ("derived_column.csv", [70.33, 69.82]),
        ("module_credits.csv", [59.8, 71]),
        ("max_mark.csv", [78, 39]),
        ("unlabelled_credits.csv", [70.33, 30, 70.5]),
    ],
)
def test_mark_sheets_with_several(file, firsts):
    assert [one[0] for one in each_reading(means, file)] == pytest.approx(firsts, abs=0.011)


def test_awkward_names_are_asked_about():
    with pytest.raises(AmbiguityError) as asked:
        classify("awkward_names.csv")
    rows = [row for question in asked.value.questions for row in question.rows]
    assert means("awkward_names.csv", keep_rows=rows) == [77.5, 45, 62.5, 50]


@pytest.mark.parametrize("file", ["error_cell.xlsx", "formula_without_value.xlsx"])
def test_a_cell_with_no_true_value_is_named(file):
    with pytest.raises(InputError, match="in cell C3"):
        classify(file)


@pytest.mark.parametrize(
    ("policy", "expected"), [("", None), ("zero", "Fail"), ("ignore", "First")]
)
def test_missing_marks_count_as_the_scheme_says(policy, expected):
    scheme = parse_scheme(f'missing = "{policy}"\n' * bool(policy) + SCHEME.read_text())
    *others, gus = classify("one_mark_of_four.csv", scheme).to_dict()["students"]
    assert (gus["class"], [one["mean"] for one in others]) == (expected, SIX)
    assert gus["rule"].startswith("No mark for Art, Maths, Music") == (not policy)


def test_a_mean_shows_why_it_misses_a_class():
    assert [row[3] for row in classify("just_under_70.csv").glance().rows()] == ["69.997", "70.000"]


def test_past_results():
    def fit(file, **options):
        return grades.fit(HERE / "marks" / file, **options).table.set_index("paper")

    without, counted = each_reading(fit, "absent_as_zero.csv")
    assert (without["students"] == 96).all() and (counted["students"] == 100).all()
    for table in (without, counted):
        first = grades.forecast(
            table.reset_index(), scheme=PERCENT, take=list("ABCD"), target="70+"
        )
        assert first.probability == pytest.approx(0.03, abs=0.01)
    assert fit("high_mean.csv", **MOMENTS)["sd"]["Quiz"] == pytest.approx(12.6, abs=0.1)
    hard = fit("strong_take_hard.csv")["mean"]
    assert hard["Easy"] - hard["Hard"] == pytest.approx(5, abs=1.5)
    assert fit("code_named_number.csv", **MOMENTS)["students"].tolist() == [30, 30]
    sizes = [
        one["students"].tolist() for one in each_reading(fit, "counts_near_100.csv", paper="paper")
    ]
    assert sizes == [[101, 99], [30, 30]]
    graded = fit("ungraded_paper.csv", **MOMENTS)["mean"]
    assert list(graded.index) == list("ABC") and graded["C"] == pytest.approx(60.5, abs=0.2)


def test_own_marks_codes_resits_and_levels():
    assert grades.forecast(HERE / "marks/own_marks.csv", scheme=SCHEME).needed["mark"][0] == 65
    assert each_reading(means, "pass_fail.csv")[1] == [65]
    capped = parse_scheme('resits = "last"\nresit_cap = 40\n' + SCHEME.read_text())
    assert means("resit.csv", scheme=capped) == [55]
    assert classify("levels_5_and_6.csv", "two-years-borderline").table["average"][0] == 70


def test_a_forecast_uses_the_marks_in_its_table_and_names_what_it_leaves_out(write):
    path = HERE / "marks/papers_with_marks.csv"
    assert grades.forecast(path, scheme=SCHEME).to_dict()["needed"][0]["mark"] == 65
    unmarked = "".join(line.rpartition(",")[0] + "\n" for line in path.read_text().splitlines())
    result = grades.forecast(write(unmarked), scheme=SCHEME, mark={"Essay": 80, "Quiz": 90})
    assert "Left out, as not taken: Final." in result.findings


@pytest.mark.parametrize(
    ("file", "options", "name", "value", "count"),
    [
        ("low_rates_units_row.csv", RATE, "Ash", 0.002, 4),
        ("low_rates.xlsx", RATE | {"rate": "Excl*"}, "Ash", 0.002, 3),
        ("low_rates_filtered.csv", RATE | {"where": "region=N"}, "Ash", 0.002, 3),
        ("one_percent_cell.xlsx", RATE, "Birch", 0.66, 6),
        ("per_thousand.csv", RATE | {"rate": "Excl*", "total": "pupils"}, "S03", 0.009, 24),
        ("nested_totals.csv", COUNTS, "Ash", 0.6667, 8),
        ("named_total.csv", COUNTS, "Calidad Total", 0.8889, 5),
        ("named_NA.csv", COUNTS, "NA", 0.6, 4),
        (
            "two_row_header.csv",
            COUNTS | {"successes": "2024 passed", "total": "2024 entered"},
            "Ash",
            0.6613,
            2,
        ),
        ("merged_names.xlsx", COUNTS | {"sum_rows": True}, "Birch", 0.5, 6),
        ("hidden_sheet.xlsx", COUNTS, "Ash", 0.5, 6),
        (
            "banded_filter.csv",
            {"name": "name", "successes": "passed", "total": "n", "where": "rank<=50"},
            "Ash",
            0.9,
            3,
        ),
        ("no_students.csv", {"name": "course", "level": {"A": 3, "B": 2, "C": 1}}, "W", 2.0526, 3),
        ("one_pupil.csv", {"name": "school", "outcome": "mark", "smallest": 3}, "Ash", 64.6667, 2),
    ],
)
def test_league_tables_with_one_reading(file, options, name, value, count):
    found = raw(file, **options)
    assert (found[name], len(found)) == (value, count)


def test_league_tables_with_several():
    assert [one["Ash"] for one in each_reading(raw, "low_rates.csv", **RATE)] == [0.2, 0.002]
    assert list(map(len, each_reading(raw, "national_row.csv", **COUNTS))) == [6, 7]
    with pytest.raises(AmbiguityError) as asked:
        rank("chance_sum.csv", **COUNTS)
    assert len(raw("chance_sum.csv", **COUNTS, keep_rows=asked.value.questions[0].rows)) == 7
    marks = {"outcome": "mark", "smallest": 2}
    assert list(map(len, each_reading(raw, "case_matters.csv", name="dept", **marks))) == [3, 4]
    found = each_reading(raw, "minus_99.csv", name="school", **marks)
    assert [one["Birch"] for one in found] == [56.6667, 17.75]
    assert each_reading(raw, "month_year.csv", year="year", **COUNTS)[0]["Ash"] == 0.8
    terms = each_reading(
        rank, "two_terms.csv", name="course", year="term", successes="passed", total="n"
    )
    assert [year.time for year in terms[0].data.years] == [2013, 2013.5]


def test_all_questions_come_at_once_and_as_json(run):
    flags = "--name school --successes passed --total entered --adjust fsm --adjust region"
    command = ["league", HERE / "league/banded_intake.csv", *flags.split(), "--json"]
    status, out, error = run(*command)
    fsm, region = json.loads(out)["questions"]
    assert (status, fsm["rows"], region["columns"]) == (2, [3], ["region"])
    assert region["readings"][0] == {
        "meaning": "they are labels",
        "options": {"labels": ["region"]},
        "typed": "--labels region",
    }
    assert "If they are quantities: --numbers fsm" in error
    terms = json.loads(run(*command, "--numbers", "fsm", "--labels", "region")[1])["adjustments"]
    assert [one["term"][:10] for one in terms] == ["fsm", "region = 2", "region = 3"]


def test_a_question_can_cross_between_processes():
    with pytest.raises(AmbiguityError) as asked:
        rank("low_rates.csv", **RATE)
    assert pickle.loads(pickle.dumps(asked.value)).questions == asked.value.questions


def test_too_few_students_are_withheld():
    result = rank("one_pupil.csv", name="school", outcome="mark", smallest=3)
    assert result.not_ranked[["name", "reason"]].to_numpy().tolist() == [
        ["Tiny", "fewer than 3 students"]
    ]
    with pytest.raises(InputError, match="no institution has 5 students"):
        rank("one_pupil.csv", name="school", outcome="mark")


def test_lists(write):
    assert lists("zero_filler.csv") == ["101", "102 103", "103 101", "101"]
    assert lists("worded_filler.csv") == ["Law", "Art Law", "Law Art Maths"]
    assert len(lists("long_last_choice.csv")) == len(lists("courses_named_choice.csv")) == 3
    assert each_reading(lists, "second_header.csv")[0] == ["Law Art", "Art Law"]
    assert [one[0] for one in each_reading(lists, "course_99.csv")] == ["10 20", "10 20 99"]
    assert [one[0] for one in each_reading(lists, "course_NA.csv")] == ["EU AS", "NA EU AS"]
    assert lists("course_99.csv", read_items(write("code\n10\n20\n30\n99\n")))[0] == "10 20 99"
    assert lists("course_99.csv", read_items(write("code\n10\n20\n30\n")))[0] == "10 20"
    assert lists("course_NA.csv", read_items(write("code\nNA\nEU\nAS\n")))[0] == "NA EU AS"
    with pytest.raises(AmbiguityError, match="give no order"):
        lists("unordered_headings.csv", choices="*wunsch")
    table = read_table(HERE / "lists/numeric_headers.csv")
    assert len(table.among(likely_layout(table)["choices"])) == 92
    with pytest.raises(AmbiguityError, match="may be codes"):
        preferences.learn(HERE / "lists/zip_codes.csv", choices="p*", using="zip")


def test_tables_that_a_normal_population_does_not_fit():
    assert rank("outlier.csv", **COUNTS).table["estimate"].iloc[-1] < 0.2
    summed = rank("summed_bands.csv", name="district", rate="rate", total="n", sum_rows=True).table
    assert summed.set_index("name")["estimate"]["Ash"] == pytest.approx(0.82, abs=0.005)
    for file in ("two_humps.csv", "selective_tenth.csv"):
        table = rank(file, **COUNTS, carry="true_rank").table
        assert (
            table["true_rank"]
            .astype(float)
            .between(table["rank_90_low"], table["rank_90_high"])
            .mean()
            >= 0.87
        )
    columns = {"name": "School", "successes": "Passed {year}", "total": "Pupils {year}"}
    assert rank("years_in_headings.csv", **columns).data.year_labels == ["22/23", "23/24", "24/25"]
