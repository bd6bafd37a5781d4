"""Speed and accuracy of degree forecasts: python -m benchmarks.grades [PART]..."""

from itertools import product
from pathlib import Path

import altair as alt
import numpy as np
import pandas as pd
from scipy import special

from benchmarks.common import best_of, real, run_parts
from collegium import grades
from collegium.report import charts
from tests.grades import common
from tests.grades.common import EIGHT

PPE = {"scheme": "oxford-ppe", "correlation": 0.196}


def simulate(mean, sd, ability, rng):
    """The usual way: 50,000 sittings, with papers along the first axis, which is fastest."""
    z = 0.196**0.5 * ability + 0.804**0.5 * rng.standard_normal((8, 50_000))
    marks = np.rint(mean[:, None] + sd[:, None] * z).clip(0, 100)
    average = marks.mean(axis=0)
    rules = [(average >= 68.5) & ((marks >= 70).sum(axis=0) >= 2) & (marks.min(axis=0) >= 50)]
    rules += [
        (average >= a) & ((marks >= m).sum(axis=0) >= 3) for a, m in ((59, 60), (49, 50), (40, 40))
    ]
    return np.bincount(np.select([*rules, average >= 30], range(5), 5), minlength=6) / 50_000


def speed():
    path, rng = real("grades/ppe_papers.csv"), np.random.default_rng(0)
    result = grades.forecast(path, take=EIGHT, percentile=75, **PPE)
    mean, sd = result.papers[["mean", "sd"]].to_numpy().T
    exact, sittings, prepared = best_of(
        100,
        lambda: result.sitting.chances(result.prior),
        lambda: simulate(mean, sd, special.ndtri(0.75), rng),
        lambda: grades.forecast(path, take=EIGHT, percentile=75, **PPE).classes,
    )
    print(
        f"one ability {1000 * exact:.2f} ms, 50,000 sittings {1000 * sittings:.1f} ms: "
        f"{sittings / exact:.1f}x; from the files {1000 * prepared:.0f} ms"
    )
    for percentile in (75, 10, 99, None):
        options = {"take": EIGHT[:3], "percentile": percentile, **PPE}
        (seconds,) = best_of(1, lambda options=options: grades.choose(path, **options))
        proven = grades.choose(path, **options).proven
        print(
            f"choose at {percentile}: {seconds:.2f} s, {seconds / sittings:.0f} simulations, "
            f"proven {proven}"
        )


def accuracy():
    path, options = real("grades/ppe_papers.csv"), {"take": EIGHT, "continuous": True}
    chances = [
        grades.forecast(path, percentile=p, **options, **PPE).probability
        for p in (None, 50, 75, 90, 95)
    ]
    rho = grades.calibrate(path, scheme="oxford-ppe", rate=0.232, **options).correlation
    print("PPE:", *(f"{100 * chance:.2f}" for chance in chances), f"correlation {rho:.4f}")


def shapes():
    for name, options in {"bands": {}, "with moments": {"mean": "Avg", "sd": "Std dev"}}.items():
        counts, chances = common.ubc_held_out(real("grades/ubc_bands.csv"), **options)
        expected, found = counts.sum(axis=1) @ chances, counts.sum(axis=0)
        print(
            f"UBC, {name}: log loss {common.log_loss(counts, chances):.4f}; under 30, "
            f"{expected[:3].sum():.0f} for {found[:3].sum()}; 90 or more, {expected[-1]:.0f} for "
            f"{found[-1]}"
        )
    counts, chances, earlier = common.illinois_held_out(real("grades/illinois_letters.csv"))
    smoothed = (earlier + k * earlier.sum(axis=0) / earlier.sum() for k in (5, 10, 20, 40, 80))
    best = min(common.log_loss(counts, one / one.sum(axis=1, keepdims=True)) for one in smoothed)
    print(
        f"Illinois: log loss {common.log_loss(counts, chances):.4f}, and {best:.4f} from each "
        f"course's own counts at the best smoothing; below D, "
        f"{(counts.sum(axis=1) @ chances)[:2].sum():.0f} for {counts[:, :2].sum()}"
    )


def students():
    """Also draws docs/chances.png."""
    cohorts = {
        "OULAD": (*common.oulad(real("grades/oulad_marks.csv")), (1, 2, 3, 4, 5)),
        "College": (*common.college(real("grades/college_transcripts.csv")), (2, 4, 6, 8)),
        "Mardia": (*common.mardia(real("grades/mardia_scor.csv")), (2,)),
    }
    chances = []
    for (name, cohort), basis in product(cohorts.items(), ("Past statistics", "Own marks alone")):
        rows = []
        for k, result, rest, final in common.from_first_marks(*cohort, basis[0] == "P", 2500):
            low, high = result.means["remaining_mean_90"]
            rows.append((k, common.holds(result, rest), high - low))
            boundaries = [rule.parts[1].number for _, rule in result.scheme.routes]
            for boundary, chance in zip(
                boundaries, np.cumsum(list(result.classes.values())), strict=False
            ):
                chances.append((name, basis, chance, final >= boundary - 1e-9))
        found = pd.DataFrame(rows, columns=["first", "held", "width"])
        by_first = found.groupby("first")["held"].mean().map("{:.1%}".format).to_dict()
        print(
            f"{name}, {basis.lower()}: {found['held'].mean():.1%} of {len(found)} held, "
            f"{found['width'].mean():.2f} wide; by first marks {by_first}"
        )
    _draw(pd.DataFrame(chances, columns=["cohort", "basis", "forecast", "real"]))


def _draw(chances):
    tenth = (chances["forecast"] * 10).clip(0, 9.99) // 1
    groups = chances.groupby(["cohort", "basis", tenth.rename("tenth")])
    points = groups[["forecast", "real"]].mean().assign(count=groups.size()).reset_index()
    points = points[(points["count"] >= 20) & (points["cohort"] != "Mardia")]  # it has too few
    gap = (points["forecast"] - points["real"]).abs()
    print("largest gap:", gap.groupby([points["cohort"], points["basis"]]).max().round(2).to_dict())
    share = {"axis": alt.Axis(format=".0%", tickCount=5), "scale": alt.Scale(domain=[0, 1])}
    x = alt.X("forecast:Q", title="Forecast chance of a class or better", **share)
    y = alt.Y("real:Q", title="Share who got it", **share)
    colour = alt.Color("basis:N", title="From", scale=alt.Scale(range=charts.PALETTE))
    diagonal = alt.Chart().mark_line(color=charts.GREY, strokeDash=[3, 3])
    lines = alt.Chart().mark_line(point=alt.OverlayMarkDef(size=60))
    chart = alt.layer(
        diagonal.encode(x, alt.Y("forecast:Q")),
        lines.encode(x, y, colour, shape=alt.Shape("basis:N", title="From")),
        data=points,
    )
    chart = chart.properties(width=230, height=230).facet(alt.Facet("cohort:N", title=None))
    chart.configure_legend(orient="top").save(
        Path(__file__).parents[1] / "docs/chances.png", ppi=110
    )


if __name__ == "__main__":
    run_parts(speed, accuracy, shapes, students)
