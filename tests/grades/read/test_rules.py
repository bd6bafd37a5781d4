import re
from fractions import Fraction
from pathlib import Path

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from collegium import CollegiumError, InputError, LimitError, grades
from collegium.grades.read.scheme import BUNDLED, parse_scheme


def scheme_for(rule, head=""):
    return parse_scheme(f'{head}\n[[class]]\nname = "Yes"\nwhen = """{rule}"""')


def class_of(scheme, marks, credits=1, years=1, out_of=()):
    frame = pd.DataFrame({"student": "S", "mark": marks, "credits": credits, "year": years})
    return grades.classify(frame.reset_index(names="paper"), scheme=scheme, out_of=out_of).table[
        "class"
    ][0]


@pytest.mark.parametrize(
    ("marks", "expected"),
    [
        ([70, 70, 68, 68, 68, 68, 68, 68], "First"),
        ([70, 70, 68, 68, 68, 68, 68, 67], "2.1"),
        ([72, 69, 69, 69, 69, 69, 69, 69], "2.1"),
        ([80, 80, 80, 80, 80, 80, 80, 49], "2.1"),
        ([100, 100, 58, 58, 58, 58, 58, 58], "First"),
        ([69, 69, 59, 59, 59, 59, 59, 59], "2.2"),
        ([50, 50, 50, 49, 49, 48, 48, 48], "2.2"),
        ([40] * 8, "Third"),
        ([30] * 8, "Pass"),
        ([30] * 7 + [29], "Fail"),
        ([70.1, 70.3, 68.1, 68.1, 67.1, 68.1, 68.1, 68.1], "First"),
    ],
)
def test_oxford_ppe(marks, expected):
    assert class_of("oxford-ppe", marks) == expected


@pytest.mark.parametrize(
    ("scheme", "years", "expected"),
    [
        ("two-years-borderline", [[], [68.5] * 3, [70] * 3], "First"),
        ("two-years-borderline", [[], [69] * 3, [69, 69, 70]], "2.1"),
        ("two-years-borderline", [[], [70, 64, 64], [70, 70, 67]], "First"),
        ("two-years-borderline", [[], [69, 65, 64], [70, 70, 67]], "2.1"),
        # Best 90: (40 × 80 + 40 × 71 + 10 × 8) / 90 = 68. Best 105: 70. Final: 69.5. All: 69.5.
        ("three-years-best-credits", [[80, 71, 8], [75, 75, 54], [69.5] * 3], "First"),
        ("three-years-best-credits", [[80, 71, 7], [75, 75, 54], [69.5] * 3], "2.1"),
        ("twenty-point-median", [[16.5, 16.5, 16.5]], "First"),
        ("twenty-point-median", [[16.5, 16.6, 14.9]], "First"),
        ("twenty-point-median", [[16.4, 16.7, 15.9]], "2.1"),
        ("twenty-point-median", [[16.5, 16.6, 14.6]], "2.1"),
        ("drop-worst-best-of-three", [[], [88, 69, 67], [69, 69, 54]], "First"),
        ("drop-worst-best-of-three", [[], [40, 40, 40], [85, 65, 50]], "First"),
        ("drop-worst-best-of-three", [[], [70, 45, 45], [70, 70, 45]], "First"),
        ("drop-worst-best-of-three", [[], [69, 45, 45], [70, 70, 45]], "2.1"),
    ],
)
def test_templates_by_hand(scheme, years, expected):
    rows = [(mark, year) for year, marks in enumerate(years, 1) for mark in marks]
    marks, year = zip(*rows, strict=True)
    assert class_of(scheme, marks, 80 if scheme.startswith("twenty") else 40, year) == expected


@given(
    st.lists(
        st.tuples(st.just(0) | st.integers(10, 1000), st.integers(1, 6)), min_size=1, max_size=7
    ),
    st.integers(1, 40),
)
def test_statistics_equal_those_of_one_mark_for_each_credit(papers, best):
    each = sorted(
        (Fraction(mark, 10) for mark, credits in papers for _ in range(credits)), reverse=True
    )
    half = len(each) // 2
    for formula, exact in {
        "mean(marks)": sum(each) / len(each),
        f"mean(best({best}, marks))": sum(each[:best]) / len(each[:best]),
        "median(marks)": (each[half] + each[~half]) / 2,
        "share(marks >= 50)": Fraction(sum(mark >= 50 for mark in each), len(each)),
        "round(mean(marks))": Fraction(int(sum(each) / len(each) + Fraction(1, 2))),
    }.items():
        value = f"{exact.numerator} / {exact.denominator}"
        rule = f"{formula} >= {value} and not {formula} > {value}"
        assert (
            class_of(
                scheme_for(rule), [m / 10 for m, _ in papers], [c for _, c in papers], 1, "*=100"
            )
            == "Yes"
        )


def test_the_documented_scheme_with_its_veto_and_limit():
    page = (Path(__file__).parents[3] / "docs/schemes.md").read_text("utf-8")
    scheme = parse_scheme(re.search(r"(?s)```toml\n(.*?)```", page)[1])
    papers = pd.DataFrame(
        {"paper": [*"ABCDE", "Thesis"], "year": [2, 2, 2, 3, 3, 3], "subject": "Art"}
    )
    marks = pd.DataFrame([[90] * 6, [90] * 5 + [39], [90] * 5 + [None]], columns=papers["paper"])
    assert grades.classify(marks, scheme=scheme, papers=papers).table["class"].isna().all()
    papers.loc[0, "subject"] = "economics"
    table = grades.classify(marks, scheme=scheme, papers=papers).table
    assert table["class"].fillna("").tolist() == ["First", "Pass", ""]
    assert table["rule"].tolist() == [
        "The mean of “counted” is at least 70.",
        "Held back because the lowest mark in Thesis is less than 40.",
        "Take exactly 6 papers.",
    ]


