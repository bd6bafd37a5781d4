from collections import Counter

import numpy as np
import pandas as pd
from scipy import stats

from collegium import ensembles


def visits(ensemble, key, draws, gap, count_rejections=True):
    """How often a long walk is in each state. The wrong sampler moves until a swap is accepted."""
    rng, state, seen = np.random.default_rng(0), ensemble.start, Counter()
    for _ in range(draws):
        if count_rejections:
            state = ensemble.walk(state, gap, rng)[0]
        else:
            moves = gap // 4 + rng.integers(2)  # so that it has no period
            while moves:
                state, accepted = ensemble.walk(state, 1, rng)
                moves -= accepted
        seen[key(state)] += 1
    return seen


def check_uniform(ensemble, key, viable, draws, gap):
    """The walk visits exactly these states, evenly; and the test would notice if it did not."""
    right, wrong = (visits(ensemble, key, draws, gap, counted) for counted in (True, False))
    assert set(right) == set(viable)
    assert stats.chisquare([right[state] for state in viable]).pvalue > 0.001
    assert stats.chisquare([wrong[state] for state in viable]).pvalue < 0.001


def unstructured_p_values(repeats):
    """Each list is an even draw of its length, so all that share its margins are equally likely."""
    items = pd.DataFrame(
        {"code": range(1, 31), "field": list("abc") * 10, "city": sorted("xy" * 15)}
    )
    found = []
    for seed in range(repeats):
        rng = np.random.default_rng(seed)
        lists = pd.DataFrame(rng.random((300, 30)).argsort(axis=1)[:, :5] + 1).add_prefix("pref")
        lists = lists.mask(np.arange(5) >= rng.integers(1, 6, (300, 1)))
        result = ensembles.lists(
            lists, choices="pref*", items=items, samples=99, chains=2, seed=seed, workers=1
        )
        table = result.table.set_index("name")
        found.append(
            [table["p_unadjusted"]["field"], table["p_value"][:2].min(), table["p_value"].iloc[2]]
        )
    return pd.DataFrame(found, columns=["one attribute", "the least of two, adjusted", "pairs"])


def stop_after(count, calls):
    def progress(*step):
        calls.append(step)
        if len(calls) == count:
            raise KeyboardInterrupt

    return progress
