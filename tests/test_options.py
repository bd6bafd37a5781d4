"""An option is declared once, and is the same in Python, on the command line and on the web."""

import ast
import doctest
import importlib
import inspect
import re
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import collegium
from collegium import (
    CollegiumError,
    InputError,
    cli,
    decisions,
    ensembles,
    examples,
    grades,
    league,
    preferences,
)
from collegium.cli.options import OutputOptions
from collegium.report.formats import WRITERS
from collegium.verbs import function_of
from collegium.web.analyses import ANALYSES
from collegium.web.options import ServeOptions
from scripts import make_reference

VERBS = [declared for question in cli.QUESTIONS for declared in cli.verbs(question)]
PACKAGES = [importlib.import_module(f"collegium.{question}") for question in cli.QUESTIONS]
PUBLIC = [getattr(package, name) for package in PACKAGES for name in package.__all__]
FUNCTIONS = [one for one in PUBLIC if inspect.isfunction(one)]
ON_THIS_MACHINE = {"workers", "scheduler", "save", "assignments", "resume", "progress"}
each_verb = pytest.mark.parametrize("declared", VERBS, ids=lambda declared: declared.command)

COURSES, LISTS = examples.path("online_courses.csv"), examples.path("applicants.csv")
COUNTS = {"name": "course", "successes": "finished", "total": "took_part"}
FITS = Path(__file__).parent / "preferences" / "api"


@each_verb
def test_each_keyword_is_a_flag_with_help_and_has_its_place_in_the_docstring(declared, run):
    function = function_of(declared)
    keywords = set(inspect.signature(function).parameters)
    assert keywords == set(re.findall(r"(?m)^(\w+) : ", function.__doc__))
    parsed = (
        cli.application().parse_commands(declared.command)[1][-1].assemble_argument_collection()
    )
    by_keyword = {one.field_info.name: one for one in parsed}
    assert set(by_keyword) == keywords - {"progress"} | {"out", "json"}
    shown = run(*declared.command.split(), "--help")[1]
    for keyword, one in by_keyword.items():
        flag = {"target": "--class", "for_year": "--for"}.get(
            keyword, "--" + keyword.replace("_", "-")
        )
        assert one.name in (flag, keyword.upper())
        assert one.name in shown and one.parameter.help


@pytest.mark.parametrize("page", ANALYSES)
def test_a_form_offers_each_keyword_that_is_not_about_the_users_own_machine(page):
    analysis, keywords = ANALYSES[page], set()
    for declared in analysis.verbs:
        keywords |= set(list(inspect.signature(function_of(declared)).parameters)[1:])
    fields = analysis.form()["fields"]
    idle = {"seed"} if page == "league" else set()
    assert {one["name"] for one in fields} - {"rules"} == keywords - ON_THIS_MACHINE - idle
    assert len({one["label"] for one in fields}) == len(fields)
    assert {layout for one in fields for layout in one["layouts"]} <= set(analysis.layouts)


def test_the_reference_is_that_of_the_declarations():
    assert make_reference.PAGE.read_text("utf-8") == make_reference.reference()
    assert OutputOptions.declared()[0].endings == tuple(WRITERS)


@pytest.mark.parametrize("function", FUNCTIONS, ids=lambda function: function.__name__)
def test_each_public_function_documents_its_parameters_and_its_example_runs(
    function, tmp_path, monkeypatch
):
    monkeypatch.chdir(tmp_path)
    text = inspect.getdoc(function)
    assert set(re.findall(r"(?m)^(\w+) : ", text)) == set(inspect.signature(function).parameters)
    example = doctest.DocTestParser().get_doctest(text, {}, function.__name__, None, 0)
    failed, tried = doctest.DocTestRunner().run(example)
    assert (failed, tried > 0) == (0, True)


