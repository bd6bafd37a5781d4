"""A forecast of cut-offs, and its file. It holds only what was published."""

from collections.abc import Sized
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from collegium.admissions.model import draws
from collegium.admissions.model.forecast import BY_COURSE, Outlook, Predictor
from collegium.arrays import Floats
from collegium.inputs.items import Items
from collegium.runs import archives
from collegium.titles import Subjects, subjects_of

KIND = archives.Kind("collegium admissions cut-offs", 1)
PREDICTORS, OTHERS = Outlook._fields[:3], Outlook._fields[3:]


@dataclass(frozen=True)
class Forecast:
    """Its scores are multiplied by `sign`, so that higher is better."""

    codes: list[str]
    names: list[str]
    labels: list[str]
    years: list[str]  # the last is the one forecast
    sign: int
    seed: int
    cutoff: Floats  # [course, year] as published, or NaN
    full: Floats  # [course, year] 1, 0 or NaN
    outlook: Outlook

    @cached_property
    def items(self) -> Items:
        remedy = (
            f"To forecast a course, give it a row with seats for {self.years[-1]} in the history."
        )
        return Items(
            f"the forecast for {self.years[-1]}",
            self.codes,
            self.names,
            remedy=remedy,
            known_labels=self.labels,
        )

    @cached_property
    def draws(self) -> draws.Draws:
        return draws.draw(self.outlook, np.random.default_rng(self.seed))

    @cached_property
    def subjects(self) -> Subjects:
        return subjects_of(self.names)


def encode(forecast: Forecast, notes: tuple[str, ...]) -> bytes:
    outlook = forecast.outlook._asdict()
    arrays = {"cutoffs": forecast.cutoff, "full": forecast.full}
    arrays |= {name: outlook[name] for name in OTHERS}
    arrays |= {
        f"{one}_{part}": x for one in PREDICTORS for part, x in outlook[one]._asdict().items()
    }
    header = {
        name: getattr(forecast, name)
        for name in ("codes", "names", "labels", "years", "sign", "seed")
    }
    return KIND.encode(header | archives.encode_notes(notes), arrays)


def decode(header: archives.Header, arrays: archives.Arrays) -> tuple[Forecast, tuple[str, ...]]:
    codes, names, labels, years = (
        list(map(str, header[one])) for one in ("codes", "names", "labels", "years")
    )
    lines = [
        Predictor(*(arrays[f"{one}_{part}"] for part in Predictor._fields)) for one in PREDICTORS
    ]
    outlook = Outlook._make([*lines, *(arrays[name][()] for name in OTHERS)])
    cutoff, full, groups = arrays["cutoffs"], arrays["full"], outlook.groups
    by_course: list[Sized] = [names, labels, groups.T, *(arrays[name] for name in BY_COURSE)]
    by_course += [part for line in lines for part in (line.mean, line.loadings)]
    sound = (
        {len(one) for one in by_course} == {len(codes)}
        and cutoff.shape == full.shape == (len(codes), len(years))
        and all(len(one.sizes) == len(one.evidence) == len(groups) + 2 for one in lines)
        and all(np.isfinite(part).all() for line in lines for part in line)
        and ((groups >= 0) & (groups < len(codes))).all()
        and header["sign"] in (1, -1)
    )
    if not sound:
        raise ValueError("inconsistent arrays")
    forecast = Forecast(
        codes, names, labels, years, header["sign"], int(header["seed"]), cutoff, full, outlook
    )
    return forecast, archives.decode_notes(header)
