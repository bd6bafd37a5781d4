"""Who gets in?"""

from functools import partial

import numpy as np

from collegium.admissions.api.people import how_named, read_placing
from collegium.admissions.model import lottery, outcome
from collegium.admissions.model.market import Market, with_reserves
from collegium.admissions.model.outcome import Outcome
from collegium.admissions.options import MatchOptions
from collegium.admissions.read.courses import changed_seats
from collegium.admissions.read.market import Round, read_round
from collegium.admissions.results.matching import Matching
from collegium.admissions.results.people import People
from collegium.admissions.show import tables
from collegium.admissions.show.explanation import explain
from collegium.admissions.show.facts import Explanation, Facts, Offers
from collegium.arrays import Floats, Ints, scrambled
from collegium.asking import together
from collegium.errors import blaming, misused
from collegium.inputs.reader import assignments
from collegium.mentions import mention
from collegium.options import several
from collegium.report.content import stated
from collegium.runs import chains
from collegium.verbs import verb
from collegium.words import Condition

MOST_KINDS = 20
SMALL = 20_000  # applications
JOB = 200_000  # applications × lotteries


@verb(MatchOptions)
def match(options: MatchOptions) -> Matching:
    """Place applicants by deferred acceptance, so that nobody loses a seat to a lower score.

    Examples
    --------
    >>> from collegium import admissions, examples
    >>> lists, courses = examples.path("applicants.csv"), examples.path("courses.csv")
    >>> columns = {"choices": "pref*", "seats": "seats", "score": "score"}
    >>> result = admissions.match(lists, items=courses, **columns)
    >>> len(result.placements), bool((result.table["placed"] <= result.table["seats"]).all())
    (1500, True)
    """
    reserved = assignments(options.reserved, "reserved", "SEATS_COL=FLAG_COL")
    _require_sense(options, len(reserved))
    with together():
        data, described = read_placing(options)
        scoring = options.score, options.minimum, reserved, options.lower_is_better
        entry = read_round(data, options.seats, *scoring)
        with blaming("offered"):
            offers = data.offers(options.offered) if options.offered else None
    given = assignments(options.set_seats, "set_seats", "ITEM=N")
    seats = changed_seats(data.items, entry.seats, several(options.close), given)
    asked = None if options.explain is None else data.find(options.explain, "explain")

    market = entry.market()
    before = now = _run(entry, market, entry.seats, options)
    if is_what_if := bool(options.close or given):
        now = _run(entry, market, seats, options)
    pools = tables.pools(entry, seats, now.taken, now.market.course)
    courses, people = tables.courses(*pools), tables.placements(data, now.choice)
    if reserved:
        kind = np.append(now.market.course, 0)[now.placed] // len(data.items)
        people["reserved"] = np.array([None, *reserved], object)[kind]
    if is_what_if:
        was = tables.courses(*tables.pools(entry, entry.seats, before.taken, before.market.course))
        courses = courses.join(was[["seats", "placed", "full", "cutoff"]].add_suffix("_before"))
        people = people.join(tables.change(people, tables.placements(data, before.choice)))

    chance, draws = _chances(now, len(data.item), options)
    in_doubt = np.bincount(data.person, (chance > 0) & (chance < 1), len(people)) > 0
    if in_doubt.any():
        people["p_placed"] = np.bincount(data.person, chance, len(people)).round(10)
        people["p_first"] = np.bincount(data.person, chance * (data.rank == 1), len(people)).round(
            10
        )
    explained = None
    if asked is not None:
        reasons = explain(entry, now, asked).assign(chance=chance[data.person == asked])
        explained = Explanation(data.names[asked], reasons)

    facts = Facts(
        courses,
        people,
        tables.reserved(pools[1:], entry.kinds),
        tables.groups(people, described, options.smallest),
        bool(entry.sign),
        options.ties == "admit",
        options.proposing,
        int((np.bincount(data.person[entry.eligible], minlength=len(people)) == 0).sum()),
        draws,
        int(in_doubt.sum()),
        None if offers is None else _agreement(offers, np.append(data.item, -1)[before.choice]),
        explained,
    )
    shows_people = options.placements or options.chances or is_what_if or explained
    notes = (*_conditions(entry, seats), *data.notes, *(how_named(data) if shows_people else ()))
    result = Matching(
        facts, partial(tables.choices, data, chance=chance), notes=notes, sources=data.paths
    )
    if options.placements:
        People.of(result, "Placements", people).save(options.placements)
    if options.chances:
        People.of(result, "Chances", result.chances).save(options.chances)
    return result


def _require_sense(options: MatchOptions, kinds: int) -> None:
    needing = {
        "minimum": options.minimum,
        "lower_is_better": options.lower_is_better,
        "ties": options.ties == "admit",
    }
    for name in (name for name, given in needing.items() if given and not options.score):
        raise misused(name, f"needs {mention('score')}. Without scores, a lottery decides.")
    if kinds > MOST_KINDS:
        raise misused("reserved", f"takes at most {MOST_KINDS} kinds of seat.")


def _run(entry: Round, whole: Market, seats: Ints, options: MatchOptions) -> Outcome:
    eligible = np.flatnonzero(entry.eligible)
    ordinary = whole.take(eligible)._replace(seats=seats[0])
    market, source = with_reserves(ordinary, seats[1:], entry.entitled[eligible])
    by_courses = options.proposing == "courses"
    return outcome.run(market, eligible[source], options.ties, by_courses, options.seed)


def _chances(now: Outcome, choices: int, options: MatchOptions) -> tuple[Floats, int]:
    """[choice] its chance of being the one that succeeds, and the number of lotteries run. The
    first is the real one, so that what happened never has a chance of 0."""
    wins, draws = np.bincount(now.placed + 1, minlength=len(now.source) + 1)[1:] * 1.0, 0
    by_courses = options.proposing == "courses"
    part = None if options.draws == 0 else lottery.contest(now.market, options.ties, by_courses)
    if part:
        draws = options.draws or (1000 if choices <= SMALL else 200)
        seeds = scrambled(np.arange(1, draws, dtype=np.uint64)) ^ np.uint64(options.seed)
        size = max(JOB // len(part.source), 1)
        jobs = [seeds[k : k + size].tolist() for k in range(0, len(seeds), size)]
        step = partial(lottery.wins, part.market, options.ties, by_courses)
        for done, more in enumerate(chains.stream(step, jobs, options.workers)):
            options.progress("Drawing lotteries", done * size, draws)
            wins[part.source] += more
        wins[part.certain] = draws
    return np.bincount(now.source, wins, choices) / max(draws, 1), draws


def _agreement(offers: Ints, item: Ints) -> Offers:
    if not (made := offers >= 0).any():
        raise misused("offered", "names a column with no offer in it.")
    return Offers(int(made.sum()), int((made & (offers == item)).sum()))


def _conditions(entry: Round, seats: Ints) -> list[Condition]:
    labels, changed = entry.data.items.labels, np.flatnonzero((seats != entry.seats).any(axis=0))
    what_if = [
        f"{labels[k]} has {seats[0, k]:,} seats, and not {entry.seats[0, k]:,}"
        if seats[:, k].any()
        else f"{labels[k]} closes"
        for k in changed
    ]
    counts = {
        "with no score": np.isnan(entry.score).sum(),
        "that miss a minimum": entry.too_low.sum(),
    }
    barred = [f"{count:,} {why}" for why, count in counts.items() if count]
    return [*stated("What if", what_if), *stated("Applications that are not eligible", barred)]
