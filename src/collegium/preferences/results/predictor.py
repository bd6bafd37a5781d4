"""A fitted context model."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, replace
from functools import partial
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.random import Generator

from collegium import words
from collegium.arrays import Floats, Ints
from collegium.inputs.lists import RankedLists
from collegium.preferences import show
from collegium.preferences.model.context import network
from collegium.preferences.model.context.network import Sample
from collegium.preferences.read import predictor_file, withholding
from collegium.preferences.read.applicants import encode_as_fitted
from collegium.preferences.read.predictor_file import Fitted, Learned
from collegium.preferences.results.fit import Fit
from collegium.report.blocks import Chart, DisplayTable, Sections
from collegium.runs import archives, chains


class Predictor(Fit):
    """`table` has a row for each item, the most listed first."""

    summary: Learned
    fitted: Fitted

    @property
    def labels(self) -> Mapping[str, str]:
        return {one.item: one.label for one in self.summary.items}

    @property
    def names(self) -> Sequence[str]:
        return [one.name for one in self.summary.items]

    @property
    def lengths(self) -> Sequence[int]:
        return self.summary.lengths

    @property
    def columns(self) -> Sequence[str]:
        return [feature.column for feature in self.summary.using]

    def log_probability(self, data: RankedLists, workers: int | None) -> Floats:
        features = encode_as_fitted(self.summary.using, self.fitted.cohort, data.owners)
        sample, model = Sample(data.choices, data.lengths, features), self.fitted.chooser.network
        found = chains.run(partial(network.log_probability, model), sample.parts(model), workers)
        return np.concatenate(found)

    def draw(self, count: int, length: int | None, rng: Generator) -> Ints:
        chooser, cohort = self.fitted[:2]
        rows = rng.choice(len(cohort.sizes), count, p=cohort.sizes / cohort.sizes.sum())
        return chooser.draw_all(cohort, rows, rng, None, length)[0]

    @property
    def title(self) -> str:
        return f"What applicants choose, from {words.count(sum(self.lengths), 'ranked list')}"

    @property
    def answer(self) -> Sequence[str]:
        return show.prediction_wording.of_predictor(self.summary)

    @property
    def table(self) -> pd.DataFrame:
        frame = pd.DataFrame(map(vars, self.summary.items)).drop(columns=["name", "group"])
        unused = [name for name in ("seats", "map_x", "map_y") if frame[name].isna().all()]
        frame = frame.rename(columns={"label": "name"}).drop(columns=unused)
        frame = frame.astype({"first_choices": "Int64", "mentions": "Int64"})
        order = frame["mentions"].astype(float).fillna(0.5)  # a withheld count is more than none
        return frame.take(np.argsort(-order.to_numpy(), kind="stable")).reset_index(drop=True)

    def glance(self) -> DisplayTable:
        columns = {"name": "Item", "first_choices": "First choices", "mentions": "Mentions"}
        frame = self.table[[*columns, "strength"]].rename(
            columns=columns | {"strength": "Strength"}
        )
        return DisplayTable(frame, {"Strength": ".2%"})

    def main_chart(self) -> Chart:
        return show.prediction_charts.main_chart(self.summary, self.table)

    def sections(self) -> Sections:
        return show.prediction_sections.of_predictor(self.summary, self.table, self.glance())

    def fields(self) -> dict[str, Any]:
        summary = self.summary
        return {
            "model": summary.model,
            "lists": sum(self.lengths),
            "using": self.columns,
            "item_using": summary.item_using,
            "held_out": asdict(summary.held_out),
            "calibration": list(map(asdict, summary.calibration)),
            "drift": dict(zip(("first_choices", "mentions"), summary.yearly.drift, strict=True)),
            "earlier_years": summary.yearly.earlier_years,
            "items": self.table,
            "lengths": summary.lengths,
            "seed": summary.seed,
            "smallest": summary.smallest,
        }

    def withholding(self, smallest: int) -> Self:
        return replace(self, summary=withholding.of_learned(self.summary, smallest))

    def fit_bytes(self) -> bytes:
        return predictor_file.encode(self.summary, self.fitted, self.notes)

    @classmethod
    def decode(cls, header: archives.Header, arrays: archives.Arrays) -> "Predictor":
        summary, fitted, notes = predictor_file.decode(header, arrays)
        return cls(summary, fitted, notes=notes)
