import pytest
from click.testing import CliRunner
from support import browsers

from rulegen.cli import main

LOANS = """format 1
target outcome

input income: number
input home: text ("own", "rent")

# Low earners.
rule low:
  if income < 20
  then "bad"  # for now

rule renter: if home = "rent" and income < 50 then "bad"

default "good"
"""
# Made-up rows. Both rules cover the first two; the last has no outcome.
TABLE = """income,home,opened,outcome
10,rent,2024-01-05,bad
15,rent,2024-01-20,good
12,own,2024-02-01,good
30,rent,2024-01-31,bad
40,rent,2024-02-10,bad
45,rent,2024-02-11,bad
60,own,2024-02-12,good
,own,,good
70,rent,2024-02-29,bad
80,own,2024-02-29,
"""


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "loans.rules").write_text(LOANS)
    (tmp_path / "loans.csv").write_text(TABLE)
    return tmp_path


@pytest.fixture
def run(folder):
    return lambda *arguments, typed=None: CliRunner().invoke(main, arguments, input=typed, catch_exceptions=False)


@pytest.fixture
def edit(folder):
    def edit(old, new, name="loans.rules"):
        path = folder / name
        assert old in path.read_text()
        path.write_text(path.read_text().replace(old, new))

    return edit


@pytest.fixture(scope="module", params=["chromium", "firefox"])
def browser(request):
    with browsers.start(request.param) as session:
        yield session


@pytest.fixture
def show(browser, tmp_path):
    def show(page, width=1280, height=800):
        (tmp_path / "page.html").write_text(page, encoding="utf-8")
        browser.get("about:blank")
        browsers.resize(browser, width, height)
        browser.get((tmp_path / "page.html").as_uri())
        return browser

    yield show
    assert browser.name == "firefox" or browser.get_log("browser") == []
