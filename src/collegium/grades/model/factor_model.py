"""One student's marks in a set of papers, and the chance of each class. See the package's model."""

from dataclasses import dataclass, field, replace
from functools import cached_property, lru_cache
from typing import NamedTuple

import numpy as np
from scipy import special

from collegium.arrays import Floats, Ints
from collegium.grades.model import evidence, exact, marginals
from collegium.grades.model.automaton import Automaton, compile_rules
from collegium.grades.model.classes import ClassRules
from collegium.grades.model.evaluation import Evaluator, Slots
from collegium.grades.model.marginals import Scale
from collegium.grades.model.papers import PaperSet, Parts, slope_of

SCRAMBLES, POINTS = 8, 4096
SPREADS = np.linspace(-3.5, 2.5, 13)  # in sds of the log of a student's own spread
FAR, FAR_CHANCE = 3.0, 0.05  # a prior may not suit a student: then θ's sd is this much wider


class Ability(NamedTuple):
    mean: float = 0.0
    sd: float = 1.0


class Chances(NamedTuple):
    classes: Floats
    error: float  # the largest standard error of a class's chance; 0 on the exact path


class Scores(NamedTuple):
    """θ and then the open papers' z: a mixture of normals, one for each own spread and width."""

    weights: Floats  # [spread]
    means: Floats  # [spread, score]
    covariances: Floats  # [spread, score, score]
    raised: Floats  # [marked paper] how far its score was raised, as a disaster


@dataclass(frozen=True, eq=False)
class Degree:
    """What all sittings share."""

    scheme: ClassRules
    papers: PaperSet
    scale: Scale
    bounds: Ints  # of the papers' shapes
    correlation: float
    subject_correlation: float
    drift: float = 0.0  # δ
    spread_doubt: float = 0.0  # the sd of log s
    seed: int = 0

    def cuts(self, which: Ints, moments: Floats | None = None) -> Floats:
        mean, sd = self.papers.moments[:, which] if moments is None else moments
        mass = marginals.chances(mean, sd, self.scale, self.bounds, self.papers.under[which])
        return marginals.cutpoints(mass, self.scale)

    def loadings(self, which: Ints) -> Floats:
        slopes = self.papers.slopes[which] * slope_of(np.sqrt(self.correlation))
        return np.asarray(slopes / np.hypot(slopes, 1))

    @property
    def subject_share(self) -> float:
        """Of what ability leaves."""
        return (self.subject_correlation - self.correlation) / (1 - self.correlation)

    def compile(self, taken: Ints, earned: Floats, target: int | None = None) -> Automaton | None:
        if self.subject_share or self.spread_doubt or not self.papers.parts.plain[taken].all():
            return None
        return compile_rules(
            self.scheme, self.papers.slots(taken[None]), earned, self.scale, target
        )

    def sit(self, taken: Ints, earned: Floats) -> "Sitting":
        return Sitting(self, taken, earned, self.cuts(taken), self.compile(taken, earned))


