"""Write the bundled examples, which are all made up: python scripts/make_examples.py"""

from pathlib import Path

import numpy as np
import pandas as pd

from collegium import grades

FOLDER = Path(__file__).parents[1] / "src" / "collegium" / "examples"

UNIVERSITIES = {  # name: city, standing
    "Aldermoor University": ("Aldermoor", 40),
    "Aldermoor Polytechnic": ("Aldermoor", -20),
    "Brackenford University": ("Brackenford", 10),
    "Corvale University": ("Corvale", -10),
}
SUBJECTS = {  # name: field, standing
    "Medicine": ("Health", 120),
    "Pharmacy": ("Health", 50),
    "Nursing": ("Health", 0),
    "Computing": ("Engineering", 60),
    "Civil Engineering": ("Engineering", 30),
    "Electronics": ("Engineering", 10),
    "Law": ("Society", 80),
    "Economics": ("Society", 40),
    "History": ("Society", -10),
    "Music": ("Arts", -20),
}
KINDS = [  # applicants, field, city, share of women, mean score
    (420, "Health", None, 0.68, 650),
    (360, "Engineering", None, 0.24, 620),
    (300, "Society", "Aldermoor", 0.55, 600),
    (220, None, "Brackenford", 0.5, 560),
    (180, None, "Corvale", 0.5, 540),
    (20, "Arts", None, 0.5, 560),
]


def applications(rng):
    courses = pd.DataFrame(
        {
            "course": f"{university.split()[0][0]}{university.split()[1][0]}{number:02}",
            "name": subject,
            "university": university,
            "city": city,
            "field": field,
            "cutoff": 540 + standing + demand + rng.integers(-12, 13),
        }
        for university, (city, standing) in UNIVERSITIES.items()
        for number, (subject, (field, demand)) in enumerate(SUBJECTS.items(), 1)
    )
    rows = []
    for count, field, city, women, score in KINDS:
        match = (courses["field"] == field).astype(int) + (courses["city"] == city)
        appeal = (400 * match + courses["cutoff"] + rng.normal(0, 35, len(courses))).to_numpy()
        for _ in range(count):
            left, chosen = list(courses["course"].iloc[np.argsort(-appeal)]), []
            for rank in range(rng.integers(3, 5 if count < 50 else 7)):
                theta = (0.6 if count > 50 else 1.2) - 0.04 * rank
                chosen.append(left.pop(min(rng.geometric(-np.expm1(-theta)), len(left)) - 1))
            person = {"sex": "F" if rng.random() < women else "M", "score": rng.normal(score, 45)}
            rows.append(person | {f"pref{j}": code for j, code in enumerate(chosen, 1)})
    applicants = pd.DataFrame(rows).sample(frac=1, random_state=rng).astype({"score": int})
    applicants.insert(0, "applicant", [f"A{k:04}" for k in range(1, len(rows) + 1)])
    courses["seats"] = 5 * rng.integers(3, 11, len(courses))
    return {"courses.csv": courses, "applicants.csv": applicants}


def degrees(rng):
    """Degree classes at 24 colleges over four years."""
    names = [
        f"{first}{last} College"
        for first in ("Ash", "Birch", "Elder", "Fern", "Hazel", "Rowan")
        for last in ("combe", "gate", "mere", "wick")
    ]
    entry, size = rng.normal(0, 1, len(names)), rng.integers(25, 150, len(names))
    added, rows = rng.normal(0, 0.25, len(names)), []
    for year in range(2023, 2027):
        added = 0.95 * added + rng.normal(0, 0.08, len(names))
        value = 0.25 * entry + added + rng.normal(0, 0.05)
        under = 1 / (1 + np.exp(value[:, None] - np.array([-4, -2.2, 0.7])))
        counts = rng.multinomial(rng.poisson(size), np.diff(under, prepend=0, append=1))
        table = pd.DataFrame(counts[:, ::-1], columns=["first", "upper", "lower", "third"])
        points = (170 + 8 * entry + rng.normal(0, 1.5, len(names))).round(1)
        columns = pd.DataFrame({"college": names, "year": year, "entry_points": points})
        rows.append(columns.join(table).assign(finalists=counts.sum(axis=1)))
    return {"colleges.csv": pd.concat(rows)}


def online_courses(rng):
    topics = ["Statistics", "Poetry", "Python", "Ethics", "Genetics", "Accounting", "Spanish"]
    names = [f"{topic} {level}" for topic in topics for level in ("I", "II")]
    enrolled = np.exp(rng.uniform(4, 10, len(names))).astype(int)
    took_part = rng.binomial(enrolled, rng.beta(12, 10, len(names)))
    finished = rng.binomial(took_part, rng.beta(6, 34, len(names)))
    columns = {"course": names, "enrolled": enrolled, "took_part": took_part, "finished": finished}
    return {"online_courses.csv": pd.DataFrame(columns)}