@pytest.mark.parametrize(
    ("rule", "message"),
    [
        ("mean >= 70", r"Write mean\(marks\)"),
        ("meen(marks) >= 70", "Did you mean 'mean'"),
        ("mean(marks)", "a condition is needed"),
        ("marks >= 70", "a condition is needed"),
        ("mean(marks) = 70", "Equals is =="),
        ("share(marks >= 70) >= 50", "write 0.5"),
        ("share(marks) > 0.5", "takes a test of marks"),
        ("__import__('os').system('true') > 0", "not part of the rule language"),
        ("9 ** 9 ** 9 > 0", "not part of the rule language"),
    ],
)
def test_a_bad_rule_is_named(rule, message):
    with pytest.raises(InputError, match=f"class Yes.*{message}"):
        scheme_for(rule)


def test_only_papers_are_taken_as_papers(write):
    def classify(text, scheme="twenty-point-median", **options):
        return grades.classify(write(text), scheme=scheme, as_listed=True, **options).table

    assert (
        classify(
            "student,A,B,Overall mark,Absences\nx,17,17,3,2\n", labels=["Overall*", "Absences"]
        )["class"][0]
        == "First"
    )
    assert classify("student,paper,mark,ECTS\nx,A,18,60\nx,B,12,20\n")["class"][0] == "First"
    undated = classify("student,A,B\nx,80,30\n", scheme_for("count(year(3) < 40) == 0"))
    assert "year of study" in undated["rule"][0]
    with pytest.raises(InputError, match=r"row 2, column 'C': '5 F' is not a number"):
        classify("Name,A,B,C\nx,17,17,5 F\ny,14,13,14\nz,14,14,AB\n")


def test_a_mistyped_key_is_named():
    with pytest.raises(InputError, match="Did you mean 'correlation'"):
        scheme_for("mean(marks) > 1", "corelation = 0.2")


def test_rules_that_nest_or_double_without_end_are_refused():
    with pytest.raises(LimitError):
        scheme_for("not " * 300 + "mean(marks) > 1")
    doubling = "".join(f'x{k + 1} = "x{k} + x{k}"\n' for k in range(60))
    with pytest.raises(LimitError):
        scheme_for("x60 > 1", f'[define]\nx0 = "mean(marks)"\n{doubling}')


def calls(names, *parts):
    return st.builds(lambda name, *a: f"{name}({', '.join(a)})", st.sampled_from(names), *parts)


NAMES = ["mean", "median", "min", "sum", "count", "share", "best", "weighted", "year", "round"]
FORMULAS = st.recursive(
    st.sampled_from(["marks", "0", "1", "70", "'x'", "mean(marks)", "marks >= 50"]),
    lambda inner: (
        calls(NAMES, inner)
        | calls(NAMES, inner, inner)
        | st.builds("({} {} {})".format, inner, st.sampled_from(["+", "/", ">=", "and"]), inner)
    ),
    max_leaves=5,
)


@given(FORMULAS.map("{} >= 1".format) | st.text(max_size=20))
def test_any_rule_gives_a_forecast_or_our_error(rule):
    papers = pd.DataFrame({"paper": ["A", "B"], "mean": 60, "sd": 9, "year": 1})
    try:
        scheme = scheme_for(rule)
        result = grades.forecast(papers, scheme=scheme, take=["A", "B"], correlation=0.2)
    except CollegiumError:
        return
    assert sum(result.classes.values()) == pytest.approx(1)
    assert scheme.in_words()


@pytest.mark.parametrize("name", BUNDLED)
def test_one_paper_makes_no_degree_under_any_bundled_scheme(name):
    scheme = grades.load_scheme(name)
    top = scheme.scale().highest
    assert class_of(scheme, [top], 10, 3) is None
    own = pd.DataFrame({"module": ["A"], "credits": 10, "year": 3, "mark": 0.9 * top})
    result = grades.forecast(own, scheme=scheme)
    assert result.probability < 0.9 and "still to come" in result.conditions[0]


def test_all_marks_are_in_only_for_a_whole_degree():
    own = pd.DataFrame({"module": list("ABCDEFGH"), "mark": 72})
    assert grades.forecast(own, scheme="oxford-ppe").answer[0].startswith("With all marks in")
    for options in (
        {"scheme": "oxford-ppe", "as_listed": True},
        {"scheme": scheme_for("min(marks) > 1")},
    ):
        assert grades.forecast(own[:3], **options).answer[0].startswith("On the marks of these")


@pytest.mark.parametrize(
    ("head", "message"),
    [
        ("[letters]\nA = 4\nB = 3.333\nF = 0", "in steps of 0.01"),
        ("[letters]\nP = 1\nF = 0", "three different points"),
        ('[codes]\nW = "withdrawn"', "credit, ignore, pending"),
        ("[codes]\nABS = -1", "from 0 to 100"),
        ("resit_cap = 140", "from 0 to 100"),
        ("[prior]\nmean = 99\nsd = 30", "possible on the scale"),
    ],
)
def test_a_bad_setting_is_named(head, message):
    with pytest.raises(InputError, match=message):
        scheme_for("mean(marks) > 1", head)
