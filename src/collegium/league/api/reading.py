"""From the options to the institutions that can be ranked."""

from functools import partial
from pathlib import Path

from collegium.asking import together
from collegium.errors import InputError, misused, nearest
from collegium.inputs import cells, years
from collegium.inputs.files import paths
from collegium.inputs.reader import assignments, read_table
from collegium.inputs.tables import YEAR, YEARS, matches
from collegium.league.options import RankOptions
from collegium.league.read import measures
from collegium.league.read.data import Data, Keys, as_gaps, prepare, without_totals
from collegium.league.read.measures import Measure
from collegium.league.read.subgroups import Gap
from collegium.mentions import mention
from collegium.options import several

COMPOSITE = {"indicator", "indicator_error", "standardise", "weight_spread"}


@together()
def read(options: RankOptions) -> tuple[Data, list[str], tuple[Path, ...]]:
    """The data, the notes on it, and the files that it came from."""
    measure, gap = _measure(options), Gap.parse(options.gap) if options.gap else None
    if not (name := several(options.name)):
        raise InputError(
            f"Say which column names the institutions, with {mention('name')}.", "name"
        )
    by = Keys(
        name,
        options.label,
        options.year,
        several(options.period),
        options.sum_rows,
        options.smallest,
        gap,
        options.within,
        several(options.carry),
    )
    if years.are_spread(options.table, options):
        if options.year:
            raise misused("year", f"is not needed where {YEAR} is in a name.")
        each = years.read_years(options.table, options)
        table = years.stacked(
            {label: without_totals(one, measure, by) for label, one in each.items()}
        )
        by, sources = by._replace(year=YEARS), paths(*each.values())
    else:
        table = without_totals(read_table(options.table, (), options), measure, by)
        sources = paths(table)
    data = prepare(table, measure, by, several(options.adjust))
    if by.year and len(data.years) == 1 and not options.indicator:
        table.notes.append(
            f"{table.name} has results for one year only, so there is no change or forecast."
        )
    return as_gaps(data, gap.names(table), table.name) if gap else data, table.notes, sources


def weights(options: RankOptions) -> dict[str, float]:
    return measures.parse_points(options.indicator, "indicator", "COLUMN=WEIGHT, as in Teaching=30")


def _measure(options: RankOptions) -> Measure:
    """The way that the table gives its results, from the options that are set."""
    levels, total = (
        measures.parse_points(options.level, "level", "COLUMN=POINTS, as in First=5"),
        options.total,
    )
    successes, success = several(options.successes), several(options.success)
    kinds = [one.name for one in options.declared() if one.layouts]
    values = {name: getattr(options, name) for name in kinds}
    given = sorted(
        name for name, one in values.items() if one not in (None, "", (), {}) and one is not False
    )
    match given:
        case ["successes", "total"]:
            return Measure([*successes, total], measures.counts, sized=True, counted=True)
        case ["rate", "total"] | ["per", "rate", "total"]:
            return Measure(
                [options.rate, total], partial(measures.rates, per=options.per), sized=True
            )
        case ["level"] | ["level", "total"]:
            read = partial(measures.levels, points=list(levels.values()))
            return Measure([*levels, total], read, sized=bool(total), counted=not total)
        case ["outcome"] | ["outcome", "success"] | ["above", "outcome"]:
            read = partial(measures.outcomes, success=success, above=options.above)
            return Measure([options.outcome], read, by_student=True)
        case ["error", "estimate"]:
            return Measure([options.estimate, options.error], measures.estimates)
        case ["estimate", "lower", "upper"] | ["confidence", "estimate", "lower", "upper"]:
            read = partial(measures.intervals, confidence=options.confidence or 95)
            return Measure([options.estimate, options.lower, options.upper], read)
        case ["estimate", "sd", "total"]:
            if (sd := cells.typed_number(str(options.sd))) is not None and sd <= 0:
                raise misused("sd", "must be above 0.")
            names = [options.estimate, str(options.sd) if sd is None else None, total]
            return Measure(names, partial(measures.means, sd=sd), sized=True)
        case _ if options.indicator and set(given) <= COMPOSITE:
            return Measure(
                list(weights(options)), partial(measures.indicators, errors=_errors(options))
            )
    raise InputError(
        f"Say what the results are with one of: {mention('successes')} with {mention('total')}; "
        f"{mention('rate')} with {mention('total')}; {mention('level')} for each level; "
        f"{mention('outcome')}, alone or with {mention('success')} or {mention('above')}; "
        f"{mention('estimate')} with {mention('error')}, with {mention('lower')} and "
        f"{mention('upper')}, or with {mention('total')} and {mention('sd')}; "
        f"{mention('indicator')} for each part of a composite. Given: "
        f"{', '.join(map(mention, given)) or 'none'}.",
        "total" if {"successes", "rate"} & set(given) else next(iter(given), "successes"),
    )


def _errors(options: RankOptions) -> dict[int, str]:
    found, names = dict[int, str](), list(weights(options))
    for name, error in assignments(
        options.indicator_error, "indicator_error", "COLUMN=ERROR"
    ).items():
        if not (places := matches(name, names)):
            raise misused("indicator_error", f"{name!r} is no indicator.{nearest(name, names)}")
        found |= dict.fromkeys(places, error)
    return found
