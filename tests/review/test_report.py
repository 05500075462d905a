import json

import numpy as np
import pandas as pd
from selenium.webdriver.support.wait import WebDriverWait
from support.browsers import MARKUP, find, fits, focus_is_in_sight, texts
from support.brute_force import all_rows, as_table, small_lists
from support.figures import counted

from rulegen import Condition, Input, Kind, Operator, Rule, RuleList, learn, load, loads, read_table, report
from rulegen.model import Comments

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
    assert find(page, "#verdict").text.startswith("income is not a complete number.")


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


def test_what_is_half_typed_is_never_decided(show):
    model = loads(
        "format 2 target y input d: date input x: number rule R: if d > 2024-01-01 and x > 1 then 1 default 0"
    )
    page = show(report(model, as_table([{"d": "2024-01-01", "x": 1, "y": 0}])))
    for field, typed in ((0, "02/30/2024"), (0, "2024-02-30"), (0, "2024-0"), (1, "74,08")):
        (box := page.find_elements("css selector", "form input")[field]).send_keys(typed)
        assert "is not a complete" in find(page, "#verdict").text
        box.clear()


def test_after_back_the_answer_and_the_filter_follow_the_fields(show, folder):
    page = show(report("loans.rules", read_table("loans.csv")))
    find(page, "form input").send_keys("10")
    find(page, "#search").send_keys("home")
    page.get((folder / "loans.rules").rename(folder / "other.txt").as_uri())
    page.back()
    WebDriverWait(page, 5).until(lambda _: texts(page, "#verdict .id") == ["low"] and shown_ids(page) == ["renter"])


def test_comments_findings_and_figures_are_explained_in_place(show, edit):
    edit("format 1", "# Agreed in March.\nformat 1")
    edit("default", 'rule never: if income < 5 then "good"\ndefault')
    page = show(report("loans.rules", read_table("loans.csv")))
    assert "Agreed in March." in find(page, "header").text and "Loss:" in find(page, "#rules .key").text
    assert texts(page, "#list .place") == ["1st", "2nd", "3rd", "last"] and "to 100.0%" in find(page, "#rule-2").text
    find(page, "#column").send_keys("home")
    assert shown_ids(page) == ["renter"]
    find(page, "#findings a").click()
    assert find(page, ":target .id").text == "never"


def wide_report():
    chance = np.random.default_rng(0)
    table = pd.DataFrame(chance.integers(26, size=(3000, 12))).add_prefix("a_rather_long_column_name_")
    table["y"] = [f"a class with a long name, number {each}" for each in table.iloc[:, 0]]
    noisy = "".join(
        f"input {name}: number rule {name}: if {name} > 99 then {json.dumps(table.y[0])} "
        for name in table.columns[1:-1]
    )
    return report(loads(str(learn(table, "y")).replace("\ndefault", f"\n{noisy}default")), table)


def test_it_can_be_read_on_a_phone_and_filled_in_at_double_zoom(show):
    page = show(wide_report(), 390)
    heading = "return getComputedStyle(document.querySelector('#list .figure'), '::before').content"
    assert fits(page) and page.execute_script(heading) in ('"Decided"', "attr(data-heading)")
    page = show(wide_report(), 640, 400)
    find(page, "form input").click()
    for _ in range(11):
        page.switch_to.active_element.send_keys("\t")
        assert focus_is_in_sight(page)


def test_a_ranked_list_and_a_table_without_the_target_have_the_form_too(show, folder):
    model, table = learn(read_table("loans.csv"), "outcome", rank="bad"), read_table("loans.csv")
    for rows in (table, table.drop(columns="outcome")):
        assert texts(show(report(model, rows)), "#verdict .id") == ["default"]
