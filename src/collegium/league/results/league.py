"""A league table with its uncertainty."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from collegium.arrays import Floats, Ints
from collegium.league import show
from collegium.league.model.likelihoods import Estimates
from collegium.league.model.posterior import Posterior
from collegium.league.results.ranking import Ranking
from collegium.report.blocks import Chart, Sections

SCORES = np.linspace(-2.5, 2.5, 11)  # of the quantiles from which the report compares any two


class League(Ranking):
    """`table` has a row for each ranked institution, best first by expected rank."""

    posterior: Posterior
    unadjusted: Posterior

    @property
    def title(self) -> str:
        return super().title + ", lowest first" * (self.posterior.sign < 0 and not self.look.title)

    @property
    def answer(self) -> Sequence[str]:
        wording, table, data = show.wording, self._shown, self.data
        return [
            *wording.opening(table, data, self.posterior.sign, self.chance_share),
            *wording.of_shape(table, data, self.size_effect),
            *wording.of_change(table, data, self.since, self.posterior.sign),
            *wording.of_choices(
                table, data, self.highlighted, self.comparisons if self.compared else None
            ),
            wording.caution(table, self.posterior.model.pooled, self.expected_wrong),
        ]

    @property
    def _own(self) -> pd.DataFrame:
        table = super()._own
        if type(self.data.years[0].rows) is not Estimates:
            return table.astype({"size": int})
        table = table.assign(size=table["size"] ** -0.5).rename(columns={"size": "error"})
        return table.astype(dict.fromkeys(table.filter(["students"]), int)).rename(
            columns={"students": "size"}
        )

    @property
    def since(self) -> str | None:
        """The year that change is measured from."""
        labels = self.data.year_labels
        return labels[self.posterior.model.base] if len(labels) > 1 else None

    @property
    def size_effect(self) -> dict[str, float] | None:
        """What twice the size goes with, at the average: in the result's units, with its error."""
        if (learnt := self.posterior.learnt) is None:
            return None
        centre, (slope, error) = self.posterior.centre, learnt.size_slope
        low, high = self.data.years[0].rows.expected(
            centre.levels[-1] + np.array([-0.01, 0.01]), centre.extra
        )
        return {"per_doubling": 50 * (high - low) * slope, "error": 50 * (high - low) * error}

    def _beats(self, units: Ints) -> Floats:
        return self.posterior.beats(units)

    def main_chart(self) -> Chart:
        if self.look.chart == "paths":
            return show.charts.paths(
                self._shown, self._units.index.to_numpy(), self.data, self.highlighted
            )
        return super().main_chart()

    @cached_property
    def chance_share(self) -> float:
        """The share of the raw results' variance that the luck of small cohorts would give."""
        raw_variance = float(self._units["raw"].to_numpy().var(ddof=1))
        return self.unadjusted.chance_share(self.data.ranked["size"].to_numpy(), raw_variance)

    @property
    def expected_wrong(self) -> float:
        """How many verdicts the model expects to be on the wrong side of the middle."""
        chance = self._units["p_top_half"][self._units["verdict"] != "unclear"]
        return float(np.minimum(chance, 1 - chance).sum())

    @property
    def adjustments(self) -> pd.DataFrame:
        """The change in the effect's units for one unit of each `adjust` term."""
        scale = self.data.years[0].rows.scale / self.data.design.scales
        slopes, errors = self.posterior.centre.slopes, self.posterior.slope_sds
        return pd.DataFrame(
            {"term": self.data.design.terms, "slope": slopes * scale, "error": errors * scale}
        )

    def sections(self) -> Sections:
        table, data = self._shown, self.data
        order = self._units.index.to_numpy()
        quantiles = self.posterior.quantiles(SCORES)[:, order]
        # Three digits of a typical interval are enough, and keep the page small.
        quantiles = (quantiles * (300 / np.median(np.ptp(quantiles, axis=0)))).round().astype(int)
        return {
            **self._first_sections({"scores": SCORES.tolist(), "quantiles": quantiles.T.tolist()}),
            "Who improved?": show.sections.change(table, order, data, self.highlighted, self.since),
            "Tiers": show.sections.tiers(table, data),
            "Value added": show.sections.value_added(table, data, self.adjustments),
            "Chance and real spread": show.sections.spread(
                table, data, self.unadjusted, self.chance_share, self.highlighted
            ),
            "Head to head": show.sections.comparisons(table, self.comparisons),
            "Not ranked": show.sections.not_ranked(self.not_ranked),
            "Method and limits": show.sections.method(data, self.posterior),
        }

    def sheets(self) -> dict[str, pd.DataFrame]:
        return super().sheets() | (
            {"Adjustments": self.adjustments} if self.data.design.terms else {}
        )

    def fields(self) -> dict[str, Any]:
        rows, posterior = self.data.years[0].rows, self.posterior
        pooled = posterior.model.pooled
        return {
            "model": "pooled" if posterior.learnt else "normal" if pooled else "independent",
            "lower_is_better": posterior.sign < 0,
            "since": self.since,
            "effect_unit": rows.unit,
            "sigma": posterior.sigma * rows.scale if pooled else None,
            "sigma_90": [end * rows.scale for end in posterior.sigma_90] if pooled else None,
            "size_effect": self.size_effect,
            "chance_share": self.chance_share,
            "expected_wrong_verdicts": self.expected_wrong,
            **super().fields(),
            "adjustments": self.adjustments,
        }
