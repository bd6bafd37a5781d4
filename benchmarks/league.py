"""Speed and accuracy of league tables: python -m benchmarks.league [PART]..."""

import shutil
import tempfile
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd
from scipy import special, stats

from benchmarks.common import best_of, collegium, real, run_parts, timed
from collegium import league
from collegium.league.model.funnel import funnel
from tests.league import simulation
from tests.league.simulation import COUNTS, beta_draws, held, in_input_order, rank_draws, simulate

FLAGS = ["--name", "name", "--successes", "passed", "--total", "size"]
ENDS = ["rank_90_low", "rank_68_low", "rank_68_high", "rank_90_high"]


def by_draws(frame, rng):
    ranks = rank_draws(beta_draws(frame, 55_000, rng))
    quantiles = np.quantile(ranks, [0.05, 0.16, 0.84, 0.95], axis=0, method="inverted_cdf")
    middle = (len(frame) + 1) / 2  # in an odd table, that place counts half
    top_half = (ranks < middle).mean(axis=0)
    if len(frame) % 2:
        top_half += (ranks == middle).mean(axis=0) / 2
    return ranks.mean(axis=0), quantiles.T, top_half


def draws():
    """Ours includes reading and checking the frame; the draws start from arrays."""
    rng = np.random.default_rng(1)
    frame = simulate(1000, rng)
    independent, pooled, classic = best_of(
        3,
        lambda: league.rank(frame, **COUNTS, model="independent"),
        lambda: league.rank(frame, **COUNTS),
        lambda: by_draws(frame, rng),
    )
    print(
        f"55,000 draws {classic:.2f} s; independent {independent:.3f} s "
        f"({classic / independent:.0f}x); pooled {pooled:.3f} s ({classic / pooled:.0f}x)"
    )
    for count in (51, 1000):
        frame = simulate(count, rng)
        table = in_input_order(league.rank(frame, **COUNTS, model="independent"), frame)
        first = by_draws(frame, rng)
        ours = table["rank_mean"], table[ENDS].to_numpy(), table["p_top_half"]
        for name, other in (("ours", ours), ("other draws", by_draws(frame, rng))):
            gaps = [np.abs(np.asarray(a) - b) for a, b in zip(other, first, strict=True)]
            print(
                f"{count}, {name} against draws: quantiles {gaps[1].mean():.2f} places apart "
                f"(most {gaps[1].max():.0f}), top half at most {gaps[2].max():.4f}"
            )


def lme4():
    """Whole commands, from the same CSV to a CSV of ranks."""
    with tempfile.TemporaryDirectory() as folder:
        table, out = Path(folder, "table.csv"), Path(folder, "out.csv")
        simulate(20_000, np.random.default_rng(2))[["name", "passed", "size"]].to_csv(
            table, index=False
        )
        runs = []
        for _ in range(3):
            runs.append([collegium("league", table, *FLAGS, "--out", out)])
            if shutil.which("Rscript"):
                runs[-1].append(timed("Rscript", Path(__file__).with_name("league.R"), table, out))
        ours, *theirs = (
            min(column, key=lambda run: run.cpu_seconds) for column in zip(*runs, strict=True)
        )
        print("ours:", ours)
        for run in theirs:
            print(f"lme4: {run}; {run.cpu_seconds / ours.cpu_seconds:.1f}x the CPU time")
        if not theirs:
            print("Skipped lme4: install r-cran-lme4.")


def coverage():
    """σ and μ vary from table to table, and do not come from the model's own priors."""
    rng = np.random.default_rng(4)
    for count, tables in ((10, 300), (30, 150), (1000, 100)):
        shares = [
            held(simulate(count, rng, rng.uniform(0.1, 1), rng.uniform(-2, 2), (6, 200)))
            for _ in range(tables)
        ]
        print(f"{count} institutions: {np.mean(shares):.1%} ± {stats.sem(shares):.1%}", flush=True)


def shapes():
    rng = np.random.default_rng(5)
    for (count, tables), kind in product(((100, 60), (1000, 15)), [*simulation.KINDS, "outliers"]):
        rows, planted = [], count // 50
        for frame in [simulation.with_truth(kind, count, rng) for _ in range(tables)]:
            for model in ("pooled", "normal"):
                table = simulation.ranked(frame, model=model)
                rates = simulation.inside(table, "estimate_90", frame["rate"])
                rows.append(
                    {
                        "model": model,
                        "ranks": simulation.inside(table, "rank_90", frame["true_rank"]).mean(),
                        "rates": (rates[:planted] if kind == "outliers" else rates).mean(),
                        "rank width": (table["rank_90_high"] - table["rank_90_low"]).mean(),
                        "width": (table["estimate_90_high"] - table["estimate_90_low"]).mean(),
                    }
                )
        pooled, normal = pd.DataFrame(rows).groupby("model", sort=False).mean().to_numpy()
        print(
            f"{count}, {kind}: ranks {pooled[0]:.1%} (normal model {normal[0]:.1%}), rates "
            f"{pooled[1]:.1%} ({normal[1]:.1%}); widths "
            f"{(pooled / normal)[2:].round(3)}",
            flush=True,
        )


