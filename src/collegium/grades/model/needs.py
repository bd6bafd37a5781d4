"""The marks that would be enough, if every paper still to come got the same. No chance enters."""

from collections.abc import Iterator

import numpy as np

from collegium.arrays import Flags, Floats
from collegium.grades.model.evaluation import COMPARE, Evaluator
from collegium.grades.model.factor_model import Sitting
from collegium.grades.model.marginals import Scale

SAFE, POSSIBLE, OUT_OF_REACH = "already safe", "possible", "out of reach"

Need = tuple[str, float]  # a status, and the mark if that is POSSIBLE


def for_classes(sitting: Sitting) -> list[Need]:
    """For each class or better."""
    levels = _levels(sitting.degree.scale)
    found = sitting.classify(_with_each(sitting, levels))
    return [_need(levels, found <= k) for k in range(sitting.degree.scheme.n_classes)]


def in_modules(sitting: Sitting) -> Iterator[tuple[int, int, float, Need]]:
    """(a module's first paper, class, boundary, need), for each module that is partly marked.

    A class's boundary is the lowest mark that would earn it in every module.
    """
    levels, module = _levels(sitting.degree.scale), sitting.parts.module
    partial = np.intersect1d(module[sitting.open], np.delete(module, sitting.open))
    if not len(partial):
        return
    uniform = Evaluator(sitting.slots, np.repeat(levels[:, None], len(module), axis=1))
    classes = np.broadcast_to(sitting.degree.scheme.classify(uniform), len(levels))
    marks = sitting.evaluator(_with_each(sitting, levels)).marks
    for first in np.flatnonzero(np.isin(sitting.taken, partial)).tolist():
        for k in np.unique(classes[classes < classes[0]]).tolist():
            boundary = levels[(classes <= k).argmax()]
            yield first, k, boundary, _need(levels, COMPARE[">="](marks[:, first], boundary))


def _levels(scale: Scale) -> Floats:
    return scale.values if scale.step else np.linspace(scale.lowest, scale.highest, 10_001).round(6)


def _with_each(sitting: Sitting, levels: Floats) -> Floats:
    return np.where(np.isnan(sitting.earned), levels[:, None], sitting.earned)


def _need(levels: Floats, enough: Flags) -> Need:
    if enough.all() or not enough.any():
        return SAFE if enough.all() else OUT_OF_REACH, np.nan
    return POSSIBLE, levels[enough.argmax()]
