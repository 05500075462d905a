"""Text that stands for a number, a date or a boolean means the same wherever it is read."""

import pandas as pd
import pytest

import rulegen

WORDS = {
    "boolean": ("= true", ["t", "F", "Yes", "n", "1", "0.0", " true ", "NA", "?", "maybe", "2"]),
    "number": (
        "> 2",
        ["3", "+2", "2.5e0", ".5", "3.", " 7 ", "NULL", "nan", "$5", "1,5", "1,250", "3d", "0x10", "inf"],
    ),
    "date": ("> 2024-01-31", ["2024-02-01", "2024-01-31T23:59", "1 Feb 2024", "20240201", "2024", "2024-02-30", "n/a"]),
}
REFUSED = "refused"


def rules_for(kind):
    test = WORDS[kind][0]
    return rulegen.loads(
        f"format 1 target y input x: {kind} rule a: if x {test} then 1 rule b: if x is missing then 2 default 0"
    )


def outcome(decide, word, errors=rulegen.RulegenError):
    try:
        return decide(word)
    except errors:
        return REFUSED


def predicted(model, word):
    return outcome(lambda word: model.predict(pd.DataFrame({"x": [word]})).item(), word)


@pytest.mark.parametrize("kind", WORDS)
def test_consult_reads_as_predict_does(kind):
    model, words = rules_for(kind), WORDS[kind][1]
    consulted = [outcome(lambda word: rulegen.consult(model, {"x": word}).label, word) for word in words]
    assert consulted == [predicted(model, word) for word in words]
    assert set(consulted) == {0, 1, 2, REFUSED}


@pytest.mark.parametrize("kind", WORDS)
def test_spark_reads_as_predict_does_or_stops(spark, kind):
    model = rules_for(kind)

    def decide(word):
        return model.predict(spark.sql(f"SELECT concat('{word}', repeat(' ', int(id))) AS x FROM range(1)")).first()[-1]

    answers = {word: outcome(decide, word, Exception) for word in WORDS[kind][1]}
    assert {word: answer for word, answer in answers.items() if answer not in (REFUSED, predicted(model, word))} == {}
    assert set(answers.values()) == {0, 1, 2, REFUSED}