def halves():
    """Real institutions, fitted on half of their students. Five splits of each."""
    cohorts = pd.read_csv(real("league/nyc_graduation_2005_2010.csv.gz"), dtype=str)
    cohorts = cohorts.replace(",", "", regex=True).query(
        "Demographic == 'Total Cohort' and Cohort == '2006'"
    )
    cohorts = cohorts[["DBN", "Total Cohort", "Total Grads - n"]].set_axis(
        ["name", "size", "passed"], axis=1
    )
    tables = {
        "Chem97": simulation.chem97(real("league/mlmrev_chem97.csv.gz")),
        "New York": cohorts.query("passed != 's'").astype({"size": int, "passed": int}),
    }
    for (name, frame), model in product(tables.items(), ("pooled", "normal")):
        found = [simulation.other_half(frame, np.random.default_rng(k), model) for k in range(5)]
        loss, bias = np.mean(found, axis=0)
        print(f"{name}, {model}: log loss {loss:.5f}; the smallest fifth overrated by {bias:.1%}")


def change():
    rng = np.random.default_rng(6)
    for count, years, kind, jumps in (
        (100, 2, "normal", 0),
        (100, 5, "normal", 0),
        (1000, 2, "normal", 0),
        (1000, 5, "normal", 0),
        (1000, 4, "selective tenth", 0),
        (1000, 4, "normal", 0.05),
    ):
        shares = []
        for _ in range(10 if count > 100 else 30):
            frame, effects = simulation.over_years(count, years, rng, kind, jumps)
            table, level = simulation.ranked(frame, year="year"), 0.2 * (years - 1)
            truth = special.expit(level + effects[-1]) - special.expit(level + effects[-2])
            shares.append(simulation.inside(table, "change_90", truth).mean())
        print(
            f"{count} over {years} years, {kind}, {jumps:.0%} jump: "
            f"{np.mean(shares):.1%} ± {stats.sem(shares):.1%}",
            flush=True,
        )


def next_year():
    path = real("league/nyc_graduation_2005_2010.csv.gz")
    frame = pd.read_csv(path, dtype=str).query(
        "Demographic == 'Total Cohort' and Cohort != '2006 Aug'"
    )
    options = {"name": "DBN", "successes": "Total Grads - n", "total": "Total Cohort"}
    for year in ("2004", "2005", "2006"):
        fit = league.rank(frame[frame["Cohort"] < year], **options, year="Cohort")
        later = league.rank(frame[frame["Cohort"] == year], **options).table[["name", "raw"]]
        both = fit.table.drop(columns="raw").merge(later, on="name")
        inside = both["raw"].between(both["next_90_low"], both["next_90_high"])
        print(f"cohort {year}: {inside.mean():.1%} of {len(both)} schools")


def references():
    folder = real("league")
    surgical = league.rank(
        folder / "surgical.csv",
        name="hospital",
        successes="deaths",
        total="operations",
        lower_is_better=True,
        model="normal",
    )
    exam = league.rank(
        folder / "mlmrev_exam.csv",
        name="school",
        outcome="normexam",
        above=0,
        adjust="standLRT",
        smallest=1,
        model="normal",
    )
    for result, name, column in (
        (surgical, "surgical_pooled", "estimate"),
        (exam, "exam", "effect"),
    ):
        reference = pd.read_csv(folder / f"reference/{name}_units.csv", dtype={"unit": str})
        table = in_input_order(result, reference.rename(columns={"unit": "name"}))
        means = np.abs(table[column].to_numpy() - reference["mean"]).max()
        ranks = np.abs(
            table[ENDS].to_numpy() - reference[[f"rank_q{q}" for q in (5, 16, 84, 95)]].to_numpy()
        )
        print(f"{name}: means within {means:.4f}, rank quantiles within {ranks.max():.0f}")


def published():
    """Whole commands on the real tables."""
    levels = [f"--level=Level {k} #={k}" for k in (1, 2, 3, 4)]
    for file, *flags in (
        ("surgical.csv", "--name=hospital", "--successes=deaths", "--total=operations"),
        (
            "edfacts_acgr_2014-15.csv.gz",
            "--name=NCESSCH",
            "--rate=ALL_RATE_1415",
            "--total=ALL_COHORT_1415",
        ),
        (
            "mlmrev_chem97.csv.gz",
            "--name=school",
            "--outcome=score",
            "--above=5",
            "--smallest=1",
            "--adjust=gcsescore",
        ),
        (
            "nyc_math_levels_2006_2011.csv.gz",
            "--name=DBN",
            *levels,
            "--where=Grade=All Grades",
            "--year=Year",
        ),
    ):
        print(f"{file}: {collegium('league', real(f'league/{file}'), *flags)}", flush=True)
    result = league.rank(
        real("league/nyc_math_levels_2006_2011.csv.gz"),
        name="DBN",
        successes="Level 3+4 #",
        total="Number Tested",
        where=["Grade=All Grades", "Year=2011"],
    )
    outside = {
        name: int(v.sum())
        for name, v in funnel(
            result.unadjusted, *result.data.ranked[["size", "raw"]].to_numpy().T
        ).outside.items()
    }
    print(f"Outside the funnel, of {len(result.table)}: {outside}")


if __name__ == "__main__":
    run_parts(draws, lme4, coverage, shapes, halves, change, next_year, references, published)
