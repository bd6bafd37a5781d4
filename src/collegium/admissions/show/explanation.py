"""Why each of one applicant's choices succeeded or failed."""

import numpy as np
import pandas as pd

from collegium import words
from collegium.admissions.model.outcome import Outcome
from collegium.admissions.read.market import Round
from collegium.admissions.show.tables import named


def explain(entry: Round, outcome: Outcome, person: int) -> pd.DataFrame:
    data = entry.data
    own = np.flatnonzero(data.person == person)
    table = pd.DataFrame({"rank": data.rank[own], **named(data, data.item[own])})
    reasons = [_reason(entry, outcome, int(k)) for k in own]
    return table.assign(score=entry.as_written(entry.score[own]), reason=reasons)


def _reason(entry: Round, outcome: Outcome, choice: int) -> str:
    data, items = entry.data, len(entry.data.items)
    person, item = data.person[choice], data.item[choice]
    if choice == (won := outcome.choice[person]):
        kind = outcome.market.course[outcome.placed[person]] // items
        return f"Placed here, in one of the {entry.kinds[kind - 1]}." if kind else "Placed here."
    if np.isnan(entry.score[choice]):
        return "Not eligible: there is no score."
    if entry.too_low[choice]:
        return (
            f"Not eligible: the score misses the minimum of {_score(entry, entry.minimum[item])}."
        )
    if won >= 0 and data.rank[won] <= data.rank[choice]:
        return "Not needed."
    first, *reserved = np.flatnonzero(outcome.source == choice).tolist()
    kinds = [entry.kinds[outcome.market.course[k] // items - 1] for k in reserved]
    more = (
        f" For the {kind}: {_refusal(entry, outcome, k)}"
        for kind, k in zip(kinds, reserved, strict=True)
    )
    return _refusal(entry, outcome, first) + "".join(more)


def _refusal(entry: Round, outcome: Outcome, application: int) -> str:
    market, taken = outcome.market, outcome.taken
    course, score = market.course[application], market.score[application]
    if not market.seats[course]:
        return f"It has no {'ordinary ' * bool(entry.kinds)}seats."
    waiting = market.score[taken.preferred & (market.course == course)]
    if not entry.sign:
        return f"Full: lost the lottery for its {words.count(market.seats[course], 'seat')}."
    cutoff = f"the cut-off of {_score(entry, taken.lowest[course])}"
    if score == taken.lowest[course]:
        return f"Full: tied with {cutoff}, and lost the lottery."
    ahead = words.count(int((waiting > score).sum()), "better score")
    return f"Full: missed {cutoff} by {taken.lowest[course] - score:.6g}, with {ahead} waiting."


def _score(entry: Round, value: float) -> str:
    return f"{entry.sign * value + 0:.10g}"
