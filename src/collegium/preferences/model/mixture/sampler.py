"""Run the chains: search for a start, then sample until they agree or the budget is spent."""

from dataclasses import dataclass, field
from functools import partial

import numpy as np
from numpy.random import Generator

from collegium.arrays import Floats
from collegium.preferences.model.mixture import gibbs, search
from collegium.preferences.model.mixture.gibbs import MixtureProblem, State
from collegium.preferences.model.mixture.mallows import Lists
from collegium.preferences.model.mixture.posterior import Draw
from collegium.runs import chains
from collegium.runs.checkpoints import Checkpoint
from collegium.runs.options import Progress

DRAWS_PER_CHAIN = 5
FEWEST_SWEEPS = 20
FIRST_CHECK = 50
MOST_SEARCH_ROUNDS, REFINEMENTS = 25, 3
CHOICES_PER_STEP = 1_500_000  # about half a second of sweeps between looks at Ctrl-C
TRACED = ("log-likelihood per list", "number of clusters", "alpha")


@dataclass
class Chain:
    rng: Generator
    state: State
    fits: list[tuple[float, int]] = field(default_factory=list)  # one for each round of search
    refined: int = 0  # rounds of search for small clusters
    trace: list[tuple[float, int, float]] = field(default_factory=list)  # TRACED, by sweep
    draws: list[Draw] = field(default_factory=list)


@dataclass(frozen=True)
class Run:
    draws: list[list[Draw]]  # [chain][draw]
    trace: Floats  # [chain, sweep, TRACED], over the sweeps that the draws came from
    sweeps: int
    diagnostics: list[chains.Diagnostic]


def default_sweeps(lists: Lists) -> int:
    """Large data gains more from many short chains than from long ones."""
    return int(np.clip(8_000_000 // int(lists.lengths.sum()), FEWEST_SWEEPS, 400))


def sample(
    problem: MixtureProblem,
    rngs: list[Generator],
    budget: int,
    pool: chains.Pool,
    checkpoint: Checkpoint,
    progress: Progress,
) -> Run:
    """Check the chains each time the sweeps double. Draws come from the latest half."""
    task = "Searching for clusters"
    progress(task, 0, MOST_SEARCH_ROUNDS)
    running: list[Chain] = checkpoint.restore(Chain, State, Draw) or pool(_start, rngs)
    while not all(chain.refined == REFINEMENTS for chain in running):
        running = pool(_search_round, running)
        progress(task, max(len(chain.fits) for chain in running), MOST_SEARCH_ROUNDS)
        checkpoint.save(running)

    step = int(np.clip(CHOICES_PER_STEP // int(problem.lists.lengths.sum()), 1, 100))
    done = len(running[0].trace)
    for end in [end for end in _checks(budget) if end >= done]:
        keep = np.linspace(end // 2, end, DRAWS_PER_CHAIN + 1).astype(int)[1:].tolist()
        while done < end:
            progress("Sampling", done, budget)
            sweeps = range(done + 1, min(done + step, end) + 1)
            running, done = pool(partial(_advance, sweeps, keep), running), sweeps[-1]
            checkpoint.save(running)
        trace = np.array([chain.trace[end // 2 :] for chain in running])
        diagnostics = [chains.diagnose(name, trace[:, :, k]) for k, name in enumerate(TRACED)]
        if all(diagnostic.settled for diagnostic in diagnostics):
            break
    return Run([chain.draws for chain in running], trace, done, diagnostics)


def _start(problem: MixtureProblem, rng: Generator) -> Chain:
    return Chain(rng, search.start(problem, rng))


def _checks(budget: int) -> list[int]:
    halvings = max(budget // FIRST_CHECK, 1).bit_length()
    return [budget >> k for k in reversed(range(halvings))]


def _search_round(problem: MixtureProblem, chain: Chain) -> Chain:
    if not _search_is_over(chain):
        search.split(problem, chain.state, chain.rng)
        log_likelihood = gibbs.sweep(problem, chain.state, chain.rng)
        # While the clusters still multiply, a merge would find little to do.
        if chain.fits and _sizeable(chain.state) < 1.3 * chain.fits[-1][1]:
            search.merge(problem, chain.state, chain.rng)
        chain.fits.append((log_likelihood, _sizeable(chain.state)))
    elif chain.refined < REFINEMENTS:
        search.refine(problem, chain.state, chain.rng)
        chain.refined += 1
    return chain


def _sizeable(state: State) -> int:
    return int((state.sizes >= search.SMALLEST_SPLIT).sum())


def _search_is_over(chain: Chain) -> bool:
    """Whether two rounds have barely changed the fit or the number of sizeable clusters."""
    if not 5 <= len(chain.fits) < MOST_SEARCH_ROUNDS:
        return len(chain.fits) >= 5
    fit, clusters = np.array(chain.fits[-3:]).T
    return bool(fit[2] - fit[0] < 0.015 * abs(fit[2]) and np.ptp(clusters) <= 0.08 * clusters[2])


def _advance(sweeps: range, keep: list[int], problem: MixtureProblem, chain: Chain) -> Chain:
    state = chain.state
    for number in sweeps:
        log_likelihood = gibbs.sweep(problem, state, chain.rng)
        chain.trace.append((log_likelihood / len(state.labels), len(state.place), state.alpha))
        if number in keep:
            draw = Draw(state.place.copy(), state.theta.copy(), state.sizes, state.alpha)
            chain.draws = [*chain.draws, draw][-DRAWS_PER_CHAIN:]
    return chain
