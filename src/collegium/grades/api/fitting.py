"""What are each paper's marks like?"""

from dataclasses import replace

import numpy as np
import pandas as pd

from collegium.arrays import Floats, Ints
from collegium.asking import together
from collegium.errors import InputError, misused
from collegium.grades.api.sheets import naming, scheme_under
from collegium.grades.model import abilities, marginals, scoring, shapes
from collegium.grades.model.abilities import Abilities, Correlations
from collegium.grades.model.marginals import Scale
from collegium.grades.options import FitOptions
from collegium.grades.read import headings, past_results
from collegium.grades.read.headings import optional
from collegium.grades.read.history import count_columns, read_history
from collegium.grades.read.marking import MarkSheet
from collegium.grades.read.papers import UNDER, flags, require_scale
from collegium.grades.read.past_results import Rows
from collegium.grades.read.scheme import Scheme
from collegium.grades.results.paper_fit import PaperFit
from collegium.inputs.files import paths
from collegium.inputs.reader import read_table
from collegium.mentions import mention
from collegium.options import several
from collegium.verbs import verb


@verb(FitOptions)
def fit(options: FitOptions) -> PaperFit:
    """Fit papers to counts in mark bands, to reported means and sds, or to students' own marks.

    Examples
    --------
    >>> from collegium import examples, grades
    >>> result = grades.fit(examples.path("exam_results.csv"), paper="paper", year="year")
    >>> result.table.columns[:4].tolist()
    ['paper', 'subject', 'mean', 'sd']
    """
    rules = scheme_under("oxford-ppe" if options.scheme is None else options.scheme, options)
    scale = rules.scale(options.continuous)
    with together():
        table, rows, marks = _read(options, rules, scale)
    found = Abilities(Correlations(), None, rows.history.selection)
    if marks is not None:
        found = abilities.fit(past_results.numbered(marks, rows, scale), scale)
    fitted, mass, by_year = _pool(rows, found.selection, scale)
    shares, shape = _shapes(
        mass, fitted["students"].to_numpy(), rows, scale, list(rules.marking.letters)
    )
    if marks is not None:
        takers = fitted["paper"].map(marks.groupby("paper")["mark"].mean())
        fitted.insert(4, "takers_mean", takers.round(3))
    if found.loadings is not None:
        fitted["ability_loading"] = found.loadings.round(3)
    fitted["flag"] = flags(fitted)
    require_scale(table.name, fitted[["mean", "sd"]].to_numpy().T, rules)
    carried = {"credits": options.credits, "year": options.study_year}
    listed = None if options.credits or marks is not None else optional(table, "credits")
    if listed is not None and (table.parse_numbers(listed)[0] > 0).all():
        carried = {"year": options.study_year, "credits": table.columns[listed]}
    for name, column in carried.items():
        if column:
            fitted[name] = past_results.latest_values(table, table.find(column), rows)
    if marks is not None:
        fitted = past_results.with_own_details(fitted, marks)
    return PaperFit(
        pd.concat([fitted, shares], axis=1),
        by_year,
        shape,
        found.correlations,
        notes=tuple(table.notes),
        sources=paths(table, rules),
    )


def _read(
    options: FitOptions, rules: Scheme, scale: Scale
) -> tuple[MarkSheet, Rows, pd.DataFrame | None]:
    """The last result is the students' own marks, if the table has those."""
    table = MarkSheet.of(read_table(options.results, (), options), rules.marking)
    paper = several(options.paper)
    if bool(options.mean) != bool(options.sd):
        raise InputError(f"Give both {mention('mean')} and {mention('sd')}, or neither.", "mean")
    if options.exclude_year and not options.year:
        raise misused("exclude_year", f"needs {mention('year')}.")
    years = np.full(len(table.cells), np.nan)
    if options.year:
        table, years = past_results.read_years(
            table, table.find(options.year), several(options.period), several(options.exclude_year)
        )
    mean, sd, named = options.mean, options.sd, optional(table, *headings.PAPER)
    is_plain = named is not None and not (options.mark or count_columns(table))
    if not mean and is_plain and table.among("mean") and table.among("sd"):
        mean, sd = "mean", "sd"
    if mean or count_columns(table):
        paper = paper or ([] if named is None else [table.columns[named]])
        kept = past_results.without_totals(table, paper, mean, options.total, options.year)
        table, years = table.take(kept), years[kept]
        history = read_history(table, scale, mean, sd, options.total, options.bands)
        return table, past_results.published(table, paper, options.subject, years, history), None
    marks = past_results.own_marks(table, naming(options), options.subject, years)
    marks = past_results.without_few(table, marks, options.smallest)
    return table, past_results.tabulated(marks, scale), marks


def _pool(rows: Rows, selection: Floats, scale: Scale) -> tuple[pd.DataFrame, Floats, pd.DataFrame]:
    """The papers' figures, their chances of each mark, and their results by year."""
    layout, subjects = past_results.arrange(rows)
    found = scoring.fit_history(replace(rows.history, selection=selection), layout, scale)
    means, sds = marginals.moments(found.mass, scale.marks)
    table = pd.DataFrame(
        {
            "paper": rows.names,
            "subject": subjects,
            "mean": means,
            "sd": sds,
            "mean_error": found.errors[0],
            "sd_error": sds * found.errors[1],
            "trend": found.trends,
            "students": np.bincount(rows.paper, rows.history.size).round().astype(int),
            "years": np.bincount(rows.paper),
        }
    )
    by_year = pd.DataFrame(
        {"paper": rows.names[rows.paper], "subject": rows.subject, "year": rows.year}
    )
    return (
        table.round(3),
        found.mass,
        by_year.assign(students=rows.history.size, mean=found.row_means),
    )


def _shapes(
    mass: Floats, students: Ints, rows: Rows, scale: Scale, letters: list[str]
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Each paper's columns of shares, and the marks of all together. Only bands give a shape."""
    if not rows.history.has_bands.any():
        return pd.DataFrame(), pd.DataFrame()
    bounds = np.union1d(rows.history.bins, shapes.even_bins(scale))[1:]
    starts = (
        letters
        if scale.letters
        else list(map("{:g}".format, scale.marks if scale.step else scale.edges))
    )
    shares = pd.DataFrame(
        mass.cumsum(axis=1)[:, bounds - 1], columns=[UNDER + starts[k] for k in bounds]
    )
    bell = marginals.chances(*marginals.moments(mass, scale.marks), scale, bounds[:0], mass[:, :0])
    weights = students.clip(1) / students.clip(1).sum()
    overall = {
        "mark": letters if scale.letters else scale.marks,
        "fitted": weights @ mass,
        "bell": weights @ bell,
    }
    return shares.round(6), pd.DataFrame(overall)
