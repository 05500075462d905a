"""`export --to html` in real browsers."""

import json

from selenium.webdriver import Keys
from support.browsers import MARKUP, find, fits, texts
from support.brute_force import all_rows, as_table, small_lists

import rulegen

# Answers each question from a row. A column that the row lacks is not known.
ANSWER = """
return JSON.parse(arguments[0]).map((row) => {
  document.getElementById("again").click();
  const asked = [];
  for (let form; (form = document.querySelector(".question:not([hidden])")); ) {
    const column = JSON.parse(form.dataset.column), value = row[column], field = form.querySelector("input");
    const buttons = [...form.querySelectorAll("button")];
    const wanted = value === undefined ? "unknown" : JSON.stringify(value);
    const spelled = (text) => (text && text !== "unknown" ? JSON.stringify(JSON.parse(text)) : text);
    const own = buttons.find((each) => spelled(each.value) === wanted);
    if (asked.push(column) > 20) throw new Error(`Stuck at ${column}`);
    if (!own && field) field.value = value;
    (own ?? (field ? buttons[0] : buttons.at(-3))).click();
  }
  return [asked, [...document.querySelectorAll("#result .id")].map((each) => each.textContent)];
});
"""


def answered(page, rows):
    return page.execute_script(ANSWER, json.dumps(rows, default=str))


def test_it_agrees_with_predict_and_with_consult(show):
    for chance, model in small_lists(25):
        rows = [row for row in all_rows(model) if "" not in row.values()]
        rows = chance.sample(rows, min(len(rows), 25))
        page = show(model.export("html"))
        assert [ids for _, ids in answered(page, rows)] == [[each] for each in model.explain(as_table(rows))["rule_id"]]
        partial = [{name: value for name, value in row.items() if chance.random() < 0.5} for row in rows]
        for known, (_, ids) in zip(partial, answered(page, partial), strict=True):
            result = rulegen.consult(
                model, ask=lambda question, known=known: known.get(question.column, rulegen.UNKNOWN)
            )
            theirs = [rule.id for rule in result.possible]
            assert set(ids) >= set(theirs) or model.used_lets if model.used_lets or model.searched else ids == theirs


def test_a_person_answers_by_keyboard_on_a_phone_and_changes_an_answer(show, run, edit):
    edit("income: number", 'income: number ask "What do they earn?"')
    edit('< 50 then "bad"', '< 50 then "bad" because "Rent is dear"')
    run("evaluate", "loans.rules", "loans.csv", "--update")
    page = show(run("export", "loans.rules", "--to", "html").stdout, 390)

    def press(keys):
        for key in keys:
            page.switch_to.active_element.send_keys(
                {"\n": Keys.ENTER, "\t": Keys.TAB, "\b": Keys.BACKSPACE}.get(key, key)
            )
        assert fits(page)
        return find(page, "main > :not([hidden])").text

    assert "What do they earn?" in press("") and "not a complete number" in press("3,0\n")
    assert "What is home?" in press("\b\b0\n")
    assert "The next rule that may apply" in press("\t\t\t\t\t\t\n") and texts(page, ".question:not([hidden]) .id") == [
        "renter"
    ]
    find(page, "[value='\"rent\"']").send_keys(Keys.ENTER)
    assert all(part in press("") for part in ("Decision: bad", "Rent is dear", "82.2%"))
    assert "What do they earn?" in press("\t\n")
    result = press("\t\t\n")
    assert (
        "No decision yet" in result
        and "Still possible: bad good" in result
        and "What do they earn?" in result
        and "%" not in result
    )


def test_markup_stays_text(show):
    quoted = json.dumps(MARKUP)
    model = rulegen.loads(
        f"format 2 target y input x: text ({quoted}) ask {quoted} #{MARKUP}\n"
        f'rule R: if x = {quoted} then {quoted} because {quoted} default "<b>"'
    )
    page = show(model.export("html", title=MARKUP))
    assert {find(page, selector).text for selector in ("h1", "h2", ".choice")} == {MARKUP}
    find(page, ".choice").click()
    assert set(texts(page, "#result :is(.label, .reason), #answers span")) == {MARKUP}
    assert page.execute_script("return [document.images.length, document.scripts.length]") == [0, 1]
