"""Every feature through Python, the command line and the web app, on fresh random inputs.

python -m benchmarks.everything [start] [small] [usual] [large]

Each time is from a file to its HTML report. Python's is the second call in a new process, the
command's includes start-up, and the web app's includes the upload. The baseline is pandas reading
the same file, from a cold start. The other benchmarks set each method beside its peer.
Jobs of over 20 s run only as commands. Set ONLY to a pattern to run only those commands.
"""

import os
import pickle
import re
import shlex
import shutil
import sys
import tempfile
import threading
import time
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
import psutil
from playwright.sync_api import sync_playwright

from benchmarks.common import collegium, run_parts, timed
from collegium import examples, words
from tests.admissions.common import simulated_history
from tests.preferences.judging import PAIRS, judged_pairs
from tests.web.common import serving

SIZES = {  # lists, institutions, papers, nodes, genes
    "small": (1_400, 200, 50, 10, 10),
    "usual": (140_000, 20_000, 500, 100, 30),
    "large": (1_400_000, 200_000, 5_000, 1_000, 100),
}
IN_PYTHON = """
import importlib, pickle, sys, time
package, name, arguments, options, report = pickle.load(open(sys.argv[1], "rb"))
function = getattr(importlib.import_module(f"collegium.{package}"), name)
for _ in range(2):
    start = time.perf_counter()
    function(*arguments, **options).save(report)
    if (seconds := time.perf_counter() - start) > 10:
        break
print(seconds)
"""
IN_PANDAS = "import pandas, sys; pandas.read_csv(sys.argv[1])"
DRAWN = (
    "() => [...document.querySelectorAll('.chart')].every((one) => one.querySelector('svg, "
    "canvas'))"
)


class Job(NamedTuple):
    command: str
    function: str
    arguments: list
    options: dict
    page: str | None = None  # of the workbench


