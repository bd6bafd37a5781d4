"""The table of papers, and the sets of them that a scheme allows."""

import numpy as np
import pandas as pd

from collegium.arrays import Ints
from collegium.errors import blaming
from collegium.grades.model.evaluation import Evaluator
from collegium.grades.model.rules import COMPARISONS
from collegium.grades.model.selection import usual_set
from collegium.grades.options import ReadPapersOptions, SittingOptions
from collegium.grades.read.papers import Papers, read_catalogue
from collegium.grades.read.scheme import Scheme, SchemeSource, load_scheme
from collegium.inputs.files import Source
from collegium.options import Names
from collegium.verbs import verb


@verb(ReadPapersOptions)
def read_papers(options: ReadPapersOptions) -> Papers:
    """Read a table of papers once, to pass to many forecasts.

    Examples
    --------
    >>> from collegium import examples, grades
    >>> len(grades.read_papers(examples.path("papers.csv")))
    18
    """
    with blaming("source", papers="source"):
        return read_catalogue(options.source, options)


def limits(papers: Source | Papers, scheme: SchemeSource, take: Names) -> dict[str, bool]:
    """Each limit on the choice of papers, in words, and whether these papers meet it.

    Parameters
    ----------
    papers : a table of papers, or what `read_papers` returns
    scheme : a scheme's name or path, or what `load_scheme` returns
    take : a paper's name or a list of them

    Examples
    --------
    >>> from collegium import examples, grades
    >>> grades.limits(examples.path("papers.csv"), "oxford-ppe", ["Ethics", "Logic"])
    {'Take exactly 8 papers. You have 2.': False}
    """
    scheme, papers, taken = _open(papers, scheme, take)
    evaluate = Evaluator(papers.arrays.slots(taken[None]), np.zeros((1, len(taken))))
    found: dict[str, bool] = {}
    for why, rule in scheme.limits:
        met = bool(np.all(evaluate(rule)))
        if not met and rule.op in COMPARISONS and rule.parts[0].op in ("count", "credits"):
            why += f" You have {evaluate(rule.parts[0])[0]:g}."
        found[why] = met and found.get(why, True)
    if taken.size and all(found.values()) and (fault := scheme.faults(evaluate.slots)[0]):
        found[fault] = False
    return found


def usual_papers(papers: Source | Papers, scheme: SchemeSource, take: Names = ()) -> list[str]:
    """`take`, and as many of the most taken papers as the scheme's limits call for.

    Parameters
    ----------
    papers : a table of papers, or what `read_papers` returns
    scheme : a scheme's name or path, or what `load_scheme` returns
    take : a paper's name or a list of them

    Examples
    --------
    >>> from collegium import examples, grades
    >>> len(grades.usual_papers(examples.path("papers.csv"), "oxford-ppe", "Ethics"))
    8
    """
    scheme, papers, taken = _open(papers, scheme, take)
    chosen = usual_set(papers.arrays, scheme, scheme.scale(), pd.unique(taken))
    return [papers.names[k] for k in chosen]


def _open(
    papers: Source | Papers, scheme: SchemeSource, take: Names
) -> tuple[Scheme, Papers, Ints]:
    options, rules = SittingOptions(scheme=scheme, take=take), load_scheme(scheme)
    papers = read_catalogue(papers, options, rules.marking)
    return rules, papers, papers.find_all(options.take, "take")
