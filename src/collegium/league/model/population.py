"""The population of true values, with a shape that is learnt.

In sds z of the normal model's effects, for an institution whose log size is s sds from the mean:

    core(z | s) ∝ exp(Σ a_j bump_j(z)) Normal(z; m + b s, σ exp(c s))
    population = (1 − ε) core + ε tail

The bumps make skew and humps, as in Efron's (2016, "Empirical Bayes deconvolution estimates")
g-modelling. With few institutions the priors hold a, b and c near 0, which leaves a normal. The
tail is for outliers.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy import special

from collegium.arrays import Floats

EDGES = np.linspace(-5.5, 5.5, 81)  # of the cells on which the core is learnt
CELLS = (EDGES[1:] + EDGES[:-1]) / 2
LEAST_SD = 0.1  # that those cells can hold


def bumps(z: Floats) -> Floats:
    """[bump, point]"""
    return np.asarray(np.exp(-0.5 * ((z - np.linspace(-3, 3, 9)[:, None]) / 0.55) ** 2))


# Only mixes of bumps that leave a normal's mean and variance alone, as m and σ set those.
_EFFECTS = (np.array([CELLS, CELLS**2 - 1]) * np.exp(-(CELLS**2) / 2)) @ bumps(CELLS).T
MIXES = np.linalg.svd(_EFFECTS)[2][2:]
# √σ has the normal model's prior. Then come m, the log odds of ε, b, c and each mix's height.
PRIOR_MEANS = np.array([0, -5.5, 0, 0, *np.zeros(len(MIXES))])
PRIOR_SDS = np.array([2, 1.5, 0.3, 0.15, *np.full(len(MIXES), 1.8)])
FEW = 20  # institutions, at which the last three priors are half as wide
START = np.append(0.95, PRIOR_MEANS)


class Shape(NamedTuple):
    """Each part may have a leading axis, of alternatives."""

    root: Floats  # √σ
    location: Floats  # m
    tail_odds: Floats
    size_slope: Floats  # b
    size_spread: Floats  # c
    heights: Floats  # a

    @classmethod
    def of(cls, vectors: Floats) -> "Shape":
        root, location, odds, slope, spread = np.moveaxis(vectors[..., :5, None, None], -3, 0)
        return cls(root, location, odds, slope, spread, vectors[..., 5:])

    def log_bell(self, z: Floats, s: Floats) -> Floats:
        sd = np.hypot(self.root**2 * np.exp(self.size_spread * s), LEAST_SD)
        return np.asarray(-0.5 * ((z - self.location - self.size_slope * s) / sd) ** 2)

    def log_bumps(self, z: Floats) -> Floats:
        return np.asarray(self.heights @ MIXES @ bumps(z))

    def on_cells(self, s: Floats) -> tuple[Floats, Floats]:
        """[..., size, cell] the core's chances, and [..., size] the log of what they summed to."""
        logs = self.log_bell(CELLS, s[:, None]) + self.log_bumps(CELLS)[..., None, :]
        top = logs.max(axis=-1, keepdims=True)
        mass = np.exp(np.maximum(logs - top, -200))
        total = mass.sum(axis=-1, keepdims=True)
        return mass / total, (top + np.log(total))[..., 0]

    def core(self, z: Floats, s: Floats) -> Floats:
        """[point, institution] the density of one shape."""
        sizes, fine = np.linspace(s.min(), s.max() + 1e-9, 40), np.linspace(-6, 6, 601)
        log_total = np.interp(s, sizes, self.on_cells(sizes)[1]) + np.log(EDGES[1] - EDGES[0])
        logs = self.log_bell(z, s) + np.interp(z, fine, self.log_bumps(fine)) - log_total
        return np.asarray(np.exp(logs.clip(-200, 50)))


def tail(z: Floats, far: float) -> Floats:
    """Half is a normal just beyond the core. Half is a Cauchy, which pulls on no result."""
    near = np.exp(np.maximum(-0.5 * (z / 3) ** 2, -200)) / (3 * np.sqrt(2 * np.pi))
    return np.asarray((near + far / np.pi / (far**2 + z**2)) / 2)


@dataclass(frozen=True)
class Evidence:
    """Each institution's likelihood, averaged over each cell and over the tail. Institutions of
    about one size are together, as they share a prior."""

    sizes: Floats  # [group] s
    in_cells: list[Floats]  # [group][cell, institution]
    in_tail: list[Floats]  # [group][institution]
    counts: list[Floats]  # [group][institution] how many have the same data
    unit: float  # what 1 in z is in η

    @cached_property
    def prior_sds(self) -> Floats:
        count = sum(one.sum() for one in self.counts)
        return np.append(PRIOR_SDS[:2], PRIOR_SDS[2:] * count / (count + FEW))

    def log_posterior(self, vectors: Floats) -> Floats:
        shape = Shape.of(vectors)
        mass, share = shape.on_cells(self.sizes)[0], special.expit(shape.tail_odds[:, 0])
        total = -0.5 * (((vectors[:, 1:] - PRIOR_MEANS) / self.prior_sds) ** 2).sum(axis=1)
        root = vectors[:, 0]
        total += np.log(root.clip(1e-300)) - 0.5 * (root**2 * self.unit) ** 2
        for k, (cells, far, counts) in enumerate(
            zip(self.in_cells, self.in_tail, self.counts, strict=True)
        ):
            total += np.log(((1 - share) * mass[:, k]) @ cells + share * far) @ counts
        return np.asarray(total)
