"""Which courses teach much the same, by the words of their titles, in any language."""

import re
import unicodedata
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import sparse

from collegium.arrays import Floats, Ints, Sparse, as_sparse

LEAST_COSINE, BLOCK = 0.2, 500


class Subjects(NamedTuple):
    subject: Ints  # [course] shared by those of the same title
    likeness: Sparse  # [subject, subject] from 0 to 1

    def mean_of_others(self, values: Floats) -> Floats:
        """[course] of the known values, weighted by likeness and shrunk towards 0."""
        total, weight = (
            (self.likeness @ np.bincount(self.subject, own))[self.subject] - own
            for own in (np.nan_to_num(values), np.isfinite(values))
        )
        return np.asarray(total / (weight + 1))


def subjects_of(titles: Sequence[str]) -> Subjects:
    """Likeness is the squared cosine between titles, with rare words weighted up (TF-IDF)."""
    subject, spelled = pd.factorize(np.array([plain(title) for title in titles], object), sort=True)
    rows, said = zip(*((k, w) for k, one in enumerate(spelled) for w in one.split()), strict=True)
    word = pd.factorize(np.array(said, object))[0]
    rarity = 1 + np.log((1 + len(titles)) / (1 + np.bincount(word, np.bincount(subject)[[*rows]])))
    length = np.sqrt(np.bincount(rows, rarity[word] ** 2))
    vectors = as_sparse((rarity[word] / length[[*rows]], (rows, word)))
    cosines = (vectors[k : k + BLOCK] @ vectors.T for k in range(0, len(spelled), BLOCK))
    likeness = sparse.vstack([one.power(2) * (one >= LEAST_COSINE) for one in cosines])
    return Subjects(subject, as_sparse(likeness))


def plain(title: str) -> str:
    """Its different words, without accents or letter case."""
    letters = re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFKD", title.casefold()))
    return " ".join(dict.fromkeys(re.findall(r"\w+", letters))) or title
