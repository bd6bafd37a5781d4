"""Where will next year's cut-offs be?"""

import os
from itertools import compress
from pathlib import Path

import numpy as np

from collegium.admissions.model.forecast import forecast
from collegium.admissions.options import CutoffsOptions, LoadOptions
from collegium.admissions.read import fit_file
from collegium.admissions.read.fit_file import Forecast
from collegium.admissions.read.history import Layout, read_history
from collegium.admissions.results.cutoffs import Cutoffs, FitSource
from collegium.asking import together
from collegium.errors import blaming, misused, wrong_type
from collegium.inputs import years
from collegium.inputs.files import paths
from collegium.inputs.reader import read_table
from collegium.inputs.tables import YEAR, YEARS
from collegium.options import several
from collegium.runs import archives, chains
from collegium.verbs import verb


@verb(CutoffsOptions)
def cutoffs(options: CutoffsOptions) -> Cutoffs:
    """Forecast each course's next cut-off, and whether it fills.

    Examples
    --------
    >>> from collegium import admissions, examples
    >>> history = examples.path("cutoffs.csv")
    >>> fit = admissions.cutoffs(history, item="course", year="year", cutoff="cutoff", open="all")
    >>> fit.year
    '2027'
    """
    sign = -1 if options.lower_is_better else 1
    if (is_spread := years.are_spread(options.history, options)) == bool(options.year):
        raise misused("year", f"is needed unless {YEAR} is in a name, and only then.")
    layout = Layout(
        several(options.item),
        options.year or YEARS,
        options.cutoff,
        options.name,
        options.seats,
        options.minimum,
        *map(several, (options.group, options.open, options.period)),
    )
    with together():
        each = years.read_years(options.history, options) if is_spread else {}
        table = years.stacked(each) if each else read_table(options.history, (), options)
        published = read_history(table, layout, options.for_year, sign)
    history, items, offered = published.history, published.items, published.offered
    best = np.inf if options.best is None else sign * options.best
    if (history.cutoff > best).any():
        raise misused("best", f"is passed by a cut-off of {sign * np.nanmax(history.cutoff):g}.")
    with chains.one_core_each():
        outlook = forecast(history, best).take(offered)
    texts = (list(compress(one, offered)) for one in (items.codes, items.names, items.labels))
    codes, names, labels = texts
    known = history.cutoff[offered], history.full[offered]
    fitted = Forecast(codes, names, labels, published.years, sign, options.seed, *known, outlook)
    result = Cutoffs(fitted, notes=tuple(table.notes), sources=paths(table, *each.values()))
    if options.save:
        result.save_fit(options.save)
    return result


@verb(LoadOptions)
def load(options: LoadOptions) -> Cutoffs:
    """Open a forecast that `cutoffs` saved.

    Examples
    --------
    >>> from collegium import admissions, examples
    >>> history, columns = examples.path("cutoffs.csv"), {"item": "course", "cutoff": "cutoff"}
    >>> fit = admissions.cutoffs(history, year="year", open="all", save="next.fit", **columns)
    >>> admissions.load("next.fit").table.equals(fit.table)
    True
    """
    return open_fit(options.fit)


def open_fit(source: FitSource) -> Cutoffs:
    if isinstance(source, Cutoffs):
        return source
    if not isinstance(source, str | os.PathLike):
        raise wrong_type(source, "a path or a fit", "fit")
    path, refusal = (
        Path(source).expanduser(),
        "is not a fit that `admissions cutoffs` saved, or is damaged.",
    )
    with blaming("fit"):
        fitted, notes = archives.read(path, {fit_file.KIND: fit_file.decode}, refusal)
    return Cutoffs(fitted, notes=notes, sources=(path.resolve(),))
