"""A league table's report, in a browser."""

import numpy as np
import pytest
from playwright.sync_api import expect

from collegium import league
from collegium.report import formats
from tests.league.simulation import COUNTS, simulate

LABELS = [
    "St Mary's School",
    "Stoke Primary",
    "St. Mary's Academy",
    "<script>alert(1)</script> $& {1}",
]


@pytest.mark.parametrize(
    "options",
    [
        COUNTS,
        COUNTS | {"lower_is_better": True},
        {
            "name": "name",
            "indicator": {"effect": 1, "size": 1},
            "standardise": True,
            "indicator_error": {"effect": 0.3},
        },
    ],
)
def test_find_mark_and_compare_any_two(page, site, options):
    frame = simulate(120, np.random.default_rng(0))
    frame["label"] = [*LABELS, *(f"School {k}" for k in range(116))]
    result = league.rank(frame, **options, label="label")
    page.route(
        "**/report",
        lambda route: route.fulfill(body=formats.as_html(result), content_type="text/html"),
    )
    page.goto("report")
    first, second = (page.get_by_label(one) for one in ("Find an institution", "Compare it with"))
    first.fill("st mary")
    expect(page.locator(".finder li")).to_have_count(2)
    first.fill("script")
    expect(page.locator("#part-2 svg")).to_contain_text(LABELS[3])
    row = result.table.index[result.table["name"] == "u3"][0]
    for other in result.table["name"][[row - 9, row + 1]]:
        second.fill(other)
        expect(page.locator("output")).to_contain_text(LABELS[3])
        shown = int(page.locator("output").inner_text().split()[-1].rstrip("%."))
        assert shown / 100 == pytest.approx(result.beats("u3", other), abs=0.025)
    page.get_by_label("Search this table").first.fill("St Mary")
    expect(page.locator("#part-4 tbody tr")).to_have_count(2)
