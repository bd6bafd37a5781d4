"""What are my chances?"""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from collegium import words
from collegium.admissions.api.forecasting import open_fit
from collegium.admissions.api.people import how_named, read_applications
from collegium.admissions.model.chances import odds, with_doubt, with_one_more
from collegium.admissions.options import ChancesOptions, PeopleOptions
from collegium.admissions.read.fit_file import Forecast
from collegium.admissions.results.chances import Chances, CohortChances
from collegium.admissions.results.cutoffs import Cutoffs
from collegium.admissions.show import tables
from collegium.arrays import Floats, Ints
from collegium.asking import together
from collegium.errors import InputError, LimitError, blaming, misused
from collegium.inputs import cells
from collegium.inputs.files import Source
from collegium.inputs.items import Items
from collegium.inputs.lists import LONGEST_LIST
from collegium.mentions import mention
from collegium.options import several
from collegium.verbs import verb
from collegium.words import Condition

SUGGESTED, CONSIDERED = 5, 200
SMALL_RISK = 0.02


@verb(ChancesOptions)
def chances(options: ChancesOptions) -> Chances | CohortChances:
    """The chance of each course on a list, and of no place at all.

    Examples
    --------
    >>> from collegium import admissions, examples
    >>> history = examples.path("cutoffs.csv")
    >>> fit = admissions.cutoffs(history, item="course", year="year", cutoff="cutoff", open="all")
    >>> mine = admissions.chances(fit, ["AU01", "AP01"], score=680)
    >>> round(float(mine.table["p_placed"].sum() + mine.p_no_place), 9)
    1.0
    """
    fit = open_fit(options.fit)
    if bool(options.items) == (options.lists is not None):
        raise InputError(f"Name the courses, best first, or else give {mention('lists')}.", "items")
    bar = with_doubt(fit.fitted.draws.bar, options.score_sd)
    notes = list(fit.handed_on)
    if options.score_sd:
        notes.append(
            Condition(f"The score is uncertain, with a standard deviation of {options.score_sd:g}.")
        )
    if options.lists is not None:
        return _of_cohort(fit, bar, options.lists, options, notes)
    if idle := [one.name for one in PeopleOptions.declared() if getattr(options, one.name)]:
        raise misused(idle[0], f"says how to read {mention('lists')}, so give that.")

    course, written = _listed(fit.fitted.items, options)
    score = fit.fitted.sign * written
    found = odds(bar, np.zeros_like(course), course, score, 1)
    table = _rows(fit, course, written, p_clears=found.clears, p_placed=found.placed)
    risk = float(found.no_place[0])
    notes += _unlike_the_cutoffs(fit.fitted, score)
    safer = _safer(fit, bar, course, score, risk)
    return Chances(table, risk, safer, fit, notes=tuple(notes), sources=fit.sources)


def _listed(items: Items, options: ChancesOptions) -> tuple[Ints, Floats]:
    """The courses and their scores."""
    given = options.items
    texts = [f"{k}={v}" for k, v in given.items()] if isinstance(given, Mapping) else several(given)
    if len(texts) > LONGEST_LIST:
        raise LimitError(f"A list has at most {LONGEST_LIST} choices.", "items")
    found: dict[int, float] = {}
    for text in texts:
        has_own = "=" in text and items.find(text) is None
        name, _, typed = text.rpartition("=") if has_own else (text, "", str(options.score or ""))
        if (course := items.require(name.strip(), "items")) in found:
            raise InputError(f"List {name!r} only once.", "items")
        if (score := cells.typed_number(typed.strip())) is None:
            problem = f"{typed!r} is not a score" if typed else f"There is no score for {name!r}"
            remedy = f"Give a number as {mention('score')}, or write {name}=SCORE."
            raise InputError(f"{problem}. {remedy}", "items" if has_own else "score")
        found[course] = score
    return np.array(list(found)), np.array(list(found.values()))


def _rows(fit: Cutoffs, course: Ints, score: Floats, **chances: Floats) -> pd.DataFrame:
    forecasts = fit.table.iloc[course].reset_index(drop=True).filter(regex="^(?!real_)")
    return forecasts[["item", "name"]].assign(score=score, **chances).join(forecasts.iloc[:, 2:])


