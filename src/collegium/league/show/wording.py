"""A league table in plain words."""

import math
from collections.abc import Mapping

import pandas as pd

from collegium import words
from collegium.league.model.composite import Composite
from collegium.league.read.data import Data
from collegium.mentions import mention

CLEAR, OUTLIER = 0.95, 0.9  # the chances that count as such
NO_PROOF = (
    "A difference in results is no proof of a difference in teaching: institutions take different "
    "students, and differ in ways that this table does not show."
)


def opening(table: pd.DataFrame, data: Data, sign: int, chance_share: float) -> list[str]:
    above, below, unclear = ((table["verdict"] == v).sum() for v in ("above", "below", "unclear"))
    better, worse = ("better", "worse") if "raw_a" not in table else ("higher", "lower")[::sign]
    first = (
        f"None of the {len(table):,} institutions is clearly in the {better} or the {worse} half."
    )
    if above + below:
        first = (
            f"Of {len(table):,} institutions, {above:,} {'is' if above == 1 else 'are'} clearly "
            f"in the {better} half and {below:,} clearly in the {worse}. For {unclear:,} it is "
            "unclear."
        )
    if "raw_a" in table:
        spec, low, high = (
            number_format(table, data),
            table["estimate_90_low"],
            table["estimate_90_high"],
        )
        first += (
            f" That is by {data.label}. It is typically "
            f"{amount(table['estimate'].median(), spec)}, clearly over 0 in {(low > 0).sum():,} "
            f"and clearly under 0 in {(high < 0).sum():,}."
        )
    elif sign < 0:
        first += f" A lower {data.label} counts as better."
    best = table.iloc[0]
    level = table["shown"][(table["rank_mean"] - best["rank_mean"]).abs() < 1e-6].tolist()
    leaders = f"{words.some(level)} tie for" if len(level) > 1 else f"{best['shown']} comes"
    return [
        first,
        f"{leaders} first, with a 90% interval for the rank of "
        f"{best['rank_90_low']:,} to {best['rank_90_high']:,}. Chance alone would give about "
        f"{chance_share:.0%} of the variance in the raw results.",
    ]


def amount(difference: float, spec: str) -> str:
    """A difference between shares is in points."""
    return format(difference, spec).replace("%", " points")


def of_shape(table: pd.DataFrame, data: Data, size: Mapping[str, float] | None) -> list[str]:
    if size is None:
        return []
    found, slope = [], size["per_doubling"]
    if abs(slope) > max(3 * size["error"], 0.03 * table["estimate"].std()):
        twice = (
            "twice the size"
            if "size" in table
            else "twice the precision (as from twice the students)"
        )
        found.append(
            f"Size matters: institutions of {twice} tend to be "
            f"{amount(abs(slope), number_format(table, data))} "
            f"{'higher' if slope > 0 else 'lower'}. So each estimate is drawn towards "
            "institutions of its own size."
        )
    if len(far := table[table["p_outlier"] > OUTLIER].sort_values("p_outlier", ascending=False)):
        found.append(
            f"Outliers: {words.some(far['shown'].tolist(), 4)}. Such a result lies too far from "
            "the others to be drawn towards them. Check it for a mistake, or a special intake."
        )
    return found


def of_change(table: pd.DataFrame, data: Data, since: str | None, sign: int) -> list[str]:
    if since is None or not table["p_improved"].count():
        return []
    up, down = table[table["p_improved"] > CLEAR], table[table["p_improved"] < 1 - CLEAR]
    gained, lost = ("rose", "fell")[::sign] if "raw_a" in table else ("improved", "fell back")
    text = f"Since {since}, and against the shift that all shared, "
    if not len(up) + len(down):
        return [f"{text}none clearly {gained} or {lost}."]
    text += f"{len(up):,} clearly {gained} and {len(down):,} clearly {lost}."
    if len(up):
        best, spec = up.iloc[int(up["change"].abs().argmax())], "+" + number_format(table, data)
        change, low, high = (
            amount(best[f"change{end}"], spec) for end in ("", "_90_low", "_90_high")
        )
        text += (
            f" {best['shown']} {gained} most: {change} (90% interval "
            f"{low.removesuffix(' points')} to {high})."
        )
    return [f"{text} This allows for luck, so it is less than the raw changes suggest."]


def summaries(table: pd.DataFrame, data: Data, count: int) -> list[str]:
    """A line on each of these rows of a table of `count`."""
    spec, composite = number_format(table, data), "key_weight" in table
    return [
        f"position {one['position']:,} of {count:,}; {'range' if composite else '90% interval'} "
        f"{one['rank_90_low']:,} to {one['rank_90_high']:,}; "
        f"{'score' if composite else 'estimate'} {one['estimate']:{spec}}"
        for one in table[["position", "rank_90_low", "rank_90_high", "estimate"]].to_dict("records")
    ]


