"""Several attempts at one paper: which counts, and at most for how much."""

import numpy as np
import pandas as pd

from collegium.arrays import Texts
from collegium.grades.read.marking import ATTEMPTS, IGNORE, SET, MarkSheet
from collegium.inputs import keys
from collegium.mentions import mention


def counted(
    sheet: MarkSheet, marks: pd.DataFrame, names: Texts, attempt: int | None
) -> pd.DataFrame:
    """`marks` has a row for each of the sheet's, which `names` describe. Those that count are kept.
    A resit that is still to come gets its `cap`, and the `floor` that earlier attempts give it."""
    rule, cap = sheet.marking.resits, sheet.marking.resit_cap
    paper = marks.groupby(["student", "paper"], sort=False).ngroup().to_numpy()
    live = (marks["kind"] != IGNORE).to_numpy()
    number = (
        np.ones(len(marks)) if attempt is None else np.nan_to_num(sheet.numbers(attempt), nan=1)
    )
    if rule != "all" and (attempt is not None or rule != "best" or cap is not None):
        remedy = (
            f"Name any column of students, or keep the mark that counts with {mention('where')}. "
            "For resits, number them in a column named attempt. If all count, give "
            f"{mention('resits', 'all')}."
        )
        cell = pd.factorize(paper + 1j * number)[0]
        keys.require_one_row(sheet, np.where(live, cell, -1), names, [], remedy)
    repeated = live & (np.bincount(paper, live)[paper] > 1)
    if attempt is not None and rule is None and repeated.any():
        doubt = f"a paper was sat more than once. If resits are capped, add {mention('resit_cap')}."
        readings = {meaning: {"resits": one} for one, meaning in ATTEMPTS.items()}
        sheet.ask_column(attempt, doubt, readings, repeated)
    if cap is not None:
        capped = (number > 1) & (marks["mark"] > cap).to_numpy()
        sheet.state(f"capped {{}} at {cap:g}", capped, "resit")
        marks.loc[capped, ["mark", "kind"]] = cap, SET
        marks["cap"] = np.where((number > 1) & marks["mark"].isna(), cap, np.inf)
    if not repeated.any() or rule == "all":
        return marks.iloc[np.flatnonzero(live | (np.bincount(paper, live)[paper] == 0))]

    merit = {"first": -number, "best": marks["mark"].fillna(np.inf)}.get(rule or "last", number)
    kept = np.zeros(len(marks), bool)
    kept[pd.Series(np.where(live, merit, -np.inf)).groupby(paper).idxmax().to_numpy()] = True
    sheet.state(f"left out {{}}, as {ATTEMPTS[rule or 'last']}", live & ~kept, "attempt")
    if rule == "best":
        best = marks["mark"].where(live).groupby(paper).transform("max")
        marks["floor"] = best.where(marks["mark"].isna()).fillna(-np.inf)
    return marks[kept]
