import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.figures import counted
from support.scope import seeded
from support.strategies import any_name, any_number, any_text, rule_lists

from rulegen.api.files import loads
from rulegen.language.printer import dumps, format_conditions
from rulegen.model import Comments, Condition, Operator, format_name
from rulegen.rule_list import RuleList


@seeded(150)
@given(rule_lists() | rule_lists(names=any_name, texts=any_text, numbers=any_number, days=st.dates()))
def test_printing_and_parsing_are_inverses(model):
    text = dumps(model)
    assert loads(text) == model
    assert repr(loads(text)) == repr(model)  # Equality alone takes 1, 1.0 and true for the same.
    assert dumps(loads(text)) == text


HEAD = "format 1 target y input x: number input c: text\n"


def rule(text):
    return loads(f'{HEAD}rule R: {text}\ndefault "n"').rules[0]


@pytest.mark.parametrize(
    ("typed", "printed"),
    [
        ("x > -1", "x > -1"),
        ("x>=+.5", "x >= 0.5"),
        ("x = 1E3", "x = 1000.0"),
        ("x < 9007199254740993", "x < 9007199254740993"),
        ("x > 1 AND x <= 2", "1 < x <= 2"),
        ("2 >= x > 1", "x <= 2 and x > 1"),
        ('`c` NOT\n IN("\\u00e9\\ud83d\\ude00","#")', 'c not in ("é😀", "#")'),
        ("c Is Not Missing", "c is not missing"),
    ],
)
def test_conditions_have_one_printed_form(typed, printed):
    assert format_conditions(rule(f'if {typed} then "y"').conditions) == printed


def test_a_range_is_two_conditions():
    assert rule('if 1 <= x < 2 then "y"').conditions == (
        Condition("x", Operator.AT_LEAST, 1),
        Condition("x", Operator.LESS, 2),
    )


@pytest.mark.parametrize("name", ["आयु", "年齢", "größe", "อายุ", "گروه", "_x1", "android", "rows", "seal"])
def test_names_in_any_script_are_bare(name):
    assert format_name(name) == name
    assert loads(f"format 1 target {name} default 1").target == name


@pytest.mark.parametrize(
    "name", ["IF", "Default", "mıssıng", "a`b", "a\\", 'a\\"', "a\nb", "\0", "1a", "a b", "", "x²"]
)
def test_other_names_go_in_backticks(name):
    assert format_name(name).startswith("`")
    assert loads(f"format 1 target {format_name(name)} default 1").target == name


def test_a_keyword_is_a_name_where_it_cannot_be_mistaken():
    model = loads("format 1 target default input date: date rule 1: if date > 2024-01-31 then 1 default 0")
    assert (model.target, model.inputs[0].name, model.rules[0].id) == ("default", "date", "1")


def test_each_comment_stays_with_its_part():
    read = loads(
        f"{HEAD}# above\nrule R: # head\nif x > 1 # low\n# more\nand x < 2 then 1 # a\n  # b\n# next\ndefault 0"
    )
    beside = ((0, " head"), (1, " low"), (1, " more"), (3, " a"), (3, " b"))
    assert read.rules[0].comments == Comments((" above",), beside)
    assert read.default_comments.above == (" next",)


def test_a_line_break_in_a_comment_cannot_start_a_statement():
    model = RuleList("y", (), (), 1, closing_comments=("a\ndefault 2",))
    assert loads(dumps(model)).closing_comments == ("a default 2",)


@pytest.mark.parametrize(("old", "new"), [("x > 1", "x > 2"), ('then "y"', 'then "z"'), ("correct 9", "correct 10")])
def test_an_edit_makes_statistics_stale_and_the_file_keeps_them(old, new):
    model = loads(f'{HEAD}rule R: if x > 1 then "y" default "n"')
    text = dumps(counted(model, 10, 9, 0.7)).replace(old, new)
    edited = loads(text)
    assert edited.rules[0].stale
    assert edited.rules[0].bound is None
    assert dumps(edited) == text