def arguments(declared):
    """Enough for each verb to reach all of its readers."""
    degree = {"papers": examples.path("papers.csv"), "scheme": "oxford-ppe"}
    known = {
        "table": COURSES, "lists": LISTS, "results": examples.path("finalists.csv"),
        "marks": examples.path("finalists.csv"), "network": examples.path("circuit.bnet"),
        "model": "textbook" if "ensemble" in declared.command else examples.path("startup.toml"),
        "fit": FITS / f"version-1{'-learned' * ('assign' not in declared.command)}.fit",
        "items": examples.path("courses.csv"), "seats": "seats", "item": "course",
        "history": examples.path("cutoffs.csv"), "cutoff": "cutoff",
        "name": "course", "take": "Ethics", "rate": 0.2, **degree,
    }  # fmt: skip
    given = {one.name: known[one.name] for one in declared.declared() if one.required}
    fit = Path(__file__).parent / "admissions" / "stored" / "version-1.fit"
    more = {
        "league": COUNTS,
        "preferences learn": {"choices": "pref*"},
        "admissions cutoffs": {"year": "year"},
        "admissions chances": {"fit": fit, "score": "score"},
    }
    return given | more.get(declared.command, {})


@each_verb
def test_an_argument_of_the_wrong_type_raises_our_error_with_its_option(declared):
    if declared.command == "ensemble metabolic" and not find_spec("cobra"):
        pytest.skip("the `metabolic` extra is not installed")
    for one in declared.declared():
        for wrong in [object(), *[pd.DataFrame({"a": [1]})] * ("data frame" not in one.takes)]:
            with pytest.raises(
                InputError, match=f"Expected .* but got {type(wrong).__name__}"
            ) as refusal:
                function_of(declared)(**arguments(declared) | {one.name: wrong})
            assert refusal.value.option == one.name


@pytest.mark.parametrize(
    "call",
    [
        decisions.load,
        decisions.Model,
        decisions.Model.markov,
        ensembles.sample,
        grades.load_scheme,
        lambda frame: grades.limits(examples.path("papers.csv"), frame, "Ethics"),
        lambda frame: grades.usual_papers(examples.path("papers.csv"), "oxford-ppe", frame),
        lambda frame: league.rank(COURSES, **COUNTS).save(frame),
    ],
)
def test_the_other_public_names_refuse_a_data_frame(call):
    with pytest.raises(InputError, match="Expected"):
        call(pd.DataFrame({"a": [1]}))


def test_values_may_come_from_numpy_and_pandas():
    frame = pd.read_csv(COURSES).rename(columns={"took_part": 2026})
    loose = {"name": pd.Index(["course"]), "total": np.int64(2026), "top": np.float64(3)}
    result = league.rank(frame, **COUNTS | loose, lower_is_better=np.False_, where=None)
    pd.testing.assert_frame_equal(result.table, league.rank(COURSES, **COUNTS, top=3).table)
    for wrong in ({"top": 2.5}, {"top": True}, {"top": "3"}, {"sum_rows": "no"}):
        with pytest.raises(InputError, match="Expected"):
            league.rank(COURSES, **COUNTS, **wrong)