def of_choices(
    table: pd.DataFrame, data: Data, highlighted: list[int], compared: pd.DataFrame | None
) -> list[str]:
    """The institutions that were asked about, and those that are not ranked."""
    own, found = table.iloc[highlighted[:10]], []
    if len(own):
        lines = zip(own["shown"], summaries(own, data, len(table)), strict=True)
        found += [f"{name}: {about}." for name, about in lines]
    if compared is not None:
        name = dict(zip(table["name"], table["shown"], strict=True))
        found += [
            f"{beating(table).format(name[a], name[b])} is {percent(chance)}."
            for a, b, chance in compared.head(10).itertuples(index=False)
        ]
    if len(data.not_ranked):
        reasons = data.not_ranked["reason"].value_counts()
        common = words.some([f"{reason} ({count:,})" for reason, count in reasons.items()])
        found.append(f"Not ranked: {common}.")
    return found


def beating(table: pd.DataFrame) -> str:
    if "key_weight" in table:
        return "The share of plausible weights that put {0} above {1}"
    return "The chance that {0} " + (
        "truly ranks above {1}" if "raw_a" in table else "is truly better than {1}"
    )


def caution(table: pd.DataFrame, pooled: bool, expected_wrong: float) -> str:
    verdicts = (table["verdict"] != "unclear").sum()
    if not pooled:
        return (
            f"{NO_PROOF} Some verdicts come by chance: if all institutions were alike, this model "
            f"would still give up to about {0.2 * len(table):,.0f}."
        )
    wrong = f"{expected_wrong:,.{int(expected_wrong < 10)}f}"
    doubt = (
        f" Some verdicts come by chance: of the {verdicts:,} given, expect about {wrong} to be "
        "wrong."
    )
    return NO_PROOF + doubt * bool(verdicts)


def of_composite(table: pd.DataFrame, indicators: pd.DataFrame, model: Composite) -> list[str]:
    best, width = table.iloc[0], (table["rank_90_high"] - table["rank_90_low"]).median()
    factor, leaders = (
        math.exp(1.645 * model.spread),
        table["shown"][table["raw_rank"] == 1].tolist(),
    )
    lead = f"{words.some(leaders)} tie for" if len(leaders) > 1 else f"{best['shown']} comes"
    doubts = [f"weights from {1 / factor:.2f} to {factor:.2f} times those given"] * (factor > 1)
    doubts += ["the indicators' errors"] * bool(model.errors.any())
    found = [f"On these weights, {lead} first of {len(table):,}."]
    if doubts:
        found[0] += (
            f" The plausible ranks of {best['shown']} run from {best['rank_90_low']:,} to "
            f"{best['rank_90_high']:,}, and a typical institution's move by "
            f"{words.count(round(width), 'place')}."
        )
        found.append(
            f"These ranges show sensitivity to choices: {', and '.join(doubts)}. They are no "
            "confidence intervals, and say nothing of whether the indicators are the right ones."
        )
    key, spread = (
        indicators.iloc[int(indicators[one].argmax())]
        for one in ("matters_most_for", "share_of_spread")
    )
    if key["matters_most_for"]:
        found.append(
            f"The weight that matters most is that of {key['indicator']}, for "
            f"{words.count(key['matters_most_for'], 'institution')}."
        )
    if spread["share_of_spread"] > spread["weight"] + 0.2:
        found.append(
            f"{spread['indicator']} has {spread['weight']:.0%} of the weight but "
            f"{spread['share_of_spread']:.0%} of the spread, as its numbers vary more. To even "
            f"that out, give {mention('standardise')}."
        )
    return found


def percent(chance: float) -> str:
    """With a decimal where it shows which side of a verdict the chance is on."""
    return words.percent(chance, int(min(abs(chance - 0.9), abs(chance - 0.1)) < 0.005))


def number_format(table: pd.DataFrame, data: Data) -> str:
    """Enough decimals to tell the estimates apart."""
    is_share = data.is_share
    width = (table["estimate_90_high"] - table["estimate_90_low"]).median() * (
        100 if is_share else 1
    )
    width = width or table["estimate"].std() / 10
    decimals = min(max(1 - math.floor(math.log10(max(width, 1e-9))), int(is_share)), 9)
    return f".{decimals}%" if is_share else f",.{decimals}f"
