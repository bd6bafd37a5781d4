"""Class probabilities as coefficients of a product of polynomials.

Given ability, papers are independent. Each is a polynomial whose powers count its part of the
total, with one piece for each band. The FFT makes their products pointwise, and the automaton
routes each piece to its next state.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import fft, special
from scipy.sparse import csr_array

from collegium.arrays import Floats, Ints
from collegium.grades.model.automaton import Automaton

Spectra = NDArray[np.complexfloating[Any, Any]]
REACH = 7.0  # normal scores beyond which lies a chance of 1e-12


def given_ability(cuts: Floats, ability: float, loadings: Floats) -> Floats:
    """The cutpoints of each paper's own noise."""
    return np.asarray((cuts - loadings[:, None] * ability) / np.sqrt(1 - loadings[:, None] ** 2))


def masses(cuts: Floats) -> Floats:
    """[..., paper, cell]"""
    below = special.ndtr(cuts)
    below[..., 0], below[..., -1] = 0, 1
    return below[..., 1:] - below[..., :-1]


def spectra(mass: Floats, band: Ints, multiples: Ints, period: int) -> Spectra:
    """[paper, band, frequency]"""
    papers, bands = len(mass), int(band[-1]) + 1
    place = multiples[:, None] * np.arange(len(band)) % period
    place += (np.arange(papers)[:, None] * bands + band) * period
    pieces = np.bincount(place.ravel(), mass.ravel(), papers * bands * period)
    return np.asarray(fft.rfft(pieces.reshape(papers, bands, period)))


def advance(state: Spectra, paper: Spectra, merge: csr_array) -> Spectra:
    """Read one more paper: [state, frequency] and [band, frequency]."""
    products = (state[:, None] * paper).reshape(-1, state.shape[1])
    return np.asarray((merge @ products.view(float)).view(complex))


def chances(automaton: Automaton, cuts: Floats) -> Floats:
    """Of each class, for independent papers with these cutpoints."""
    mass, multiples, totals = masses(cuts), automaton.multiples, len(automaton.outcomes)
    # The total is all but sure to lie in a window, so the transform need only span that.
    cells = np.arange(mass.shape[1])
    means = mass @ cells
    radii = np.maximum(
        means - (cuts[:, 1:] < -REACH).sum(axis=1), (cuts < REACH).sum(axis=1) - means
    )
    # The ends of the scale cut one paper's tails short, but not those of a sum.
    radii = np.maximum(radii, REACH * np.sqrt(np.vecdot(mass, (cells - means[:, None]) ** 2)))
    radius = int(np.sqrt(((multiples * (radii + 1)) ** 2).sum())) + 1
    period = fft.next_fast_len(min(2 * radius + 1, totals), real=True)
    start = max(min(int(multiples @ means) - period // 2, totals - period), 0)

    state = np.ones((1, period // 2 + 1), complex)
    for paper, merge in zip(
        spectra(mass, automaton.band, multiples, period), automaton.merges, strict=True
    ):
        state = advance(state, paper, merge)
    outcomes = automaton.outcomes[start : start + period]
    found = fft.irfft(state, period).T[np.arange(start, start + len(outcomes)) % period]
    return np.asarray(found.ravel() @ outcomes.reshape(found.size, -1)).clip(0, 1)
