"""What every forecast starts from: the rules, the papers, and the model that joins them."""

from dataclasses import replace
from typing import cast

from collegium.asking import together
from collegium.errors import InputError, require_between
from collegium.grades.api.sheets import naming, scheme_under
from collegium.grades.model import priors
from collegium.grades.model.classes import MOST_CORRELATION
from collegium.grades.model.factor_model import Degree
from collegium.grades.options import ForecastOptions, SittingOptions
from collegium.grades.read import own_marks
from collegium.grades.read.marking import MarkSheet
from collegium.grades.read.papers import (
    Papers,
    catalogue,
    has_statistics,
    read_catalogue,
    require_scale,
)
from collegium.grades.read.scheme import THESE_ALONE, Scheme
from collegium.inputs.files import Source
from collegium.inputs.reader import for_another, read_table
from collegium.mentions import mention

WANTED = ["paper", "mean", "sd", "module", "course", "mark", "grade", "credits"]


@together()
def open_papers(options: ForecastOptions) -> tuple[Scheme, Papers]:
    """With one file, its columns say whether it is a table of papers or a student's own marks."""
    scheme, first, past = scheme_under(options.scheme, options), options.table, None
    marking = scheme.marking
    if first is None and options.papers is None:
        raise InputError(f"Give a file of your marks, or a table of {mention('papers')}.", "table")
    if options.papers is not None:
        past = read_catalogue(
            options.papers, options if first is None else for_another(options), marking
        )
        if first is None:
            return checked(scheme, past, options.as_listed)
        require_scale(past.source, past.arrays.moments, scheme)
    if isinstance(first, Papers) and past is None:
        return checked(scheme, first, options.as_listed)
    sheet = MarkSheet.of(read_table(cast(Source, first), WANTED, options), marking)
    if past is None and has_statistics(sheet):
        return checked(scheme, catalogue(sheet), options.as_listed)
    marks = own_marks.read(sheet, naming(options))
    papers = own_marks.as_papers(sheet, marks, past, scheme)
    # With no credits, how much of a degree they make is unknown.
    unsized = "credits" not in marks and papers.column("credits").max() <= 1
    unsized &= any(size.op == "credits" for size, _ in scheme.sizes)
    return checked(scheme, papers, options.as_listed or bool(unsized))


def checked(scheme: Scheme, papers: Papers, as_listed: bool) -> tuple[Scheme, Papers]:
    if papers.has_past:
        require_scale(papers.source, papers.arrays.moments, scheme)
    if as_listed:
        return scheme.as_listed(), replace(papers, notes=[*papers.notes, THESE_ALONE])
    return scheme, papers


def degree_of(
    scheme: Scheme,
    papers: Papers,
    options: SittingOptions,
    rho: float | None,
    drift: float | None = None,
) -> Degree:
    """Options come first, then the scheme, then the papers, and then the prior."""
    arrays, prior, scale = papers.arrays, scheme.prior, scheme.scale(options.continuous)
    # A scheme's correlation is within a cohort, and so only for papers whose means are known.
    known = [scheme.settings.correlation, papers.correlation] * papers.has_past
    known += [prior.correlation] * papers.is_own
    if (rho := next((one for one in (rho, *known) if one is not None), None)) is None:
        raise InputError(
            "A forecast needs the correlation between a student's marks. Give "
            f"{mention('correlation')}, or put it in the scheme file. To get one, run `collegium "
            "grades calibrate` with the share of students who get a class, or `collegium grades "
            "fit` on students' marks.",
            "correlation",
        )
    require_between("correlation", rho, 0, MOST_CORRELATION)
    given = (
        options.subject_correlation,
        scheme.settings.subject_correlation if papers.has_past else None,
        rho,
    )
    within = next(one for one in given if one is not None)
    require_between("subject_correlation", within, rho, MOST_CORRELATION)
    if within > rho and not any(papers.frame["subject"]):
        raise InputError(
            f"A correlation within subjects needs a subject column in {papers.source}.",
            "subject_correlation",
        )
    if drift is None:
        is_plain = papers.correlation is None and not arrays.assumed.any()
        drift = 0 if is_plain else priors.DRIFT if papers.has_past else prior.drift
    doubt = priors.SPREAD_DOUBT * arrays.assumed.any()
    bounds = papers.bounds(scheme.marking, scale)
    return Degree(scheme, arrays, scale, bounds, rho, within, drift, doubt, options.seed)


def open_degree(scheme: Scheme, papers: Papers, options: ForecastOptions) -> Degree:
    """Raises any error that these options would give for every student."""
    require_between("correlation_error", options.correlation_error or 0, 0, MOST_CORRELATION)
    return degree_of(scheme, papers, options, options.correlation, options.drift)