def write_lists(folder, count, rng):
    """Each of 60 kinds of applicant lists up to eight of 300 courses near its place in a ring."""
    kind, steps = rng.integers(60, size=count), rng.geometric(0.3, (count, 8)).cumsum(axis=1)
    frame = (
        pd.DataFrame((5 * kind[:, None] + steps - 1) % 300 + 1).add_prefix("pref").astype("Int64")
    )
    frame = frame.mask(np.arange(8) >= rng.integers(2, 9, (count, 1)))
    frame.assign(score=(400 + 4 * kind + rng.normal(0, 50, count)).round()).to_csv(
        folder / "lists.csv", index=False
    )
    courses = pd.DataFrame({"course": range(1, 301), "field": [f"F{k // 30}" for k in range(300)]})
    courses.to_csv(folder / "courses.csv", index=False)
    courses.assign(seats=count // 350).to_csv(folder / "seats.csv", index=False)
    frame[: count // 100 + 100].to_csv(folder / "bids.csv", index=False)
    courses.assign(seats=count // 30_000 + 1).to_csv(folder / "projects.csv", index=False)
    history = simulated_history(rng, max(count // 140, 300), 8)
    history.assign(course=history.index // 8 + 1).to_csv(folder / "history.csv", index=False)


def write_results(folder, institutions, papers, rng):
    size = rng.integers(10, 400, institutions)
    passed = rng.binomial(size, rng.beta(12, 6, institutions))
    judged_pairs(rng, rng.normal(0, 1.5, institutions // 10)).to_csv(
        folder / "pairs.csv", index=False
    )
    names = [f"School {k}" for k in range(institutions)]
    pd.DataFrame({"school": names, "passed": passed, "size": size}).to_csv(
        folder / "schools.csv", index=False
    )
    moments = rng.uniform([60, 4], [69, 10], (papers, 2))
    moments[:8] = 65, 7  # those taken, so that the calibration has an answer
    rows = [
        (
            f"P{k}",
            f"S{k % 12}",
            year,
            *np.histogram(rng.normal(mean, sd, 60), [-99, 40, 50, 60, 70, 199])[0],
        )
        for k, (mean, sd) in enumerate(moments)
        for year in range(2021, 2026)
    ]
    columns = ["paper", "subject", "year", "<40", "40-49", "50-59", "60-69", "70+"]
    pd.DataFrame(rows, columns=columns).to_csv(folder / "bands.csv", index=False)
    pd.DataFrame(rng.integers(45, 85, (institutions, 8))).add_prefix("P").to_csv(
        folder / "marks.csv", index=False
    )


def write_models(folder, nodes, genes, rng):
    lines = []
    for k in range(nodes):
        given = [f"N{j}" for j in range(max(k - 2, 0), k)]
        table = rng.dirichlet(np.ones(3), [3] * len(given)).tolist()
        lines.append(f'[chance.N{k}]\nstates = ["a", "b", "c"]\ngiven = {given}\ntable = {table}')
    (folder / "network.toml").write_text("\n".join(lines))
    lines.append('[decision.D]\nstates = ["go", "stay"]\ngiven = ["N0"]')
    lines.append('[utility.U]\ngiven = ["N3", "D"]\ntable = [[3, 1], [0, 2], [1, 1]]')
    (folder / "diagram.toml").write_text("\n".join(lines))
    rules = (
        f"G{k}, G{a} & G{b} | G{c}"
        for k, (a, b, c) in enumerate(rng.integers(genes, size=(genes, 3)))
    )
    (folder / "genes.bnet").write_text("\n".join(rules))
    states = pd.DataFrame([[0] * genes, [1] * genes]).add_prefix("G")
    states.to_csv(folder / "states.csv", index=False)


def jobs(folder):
    lists, fit, learned = (folder / name for name in ("lists.csv", "clusters.fit", "choices.fit"))
    layout, items = {"choices": ["pref*"]}, {"items": folder / "courses.csv"}
    degree = {"scheme": "oxford-ppe", "take": [f"P{k}" for k in range(8)]}
    counts = {"name": ["school"], "successes": ["passed"], "total": "size"}
    bands, papers = (
        {"paper": ["paper"], "subject": "subject", "year": "year"},
        [folder / "papers.csv"],
    )
    placing = layout | {"items": folder / "seats.csv", "seats": "seats"}
    history = {"item": "course", "year": "year", "cutoff": "cutoff", "open": "all"}
    cutoffs = folder / "cutoffs.fit"
    return [
        Job("league", "league.rank", [folder / "schools.csv"], counts, "league"),
        Job("admissions match", "admissions.match", [lists], placing | {"score": "score"}),
        Job(
            "admissions allocate",
            "admissions.allocate",
            [folder / "bids.csv"],
            placing | {"items": folder / "projects.csv"},
        ),
        Job(
            "admissions cutoffs",
            "admissions.cutoffs",
            [folder / "history.csv"],
            history | {"save": cutoffs},
        ),
        Job(
            "admissions chances",
            "admissions.chances",
            [cutoffs],
            layout | {"lists": lists, "score": "score"},
        ),
        Job("grades fit", "grades.fit", [folder / "bands.csv"], bands, "papers"),
        Job("grades calibrate", "grades.calibrate", papers, degree | {"rate": 0.23}),
        Job("grades forecast", "grades.forecast", papers, degree | {"correlation": 0.3}),
        Job(
            "grades choose",
            "grades.choose",
            papers,
            degree | {"correlation": 0.3, "take": degree["take"][:4]},
        ),
        Job("grades classify", "grades.classify", [folder / "marks.csv"], {"scheme": "oxford-ppe"}),
        Job(
            "infer", "decisions.infer", [folder / "network.toml"], {"given": ["N5=a"]}, "decisions"
        ),
        Job("decide", "decisions.solve", [folder / "diagram.toml"], {}, "decisions"),
        Job(
            "ensemble genes",
            "ensembles.genes",
            [folder / "genes.bnet"],
            {"steady_states": folder / "states.csv"},
        ),
        Job("ensemble lists", "ensembles.lists", [lists], layout | items, "chance"),
        Job(
            "preferences learn",
            "preferences.learn",
            [lists],
            layout | items | {"using": ["score"], "save": learned},
        ),
        Job("preferences demand", "preferences.demand", [learned, lists], {"close": ["7"]}),
        Job("preferences suggest", "preferences.suggest", [learned, "7"], {}),
        Job("preferences score", "preferences.score", [learned, lists], layout),
        Job("preferences simulate", "preferences.simulate", [learned], {}),
        Job(
            "preferences cluster",
            "preferences.cluster",
            [lists],
            layout | items | {"save": fit},
            "families",
        ),
        Job("preferences rank", "preferences.rank", [folder / "pairs.csv"], PAIRS),
        Job("preferences assign", "preferences.assign", [fit, lists], layout),
    ]


def in_python(job, folder):
    (folder / "job").write_bytes(
        pickle.dumps((*job.function.split("."), job.arguments, job.options, folder / "r.html"))
    )
    return f"{float(timed(sys.executable, '-c', IN_PYTHON, folder / 'job').output):.2f} s"


def on_the_web(job, site):
    options = {name: value for name, value in job.options.items() if not isinstance(value, Path)}
    files = {name: value for name, value in job.options.items() if name == "items"}
    peak, done, start = [0], threading.Event(), time.perf_counter()

    def watch():
        while not done.wait(0.1):
            peak.extend(
                one.memory_info().rss
                for one in psutil.Process(site.process.pid).children(True)
                if one.is_running()
            )

    threading.Thread(target=watch, daemon=True).start()
    address, state = site.finish(job.page, job.arguments[0], options, until="files", **files)
    seconds = time.perf_counter() - start
    done.set()
    site.client.delete(address)
    return state.get("error") or f"{seconds:.1f} s, {max(peak) / 2**20:.0f} MB"


def everything(size):
    lists, institutions, papers, nodes, genes = SIZES[size]
    rng = np.random.default_rng()
    with tempfile.TemporaryDirectory() as name, serving() as site, sync_playwright() as playwright:
        folder, report = Path(name), Path(name, "report.html")
        quiet = ["--disable-background-networking", "--disable-component-update", "--disable-sync"]
        page = playwright.chromium.launch(
            executable_path=shutil.which("chromium"), args=quiet
        ).new_page()
        write_lists(folder, lists, rng)
        write_results(folder, institutions, papers, rng)
        write_models(folder, nodes, genes, rng)
        for job in (
            job for job in jobs(folder) if re.search(os.environ.get("ONLY", ""), job.command)
        ):
            flags = shlex.split(words.flags(job.options)) + [f"--out={folder}/papers.csv"] * (
                job.page == "papers"
            )
            command = collegium(*job.command.split(), *job.arguments, *flags, "--out", report)
            start = time.perf_counter()
            page.goto(report.as_uri(), timeout=300_000)
            page.wait_for_function(DRAWN)
            found = [
                f"command {command}",
                f"report {report.stat().st_size / 1e6:.1f} MB, opens in "
                f"{time.perf_counter() - start:.1f} s",
            ]
            page.goto("about:blank")
            if command.seconds < 20:
                found.append(f"Python {in_python(job, folder)}")
                if job.page:
                    found.append(f"web {on_the_web(job, site)}")
            for table in [one for one in job.arguments if str(one).endswith(".csv")]:
                baseline = timed(sys.executable, "-c", IN_PANDAS, table)
                found.append(f"pandas {baseline.seconds:.1f} s")
            print(f"{job.command}: {'; '.join(found)}", flush=True)


def start():
    """Start-up, and the first run after installing, which compiles and bundles."""
    print("--help:", collegium("--help"))
    lists = [examples.path("applicants.csv"), "--choices=pref*"]
    for command in ("preferences cluster", "preferences learn", "ensemble lists"):
        with tempfile.TemporaryDirectory() as folder:
            os.environ |= {"NUMBA_CACHE_DIR": folder, "XDG_CACHE_HOME": folder}
            first, second = (
                collegium(*command.split(), *lists, f"--out={folder}/r.html") for _ in range(2)
            )
        print(f"{command}: first {first}; then {second}", flush=True)
    del os.environ["NUMBA_CACHE_DIR"], os.environ["XDG_CACHE_HOME"]


def small():
    everything("small")


def usual():
    everything("usual")


def large():
    everything("large")


if __name__ == "__main__":
    run_parts(start, small, usual, large)
