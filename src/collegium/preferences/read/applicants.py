"""Columns about applicants and items, as the context model's inputs."""

import re
from collections.abc import Mapping, Sequence

import numpy as np
from numpy.random import Generator

from collegium import words
from collegium.arrays import Floats, Sparse, as_sparse
from collegium.errors import InputError, blaming, misused, nearest
from collegium.inputs import cells
from collegium.inputs.columns import variables
from collegium.inputs.items import Items
from collegium.inputs.tables import Table, matches
from collegium.preferences.model.context.cohorts import Cohort
from collegium.preferences.read.features import Feature, Values, side_by_side
from collegium.preferences.read.predictor_file import Learned

SEATS = r"(?<![a-z])(seats|places|capacity|vacancies)(?![a-z])"


def about_people(table: Table, using: Sequence[str]) -> dict[str, Values]:
    layout = (n for n, by in table.named.items() if by in ("choices", "ranks", "rank", "item"))
    chosen = {k for name in layout for k in table.find_all(name)}
    if own := [table.columns[k] for name in using for k in table.find_all(name) if k in chosen]:
        raise misused(
            "using", f"{own[0]!r} is part of the lists, so it would give the answer away."
        )
    return variables(table, using)


def encode(columns: dict[str, Values], fewest: int, rows: int) -> tuple[list[Feature], Sparse]:
    known = [Feature.of(name, values, fewest) for name, values in columns.items()]
    return known, side_by_side([one.encode(columns[one.column]) for one in known], rows)


def encode_as_fitted(
    using: Sequence[Feature], cohort: Cohort, table: Table, rng: Generator | None = None
) -> Sparse:
    """With `rng`, a column with far more gaps than in the fit has them filled at random from the
    fitted cohort, since an average applicant does not choose as a cohort does."""
    blocks, start, shares = [], 0, cohort.sizes / cohort.sizes.sum()
    for feature in using:
        values, fitted = feature.read(table), cohort.features[:, start : start + feature.width]
        block, gaps = feature.encode(values), ~feature.knows(values)
        if gaps.mean() > 2 * (shares @ fitted)[-1] + 0.01:
            action = "drew at random from the fit's" if rng else "took as average"
            table.note(f"in {feature.column!r}, {action} the values missing in {{}}", gaps)
            if rng:
                drawn = fitted[rng.choice(len(shares), len(gaps), p=shares)]
                block = as_sparse(block * ~gaps[:, None] + drawn * gaps[:, None])
        blocks.append(block)
        start += feature.width
    return side_by_side(blocks, len(table.rows))


@blaming("given")
def narrow(summary: Learned, cohort: Cohort, given: Mapping[str, str]) -> Cohort:
    """Give every kind of applicant these values, and favour the kinds that already had them."""
    using, columns = summary.using, [feature.column for feature in summary.using]
    profiles, sizes = cohort.features.toarray(), cohort.sizes
    starts = np.cumsum([0, *(feature.width for feature in using)])
    for name, text in given.items():
        if not (found := matches(name, columns)):
            uses = f"It uses {words.some(columns, 12)}." if columns else "It uses none."
            if summary.model != summary.asked:
                uses = "It left out any, since they did not clearly help to predict."
            raise InputError(f"The fit has no column {name!r}.{nearest(name, columns)} {uses}")
        feature, start = using[found[0]], starts[found[0]]
        number = np.array([cells.typed_number(text)], float)
        value = number if feature.knots else np.array([text], object)
        if not feature.knows(value)[0]:
            wanted = f"one of {words.some(feature.levels, 12)}"
            if feature.knots:
                wanted = (
                    f"a number like the fit's, from about {feature.knots[0]:g} to "
                    f"{feature.knots[-1]:g}"
                )
            raise misused("given", f"{name} must be {wanted}, not {text!r}.")
        inputs, shared = feature.encode(value).toarray()[0], len(feature.knots or feature.levels)
        sizes = sizes * (profiles[:, start : start + shared] @ inputs[:shared] + 1e-6)
        profiles[:, start : start + feature.width] = inputs
    return Cohort(as_sparse(profiles), sizes)


def seats(items: Items, notes: list[str]) -> Floats:
    """From the column of that name, or else the only one with it in its name."""
    named = [name for name in items.attributes if re.search(SEATS, cells.key(name))]
    several, named = (
        named[1:],
        [name for name in named if re.fullmatch(SEATS, cells.key(name))][:1] or named,
    )
    if len(named) == 1 and items.attributes[named[0]].dtype != object:
        if several or not re.fullmatch(SEATS, cells.key(named[0])):
            notes.append(f"{items.source}: took {named[0]!r} as the seats.")
        return items.attributes[named[0]].astype(float)
    if named:
        notes.append(
            f"{items.source}: took no seats from {words.some(named)}. Give them as one column of "
            "numbers, named seats."
        )
    return np.full(len(items), np.nan)
