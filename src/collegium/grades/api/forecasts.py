"""What degree class will I get, and which papers give the best chance?"""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import pandas as pd
from scipy import special

from collegium import words
from collegium.errors import InputError, misused, require_between
from collegium.grades.api.degrees import checked, degree_of, open_degree, open_papers
from collegium.grades.model import calibration, search
from collegium.grades.model.classes import MOST_PAPERS
from collegium.grades.model.factor_model import Ability, Sitting
from collegium.grades.options import (
    CalibrateOptions,
    ChooseOptions,
    ForecastOptions,
)
from collegium.grades.read import own_marks
from collegium.grades.read.papers import Papers, read_catalogue
from collegium.grades.read.scheme import Scheme, load_scheme
from collegium.grades.read.sittings import read_taken, require_allowed
from collegium.grades.results.calibration import Calibration
from collegium.grades.results.choice import Choice
from collegium.grades.results.forecast import Forecast
from collegium.inputs import cells
from collegium.inputs.files import paths
from collegium.mentions import mention
from collegium.verbs import verb
from collegium.words import Condition

MOST_SETS = 5


@verb(ForecastOptions)
def forecast(options: ForecastOptions) -> Forecast:
    """The chance of each class, from a student's own marks, a table of papers, or both.

    Examples
    --------
    >>> from collegium import examples, grades
    >>> papers, scheme = examples.path("papers.csv"), examples.path("degree.toml")
    >>> take = grades.usual_papers(papers, scheme, "Ethics")
    >>> result = grades.forecast(papers, scheme=scheme, take=take, mark={"Ethics": 72})
    >>> round(sum(result.classes.values()), 6)
    1.0
    >>> own = grades.forecast(examples.path("my_marks.csv"), scheme="two-years-borderline")
    >>> own.needed["status"].tolist()[:2]
    ['possible', 'possible']
    """
    scheme, papers = open_papers(options)
    # A table of papers with marks in it is one student's too.
    take = options.take or papers.names * int(
        not papers.is_own and np.isfinite(papers.column("mark")).any()
    )
    taken, earned = read_taken(papers, scheme.marking, take, options.mark)
    if papers.is_own:
        papers, whole = own_marks.completed(papers, taken, scheme)
        taken, earned = search.with_open(taken, earned, whole[len(taken) :])
    degree = open_degree(scheme, papers, options)
    papers.require_on(degree.scale, taken)
    require_allowed(scheme, papers, taken)
    return _forecast(scheme, papers, degree.sit(taken, earned), options)


@verb(ChooseOptions)
def choose(options: ChooseOptions) -> Choice:
    """The allowed set of papers with the best chance of the `target` class or better.

    Papers in `take` and `mark` are fixed.

    Examples
    --------
    >>> from collegium import examples, grades
    >>> papers, scheme = examples.path("papers.csv"), examples.path("degree.toml")
    >>> grades.choose(papers, scheme=scheme, take="Ethics", percentile=75).papers[0]
    'Ethics'
    """
    scheme, papers = open_papers(options)
    degree = open_degree(scheme, papers, options)
    fixed, earned = read_taken(papers, scheme.marking, options.take, options.mark)
    count = scheme.settings.papers if options.count is None else options.count
    if count is None:
        raise InputError(
            f"The scheme does not say how many papers are taken. Give {mention('count')}.", "count"
        )
    require_between("count", count, 1, MOST_PAPERS)
    barred = [*fixed, *papers.find_all(options.exclude, "exclude")]
    candidates = np.setdiff1d(np.arange(len(papers)), barred)
    papers.require_on(degree.scale, np.append(fixed, candidates))
    places = count - papers.frame["module"].iloc[fixed].nunique()
    if not 0 < places <= len(candidates):
        raise InputError(
            f"With {count - places} of {count} papers fixed and {len(candidates)} others, there "
            f"is no choice to make. Change {mention('take')}, {mention('exclude')} or "
            f"{mention('count')}.",
            "take",
        )
    goal = search.Goal(degree, _prior(options), scheme.find_class(options.target))
    found, complete = search.best_sets(goal, fixed, earned, candidates, places, MOST_SETS)
    if not found:
        fault = scheme.faults(papers.arrays.slots(np.append(fixed, candidates[:places])[None]))[0]
        reasons = " ".join(dict.fromkeys([fault, *(why for why, _ in scheme.limits)])).strip()
        if (papers.column("credits") == 1).all() and any(
            one.op == "credits" for one, _ in scheme.sizes
        ):
            reasons += (
                f" {papers.source} has no credits, so add them or give {mention('as_listed')}."
            )
        raise InputError(
            f"No allowed set of {count} papers {'exists' if complete else 'was found'}. {reasons}",
            "take",
        )
    sittings = (degree.sit(*search.with_open(fixed, earned, sorted(added))) for _, added in found)
    forecasts = [_forecast(scheme, papers, sitting, options) for sitting in sittings]
    forecasts.sort(key=lambda one: -one.probability)
    best = forecasts[0]
    proven = complete and best.is_exact
    return Choice(forecasts, len(fixed), complete, proven, notes=best.notes, sources=best.sources)


