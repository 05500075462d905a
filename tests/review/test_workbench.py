"""`rulegen edit`: the real command, in real Chromium."""

import json
import signal
import subprocess
import sys
import urllib.error
import urllib.request
from contextlib import contextmanager
from pathlib import Path
from urllib.parse import urlsplit

import numpy as np
import pandas as pd
import pytest
from selenium.webdriver import Keys
from selenium.webdriver.support.select import Select
from selenium.webdriver.support.wait import WebDriverWait
from support import browsers
from support.browsers import MARKUP, find, fits, focus_is_in_sight, texts
from support.scope import only_in_the_whole_suite

import rulegen
from rulegen.wording import percent

RULES = """format 2
# Agreed in March.
target status
input score: number
input home: text
# From the handbook.
rule R1: if score < 600 then "bad"   # for now

rule renter:
  if home in ("rent")  # not owners
  and score < 700
  then "bad"

default "good"
"""


@pytest.fixture(scope="module")
def chromium():
    with browsers.start("chromium") as session:
        yield session


@pytest.fixture(autouse=True)
def files(folder):
    for seed, name in enumerate(["t.csv", "held.csv"]):
        chance = np.random.default_rng(seed)
        table = pd.DataFrame({"score": chance.integers(500, 850, 900), "age": chance.integers(18, 80, 900)})
        table["home"] = chance.choice(["own", "rent", "other", MARKUP], 900)
        is_bad = ((table["score"] < 650) | (table["age"] < 25)) ^ (chance.random(900) < 0.05)
        table.assign(status=np.where(is_bad, "bad", "good")).mask(chance.random((900, 4)) < 0.02).to_csv(
            name, index=False
        )
    Path("a.rules").write_bytes(RULES.replace("\n", "\r\n").encode())


@contextmanager
def serving(*options):
    only_in_the_whole_suite()
    command = [sys.executable, "-m", "rulegen", "edit", "a.rules", "t.csv", "--no-browser", *options]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as server:
        try:
            server.url = server.stdout.readline().strip()
            assert server.url, server.stderr.read()
            yield server
        finally:
            server.send_signal(signal.SIGTERM)
            server.farewell = server.communicate()[1]
    assert "Traceback" not in server.farewell, server.farewell


class Bench:
    def __init__(self, page, url, width=1400, height=900):
        self.page = page
        browsers.resize(page, width, height)
        page.get(url)
        self.settle()

    def settle(self):
        WebDriverWait(self.page, 20, 0.02).until(lambda _: find(self.page, "body").get_attribute("data-waiting") == "0")

    def click(self, *selectors):
        for selector in selectors:
            self.page.execute_script("arguments[0].scrollIntoView({block: 'center'})", find(self.page, selector))
            find(self.page, selector).click()
            self.settle()

    def type(self, selector, text, then=Keys.TAB):
        find(self.page, selector).send_keys(Keys.CONTROL, "a", Keys.NULL, text, then)
        self.settle()

    def choose(self, selector, text):
        Select(find(self.page, selector)).select_by_visible_text(text)
        self.settle()

    def figures(self):
        return [texts(self.page, each) for each in (".now", "#entries .decided", "#entries .gauge span", ".tested")]


@pytest.fixture
def bench(chromium):
    with serving("--test", "held.csv") as server:
        yield Bench(chromium, server.url)
        chromium.get("about:blank")
    assert [entry for entry in chromium.get_log("browser") if "422" not in entry["message"]] == []


def evaluated():
    own, held = (rulegen.evaluate("a.rules", name) for name in ("t.csv", "held.csv"))
    return [
        [percent(own.accuracy)],
        [f"{rule.decided:,}" for rule in own.rules],
        [percent(rule.precision) for rule in own.rules if rule.decided],
        [percent(held.accuracy), *(percent(rule.precision) for rule in held.rules)],
    ]


def test_edit_undo_save_and_reopen(bench):
    page, before = bench.page, evaluated()
    assert bench.figures() == before
    bench.click("#rule-R1")
    bench.type("#value-0", "650")
    edited = bench.figures()
    assert edited != before and rulegen.load("a.rules") == rulegen.loads(RULES)
    bench.click("#undo")
    assert bench.figures() == before and texts(page, "#state") == ["Saved"]
    bench.click("#redo", "#rule-renter", "#tick-0-other", "#drop-1")
    bench.choose("#add-test", "age")
    bench.click("#add-test-go")
    bench.choose("#operator-1", "is below")
    bench.type("#reason", "Rent is dear")
    bench.type("#comments", "Ask finance.")
    bench.click("#up")
    bench.choose("#add-rule", "age")
    bench.click("#add-rule-go", "#tab-changes")
    changed = int(texts(page, "#changed")[0])
    assert len(texts(page, ".changed-row")) == 20 and "Added R2" in find(page, "#changes").text

    edited = bench.figures()
    page.refresh()
    bench.settle()
    assert bench.figures() == edited and find(page, "#changes").is_displayed()
    bench.click("#save")
    saved = Path("a.rules").read_bytes().decode()
    assert bench.figures() == edited == evaluated() and "\n" not in saved.replace("\r\n", "")
    assert all(
        text in saved
        for text in ("# Agreed in March.", "# From the handbook.", "# for now", "# not owners", "# Ask finance.")
    )
    model = rulegen.load("a.rules")
    assert [rule.id for rule in model.rules] == ["renter", "R1", "R2"] and model.rules[0].because == "Rent is dear"
    assert rulegen.diff(rulegen.loads(RULES), model, "t.csv").changed_rows == changed
    assert "stale" not in [finding.code for finding in rulegen.check("a.rules")]
    with serving("--test", "held.csv") as again:
        assert Bench(page, again.url).figures() == edited
        page.get("about:blank")


