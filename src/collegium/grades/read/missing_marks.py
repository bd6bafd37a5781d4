"""Marks that a student should have, and has not."""

import numpy as np
import pandas as pd

from collegium import words
from collegium.grades.read.cohort import Cohort, is_long
from collegium.grades.read.headings import Naming
from collegium.grades.read.marking import MarkSheet

FULL_LOAD = 0.8  # the quantile of students' credits


def absent(cohort: Cohort, by_load: bool) -> pd.DataFrame:
    """Rows like those of the marks. An empty cell may be an option that was not taken. So with
    `by_load`, a student with fewer credits than a full load lacks the most taken of the rest."""
    listed = pd.concat([cohort.marks, cohort.blanks])
    listed = listed.assign(load=listed.get("credits", listed.get("weight", 1.0)))
    loads = listed.groupby("student")["load"].sum()
    short = loads.quantile(FULL_LOAD, interpolation="higher") - loads
    short = short[(short > 1e-9) & by_load]
    found = [cohort.blanks]
    by_paper = listed.groupby("paper", sort=False)
    for paper in by_paper.size().sort_values(ascending=False, kind="stable").index:
        if short.empty:
            break
        own = by_paper.get_group(paper)
        lacking = short.index.difference(own["student"].tolist())
        found.append(own.iloc[np.zeros(len(lacking), int)].assign(student=lacking))
        short[lacking] -= own["load"].iloc[0]
        short = short[short > 1e-9]
    return pd.concat(found, ignore_index=True).drop(columns="load", errors="ignore")


def reasons(lacking: pd.DataFrame) -> "pd.Series[str]":
    """By student."""
    rule = 'To class them, put missing = "zero" or "ignore" in the scheme.'
    papers = lacking.groupby("student")["paper"].agg(list)
    return papers.map(lambda names: f"No mark for {words.some(names)}. {rule}")


def ask_empty(table: MarkSheet, naming: Naming) -> None:
    """Without `paper`, an empty column is otherwise passed over."""
    if naming.paper or is_long(table, naming):
        return
    whole = table.unfiltered or table
    for column in table.spare([0, *table.among(table.options.numbers)]):
        if not whole.cells[:, column].any():
            name = table.columns[column]
            readings = {"it is no paper": {"labels": [name]}, "it is a paper": {"numbers": [name]}}
            table.ask_column(
                column, "it is empty, so it may be a paper with no marks yet.", readings
            )
