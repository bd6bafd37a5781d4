import numpy as np
import pandas as pd
import pytest
from scipy import stats

from collegium import InputError, examples, grades
from collegium.grades.model import pooling
from collegium.grades.read.scheme import parse_scheme
from tests.grades import common

CLEAN = "paper,n,70+,60-69,50-59,<50\nA,200,50,110,36,4\nB,400,60,200,100,40\n"


def moments(source, **options):
    return grades.fit(source, **{"paper": "paper"} | options).table[["mean", "sd"]].to_numpy()


@pytest.mark.parametrize("continuous", [False, True])
def test_a_large_paper_keeps_its_bands_whatever_their_shape(continuous):
    counts = np.array([5000, 1000, 30_000, 22_000, 12_000, 30_000])
    columns = ["paper", "<30", "30-49", "50-64", "65-79", "80-89", "90+"]
    frame = pd.DataFrame([[name, *counts] for name in "ABCD"], columns=columns)
    table = grades.fit(frame, paper="paper", continuous=continuous).table
    scheme = parse_scheme(
        "".join(
            f'[[class]]\nname = "{k}"\nwhen = "min(marks) >= {k}"\n' for k in (90, 80, 65, 50, 30)
        )
    )
    found = grades.forecast(table, scheme=scheme, take="A", correlation=0, continuous=continuous)
    assert list(found.classes.values()) == pytest.approx(counts[::-1] / counts.sum(), abs=0.003)


@pytest.mark.parametrize(
    "text",
    [
        "paper,70+,60-69,50-59,<50\nA,50,110,36,4\nB,60,200,100,40\n",
        "paper,n,70+,60-69,50-59,<50\nA,200,25%,55%,18%,2%\nB,400,15%,50%,25%,10%\n",
        "Paper;Candidates;>=70;60–69;50 to 59;0-49\nA;200;25;55;18;2\nB;400;15;50;25;10\n",
        "paper,n,70-100,60-70,50-60,<=49\nA,200,0.25,0.55,0.18,0.02\nB,400,0.15,0.5,0.25,0.1\n",
        "paper,n,70+,60-69,50-59,<50\nA,200,50,110,36,<5\nB,400,60,200,100,*\n",
        "paper,70 and over,2.1 (60-69.9),50-59,49 or less\nA,50,110,36,4\nB,60,200,100,40\n",
        "paper,>69,60-69.9,50-59,<50\nA,50,110,36,4\nB,60,200,100,40\n",
        "paper,n,70+,60-69,50-59\nA,200,50,110,36\nB,400,60,200,100\n",
        "paper,n,70+,60-69,50-59,<50,<60\nA,200,50,110,36,4,40\nB,400,60,200,100,40,140\n",
        "paper,n,70+,60-69,<50,<60\nA,200,50,110,4,40\nB,400,60,200,40,140\n",
        "paper,n,70+,60-69,50-59,<50,0-39,40-49\nA,200,50,110,36,4,0,0\nB,400,60,200,100,40,,\n",
    ],
)
def test_bands_as_examiners_publish_them(write, text):
    assert moments(write(text)) == pytest.approx(moments(write(CLEAN, "clean.csv")), abs=0.05)


def test_a_reported_mean_and_sd_serve_alone_or_beside_bands(write):
    path = write("paper,n,m,s,70+,60-69,<60\nA,9000,61.5,7.25,,,\nB,9000,65,5,1656,6120,1224\n")
    assert moments(path, mean="m", sd="s") == pytest.approx(
        np.array([[61.5, 7.25], [65, 5]]), abs=0.06
    )


def test_three_students_in_one_band_get_about_their_subjects_spread(write):
    rows = "".join(f"N{k},narrow,10,80,10,0\nW{k},wide,30,35,25,10\n" for k in range(6))
    text = f"paper,subject,70+,60-69,50-59,<50\n{rows}n,narrow,0,3,0,0\nw,wide,0,3,0,0\n"
    sd = moments(write(text), subject="subject")[:, 1]
    assert sd[-2:] == pytest.approx(sd[:2], rel=0.2)
    assert sd[-1] > 2 * sd[-2]


