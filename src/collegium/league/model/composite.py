"""A weighted mean of indicators, and how its ranks depend on the weights.

Each weight is multiplied by exp(Normal(0, spread)), and each indicator gets its own error. This is
the uncertainty analysis of Saisana, Saltelli and Tarantola (2005, "Uncertainty and sensitivity
analysis techniques as tools for the quality assessment of composite indicators").
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from collegium.arrays import Floats, Ints
from collegium.league.model.ranks import LEVELS, Ranks

MOST_DRAWS, FEWEST_DRAWS, MOST_CELLS = 4000, 200, 8_000_000


@dataclass(frozen=True)
class Composite:
    values: Floats  # [institution, indicator] higher is better
    errors: Floats
    weights: Floats  # [indicator] summing to 1
    spread: float
    seed: int

    @property
    def scores(self) -> Floats:
        return np.asarray(self.values @ self.weights).round(10)

    @cached_property
    def drawn_weights(self) -> Floats:
        """[draw, indicator] in opposite pairs."""
        count = int(np.clip(MOST_CELLS // len(self.values), FEWEST_DRAWS, MOST_DRAWS))
        half = np.random.default_rng(self.seed).normal(
            0, self.spread, (count // 2, len(self.weights))
        )
        weights = self.weights * np.exp(np.vstack([half, -half]))
        return np.asarray(weights / weights.sum(axis=1, keepdims=True))

    @cached_property
    def draws(self) -> Floats:
        """[draw, institution] scores."""
        scores = self.drawn_weights @ self.values.T
        if self.errors.any():
            noise = np.random.default_rng([self.seed, 1]).standard_normal(scores.shape)
            scores += noise * np.sqrt(self.drawn_weights**2 @ self.errors.T**2)
        return np.asarray(scores.round(10))

    def ranks(self, cutoffs: list[int], among: Ints | slice = slice(None)) -> Ranks:
        drawn = places(self.draws[:, among])
        quantiles = np.quantile(drawn, LEVELS, axis=0, method="inverted_cdf").astype(np.int64)
        within = np.array([(drawn <= k).mean(axis=0) for k in cutoffs])
        return Ranks(drawn.mean(axis=0), quantiles, within)

    def beats(self, units: Ints) -> Floats:
        own = self.draws[:, units]
        return np.asarray((1 + np.sign(own[:, :, None] - own[:, None]).mean(axis=0)) / 2)

    def with_each_weight(self, factor: float) -> Ints:
        """[indicator, institution] the rank if that one weight is multiplied by this."""
        weights = self.weights * (1 + (factor - 1) * np.eye(len(self.weights)))
        return places((weights @ self.values.T).round(10))


def places(scores: Floats) -> Ints:
    """Along each row, 1 for the highest. Equal scores share the better place."""
    return pd.DataFrame(scores).rank(axis=1, method="min", ascending=False).to_numpy(np.int64)
