"""What class did each student get?"""

import numpy as np
import pandas as pd

from collegium.arrays import Floats, Texts
from collegium.asking import together
from collegium.grades.api.sheets import naming, scheme_under
from collegium.grades.model.evaluation import Evaluator, Slots
from collegium.grades.model.rules import NUMBER
from collegium.grades.options import ClassifyOptions
from collegium.grades.read import assessments, missing_marks
from collegium.grades.read.cohort import Cohort, as_sittings, read_cohort
from collegium.grades.read.marking import SET, MarkSheet
from collegium.grades.read.papers import read_catalogue
from collegium.grades.read.scheme import THESE_ALONE, Scheme
from collegium.grades.results.classification import Classification
from collegium.inputs.files import paths
from collegium.inputs.reader import for_another, read_table
from collegium.verbs import verb
from collegium.words import Condition


@verb(ClassifyOptions)
def classify(options: ClassifyOptions) -> Classification:
    """Apply a scheme to real marks.

    Examples
    --------
    >>> from collegium import examples, grades
    >>> result = grades.classify(examples.path("finalists.csv"), scheme="oxford-ppe")
    >>> sum(result.classes.values())
    120
    """
    rules = scheme_under(options.scheme, options)
    rules, marking = rules.as_listed() if options.as_listed else rules, rules.marking
    with together():
        table = MarkSheet.of(read_table(options.marks, (), options), marking)
        cohort = read_cohort(table, naming(options))
        missing_marks.ask_empty(table, naming(options))
    if options.as_listed:
        table.notes.append(THESE_ALONE)
    frame = pd.concat([cohort.marks, cohort.blanks], ignore_index=True)
    sources = paths(table, rules)
    if options.papers is not None:
        known = read_catalogue(options.papers, for_another(options), marking, needed=())
        modules = frame.get("module", frame["paper"])
        found = {name: known.find(name, "papers") for name in modules.unique()}
        details = known.frame[["subject", "credits", "year"]].iloc[modules.map(found)]
        details = details.assign(credits=details["credits"] * np.asarray(frame.get("weight", 1)))
        frame = frame.combine_first(details.set_axis(frame.index))
        table.notes.extend(known.notes)
        sources += known.sources
    listed, blank, policy = frame, frame["mark"].isna(), rules.settings.missing
    policy = policy or ("ignore" if options.as_listed else None)
    frame, students = frame[~blank], cohort.students
    # A scheme that gives the degree's size says itself who lacks a paper.
    by_load = not (rules.settings.credits or options.as_listed) and (
        not rules.settings.papers or policy == "zero"
    )
    lacking = missing_marks.absent(Cohort(students, frame, listed[blank]), by_load)
    if policy and "earlier" in lacking:  # until a resit is marked, the attempt before it stands
        stands = lacking["earlier"].notna()
        frame = pd.concat([frame, lacking[stands].assign(mark=lacking["earlier"])])
        lacking = lacking[~stands]
    if policy == "zero":
        frame = pd.concat([frame, lacking.assign(mark=0.0, kind=SET)])
    if policy and len(lacking):
        action = "count as 0" if policy == "zero" else "are left out"
        table.notes.append(Condition(f"Missing marks {action}: {len(lacking):,}."))
    reasons = [
        missing_marks.reasons(one[:0] if policy else one) for one in (listed[blank], lacking)
    ]
    sittings = as_sittings(table, len(students), assessments.as_modules(frame))
    classes = _classes(rules, students, *sittings, reasons)
    return Classification(classes, rules, notes=tuple(table.notes), sources=sources)


def _classes(
    rules: Scheme, students: Texts, slots: Slots, marks: Floats, reasons: "list[pd.Series[str]]"
) -> pd.DataFrame:
    """`reasons` are by student: for empty marks, and for any that they seem to lack."""
    evaluate, faults = Evaluator(slots, marks), rules.faults(slots)
    taken = (slots.credits > 0).sum(axis=1)
    empty, lacking = reasons
    for own in (lacking[faults[lacking.index.to_numpy(int)] == ""], empty):
        faults[own.index.to_numpy(int)] = own.to_numpy()
    faults[taken == 0] = "There are no marks."
    found = np.array(rules.classes, object)[
        np.broadcast_to(rules.classify(evaluate), len(students))
    ]
    total = np.where(taken > 0, slots.credits.sum(axis=1), np.nan)
    result = pd.DataFrame(
        {
            "student": students,
            "class": np.where(faults == "", found, None),  # type: ignore[call-overload]
            "papers": taken,
            "mean": (np.vecdot(evaluate.marks, slots.credits) / total).round(9),
            "rule": np.where(faults == "", rules.explain(evaluate), faults),
        }
    )
    for name, rule in rules.defined.items():
        if rule.kind == NUMBER and rule.needs_marks and name.casefold() not in result:
            values = np.where(faults == "", evaluate(rule), np.nan).round(9)
            result.insert(result.shape[1] - 1, name, np.where(np.isinf(values), np.nan, values))
    return result
