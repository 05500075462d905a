"""The mistakes that people make in a rule file, each with its remedy. The first that fits is reported."""

from typing import NamedTuple


class Mistake(NamedTuple):
    """`after` matches the last tokens read, as the grammar names them (a comparison sign stands for itself), and
    `found` the text that could not be read.

    In the remedy, {0}, {1}, ... are the groups of `found`, and {last} is the last token read. With `back`, the
    caret goes under that token.
    """

    after: str
    found: str
    remedy: str
    back: bool = False


_ANYTHING = ".*"
_SIGN = "[<>=!]+"
_NAME = (
    "(NAME|QUOTED_NAME|FORMAT|TARGET|INPUT|DEFAULT|TEXT|NUMBER_KIND|DATE|BOOLEAN|ROWS|CORRECT|WEIGHTED|BOUND|"
    "FOCUS|OUTCOMES|LEARNED|TRIMMED|READS|AS|DECIDES|RIGHT|PROBABILITY|BECAUSE|HITS|SCORE|ORDERED|"
    "LET|OR|CONTAINS|ASK)"
)
_VALUE = "(STRING|NUMBER|DAY|TRUE|FALSE)"
_SEARCH = "(CONTAINS|STARTS_WITH|ENDS_WITH)"
_BEFORE_TEST = "(_IF|_AND|OR)( OPEN_PARENTHESIS)*"
_BEFORE_NAME = "(_IF|_AND|OR|TARGET|INPUT|LET|RULE)"
_BEFORE_LIST = "(IN|MISSING|TEXT|ORDERED|OUTCOMES) OPEN_PARENTHESIS"
_BEFORE_VALUE = f"({_SIGN}|{_NAME} (NOT )?{_SEARCH}|_THEN|DEFAULT|{_BEFORE_LIST}|{_VALUE} COMMA)"
_COLUMN = f"{_BEFORE_TEST} {_NAME}"
_TEST = f"(({_SIGN}|{_SEARCH}) {_VALUE}|IN OPEN_PARENTHESIS [A-Z ]* CLOSE_PARENTHESIS|MISSING)"
_STATEMENT = r"(rule|input|let|default|target)\b"
_TEST_END = r"(?=\s+(and|then|or)\b|\s*([#,)\[\r\n]|$))"

_CHARACTERS = (
    Mistake(
        "(_THEN|DEFAULT) [A-Z]+ BECAUSE", r"[^\"“”'‘’]", 'A reason goes in double quotes, as in: because "Debt is high"'
    ),
    Mistake(_ANYTHING, "[“”„«»「＂]", 'This is a curly quote, as word processors type them. Use the straight one: "'),
    Mistake(_BEFORE_NAME, "['‘’´]", "A name goes in backticks, not quotes, as in `Monthly charges`."),
    Mistake(_ANYTHING, r"['‘’]([^'‘’\r\n]*)", 'Text goes in straight double quotes: write "{1}".'),
    Mistake(_ANYTHING, r'"[^"\r\n]*[“”]', 'This text ends in a curly quote. Close it with the straight one: "'),
    Mistake(
        _ANYTHING,
        r'"(?!([^"\\\r\n]|\\.)*")',
        'This text is not closed on its line. End it with ", and write a backslash in it twice.',
    ),
    Mistake(_ANYTHING, r"`(?!([^`\\\r\n]|\\.)*`)", "This name is not closed on its line. End it with a backtick."),
    Mistake(_ANYTHING, "≤", "Write <= for ≤."),
    Mistake(_ANYTHING, "≥", "Write >= for ≥."),
    Mistake(_ANYTHING, "≠", "Write != for ≠."),
    Mistake(_ANYTHING, "[−–—]", "This is a long dash. Use the keyboard's minus sign: -"),
    Mistake(
        _ANYTHING, "[：，（）＝＜＞＃]", "{0} is a full-width sign. Type it again in the half-width (English) form."
    ),
    Mistake(_ANYTHING, r"//|--|/\*", "A comment starts with #, not {0}."),
    Mistake(
        _ANYTHING, r"<{7}|={7}|>{7}", "This is a conflict marker from a merge. Keep one side, and remove the markers."
    ),
    Mistake(
        _ANYTHING, ";", "Remove the semicolon. Statements need no ending, and commas separate the values of a list."
    ),
)

