import json
import os
import shutil

import pytest
from support.brute_force import all_rows, as_table, small_lists
from support.figures import counted

from rulegen import Condition, Input, Kind, Operator, Rule, RuleList, load, loads, read_table, report
from rulegen.model import Comments

MARKUP = "</script><img src=x onerror=alert(1)>'\"&amp;<!--${x}{{x}}"
QUIET = """--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking
--disable-component-update --disable-sync"""
FILL_FORM = """
return arguments[0].map((row) => {
  for (const field of document.querySelector("form").elements) {
    const value = row[JSON.parse(field.dataset.column)];
    if (field.tagName === "INPUT") field.value = value ?? "";
    else field.value = [...field.options].findLast((option, at, all) => JSON.parse(option.value) === value
      || (at === all.length - 1 && !all.some((other) => JSON.parse(other.value) === value))).value;
    field.dispatchEvent(new Event("input", { bubbles: true }));
  }
  return [".label", ".id"].map((part) => document.querySelector(`#verdict ${part}`).textContent);
});
"""


@pytest.fixture(scope="module")
def chromium():
    webdriver = pytest.importorskip("selenium.webdriver")
    browser, driver = shutil.which("chromium"), shutil.which("chromedriver")
    if not (browser and driver):
        pytest.skip("needs chromium and chromedriver on PATH")
    options = webdriver.ChromeOptions()
    options.binary_location = browser
    options.set_capability("goog:loggingPrefs", {"browser": "ALL"})
    is_root = hasattr(os, "geteuid") and os.geteuid() == 0
    for flag in [*QUIET.split(), "--window-size=1280,900", *["--no-sandbox"] * is_root]:
        options.add_argument(flag)
    with webdriver.Chrome(options, webdriver.ChromeService(driver)) as session:
        yield session


@pytest.fixture
def show(chromium, tmp_path):
    def show(page):
        (tmp_path / "page.html").write_text(page, encoding="utf-8")
        chromium.get((tmp_path / "page.html").as_uri())
        return chromium

    yield show
    assert chromium.get_log("browser") == []


def find(page, selector):
    return page.find_element("css selector", selector)


def shown_ids(page):
    return [found.text for found in page.find_elements("css selector", "#list .id") if found.is_displayed()]


def assert_form_agrees_with_predict(page, model, rows):
    expected = model.explain(as_table(rows)).to_numpy().tolist()
    script = FILL_FORM.replace("arguments[0]", "JSON.parse(arguments[0])")
    assert page.execute_script(script, json.dumps(rows, default=str)) == expected


def test_the_form_agrees_with_predict(show):
    for _, model in small_lists(12):
        rows = all_rows(model)
        assert_form_agrees_with_predict(show(report(model, as_table([row | {"y": "p"} for row in rows]))), model, rows)


def test_typing_a_case_shows_its_rule(show, folder):
    page = show(report("loans.rules", read_table("loans.csv")))
    find(page, "form input").send_keys("30")
    find(page, "form select").send_keys("rent")
    assert (
        find(page, "#verdict .sentence").text == "renter If home is rent and income is below 50, then outcome is bad."
    )
    find(page, "form input").send_keys("e")
    assert find(page, "#verdict").text == "income is not a complete number."


def test_markup_stays_text(show):
    values, names = (MARKUP, " two\r\nlines ", ""), (MARKUP, "__proto__", "elements", "document")
    rules = tuple(
        Rule(f"{MARKUP}{name}{number}", (Condition(name, Operator.EQUAL, value),), MARKUP, comments=Comments((MARKUP,)))
        for name in names
        for number, value in enumerate(values)
    )
    model = RuleList(f"y{MARKUP}", tuple(Input(name, Kind.TEXT, values[1:]) for name in names), rules, "<b>")
    rows = [dict.fromkeys(names) | {name: value, model.target: MARKUP} for name in names for value in (*values, "<i>")]
    page = show(report(model, as_table(rows), examples=2, title=MARKUP, data_name=MARKUP))
    assert page.execute_script("return [document.images.length, document.scripts.length]") == [0, 1]
    for selector in (
        "h1",
        "#list b",
        "#list .value",
        "#list .label",
        "#list .comment",
        ".example .clause > span",
        "label span",
    ):
        assert find(page, selector).text == MARKUP
    assert_form_agrees_with_predict(page, model, rows)
    assert "<img" not in model._repr_html_()


def test_sorting_and_filtering(show, folder):
    page = show(report("loans.rules", read_table("loans.csv")))
    for expected in (["renter", "low", "default"], ["low", "renter", "default"]):
        find(page, "[data-key=bound]").click()
        assert shown_ids(page) == expected
    assert "still tried in the order" in find(page, "#view").text
    find(page, "#outcome").send_keys("bad")
    assert shown_ids(page) == ["low", "renter"]
    find(page, "#search").send_keys("HOME")
    assert shown_ids(page) == ["renter"]
    assert page.execute_script("return performance.getEntriesByType('resource').length") == 0


def test_a_list_that_javascript_cannot_run_still_gets_a_page(show):
    model = loads("format 1 target y input x: number rule R: if x = 9007199254740993 then 1 default 0")
    assert "cannot run in a browser" in find(show(report(model, as_table([{"x": 1, "y": 0}]))), "#case").text


def test_rows_appear_only_on_request(run, edit, folder):
    edit("45,rent", "43.21987,rent", "loans.csv")
    assert run("report", "loans.rules", "loans.csv", "-o", "page.html").exit_code == 0
    assert "43.21987" not in (folder / "page.html").read_text(encoding="utf-8")
    assert "43.21987" in run("report", "loans.rules", "loans.csv", "--examples").stdout


def test_the_page_never_replaces_an_input(run):
    assert run("report", "loans.rules", "loans.csv", "-o", "loans.csv").exit_code == 2


def test_stale_statistics_are_shown_nowhere(folder):
    model = load("loans.rules")
    model = counted(model, 987, 876, 0.765)
    edited = loads(str(model).replace("income <", "income <="))
    assert "76.5%" in model._repr_html_()
    for page in (edited._repr_html_(), report(edited, read_table("loans.csv"))):
        assert "76.5%" not in page
        assert "edited" in page
