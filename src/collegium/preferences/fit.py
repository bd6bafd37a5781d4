"""A fitted mixture, and its file: a NumPy .npz archive of plain arrays and JSON, with no pickle."""

import io
import json
import zipfile
import zlib
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from collegium.arrays import Floats
from collegium.errors import InputError
from collegium.inputs.files import require_size, unreadable
from collegium.inputs.lists import RankedLists
from collegium.preferences.mixture.mallows import Lists
from collegium.preferences.mixture.posterior import Draw
from collegium.preferences.summary import Summary

KIND = "collegium preferences mixture"
FORMAT_VERSION = 1
MOST_FIT_BYTES = 4_000_000_000


@dataclass(frozen=True)
class Mixture:
    names: list[str]  # of the items
    draws: list[Draw]
    shares: list[Floats]  # [draw][cluster, family]
    representative: Draw


def as_arrays(data: RankedLists) -> Lists:
    """The last of n choices is forced, so a full list is the same as its first n − 1."""
    choices = np.ascontiguousarray(data.choices[:, : len(data.items) - 1])
    return Lists(choices, data.lengths.clip(max=choices.shape[1]), len(data.items))


def encode(summary: Summary, mixture: Mixture, notes: tuple[str, ...]) -> bytes:
    header = {
        "kind": KIND,
        "format_version": FORMAT_VERSION,
        "names": mixture.names,
        "notes": notes,
        "summary": summary,
    }
    draws = [*mixture.draws, mixture.representative]
    archive = io.BytesIO()
    np.savez(
        archive,
        header=np.frombuffer(json.dumps(header, default=vars).encode(), np.uint8),
        clusters=[len(draw.sizes) for draw in draws],
        alpha=[draw.alpha for draw in draws],
        place=np.concatenate([draw.place for draw in draws]),
        theta=np.concatenate([draw.theta for draw in draws]),
        sizes=np.concatenate([draw.sizes for draw in draws]),
        shares=np.concatenate(mixture.shares),
    )
    return archive.getvalue()


def decode(path: Path) -> tuple[Summary, Mixture, tuple[str, ...]]:
    from pydantic import TypeAdapter

    try:
        with zipfile.ZipFile(path) as archive:
            size = sum(part.file_size for part in archive.infolist())
        require_size(path.name, size, MOST_FIT_BYTES)
        with np.load(path, allow_pickle=False) as arrays:
            header = json.loads(arrays["header"].tobytes())
            if header["kind"] != KIND:
                raise ValueError("another kind of file")
            if header["format_version"] > FORMAT_VERSION:
                raise InputError(
                    f"{path.name} has format version {header['format_version']}, and this release "
                    f"reads up to {FORMAT_VERSION}. Upgrade Collegium."
                )
            summary, names, notes = TypeAdapter(
                tuple[Summary, list[str], tuple[str, ...]]
            ).validate_python((header["summary"], header["names"], header["notes"]))
            return summary, _mixture(dict(arrays), names, summary), notes
    except InputError:
        raise
    except OSError as error:
        raise unreadable(path, error) from None
    except (zipfile.BadZipFile, zlib.error, EOFError, LookupError, TypeError, ValueError):
        raise InputError(
            f"{path.name} is not a saved fit, or is damaged. "
            "Make one with: collegium preferences cluster LISTS --save FIT"
        ) from None


def _mixture(arrays: dict[str, np.ndarray], names: list[str], summary: Summary) -> Mixture:
    """Check all that the compiled code takes on trust."""
    place, sizes = arrays["place"].astype(np.int16), arrays["sizes"].astype(np.int64)
    theta, alpha = arrays["theta"].astype(float), arrays["alpha"].astype(float)
    shares, clusters = arrays["shares"].astype(np.float32), arrays["clusters"].astype(np.int64)
    n_items, total = len(names), int(clusters.sum())
    sound = (
        len(clusters) > 1
        and clusters.min() > 0
        and clusters[-1] == len(summary.clusters)
        and n_items == summary.items == len(summary.labels) >= len(summary.lengths)
        and place.shape == (total, n_items)
        and theta.shape == (total, min(len(summary.lengths), n_items - 1))
        and sizes.shape == (total,)
        and shares.shape == (total - clusters[-1], len(summary.families))
        and (np.sort(place, axis=1) == np.arange(n_items)).all()
        and all(0 < values.min() <= values.max() < 1e15 for values in (theta, alpha, sizes))
    )
    if not sound:
        raise ValueError("inconsistent arrays")
    cuts = clusters.cumsum()[:-1]
    parts = zip(np.split(place, cuts), np.split(theta, cuts), np.split(sizes, cuts), strict=True)
    *draws, representative = (Draw(*part, a) for part, a in zip(parts, alpha.tolist(), strict=True))
    return Mixture(names, draws, np.split(shares, cuts[:-1]), representative)
