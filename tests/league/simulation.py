"""Tables with known truth, and the classic analysis by draws. Benchmarks use them too."""

import numpy as np
import pandas as pd
from scipy import special, stats

from collegium import league

COUNTS = {"name": "name", "successes": "passed", "total": "size"}


def simulate(count, rng, sigma=0.5, mu=0.3, sizes=(10, 200)):
    effect = rng.normal(0, sigma, count)
    size = np.exp(rng.uniform(*np.log(sizes), count)).round().astype(int)
    return pd.DataFrame(
        {
            "name": [f"u{k}" for k in range(count)],
            "size": size,
            "passed": rng.binomial(size, special.expit(mu + effect)),
            "effect": effect,
            "true_rank": stats.rankdata(-effect),
        }
    )


def in_input_order(result, frame):
    return result.table.set_index("name").loc[frame["name"]]


def held(frame, **options):
    """The share of true ranks inside their 90% intervals."""
    table = in_input_order(
        league.rank(frame, **options or COUNTS, keep_rows=f"1-{len(frame)}"), frame
    )
    truth = frame["true_rank"].to_numpy()
    return ((table["rank_90_low"] <= truth) & (truth <= table["rank_90_high"])).mean()


def rank_draws(draws):
    """[draw, institution] ranks, with 1 for the highest."""
    ranks = np.empty(draws.shape, np.int32)
    places = np.arange(1, draws.shape[1] + 1, dtype=np.int32)
    np.put_along_axis(ranks, np.argsort(-draws, axis=1), places, axis=1)
    return ranks


def beta_draws(frame, count, rng):
    passed, size = frame["passed"].to_numpy(), frame["size"].to_numpy()
    return rng.beta(1 + passed, 1 + size - passed, (count, len(frame)))


def with_truth(kind, count, rng, sizes=(10, 200)):
    """True values with an sd of about 0.5, of a shape that may be far from normal."""
    size = np.exp(rng.uniform(*np.log(sizes), count)).round().astype(int)
    s, noise = stats.zscore(np.log(size)), rng.normal(size=count)
    z = {
        "normal": noise,
        "skewed": (rng.gamma(2, size=count) - 2) / 2**0.5,
        "heavy-tailed": rng.standard_t(3, count) / 3**0.5,
        "two groups": 0.3 * noise + rng.choice([-1, 1], count),
        "selective tenth": 0.5 * noise + 3 * (rng.random(count) < 0.1),
        "size-linked": 0.6 * s + 0.8 * np.exp(-0.25 * s) * noise,
        "outliers": noise + (np.arange(count) < count // 50) * rng.choice([-6, 6], count),
    }[kind]
    passed = rng.binomial(size, rate := special.expit(0.3 + 0.5 * z))
    columns = {"size": size, "passed": passed, "rate": rate, "true_rank": stats.rankdata(-z)}
    return pd.DataFrame({"name": [f"u{k}" for k in range(count)], **columns})


KINDS = ["normal", "skewed", "heavy-tailed", "two groups", "selective tenth", "size-linked"]


def ranked(frame, **options):
    """In the order of the frame's last rows. No simulated row is a total."""
    result = league.rank(frame, **COUNTS | options, keep_rows=f"1-{len(frame)}")
    return in_input_order(result, frame.drop_duplicates("name", keep="last"))


def inside(table, stem, truth):
    truth = np.asarray(truth)
    return (table[f"{stem}_low"].to_numpy() <= truth) & (truth <= table[f"{stem}_high"].to_numpy())


def over_years(count, years, rng, kind="normal", jumps=0.0):
    """Effects that drift, and of which a share `jumps` move far in the last year. Also the true
    [year, institution] effects."""
    first = with_truth(kind, count, rng, (20, 200))
    lasting, frames, effects = special.logit(first["rate"].to_numpy()) - 0.3, [], []
    for year in range(years):
        lasting = 0.95 * lasting + rng.normal(0, 0.15, count)
        jumped = (rng.random(count) < jumps * (year == years - 1)) * rng.choice([-1.5, 1.5], count)
        effects.append(lasting + rng.normal(0, 0.1, count) + jumped)
        passed = rng.binomial(first["size"], special.expit(0.2 * year + effects[-1]))
        frames.append(first[["name", "size"]].assign(year=2020 + year, passed=passed))
    return pd.concat(frames), np.array(effects)


def other_half(frame, rng, model):
    """Fit a random half of each institution's students. Gives the other half's log loss a student,
    and by how much the smallest fifth are overrated."""
    size = frame["size"] // 2
    passed = rng.hypergeometric(frame["passed"], frame["size"] - frame["passed"], size)
    fitted = frame.assign(size=size, passed=passed)[size > 0]
    rate = ranked(fitted, model=model)["estimate"].to_numpy()
    size, passed = ((frame[one] - fitted[one]).dropna().to_numpy() for one in ("size", "passed"))
    loss = -(passed @ np.log(rate) + (size - passed) @ np.log1p(-rate)) / size.sum()
    small = size <= np.quantile(size, 0.2)
    return loss, (rate - passed / size)[small].mean()


def chem97(path):
    pupils = pd.read_csv(path).assign(passed=lambda frame: frame["score"] >= 8)
    return (
        pupils.groupby("school")["passed"]
        .agg(size="size", passed="sum")
        .reset_index(names="name")
        .astype({"name": str})
    )
