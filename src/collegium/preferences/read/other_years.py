"""Earlier years' lists, and next year's table of items, set beside the fitted ones."""

from collections.abc import Mapping, Sequence
from itertools import compress

import numpy as np
import pandas as pd

from collegium import words
from collegium.arrays import Floats, Ints, item_counts
from collegium.errors import InputError
from collegium.inputs import cells
from collegium.inputs.items import Items
from collegium.inputs.lists import RankedLists
from collegium.preferences.model.context.newcomers import Offer
from collegium.preferences.read.predictor_file import Attribute, Learned
from collegium.titles import plain, subjects_of


def counts_of(earlier: RankedLists, items: Items) -> Ints:
    """[2, item] of those that are still on offer."""
    found = np.array([items.find(code) for code in earlier.items.codes], float)
    if np.isnan(found).mean() > 0.5:
        found = np.array([items.find(name) for name in earlier.items.names], float)
    if (known := np.isfinite(found)).sum() < 2:
        shown = words.some(list(map(repr, earlier.items.codes)))
        raise InputError(f"{earlier.owners.name} has other items than {items.source}: {shown}.")
    counts = item_counts(earlier.choices, len(earlier.items))[:, known]
    return np.array([np.bincount(found[known].astype(int), one, len(items)) for one in counts], int)


def attributes_of(items: Items) -> dict[str, Attribute]:
    """Numbers, and the labels that several items share."""
    return {
        name: values.tolist()
        if values.dtype == object
        else [None if np.isnan(x) else x for x in values.tolist()]
        for name, values in items.attributes.items()
        if values.dtype != object or len(set(values)) <= len(items) / 2
    }


def offer_of(fitted: Learned, items: Items, seats: Floats) -> Offer:
    index = {cells.key(one.item): k for k, one in enumerate(fitted.items)}
    exact = {one.item: k for k, one in enumerate(fitted.items)}
    place = np.array([exact.get(code, index.get(cells.key(code), -1)) for code in items.codes])
    if (is_new := place < 0).all() or len(set(place[~is_new])) < (~is_new).sum():
        shown = words.some([one.item for one in fitted.items])
        raise InputError(
            f"The first column of {items.source} must hold the fit's codes once each, such as "
            f"{shown}."
        )
    place[is_new] = len(fitted.items) + np.arange(is_new.sum())

    def joined(old: Sequence[object], new: Sequence[object]) -> list[object]:
        return [*old, *np.array(new, object)[is_new]]

    every_seats = np.array(joined([one.seats for one in fitted.items], seats.tolist()), float)
    every_seats[place] = np.where(np.isnan(seats), every_seats[place], seats)
    own: Mapping[str, Attribute] = {cells.key(k): v.tolist() for k, v in items.attributes.items()}
    shared = [
        joined(old, own[cells.key(k)])
        for k, old in fitted.attributes.items()
        if cells.key(k) in own
    ]
    are_labels = [any(isinstance(value, str) for value in one) for one in shared]
    labels = [
        pd.factorize(np.array([plain(str(value)) for value in one]))[0]
        for one in compress(shared, are_labels)
    ]
    numbers = [
        np.array(one, float)
        for one, is_label in zip(shared, are_labels, strict=True)
        if not is_label
    ]
    subjects = subjects_of(list(map(str, joined([one.name for one in fitted.items], items.names))))
    twins = np.unique([subjects.subject, *labels], axis=1, return_inverse=True)[1].ravel()
    old = subjects.subject[: len(fitted.items)]
    by_title = dict(zip(map(plain, (one.name for one in fitted.items)), old, strict=True))
    moved = [
        k
        for k in np.flatnonzero(~is_new).tolist()
        if by_title.get(plain(items.names[k]), old[place[k]]) != old[place[k]]
    ]
    if len(moved) > max((~is_new).sum() / 5, 1):
        raise InputError(
            f"{items.source} gives {len(moved):,} of the fit's codes to other courses: "
            f"{items.codes[moved[0]]!r} was {fitted.items[place[moved[0]]].name!r}, and is now "
            f"{items.names[moved[0]]!r}. Give each course its code in the fit."
        )
    # A renumbered item whose seats are not given has those that it had.
    every_seats = np.where(
        np.isnan(every_seats), pd.Series(every_seats).groupby(twins).transform("first"), every_seats
    )
    closed = np.zeros(len(twins), bool)
    return Offer(len(fitted.items), place, every_seats, numbers, labels, subjects, twins, closed)
