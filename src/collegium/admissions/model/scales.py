"""The scale on which cut-offs move: by points, or as ranks do, by ratios."""

from typing import NamedTuple

import numpy as np

from collegium.arrays import Floats

USUAL_CHANGE = 0.25  # as a share of the spread between courses, until changes have been seen
WIDE_RATIO = 30  # of the highest cut-off to the lowest, past which ratios are presumed


class Scale(NamedTuple):
    centre: float  # of all cut-offs
    spread: float  # between courses
    unit: float  # a typical change in a year, where there is one


def scale_of(cutoff: Floats) -> Scale:
    changes = np.abs(np.diff(cutoff))
    changes, centre = changes[changes > 0], float(np.nanmean(cutoff))
    changes = changes.clip(max=10 * np.median(changes)) if len(changes) else changes
    spread = float(np.nanstd(cutoff)) or 0.05 * abs(centre) or 1.0
    # For a normal variable, the standard deviation is 1.25 times the mean absolute value.
    unit = (1.25 * changes.sum() + 2 * USUAL_CHANGE * spread) / (len(changes) + 2)
    return Scale(centre, max(spread, 2 * unit), unit)


def log_sign(cutoff: Floats) -> int:
    """The sign of all the cut-offs if their changes are likelier as ratios, and otherwise 0. As in
    Box and Cox (1964), with Laplace errors, and five nats in favour of what is presumed."""
    known = cutoff[np.isfinite(cutoff)]
    sign = int(np.sign(known[0]))
    if not (sign * known > 0).all():
        return 0
    size = sign * cutoff
    presumed = 5 if np.nanmax(size) > WIDE_RATIO * np.nanmin(size) else -5
    moved = np.abs(np.diff(size)) > 0
    if not moved.any():
        return sign * (presumed > 0)
    points, ratios = (np.abs(np.diff(one))[moved].mean() for one in (size, np.log(size)))
    evidence = moved.sum() * np.log(points / ratios) - np.log(size[:, 1:][moved]).sum()
    return sign * bool(evidence + presumed > 0)


def to_model(scores: Floats, sign: int) -> Floats:
    """Higher stays better."""
    return sign * np.log((sign * scores).clip(1e-9)) if sign else scores


def from_model(values: Floats, sign: int) -> Floats:
    return sign * np.exp((sign * values).clip(max=60)) if sign else values
