import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import given
from support.scope import only_in_the_whole_suite, seeded
from support.strategies import any_name, any_text, rule_lists

from rulegen import RuleFileError, RuleList, load
from rulegen.api.files import loads
from rulegen.language.reader import MAX_MEGABYTES
from rulegen.model import Comments

FROZEN = Path(__file__).with_name("format-1.rules")


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    return tmp_path_factory.mktemp("files") / "list.rules"


def test_a_file_saved_by_the_first_release_still_opens_with_its_seals_intact():
    model = load(FROZEN)
    assert str(model) == FROZEN.read_text(encoding="utf-8").replace("\nformat 1", "\nformat 2")
    assert [rule.bound for rule in model.rules] == [0.9998, 0.729, 0.6, None]
    assert [rule.stale for rule in model.rules] == [False, False, False, True]


LATER_KEYWORDS = (
    "focus outcomes learned trimmed reads as decimal comma point day month year first years from let or contains "
    "starts ends with ordered any case ask because decides right probability score"
)


@pytest.mark.parametrize("word", LATER_KEYWORDS.split())
def test_a_format_1_file_may_use_a_later_keyword_as_a_name(word):
    model = loads(
        f"format 1 target y input c: text input {word}: number rule {word}: if {word} > 1 and {word} is not missing "
        f'then "a" rule b: if 0 < {word} <= 1 and {word} in (1) then "b" default "c"'
    )
    assert [model.decide({word: x}).id for x in (2, 1, 0)] == [word, "b", "default"]
    assert loads(str(model)) == model
    assert loads(f'format 1 target {word} input x: number default "c"').target == word


@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be"])
def test_windows_editors_change_nothing(path, encoding, line_end):
    mark = "\ufeff" if encoding.endswith(("le", "be")) else ""
    path.write_bytes((mark + FROZEN.read_text(encoding="utf-8").rstrip().replace("\n", line_end)).encode(encoding))
    assert load(path) == load(FROZEN)


@pytest.mark.parametrize(
    ("word", "encoding"), [("Łódź", "cp1250"), ("да", "cp1251"), ("北京", "gbk"), ("£5", "cp1252")]
)
def test_a_code_page_is_refused_at_its_line(path, word, encoding):
    text = f'format 1\ntarget decision\ninput city: text\nrule R1: if city = "{word}" then "refer"\ndefault "accept"\n'
    path.write_bytes(text.encode(encoding))
    with pytest.raises(RuleFileError, match=r":4:21: .*save it as UTF-8"):
        load(path)


@pytest.mark.parametrize("padding", [0, 300_000])
@pytest.mark.parametrize(
    "label",
    [
        *"éß£€°\xa0я中😀\u0301\ufffd\U0010ffff",
        "Ã©",
        "+AGEAYgBj-",
        "~{<:Ky2;S{~}",
        "\x1b$B",
        "<meta charset=utf-16>",
        "<?xml version='1.0' encoding='cp037'?>",
        "coding: shift_jis \\ ~",
    ],
)
def test_a_saved_file_loads_unchanged_however_little_shows_its_encoding(path, label, padding):
    comments = Comments(above=("x" * padding, label.strip("\x1b")))
    model = RuleList("y", (), (), label, format_comments=comments)
    model.save(path)
    assert load(path) == model


@seeded(100)
@given(model=rule_lists(names=any_name, texts=any_text, max_rules=2))
def test_any_saved_list_loads_unchanged(path, model):
    model.save(path)
    assert load(path) == model


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"PK\x03\x04" + bytes(range(256)), "not UTF-8 text"),
        ("format 1".encode("utf-16")[:-1], "list.rules"),
        (b"", "empty"),
        (b" " * (MAX_MEGABYTES * 2**20 + 1), "limit for a rule file"),
    ],
    ids=["binary", "cut short", "empty", "too large"],
)
def test_what_is_no_rule_file_is_refused(path, content, message):
    path.write_bytes(content)
    with pytest.raises(RuleFileError, match=message):
        load(path)


def test_an_absent_file_gets_the_nearest_name():
    with pytest.raises(RuleFileError, match=r'Did you mean "format-1\.rules"'):
        load(FROZEN.with_name("format1.rules"))


def test_reading_and_printing_load_no_array_library():
    only_in_the_whole_suite()
    code = f"import sys, rulegen; str(rulegen.load({str(FROZEN)!r})); print({{'numpy', 'pandas'}} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"
