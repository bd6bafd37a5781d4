"""A league table of weighted indicators, with how much its ranks owe to the weights."""

from collections.abc import Sequence
from typing import Any

import pandas as pd

from collegium.arrays import Floats, Ints
from collegium.league import show
from collegium.league.model.composite import Composite
from collegium.league.results.ranking import Ranking
from collegium.report.blocks import Sections

MOST_IN_PAGE = 1000  # sets of weights, from which the report compares any two


class CompositeLeague(Ranking):
    """`table` is in the order of the score."""

    model: Composite
    weights: dict[str, float]  # as given
    standardised: bool

    @property
    def indicators(self) -> pd.DataFrame:
        """Each one's share of the weight, and of the spread that the weighted indicators have."""
        pull = self.model.weights * self.model.values.std(axis=0)
        return pd.DataFrame(
            {
                "indicator": list(self.weights),
                "weight": self.model.weights,
                "lower_is_better": [weight < 0 for weight in self.weights.values()],
                "share_of_spread": pull / max(pull.sum(), 1e-300),
                "matters_most_for": [
                    int((self._units["key_weight"] == one).sum()) for one in self.weights
                ],
            }
        )

    @property
    def answer(self) -> Sequence[str]:
        compared = self.comparisons if self.compared else None
        return [
            *show.wording.of_composite(self._shown, self.indicators, self.model),
            *show.wording.of_choices(self._shown, self.data, self.highlighted, compared),
            show.wording.NO_PROOF,
        ]

    def _beats(self, units: Ints) -> Floats:
        return self.model.beats(units)

    def sections(self) -> Sections:
        model, order = self.model, self._units.index.to_numpy()
        weights = model.drawn_weights[:: -(-len(model.drawn_weights) // MOST_IN_PAGE)].round(4)
        comparing = {
            "weights": weights,
            "values": model.values[order],
            "errors": model.errors[order],
        }
        return {
            **self._first_sections(
                {name: one.round(6).tolist() for name, one in comparing.items()}
            ),
            "The weights": show.sections.weights(self.indicators),
            "Head to head": show.sections.comparisons(self._shown, self.comparisons),
            "Not ranked": show.sections.not_ranked(self.not_ranked),
            "Method and limits": show.sections.composite_method(model, self.standardised),
        }

    def sheets(self) -> dict[str, pd.DataFrame]:
        return super().sheets() | {"Indicators": self.indicators}

    def fields(self) -> dict[str, Any]:
        return {
            "model": "composite",
            "standardised": self.standardised,
            "weight_spread": self.model.spread,
            "indicators": self.indicators,
            **super().fields(),
        }
