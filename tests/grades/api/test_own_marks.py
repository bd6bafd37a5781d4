import json

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import special

from collegium import AmbiguityError, InputError, LimitError, examples, grades
from collegium.grades.model import factor_model, priors
from collegium.grades.read.scheme import parse_scheme
from tests.grades.common import PERCENT
from tests.inputs.common import each_reading

TRANSCRIPT = """Course,Credit Hours,Grade
Calculus,4,B+
English,3,a-
Chemistry,4,B
Swimming,1,P
Art,3,W
History,3,A+
Algebra,4,
Physics,4,IP
"""
MODULES = """Module,Credits,Assessment,Weight (%),Mark
Law,20,Essay,25%,18/20
Law,,Exam,75%,
Art,40,Show,,61
"""


def own(*marks, **columns):
    return pd.DataFrame({"module": [f"M{k}" for k in range(len(marks))], "mark": marks, **columns})


def forecast(source, **options):
    return grades.forecast(source, **{"scheme": PERCENT} | options)


def mean_of(source, **options):
    return grades.classify(source, **{"scheme": PERCENT} | options).table["mean"].tolist()


@settings(max_examples=15)
@given(
    st.lists(
        st.tuples(st.none() | st.integers(25, 100), st.sampled_from([15, 20, 30])),
        min_size=3,
        max_size=3,
    ),
    st.integers(1, 99),
)
def test_the_mark_needed_is_the_least_that_classify_accepts(modules, weight):
    rows = [(f"M{k}", 3, 40, "Whole", 100, mark) for k, (mark, _) in enumerate(modules)]
    rows += [
        ("Big", 2, 120, "Essay", weight, 3 * modules[0][1]),
        ("Big", 2, 120, "Exam", 100 - weight, None),
    ]
    frame = pd.DataFrame(
        rows, columns=["module", "year", "credits", "assessment", "weight", "mark"]
    )
    options = {"scheme": "two-years-borderline"}
    result = grades.forecast(frame, **options)
    every = pd.concat(
        frame.astype({"mark": float}).fillna(level).assign(student=level) for level in range(101)
    )
    classes = grades.classify(every, **options).table["class"].map(result.scheme.classes.index)
    for k, need in result.needed.iterrows():
        enough = np.flatnonzero(classes <= k)
        status = {0: "out of reach", 101: "already safe"}.get(len(enough), "possible")
        assert need["status"] == status
        assert status != "possible" or need["mark"] == enough[0]


def test_chances_follow_the_students_level_and_spread_and_narrow_with_more_marks():
    def ahead(*marks):
        means = forecast(own(*marks, None, None)).means
        return means["remaining_mean"], np.ptp(means["remaining_mean_90"])

    steady, erratic = ahead(*[70, 74] * 5), ahead(*[57, 87] * 5)
    assert ahead(*[48, 52] * 5)[0] + 12 < steady[0] < 72
    assert steady[1] < 0.7 * min(erratic[1], ahead(72)[1])
    assert ahead(*[70, 74] * 5, 3)[0] > steady[0] - 3.5


def test_chances_equal_weighted_draws_from_the_stated_prior():
    result = forecast(own(70, 55, 78, None, None))
    prior, cuts, rng = PERCENT.prior, result.sitting.cuts[0], np.random.default_rng(0)
    spread = np.exp(priors.SPREAD_DOUBT * rng.normal(size=400_000))
    lasting, now, later = rng.normal(size=(3, len(spread)))
    width = np.where(rng.random(len(spread)) < factor_model.FAR_CHANCE, factor_model.FAR, 1)
    now, later = (
        prior.correlation**0.5
        * ((width**2 - prior.drift) ** 0.5 * lasting + prior.drift**0.5 * spread * one)
        for one in (now, later)
    )
    noise, weight = spread * (1 - prior.correlation) ** 0.5, 1
    for mark in (70, 55, 78):
        weight *= np.diff(special.ndtr((cuts[[mark, mark + 1], None] - now) / noise), axis=0)[0]
    rest = np.searchsorted(cuts[1:-1], later + noise * rng.normal(size=(2, len(spread)))).sum(
        axis=0
    )
    expected = [np.average(203 + rest >= 5 * least, weights=weight) for least in (85, 70, 55, 40)]
    error = 0.5 * np.sqrt((weight**2).sum()) / weight.sum()
    assert result.needed["or_better"].tolist() == pytest.approx(expected, abs=4 * error)


