"""A league table, for reading."""

import pandas as pd

from collegium.league.read.data import Data
from collegium.league.show.wording import number_format, percent
from collegium.report.blocks import DisplayTable
from collegium.report.content import cell_values

MOST_BRIEF = 9  # columns


def grid(
    table: pd.DataFrame, data: Data, top: int, carried: pd.DataFrame, brief: bool
) -> DisplayTable:
    spec = number_format(table, data)

    def between(stem: str, spec: str) -> list[str]:
        ends = zip(*(cell_values(table[f"{stem}_{end}"]) for end in ("low", "high")), strict=True)
        dash = "–" if table[f"{stem}_low"].min() >= 0 else " to "
        return ["" if low is None else f"{low:{spec}}{dash}{high:{spec}}" for low, high in ends]

    def percents(column: str) -> list[str]:
        return ["" if one is None else percent(one) for one in cell_values(table[column])]

    def has(column: str) -> bool:
        return column in table

    composite, full = has("key_weight"), not brief
    # A heading, whether it is shown, its column, and its format.
    wanted = [
        ("#", True, "raw_rank" if composite else "position", ","),
        ("Institution", True, "shown", None),
        ("Code", full and (table["name"] != table["label"]).any(), "name", None),
        ("Verdict", not composite, "verdict", None),
        ("Rank, 90%", True, "rank_90", ","),
        ("Mean rank", full or has("unadjusted_rank_mean"), "rank_mean", ",.1f"),
        ("Unadjusted", True, "unadjusted_rank_mean", ",.1f"),
        ("Top half", not composite, "p_top_half", ""),
        (f"Top {top}", full or composite, "p_top_k", ""),
        ("Tier", full and not composite, "tier", ","),
        ("Score" if composite else "Estimate", True, "estimate", spec),
        ("Estimate, 90%", not composite and (full or has("raw_a")), "estimate_90", spec),
        ("Raw rank", full and not composite, "raw_rank", ","),
        ("Raw", not composite, "raw", spec),
        ("Size", True, "size", ","),
        ("Change", True, "change", f"+{spec}"),
        ("Change, 90%", full, "change_90", f"+{spec}"),
        ("Improved", full, "p_improved", ""),
        ("Next year, 90%", True, "next_90", spec),
        ("Group", True, "group", None),
        ("Rank in group", True, "group_rank_90", ","),
        ("Group size", full, "group_size", ","),
        ("Key weight", True, "key_weight", None),
        ("If halved", True, "rank_if_halved", ","),
        ("If doubled", True, "rank_if_doubled", ","),
    ]
    columns: dict[str, object] = {}
    formats: dict[str, str] = {}
    for heading, shown, name, own in wanted:
        if shown and has(f"{name}_low"):
            columns[heading], formats[heading] = between(name, own or ""), ""
        elif shown and has(name):
            columns[heading] = percents(name) if name.startswith("p_") else table[name]
            formats |= {} if own is None else {heading: own}
    carried = carried.rename(columns={name: f"{name} (file)" for name in columns})
    frame = pd.DataFrame(columns).join(carried)
    # A terminal has room for only so many. The names must not give way.
    spare = [
        *frame.columns[len(columns) :][::-1],
        "Next year, 90%",
        "Top half",
        "Mean rank",
        "Size",
        "Raw",
        "Group",
    ]
    excess = max(len(frame.columns) - MOST_BRIEF, 0) * brief
    frame = frame.drop(columns=[name for name in spare if name in frame][:excess])
    return DisplayTable(frame, formats, searchable=True)
