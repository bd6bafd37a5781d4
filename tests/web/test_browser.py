import re
import time
from urllib.parse import urlencode

import pandas as pd
import pytest
from playwright.sync_api import expect

from collegium import examples, grades, words
from tests.web.common import hold

START = ["Markets", "Ethics", "Elections", "Justice", "Money", "Logic", "Mind", "Trade"]
UNLABELLED = """() => [...document.querySelectorAll("input, select, button")]
    .filter((one) => !(one.labels.length || one.ariaLabel))
    .filter((one) => !(one.tagName === "BUTTON" && one.innerText))
    .filter((one) => one.checkVisibility()).map((one) => one.outerHTML)"""


def forecast(take=START, **options):
    papers, scheme = examples.path("papers.csv"), examples.path("degree.toml")
    return grades.forecast(papers, scheme=scheme, take=take, **options)


def shows(page, result):
    labels = [words.percent(chance, 1) for chance in result.classes.values()]
    expect(page.locator("#bars .number")).to_have_text(labels)
    expect(page.locator("#headline")).to_have_text(result.headline())


def settled(page):
    expect(page.locator("#swaps button").first).to_be_enabled()
    expect(page.locator("[aria-busy=true]")).to_have_count(0)


def test_slider_follows_the_keyboard_and_presets(page):
    page.goto("/")
    shows(page, forecast())
    page.get_by_role("button", name="Top quarter").click()
    shows(page, forecast(percentile=75))
    for _ in range(6):
        page.get_by_role("slider").press("ArrowRight")
    shows(page, forecast(percentile=81))
    assert "ability=81" in page.url


def test_a_drag_ends_on_its_own_answer_however_late_others_come(page):
    page.goto("/")
    shows(page, forecast())
    release = hold(page, "**/api/chances")
    box = page.get_by_role("slider").bounding_box()
    page.mouse.move(box["x"] + 20, box["y"] + box["height"] / 2)
    page.mouse.down()
    page.mouse.move(box["x"] + box["width"] + 30, box["y"], steps=25)
    page.mouse.up()
    assert release().post_data_json["percentile"] < 20
    settled(page)
    shows(page, forecast(percentile=99))
    page.go_back()  # one drag is one step of history
    shows(page, forecast())


def test_marks_estimate_ability_and_a_wrong_one_gives_no_answer(page):
    page.goto("/")
    page.get_by_label("Mark in Ethics").fill("740")
    expect(page.get_by_text("Enter a mark from 0 to 100")).to_be_visible()
    expect(page.locator("#bars .number").first).to_have_text("–")
    page.get_by_label("Mark in Ethics").fill("74,5")
    result = forecast(mark={"Ethics": 74.5})
    shows(page, result)
    page.reload()  # while still in the box
    shows(page, result)
    expect(page.get_by_role("slider")).to_have_value(str(round(result.percentile)))
    expect(page.locator("#needed tbody tr").first).to_contain_text(f"{result.needed['mark'][0]:g}")


def test_shared_address_swap_and_back(page):
    page.goto("/#" + urlencode({"take": START, "mark": "Logic=61", "ability": 40}, doseq=True))
    before = forecast(mark={"Logic": 61}, percentile=40)
    shows(page, before)
    expect(page.get_by_label("Mark in Logic")).to_have_value("61")
    drop, take = before.swaps.iloc[0][["drop", "take"]]
    page.get_by_role("button", name=f"Swap {drop} for {take}").click()
    after = forecast([*(set(START) - {drop}), take], mark={"Logic": 61}, percentile=40)
    assert after.probability > before.probability
    shows(page, after)
    friend = page.context.new_page()
    friend.goto(page.url)
    shows(friend, after)
    page.go_back()
    shows(page, before)


def test_limits_are_explained_as_papers_are_picked(page):
    page.goto("/")
    for paper in ("Ethics", "Logic"):
        page.get_by_role("button", name=f"Drop {paper}").click()
    expect(page.locator("#limits .unmet")).to_have_count(2)
    page.get_by_label("Search").fill("PHILOS kno")
    page.locator("#catalogue input").check()
    page.get_by_label("Search").fill("games")
    page.locator("#catalogue input").check()
    expect(page.locator("#limits .unmet")).to_have_text(
        ["✗ Not met: Take Ethics or Logic, or both. You have 0."]
    )
    expect(page.locator("#bars .number").first).to_have_text("–")
    page.get_by_label("Mark in Money").fill("655")
    page.get_by_role("button", name="Drop Trade").click()
    expect(page.locator("#limits li")).to_have_count(0)  # they were about other papers


def test_upload_to_report_with_a_college_named_script(page, write):
    name = "<script>alert(1)</script>"
    rows = [f"{name};90;100", *(f"College {k};{30 + 3 * k};100" for k in range(9))]
    page.goto("/league")
    page.locator("#source").set_input_files(
        write("\n".join(["Our results", "college;passes;entries", *rows]), "<img src=x>.csv")
    )
    expect(page.locator("#preview td").first).to_have_text(name)
    page.get_by_role("button", name="Rank them").click()
    report = page.frame_locator("iframe")
    expect(report.locator(".findings")).to_contain_text(f"{name} comes first")
    expect(report.locator(".chart svg").first).to_contain_text(name)
    with page.expect_download() as download:
        page.get_by_role("link", name="table.csv").click()
    assert pd.read_csv(download.value.path())["name"][0] == name


