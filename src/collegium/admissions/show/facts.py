"""All that is known about a match."""

from dataclasses import dataclass
from typing import NamedTuple

import pandas as pd


class Offers(NamedTuple):
    real: int
    reproduced: int


class Explanation(NamedTuple):
    person: str
    choices: pd.DataFrame  # rank, item, name, score, reason, chance


@dataclass(frozen=True)
class Facts:
    courses: pd.DataFrame
    people: pd.DataFrame
    reserved: pd.DataFrame  # as `courses`, for each kind of reserved seat
    described: pd.DataFrame
    has_scores: bool
    admits_ties: bool
    proposing: str
    not_eligible: int  # people with no eligible choice
    draws: int  # of the lottery
    in_doubt: int  # people whose result those changed
    offers: Offers | None
    explained: Explanation | None

    @property
    def is_what_if(self) -> bool:
        return "change" in self.people

    @property
    def changes(self) -> pd.DataFrame:
        """The people whom a what-if moves."""
        columns = [
            "person",
            "change",
            "item_before",
            "rank_before",
            "name_before",
            "item",
            "rank",
            "name",
        ]
        moved = self.people.loc[self.people["change"] != "same", columns]
        return moved.sort_values("change", kind="stable", ignore_index=True)

    @property
    def moved(self) -> pd.DataFrame:
        """The courses whose cut-off or intake a what-if changes, the most changed first."""
        now = self.courses
        step = (now["cutoff"] - now["cutoff_before"]).abs()
        kind = (now["full"] != now["full_before"]) | (now["placed"] != now["placed_before"])
        asked = now["seats"] != now["seats_before"]
        order = now.assign(asked=asked, step=step)[asked | kind | (step > 0)]
        return now.loc[order.sort_values(["asked", "step"], ascending=False, kind="stable").index]
