"""Assessments within modules. Each is a paper, with a `module` and its `weight` there."""

import pandas as pd

from collegium.grades.read.marking import CREDIT, IGNORE, MarkSheet

DETAILS = ["credits", "year", "subject"]


def weighed(sheet: MarkSheet, marks: pd.DataFrame, column: int) -> pd.DataFrame:
    """Weights become shares of the module's mark, and its credits are shared likewise. What holds
    for a whole module need stand on only one of its rows. `marks` has the sheet's index."""
    rows, module = marks.index.to_numpy(), [marks["student"], marks["module"]]

    def refuse(wrong: "pd.Series[bool]", problem: str) -> None:
        for row in rows[wrong.to_numpy()][:1]:
            raise sheet.error(int(row), column, problem.format(repr(marks["module"][row])))

    weight = pd.Series(sheet.numbers(column)[rows], marks.index)
    alone = weight.groupby(module).transform("size") == 1
    weight = weight.mask(alone & weight.isna(), 100)
    refuse(~(weight >= 0), "must be this assessment's share of {}, such as 40.")
    total = weight.groupby(module).transform("sum")
    refuse(
        ((total - 100).abs() > 1.5) & ((total - 1).abs() > 0.015),
        "and the other weights of {} do not add up to 100. List all its assessments, with those to "
        "come left empty.",
    )
    for name in marks.columns.intersection(DETAILS):
        own = marks[name].mask(marks[name] == "").groupby(module)
        refuse(own.transform("nunique") > 1, f"is in {{}}, whose rows differ in their {name}.")
        marks = marks.assign(**{name: own.transform("first").fillna(marks[name])})

    # The others make up for an assessment that was excused.
    graded = weight * ~marks["kind"].isin([CREDIT, IGNORE])
    weight = graded.where(graded.groupby(module).transform("sum") > 0, weight)
    weight /= weight.groupby(module).transform("sum")
    marks = marks.assign(weight=weight)
    return marks.assign(credits=marks["credits"] * weight) if "credits" in marks else marks


def as_modules(marks: pd.DataFrame) -> pd.DataFrame:
    """A row for each module, with the weighted mean of the marks that it has."""
    if "module" not in marks:
        return marks
    marks = marks[marks["weight"] > 0]
    parts = marks.assign(
        mark=marks["mark"] * marks["weight"], credits=marks.get("credits", marks["weight"])
    )
    sums = dict.fromkeys(("mark", "weight", "credits"), "sum")
    firsts = dict.fromkeys(marks.columns.intersection(["kind", "year", "subject"]), "first")
    found = parts.groupby(["student", "module"], sort=False).agg(sums | firsts).reset_index()
    found[["mark", "credits"]] = found[["mark", "credits"]].div(found["weight"], axis=0).round(9)
    return found.rename(columns={"module": "paper"})
