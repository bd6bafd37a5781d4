"""Ranked lists as the mixture takes them, and the columns that say whose each is."""

import numpy as np
import pandas as pd

from collegium.inputs.lists import RankedLists
from collegium.preferences.model.mixture.mallows import Lists
from collegium.preferences.read.comparisons import ask_if_pairs

OWN_COLUMNS = {"row", "cluster", "family", "probability", "family_support"}  # of assignments
OWN_COLUMNS |= {"length", "log_likelihood"}  # of scores
OWN_COLUMNS |= {"conditions"}  # of any CSV


def identify(data: RankedLists, id: str | None) -> pd.DataFrame:
    """The columns that tell the user which list is which."""
    people = pd.DataFrame({"row": data.owners.rows})
    if id:
        column = data.owners.find(id)
        name = data.owners.columns[column]
        people[f"input_{name}" if name in OWN_COLUMNS else name] = data.owners.cells[:, column]
    return people


def as_arrays(data: RankedLists) -> Lists:
    """The last of n choices is forced, so a full list is the same as its first n − 1."""
    choices = np.ascontiguousarray(data.choices[:, : len(data.items) - 1])
    return Lists(choices, data.lengths.clip(max=choices.shape[1]), len(data.items))


def require_no_pairs(data: RankedLists) -> None:
    ask_if_pairs(data.owners, data.choices.ravel(), data.lengths, {})
