"""Cohorts with known tastes, and how often forecasts of them hold."""

import numpy as np
import pandas as pd

from collegium import preferences


def drawn(strengths, length, rng):
    """Plackett-Luce lists, one for each row of strengths."""
    lists = (rng.exponential(size=strengths.shape) / strengths).argsort(axis=1)[:, :length] + 1
    return pd.DataFrame(lists).add_prefix("pref")


def learned(lists, n_items, **options):
    items = pd.DataFrame({"code": range(1, n_items + 1)})
    return preferences.learn(lists, choices="pref*", items=items, **options)


def plain_coverage(repeats, n_items, length, fitted, forecast):
    found = []
    for rng in np.random.default_rng(0).spawn(repeats):
        strengths = rng.lognormal(0, 0.7, n_items)
        old, new = (drawn(np.tile(strengths, (n, 1)), length, rng) for n in (fitted, forecast))
        fit = learned(old, n_items, model="plackett-luce")
        found.append(preferences.demand(fit, new, choices="pref*", drift=0).coverage)
    return pd.DataFrame(found)


def minority_coverage(repeats):
    found = []
    for rng in np.random.default_rng(1).spawn(repeats):
        usual = rng.lognormal(0, 0.7, 20)
        own, group = usual * rng.lognormal(0, 1, 20), np.arange(1000) < 100
        old = drawn(np.where(group[:, None], own, usual), 3, rng).assign(group=group)
        new = drawn(np.tile(own, (1000, 1)), 3, rng).assign(group=True)
        fit = learned(old, 20, using="group")
        if fit.columns:  # otherwise the forecast says that it is not for the group
            found.append(preferences.demand(fit, new, choices="pref*", drift=0).coverage)
    return pd.DataFrame(found)