@dataclass(frozen=True, eq=False)
class Sitting:
    degree: Degree
    taken: Ints  # [paper] rows of the table of papers
    earned: Floats  # [paper] NaN where the paper is still open
    cuts: Floats  # [paper, edge]
    automaton: Automaton | None  # None for the Sobol path
    _scores: dict[Ability, Scores] = field(default_factory=dict, init=False)

    @cached_property
    def slots(self) -> Slots:
        return self.degree.papers.slots(self.taken[None])

    @cached_property
    def parts(self) -> Parts:
        return Parts._make(one[self.taken] for one in self.degree.papers.parts)

    @cached_property
    def open(self) -> Ints:
        return np.flatnonzero(np.isnan(self.earned))

    @cached_property
    def marked(self) -> Ints:
        """The papers whose marks say something of the student."""
        return np.flatnonzero(~np.isnan(self.earned) & self.degree.papers.telling[self.taken])

    @cached_property
    def loadings(self) -> Floats:
        return self.degree.loadings(self.taken)

    @cached_property
    def cells(self) -> Floats:
        marked, scale = self.marked, self.degree.scale
        return marginals.scores_from_marks(self.cuts[marked], self.earned[marked], scale)

    def with_correlation(self, correlation: float) -> "Sitting":
        within = correlation + self.degree.subject_share * (1 - correlation)
        changed = replace(self.degree, correlation=correlation, subject_correlation=within)
        return replace(self, degree=changed)

    def evaluator(self, marks: Floats) -> Evaluator:
        """`marks` is [sitting, paper]. The rules see them capped, and added up into modules."""
        module, weight, floor, cap = self.parts
        if not self.parts.plain.all():
            counted = np.maximum(np.minimum(marks, cap), floor)
            marks = counted @ (weight[:, None] * (module[:, None] == self.taken))
        return Evaluator(self.slots, marks)

    def classify(self, marks: Floats) -> Ints:
        return np.broadcast_to(self.degree.scheme.classify(self.evaluator(marks)), len(marks))

    def joint(self, prior: Ability, spreads: Floats, widths: Floats) -> tuple[Floats, Floats]:
        """The mean and [spread] covariances of θ as it will be, and then of every z."""
        subject, loading = np.append("", self.slots.subject[0]), np.append(1, self.loadings)
        to_come, noise = np.append(True, np.isnan(self.earned)), np.sqrt(1 - loading**2)
        same = (subject[:, None] == subject) & (subject != "")
        shared, drift = np.outer(loading, loading) * prior.sd**2, self.degree.drift
        own = np.outer(noise, noise) * np.maximum(
            np.eye(len(noise)), same * self.degree.subject_share
        )
        own += drift * shared * (to_come[:, None] == to_come)
        lasting = np.multiply.outer(widths**2 - drift, shared)
        return loading * prior.mean, lasting + np.multiply.outer(spreads**2, own)

    def scores(self, prior: Ability) -> Scores:
        """Given the marks earned."""
        if prior not in self._scores:
            self._scores[prior] = self._conditioned(prior)
        return self._scores[prior]

    def _conditioned(self, prior: Ability) -> Scores:
        doubt, seen, kept = self.degree.spread_doubt, self.marked + 1, np.append(0, self.open + 1)
        nodes, far = (
            np.reshape(np.meshgrid(SPREADS, [0, 1]), (2, -1)) if doubt else np.zeros((2, 1))
        )
        mean, joint = self.joint(prior, np.exp(doubt * nodes), FAR**far)
        logs, raised = far * special.logit(FAR_CHANCE) - nodes**2 / 2, np.zeros(len(seen))
        means, covariances = np.tile(mean[kept], (len(nodes), 1)), joint[:, kept[:, None], kept]
        if len(seen):
            among, across = joint[:, seen[:, None], seen], joint[:, seen[:, None], kept]
            sites = evidence.observe(mean[seen], among, self.cells)
            logs += sites.log_evidence
            raised = sites.raised[logs.argmax()]
            gain = np.linalg.solve(among + sites.variances[..., None] * np.eye(len(seen)), across)
            means += np.einsum("sm,smk->sk", sites.values - mean[seen], gain)
            covariances = covariances - gain.mT @ across
        return Scores(special.softmax(logs), means, covariances, raised)

    def ability(self, prior: Ability) -> Ability:
        if prior.sd == 0 or not len(self.marked):
            return prior
        weights, means, covariances, _ = self.scores(prior)
        mean = weights @ means[:, 0]
        variance = weights @ (covariances[:, 0, 0] + (means[:, 0] - mean) ** 2)
        return Ability(float(mean), float(np.sqrt(variance)))

    def abilities(self, prior: Ability, coarse: bool = False) -> tuple[Floats, Floats]:
        """Points and weights for averaging over θ: close enough to follow the steepest class."""
        mean, sd = self.ability(prior)
        if sd == 0 or self.degree.correlation == 0:
            return np.array([mean]), np.ones(1)
        spacing, reach = (1.2, 4.5) if coarse else (0.8, 6.8)
        spacing /= np.sqrt(1 + sd**2 * (slope_of(self.loadings[self.open]) ** 2).sum())
        z = spacing * np.arange(-(reach // spacing), reach // spacing + 1)
        return mean + sd * z, special.softmax(-0.5 * z**2)

    def chances(self, prior: Ability, points: int = POINTS) -> Chances:
        """Fewer `points` ask for a quicker, rougher answer on either path."""
        if not len(self.open):
            count = self.degree.scheme.n_classes
            return Chances(np.eye(count)[self.classify(self.earned[None])[0]], 0.0)
        if self.automaton is None:
            return self.by_sobol(prior, points)
        cuts, loadings = self.cuts[self.open], self.loadings[self.open]
        found = sum(
            weight * exact.chances(self.automaton, exact.given_ability(cuts, ability, loadings))
            for ability, weight in zip(*self.abilities(prior, points < POINTS), strict=True)
        )
        return Chances(np.asarray(found).clip(0, 1), 0.0)

    def by_sobol(self, prior: Ability, points: int = POINTS) -> Chances:
        """The spread between independent scrambles gives the error."""
        marks = self.draws(prior, _sobol(len(self.open) + 1, points, self.degree.seed))
        count = self.degree.scheme.n_classes
        found = self.classify(marks).reshape(SCRAMBLES, points)
        shares = np.array([np.bincount(one, minlength=count) for one in found]) / points
        error = shares.std(axis=0, ddof=1).max() / np.sqrt(SCRAMBLES)
        return Chances(shares.mean(axis=0), float(max(error, 1 / found.size)))

    def draws(self, prior: Ability, normals: Floats) -> Floats:
        """[draw, paper] marks. `normals` has a row for each open paper, and one for the spread."""
        if not len(self.open):
            return self.earned[None]
        weights, means, covariances, _ = self.scores(prior)
        spread = np.searchsorted(special.ndtri(weights.cumsum()[:-1].clip(0, 1)), normals[-1])
        scores = np.empty_like(normals[:-1])
        for k, (mean, covariance) in enumerate(zip(means, covariances, strict=True)):
            own = np.flatnonzero(spread == k) if len(weights) > 1 else slice(None)
            scores[:, own] = mean[1:, None] + _root(covariance[1:, 1:]) @ normals[:-1, own]
        marks = np.repeat(self.earned[:, None], scores.shape[1], axis=1)
        for paper, row in zip(self.open, scores, strict=True):
            marks[paper] = marginals.marks_from_scores(self.cuts[paper], row, self.degree.scale)
        return marks.T

    def open_masses(self, prior: Ability) -> Floats:
        """[open paper, cell] each paper's own distribution."""
        weights, means, covariances, _ = self.scores(prior)
        sds = np.sqrt(covariances.diagonal(0, 1, 2))
        each = exact.masses((self.cuts[self.open] - means[:, 1:, None]) / sds[:, 1:, None])
        return np.tensordot(weights, each, 1)


def _root(covariance: Floats) -> Floats:
    """Largest component first, since Sobol's first coordinates are its most even.

    Equal eigenvalues would leave the axes arbitrary. A nudge fixes them, so that nearby forecasts
    use the same points and their differences are smooth.
    """
    values, vectors = np.linalg.eigh(
        covariance + 1e-7 * np.diag(np.linspace(1, 0, len(covariance)))
    )
    vectors *= np.where(vectors.sum(axis=0) + 1e-3 * vectors[0] < 0, -1, 1)
    return np.asarray(vectors * np.sqrt(values.clip(0)))[:, ::-1]


@lru_cache(maxsize=4)
def _sobol(dimensions: int, points: int, seed: int) -> Floats:
    """[dimension, scramble × point] normal scores."""
    from scipy.stats import qmc

    rngs = np.random.default_rng(seed).spawn(SCRAMBLES)
    uniform = np.vstack([qmc.Sobol(dimensions, rng=rng).random(points) for rng in rngs])
    return np.ascontiguousarray(special.ndtri(uniform + 2.0**-31).T)