_STATISTICS = (
    Mistake(
        "OPEN_BRACKET((?!CLOSE_BRACKET).)*",
        "",
        "Statistics read [rows 812, correct 601, bound 72.9%]. Delete them, and evaluate --update rewrites them.",
    ),
)

_OPERATORS = (
    Mistake("=", "<", "Write <= for =<.", back=True),
    Mistake("=", ">", "Write >= for =>.", back=True),
    Mistake("=|!=", "=", "Write {last} with a single equals sign.", back=True),
    Mistake("<", ">", "Write != for <>.", back=True),
    Mistake("[<>]", "=", "Write {last}= without a space.", back=True),
    Mistake(
        _TEST,
        r"\|+",
        'Write "or" for {0}.',
    ),
    Mistake(_TEST, "&+", 'Write "and" for {0}.'),
    Mistake(_TEST, "[-=]>|→", 'Write "then" for {0}.'),
    Mistake(_COLUMN, r"between\b", "Write a range with two signs, as in 10 <= {last} <= 20."),
    Mistake(
        f"{_COLUMN}( NOT)?",
        r"(i?like|contain|includes|has|(start|end|begin)s?_? ?(with)?|matches)\b",
        'Look for a piece of text with "contains", "starts with" or "ends with". There are no wildcards.',
    ),
    Mistake(_COLUMN, r"does(n't| not)\b", 'Write "not contains", "not starts with" or "not ends with".'),
    Mistake(f"{_NAME} (NOT )?{_SEARCH}", r"[(\[]", '"{last}" takes one piece of text. Join several tests with "or".'),
    Mistake(_COLUMN, r"(and|then)\b", "{last} needs a test, as in {last} = true or {last} > 5."),
    Mistake(
        _COLUMN,
        r"[*/+]|-\s|\(",
        "A condition tests one name. Name the formula above the rules, as in: let ratio = debt / income",
    ),
    Mistake(
        _BEFORE_TEST,
        r"not\b|!",
        'Negate the test itself: use !=, "not in", "not contains", "is not missing" or the opposite sign.',
    ),
    Mistake(
        _TEST, r"[*+]|-\s|/(?![0-9]+/)", "A condition cannot calculate. Write the value, or name a formula with let."
    ),
    Mistake(f"LET {_NAME}", "", "Write a formula as in: let {last} = debt / income"),
    Mistake(
        f"LET {_NAME} =( (?!RULE)[A-Z_]+)*", r"[\^%(×÷]|\*", "A formula has only + - * /, brackets, numbers and inputs."
    ),
    Mistake(
        f"{_SIGN}|IS|IS NOT",
        r"(null|none|nan|na|empty|blank|missing)\b",
        'Test for a gap with "is missing" or "is not missing". For the word itself, write = "{0}".',
    ),
    Mistake("IS|IS NOT", "", '"is" goes only with "missing". Compare with a value by = or !=.'),
    Mistake("(?<!NOT )(?<!IS )MISSING", r"[-+\"0-9]", "The values go in parentheses, as in: {last} (-9999)"),
    Mistake("IN", "", 'The values go in parentheses, as in: in ("a", "b")'),
    Mistake(_SIGN, r"[(\[]", 'A list of values goes with "in" or "not in", not with {last}.', back=True),
    Mistake("(DEFAULT|_THEN)", "[:=]", "Remove the {0} here. The label follows {last} directly."),
    Mistake("(FORMAT|TARGET)", "[:=]", "Remove the {0} after {last}."),
)

