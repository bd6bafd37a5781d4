"""An answer that comes late must not undo, or pass for, what its user has done since."""

from playwright.sync_api import expect

from collegium import examples
from tests.web.common import hold


def fit_the_example(page):
    page.goto("/papers")
    page.locator("#source").set_input_files(examples.path("exam_results.csv"))
    page.get_by_role("button", name="Fit the papers").click()


def test_fitted_papers_open_in_the_calculator_with_a_figure_typed_at_once(page):
    release = hold(page, "**/degree")
    fit_the_example(page)
    share = page.get_by_label("percentage who get the best class")
    share.fill("35")
    release()
    expect(share).to_have_value("35")
    page.get_by_role("button", name="Use this").click()
    with page.context.expect_page() as opened:
        page.get_by_role("link", name="Open in the calculator").click()
    expect(opened.value.locator("#degree-name")).to_have_text("Oxford PPE")
    expect(opened.value.locator("#bars .number").first).to_have_text("35.0%")


def test_the_calculator_is_not_offered_for_a_figure_since_changed(page):
    with page.expect_response("**/degree"):
        fit_the_example(page)
    release = hold(page, "**/degree")
    correlation = page.get_by_label("Correlation between papers")
    correlation.fill("0.2")
    page.get_by_role("button", name="Use this").click()
    correlation.fill("0.6")
    release()
    expect(correlation).to_have_value("0.6")
    expect(page.locator("#calculator-link")).to_be_hidden()


def test_an_example_runs_only_with_all_of_its_files(page):
    page.goto("/papers")
    release = hold(page, "**/examples/degree.toml")
    page.get_by_role("button", name="Try a made-up example").click()
    page.wait_for_timeout(1500)  # time for a preview, if one were made too soon
    expect(page.locator("#run:visible:enabled")).to_have_count(0)
    release()
    page.get_by_role("button", name="Fit the papers").click()
    expect(page.locator("#command")).to_contain_text("--scheme degree.toml")


def test_an_example_does_not_replace_a_file_chosen_after_it(page, write):
    page.goto("/families")
    release = hold(page, "**/examples/applicants.csv")
    page.get_by_role("button", name="Try a made-up example").click()
    page.locator("#source").set_input_files(write("pref1,pref2\nA,B\nB,C\nC,A\n", "mine.csv"))
    expect(page.locator("#summary")).to_contain_text("mine.csv has")
    release()
    assert page.locator("input[type=file]").evaluate_all(
        "(inputs) => inputs.flatMap((one) => [...one.files].map((file) => file.name))"
    ) == ["mine.csv"]


def test_files_chosen_in_quick_succession_are_read_one_at_a_time(page, write):
    page.goto("/league")
    release, previews = hold(page, "**/api/preview/*"), []
    page.on("request", lambda one: "preview" in one.url and previews.append(one))
    for name in "abcde":
        text = "college,passes,entries\nA,5,10\nB,7,9\nC,4,8\n"
        page.locator("#source").set_input_files(write(text, f"{name}.csv"))
    release()
    expect(page.locator("#summary")).to_contain_text("e.csv has")
    assert len(previews) == 2


def test_an_answer_for_a_file_since_replaced_says_so(page, write):
    page.goto("/decisions")
    page.locator("#source").set_input_files(
        write(examples.path("tutoring.toml").read_bytes(), "mine.toml")
    )
    release = hold(page, "**/api/run/*")
    page.get_by_role("button", name="Solve it").click()
    page.get_by_role("button", name="Try a made-up example").click()
    expect(page.locator("#summary")).to_contain_text("tutoring.toml has")
    release()
    expect(page.locator("#command")).to_contain_text("mine.toml")
    expect(page.locator("#outdated")).to_be_visible()


def test_typing_during_a_job_goes_on_and_marks_its_answer(page):
    page.goto("/league")
    page.get_by_role("button", name="Try a made-up example").click()
    page.get_by_text("More settings").click()
    release = hold(page, "**/api/run/*")
    encoding = page.get_by_label("Text encoding")
    encoding.press("Enter")
    page.keyboard.press("Enter")  # a second press must not cancel
    expect(page.locator("#task")).to_have_text("Sending the file")
    page.keyboard.type("utf")
    release()
    expect(page.locator("#outdated")).to_be_visible()
    expect(encoding).to_be_focused()


def test_a_run_waits_for_a_new_encoding_and_the_next_file_forgets_it(page, write):
    text = "college,passes,entries\nÉcole,5,10\nB,7,9\nC,4,8\n"
    page.goto("/league")
    page.locator("#source").set_input_files(write(text.encode("cp1250"), "old.csv"))
    page.get_by_text("More settings").click()
    page.get_by_label("Text encoding").fill("cp1250")
    page.get_by_role("button", name="Rank them").click()
    expect(page.locator("#command")).to_contain_text("--encoding cp1250")
    page.locator("#source").set_input_files(write(text, "new.csv"))
    expect(page.locator("#summary")).to_contain_text("new.csv has")
    assert page.locator("#preview td").first.inner_text() == "École"


def test_a_second_fit_keeps_the_figure_given_for_the_first(page):
    fit_the_example(page)
    page.get_by_label("percentage who get the best class").fill("35")
    with page.expect_request(lambda one: "degree" in one.url and "35" in one.post_data):
        page.get_by_role("button", name="Fit the papers").click()
    expect(page.locator("#calculator-link")).to_be_visible()
    expect(page.get_by_label("percentage who get the best class")).to_have_value("35")


def test_chances_a_step_behind_stay_dimmed(page):
    page.goto("/")
    expect(page.locator("#swaps button").first).to_be_enabled()
    first = hold(page, "**/api/chances")
    page.get_by_role("button", name="Lower quarter").click()
    page.get_by_role("button", name="Top tenth").click()
    held = []

    def delay_the_latest(route):
        latest = route.request.post_data_json["percentile"] == 90
        held.append(route) if latest else route.fallback()

    page.route("**/api/chances", delay_the_latest)
    first()
    expect(page.locator("#assumptions")).to_contain_text("percentile 25")
    assert page.locator("#bars").get_attribute("aria-busy") == "true"


def test_the_end_of_a_job_does_not_offer_to_run_a_bad_file(page, write):
    page.goto("/decisions")
    page.get_by_role("button", name="Try a made-up example").click()
    release, solve = hold(page, "**/api/run/*"), page.get_by_role("button", name="Solve it")
    solve.click()
    expect(solve).to_be_focused()
    page.locator("#source").set_input_files(write("", "empty.toml"))
    expect(page.locator("#source-error")).to_contain_text("empty.toml")
    release()
    expect(page.locator("#task")).to_have_text("Done.")
    assert solve.is_disabled()


def test_a_preview_of_the_same_columns_leaves_typing_alone(page):
    page.goto("/league")
    page.get_by_role("button", name="Try a made-up example").click()
    page.get_by_text("More settings").click()
    release = hold(page, "**/api/preview/*")
    page.get_by_label("Decimal mark").select_option(".")
    page.get_by_role("button", name="Keep only the rows where: add one").click()
    (value := page.get_by_label("Keep only the rows where: value")).fill("Ash")
    release()
    assert value.evaluate("(one) => one === document.activeElement")
