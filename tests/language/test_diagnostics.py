import re

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.scope import seeded
from support.strategies import rule_lists

from rulegen import RuleFileError, loads

HEAD = "format 1\ntarget y\ninput age: number\ninput city: text\ninput day: date\ninput ok: boolean\n"

# In each case ¦ marks where the caret belongs.
CONDITIONS = [
    ("age ¦=< 12", "<="),
    ("age ¦=> 12", ">="),
    ("age ¦== 12", "single equals"),
    ("age ¦<> 12", "!="),
    ("age ¦< = 12", "without a space"),
    ("age ¦≤ 12", "<="),
    ("age > ¦−1", "minus"),
    ("age > 1 ¦|| age < 0", 'Write "or"'),
    ("(age > 1 or age < 0 ¦", "closing parenthesis"),
    ('age ¦contains "1"', "only text"),
    ('city contains ¦""', "empty piece"),
    ("city starts with ¦Par", 'write "Par"'),
    ('city contains ¦("a", "b")', '"or"'),
    ('city ¦does not contain "a"', '"not contains"'),
    ("age > 1 ¦* 2", "let"),
    ("(" * 32 + "¦(age > 1", "32 deep"),
    ("age > 1 ¦&& age < 5", '"and"'),
    ("age > 1¦, ok = true", '"and"'),
    ("age > 1 ¦ok = true", '"and", "or" or "then"'),
    ("age > 1 ¦adn ok = true", 'Did you mean "and"?'),
    ("age > 1 ¦andok = true", '"and"'),
    ("age > ¦1,5", "decimal point"),
    ("¦1,5 < age < 3", "decimal point"),
    ("age in (1,¦000, 2,000)", "thousands"),
    ("age > ¦25 000", "plain digits"),
    ("age > ¦25k", "plain digits"),
    ("age > 35¦%", "percent"),
    ("age > ¦$35", "currency"),
    ("age > ¦1e999", "too large"),
    ("age > ¦" + "9" * 5000, "too large"),
    ("age ¦between 1 and 2", "10 <= age <= 20"),
    ("age ¦* 2 > 1", "let ratio"),
    ("age > ¦", "Expected a value"),
    ("¦", "Expected a condition"),
    ("¦5 < age", "age > 5"),
    ("1 ¦< age > 5", "same way"),
    ("¦not age > 1", "Negate"),
    ("ok ¦", "ok = true"),
    ("city = ¦“Paris”", "curly"),
    ('city = ¦"Paris” and age > 1\n', "curly"),
    ("city = ¦'Paris'", '"Paris"'),
    ("city = ¦Paris", 'write "Paris"'),
    ("city = ¦Month-to-month and age > 1", 'write "Month-to-month"'),
    ("city in (¦New York, Rome)", 'write "New York"'),
    ('city = ¦"Paris\n', "not closed"),
    ('city = "C:¦\\users"', "backslash twice"),
    ('city = "¦\\ud800"', "escape"),
    ("city = ¦NULL", "is missing"),
    ("city is not ¦null", "is not missing"),
    ('city is ¦"a"', "= or !="),
    ('city in ¦["a"]', "parentheses"),
    ('city ¦= ("a", "b")', '"in"'),
    ("city in (¦)", "at least one"),
    ('city in ("a"¦,)', "comma"),
    ('city in ("a" ¦"b")', "a comma or a closing parenthesis"),
    ('city ¦like "a%"', "contains"),
    ('city ¦< "a"', "cannot be compared with <"),
    ("ok ¦>= true", "cannot be compared with >="),
    ("city = ¦5", 'as "5"'),
    ("city = ¦007", 'as "007"'),
    ('age = ¦"5"', "without quotes"),
    ('ok = ¦"yes"', "true or false"),
    ('day > ¦"2024-01-31"', "without quotes"),
    ("day > ¦2024-02-30", "no day 2024-02-30"),
    ("day > ¦31/01/2024", "year-month-day"),
    ("day > ¦31.01.2024", "year-month-day"),
    ("day > ¦2024-1-5", "2024-01-31"),
    ("day > 2024-01-31¦T10:00", "Remove the time"),
    ("¦agee > 1", "Did you mean age?"),
    ("¦income > 1", "input income: number"),
    ('¦y = "a"', "is the target"),
    ("¦monthly charges > 1", "backticks"),
    ("¦loan-amount > 1", "backticks"),
    ('"age" > ¦1', "backticks"),
    ("¦`age > 1\n", "not closed"),
    ("¦in = 1", "`in`"),
    ("age¦\u200b > 1", "U+200B"),
]

