"""Run the manual's examples, in order, as from a checkout."""

import re
import shlex
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]


@pytest.mark.parametrize(
    "page", ["decisions.md", "grades.md", "league.md", "predictions.md", "preferences.md"]
)
def test_examples_run(page, run, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    blocks = re.findall(r"(?s)```(sh|python)\n(.*?)```", (ROOT / "docs" / page).read_text("utf-8"))
    assert blocks
    for language, code in blocks:
        if language == "python":
            exec(code, {})
            continue
        for line in code.replace("\\\n", "").splitlines():
            words = [ROOT / word if word.startswith("src/") else word for word in shlex.split(line)]
            status, _, error = run(*words[1:])
            assert status == 0, error


def test_ci_runs_the_test_command_of_the_readme():
    (command,) = re.findall(r".*pytest.*", (ROOT / "README.md").read_text("utf-8"))
    assert command in (ROOT / ".ci/run").read_text("utf-8")