@verb(CalibrateOptions)
def calibrate(options: CalibrateOptions) -> Calibration:
    """The correlation at which this share of students with these papers get the `target` class.

    Examples
    --------
    >>> from collegium import examples, grades
    >>> papers, scheme = examples.path("papers.csv"), examples.path("degree.toml")
    >>> take = grades.usual_papers(papers, scheme)
    >>> 0 < grades.calibrate(papers, scheme=scheme, take=take, rate=0.25).correlation < 1
    True
    """
    rate = cells.number(str(options.rate), ".")
    if rate is not None and ("%" in str(options.rate) or rate > 1):
        rate /= 100
    if rate is None or not 0 < rate < 1:
        raise misused("rate", f"must be a share such as 0.23 or 23%, not {options.rate}.")
    scheme = load_scheme(options.scheme)
    papers = read_catalogue(options.papers, options, scheme.marking)
    scheme, papers = checked(
        scheme, replace(papers, frame=papers.frame.assign(mark=np.nan)), options.as_listed
    )
    degree = degree_of(scheme, papers, options, 0.0)
    taken, earned = read_taken(papers, scheme.marking, options.take, ())
    papers.require_on(degree.scale, taken)
    require_allowed(scheme, papers, taken)
    target, notes = scheme.find_class(options.target), list(papers.notes)
    found, name = calibration.fit(degree.sit(taken, earned), target, rate), scheme.classes[target]
    if not found.roots:
        raise InputError(
            f"No correlation gives {name} to {rate:.1%} of students. From 0 to "
            f"{found.trials[-1]:g}, these papers give it to between {found.shares.min():.1%} and "
            f"{found.shares.max():.1%}. Check that they are typical of the cohort, and from the "
            "same years as the share.",
            "rate",
        )
    if len(found.roots) > 1:
        notes.append(
            f"A correlation of {found.roots[-1]:.3f} fits too. Calibrate to the top class if you "
            "can."
        )
    table = pd.DataFrame({"correlation": found.trials, "share": found.shares})
    error = found.error(rate, options.cohort) if options.cohort else None
    return Calibration(
        table,
        found.roots[0],
        error,
        name,
        rate,
        notes=tuple(notes),
        sources=papers.sources + paths(scheme),
    )


def _prior(options: ForecastOptions) -> Ability:
    percentile, sd = options.percentile, options.ability_sd
    if percentile is None:
        if sd is not None:
            raise misused(
                "ability_sd", f"is the doubt in a {mention('percentile')}, so give one too."
            )
        return Ability()
    if not 0 < percentile < 100:
        raise misused("percentile", f"must lie between 0 and 100, not {percentile:g}.")
    return Ability(float(special.ndtri(percentile / 100)), sd or 0.0)


def _forecast(
    scheme: Scheme, papers: Papers, sitting: Sitting, options: ForecastOptions
) -> Forecast:
    prior, target, error = (
        _prior(options),
        scheme.find_class(options.target),
        options.correlation_error,
    )
    if error is None and options.correlation is None and papers.has_past:
        error = scheme.settings.correlation_error
    if options.percentile is not None and not papers.has_past:
        raise misused("percentile", f"is a place in a cohort, so it needs {mention('papers')}.")
    if options.target_mean is not None:
        require_between("target_mean", options.target_mean, *scheme.settings.scale)
    return Forecast(
        scheme,
        papers,
        sitting,
        prior,
        target,
        error,
        options.target_mean,
        notes=(*papers.notes, *_notes(scheme, papers, sitting, options)),
        sources=papers.sources + paths(scheme),
    )


def _notes(
    scheme: Scheme, papers: Papers, sitting: Sitting, options: ForecastOptions
) -> Iterator[str]:
    prior, names = _prior(options), np.array(papers.names, object)
    # A student's own file says what it holds, so only marks given beside it need stating.
    stated = np.isfinite(sitting.earned) & ~(
        papers.is_own & (papers.column("mark")[sitting.taken] == sitting.earned)
    )
    marks = zip(names[sitting.taken[stated]], sitting.earned[stated], strict=True)
    if given := [f"{name} {scheme.marking.shown(mark)}" for name, mark in marks]:
        yield Condition(f"Marks earned: {', '.join(given)}.")
    if options.percentile is not None:
        yield Condition(f"For a student at percentile {options.percentile:g} of ability.")
    if not (scheme.limits or papers.is_own) and (left := np.delete(names, sitting.taken).tolist()):
        yield Condition(f"Left out, as not taken: {words.some(left, 6)}.")
    if len(sitting.marked) and prior.sd == 0:
        yield "A percentile alone fixes ability, so the marks earned do not move it."
    elif len(sitting.marked) and len(sitting.open):
        for name in names[sitting.taken[sitting.marked[sitting.scores(prior).raised > 0.5]]]:
            yield (
                f"The mark in {name} is far below the others or that paper's range. It counts in "
                "full, but lowers the forecast of the marks to come only a little."
            )
    for k in sitting.taken[sitting.open]:
        if papers.flags[k] in ("thin data", "very narrow"):
            yield f"The figures for {names[k]} may mislead: {papers.flags[k]}."
