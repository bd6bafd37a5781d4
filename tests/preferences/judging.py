"""Judgements and yearly cohorts, simulated from known strengths."""

import numpy as np
import pandas as pd

TRUTHS = {
    "normal": lambda rng, n: rng.normal(0, 1.5, n),
    "narrow": lambda rng, n: rng.normal(0, 0.5, n),
    "wide": lambda rng, n: rng.normal(0, 3, n),
    "heavy tails": lambda rng, n: rng.standard_t(3, n),
    "two humps": lambda rng, n: rng.choice([-1.5, 1.5], n) + rng.normal(0, 0.5, n),
}
PAIRS = {"winner": "winner", "loser": "loser"}


def judged_pairs(rng, strengths, each=10, judges=10):
    """In each of `each` rounds, the items are paired off at random."""
    pairs = np.concatenate([rng.permutation(len(strengths)) for _ in range(each)]).reshape(-1, 2)
    seen = strengths[pairs] + rng.gumbel(size=pairs.shape)
    frame = pd.DataFrame(np.take_along_axis(pairs, np.argsort(-seen), 1), columns=list(PAIRS))
    return frame.assign(judge=rng.integers(judges, size=len(frame)))


def held(result, strengths):
    """The shares of true ranks, and of true log strengths, inside their 90% intervals."""
    table = result.table
    item, ranks = table["item"].astype(int), pd.Series(-strengths).rank().to_numpy()
    return [
        (
            (table[f"{stem}_90_low"] <= truth[item]) & (truth[item] <= table[f"{stem}_90_high"])
        ).mean()
        for stem, truth in (("rank", ranks), ("estimate", strengths - strengths.mean()))
    ]


def cohort(rng, strengths, size, length=3):
    """Plackett-Luce lists of the items c0, c1, ..."""
    chosen = np.argsort(-(strengths + rng.gumbel(size=(size, len(strengths)))))[:, :length]
    return pd.DataFrame(np.char.add("c", chosen.astype(str))).add_prefix("pref")