def history(rng, trends):
    level = rng.normal(62, 3, len(trends))
    rows = [
        (f"P{k}", year, 100, level[k] + trends[k] * (year - 2024) + rng.normal(0, 1), 7)
        for k in range(len(trends))
        for year in range(2016, 2024)
    ]
    return level, pd.DataFrame(rows, columns=["paper", "year", "n", "m", "s"])


def test_trends_are_used_only_where_the_data_support_them():
    rng, options = (
        np.random.default_rng(0),
        {"paper": "paper", "year": "year", "mean": "m", "sd": "s"},
    )
    flat = grades.fit(history(rng, np.zeros(150))[1], **options).table
    assert flat["trend"].abs().max() < 0.1  # unshrunk slopes have an sd of 0.15
    trends = rng.normal(0.2, 0.5, 150)
    level, frame = history(rng, trends)
    table = grades.fit(frame, **options).table
    assert np.corrcoef(table["trend"], trends)[0, 1] > 0.93
    next_year = level + rng.normal(0, 0.71, 150)  # the part of the noise that is not sampling
    assert ((table["mean"] - next_year) / table["mean_error"]).std() == pytest.approx(1, abs=0.2)

    frame.loc[frame["year"] == 2020, "m"] += 15
    without = grades.fit(frame, **options, exclude_year=2020).table
    assert (without["mean"] - table["mean"]).abs().mean() < 0.2


def test_mixed_model_equals_the_dense_calculation():
    rng = np.random.default_rng(1)
    paper, time = np.array([0, 0, 0, 1, 1, 2]), np.array([-1.0, 0, 2, -1, 0, 2])
    layout = pooling.Layout(
        paper, np.array([0, 1, 2, 0, 1, 0]), time, np.array([0, 0, 1]), np.full(3, 3.0), 3.0
    )
    y, precision, sds, typical = (
        rng.normal(size=6),
        rng.uniform(1, 5, 6),
        rng.uniform(0.3, 1, 4),
        np.ones(4),
    )
    papers, times = np.append(paper, [0, 1, 2]), np.append(time, [3, 3, 3])
    subjects = layout.subject[papers]
    prior = (
        pooling.VAGUE**2
        + 4 * np.outer(times, times)
        + sds[0] ** 2 * (subjects[:, None] == subjects)
    )
    prior += (papers[:, None] == papers) * (sds[1] ** 2 + sds[2] ** 2 * np.outer(times, times))
    prior += sds[3] ** 2 * np.eye(9)
    total = prior[:6, :6] + np.diag(1 / precision)
    gain = prior[:, :6] @ np.linalg.inv(total)
    found = pooling.estimate(layout, y, precision, sds, typical)
    assert np.append(found.rows, found.papers) == pytest.approx(gain @ y)
    assert found.errors == pytest.approx(np.sqrt((prior - gain @ prior[:6]).diagonal()[6:]))
    constant = 0.5 * np.log(precision / (2 * np.pi)).sum()
    assert found.log_evidence + constant == pytest.approx(
        stats.multivariate_normal.logpdf(y, cov=total)
    )