STATEMENTS = [
    ('rule ¦default: if age > 1 then "a"\ndefault "b"', "another name"),
    ('rule A: if age > 1 then "a"\nrule ¦A: if age > 2 then "a"\ndefault "b"', "already a rule A on line 7"),
    ('rule A: if age > 1 then ¦1\ndefault "b"', "one type"),
    ("rule A: if age > 1 then ¦true\ndefault 0", "one type"),
    ('rule A: if age > 1 then ¦yes\ndefault "b"', 'write "yes"'),
    ("default ¦2024-01-31", "cannot be a date"),
    ('rule A: if age > 1\n¦default "b"', "no outcome"),
    ('rule A: if age > 1 ¦-> "a"', '"then"'),
    ('rule A: if age > 1 ¦than "a"', 'Did you mean "then"?'),
    ('rule A ¦if age > 1 then "a"', "colon"),
    ('rule¦: if age > 1 then "a"', "needs a name"),
    ('rule ¦high risk: if age > 1 then "a"', "backticks"),
    ('rule A¦： if age > 1 then "a"', "full-width"),
    ('rule A: ¦then "a"', "use the default"),
    ('rule A: if age > 1 then "a" ¦else "b"', '"default"'),
    ('rule A: if age > 1 then "a" ¦and ok = true', 'above "then"'),
    ('rule A: if age > 1 then "a"\n¦if age > 2 then "a"', "rule R1:"),
    ('rule A: if age > 1 then "a"¦;', "semicolon"),
    ('rule A: if age > 1 then "a"¦\n\n', "no default"),
    ("rule A: if age > 1 then¦\n\n", "the file ends"),
    ('rule A: if age > 1 then "a" [rows 5¦]', "Statistics read"),
    ('rule A: if age > 1 then "a" [rows 5, correct ¦6, bound 1%] default "b"', "6 of 5 rows"),
    ('rule A: if age > 1 then "a" [rows ¦5.5, correct 1, bound 1%] default "b"', "not a count"),
    ('rule A: if age > 1 then "a" [rows 5, correct 1, bound ¦101%] default "b"', "100%"),
    ('default "b"\n¦rule A: if age > 1 then "a"', "Move this rule above"),
    ('default "b"\n¦default "c"', "line 7"),
    ('default¦: "b"', "Remove the :"),
    ('¦defualt "b"', 'Did you mean "default"?'),
    ("¦// note", "starts with #"),
    ("¦Ask the committee", "starts with #"),
    ("¦<<<<<<< HEAD", "merge"),
    ("input x: ¦integer", "text, number, date and boolean"),
    ("input x ¦number\n", "input x: number"),
    ('input ¦x\ndefault "b"', "a type"),
    ('input ¦"a b": text', "`a b`"),
    ('input x: number (¦1, 2)\ndefault "b"', "Only a text input"),
    ('input x: text (¦1)\ndefault "b"', 'as "1"'),
    ('input ¦age: text\ndefault "b"', "line 3"),
    ('input ¦y: text\ndefault "b"', "is the target"),
]

FILES = [
    ("¦", "empty"),
    ("¦age,city\n1,Paris\n", "first line is: format 2"),
    ('¦target y\ndefault "b"', "format 2"),
    ('format ¦3\ntarget y\ndefault "b"', "format 3"),
    ("format ¦3\nsyntax {of the future}", "Upgrade"),
    ('¦format 1\ndefault "b"', "no target"),
    *((HEAD + text, remedy) for text, remedy in STATEMENTS),
    *(
        (f'{HEAD}rule A: if {text}{"" if text.endswith("¦") else " "}then "a"\ndefault "b"', remedy)
        for text, remedy in CONDITIONS
    ),
]


def complaint(text):
    with pytest.raises(RuleFileError) as caught:
        loads(text)
    return str(caught.value)


@pytest.mark.parametrize(("marked", "remedy"), FILES, ids=lambda value: value.removeprefix(HEAD)[:50])
def test_a_mistake_is_placed_and_has_a_remedy(marked, remedy):
    lines = marked.partition("¦")[0].split("\n")
    first_line = complaint(marked.replace("¦", "")).splitlines()[0]
    assert remedy in first_line
    assert first_line.startswith(f"<text>:{len(lines)}:{len(lines[-1]) + 1}: ")


def test_the_caret_stands_under_the_place_despite_wide_characters_and_tabs():
    message = complaint('format 1\r\ntarget y\r\ninput 年齢: number\r\nrule A:\tif 年齢 =< 1 then "a"')
    assert message.splitlines() == [
        "<text>:4:15: Write <= for =<.",
        '  rule A: if 年齢 =< 1 then "a"',
        "                  ^",
    ]


def test_a_long_line_is_cut_around_the_place():
    assert len(complaint(HEAD + "rule A: if " + "age > 1 and " * 5000 + "age =< 1" + " " * 5000)) < 400


@seeded(150)
@given(rule_lists(max_rules=2), st.randoms(use_true_random=True))
def test_a_damaged_file_loads_or_gets_a_placed_message_without_the_grammars_names(model, random):
    text = str(model)
    for _ in range(20):
        start = random.randrange(len(text))
        damaged = text[:start] + random.choice(["", *'"`()[],:#=<\\1x \n\0']) + text[start + random.randrange(6) :]
        try:
            loaded = loads(damaged)
        except RuleFileError as error:
            message, _, caret = str(error).split("\n")
            assert re.match(r"<text>:\d+:\d+: ", message)
            assert caret.endswith("^")
            assert not re.search(r"NAME|STRING|NUMBER|OPERATOR|LPAR|COMMA|COLON|\$END|_IF|_THEN|Token", message)
        else:
            assert loads(str(loaded)) == loaded
