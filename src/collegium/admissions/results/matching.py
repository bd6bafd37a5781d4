"""Who gets in, and each course's cut-off."""

from collections.abc import Callable, Sequence
from typing import Any

import pandas as pd

from collegium import words
from collegium.admissions import show
from collegium.admissions.show.facts import Facts
from collegium.admissions.show.tables import by_rank
from collegium.report.blocks import Chart, DisplayTable, Sections
from collegium.report.content import records
from collegium.report.result import Result


class Matching(Result):
    """`table` has a row for each course, `placements` one for each person, and `chances` one for
    each choice."""

    facts: Facts
    _chances: Callable[[], pd.DataFrame]  # it is large, and seldom wanted

    @property
    def table(self) -> pd.DataFrame:
        return self.facts.courses.copy()

    @property
    def placements(self) -> pd.DataFrame:
        return self.facts.people.copy()

    @property
    def chances(self) -> pd.DataFrame:
        return self._chances()

    @property
    def by_rank(self) -> list[int]:
        """How many have their first choice, their second, and so on."""
        return by_rank(self.facts.people)

    @property
    def placed(self) -> int:
        return sum(self.by_rank)

    @property
    def agreement(self) -> float | None:
        """The share of the real offers that the match reproduces, before any what-if."""
        offers = self.facts.offers
        return offers.reproduced / offers.real if offers else None

    @property
    def title(self) -> str:
        sizes = len(self.facts.people), len(self.facts.courses)
        return f"The match of {' to '.join(map(words.count, sizes, ('applicant', 'course')))}"

    @property
    def answer(self) -> Sequence[str]:
        return show.wording.of_match(self.facts)

    def glance(self) -> DisplayTable:
        return show.wording.match_glance(self.facts)

    def main_chart(self) -> Chart:
        return show.charts.ranks(self.facts.people)

    def sections(self) -> Sections:
        return show.sections.of_match(self.facts)

    def sheets(self) -> dict[str, pd.DataFrame]:
        facts = self.facts
        more = {"Reserved seats": facts.reserved, "Groups": facts.described}
        more |= {"Changes": facts.changes} if facts.is_what_if else {}
        more |= {"Explanation": facts.explained.choices} if facts.explained else {}
        return {"Courses": facts.courses} | {name: one for name, one in more.items() if len(one)}

    def fields(self) -> dict[str, Any]:
        facts, what_if, explained = self.facts, None, self.facts.explained
        if facts.is_what_if:
            counts = {
                one: int((facts.people["change"] == one).sum())
                for one in ("gains", "loses", "moves")
            }
            what_if = {**counts, "people": records(facts.changes)}
        return {
            "applicants": len(facts.people),
            "placed": self.placed,
            "by_rank": self.by_rank,
            "not_eligible": facts.not_eligible,
            "stable": True,  # or there would be no result
            "courses": facts.courses,
            "reserved": facts.reserved,
            "described": facts.described,
            "agreement": self.agreement,
            "offers": facts.offers and facts.offers._asdict(),
            "lottery": {"draws": facts.draws, "in_doubt": facts.in_doubt} if facts.draws else None,
            "what_if": what_if,
            "explain": explained
            and {"person": explained.person, "choices": records(explained.choices)},
        }
