"""A paper's marks: of all distributions with its mean and sd, the nearest to its shape.

    P(mark = x) ∝ shape(x) exp(a x + b x²)

This is exponential tilting, as in the log-linear smoothing of test scores (Holland and Thayer
2000). With a flat shape it is a normal truncated to the scale, or, where no such normal is wide
enough, a curve that rises at both ends. A normal score z becomes a mark through cutpoints, which is
the Gaussian copula.
"""

from typing import NamedTuple

import numpy as np
from scipy import special

from collegium.arrays import Floats, Ints

CONTINUOUS_CELLS = 400
FARTHEST = 37.0  # the normal score of the smallest chance that a float holds
RAREST = 1e-9  # no band is impossible, so any mean and sd stay within reach
MARGIN = 0.001  # from impossible moments, as a share of their range
MOST_STEPS = 300
BLOCK = 20_000  # chances at a time, which a processor can keep at hand


class Scale(NamedTuple):
    lowest: float
    highest: float
    step: float  # 0 for continuous marks
    letters: tuple[float, ...] = ()  # their points, worst first: then the only marks given

    @property
    def ends(self) -> tuple[float, float]:
        """Of the value before rounding."""
        return self.lowest - self.step / 2, self.highest + self.step / 2

    @property
    def span(self) -> float:
        return self.highest - self.lowest

    @property
    def edges(self) -> Floats:
        """Of a cell for each step, or of fine cells for continuous marks."""
        return np.linspace(
            *self.ends, 2 + round(self.span / self.step) if self.step else 1 + CONTINUOUS_CELLS
        )

    @property
    def values(self) -> Floats:
        """Of the cells."""
        edges = self.edges
        return np.asarray((edges[1:] + edges[:-1]) / 2).round(9)

    @property
    def marks(self) -> Floats:
        """Those that a paper can get."""
        return np.array(self.letters) if self.letters else self.values

    def nearest(self, marks: Floats) -> Ints:
        """Their places among `marks`: the first, where letters share their points."""
        distinct, first = np.unique(self.marks, return_index=True)
        return np.asarray(first[np.searchsorted((distinct[1:] + distinct[:-1]) / 2, marks)])

    def sd_range(self, mean: Floats) -> tuple[Floats, Floats]:
        """From marks only on each side of the mean, to marks only at the ends of the scale."""
        marks = self.marks
        above = np.searchsorted(marks, mean).clip(1, len(marks) - 1)
        least, most = (
            np.sqrt(((mean - low) * (high - mean)).clip(0))
            for low, high in ((marks[above - 1], marks[above]), (marks[0], marks[-1]))
        )
        return least, most

    def inside(self, mean: Floats, sd: Floats, margin: float = 1e-7) -> tuple[Floats, Floats]:
        """The nearest moments at which every mark has some chance. `margin` is a share."""
        marks = self.marks
        mean = mean.clip(marks[0] + margin * self.span, marks[-1] - margin * self.span)
        least, most = self.sd_range(mean)
        room = margin * (most - least)
        return mean, sd.clip(least + room, most - room)

    def links(self, mean: Floats, sd: Floats) -> Floats:
        """Moments on scales with no ends, for pooling: the mean's log odds between the lowest and
        the highest mark, and the log of the sd over the most that this mean allows."""
        (mean, sd), marks = self.inside(mean, sd, MARGIN), self.marks
        below, above = mean - marks[0], marks[-1] - mean
        return np.log([below / above, sd / np.sqrt(below * above)])

    def moments(self, links: Floats) -> tuple[Floats, Floats]:
        low, high = self.marks[[0, -1]]
        mean = low + (high - low) * special.expit(links[0])
        return self.inside(mean, np.exp(links[1]) * np.sqrt((mean - low) * (high - mean)), MARGIN)


def tilt(log_shape: Floats, mean: Floats, sd: Floats, marks: Floats) -> Floats:
    """[paper, mark] log chances with these moments."""
    rows = BLOCK // len(marks)
    blocks = (slice(start, start + rows) for start in range(0, len(mean), rows))
    return np.vstack([log_shape[:0], *(_tilt(log_shape[k], mean[k], sd[k], marks) for k in blocks)])


