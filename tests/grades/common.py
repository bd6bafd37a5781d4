"""Cases and held-out checks that tests and benchmarks share."""

import numpy as np
import pandas as pd

from collegium import grades
from collegium.grades.model import marginals
from collegium.grades.read.scheme import parse_scheme

EIGHT = [
    "Ethics",
    "Microeconomics",
    "Macroeconomics",
    "International Relations",
    "Quantitative Economics",
    "Theory of Politics",
    "British Politics and Government since 1900",
    "Knowledge and Reality",
]

PERCENT = parse_scheme(
    "".join(
        f'[[class]]\nname = "{least}+"\nwhen = "mean(marks) >= {least}"\n'
        for least in (85, 70, 55, 40)
    )
)
GPA = grades.load_scheme("us-gpa")


def chances_of_marks(table, scheme):
    """[paper, mark] as a forecast would take them from this table."""
    papers, scale = grades.read_papers(table), scheme.scale()
    bounds = papers.bounds(scheme.marking, scale)
    return marginals.chances(*papers.arrays.moments, scale, bounds, papers.arrays.under)


def log_loss(counts, chances):
    return -(counts * np.log(chances)).sum() / counts.sum()


def named_courses(path):
    frame = pd.read_csv(path).sort_values("Year")
    return frame.assign(paper=frame["Subject"] + " " + frame["Course"].astype(str))


def ubc_held_out(path, **options):
    """[course, band] the counts in each course's last year, and their chances from the others."""
    frame = named_courses(path)
    from_end = frame.groupby("paper").cumcount(ascending=False)
    train = frame[from_end > 0]
    test = frame[(from_end == 0) & frame["paper"].isin(train["paper"])]
    table = grades.fit(train, paper="paper", subject="Subject", year="Year", **options).table
    table = table.set_index("paper").loc[test["paper"]].reset_index()
    bands = test.filter(regex=r"^\d+-\d+$")
    starts = [int(name.split("-")[0]) for name in bands]
    return bands.to_numpy(), np.add.reduceat(chances_of_marks(table, PERCENT), starts, axis=1)


def illinois_held_out(path):
    """[course, letter] the counts in 2023, their chances from earlier years, and earlier counts."""
    frame, letters = named_courses(path), list(GPA.marking.letters)
    train = frame[frame["Year"] < 2023]
    test = frame[(frame["Year"] == 2023) & frame["paper"].isin(train["paper"])]
    table = grades.fit(train, paper="paper", subject="Subject", year="Year", scheme=GPA).table
    table = table.set_index("paper").loc[test["paper"]].reset_index()
    earlier = train.groupby("paper")[letters].sum().loc[test["paper"]]
    return test[letters].to_numpy(), chances_of_marks(table, GPA), earlier.to_numpy()


def oulad(path):
    """One pair of cohorts: to fit, and to forecast. Each student's marks are in order of time."""
    frame = pd.read_csv(path).dropna().rename(columns={"assessment": "paper", "weight": "credits"})
    frame = frame.sort_values("paper", key=lambda names: names.replace("Exam", "the exam"))
    runs = (frame[frame["run"] == run].drop(columns="run") for run in ("2013J", "2014J"))
    return [tuple(runs)], PERCENT


def college(path):
    """A paper is a department at a level. Every second student is held out."""
    frame = pd.read_csv(path)
    term = frame["sem"].str[2:].astype(int) + 0.5 * frame["sem"].str.startswith("FA")
    frame = frame.iloc[np.argsort(term, kind="stable")]
    # Departments are coded by letters whose case matters.
    department = pd.factorize(frame["dept"], sort=True)[0]
    paper = [f"D{one} {level}" for one, level in zip(department, frame["level"], strict=True)]
    mark = frame["grade"].map(GPA.marking.letters)
    frame = pd.DataFrame({"student": frame["sid"], "paper": paper, "mark": mark}).dropna()
    to_fit = frame["student"].isin(sorted(set(frame["student"]))[::2])
    return [(frame[to_fit], frame[~to_fit])], GPA


def mardia(path):
    """An eighth of the students at a time are held out."""
    frame = pd.read_csv(path).reset_index(names="student")
    frame = frame.melt("student", var_name="paper", value_name="mark")
    fold = np.random.default_rng(0).permutation(88)[frame["student"]] % 8
    return [(frame[fold != k], frame[fold == k]) for k in range(8)], PERCENT


def from_first_marks(pairs, scheme, firsts, with_past, most=None):
    """For each held-out student and each number of first marks: that number, the forecast, the
    mean that the rest turned out to have, and the final mean."""
    for train, test in pairs:
        options = {"scheme": scheme, "resits": "all"}
        low = {"out_of": f"*={scheme.scale().highest}"}  # or two very low marks are a question
        past = grades.read_papers(grades.fit(train, **options).table) if with_past else None
        students = [own.drop(columns="student") for _, own in test.groupby("student")]
        cases = [(own, k) for own in students for k in firsts if k < len(own)]
        for at in np.random.default_rng(0).permutation(len(cases))[:most]:
            own, k = cases[at]
            marks, weights = (
                own["mark"].to_numpy(),
                np.broadcast_to(own.get("credits", 1), len(own)),
            )
            hidden = own.assign(mark=own["mark"].where(np.arange(len(own)) < k))
            result = grades.forecast(hidden, papers=past, as_listed=True, **options | low)
            rest, final = (np.average(marks[s], weights=weights[s]) for s in np.s_[k:, :])
            yield k, result, rest, final


def holds(result, rest):
    low, high = result.means["remaining_mean_90"]
    return low - 1e-6 <= rest <= high + 1e-6
