"""`preferences rank` beside choix: python -m benchmarks.ranking [PART]..."""

import tempfile
from pathlib import Path

import choix
import numpy as np
import pandas as pd
from scipy import special

from benchmarks.common import best_of, collegium, real, run_parts
from collegium import preferences
from tests.preferences.judging import PAIRS, TRUTHS, held, judged_pairs

FILES = (
    "calculus_panel_1.csv",
    "calculus_panel_2.csv",
    "proof_summaries.csv",
    "exam_questions.csv.gz",
)
COLUMNS = {"winner": "candidate_chosen", "loser": "candidate_not_chosen"}


def simulated():
    for name, truth in TRUTHS.items():
        for size, repeats in ((30, 60), (200, 20)):
            rng = np.random.default_rng(size)
            truths = [truth(rng, size) for _ in range(repeats)]
            shares = [
                held(preferences.rank(judged_pairs(rng, one), **PAIRS), one) for one in truths
            ]
            mean, error = np.mean(shares, axis=0), np.std(shares, axis=0) / repeats**0.5
            print(
                f"{name}, {size} items: ranks and strengths held {mean.round(3)} ± {error.round(3)}"
            )


def judgements(file):
    frame = pd.read_csv(real(f"judgements/{file}"), dtype=str)
    pairs, codes = pd.factorize(frame[list(COLUMNS.values())].to_numpy().ravel())
    return frame, pairs.reshape(-1, 2), codes


def held_out(shuffled=False):
    """Every fifth judgement. All are scored by the logistic of the difference in estimates."""
    losses = {}
    for file in FILES[: 3 if shuffled else 4]:
        frame, pairs, codes = judgements(file)
        fifth = np.arange(len(frame)) % 5 == 4
        fifth = np.random.default_rng(0).permutation(fifth) if shuffled else fifth
        train, (winner, loser) = pairs[~fifth].tolist(), pairs[fifth].T
        ours = preferences.rank(frame[~fifth], **COLUMNS).table.set_index("item")["estimate"]
        estimates = {
            "rank": ours.reindex(codes, fill_value=0).to_numpy(),
            "ilsr 0.0001": choix.ilsr_pairwise(len(codes), train, 0.0001, max_iter=1000),
            "ilsr 0.01": choix.ilsr_pairwise(len(codes), train, 0.01),
        }
        if len(codes) < 1000:  # it updates a whole covariance matrix for each judgement
            estimates["ep 0.3"] = choix.ep_pairwise(len(codes), train, 0.3)[0]
        losses[file] = {
            k: -special.log_expit(one[winner] - one[loser]).mean() for k, one in estimates.items()
        }
        print(
            file, {name: round(float(loss), 4) for name, loss in losses[file].items()}, flush=True
        )
    print(pd.DataFrame(losses).mean(axis=1, skipna=False).round(4).to_string())


def held_out_at_random():
    """The small files are sorted by winner, so that every fifth row is no random sample."""
    held_out(shuffled=True)


def speed():
    """Ours reads the table, and has intervals, reliability and the checks on judges."""
    frame, pairs, codes = judgements(FILES[-1])
    ours, one_core, theirs = best_of(
        3,
        *(lambda w=w: preferences.rank(frame, judge="judge", workers=w, **COLUMNS) for w in (2, 1)),
        lambda: choix.ilsr_pairwise(len(codes), pairs.tolist(), 0.0001),
    )
    print(
        f"{ours:.2f} s ({one_core:.2f} s on one core), choix {theirs:.2f} s: {theirs / ours:.1f}×"
    )


def memory():
    rng = np.random.default_rng(0)
    with tempfile.TemporaryDirectory() as folder:
        judged_pairs(rng, rng.normal(0, 1.5, 20_000)).to_csv(
            file := Path(folder, "pairs.csv"), index=False
        )
        flags = "--winner=winner", "--loser=loser", "--judge=judge", f"--out={folder}/report.html"
        print("20,000 items:", collegium("preferences", "rank", file, *flags))


if __name__ == "__main__":
    run_parts(simulated, held_out, held_out_at_random, speed, memory)