def test_past_statistics_join_where_there_are_any():
    past = pd.DataFrame({"paper": ["m0", "m1", "Other"], "mean": [70, 50, 60], "sd": 8})
    options = {"correlation": 0.4, "papers": past}
    same = forecast(None, take="m1", mark={"m0": 64}, **options)
    assert forecast(own(64, None), **options).classes == pytest.approx(same.classes)
    result = forecast(own(64, None, None), papers=past, target="55+")
    assert result.papers["mean"].fillna(0).tolist() == [70, 50, 0]
    assert result.papers["expected"][1] < result.papers["expected"][2] - 5
    assert "has no M2" in result.conditions[0]
    assert result.swaps["take"].tolist() == ["Other"]
    chosen = grades.choose(own(64), scheme=PERCENT, count=2, target="55+", **options)
    assert chosen.papers == ["M0", "Other"]


def test_letters_codes_and_a_target(run, write):
    path = write(TRANSCRIPT)
    flags = "--scheme=us-gpa", "--target-gpa=3.5", "--json"
    found = json.loads(run("grades", "forecast", path, *flags, "--as-listed")[1])
    points = 4 * 3.33 + 3 * 3.67 + 4 * 3 + 3 * 4
    assert found["mean_so_far"] == pytest.approx(points / 14)
    assert found["target_mean"]["mark"] == np.ceil(100 * (3.5 * 22 - points) / 8) / 100
    assert found["target_mean"]["letter"] == "A-"
    assert found["target_mean"]["probability"] == pytest.approx(found["needed"][2]["or_better"])
    assert found["final_mean_90"][0] < points / 14 < found["final_mean_90"][1]
    # The pass counts towards the 120 credits, and not towards the mean.
    whole = json.loads(run("grades", "forecast", path, *flags)[1])
    assert whole["target_mean"]["mark"] == np.ceil(100 * (3.5 * 119 - points) / 105) / 100
    assert mean_of(path, scheme="us-gpa") == pytest.approx([points / 14])
    with pytest.raises(InputError, match="such as us-gpa"):
        forecast(path)
    with pytest.raises(InputError, match="the scheme has letters"):
        forecast(own("18/20", None), scheme="us-gpa")


def test_letters_and_codes_in_a_column_for_each_paper(write):
    path = write("Student,Law,Art,Music\nA,A,B+,C\nB,F,P,A-\nC,W,b,B\n")
    table = grades.classify(path, scheme="us-gpa", as_listed=True).table
    assert table["mean"].tolist() == pytest.approx([3.11, 1.835, 3])
    assert table["student"].tolist() == list("ABC")


def test_credit_with_no_mark_completes_a_degree():
    frame = own("A", "P", credits=[100, 20])
    assert grades.classify(frame, scheme="us-gpa").table["class"][0] == "Summa cum laude"
    assert grades.classify(frame, scheme="us-gpa", code="P=ignore").table["class"][0] is None


def test_a_coded_absence_counts_but_says_nothing_of_ability():
    absent, without = forecast(own(70, 72, "ABS", None), code="ABS=0"), forecast(own(70, 72, None))
    assert absent.means["remaining_mean"] == pytest.approx(without.means["remaining_mean"])
    assert absent.needed["mark"][2] == 4 * 55 - 142


def test_what_the_exam_needs(write):
    result = forecast(write(MODULES))
    assert result.modules[["module", "to_come"]].drop_duplicates().values.tolist() == [
        ["Law", "Exam"]
    ]
    assert (
        result.modules["mark"].tolist()
        == np.ceil((np.array([85, 70, 55, 40]) - 22.5) / 0.75).tolist()
    )
    assert result.needed["mark"][1] == np.ceil(((70 * 60 - 61 * 40) / 20 - 22.5) / 0.75)
    assert mean_of(write(MODULES.replace("75%,", "75%,50"))) == pytest.approx(
        [(60 * 20 + 61 * 40) / 60]
    )
    assert mean_of(write(MODULES.replace("75%,", "75%,EX")), code="EX=ignore") == pytest.approx(
        [212 / 3]
    )
    zero = parse_scheme('missing = "zero"\n' + PERCENT.text)
    assert mean_of(write(MODULES), scheme=zero) == pytest.approx([(22.5 * 20 + 61 * 40) / 60])


def test_resits():
    frame = pd.DataFrame({"module": list("AAB"), "attempt": [2, 1, 1], "mark": [32, 36, 70]})
    assert each_reading(mean_of, frame) == [[53], [51], [53], [46]]
    passed = frame.assign(mark=[75, 36, 70])
    assert mean_of(passed, resits="best", resit_cap=40) == [55]
    waiting = frame.assign(mark=[None, 36, 70])
    for rule, worst in (("best", "already safe"), ("last", "possible")):
        needed = forecast(waiting, resits=rule, resit_cap=40).needed
        assert needed["status"].tolist() == ["out of reach"] * 2 + ["possible", worst]
        assert needed["mark"][2] == 40
    assert each_reading(mean_of, frame.drop(columns="attempt"), resits="last") == [[53]]
    assert mean_of(waiting, resits="last", as_listed=True) == [53]
    beside = own(30, 70, resit=[55, None])
    assert each_reading(mean_of, beside) == [[50]]