def test_correlations_from_marks_in_either_layout():
    rng, subject = np.random.default_rng(2), np.array([0, 0, 0, 1, 1, 1])
    covariance = np.where(np.eye(6), 1, np.where(subject[:, None] == subject, 0.6, 0.3))
    marks = (62 + 8 * rng.multivariate_normal(np.zeros(6), covariance, 2000)).round()
    wide = pd.DataFrame(
        np.where(rng.random(marks.shape) < 0.2, np.nan, marks), columns=list("ABCDEF")
    )
    long = wide.reset_index(names="student").melt("student", var_name="paper", value_name="mark")
    plain = grades.fit(wide).correlations
    assert grades.fit(long).correlation == pytest.approx(plain.correlation)
    assert plain.correlation == pytest.approx(0.42, abs=4 * plain.correlation_error)
    found = grades.fit(long.assign(subject=long["paper"] < "D")).correlations
    assert found[::2] == pytest.approx((0.3, 0.6), abs=4 * found.correlation_error)


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        ("paper,60-69,65-79\nA,1,2\n", {}, "overlap"),
        ("paper,n,70+,<70\nA,10,15,20\n", {}, "is less than the 35 students"),
        ("paper,Distinction,60-69,<60\nA,9,20,5\n", {}, "'Distinction' may hold those students"),
        ("paper,70+,<70\nA,-1,20\n", {}, "0 or more"),
        ("paper,first,second\nA,1,2\n", {}, "no columns named as bands"),
        ("paper,y,70+,<70\nA,2020,1,2\nA,2020,3,4\n", {"year": "y"}, "2 rows for 'A'"),
        ("paper,m,s\nA,140,5\n", {"mean": "m", "sd": "s"}, "give `scheme`"),
        ("paper,m\nA,60\n", {"mean": "m"}, "both `mean` and `sd`"),
    ],
)
def test_errors_name_the_cause(write, text, options, message):
    with pytest.raises(InputError, match=message):
        moments(write(text), **options)


def test_bands_whose_hyphens_were_tidied_away_are_still_bands():
    clean = pd.read_csv(examples.path("exam_results.csv"))[:15]
    tidied = clean.rename(columns={"60-69": "60_69", "50-59": "50 59"})
    pd.testing.assert_frame_equal(
        *(grades.fit(one, paper="paper").table for one in (clean, tidied))
    )


def cohort(rng, loadings, students=1500):
    """Normal scores, and the abilities behind them."""
    ability, loadings = rng.normal(size=(students, 1)), np.array(loadings)
    noise = rng.normal(size=(students, len(loadings)))
    return ability * loadings + noise * np.sqrt(1 - loadings**2), ability[:, 0]


def test_a_hard_paper_that_strong_students_choose_is_found_hard():
    rng = np.random.default_rng(3)
    scores, ability = cohort(rng, [0.7] * 5)
    marks = pd.DataFrame((62 + 8 * scores).round(), columns=["A", "B", "C", "Easy", "Hard"])
    chose = ability + rng.normal(0, 0.5, len(ability)) > 0.5
    marks = marks.assign(Easy=marks["Easy"].mask(chose), Hard=(marks["Hard"] - 5).where(chose))
    table = grades.fit(marks).table.set_index("paper").loc[marks.columns]
    assert table["takers_mean"].to_numpy() == pytest.approx(marks.mean().to_numpy(), abs=1e-3)
    assert table["takers_mean"]["Hard"] > table["takers_mean"]["Easy"] + 2
    # Each mean has a standard error of about 0.35, and each sd of 0.3.
    assert table["mean"].to_numpy() == pytest.approx([62] * 4 + [57], abs=1.1)
    assert table["sd"].to_numpy() == pytest.approx([8] * 5, abs=0.9)


def test_groups_that_share_no_paper_are_taken_as_alike():
    marks = (8 * cohort(np.random.default_rng(4), [0.7] * 4)[0] + [55, 55, 68, 68]).round()
    marks[:700, :2] = marks[700:, 2:] = np.nan
    table = grades.fit(pd.DataFrame(marks, columns=list("ABCD")), paper="[A-D]").table
    assert table["mean"].to_numpy() == pytest.approx(table["takers_mean"].to_numpy(), abs=0.3)


@pytest.mark.parametrize("in_letters", [False, True])
def test_papers_differ_in_how_much_they_reflect_ability(in_letters):
    truth = [0.2, 0.5, 0.7, 0.8, 0.85]
    scores = cohort(np.random.default_rng(5), truth, 4000)[0]
    letters = np.array(["F", "C", "B", "B+", "A"])[np.searchsorted([-2, -1.2, -0.4, 0.2], scores)]
    frame = pd.DataFrame(letters if in_letters else (60 + 9 * scores).round()).add_prefix("P")
    result = grades.fit(frame, scheme="us-gpa" if in_letters else None)
    assert result.table["ability_loading"].to_numpy() == pytest.approx(truth, abs=0.05)


