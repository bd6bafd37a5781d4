"""The match beside its peers, and forecasts of cut-offs against what happened.

python -m benchmarks.admissions [counts] [peer] [command] [allocation] [forecasts] [no_place]
    [simulated]
"""

import compileall
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.common import best_of, collegium, real, run_parts, timed
from collegium import admissions, words
from collegium.admissions.model.acceptance import deferred_acceptance
from collegium.admissions.model.market import Market
from collegium.arrays import scrambled
from tests.admissions.common import (
    CHILE,
    CHILE_HISTORY,
    TRUTHS,
    by_matching,
    matching_players,
    simulated_history,
)

LONG = {name: CHILE[name] for name in ("person", "rank", "item", "score")}


def chile(year, part):
    return real(f"admissions/chile_{year}_{part}.csv{'.gz' * (part == 'applications')}")


def options_for(year):
    reserved = {"reserved": "bea_seats=bea"} if year == 2016 else {}
    return {**CHILE, "items": chile(year, "courses"), **reserved}


def counts():
    for year in (2014, 2015, 2016):
        for side in ("applicants", "courses"):
            given = options_for(year) | {"ties": "admit", "offered": "offered", "proposing": side}
            result = admissions.match(chile(year, "applications"), **given)
            print(year, f"{side} propose: {result.placed:,} placed,", result.facts.offers)


def peer():
    """From arrays, or from `matching`'s players, to the matching. Ours includes sorting the
    queues, which theirs are given."""
    rows, courses = (pd.read_csv(chile(2015, part)) for part in ("applications", "courses"))
    rows = rows.dropna().sort_values(["applicant", "rank"])
    person, people = pd.factorize(rows["applicant"])
    course = pd.Index(courses["course"]).get_indexer(rows["course"])
    keys = (scrambled(np.arange(size, dtype=np.uint64)) for size in (len(people), len(courses)))
    columns = rows["rank"].to_numpy(), course, rows["score"].to_numpy(), courses["seats"].to_numpy()
    market = Market(person, *columns, *keys)
    (ours,) = best_of(5, lambda: deferred_acceptance(market, "lottery", False, 0))
    players, start = matching_players(market, 0), time.perf_counter()
    theirs = by_matching(*players, "resident")
    seconds = time.perf_counter() - start
    placed = np.append(course, -1)[deferred_acceptance(market, "lottery", False, 0)]
    print(f"{ours:.3f} s, matching {seconds:.0f} s: {seconds / ours:,.0f}×.", end=" ")
    print("The same result:", (placed == theirs).all())


def command():
    compileall.compile_dir(Path(admissions.__file__).parents[1], quiet=1)  # as installing does
    with tempfile.TemporaryDirectory() as folder:
        rows, courses = (pd.read_csv(chile(2016, part)) for part in ("applications", "courses"))
        rng, large = np.random.default_rng(0), Path(folder) / "large.csv.gz"
        # Each copy's scores are moved a little, or every seat would be a tie of ten.
        pd.concat(
            rows.assign(
                applicant=rows["applicant"] + k * 200_000,
                score=(rows["score"] + rng.integers(-40, 41, len(rows)) / 20).round(2),
            )
            for k in range(10)
        ).to_csv(large, index=False, compression={"method": "gzip", "compresslevel": 1})
        courses[["seats", "bea_seats"]] *= 10
        courses.to_csv(more := Path(folder) / "courses.csv", index=False)
        sizes = [(chile(2016, "applications"), chile(2016, "courses"), 15), (large, more, 2)]
        for file, items, repeats in sizes:
            flags = words.flags(options_for(2016) | {"items": None}).replace(" --items", "").split()
            match = ["admissions", "match", file, "--items", items, *flags, "--json", "--ties"]
            read = "import pandas, sys; pandas.read_csv(sys.argv[1])"
            runs = [
                (
                    timed(sys.executable, "-c", read, file),
                    *(collegium(*match, one) for one in ("admit", "lottery")),
                )
                for _ in range(repeats)
            ]
            pandas, *ours = (
                min(own, key=lambda run: run.seconds) for own in zip(*runs, strict=True)
            )
            print(f"{file.name}: pandas {pandas.seconds:.2f} s, {pandas.megabytes:.0f} MB")
            for ties, run in zip(("admit", "lottery"), ours, strict=True):
                print(f"  {ties}: {run}, {run.seconds / pandas.seconds:.2f}×", run.json["lottery"])


