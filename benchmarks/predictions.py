"""Accuracy and speed of `preferences learn`: python -m benchmarks.predictions [PART]..."""

import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.common import best_of, collegium, real, run_parts
from collegium import preferences
from collegium.inputs.items import read_items
from collegium.preferences.model.context import training
from collegium.preferences.model.context.network import Sample
from collegium.preferences.read import applicants
from collegium.runs import chains
from tests.inputs.common import read_lists
from tests.preferences.cohorts import minority_coverage

ATTRIBUTES = ["university", "city", "field", "seats"]
COLUMNS = ["sex", "school_region", "school_type", "score_language", "score_math", "score_grades"]


def chile(year):
    files = (f"preferences/chile_{year}_{name}" for name in ("applicants.csv.gz", "courses.csv"))
    return tuple(map(real, files))


def split(frame):
    frame = frame.dropna(how="all", subset=frame.filter(like="pref").columns)
    fifth = np.arange(len(frame)) % 5 == 4
    return frame[~fifth], frame[fifth]


def judge(train, test, courses, using):
    start = time.perf_counter()
    fit = preferences.learn(
        train, choices="pref*", items=courses, using=using, item_using=ATTRIBUTES
    )
    seconds = time.perf_counter() - start
    score = preferences.score(fit, test, choices="pref*")
    held = preferences.demand(fit, test, choices="pref*", drift=0).coverage
    print(
        f"{len(using)} applicant columns: {score.log_likelihood_per_list:.2f} ± "
        f"{score.standard_error:.2f} in {seconds:.0f} s; intervals hold "
        f"{held['first_choices']:.1%} of first choices and {held['mentions']:.1%} of mentions",
        flush=True,
    )
    closures(fit, test)
    if using:
        subgroups(fit, test)
    return fit


def subgroups(fit, test):
    """Cohorts unlike the fitted one, judged only on courses with a forecast of ten or more."""
    for where in ("score_math>=700", "score_math<500", "school_region=8", "school_type=1"):
        table, held = preferences.demand(fit, test, choices="pref*", where=where, drift=0).table, []
        for name in ("first_choices", "mentions"):
            large = table[table[name] >= 10]
            inside = large[f"real_{name}"].between(
                large[f"{name}_90_low"], large[f"{name}_90_high"]
            )
            held.append(f"{inside.sum()} of {len(large)} {name}")
        print(f"  {where}: intervals hold {', '.join(held)}", flush=True)


def small_group():
    """Known truth: a tenth of 1,000 applicants have tastes of their own, and 1,000 such apply."""
    print(minority_coverage(30).mean().round(2).to_string())


def closures(fit, test):
    """Close each course in turn, and score the real second choices of those who put it first."""
    lists, n_items = read_lists(test, fit.items, choices="pref*"), len(fit.names)
    cohort = fit.fitted.cohort._replace(
        features=applicants.encode_as_fitted(fit.summary.using, fit.fitted.cohort, lists.owners),
        sizes=np.ones(len(lists.choices)),
    )
    pairs = lists.choices[lists.lengths > 1, :2]
    popularity = np.array([one.mentions or 0 for one in fit.summary.items]) + 0.5
    rng, scores, misplaced = np.random.default_rng(0), [], []
    sources = np.unique(pairs[:, 0])
    # With one course closed, nobody gets further than their second choice.
    for course, shares in zip(
        sources,
        fit.fitted.chooser.onward(cohort, sources, np.zeros(n_items, bool), 200, rng),
        strict=True,
    ):
        seconds = pairs[pairs[:, 0] == course, 1]
        both = np.array([shares, popularity * (np.arange(n_items) != course)])
        both /= both.sum(axis=1, keepdims=True)
        scores.append(np.log(both[:, seconds]).sum(axis=1))
        misplaced.append(
            np.abs(both * len(seconds) - np.bincount(seconds, minlength=n_items)).sum(axis=1) / 2
        )
    (ours, theirs), (wrong, worse) = (
        np.sum(one, axis=0) / len(pairs) for one in (scores, misplaced)
    )
    better = np.mean([model > popular for model, popular in scores])
    print(
        f"  closures: {ours:.2f} nats an applicant against {theirs:.2f} by popularity; {wrong:.0%} "
        f"misplaced against {worse:.0%}; better for {better:.1%} of courses"
    )


def held_out(year=2004):
    lists, courses = chile(year)
    train, test = split(pd.read_csv(lists))
    plain = preferences.learn(train, choices="pref*", items=courses, model="plackett-luce")
    print(
        "Plackett-Luce: "
        f"{preferences.score(plain, test, choices='pref*').log_likelihood_per_list:.2f}"
    )
    for using in ([], [name for name in COLUMNS if name in train]):
        judge(train, test, courses, using)


def held_out_2016():
    held_out(2016)