def test_it_works_by_keyboard_at_double_zoom(chromium):
    with serving() as server:
        bench = Bench(chromium, server.url, 640, 400)

        def tab_to(wanted, *keys):
            while chromium.switch_to.active_element.get_attribute("id") != wanted:
                chromium.switch_to.active_element.send_keys(Keys.TAB)
                assert chromium.switch_to.active_element.tag_name != "body" and focus_is_in_sight(chromium)
            for key in keys:
                chromium.switch_to.active_element.send_keys(key)
                bench.settle()

        tab_to("rule-R1", Keys.ENTER)
        tab_to("slider-0", *[Keys.RIGHT] * 5)
        tab_to("down", Keys.ENTER, Keys.CONTROL + "s")
        assert fits(chromium)
    assert [str(rule.conditions[-1]) for rule in rulegen.load("a.rules").rules] == ["score < 700", "score < 650"]


def test_a_mistake_in_the_text_is_shown_in_place_and_nothing_typed_is_lost(bench):
    page, before = bench.page, bench.figures()
    bench.click("#tab-text")
    bench.type("#source", RULES.replace("score < 700", "scor < 700"))
    assert "Line 11" in find(page, "#mistake").text and texts(page, "mark") == ["scor < 700"]
    bench.click("#save")
    assert "has a mistake" in find(page, "#error").text and bench.figures() == before
    page.refresh()
    bench.settle()
    bench.click("#find-mistake")
    page.switch_to.active_element.send_keys(Keys.RIGHT * 4, "e")
    bench.click("#rule-R1")
    bench.type("#value-0", "6o0")
    assert "cannot be" in find(page, "#error").text and find(page, "#value-0").get_attribute("value") == "600"
    bench.type("#reason", "Half a thought", then="")
    page.refresh()
    WebDriverWait(page, 20).until(lambda _: "Half a thought" in find(page, "#source").get_attribute("value"))


def test_the_learner_suggests_and_its_gain_is_true(bench):
    page = bench.page
    bench.click("#tab-suggestions")
    for opened, wanted in ((None, "age"), ("#rule-R1", "650")):
        bench.click(*filter(None, [opened]))
        WebDriverWait(page, 120).until(lambda _: find(page, "#suggestions").get_attribute("aria-busy") == "false")
        at = next(at for at, text in enumerate(texts(page, ".suggestion")) if wanted in text)
        gain, before = int(texts(page, ".gain")[at]), rulegen.evaluate("a.rules", "t.csv").correct
        page.find_elements("css selector", ".suggestion button")[at].click()
        bench.settle()
        bench.click("#save")
        assert rulegen.evaluate("a.rules", "t.csv").correct == before + gain > before


def test_a_change_on_disk_is_never_overwritten_and_unsaved_work_is_handed_back(chromium):
    with serving() as server:
        bench = Bench(chromium, server.url)
        bench.click("#rule-renter", "#delete")
        Path("a.rules").write_text(theirs := RULES.replace("600", "610"))
        bench.click("#save")
        assert "changed on disk" in find(chromium, "#error").text and Path("a.rules").read_text() == theirs
        bench.click("#reopen")
        assert "610" in find(chromium, "#entries").text
        bench.click("#undo")
    assert "were not saved" in server.farewell and "score < 600" in server.farewell


def test_markup_stays_text_and_exports_are_downloaded(bench, tmp_path):
    page = bench.page
    bench.click("#rule-renter")
    next(label for label in page.find_elements("css selector", ".ticks label") if MARKUP in label.text).click()
    bench.settle()
    bench.type("#reason", MARKUP)
    bench.click("#rule-renter", "#tab-changes")
    assert MARKUP in texts(page, "#entries .value") and f"Because: {MARKUP}" in texts(page, ".comment")
    assert page.execute_script("return [document.images.length, document.scripts.length]") == [0, 1]
    page.execute_cdp_cmd("Browser.setDownloadBehavior", {"behavior": "allow", "downloadPath": str(tmp_path / "got")})
    bench.choose("#export", "DuckDB")
    bench.click("#download")
    WebDriverWait(page, 20).until(lambda _: (tmp_path / "got" / "a.sql").exists())
    assert MARKUP in rulegen.import_rules(tmp_path / "got" / "a.sql").rules[1].conditions[0].values


def test_only_its_own_page_gets_an_answer():
    with serving() as server:
        address = urlsplit(server.url)
        token, opener = (
            address.query.removeprefix("token="),
            urllib.request.build_opener(urllib.request.ProxyHandler({})),
        )

        def answer(path, body=None, **headers):
            headers = {"Content-Type": "application/json"} | {
                name.replace("_", "-"): value for name, value in headers.items()
            }
            request = urllib.request.Request(
                f"http://{address.netloc}{path}", body and json.dumps(body).encode(), headers
            )
            try:
                return opener.open(request).read()
            except urllib.error.HTTPError as error:
                return error.code, error.read()

        drop = {"do": "drop_rule", "with": {"rule": "R1"}, "stamp": 0}
        assert address.hostname == "127.0.0.1"
        assert {
            answer("/"),
            answer("/?token=%C3%A9"),
            answer("/act", drop),
            answer("/export", {"to": "rules"}),
            answer(f"/?token={token}", Host=f"rebound.invalid:{address.port}"),
            answer("/act", drop, X_Token=token, Origin="http://elsewhere.invalid"),
        } == {(403, b"")}
        assert "R1" not in json.loads(answer("/act", drop, X_Token=token))["text"]
        assert "another window" in json.loads(answer("/act", drop, X_Token=token))["error"]
