"""A match and an allocation in plain words, and their tables for reading."""

import numpy as np
import pandas as pd

from collegium import words
from collegium.admissions.show.facts import Explanation, Facts
from collegium.admissions.show.tables import by_rank
from collegium.mentions import mention
from collegium.report.blocks import DisplayTable

SCORE = ".10g"
HEADINGS = {
    "name": "Course", "seats": "Seats", "placed": "Placed", "reserved_placed": "In reserved seats",
    "cutoff": "Cut-off", "waiting": "Waiting", "person": "Person", "rank": "Rank", "group": "Group",
    "kind": "Kind", "placed_before": "Placed before", "cutoff_before": "Cut-off before",
    "change": "Change", "name_before": "Course before", "rank_before": "Rank before",
    "score": "Score", "reason": "What happened", "chance": "Chance", "column": "Column",
    "applicants": "Applicants", "first_choice": "First choice", "mean_rank": "Mean rank",
    "gains": "Gain", "loses": "Lose", "first_choices": "First choices",
}  # fmt: skip
AIMS = {
    "total": "a lower sum of ranks",
    "worst": "a better worst rank, or the same one and a lower sum of ranks",
    "firsts": "more first choices, or as many and more seconds, and so on",
}


def display(table: pd.DataFrame, columns: str, **formats: str) -> DisplayTable:
    """Those of these columns that hold anything, under their headings."""
    frame = table.reindex(columns=columns.split())
    frame = frame.dropna(axis=1, how="all") if len(frame) else frame.iloc[:, :1]
    formats = {**dict.fromkeys(("cutoff", "cutoff_before", "score"), SCORE), **formats}
    specs = {HEADINGS[name]: spec for name, spec in formats.items()}
    return DisplayTable(frame.rename(columns=HEADINGS), specs)


def courses_table(courses: pd.DataFrame) -> DisplayTable:
    ordered = courses.sort_values("waiting", ascending=False, kind="stable")
    return display(ordered, "name kind seats placed reserved_placed cutoff waiting")


def moved_table(facts: Facts) -> DisplayTable:
    return display(facts.moved, "name seats placed_before placed cutoff_before cutoff")


def explanation_table(explained: Explanation) -> DisplayTable:
    choices = explained.choices
    has_lottery = choices["chance"].between(0, 1, "neither").any()
    return display(choices, "rank name score reason" + " chance" * bool(has_lottery), chance=".0%")


def groups_table(described: pd.DataFrame) -> DisplayTable:
    shares = dict.fromkeys(("placed", "first_choice", "gains", "loses"), ".1%")
    columns = "column group applicants placed first_choice mean_rank gains loses"
    return display(described, columns, mean_rank=".2f", **shares)


def people_table(people: pd.DataFrame) -> DisplayTable:
    table = display(people.fillna({"name": "No place"}), "person name rank group")
    return DisplayTable(table.frame.rename(columns={"Course": "Project"}))


def match_glance(facts: Facts) -> DisplayTable:
    """The table of what was asked."""
    if facts.explained:
        return explanation_table(facts.explained)
    if facts.is_what_if and len(facts.moved):
        return moved_table(facts)
    return groups_table(facts.described) if len(facts.described) else courses_table(facts.courses)


def _placed(people: pd.DataFrame, noun: str, plural: str) -> str:
    counts = by_rank(people)
    first = f", {counts[0]:,} of them in a first choice" if counts else ""
    return f"Placed: {sum(counts):,} of {words.count(len(people), noun, plural)}{first}."


def of_match(facts: Facts) -> list[str]:
    courses = facts.courses
    offered = courses[courses["seats"] > 0]
    spare = (courses["seats"] - courses["placed"]).clip(lower=0).sum()
    over = (courses["placed"] - courses["seats"]).clip(lower=0).sum()
    summary = (
        f"{_placed(facts.people, 'applicant', 'applicants')} Full: {offered['full'].sum():,} of "
        f"{words.count(len(offered), 'course')} with seats, and {words.count(spare, 'seat')} left "
        "empty."
        + f" Admitting all who tie for a last seat takes {over:,} more." * bool(over)
        + f" With no eligible choice: {facts.not_eligible:,}." * bool(facts.not_eligible)
    )
    found = [
        *([_of_person(facts.explained)] if facts.explained else []),
        *_of_what_if(facts),
        summary,
    ]
    if facts.offers:
        real, same = facts.offers
        found.append(
            f"{'Before the what-if, the' if facts.is_what_if else 'The'} match reproduces "
            f"{same:,} of the {real:,} real offers ({same / real:.2%})."
        )
    if facts.in_doubt:
        found.append(
            f"The lottery matters to {words.count(facts.in_doubt, 'applicant')}, whose result "
            f"changed over {facts.draws:,} draws. For their chances, see {mention('placements')} "
            f"or {mention('chances')}."
        )
    stable = (
        "no applicant would rather have a course that has a free seat or took a worse score"
        if facts.has_scores
        else "with no scores, one lottery gave the order, and nobody would rather have a free seat"
    )
    return [*found, *of_groups(facts.described), f"The result is stable: {stable}."]