def _tilt(log_shape: Floats, mean: Floats, sd: Floats, marks: Floats) -> Floats:
    """By Newton's method with step halving. For x in sds from the mean, (a, b) minimise
    log Σ shape · exp(a x + b (x² − 1))."""
    x = (marks - mean[:, None]) / sd[:, None]
    excess, found = x * x - 1, np.empty(x.shape)
    trial, cost = log_shape, np.full(len(x), np.inf)
    left, best, step = np.arange(len(x)), log_shape, np.zeros(x.shape)
    for _ in range(MOST_STEPS):
        top = trial.max(axis=1, keepdims=True)
        mass = np.exp(np.maximum(trial - top, -200))  # smaller floats are slow
        total = mass.sum(axis=1, keepdims=True)
        mass /= total
        reached = (top + np.log(total))[:, 0]
        better = reached <= cost + 1e-12
        best, cost = np.where(better[:, None], trial, best), np.where(better, reached, cost)
        found[left] = best - cost[:, None]

        first, second = np.vecdot(mass, x), np.vecdot(mass, excess)
        going = ~better | (np.abs(first) + np.abs(second) > 1e-7)
        if not going.any():
            break
        v11, v12, v22 = covariances(mass, x - first[:, None], excess - second[:, None])
        determinant = (v11 * v22 - v12**2).clip(1e-30)
        a, b = (
            (v12 * second - v22 * first) / determinant,
            (v12 * first - v11 * second) / determinant,
        )
        size = np.maximum(1, (np.abs(a) + np.abs(b)) / 3)
        newton = (a / size)[:, None] * x + (b / size)[:, None] * excess
        step = np.where(better[:, None], newton, step / 2)
        left, x, excess, best, cost, step = (
            one[going] for one in (left, x, excess, best, cost, step)
        )
        trial = best + step
    return found


def covariances(mass: Floats, first: Floats, second: Floats) -> tuple[Floats, Floats, Floats]:
    """[paper] the variances and covariance of two centred functions of the mark."""
    weighted = mass * first
    v11, v12 = np.vecdot(weighted, first), np.vecdot(weighted, second)
    return v11 + 1e-12, v12, np.vecdot(mass * second, second) + 1e-12


def bell(mean: Floats, sd: Floats, marks: Floats) -> Floats:
    """[paper, mark] the log of a flat shape, tilted most of the way to these moments."""
    # However small the sd, the nearest marks must start with some chance.
    width = np.maximum(sd, np.diff(marks).max() / 3)
    return np.asarray(-0.5 * ((marks - mean[:, None]) / width[:, None]) ** 2)


def moments(mass: Floats, marks: Floats) -> tuple[Floats, Floats]:
    mean = mass @ marks
    return mean, np.sqrt(np.vecdot(mass, (marks - mean[:, None]) ** 2))


def chances(mean: Floats, sd: Floats, scale: Scale, bounds: Ints, under: Floats) -> Floats:
    """[paper, mark]. A shape is the share `under` each of some `bounds`, which count the marks
    below them. It is flat where those shares are NaN."""
    marks, (mean, sd) = scale.marks, scale.inside(mean, sd)
    log_shape, shaped = bell(mean, sd, marks), ~np.isnan(under).all(axis=1)
    if shaped.any():
        # Within a band, marks follow the bell near its centre and are level far from it.
        within, starts = np.exp(log_shape[shaped]) + 0.01, np.append(0, bounds)
        shares = np.diff(under[shaped], prepend=0, append=1).clip(RAREST)
        shares /= np.add.reduceat(within, starts, axis=1)
        log_shape[shaped] = np.log(within * shares.repeat(np.diff(starts, append=len(marks)), 1))
    return np.exp(tilt(log_shape, mean, sd, marks))


def cutpoints(mass: Floats, scale: Scale) -> Floats:
    """[paper, edge] the normal score at each edge of the scale's cells."""
    none = np.zeros((len(mass), 1))
    under = np.hstack([none, mass.cumsum(axis=1)])
    over = np.hstack([mass[:, ::-1].cumsum(axis=1)[:, ::-1], none])  # accurate when small
    scores = special.ndtri(np.minimum(under, over)) * np.where(under < over, 1, -1)
    return np.asarray(scores.clip(-FARTHEST, FARTHEST))[
        :, np.searchsorted(scale.marks, scale.edges)
    ]


def marks_from_scores(cuts: Floats, scores: Floats, scale: Scale) -> Floats:
    """One paper's marks."""
    if scale.step:
        return scale.values[np.searchsorted(cuts[1:-1], scores)]
    return np.interp(scores, cuts, scale.edges)


def scores_from_marks(cuts: Floats, marks: Floats, scale: Scale) -> Floats:
    """[(low, high), paper] the normal scores that would have given each paper its mark."""
    edges = scale.edges
    centres = scale.marks[scale.nearest(marks)] if scale.letters else marks
    sides = np.array([-0.5, 0.5]) * (edges[1] - edges[0])
    found = [np.interp(mark + sides, edges, own) for mark, own in zip(centres, cuts, strict=True)]
    return np.reshape(found, (-1, 2)).T
