"""`collegium demo`"""

from pathlib import Path
from typing import Any

from collegium.cli.progress import showing_progress
from collegium.errors import OutputError

MADE_UP = "All of the data in this demo is made up."


def demo(*, out: Path = Path("collegium-demo")) -> None:
    """Analyse the bundled made-up examples and write linked HTML reports.

    Parameters
    ----------
    out
        The folder for the reports: collegium-demo by default.
    """
    from collegium import admissions, decisions, ensembles, examples, grades, league, preferences
    from collegium.report import pages
    from collegium.report.blocks import Block, Link
    from collegium.report.files import check_output, write_whole

    try:
        out.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise OutputError(f"Cannot make the folder {out}: {error.strerror}.") from None
    index = check_output(out / "index.html")
    lists, courses = examples.path("applicants.csv"), examples.path("courses.csv")
    with showing_progress() as show:
        common: dict[str, Any] = {"choices": "pref*", "items": courses, "progress": show}
        families = preferences.cluster(lists, describe=["sex", "score"], **common)
        choices = preferences.learn(lists, using=["sex", "score"], item_using="field", **common)
        shuffled = ensembles.lists(lists, **common)
    colleges = league.rank(
        examples.path("colleges.csv"),
        name="college",
        level={"first": 5, "upper": 3, "lower": 2, "third": 1},
        year="year",
        adjust="entry_points",
    )
    forecast = grades.forecast(
        examples.path("papers.csv"),
        scheme=examples.path("degree.toml"),
        take=["Markets", "Money", "Trade", "Ethics", "Logic", "Mind", "Elections", "Justice"],
        mark={"Markets": 72, "Ethics": 68},
    )
    judged: dict[str, Any] = {"winner": "better", "loser": "worse", "judge": "judge"}
    essays = preferences.rank(examples.path("judgements.csv"), **judged)
    placing: dict[str, Any] = {"choices": "pref*", "items": courses, "seats": "seats"}
    match = admissions.match(lists, score="score", describe="sex", **placing)
    projects = admissions.allocate(
        examples.path("bids.csv"),
        choices="choice*",
        id="student",
        items=examples.path("projects.csv"),
        seats="seats",
        group="supervisor",
        group_seats="supervisor_seats",
    )
    cutoffs = admissions.cutoffs(
        examples.path("cutoffs.csv"),
        item="course",
        year="year",
        cutoff="cutoff",
        seats="seats",
        group="university",
        open="all",
    )
    chances = admissions.chances(cutoffs, ["AU01", "BU01", "AU07"], score=672)
    answers = {
        "league.html": ("Which institutions really differ?", colleges),
        "preferences.html": ("What do applicants want?", families),
        "demand.html": ("What if a course closes?", preferences.demand(choices, close="AU01")),
        "ranking.html": ("Which essay is best?", essays),
        "match.html": ("Who gets in?", match),
        "allocation.html": ("Who gets which project?", projects),
        "cutoffs.html": ("Where will next year's cut-offs be?", cutoffs),
        "chances.html": ("What are my chances?", chances),
        "grades.html": ("What degree class will I get?", forecast),
        "decisions.html": ("What should I do?", decisions.solve(examples.path("tutoring.toml"))),
        "ensembles.html": ("Is this pattern more than chance?", shuffled),
    }

    back = {"More examples": [Link("Back to all examples", index.name)]}
    contents: dict[str, list[Block]] = {}
    for file, (question, result) in answers.items():
        findings, sections = [*result.findings, MADE_UP], {**result.sections(), **back}
        page = pages.page(result.title, findings, sections, result.remarks)
        write_whole(check_output(out / file), page.encode())
        contents[question] = [result.findings[0], Link(result.title, file)]
    write_whole(index, pages.page("Collegium by example", [MADE_UP], contents).encode())
    print(f"Open {index} in a browser. {MADE_UP}")
