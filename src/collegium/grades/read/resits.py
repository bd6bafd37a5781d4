"""Several attempts at one paper: which counts, and at most for how much."""

import re
from collections.abc import Iterable

import numpy as np
import pandas as pd

from collegium.arrays import Flags, Floats, Ints, Texts
from collegium.asking import Question, ask
from collegium.grades.read.marking import ATTEMPTS, CREDIT, IGNORE, SET, MarkSheet
from collegium.inputs import keys
from collegium.mentions import mention

PROMPTS = re.compile(r"(?i)\bre-?(sit|sat|take|assess)|\b(referr|capped|2nd|second attempt)")


def counted(
    sheet: MarkSheet, marks: pd.DataFrame, names: Texts, attempt: int | None
) -> pd.DataFrame:
    """`marks` has a row for each of the sheet's, which `names` describe. Those that count are kept.
    A resit that is still to come gets its `cap`, the `earlier` mark, and any `floor` from that."""
    rule, cap = sheet.marking.resits, sheet.marking.resit_cap
    paper = marks.groupby(["student", "paper"], sort=False).ngroup().to_numpy()
    live = (marks["kind"] != IGNORE).to_numpy()
    repeated = live & (np.bincount(paper, live)[paper] > 1)
    number = _numbered(sheet, np.where(live, paper, -1), repeated, names, attempt)
    if cap is not None:
        capped = (number > 1) & (marks["mark"] > cap).to_numpy()
        sheet.state(f"capped {{}} at {cap:g}", capped, "resit")
        marks.loc[capped, ["mark", "kind"]] = cap, SET
        marks["cap"] = np.where((number > 1) & marks["mark"].isna(), cap, np.inf)
    if not repeated.any() or rule == "all":
        return marks.iloc[np.flatnonzero(live | (np.bincount(paper, live)[paper] == 0))]

    best = marks["mark"].fillna(np.inf).mask(marks["kind"] == CREDIT, sheet.marking.scale.highest)
    merit = {"first": -number, "best": best.to_numpy(float)}.get(rule or "last", number)

    def winners(among: Flags) -> Ints:
        """[paper] a row."""
        return pd.Series(np.where(among, merit, -np.inf)).groupby(paper).idxmax().to_numpy(np.int64)

    kept, awaited = np.isin(np.arange(len(marks)), winners(live)), marks["mark"].isna().to_numpy()
    sheet.state(f"left out {{}}, as {ATTEMPTS[rule or 'last']}", live & ~kept, "attempt")
    earlier = marks["mark"].where(live).to_numpy()[winners(live & ~awaited)][paper]
    marks["earlier"] = np.where(awaited, earlier, np.nan)
    marks["floor"] = marks["earlier"].where(np.full(len(marks), rule == "best")).fillna(-np.inf)
    return marks.iloc[np.flatnonzero(kept)]


def _numbered(
    sheet: MarkSheet, paper: Ints, repeated: Flags, names: Texts, attempt: int | None
) -> Floats:
    """[row] which attempt it is. `paper` numbers each student's papers, with -1 for none."""
    rule, cap, in_order = sheet.marking.resits, sheet.marking.resit_cap, sheet.marking.in_order
    number: Floats = pd.Series(paper).groupby(paper).cumcount().to_numpy() + 1.0
    if attempt is not None and not in_order:
        number = np.nan_to_num(sheet.numbers(attempt), nan=1)
    if not repeated.any():
        return number
    if attempt is None and not in_order and rule is not None:
        if cap is not None or rule in ("first", "last"):
            cause = (
                f"{sheet.name} has several rows for {names[repeated][0]!r}, and their order "
                "matters. Number them in a column named attempt."
            )
            readings = {"later rows are later attempts": {"in_order": True}}
            ask(Question(cause, readings, sheet.lines[repeated][:20].tolist()))
    elif not in_order and rule != "all":
        remedy = (
            f"Name any column of students, add a column to {mention('paper')}, or keep one row "
            f"with {mention('where')}. If they are attempts, say which counts with "
            f"{mention('resits')}."
        )
        cell = (
            paper
            if attempt is None
            else np.where(paper < 0, -1, pd.factorize(paper + 1j * number)[0])
        )
        keys.require_one_row(sheet, cell, names, [], remedy)
    if rule is None:
        cause = (
            f"{sheet.name}: {names[repeated][0]!r} was sat more than once. If resits are capped, "
            f"add {mention('resit_cap')}."
        )
        rules = {meaning: {"resits": one} for one, meaning in ATTEMPTS.items()}
        ask(Question(cause, rules, sheet.lines[repeated][:20].tolist()))
    return number


def ask_columns(sheet: MarkSheet, used: Iterable[int | None]) -> None:
    """Marks of resits in a column of their own would be passed over."""
    for column in sheet.spare(used):
        if PROMPTS.search(name := sheet.columns[column]) and sheet.cells[:, column].any():
            doubt = (
                "it may be about resits. Give each resit a row, with 2 in a column named attempt."
            )
            sheet.ask_column(column, doubt, {"it changes no mark": {"labels": [name]}})
