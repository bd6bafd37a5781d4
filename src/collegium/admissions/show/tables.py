"""The tables of a match or an allocation. A person's `choice` is the one won, or -1."""

from collections.abc import Mapping
from itertools import pairwise

import numpy as np
import pandas as pd

from collegium.admissions.model.stability import Intake
from collegium.admissions.read.applications import Applications
from collegium.admissions.read.market import Round
from collegium.arrays import Floats, Ints, Texts
from collegium.disclosure import withheld
from collegium.inputs import cells

MOST_VALUES, BANDS = 10, 4
OTHERS, NOT_GIVEN = "All others", "Not given"


def named(data: Applications, item: Ints) -> dict[str, Texts]:
    """The columns `item` and `name`, which are empty for -1."""
    texts = {"item": data.items.codes, "name": data.items.labels}
    return {column: np.array([*own, None], object)[item] for column, own in texts.items()}


def placements(data: Applications, choice: Ints) -> pd.DataFrame:
    rank = pd.arrays.IntegerArray(data.rank[choice], choice < 0)
    item = named(data, np.append(data.item, -1)[choice])
    columns = {"person": data.names, "item": item["item"], "rank": rank, "name": item["name"]}
    return pd.DataFrame(columns)


def choices(data: Applications, **more: Floats) -> pd.DataFrame:
    """A row for each application."""
    whose = {"person": data.names[data.person], "rank": data.rank}
    return pd.DataFrame({**whose, **named(data, data.item), **more})


def by_rank(people: pd.DataFrame) -> list[int]:
    return np.bincount(people["rank"].dropna().to_numpy(int))[1:].tolist()


def pools(entry: Round, seats: Ints, taken: Intake, course: Ints) -> list[pd.DataFrame]:
    """A table of the items for each kind of seat. `course` is that of each application."""
    full = taken.placed >= seats.ravel()
    items = named(entry.data, np.arange(seats.size) % seats.shape[1])
    every = pd.DataFrame(items).assign(
        seats=seats.ravel(),
        placed=taken.placed,
        full=full,
        cutoff=entry.as_written(np.where(full, taken.lowest, np.nan)),
        waiting=np.bincount(course[taken.preferred], minlength=seats.size),
    )
    size = seats.shape[1]
    return [every[k : k + size].reset_index(drop=True) for k in range(0, seats.size, size)]


def courses(ordinary: pd.DataFrame, *others: pd.DataFrame) -> pd.DataFrame:
    table = ordinary.copy()
    for name in ("seats", "placed") if others else ():
        table[f"reserved_{name}"] = extra = sum(one[name] for one in others)
        table[name] += extra
    return table


def reserved(pools: list[pd.DataFrame], kinds: list[str]) -> pd.DataFrame:
    parts = [
        own.assign(kind=kind)[own["seats"] > 0] for own, kind in zip(pools, kinds, strict=True)
    ]
    return pd.concat(parts, ignore_index=True) if parts else pd.DataFrame()


def change(now: pd.DataFrame, before: pd.DataFrame) -> pd.DataFrame:
    """The columns that a what-if adds to the placements."""
    rank, was = (one["rank"].to_numpy(float, na_value=np.inf) for one in (now, before))
    moved = (now["item"].fillna("") != before["item"].fillna("")).to_numpy()
    what = np.select([rank < was, rank > was, moved], ["gains", "loses", "moves"], "same")
    return before[["item", "rank", "name"]].add_suffix("_before").assign(change=what)


def groups(
    people: pd.DataFrame, described: Mapping[str, Floats | Texts], smallest: int
) -> pd.DataFrame:
    """Outcomes by group. Small groups are pooled, until no subtraction gives one away."""
    rank = people["rank"].astype(float)
    outcomes = pd.DataFrame({"placed": rank.notna(), "first_choice": rank == 1, "mean_rank": rank})
    if "change" in people:
        outcomes = outcomes.assign(**{one: people["change"] == one for one in ("gains", "loses")})
    parts = []
    for column, values in described.items():
        group, names = _labels(values)
        small = withheld(np.bincount(group, minlength=len(names)) * 1.0, len(group), smallest)
        by = outcomes.groupby(np.where(small[group], len(names), group))
        part = by.mean()
        few_placed = by["placed"].sum().to_numpy(float)
        part.loc[withheld(few_placed, few_placed.sum(), smallest), "mean_rank"] = np.nan
        heading = {"column": column, "group": np.array([*names, OTHERS])[part.index]}
        parts.append(pd.DataFrame(heading, part.index).assign(applicants=by.size()).join(part))
    return pd.concat(parts, ignore_index=True) if parts else pd.DataFrame()


def _labels(values: Floats | Texts) -> tuple[Ints, list[str]]:
    """Many different numbers are cut into quarters."""
    if values.dtype == object:
        names = sorted(set(values) - {""}, key=cells.natural)
        group = pd.Index(names).get_indexer(pd.Index(values))
        return np.where(group < 0, len(names), group), [*names, NOT_GIVEN]
    numbers = values.astype(float)
    edges = np.unique(known := numbers[np.isfinite(numbers)])
    names = [f"{edge:g}" for edge in edges[: MOST_VALUES + 1]]
    if len(edges) > MOST_VALUES:
        edges = np.unique(np.quantile(known, np.arange(BANDS) / BANDS, method="lower"))
        names = [f"{low:g} to under {high:g}" for low, high in pairwise(edges)]
        names = [f"Under {edges[1]:g}", *names[1:], f"{edges[-1]:g} or more"] if names else ["All"]
    group = np.searchsorted(edges, numbers, "right") - 1
    return np.where(np.isnan(numbers), len(names), group), [*names, NOT_GIVEN]
