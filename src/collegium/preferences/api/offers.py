"""Next year's items, and what they do to the fitted shares."""

import numpy as np

from collegium import words
from collegium.arrays import Floats
from collegium.errors import blaming
from collegium.inputs.items import Items, require_few
from collegium.inputs.lists import read_item_table
from collegium.options import several
from collegium.preferences.model.context import newcomers, years
from collegium.preferences.model.context.newcomers import Offer
from collegium.preferences.options import DemandOptions
from collegium.preferences.read import applicants, other_years
from collegium.preferences.read.predictor_file import Learned
from collegium.preferences.results.predictor import Predictor
from collegium.report.content import stated


def on_offer(predictor: Predictor, options: DemandOptions) -> tuple[Items, Offer, list[str]]:
    """Next year's items, how they stand to the fitted ones, and notes on that."""
    items, notes = predictor.items, list[str]()
    seats = np.full(len(items), np.nan)
    if options.items is not None:
        items = read_item_table(options.items, options)
        require_few(items.source, len(items))
        seats = applicants.seats(items, notes := list(items.notes))
    with blaming("items"):
        offer = other_years.offer_of(predictor.summary, items, seats)
    closing = [items.require(text, "close") for text in several(options.close)]
    offer.closed[offer.place[closing]] = offer.closed[offer.place[seats == 0]] = True
    if options.items is not None:
        old, gone = list(predictor.labels), offer.gone & ~offer.renumbered
        kinds = {
            "new": [items.codes[k] for k in np.flatnonzero(offer.place >= offer.fitted).tolist()],
            "gone": [old[k] for k in np.flatnonzero(gone)],
            "taken to go on under a new code, by their titles and labels": [
                old[k] for k in np.flatnonzero(offer.renumbered)
            ],
        }
        changes = [f"{len(own):,} {kind} ({words.some(own)})" for kind, own in kinds.items() if own]
        changes += ["seats as before where none are given"] * bool(
            (np.isnan(seats) & np.isfinite(offer.seats[offer.place])).any()
        )
        notes += stated(f"The items are those of {items.source}", changes or ["the same as before"])
    return items, offer, notes


def next_year(
    summary: Learned,
    offer: Offer,
    shares: Floats,
    support: Floats,
    drift: Floats,
    totals: Floats,
) -> tuple[Floats, Floats]:
    """[2, next year's item] shares and their support. `totals` are the most that they sum to."""
    seats = np.array([one.seats for one in summary.items], float)
    steps = years.SEATS * np.nan_to_num(
        np.log1p(offer.seats[: offer.fitted]) - np.log1p(seats)
    ).clip(-1, 1)
    if drift.any() and summary.yearly.trend:
        steps += summary.yearly.trend
    support, new = years.widened(support, shares, drift), len(offer.twins) - offer.fitted
    if new:
        shares, support = newcomers.with_new_items(shares, support, offer)
    shares, support = shares[:, offer.place], support[:, offer.place]
    if steps.any() or new or offer.gone.any():
        is_open = ~offer.closed[offer.place]
        totals = np.array([totals[0], np.clip(shares[1, is_open].sum(), *totals)])
        steps = np.pad(steps, ((0, 0), (0, new)))[:, offer.place]
        shares[:, is_open] = years.moved(shares[:, is_open], steps[:, is_open], totals)
    return shares, support
