"""One ranking of the items in plain words, and its tables for reading."""

import pandas as pd

from collegium import words
from collegium.preferences.show.ranking_tables import Reliability
from collegium.report.blocks import DisplayTable

READINGS = {
    "pair": "",
    "subset": "Each list is taken to rank only the items on it.",
    "list": "An item that a list leaves out is taken to be below all those on it.",
}


def findings(
    table: pd.DataFrame,
    kind: str,
    reliability: Reliability,
    judges: pd.DataFrame,
    compared: pd.DataFrame,
) -> list[str]:
    top, apart = table.iloc[0], int((table["verdict"] != "unclear").sum())
    found = [
        f"{one.a} is stronger than {one.b} with a chance of {words.percent(p_beats)}, and would "
        f"win {words.percent(p_wins)} of judgements between them."
        for one, p_beats, p_wins in zip(
            compared[:3].itertuples(), compared["p_beats"], compared["p_wins"], strict=False
        )
    ]
    found.append(
        f"{top['name']} leads. Its chance of being the best of {len(table):,} is "
        f"{words.percent(top['p_best'])}, and the 90% interval for its rank is "
        f"{top['rank_90_low']:,} to {top['rank_90_high']:,}. Clearly in the upper or the lower "
        f"half: {words.count(apart, 'item')}."
    )
    halves = "judges" if reliability.by_judge else "pairs" if kind == "pair" else "lists"
    found.append(f"The estimates hold {reliability.separation:.0%} of the variance between items.")
    if reliability.split_half is not None:
        found[-1] += (
            f" Two halves of the {halves} give estimates that correlate at "
            f"{reliability.split_half:.2f}."
        )
    if len(judges):
        odd = judges.loc[judges["disagrees"], "judge"].tolist()
        found.append(
            f"Of {len(judges):,} judges, these follow the others' order clearly less than is "
            f"usual: {words.some(odd, 5)}. Their judgements still count."
            if odd
            else f"None of the {len(judges):,} judges clearly disagrees with the rest."
        )
    return found + [READINGS[kind]] * (kind != "pair")


def units(table: pd.DataFrame) -> DisplayTable:
    def spans(stem: str, spec: str) -> list[str]:
        ends = zip(table[f"{stem}_90_low"], table[f"{stem}_90_high"], strict=True)
        return [f"{low:{spec}} to {high:{spec}}" for low, high in ends]

    shown = {"#": table["position"], "Item": table["name"], "Strength": table["estimate"]}
    frame = pd.DataFrame(shown).assign(
        **{"90% interval": spans("estimate", "z.2f"), "Rank (90%)": spans("rank", ",")}
    )
    frame["Beats the next"] = table["p_beats_next"].map(words.percent, na_action="ignore")
    if "judged" in table:
        frame["Judged"] = table["judged"]
    return DisplayTable(
        frame, {"Strength": "z.2f", "90% interval": "", "Rank (90%)": "", "Beats the next": ""}
    )
