"""A forecast. Each answer beyond the chances is worked out when first asked for."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property, partial
from typing import Any

import numpy as np
import pandas as pd
from scipy import special

from collegium import words
from collegium.arrays import Floats
from collegium.grades import show
from collegium.grades.model import needs, outlook
from collegium.grades.model.factor_model import Ability, Chances, Sitting
from collegium.grades.model.search import Goal
from collegium.grades.read.papers import Papers
from collegium.grades.read.scheme import Scheme
from collegium.report.blocks import Block, Chart, DisplayTable, Sections
from collegium.report.content import records
from collegium.report.result import Result


class Forecast(Result):
    """`table` has a row for each class."""

    scheme: Scheme
    catalogue: Papers  # all that are on offer
    sitting: Sitting
    prior: Ability
    target: int
    correlation_error: float | None
    target_mean: float | None

    @cached_property
    def _chances(self) -> Chances:
        return self.sitting.chances(self.prior)

    @property
    def classes(self) -> dict[str, float]:
        return dict(zip(self.scheme.classes, self._chances.classes.tolist(), strict=True))

    @property
    def probability(self) -> float:
        """Of the target class or better."""
        return min(float(self._chances.classes[: self.target + 1].sum()), 1.0)

    @property
    def is_exact(self) -> bool:
        return self._chances.error == 0

    @property
    def aim(self) -> str:
        return show.wording.or_better(self.scheme.classes, self.target)

    @cached_property
    def _intervals(self) -> Floats | None:
        return outlook.intervals(self.sitting, self.prior, self.correlation_error)

    @property
    def intervals(self) -> Floats | None:
        """[class, end]"""
        return None if self._intervals is None else self._intervals[0]

    @cached_property
    def means(self) -> dict[str, Any]:
        """The mean so far, and forecasts of the mean to come and of the final one."""
        so_far, *ahead = outlook.means(self.sitting, self.prior)
        found: dict[str, Any] = {"mean_so_far": so_far}
        for name, one in zip(("remaining_mean", "final_mean"), ahead, strict=True):
            found[name], found[f"{name}_90"] = (
                (None, None) if one is None else (float(one[0]), one[1:].tolist())
            )
        return found

    @cached_property
    def curve(self) -> pd.DataFrame:
        """The chance of each class, by percentile of ability."""
        if not self.catalogue.has_past:  # there is no cohort to have a place in
            return pd.DataFrame(index=pd.Index([], name="percentile"), columns=list(self.classes))
        index = pd.Index(100 * special.ndtr(outlook.CURVE), name="percentile")
        return pd.DataFrame(outlook.curve(self.sitting), index, list(self.classes))

    @cached_property
    def by_correlation(self) -> pd.DataFrame:
        values = sorted(
            {*np.arange(0, 0.85, 0.1).round(1).tolist(), self.sitting.degree.correlation}
        )
        rows = [self.sitting.with_correlation(rho).chances(self.prior).classes for rho in values]
        return pd.DataFrame(rows, pd.Index(values, name="correlation"), list(self.classes))

    @cached_property
    def papers(self) -> pd.DataFrame:
        sitting, settings = self.sitting, self.scheme.settings
        expected = partial(outlook.expectation, sitting, self.prior)
        frame = self.catalogue.frame.iloc[sitting.taken][["paper", "subject", "mean", "sd"]]
        frame = frame.assign(mark=sitting.earned, expected=expected(lambda mark: mark))
        frame.loc[self.catalogue.arrays.assumed[sitting.taken], ["mean", "sd"]] = np.nan
        if (top := settings.top_mark) is not None:
            frame["p_top"] = expected(lambda mark: mark >= top)
        if (floor := settings.veto_below) is not None:
            frame["p_veto"] = expected(lambda mark: mark < floor)
        frame["flag"] = [self.catalogue.flags[k] for k in sitting.taken]
        graded = np.flatnonzero(self.catalogue.column("extra")[sitting.taken] <= 0)
        return frame.iloc[graded].reset_index(drop=True)

    @cached_property
    def _needs_of_classes(self) -> list[needs.Need]:
        return needs.for_classes(self.sitting)

    @cached_property
    def needed(self) -> pd.DataFrame:
        """Each row is for its class or better."""
        frame = self._needs(self._needs_of_classes[:-1])
        frame.insert(0, "class", self.scheme.classes[:-1])
        frame["or_better"] = self._chances.classes.cumsum().clip(0, 1)[:-1]
        even = outlook.even_chance(self.curve.to_numpy()) if len(self.curve) else np.nan
        return frame.assign(
            even_chance_percentile=np.where(frame["status"] == needs.POSSIBLE, even, np.nan)
        )

    @cached_property
    def for_target_mean(self) -> dict[str, Any] | None:
        """Its chance, and the marks that it needs."""
        if self.target_mean is None:
            return None
        degree = replace(self.sitting.degree, scheme=self.scheme.with_one_class(self.target_mean))
        sitting = degree.sit(self.sitting.taken, self.sitting.earned)
        chance = float(sitting.chances(self.prior).classes[0])
        need = records(self._needs(needs.for_classes(sitting)))[0]
        return {"mean": self.target_mean, "probability": chance, **need}

    @cached_property
    def modules(self) -> pd.DataFrame:
        """What the rest of each partly marked module needs, for the module to reach each class."""
        found, own = (
            list(needs.in_modules(self.sitting)),
            self.catalogue.frame.iloc[self.sitting.taken],
        )
        rows = []
        for first, index, boundary, _ in found:
            module, left = own["module"].iloc[first], own.iloc[self.sitting.open]
            names = [
                one.removeprefix(module).strip() for one in left["paper"][left["module"] == module]
            ]
            to_come = "each of " * (len(names) > 1) + words.some(names, 4)
            rows.append((module, to_come, self.scheme.classes[index], boundary))
        frame = pd.DataFrame(rows, columns=["module", "to_come", "class", "module_mark"])
        return frame.join(self._needs([need for *_, need in found]))

    def _needs(self, found: list[needs.Need]) -> pd.DataFrame:
        frame, marking = pd.DataFrame(found, columns=["status", "mark"]), self.scheme.marking
        return frame.assign(letter=frame["mark"].map(marking.letter)) if marking.letters else frame

    @cached_property
    def swaps(self) -> pd.DataFrame:
        goal = Goal(self.sitting.degree, self.prior, self.target)
        names, flags = self.catalogue.names, self.catalogue.flags
        rows = [
            (names[out], names[into], chance, chance - self.probability, flags[into])
            for out, into, chance in outlook.best_swaps(goal, self.sitting)
        ]
        frame = pd.DataFrame(rows, columns=["drop", "take", "probability", "gain", "flag"])
        return frame[frame["gain"] > 5e-5].sort_values("gain", ascending=False, ignore_index=True)

    @cached_property
    def routes(self) -> pd.DataFrame:
        rows, sitting = [], self.sitting
        for route, taken in outlook.routes(sitting, self.catalogue.frame["subject"].to_numpy()):
            found = sitting.degree.sit(taken, sitting.earned).chances(
                self.prior, outlook.CURVE_POINTS
            )
            classes = dict(zip(self.classes, found.classes.tolist(), strict=True))
            rows.append((" + ".join(route), [self.catalogue.names[k] for k in taken], classes))
        return pd.DataFrame(rows, columns=["route", "papers", "classes"])

    @property
    def title(self) -> str:
        return f"Degree forecast: {self.scheme.name}"

    @property
    def percentile(self) -> float:
        """Of ability, in the light of any marks."""
        return float(100 * special.ndtr(self.sitting.ability(self.prior).mean))

    def headline(self, ends: Floats | None = None) -> str:
        if len(self.sitting.open):
            is_in_doubt = 1e-6 < self.probability < 1 - 1e-6
            status = needs.POSSIBLE if is_in_doubt else self._needs_of_classes[self.target][0]
            return show.wording.headline(self.classes, self.aim, self.probability, ends, status)
        return show.wording.settled(self.classes, is_whole=bool(self.scheme.sizes))

    @property
    def answer(self) -> Sequence[str]:
        wording, names = show.wording, self.catalogue.names
        left = [names[k] for k in self.sitting.taken[self.sitting.open]]
        noun = self.scheme.average.label.replace("_", " ") or "mean"
        aimed = [wording.of_target_mean(one, noun, left) for one in [self.for_target_mean] if one]
        means = wording.of_means(self.means, noun, self.sitting.degree.scale)
        if not left:
            return [self.headline(), means, *aimed]
        below = self.needed[self.target :]
        needed = below[below["status"] != needs.OUT_OF_REACH][:1].dropna(subset="mark")
        aims = (wording.or_better(self.scheme.classes, k) for k in needed.index)
        return [
            *aimed,
            self.headline(None if self._intervals is None else self._intervals[1, self.target]),
            *(wording.need(aim, row, left) for aim, row in zip(aims, records(needed), strict=True)),
            *wording.of_modules(self.modules),
            means,
            self.assumptions,
            *wording.advice(self.aim, self._trimmed_by_good_marks, self.swaps),
        ]

    @cached_property
    def _trimmed_by_good_marks(self) -> bool:
        earned = self.sitting.earned
        good = self.sitting.ability(self.prior).mean > self.prior.mean and self.probability > 1e-6
        if not good or self.catalogue.arrays.assumed.any():
            return False
        before = replace(self, sitting=self.sitting.degree.sit(self.sitting.taken, earned * np.nan))
        return self.probability < before.probability - 0.001

    @property
    def assumptions(self) -> str:
        ability, rho = self.sitting.ability(self.prior), self.sitting.degree.correlation
        if not self.catalogue.has_past:
            return show.wording.of_prior(
                len(self.sitting.marked), self.scheme.prior._replace(correlation=rho)
            )
        return show.wording.assumptions(ability, rho, self._chances.error)

    @property
    def table(self) -> pd.DataFrame:
        chances = self._chances.classes
        table = pd.DataFrame({"class": list(self.classes), "probability": chances})
        if self.intervals is not None:
            table[["probability_90_low", "probability_90_high"]] = self.intervals
        return table.assign(or_better=chances.cumsum().clip(0, 1))

    def glance(self) -> DisplayTable | None:
        if not len(self.sitting.open):
            return None
        return show.wording.chances(
            self.needed, None if self._intervals is None else self._intervals[1]
        )

    def main_chart(self) -> Chart:
        return show.charts.classes(self.table)

    def sections(self) -> Sections:
        sections, sitting = show.sections, self.sitting
        found: dict[str, Sequence[Block]] = {
            "Chances": sections.chances(self.table, self.glance()),
            "Within modules": sections.modules(self.modules),
            "Each paper": [sections.paper_risks(self.papers, self.scheme)],
        }
        if self.catalogue.has_past:
            marked = None if sitting.ability(self.prior) == Ability() else self.percentile
            found |= {
                "By ability": sections.by_ability(self.curve, marked),
                "Best swaps": sections.swaps(self.swaps, self.aim) if len(sitting.open) else [],
                "Routes": sections.routes(self.routes),
                "How much the correlation matters": sections.by_correlation(
                    self.by_correlation, sitting.degree.correlation
                ),
                "Paper explorer": sections.explorer(self.catalogue, list(self.papers["paper"])),
            }
        return found | {
            "The rules": self.scheme.in_words(),
            "Method and limits": sections.method(self.is_exact, sitting, self.assumptions),
        }

    def sheets(self) -> dict[str, pd.DataFrame]:
        sheets = {
            "Classes": self.table,
            "Papers": self.papers,
            "Needed": self.needed,
            "Modules": self.modules,
            "Swaps": self.swaps,
            "By ability": self.curve.reset_index(),
        }
        return {name: sheet for name, sheet in sheets.items() if len(sheet) or name == "Swaps"}

    def fields(self) -> dict[str, Any]:
        degree, (mean, sd) = self.sitting.degree, self.sitting.ability(self.prior)
        ends = self.intervals
        return {
            "classes": self.classes,
            "intervals_90": None
            if ends is None
            else dict(zip(self.classes, ends.tolist(), strict=True)),
            "method": "exact" if self.is_exact else "sobol",
            "standard_error": self._chances.error,
            "scheme": self.scheme.name,
            "correlation": degree.correlation,
            "subject_correlation": degree.subject_correlation,
            "drift": degree.drift,
            "prior": None if self.catalogue.has_past else self.scheme.prior._asdict(),
            "ability": {"mean": mean, "sd": sd, "percentile": self.percentile},
            **self.means,
            "target_mean": self.for_target_mean,
            "modules": self.modules,
            "papers": self.papers,
            "needed": self.needed,
            "swaps": self.swaps,
            "routes": self.routes,
            "curve": {
                "percentile": self.curve.index.tolist(),
                "classes": self.curve.to_dict("list"),
            },
        }