def next_year():
    """From 2015, with 2014 as the earlier year, against 2016."""
    layout = {"person": "applicant", "rank": "rank", "item": "course"}
    lists, courses = (
        {year: real(f"admissions/chile_{year}_{part}") for year in (2014, 2015, 2016)}
        for part in ("applications.csv.gz", "courses.csv")
    )
    for earlier in (lists[2014], None):
        fit = preferences.learn(lists[2015], items=courses[2015], earlier=earlier, **layout)
        result = preferences.demand(fit, lists[2016], items=courses[2016], smallest=1, **layout)
        table, rows = (
            result.table.set_index("item").query("~new"),
            pd.read_csv(lists[2015], dtype=str),
        )
        print(result.drift, result.coverage)
        for name, own in (("first_choices", rows[rows["rank"] == "1"]), ("mentions", rows)):
            last = own["course"].value_counts().reindex(table.index, fill_value=0)
            guesses = table[name], last * result.applicants / rows["applicant"].nunique()
            ours, theirs = ((one - table[f"real_{name}"]).abs().mean() for one in guesses)
            print(f"  {name}: mean error {ours:.2f}, last year's counts {theirs:.2f}")


def most_wanted():
    """Forecasts from samples of 3,000 lists, as a share of the top 20 courses' real counts."""
    lists, courses = chile(2016)
    frame, found = pd.read_csv(lists).filter(like="pref").dropna(how="all"), []
    for seed in range(10):
        sample = frame.sample(3000, random_state=seed)
        fit = preferences.learn(sample, choices="pref*", items=courses, model="plackett-luce")
        table = preferences.demand(fit, frame.drop(sample.index), choices="pref*").table
        tops = (
            (name, table.nlargest(20, f"real_{name}")) for name in ("first_choices", "mentions")
        )
        found.append([top[name].sum() / top[f"real_{name}"].sum() for name, top in tops])
    print("first choices {:.3f}, mentions {:.3f}".format(*np.mean(found, axis=0)))


def small_data():
    """Five-fold, outside the fit's own validation."""
    for name in ("glasgow_projects.soi", "agh_courses.soc", "aspen_mayor.toi"):
        data = read_lists(real(f"preferences/preflib/{name}"))
        codes = np.array([*data.items.codes, None], object)
        frame = pd.DataFrame(codes[data.choices]).add_prefix("pref").sample(frac=1, random_state=0)
        options = {"choices": "pref*", "items": pd.DataFrame({"code": data.items.codes})}
        scores, used = {"context": [], "plackett-luce": []}, 0
        for fold in range(5):
            out = np.arange(len(frame)) % 5 == fold
            for model, found in scores.items():
                fit = preferences.learn(frame[~out], model=model, **options)
                found += (
                    preferences.score(fit, frame[out], choices="pref*")
                    .table["log_likelihood"]
                    .tolist()
                )
                used += fit.summary.model == "context"
        ours, plain = map(np.mean, scores.values())
        print(
            f"{name}, {len(frame)} lists: {ours:.2f} against {plain:.2f}; context kept in {used} "
            "of 5"
        )


def passes():
    """One core. The bare products are the three of each batch, into ready arrays."""
    lists, courses = chile(2004)
    data = read_lists(lists, read_items(courses), choices="pref*")
    about = applicants.about_people(data.owners, COLUMNS)
    sample = Sample(data.choices, data.lengths, applicants.encode(about, 5, len(data.choices))[1])
    attributes = applicants.encode(data.items.select(ATTRIBUTES, ""), 2, len(data.items))[1]
    problem, rng = training.TrainingProblem(sample, attributes), np.random.default_rng(0)
    member = training.advance(problem, training.start(problem, (rng, np.arange(5))))
    steps = round(data.lengths.sum() / problem.batches)
    units, output, scores = (
        rng.random(shape, np.float32)
        for shape in (
            (steps, training.UNITS + 2),
            (len(data.items), training.UNITS + 2),
            (steps, len(data.items)),
        )
    )
    by_unit, by_output = units.copy(), output.copy()

    def bare():
        for _ in range(problem.updates):
            np.matmul(units, output.T, out=scores)
            np.matmul(scores, output, out=by_unit)
            np.matmul(scores.T, units, out=by_output)

    with chains.one_core_each():
        ours, products = best_of(4, lambda: training.advance(problem, member), bare)
    scale = problem.batches / problem.updates
    print(
        f"a pass {ours * scale:.2f} s, its products {products * scale:.2f} s: "
        f"{ours / products:.2f}x"
    )


def commands():
    lists, courses = chile(2004)
    flags = [
        *(f"--using={name}" for name in COLUMNS),
        *(f"--item-using={name}" for name in ATTRIBUTES),
    ]
    with tempfile.TemporaryDirectory() as folder:
        fit, report = Path(folder, "chile.fit"), f"--out={folder}/report.html"
        for verb, *rest in (
            ("learn", lists, "--choices=pref*", "--items", courses, *flags, "--save", fit, report),
            ("demand", fit, lists, "--close=1402", report),
            ("suggest", fit, "1402", "1430"),
            ("score", fit, lists, "--choices=pref*"),
            ("simulate", fit, f"--out={folder}/lists.csv"),
        ):
            print(f"{verb}:", collegium("preferences", verb, *rest), flush=True)


if __name__ == "__main__":
    run_parts(
        held_out, held_out_2016, next_year, most_wanted, small_data, small_group, passes, commands
    )