def allocation():
    glasgow = (
        real("admissions/glasgow_bids.soi"),
        "--items",
        real("admissions/glasgow_projects.csv"),
    )
    glasgow += "--group", "supervisor", "--group-seats", "supervisor_seats"
    wpi = real("admissions/wpi_applications.csv"), "--items", real("admissions/wpi_centres.csv")
    wpi += "--person", "student", "--rank", "rank", "--item", "centre"
    for name, given in (("Glasgow", glasgow), ("WPI", wpi)):
        for aim in ("total", "worst", "firsts"):
            run = collegium(
                "admissions", "allocate", *given, "--seats=seats", "--objective", aim, "--json"
            )
            print(
                name,
                aim,
                [run.json[key] for key in ("placed", "rank_sum", "by_rank", "proven")],
                run,
            )


def _chances(year, **more):
    """The fit, and the year's eligible applications with their chances and what happened."""
    fit = admissions.cutoffs(
        real("admissions/chile_cutoffs.csv"), for_year=year, **CHILE_HISTORY | more
    )
    rows = pd.read_csv(chile(year, "applications"), dtype={"course": str})
    least = pd.read_csv(chile(year, "courses"), dtype={"course": str}).set_index("course")[
        "min_score"
    ]
    rows = rows[rows["score"] >= rows["course"].map(least)]
    cohort, table = admissions.chances(fit, lists=rows, **LONG), fit.table.set_index("item")
    choices = cohort.choices.join(table[["real_cutoff", "last_cutoff"]], on="item")
    return fit, cohort, choices.assign(cleared=~(choices["score"] < choices["real_cutoff"]))


def _calibration(told, happened, edges):
    by = pd.DataFrame({"told": told, "happened": happened}).groupby(
        pd.cut(told, edges, right=False), observed=True
    )
    print(by.mean().assign(n=by.size()).round(3).T.to_string(header=False))


def forecasts():
    for year in (2014, 2015, 2016):
        for more in ({}, {"group": None}, {"minimum": "min_score"}):
            fit, _, choices = _chances(year, **more)
            own = choices[choices["last_cutoff"].notna()]
            brier, rule = (
                ((guess - own["cleared"]) ** 2).mean()
                for guess in (own["p_clears"], 1.0 * (own["score"] >= own["last_cutoff"]))
            )
            check = ", ".join(f"{name} {value:.4g}" for name, value in fit.check._asdict().items())
            print(year, more, f"{check}; Brier {brier:.4f}, rule {rule:.4f}")
            if not more:
                _calibration(own["p_clears"], own["cleared"], [0, 0.1, 0.5, 0.9, 0.99, 1.01])
    for year in (2020, 2021):
        columns = {"item": "course", "year": "year", "cutoff": "points", "open": "AQA"}
        print(
            "Ireland",
            year,
            admissions.cutoffs(
                real("admissions/ireland_points.csv"), for_year=year, **columns
            ).check,
        )


def no_place():
    """Of applicants with an eligible choice, against whether they had a real offer."""
    for year in (2015, 2016):
        people = _chances(year)[1].table
        offered = pd.read_csv(chile(year, "applications")).groupby("applicant")["offered"].max()
        missed = 1 - people["person"].astype(int).map(offered)
        print(year, f"told {people['p_no_place'].mean():.3f}, happened {missed.mean():.3f}")
        _calibration(people["p_no_place"], missed, [0, 0.01, 0.05, 0.25, 0.5, 0.75, 0.95, 1.01])


def simulated():
    for truth in TRUTHS:
        found = []
        for courses, years in ((5, 3), (5, 10), (100, 2), (100, 5), (100, 15)):
            rng = np.random.default_rng(courses + years)
            histories = (simulated_history(rng, courses, years + 1, truth) for _ in range(150))
            columns = {"item": "course", "year": "year", "cutoff": "cutoff", "open": "all"}
            held = [
                admissions.cutoffs(one, for_year=2000 + years, **columns).check for one in histories
            ]
            held = [one.coverage for one in held if one]
            found.append(
                f"{courses}×{years}: {np.mean(held):.3f} ± {np.std(held) / len(held) ** 0.5:.3f}"
            )
        print(truth, *found, sep="  ")


if __name__ == "__main__":
    run_parts(counts, peer, command, allocation, forecasts, no_place, simulated)