@pytest.mark.parametrize(
    "years",
    [{"level": ["Level 5", "L6"]}, {"year": ["Year 2", "3rd"]}, {"year": 2024, "level": [5, 6]}],
)
def test_years_and_levels_as_they_are_written(years):
    table = grades.classify(own(60, 75, credits=120, **years), scheme="two-years-borderline").table
    assert table["average"][0] == 70


def test_a_year_that_is_not_listed_is_still_to_come():
    result = forecast(own(60, 66, 72, credits=40, year=2), scheme="two-years-borderline")
    assert len(result.sitting.open) == 3 and "120 credits of year 3" in result.conditions[0]
    assert result.needed["mark"][0] == 70


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("Title,Score out\nA,60\n", "needs the columns module and mark"),
        ("student,module,mark\nx,A,60\ny,A,\n", "2 students"),
        ("module,mark\nA,60\nA,\n", "2 rows for 'A'"),
        ("module,mark\nA,21/20\nB,\n", "not a mark from 0 to 100"),
        ("module,mark\nA,14\nB,16.5\nC,\n", "no mark is over 16.5"),
        ("module,credits,mark\nA,,60\nB,20,\n", "must be a number of credits"),
        ("module,assessment,mark\nA,Essay,60\nA,Exam,\n", "a column named weight"),
        (MODULES.replace("75%", "50%"), "do not add up to 100"),
        (MODULES.replace("Law,,", "Law,30,"), "differ in their credits"),
    ],
)
def test_errors_name_the_cause(write, text, message):
    with pytest.raises(InputError, match=message):
        forecast(write(text))


def test_whose_marks_they_are_is_never_guessed():
    titled = own(60, 70, name=["Law", "Art"])
    assert each_reading(mean_of, titled) == [[65], [60, 70]]
    cohort = pd.DataFrame({"matric": list("wxyz"), "module": "Law", "mark": 60})
    with pytest.raises(InputError, match="names the students"):
        mean_of(cohort, resits="all")
    wide = pd.DataFrame(
        {"name": list("xy"), "course": "Law", "A": [60, 50], "B": [70, 56], "grade": [1, 2]}
    )
    with pytest.raises(AmbiguityError, match="'grade'"):
        mean_of(wide)
    with pytest.raises(LimitError):
        forecast(own(*[60] * 201))


def test_every_form_of_an_own_forecast(run, tmp_path):
    outputs = [f"--out={tmp_path}/out.{kind}" for kind in ("html", "csv", "xlsx", "json")]
    flags = "--scheme", "two-years-borderline", *outputs
    status, out, _ = run("grades", "forecast", examples.path("my_marks.csv"), *flags)
    assert status == 0 and "Exam needs 68 for 70" in " ".join(out.split())
    assert "Within modules" in (tmp_path / "out.html").read_text()


@settings(max_examples=15)
@given(
    st.lists(
        st.tuples(st.sampled_from("ABCF"), st.sampled_from([1, 3, 4, 1.5])), min_size=1, max_size=9
    )
)
def test_any_transcript_is_made_up_to_a_degree_and_a_fail_earns_no_credits(courses):
    letters, credits = zip(*courses, strict=True)
    result = forecast(own(*letters, credits=credits), scheme="us-gpa")
    earned = sum(one for letter, one in courses if letter != "F")
    assert f"has {120 - earned:g} credits more" in result.conditions[0]


def test_a_student_far_from_the_prior_is_forecast_from_their_own_level():
    result = forecast(
        own(*"DCDFDCDDCFDDCDFD", *[None] * 8, credits=3), scheme="us-gpa", as_listed=True
    )
    low, high = result.means["remaining_mean_90"]
    assert low < result.means["mean_so_far"] < high < 2.5


def test_headings_shares_and_dates_in_a_students_file(write):
    def mean(text, **options):
        return mean_of(write(text), **options)

    assert each_reading(mean, "Module,Mark\nYear 1,\nA,60\nB,70\n")[0] == [65]
    assert each_reading(mean, "Module,Mark\nA,0.6\nB,0.7\n") == [[65], [0.65]]
    dated = own(60, 75, credits=120, year=["2023/24", "2024/25"])
    found = grades.classify(dated, scheme="two-years-borderline", level=["2023/24=2", "2024/25=3"])
    assert found.table["average"][0] == 70


def test_modules_with_no_credits_are_not_taken_for_one_credit_each():
    result = forecast(own(60, 64, None, year=[2, 2, 3]), scheme="two-years-borderline")
    assert len(result.sitting.open) == 1 and "listed alone" in result.conditions[0]