def test_bad_file_gets_the_message_of_the_command_line_beside_the_field(page, write, run):
    text = "college,passes,entries\nA,5,10\nB,7,9\nC,{},8\nD,2,8\n"
    flags = ["--name=college", "--successes=passes", "--total=entries"]
    message = run("league", bad := write(text.format("4x")), *flags)[2].removeprefix("Error: ")
    page.goto("/league")
    page.locator("#source").set_input_files(write(b"\0\1\2\3" * 9, "photo.csv"))
    expect(page.locator("#source-error")).to_contain_text("photo.csv is neither a text table")
    page.locator("#source").set_input_files(bad)
    page.get_by_label("Lower is better").check()
    page.get_by_role("button", name="Rank them").click()
    expect(page.locator("[data-field=successes] .error")).to_have_text(message)
    expect(page.get_by_label("Lower is better")).to_be_checked()
    with page.expect_file_chooser() as chooser:
        page.locator("#source").click()
    chooser.value.set_files(write(text.format(4)))  # the same file, corrected
    page.get_by_role("button", name="Rank them").click()
    expect(page.locator("#command")).to_contain_text("--lower-is-better")


def test_cancel_stops_a_long_job(page, site, long_job):
    page.goto("/families")
    page.locator("#source").set_input_files(long_job)
    with page.expect_response("**/api/run/families") as started:
        page.get_by_role("button", name="Find the families").click()
    expect(page.locator("#task")).to_contain_text("Searching for clusters")
    assert site.client.post("api/chances", json={"take": START}).json()["classes"]
    begun = time.monotonic()
    with page.expect_response(lambda response: response.request.method == "DELETE") as stopped:
        page.get_by_role("button", name="Cancel").click()
    assert stopped.value.ok and time.monotonic() - begun < 15
    expect(page.locator("#task")).to_have_text("Cancelled.")
    expect(page.get_by_role("button", name="Find the families")).to_be_enabled()
    assert site.client.get(f"api/jobs/{started.value.json()['job']}").status_code == 404


def test_evidence_in_a_decision_model(page):
    page.goto("/decisions")
    page.get_by_role("button", name="Try a made-up example").click()
    page.get_by_role("button", name="Evidence: add one").click()
    page.get_by_label("Evidence: value").select_option("sound")
    page.get_by_role("button", name="Solve it").click()
    expect(page.locator("#command")).to_contain_text(
        "decide tutoring.toml --given Preparation=sound"
    )
    findings = page.frame_locator("iframe").locator(".findings")
    expect(findings).to_contain_text("8,280")  # 0.92 × 9000


@pytest.mark.parametrize(
    "path", ["", "league", "families", "demand", "chance", "papers", "decisions"]
)
def test_pages_fit_a_phone_and_controls_have_labels(page, path):
    page.set_viewport_size({"width": 360, "height": 700})
    page.goto(f"/{path}")
    if path:
        page.get_by_role("button", name="Try a made-up example").click()
        page.get_by_text("More settings").click()
    else:
        settled(page)
    assert page.evaluate(UNLABELLED) == []
    assert page.evaluate("document.documentElement.scrollWidth") == 360


def tab_to(page, control):
    for _ in range(150):
        if control.evaluate("(one) => one === document.activeElement"):
            return
        page.keyboard.press("Tab")
    pytest.fail(f"Tab never reaches {control}")


def test_the_calculator_works_by_keyboard_alone(page):
    page.goto("/")
    settled(page)
    tab_to(page, page.get_by_label("Mark in Ethics"))
    page.keyboard.type("71")
    tab_to(page, page.get_by_role("button", name="Drop Trade"))
    page.keyboard.press("Enter")
    tab_to(page, page.get_by_label("Search"))
    page.keyboard.type("games")
    tab_to(page, page.locator("#catalogue input"))
    page.keyboard.press("Space")
    take = [*START[:-1], page.locator("#catalogue input").input_value()]
    shows(page, before := forecast(take, mark={"Ethics": 71}))
    settled(page)
    drop, swap = before.swaps.iloc[0][["drop", "take"]]
    tab_to(page, page.get_by_role("button", name=f"Swap {drop} for {swap}"))
    page.keyboard.press("Enter")
    shows(page, forecast([*(set(take) - {drop}), swap], mark={"Ethics": 71}))
    expect(page.locator("#headline")).to_be_focused()


def test_the_workbench_works_by_keyboard_alone_and_its_charts_fit_a_phone(page):
    page.set_viewport_size({"width": 360, "height": 700})
    page.goto("/league")
    tab_to(page, page.get_by_role("button", name="Try a made-up example"))
    page.keyboard.press("Enter")
    expect(page.get_by_role("button", name="Rank them")).to_be_enabled()
    tab_to(page, page.get_by_label("Lower is better"))
    page.keyboard.press("Space")
    tab_to(page, page.get_by_role("button", name="Rank them"))
    page.keyboard.press("Enter")
    expect(page.locator("#result-title")).to_be_focused()
    expect(page.frame_locator("iframe").locator("h1")).to_contain_text("lowest first")
    expect(page.frame_locator("iframe").locator(".chart svg").first).to_be_visible()
    for chart in page.frame_locator("iframe").locator(".chart").all():
        expect(chart.locator("svg")).to_have_attribute("width", re.compile(r"^2\d\d$"))
    tab_to(page, page.get_by_role("link", name="report.html"))
    with page.expect_download() as download:
        page.keyboard.press("Enter")
    assert download.value.suggested_filename == "report.html"