_VALUES = (
    Mistake(
        f"({_SIGN}|_IF|_AND|_THEN|DEFAULT) NUMBER",
        ",[0-9]",
        "A number takes a decimal point and no thousands separator, as in 1234.5.",
        back=True,
    ),
    Mistake(
        "NUMBER",
        r"[-/.][0-9]+[-/.]?[0-9]",
        "Write a date as year-month-day with all its digits, as in 2024-01-31, and a number with one point.",
        back=True,
    ),
    Mistake(
        "NUMBER",
        r"-[0-9]",
        "Write a date with all its digits, as in 2024-01-31, and a range as in 10 <= age <= 20.",
        back=True,
    ),
    Mistake("DAY", "T?[0-9]+:", "Dates compare by calendar day. Remove the time."),
    Mistake(
        f"{_SIGN} NUMBER", "%", "Remove the percent sign, and write the number as the table holds it, as in 0.35 or 35."
    ),
    Mistake(_BEFORE_VALUE, "[$€£¥]", "Write the number without the currency sign."),
    Mistake(
        f"{_SIGN} NUMBER",
        r"_?[0-9]{3}\b|[km]\b|[$€£¥]",
        "Write the number in plain digits, as in 25000, without separators or units.",
        back=True,
    ),
    Mistake(_BEFORE_LIST, r"\)", "A list needs at least one value."),
    Mistake(f"{_VALUE} COMMA", r"\)", "Remove the comma before the closing parenthesis.", back=True),
    Mistake(
        _BEFORE_VALUE,
        rf"(?!(and|then)\b|{_STATEMENT})[^\W\d].*?{_TEST_END}",
        'Text goes in double quotes: write "{0}". Without them, only numbers, dates, true and false are values.',
    ),
    Mistake(
        _BEFORE_VALUE,
        "`",
        "Backticks are for names. Text goes in double quotes.",
    ),
    Mistake(_TEST, ",", 'Join conditions with "and". For several values of one column, write column in ("a", "b").'),
)

_NAMES = (
    Mistake("(TARGET|INPUT|LET|RULE)", r'"([^"]*)"', "A name goes in backticks, not quotes: write `{1}`."),
    Mistake(
        f"{_BEFORE_TEST} STRING( {_SIGN})?",
        r'["0-9]|(in|not|is|true|false)\b',
        "A column's name goes in backticks, not quotes, as in `Monthly charges`.",
    ),
    Mistake("RULE", r":|if\b", "A rule needs a name and a colon, as in: rule R1:"),
    Mistake(f"RULE ({_NAME}|NUMBER)", r"if\b", "Put a colon after the rule's name: rule {last}:"),
    Mistake(
        f"INPUT {_NAME}",
        r"(text|number|date|boolean)\s*([(#\r\n]|$)",
        "Put a colon after the input's name: input {last}: {1}",
    ),
    Mistake(f"INPUT {_NAME}", _STATEMENT, "Give the input a type, as in: input {last}: number", back=True),
    Mistake(f"INPUT {_NAME} COLON", r"\w+", "{0} is not a type. The types are text, number, date and boolean."),
    Mistake(
        "(TARGET|INPUT|LET|RULE)",
        r"(if|and|then|not|in|is|missing|true|false)\b",
        "{0} is a keyword. As a name it goes in backticks: `{0}`",
    ),
    Mistake(
        _BEFORE_TEST,
        r"(if|and|then|in|is|missing|rule)\s*[<>=!]",
        "{1} is a keyword. As a name it goes in backticks: `{1}`",
    ),
    Mistake(
        f"(_IF|_AND|OR|INPUT|RULE) (NUMBER|{_NAME})",
        r"[-.\w][-.\w ]*([:<>=!]|\s(in|is)\b)",
        "A name with spaces or punctuation, or a digit first, goes in backticks, as in `Monthly charges`.",
        back=True,
    ),
)

_STATEMENTS = (
    Mistake("ASK", "", 'A question goes in double quotes, as in: ask "How old?" A comment starts with #.', back=True),
    Mistake(_TEST, _STATEMENT, 'The rule above has no outcome. End it with "then" and a label, as in: then "yes"'),
    Mistake("COLON", r"then\b", 'A rule needs "if" and a condition. For all remaining rows, use the default.'),
    Mistake(_ANYTHING, r"(else|otherwise)\b", 'Write "default" for {0}. It comes once, after the last rule.'),
    Mistake(f"(_THEN {_VALUE}|CLOSE_BRACKET)", r"and\b", 'A rule has one label. Move the condition above "then".'),
    Mistake(
        f"(_THEN {_VALUE}|CLOSE_BRACKET|COLON {_NAME}|TARGET {_NAME})",
        r"if\b",
        "Start each rule with its name, as in: rule R1:",
    ),
)

MISTAKES = (*_CHARACTERS, *_STATISTICS, *_OPERATORS, *_VALUES, *_NAMES, *_STATEMENTS)