def test_disasters_make_a_tail_and_leave_the_rest_alone():
    rng = np.random.default_rng(6)
    clean = pd.DataFrame((63 + 6 * cohort(rng, [0.7] * 4, 60)[0]).round(), columns=list("ABCD"))
    spoilt = clean.copy()
    spoilt.loc[clean.sum(axis=1).idxmax(), "A"] = 0
    before, after = grades.fit(clean), grades.fit(spoilt)
    assert spoilt["A"].std() > 1.5 * clean["A"].std()
    assert after.table["under_70"].to_numpy() == pytest.approx(before.table["under_70"], abs=0.03)
    assert after.table["under_30"][0] > before.table["under_30"][0]
    assert after.correlation == pytest.approx(before.correlation, abs=0.1)


def test_heaps_and_a_pile_at_the_top_are_learnt():
    marks = (75 + 16 * cohort(np.random.default_rng(7), [0.6] * 4)[0]).round().clip(0, 100)
    marks[(marks > 66) & (marks < 70)] = 70
    table = grades.fit(pd.DataFrame(marks, columns=list("ABCD"))).table
    found = common.chances_of_marks(table, common.PERCENT).mean(axis=0)
    for mark in (70, 100):
        share = (marks == mark).mean()
        assert found[mark] == pytest.approx(share, abs=3 * (share / marks.size) ** 0.5)


def test_counts_of_letters(write):
    text = "Course,A+,A,A-,B+,B,C,D,F,W\n" + "".join(
        f"C{k},100,400,100,100,150,70,20,60,9\n" for k in range(5)
    )
    result = grades.fit(write(text), paper="Course", scheme="us-gpa")
    assert result.table["under_D"].to_numpy() == pytest.approx(0.06, abs=0.004)
    assert result.table["under_A+"].to_numpy() == pytest.approx(0.9, abs=0.004)
    assert "Left out the students coded W." in result.conditions
    found = grades.forecast(
        result.table, scheme="us-gpa", take="C1", correlation=0.3, as_listed=True
    )
    assert found.papers["p_veto"][0] == pytest.approx(0.08, abs=0.005)
    with pytest.raises(InputError, match="another scale"):
        grades.forecast(result.table, scheme="oxford-ppe")
    with pytest.raises(InputError, match="For letters, give a `scheme`"):
        grades.fit(write(text), paper="Course")


def test_real_tails_and_bands_in_the_next_year(shared):
    counts, chances = common.ubc_held_out(shared / "grades/ubc_bands.csv")
    assert common.log_loss(counts, chances) < 2.36
    assert (counts.sum(axis=1) @ chances)[:3].sum() == pytest.approx(counts[:, :3].sum(), rel=0.15)
    counts, chances, _ = common.illinois_held_out(shared / "grades/illinois_letters.csv")
    assert common.log_loss(counts, chances) < 1.74


@pytest.mark.parametrize("with_past", [True, False])
def test_intervals_hold_for_real_students(shared, with_past):
    cohorts = common.oulad(shared / "grades/oulad_marks.csv")
    found = common.from_first_marks(*cohorts, (1, 2, 3, 4, 5), with_past, 200)
    held = [common.holds(result, rest) for _, result, rest, _ in found]
    assert np.mean(held) == pytest.approx(0.9, abs=3 * (0.09 / 200) ** 0.5)


def test_a_few_high_marks_do_not_pin_a_paper_to_the_top_of_the_scale():
    rng, letters = np.random.default_rng(8), ["A", "A-", "B+", "B", "B-", "C+", "C"]
    counts = rng.multinomial(6, [0.3, 0.27, 0.18, 0.14, 0.06, 0.03, 0.02], 400)
    frame = (
        pd.DataFrame(counts, columns=letters).rename(index="P{}".format).reset_index(names="paper")
    )
    # All papers are alike, with a mean of 3.47.
    assert grades.fit(frame, scheme="us-gpa").table["mean"].between(3.3, 3.65).all()