def _safer(fit: Cutoffs, bar: Floats, course: Ints, score: Floats, risk: float) -> pd.DataFrame:
    """Courses like the listed ones, by title and by group, that would cut the risk by a third or
    more. Each takes the score of the listed one that it is most like."""
    fitted = fit.fitted
    subject, groups, level = fitted.subjects.subject, fitted.outlook.groups, fitted.outlook.level
    likeness = fitted.subjects.likeness[subject[course]].toarray()[:, subject]
    likeness = likeness + 0.1 * (groups[:, course, None] == groups[:, None]).sum(axis=0)
    likeness += 0.05 * np.exp(-np.abs(level[course, None] - level))
    likeness[:, course] = 0
    like, scores = likeness.max(axis=0), score[likeness.argmax(axis=0)]
    in_reach = (scores >= np.median(bar[:, ::20], axis=1)) & (like > 0) & (risk >= SMALL_RISK)
    others = np.argsort(-like * in_reach, kind="stable")[: min(CONSIDERED, in_reach.sum())]
    found = with_one_more(bar, course, score, others, scores[others])
    best = np.argsort(-like[others] * found.placed, kind="stable")
    best = best[found.placed[best] >= risk / 3][:SUGGESTED]
    written = fitted.sign * scores[others[best]]
    return _rows(
        fit, others[best], written, p_clears=found.clears[best], p_no_place=found.no_place[best]
    )


def _unlike_the_cutoffs(fitted: Forecast, score: Floats) -> list[Condition]:
    """A score on another scale would still seem to get into any course that does not fill."""
    known = fitted.cutoff[:, :-1][np.isfinite(fitted.cutoff[:, :-1])]
    if not len(known):
        return []
    low, high = known.min(), known.max()
    room = max((high - low) / 2, abs(high) / 4)
    odd = score[(score < low - room) | (score > high + room)]
    if fitted.outlook.log_sign or not len(odd):
        return []
    ends = sorted(fitted.sign * np.array([low, high]))
    scores = words.some([f"{value:g}" for value in np.unique(fitted.sign * odd)])
    return [
        Condition(
            f"Check the scale: past cut-offs run from {ends[0]:g} to {ends[1]:g}, far from "
            f"{scores}."
        )
    ]


def _of_cohort(
    fit: Cutoffs, bar: Floats, lists: Source, options: ChancesOptions, notes: list[Condition]
) -> CohortChances:
    if options.score is None:
        raise misused("score", "must name the column of scores in the lists.")
    with together(), blaming("lists"):
        data = read_applications(lists, options, fit.fitted.items, [str(options.score)])
        with blaming("score"):
            written = data.scores(str(options.score))
    score, size = fit.fitted.sign * written, len(data.names)
    found = odds(bar, data.person, data.item, score, size)
    choices = tables.choices(data, score=written, p_clears=found.clears, p_placed=found.placed)

    likeliest, order = np.full(size, -1), np.argsort(found.placed, kind="stable")
    order = order[found.placed[order] > 0]
    likeliest[data.person[order]] = order
    people = pd.DataFrame({"person": data.names, "p_no_place": found.no_place}).assign(
        p_first=np.bincount(data.person, found.placed * (data.rank == 1), size),
        choices=np.bincount(data.person, minlength=size),
        eligible=np.bincount(data.person[np.isfinite(score)], minlength=size),
        **{
            f"likeliest_{k}": v
            for k, v in tables.named(data, np.append(data.item, -1)[likeliest]).items()
        },
        p_likeliest=np.append(found.placed, np.nan)[likeliest],
    )
    notes += _unlike_the_cutoffs(fit.fitted, score)
    if empty := int(np.isnan(score).sum()):
        notes.append(Condition(f"Applications that are not eligible: {empty:,} with no score."))
    every = (*notes, *data.notes, *how_named(data))
    return CohortChances(people, choices, fit.year, notes=every, sources=fit.sources + data.paths)