@pytest.mark.parametrize(
    ("function", "source", "options", "at_fault"),
    [
        (league.rank, COURSES, COUNTS | {"label": "nothing"}, "label"),
        (league.rank, COURSES, COUNTS | {"total": "*"}, "total"),
        (league.rank, COURSES, COUNTS | {"where": "nothing=1"}, "where"),
        (league.rank, COURSES, COUNTS | {"compare": ["Poetry I", "nobody"]}, "compare"),
        (league.rank, COURSES, COUNTS | {"top": 99}, "top"),
        (league.rank, COURSES, {"name": "course", "level": {"nothing": 1, "finished": 2}}, "level"),
        (league.rank, "absent.csv", COUNTS, "table"),
        (preferences.cluster, LISTS, {"choices": "pref*", "items": "absent.csv"}, "items"),
        (preferences.cluster, LISTS, {"items": COURSES, "items_sheet": "A"}, "items_sheet"),
        (preferences.cluster, LISTS, {"choices": "pref*", "describe": "nothing"}, "describe"),
        (preferences.learn, LISTS, {"choices": "pref*", "save": LISTS}, "save"),
        (preferences.learn, LISTS, {"choices": "pref*", "item_using": "nothing"}, "item_using"),
        (preferences.demand, FITS / "version-1-learned.fit", {"close": "nothing"}, "close"),
        (preferences.demand, FITS / "version-1.fit", {}, "fit"),
        (grades.fit, COURSES, {"scheme": "nothing"}, "scheme"),
        (
            grades.choose,
            examples.path("papers.csv"),
            {"scheme": examples.path("degree.toml"), "exclude": "nothing"},
            "exclude",
        ),
        (decisions.solve, examples.path("startup.toml"), {"given": "Survey=nothing"}, "given"),
        (decisions.solve, examples.path("startup.toml"), {"vary": "nothing"}, "vary"),
        (decisions.infer, examples.path("startup.toml"), {"query": "nothing"}, "query"),
    ],
)
def test_an_error_carries_the_option_at_fault(function, source, options, at_fault):
    with pytest.raises(CollegiumError) as refusal:
        function(source, **options)
    assert refusal.value.option == at_fault


def test_a_message_spells_an_option_as_its_reader_would_type_it(run):
    flags = [f"--{name}={column}" for name, column in COUNTS.items()]
    assert run("league", COURSES, *flags, "--top=99")[2].startswith("Error: --top must be between")
    with pytest.raises(InputError, match=r"^`top` must be between"):
        league.rank(COURSES, **COUNTS, top=99)
    marks = examples.path("finalists.csv")
    assert re.search(
        r"with --correlation 0\.\d+ --correlation-error", run("grades", "fit", marks)[1]
    )
    assert re.search(
        r"with `correlation=0\.\d+, correlation_error=", grades.fit(marks).findings[-1]
    )


def test_messages_mention_only_declared_options_and_spell_no_flag_themselves():
    names = {one.name for declared in (*VERBS, ServeOptions) for one in declared.declared()}
    source, mentioned = Path(collegium.__file__).parent, set()
    for path in source.rglob("*.py"):
        tree = ast.parse(path.read_text("utf-8"))
        docstrings = [node.value for node in ast.walk(tree) if isinstance(node, ast.Expr)]
        is_shared = path.parent.name not in ("cli", "web") and path.name != "options.py"
        for node in ast.walk(tree):
            match node:
                case ast.Call(
                    ast.Name("mention" | "misused" | "blaming"), [ast.Constant(str(name)), *_]
                ):
                    mentioned.add(name)
                case ast.Call(ast.Name("InputError" | "LimitError"), [_, ast.Constant(str(name))]):
                    mentioned.add(name)
                case ast.Constant(str(text)) if is_shared and node not in docstrings:
                    assert not re.search(r"(^|\s)--[a-z]", text), path
    assert "sum_rows" in mentioned and mentioned <= names | {"source"}


@pytest.mark.skipif(not find_spec("mypy"), reason="mypy is not installed")
def test_type_checkers_see_the_keywords(tmp_path):
    lines = [
        "from collegium import league",
        'league.rank("a.csv", name="x", top=3, where=["a=1"]).beats("a", "b")',
        'league.rank("a.csv", name="x", top="3")',
        'league.rank("a.csv", name="x", tops=3)',
        'league.rank("a.csv", name="x", model="flat")',
        'league.rank("a.csv")',
    ]
    (script := tmp_path / "script.py").write_text("\n".join(lines))
    found = subprocess.run(
        [sys.executable, "-m", "mypy", script],
        capture_output=True,
        text=True,
        cwd=Path(__file__).parents[1],
        check=False,
    ).stdout
    assert re.findall(r"script.py:(\d): error", found) == ["3", "4", "5", "6"]
