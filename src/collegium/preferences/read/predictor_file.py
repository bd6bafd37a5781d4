"""A fitted context model's records, and its file."""

from dataclasses import dataclass, field
from typing import Literal, NamedTuple

import numpy as np

from collegium.arrays import as_sparse
from collegium.preferences.model.context import checks
from collegium.preferences.model.context.checks import Bin, HeldOut
from collegium.preferences.model.context.cohorts import Chooser, Cohort
from collegium.preferences.model.context.endings import Endings
from collegium.preferences.model.context.network import Network
from collegium.preferences.model.context.regression import ErrorRegression
from collegium.preferences.model.context.years import Yearly
from collegium.preferences.read.features import Feature
from collegium.runs import archives

KIND = archives.Kind("collegium preferences predictor", 2)
Attribute = list[str] | list[float | None]  # [item]
Model = Literal["context", "plackett-luce"]


@dataclass(frozen=True)
class Item:
    item: str
    name: str
    label: str
    group: str  # its colour on the map
    seats: float | None
    first_choices: int | None  # if it is withheld
    mentions: int | None
    strength: float  # under Plackett-Luce
    strength_90_low: float
    strength_90_high: float
    map_x: float | None
    map_y: float | None


@dataclass(frozen=True)
class Learned:
    model: Model
    asked: Model  # the context model gives way where it is no better
    lengths: list[int]
    using: list[Feature]
    item_using: list[str]
    grouped_by: str
    held_out: HeldOut
    calibration: list[Bin]
    items: list[Item]
    seed: int
    smallest: int = 1  # the fewest people in any count here
    attributes: dict[str, Attribute] = field(default_factory=dict)
    yearly: Yearly = field(default_factory=Yearly)


class Fitted(NamedTuple):
    chooser: Chooser
    cohort: Cohort  # stands in for the fitted applicants
    regression: ErrorRegression
    totals: checks.Totals


def encode(summary: Learned, fitted: Fitted, notes: tuple[str, ...]) -> bytes:
    chooser, cohort, regression, totals = fitted
    arrays = chooser.network._asdict() | chooser.endings._asdict() | totals._asdict()
    arrays |= {"profiles": cohort.features.toarray(), "sizes": cohort.sizes}
    arrays |= {"spread": regression.covariance, "misses": regression.slopes}
    return KIND.encode({"summary": summary, **archives.encode_notes(notes)}, arrays)


def decode(
    header: archives.Header, arrays: archives.Arrays
) -> tuple[Learned, Fitted, tuple[str, ...]]:
    """Check all that the compiled code takes on trust."""
    from pydantic import TypeAdapter

    summary = TypeAdapter(Learned).validate_python(header["summary"])
    notes = archives.decode_notes(header)
    n_items, width = len(summary.items), sum(feature.width for feature in summary.using)
    (positions, units), (kinds,) = arrays["position"].shape, arrays["sizes"].shape
    shapes = {
        **dict.fromkeys(["earlier", "last"], (n_items, units)),
        **{"position": (positions, units), "applicant": (width, units)},
        **{"output": (n_items, units + 2), "profiles": (kinds, width), "sizes": (kinds,)},
        **dict.fromkeys(checks.Totals._fields, (2, n_items)),
        **{"by_rank": (len(summary.lengths) + 1,), "by_unit": (units,)},
        **{"spread": (width, width), "misses": (2, width, n_items)},
    }
    sound = (
        all(
            arrays[name].shape == shape and (abs(arrays[name]) < 1e12).all()
            for name, shape in shapes.items()
        )
        and all(
            len(one) == n_items for one in (*summary.attributes.values(), *summary.yearly.trend)
        )
        and len(summary.yearly.drift) == 2
        and len(summary.yearly.trend) in (0, 2)
        and positions > 0
        and arrays["sizes"].min() >= 1
        and 0 < len(summary.lengths) <= n_items == len({one.item for one in summary.items})
        and all(len(one.knots) == len(one.scores) for one in summary.using)
        and all(one.width - 1 == (len(one.levels) or len(one.knots) + 1) for one in summary.using)
    )
    if not sound:
        raise ValueError("inconsistent arrays")
    model = Network._make(
        np.ascontiguousarray(arrays[name], np.float32) for name in Network._fields
    )
    endings = Endings(arrays["by_rank"].astype(float), arrays["by_unit"].astype(np.float32))
    cohort = Cohort(as_sparse(arrays["profiles"]), arrays["sizes"].astype(float))
    totals = checks.Totals._make(arrays[name].astype(float) for name in checks.Totals._fields)
    regression = ErrorRegression(
        arrays["spread"].astype(float), arrays["misses"].astype(np.float32)
    )
    return summary, Fitted(Chooser(model, endings), cohort, regression, totals), notes