def _of_person(explained: Explanation) -> str:
    choices = explained.choices
    won = choices[choices["reason"].str.startswith("Placed")] if len(choices) else choices
    if not len(won):
        return f"Applicant {explained.person} has no place."
    return f"Applicant {explained.person} gets choice {won['rank'].iloc[0]}: {won['name'].iloc[0]}."


def _of_what_if(facts: Facts) -> list[str]:
    if not facts.is_what_if:
        return []
    changes, parts = facts.changes, []
    for change, heading, column, what in (
        ("gains", "Better off", "rank_before", "had no place before"),
        ("loses", "Worse off", "rank", "left with no place"),
    ):
        own = changes[changes["change"] == change]
        who = (
            f" ({words.some(own['person'].tolist())}), of whom {own[column].isna().sum():,} {what}"
        )
        parts.append(f"{heading}: {words.count(len(own), 'applicant')}{who * bool(len(own))}.")
    now, before = (facts.courses[name].fillna(np.inf) for name in ("cutoff", "cutoff_before"))
    moves = f" The cut-off moves at {words.count(int((now != before).sum()), 'course')}."
    return [" ".join(parts) + moves * facts.has_scores]


def of_groups(described: pd.DataFrame) -> list[str]:
    found = []
    for column, own in described.groupby("column", sort=False) if len(described) else ():
        ends = own.sort_values("placed").iloc[[0, -1]]
        low, high = (f"{one.placed:.1%} ({one.group})" for one in ends.itertuples())
        found.append(
            f"By {column}, the share placed runs from {low} to {high}."
            if len(own) > 1
            else f"By {column}, there are no two groups that are large enough to compare."
        )
    return found


def helpful_seats(projects: pd.DataFrame, groups: pd.DataFrame, objective: str) -> pd.DataFrame:
    """Where one more seat would help, the most helpful first."""
    both = pd.concat([projects, groups.assign(name=groups["group"])] if len(groups) else [projects])
    both = both[both["one_more_places"] | (both["one_more_saves"] > 0)]
    both = both.sort_values(["one_more_places", "one_more_saves"], ascending=False, kind="stable")
    saving = "raise the first choices by" if objective == "firsts" else "cut the sum of ranks by"
    effect = [
        "place one more person" if more else f"{saving} {saves}"
        for more, saves in zip(both["one_more_places"], both["one_more_saves"], strict=True)
    ]
    return pd.DataFrame({"At": both["name"].tolist(), "One more seat would": effect})


def of_allocation(
    people: pd.DataFrame, helpful: pd.DataFrame, objective: str, proven: bool
) -> list[str]:
    counts, left = by_rank(people), people.loc[people["rank"].isna(), "person"].tolist()
    ranks = f" The ranks add up to {people['rank'].sum():,}, and the worst is {len(counts)}."
    found = [
        _placed(people, "person", "people") + ranks * bool(counts),
        f"It is proven that no allocation places more, or as many with {AIMS[objective]}. The "
        "seed chose among those that are as good."
        if proven
        else "No allocation places more, but the solver could not prove that its ranks are best.",
    ]
    if left:
        found.append(f"Left out: {words.some(left, 10)}. Another allocation may leave out others.")
    if len(helpful):
        where, what = (helpful[name] for name in helpful)
        best = words.some(where[what == what[0]].tolist(), 5)
        found.append(f"One more seat would {what[0]}, at any of: {best}.")
    else:
        found.append("One more seat would not help, wherever it went.")
    tactics = (
        "Unlike the match, this can reward tactical lists: a short one may win a better place."
    )
    return [*found, tactics]