def exam_results(rng):
    """Counts in mark bands for 18 papers over five years."""
    titles = {
        "Economics": ["Markets", "Money", "Trade", "Econometrics", "Growth", "Games"],
        "Philosophy": ["Ethics", "Logic", "Mind", "Knowledge", "Art", "Language"],
        "Politics": ["Elections", "Justice", "States", "Diplomacy", "Parties", "Cities"],
    }
    rows = []
    for (subject, papers), spread in zip(titles.items(), (7.5, 5.5, 4.5), strict=True):
        for paper, size in zip(papers, (140, 110, 70, 40, 15, 3), strict=True):
            mean, sd = rng.normal(65.5, 1.3), spread * rng.lognormal(0, 0.15)
            for year in range(2022, 2027):
                level = mean + 0.2 * (year - 2024) + rng.normal(0, 0.5)
                marks = rng.normal(level, sd, 1 + rng.poisson(size)).round()
                counts = np.histogram(marks, [0, 40, 50, 60, 70, 101])[0][::-1]
                rows.append([paper, subject, year, len(marks), *counts])
    columns = ["paper", "subject", "year", "candidates", "70+", "60-69", "50-59", "40-49", "<40"]
    return {"exam_results.csv": pd.DataFrame(rows, columns=columns)}


def finalists(rng):
    """Marks of 120 students in eight papers."""
    papers = ["Markets", "Money", "Trade", "Ethics", "Logic", "Mind", "Elections", "Justice"]
    scores = 0.55 * rng.normal(size=(120, 1)) + 0.835 * rng.normal(size=(120, 8))
    marks = pd.DataFrame((65.5 + 6 * scores).round().astype(int), columns=papers)
    marks.insert(0, "student", [f"S{k:03}" for k in range(1, 121)])
    return {"finalists.csv": marks}


def cutoffs(rng):
    """Six years of the courses' cut-offs, and the next one's
    seats. One course is new."""
    courses, rows = applications(np.random.default_rng(1))["courses.csv"], []
    shifts = rng.normal(0, 4, 6) + rng.normal(0, 3, (len(UNIVERSITIES), 6))
    for course in courses.itertuples():
        steps = shifts[list(UNIVERSITIES).index(course.university)] + 7 * rng.standard_t(5, 6)
        seats = np.append(course.seats + rng.choice([-5, 0, 0, 0, 5], 6), course.seats)
        levels = course.cutoff + steps.cumsum() - steps.sum() - 25 * np.log(seats[:6] / seats[6])
        written = [f"{x:.0f}" + "*" * (rng.random() < 0.05) if x > 525 else "all" for x in levels]
        for year, own, cutoff in zip(range(2021, 2028), seats, [*written, ""], strict=True):
            if course.course != "CU04" or year == 2027:
                rows.append([course.course, course.name, course.university, year, own, cutoff])
    columns = ["course", "name", "university", "year", "seats", "cutoff"]
    return {"cutoffs.csv": pd.DataFrame(rows, columns=columns)}


def bids(rng):
    """Thirty students each rank four of eighteen projects, whose supervisors have limits."""
    topics = ["Bees", "Bridges", "Ciphers", "Comets", "Dialects", "Glaciers", "Lichens", "Mazes"]
    topics += ["Mosaics", "Queues", "Reefs", "Rivers", "Robots", "Tides", "Voting", "Whales"]
    topics += ["Windmills", "Yeasts"]
    projects = pd.DataFrame({"project": topics, "seats": rng.integers(1, 4, 18)})
    projects["supervisor"] = [f"Supervisor {'ABCDEF'[k % 6]}" for k in range(18)]
    projects["supervisor_seats"] = np.tile([4, 5, 6, 5, 6, 5], 3)
    appeal = rng.normal(size=18) + rng.gumbel(size=(30, 18))
    lists = pd.DataFrame(np.array(topics)[np.argsort(-appeal)[:, :4]], columns=range(1, 5))
    lists = lists.add_prefix("choice")
    lists.insert(0, "student", [f"S{k:02}" for k in range(1, 31)])
    return {"projects.csv": projects, "bids.csv": lists}


def judgements(rng):
    """Eight judges compare thirty essays in pairs. The last one chooses at random."""
    quality, rows = rng.normal(0, 1.8, 30), []
    for judge in range(1, 9):
        for _ in range(50):
            pair = rng.choice(30, 2, replace=False)
            seen = quality[pair] * (judge < 8) + rng.gumbel(size=2)
            rows.append([f"J{judge}", *(f"Essay {k + 1}" for k in pair[np.argsort(-seen)])])
    return {"judgements.csv": pd.DataFrame(rows, columns=["judge", "better", "worse"])}


if __name__ == "__main__":
    tables = {}
    for make in (
        applications,
        degrees,
        online_courses,
        exam_results,
        finalists,
        cutoffs,
        bids,
        judgements,
    ):
        tables |= make(np.random.default_rng(1))
    for name, table in tables.items():
        table.to_csv(FOLDER / name, index=False)
    fitted = grades.fit(tables["exam_results.csv"], paper="paper", subject="subject", year="year")
    fitted.save(FOLDER / "papers.csv")
