"""A short name for each family, from the labels and the words of the titles that most mark it."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from itertools import combinations_with_replacement
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import special

from collegium import words
from collegium.arrays import Flags, Floats, Ints, Sparse, as_sparse
from collegium.inputs.items import Items
from collegium.preferences.read.summary import Group
from collegium.titles import plain

LONGEST = 42
LONGEST_PHRASE, SHORT_WORD = 3, 4  # in words, and in letters


class Mark(NamedTuple):
    texts: list[str]  # alternatives, the commoner first
    covered: Ints  # [item] the family's mentions that it describes


def names(counts: Ints, found: Sequence[Group], items: Items) -> list[str]:
    """`counts` is [family, item] mentions. A family that nothing marks gets its first items."""
    coded = (pd.factorize(values) for values in items.attributes.values() if values.dtype == object)
    # Broad attributes come first. One with a value for nearly every item groups nothing.
    attributes = [
        (codes, _brief(own.tolist())) for codes, own in coded if len(own) <= len(items) / 2
    ]
    attributes.sort(key=lambda attribute: len(attribute[1]))
    phrases, title = _phrases(items.names), dict(zip(items.codes, items.names, strict=True))
    chosen = []
    for own, group in zip(counts, found, strict=True):
        marks = _by_labels(own, counts.sum(axis=0), attributes)
        if len(marks) < 2:
            worded = _by_titles(own, counts.sum(axis=0), phrases)
            marks = [one for one in worded if not _repeats(one.covered, marks)] + marks
        leads = dict.fromkeys(title[code] for code in group.centre[: min(group.core, 3)])
        chosen.append(_composed([one.texts for one in marks]) or _composed([list(leads)], " › "))
    # Families of the same name are told apart by their first items, or else by number.
    uses = Counter(chosen)
    for k in (k for k, name in enumerate(chosen) if uses[name] > 1):
        chosen[k] = _composed([[chosen[k]], [title[found[k].centre[0]]]], between=", led by ")
    uses = Counter(chosen)
    return [name + f" ({k})" * (uses[name] > 1) for k, name in enumerate(chosen, 1)]


def _composed(parts: list[list[str]], within: str = " / ", between: str = " · ") -> str:
    """Alternatives are dropped, and then words, until it fits."""
    parts = [list(part) for part in parts]
    while len(name := between.join(map(within.join, parts))) > LONGEST:
        longest = max(parts, key=lambda part: (len(part), len(part[0])))
        if len(longest) > 1:
            longest.pop()
        elif " " in longest[0]:
            longest[0] = longest[0].rpartition(" ")[0].rstrip(" ,:;/·(-") + "…"
        else:
            return words.shorten(name, LONGEST)
    return name


def _brief(labels: list[str]) -> list[str]:
    """A first word that many of them share, such as University, becomes its initial."""
    parts = [label.partition(" ") for label in labels]
    uses = Counter(first for first, _, rest in parts if rest)
    is_usual = [len(first) > 6 and uses[first] > max(len(labels) / 3, 3) for first, *_ in parts]
    return [
        f"{first[0]}. {rest}" if usual and rest else label
        for label, usual, (first, _, rest) in zip(labels, is_usual, parts, strict=True)
    ]


def _by_labels(
    own: Ints, overall: Ints, attributes: Sequence[tuple[Ints, list[str]]]
) -> list[Mark]:
    """Up to two attributes with values that take far more of these mentions than of all."""
    marks: list[Mark] = []
    for codes, texts in attributes:
        share, usual = (np.bincount(codes, counts) / counts.sum() for counts in (own, overall))
        top = [k for k in np.argsort(-share) if _stands_out(share, usual)[k] and texts[k]][:2]
        top = top[:1] if top and share[top[0]] >= 0.6 else top
        covered = own * np.isin(codes, top)
        if share[top].sum() >= 0.3 and not _repeats(covered, marks):
            marks.append(Mark([texts[k] for k in top], covered))
    strongest = np.argsort([-one.covered.sum() for one in marks], kind="stable")[:2]
    return [marks[k] for k in sorted(strongest)]


def _repeats(covered: Ints, marks: list[Mark]) -> bool:
    """A city and its main university say much the same thing, as do a field and its subjects."""
    return any(covered.sum() > 0.5 * old.sum() and (covered <= old).all() for _, old in marks)


def _stands_out(share: Floats, usual: Floats) -> Flags:
    return (share > 0.12) & (share > np.minimum(1.4 * usual, (1 + usual) / 2))


def _phrases(titles: Sequence[str]) -> tuple[list[str], Sparse]:
    """Runs of words in several titles' first clauses, and [phrase, item] in which. Each starts with
    a word that opens some title, and none ends with a short one that opens none: in any language,
    those are the likes of "of" and "and"."""
    openers = {plain(title).partition(" ")[0] for title in titles}
    holders: dict[str, set[int]] = defaultdict(set)
    spelling: dict[str, str] = {}
    for item, title in enumerate(titles):
        said = re.split(r"[,:;(/]|\. | [-–] ", title[:200])[0].split()
        keys = list(map(plain, said))
        full = [k for k, key in enumerate(keys) if len(key) > SHORT_WORD or key in openers]
        for first, last in combinations_with_replacement(full, 2):
            if last - first < LONGEST_PHRASE and keys[first] in openers:
                holders[key := " ".join(keys[first : last + 1])].add(item)
                spelling.setdefault(key, " ".join(said[first : last + 1]))
    shared = [key for key, own in holders.items() if len(own) > 1]
    entries = np.reshape(
        [(k, item) for k, key in enumerate(shared) for item in holders[key]], (-1, 2)
    )
    table = as_sparse(
        (np.ones(len(entries)), tuple(entries.T.astype(int))), (len(shared), len(titles))
    )
    return [spelling[key] for key in shared], table


def _by_titles(own: Ints, overall: Ints, phrases: tuple[list[str], Sparse]) -> list[Mark]:
    """Up to three phrases, each for mentions that those before it left out."""
    (texts, table), left, chosen = phrases, own, list[str]()
    usual = table @ overall / overall.sum()
    # Of two that say as much, the longer is clearer.
    clarity = 1 + 0.1 * np.array([text.count(" ") for text in texts])
    while (
        len(chosen) < 3 and (marks := _stands_out(share := table @ left / own.sum(), usual)).any()
    ):
        best = int((marks * clarity * special.xlogy(share, share / usual.clip(1e-9))).argmax())
        chosen.append(texts[best])
        left = left * (table[[best]].toarray()[0] == 0)
    keys = list(map(plain, chosen))  # one may abbreviate another
    chosen = [one for one in chosen if sum(key.startswith(plain(one)) for key in keys) == 1]
    return [Mark(chosen, own - left)] if left.sum() < 0.75 * own.sum() else []
