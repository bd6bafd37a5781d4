"""The HTML reports of a match and of an allocation."""

import pandas as pd

from collegium.admissions.show import charts, wording
from collegium.admissions.show.facts import Facts
from collegium.report.blocks import Block, DisplayTable, Figure, Sections


def _outcomes(people: pd.DataFrame, described: pd.DataFrame) -> Sections:
    groups: list[Block] = []
    if len(described):
        for column, own in described.groupby("column", sort=False):
            groups.append(Figure(charts.groups(own), f"Outcomes by {column}."))
        groups += [
            wording.groups_table(described),
            "Groups may differ in their scores and in their lists, so a gap shows no cause.",
        ]
    caption = "How far down their lists people are placed."
    return {"Outcomes": [Figure(charts.ranks(people), caption)], "Groups": groups}


def _what_if(facts: Facts) -> list[Block]:
    if not facts.is_what_if or not len(moved := facts.moved):
        return []
    blocks: list[Block] = []
    if len(shifted := moved[(moved["cutoff"] - moved["cutoff_before"]).abs() > 0]):
        caption = "The largest moves, among courses that are full both before and after."
        blocks.append(Figure(charts.moves(shifted), caption))
    blocks.append(wording.moved_table(facts))
    if len(facts.changes):
        columns = "person change name_before rank_before name rank"
        blocks += ["The people whose place changes:", wording.display(facts.changes, columns)]
    return blocks


def of_match(facts: Facts) -> Sections:
    courses: list[Block] = []
    if facts.courses["cutoff"].notna().any():
        caption = "Each point is a full course. Its cut-off is the last score that it admitted."
        courses.append(Figure(charts.pressure(facts.courses), caption))
    elif facts.courses["waiting"].any():
        courses.append(Figure(charts.waiting(facts.courses), "The longest waiting lists."))
    courses += [
        "Those waiting are eligible, and would rather have the course than what they got.",
        wording.courses_table(facts.courses),
    ]
    ties = (
        "All who tie for a course's last seat get in."
        if facts.admits_ties
        else "One lottery, the same at every course, breaks ties."
    )
    return {
        "One applicant": [wording.explanation_table(facts.explained)] if facts.explained else [],
        "What changes": _what_if(facts),
        **_outcomes(facts.people, facts.described),
        "Courses": courses,
        "Reserved seats": [wording.courses_table(facts.reserved)] if len(facts.reserved) else [],
        "Method and limits": [
            f"This is deferred acceptance, in which the {facts.proposing} propose. {ties} Tied "
            "choices in a list are put in order by lot.",
            "A what-if keeps every list and every lottery ticket. Real applicants would change "
            "their lists if they knew of the change, and some would turn down their place.",
        ],
    }


def of_allocation(
    people: pd.DataFrame, projects: pd.DataFrame, helpful: pd.DataFrame, described: pd.DataFrame
) -> Sections:
    wanted = projects.sort_values("first_choices", ascending=False, kind="stable")
    table = wording.display(wanted, "name group seats placed first_choices").frame
    one_more: list[Block] = ["Each row is for that one seat alone.", DisplayTable(helpful)]
    return {
        **_outcomes(people, described),
        "Where one more seat would help": one_more if len(helpful) else [],
        "Placements": [wording.people_table(people)],
        "Projects": [DisplayTable(table.rename(columns={"Course": "Project"}))],
        "Method and limits": [
            "The allocation is a flow of least cost through the people, the projects and their "
            "groups. Nobody is placed in a project that they did not list.",
            "Ranks are added as if each step down a list cost the same. Placing as many as "
            "possible comes first, so those with short lists get their way more often. Ask "
            "everybody for the same number of choices.",
        ],
    }
