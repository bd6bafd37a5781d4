"""Who gets which project?"""

import numpy as np
import pandas as pd

from collegium.admissions.api.people import how_named, read_placing
from collegium.admissions.model import allocation
from collegium.admissions.model.allocation import Groups
from collegium.admissions.options import AllocateOptions
from collegium.admissions.read.courses import groups_of
from collegium.admissions.read.market import read_round
from collegium.admissions.results.allocation import Allocation
from collegium.admissions.show import tables
from collegium.asking import together
from collegium.errors import LimitError, misused
from collegium.mentions import mention
from collegium.verbs import verb

MOST_CHOICES, MOST_PROJECTS = 300_000, 3_000


@verb(AllocateOptions)
def allocate(options: AllocateOptions) -> Allocation:
    """Place as many people as possible, and then as high in their lists as possible.

    Examples
    --------
    >>> from collegium import admissions, examples
    >>> bids, projects = examples.path("bids.csv"), examples.path("projects.csv")
    >>> admissions.allocate(bids, choices="choice*", items=projects, seats="seats").proven
    True
    """
    if bool(options.group) != bool(options.group_seats):
        given, other = ("group", "group_seats") if options.group else ("group_seats", "group")
        raise misused(given, f"needs {mention(other)} too.")
    with together():
        data, described = read_placing(options)
        if len(data.item) > MOST_CHOICES or len(data.items) > MOST_PROJECTS:
            raise LimitError(
                f"An allocation takes at most {MOST_CHOICES:,} choices and {MOST_PROJECTS:,} "
                f"projects, and this has {len(data.item):,} and {len(data.items):,}. Allocate "
                "each department apart, or run the match."
            )
        market, size = read_round(data, options.seats).market(), len(data.items)
        groups, names = Groups(np.zeros(size, int), np.array([market.people + 1])), list[str]()
        if options.group and options.group_seats:
            group, names, seats = groups_of(data.items, options.group, options.group_seats)
            groups = Groups(group, seats)

    choice, proven = allocation.allocate(market, groups, options.objective, options.seed)
    places_more, saves = allocation.one_more_seat(market, groups, choice, options.objective)
    placed = np.bincount(data.item[choice[choice >= 0]], minlength=size)
    limits = pd.DataFrame(
        {
            "seats": np.append(market.seats, groups.seats),
            "placed": np.append(placed, np.bincount(groups.group, placed).astype(int)),
            "one_more_places": places_more,
            "one_more_saves": saves,
        }
    )
    projects = pd.DataFrame(tables.named(data, np.arange(size))).join(limits)
    projects["first_choices"] = np.bincount(data.item[data.rank == 1], minlength=size)
    shared = pd.DataFrame({"group": names}).join(limits[size:].reset_index(drop=True))
    people = tables.placements(data, choice)
    if names:
        projects["group"] = np.array(names, object)[groups.group]
        people["group"] = people["item"].map(projects.set_index("item")["group"])
    result = Allocation(
        people,
        projects,
        shared,
        tables.groups(people, described, options.smallest),
        options.objective,
        proven,
        notes=(*data.notes, *how_named(data)),
        sources=data.paths,
    )
    if options.placements:
        result.save(options.placements)
    return result
