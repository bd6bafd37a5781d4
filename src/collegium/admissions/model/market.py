"""Applicants, courses and applications, and the lottery that breaks their ties."""

from typing import NamedTuple, Self

import numpy as np

from collegium.arrays import Flags, Floats, Ints, Tickets, scrambled


class Market(NamedTuple):
    """Only eligible applications, by person and then by tier."""

    person: Ints  # [application]
    tier: Ints  # [application] lower is preferred, and equal is tied
    course: Ints  # [application]
    score: Floats  # [application] higher has priority
    seats: Ints  # [course]
    person_keys: Tickets  # [person] all different, and the same wherever the person's row is
    course_keys: Tickets  # [course] likewise

    @property
    def people(self) -> int:
        return len(self.person_keys)

    @property
    def tied(self) -> Flags:
        """[application] whether it is in the same tier as the one before."""
        found = np.zeros(len(self.person), bool)
        found[1:] = (self.person[1:] == self.person[:-1]) & (self.tier[1:] == self.tier[:-1])
        return found

    def take(self, which: Ints | Flags) -> Self:
        return self._replace(
            person=self.person[which],
            tier=self.tier[which],
            course=self.course[which],
            score=self.score[which],
        )

    def person_tickets(self, draw: int) -> Tickets:
        return scrambled(self.person_keys ^ scrambled(np.array([draw], np.uint64)))

    def application_tickets(self, draw: int) -> Tickets:
        return scrambled(self.person_tickets(draw)[self.person] ^ self.course_keys[self.course])


def with_reserves(market: Market, seats: Ints, entitled: Flags) -> tuple[Market, Ints]:
    """Each kind of reserved seat as courses of its own, tried after the ordinary ones of the same
    tier. `seats` is [kind, course] and `entitled` [application, kind]. The second result is the
    application that each new one comes from."""
    kinds, courses = len(seats) + 1, len(market.seats)
    allowed = np.ones((len(entitled), kinds), bool)
    allowed[:, 1:] = entitled & (seats.T > 0)[market.course]
    source, kind = np.divmod(np.flatnonzero(allowed), kinds)
    if market.tied.any():
        order = np.lexsort((kind, np.cumsum(~market.tied)[source]))
        source, kind = source[order], kind[order]
    wider = market.take(source)
    return wider._replace(
        tier=wider.tier * kinds + kind,
        course=wider.course + kind * courses,
        seats=np.append(market.seats, seats),
        course_keys=np.tile(market.course_keys, kinds),
    ), source
