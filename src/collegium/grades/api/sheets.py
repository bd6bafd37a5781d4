"""What a verb's options say of a mark sheet."""

from dataclasses import replace

from collegium.grades.options import ClassifyOptions, FitOptions, ForecastOptions, SheetOptions
from collegium.grades.read.headings import Naming
from collegium.grades.read.scheme import Scheme, SchemeSource, load_scheme
from collegium.inputs.reader import assignments
from collegium.options import several


def naming(options: ClassifyOptions | FitOptions | ForecastOptions) -> Naming:
    student, mark = (
        (None, options.mark_column)
        if isinstance(options, ForecastOptions)
        else (options.student, options.mark)
    )
    rest = options.credits, options.max_mark, options.weight, options.out_of
    return Naming(student, several(options.paper), mark, *rest)


def scheme_under(source: SchemeSource, options: SheetOptions) -> Scheme:
    """The scheme, with the codes, levels and resits of the options in place of its own."""
    scheme = load_scheme(source)
    codes = assignments(options.code, "code", "CODE=MEANING")
    levels = assignments(options.level, "level", "LEVEL=YEAR")
    marking = scheme.marking.amended(codes, levels, options.resits, options.resit_cap)
    marking = marking._replace(in_order=options.in_order)
    return scheme if marking == scheme.marking else replace(scheme, marking=marking)
