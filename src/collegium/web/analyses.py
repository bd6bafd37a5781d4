"""What the workbench offers: each form, and the public function that it calls."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from collegium import decisions, ensembles, grades, league, preferences
from collegium.decisions.options import InferOptions, SolveOptions
from collegium.ensembles.options import ListsOptions
from collegium.errors import blaming
from collegium.grades.options import FitOptions
from collegium.grades.read.scheme import BUNDLED
from collegium.inputs.files import File
from collegium.inputs.lists import read_lists_and_items
from collegium.inputs.options import ListOptions
from collegium.league.options import RankOptions
from collegium.options import INPUT, Option, Options
from collegium.preferences.options import ClusterOptions, DemandOptions, LearnOptions
from collegium.report import formats
from collegium.runs.options import Progress
from collegium.web import guesses, previews
from collegium.web.forms import Analysis, Outcome, Values, command

TABLE = "A CSV file or a workbook (xlsx, xls or ods)"
LAYOUTS = {
    "choices": "A column for each choice",
    "ranks": "A column for each item, holding its rank",
    "rows": "A row for each choice",
}


def _league(source: File, options: Values, progress: Progress) -> Outcome:
    progress("Ranking", 0, 0)
    return Outcome(
        league.rank(source, **{"name": (), **options}), command(RankOptions, source, options)
    )


def _families(source: File, options: Values, progress: Progress) -> Outcome:
    result = preferences.cluster(source, progress=progress, **options)
    extras = {"saved.fit": result.fit_bytes}
    if result.assignments:
        extras["each-list.csv"] = partial(formats.as_csv, result.assignments)
    return Outcome(result, command(ClusterOptions, source, options), extras)


def _demand(source: File, options: Values, progress: Progress) -> Outcome:
    asked = _own(DemandOptions, options, ListOptions.declared())
    options = _own(LearnOptions, options)
    if "close" in asked:  # a mistyped course should not wait for the fit
        data = read_lists_and_items(source, LearnOptions(source, **options))
        for text in asked["close"]:
            data.items.require(text, "close")
    fit = preferences.learn(source, progress=progress, **options)
    progress("Forecasting", 0, 0)
    result = preferences.demand(fit, **asked)
    learning = command(LearnOptions, source, options, "--save saved.fit")
    forecasting = command(DemandOptions, File("saved.fit", b""), asked)
    result = replace(result, notes=(*fit.remarks, *result.notes, *fit.answer[2:]))
    return Outcome(result, f"{learning} && {forecasting}", {"saved.fit": fit.fit_bytes})


def _chance(source: File, options: Values, progress: Progress) -> Outcome:
    result = ensembles.lists(source, progress=progress, **options)
    return Outcome(result, command(ListsOptions, source, options))


def _papers(source: File, options: Values, progress: Progress) -> Outcome:
    progress("Fitting papers", 0, 0)
    if "rules" in options:
        options["scheme"] = options.pop("rules")
    with blaming(None, scheme="rules"):
        scheme = grades.load_scheme(options.get("scheme", "oxford-ppe"))
    result = grades.fit(source, **options)
    typed = command(FitOptions, source, options, "--out fitted-papers.csv --out report.html")
    return Outcome(result, typed, kept=(result.table, scheme, result.correlations))


def _decision(source: File, options: Values, progress: Progress) -> Outcome:
    progress("Solving", 0, 0)
    model = decisions.load(source)
    if previews.is_diagram(model):
        options = _own(SolveOptions, options)
        return Outcome(decisions.solve(model, **options), command(SolveOptions, source, options))
    options = _own(InferOptions, options)
    return Outcome(decisions.infer(model, **options), command(InferOptions, source, options))


def _own(verb: type[Options], values: Values, less: Sequence[Option] = ()) -> Values:
    """Those that are this verb's, on a form with two."""
    names = {one.name for one in verb.declared()} - {one.name for one in less}
    return {name: value for name, value in values.items() if name in names}


LEAGUE = Analysis(
    "League table",
    "Which institutions really differ?",
    "Rank schools, colleges or courses, with an interval for each rank.",
    f"{TABLE} of results",
    "Rank them",
    {"source": "colleges.csv"},
    partial(previews.of_table, guesses.league),
    _league,
    [RankOptions],
    {
        "counts": "Counts out of a total",
        "rate": "A rate and a total",
        "levels": "Counts in classes or levels",
        "students": "A row for each student",
        "estimates": "Estimates with standard errors",
        "limits": "Estimates with confidence limits",
        "means": "Mean scores and numbers of students",
        "composite": "Indicators to weigh together",
    },
    "The results are",
)
FAMILIES = Analysis(
    "Families",
    "What do applicants want?",
    "Find the kinds of applicant in ranked lists of courses.",
    f"{TABLE} of ranked choices, or a PrefLib file",
    "Find the families",
    {"source": "applicants.csv", "items": "courses.csv"},
    previews.of_lists,
    _families,
    [ClusterOptions],
    LAYOUTS,
    "The lists have",
)
DEMAND = Analysis(
    "Demand",
    "How many will apply, and where would they go?",
    "Forecast each course's demand and rivals, and what happens if one closes.",
    FAMILIES.upload,
    "Forecast demand",
    FAMILIES.example,
    previews.of_lists,
    _demand,
    [LearnOptions, DemandOptions],
    LAYOUTS,
    FAMILIES.layout_label,
)
CHANCE = Analysis(
    "More than chance?",
    "Is this pattern more than chance?",
    "Test whether lists keep to one field, city or university more than shuffled lists do.",
    FAMILIES.upload,
    "Test them",
    FAMILIES.example,
    previews.of_lists,
    _chance,
    [ListsOptions],
    LAYOUTS,
    FAMILIES.layout_label,
)
PAPERS = Analysis(
    "Fit papers",
    "What are each paper's marks like?",
    "Fit papers to past results, and then open them in the degree calculator.",
    f"{TABLE} of past results",
    "Fit the papers",
    {"source": "exam_results.csv", "rules": "degree.toml"},
    partial(previews.of_table, guesses.papers),
    _papers,
    [FitOptions],
    {
        "bands": "Counts in bands, such as 60-69",
        "moments": "Means and standard deviations",
        "rows": "A row for each mark",
        "columns": "A row for each student",
    },
    "The results are",
    [
        Option(
            "choice",
            "The degree's rules",
            "For the scale of marks, and for the calculator.",
            None,
            name="scheme",
            group=INPUT,
            needed=True,
            menu={name: grades.load_scheme(name).name for name in BUNDLED},
        ),
        Option(
            "file",
            "Or your own rules",
            "A scheme in TOML, in place of the menu's.",
            None,
            name="rules",
            group=INPUT,
        ),
    ],
)
DECISION = Analysis(
    "Decisions",
    "What should I do?",
    "Find the best strategy in an influence diagram, or the probabilities in a network.",
    "A model in TOML, BIF, XMLBIF, XDSL or UAI",
    "Solve it",
    {"source": "tutoring.toml"},
    previews.of_model,
    _decision,
    [SolveOptions, InferOptions],
    {"diagram": "An influence diagram", "network": "A network"},
)
ANALYSES = {
    "league": LEAGUE,
    "families": FAMILIES,
    "demand": DEMAND,
    "chance": CHANCE,
    "papers": PAPERS,
    "decisions": DECISION,
}
