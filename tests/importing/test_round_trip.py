"""Whatever is exported comes back as a list that decides alike."""

import warnings
from dataclasses import replace

import pytest
from support.engines import lists
from support.scope import only_in_the_whole_suite, scaled

import rulegen
from rulegen.export.sql.dialects import DIALECTS

SHAPES = [{}, {"table": "a.b"}, {"table": "t", "view": "v"}]
COMMENTED = rulegen.loads("""format 2
# Agreed in March.
target action
outcomes ("refer", "decline", "approve")
input score: number missing (-1)
input note: text any case
input debt: number
input income: number
let burden = debt / income
# Ask finance.
rule heavy: if burden > 0.45 and score < 700 then "decline" because "Debt is high"
  [decides 812, right 590, probability 71.5%]
rule R7: if note contains "Casino" or score is missing then "refer"
# Most do.
default "approve"
""")


def jobs():
    awkward = [lists.with_values(lists.TEXTS), lists.with_names(["Monthly charges", "größe", "select", "O'Neil"])]
    return [
        *lists.random_lists(),
        *lists.learned()[::2],
        lists.numbers(),
        *(lists.probed(each, 600) for each in awkward),
    ]


def returned(model, folder, target, **options):
    """Return the list after its way out and in again, or None if the target refuses it."""
    try:
        with warnings.catch_warnings(action="ignore"):
            exported = model.export(target, **options)
    except rulegen.ExportError:
        return None
    (folder / "exported").write_bytes(exported if isinstance(exported, bytes) else exported.encode())
    return rulegen.loads(str(rulegen.import_rules(folder / "exported")))


def assert_alike(model, rows, back):
    frame = lists.frame(model, rows)
    assert back.predict(frame).tolist() == model.predict(frame).tolist(), f"{model}\n{back}"
    assert rulegen.diff(model, back).equivalent is not False, f"{model}\n{back}"


def _says_all(model, dialect):
    """The SQL has no CASE without rules, has 0 and 1 where booleans are lacking, and may take "" for NULL unasked."""
    has_booleans = "boolean" in (model.label_kind, *model.kinds.values())
    has_blanks = any("" in each.cleaning.missing for each in model.inputs)
    return (
        model.rules and (dialect.booleans[0] != "0" or not has_booleans) and (dialect.has_empty_text or not has_blanks)
    )


@pytest.mark.parametrize("target", ["xlsx", "json"])
def test_a_document_comes_back_rule_for_rule(target, tmp_path):
    for model, _ in jobs():
        back = returned(model, tmp_path, target)
        assert back.digest == model.digest, f"{model}\n{back}"
        assert [rule.because for rule in back.all_rules] == [rule.because for rule in model.all_rules]
        assert [replace(each, comments=None) for each in back.inputs] == [
            replace(each, comments=None) for each in model.inputs
        ]


def test_dmn_comes_back_deciding_alike(tmp_path):
    backs = [(model, rows, back) for model, rows in jobs() if (back := returned(model, tmp_path, "dmn"))]
    assert len(backs) > scaled(30)
    for each in backs:
        assert_alike(*each)


@pytest.mark.parametrize("dialect", DIALECTS)
def test_sql_comes_back_deciding_alike(dialect, tmp_path):
    if dialect not in ("duckdb", "postgresql"):
        only_in_the_whole_suite()
    backs = [
        (model, rows, back)
        for at, (model, rows) in enumerate(jobs())
        if _says_all(model, DIALECTS[dialect])
        and (back := returned(model, tmp_path, "sql", dialect=dialect, **SHAPES[at % len(SHAPES)]))
    ]
    assert len(backs) > 12
    for each in backs:
        assert_alike(*each)


@pytest.mark.parametrize("target", ["sql", "dmn", "xlsx", "json"])
def test_ids_reasons_and_comments_come_back_and_figures_do_not(target, tmp_path):
    model = COMMENTED if target != "dmn" else rulegen.loads(str(COMMENTED).replace("burden >", "debt >"))
    back = returned(model, tmp_path, target, **{"dialect": "postgresql", "table": "t"} if target == "sql" else {})
    assert rulegen.diff(model, back).equivalent
    assert back.target == "action" and back.target_comments.lines == ("Agreed in March.",)
    assert [(rule.id, rule.because, rule.comments.lines, rule.decisions) for rule in back.all_rules] == [
        ("heavy", "Debt is high", ("Ask finance.",), None),
        ("R7", None, (), None),
        ("default", None, ("Most do.",), None),
    ]


def test_a_list_learned_from_a_file_is_proven_equal_to_its_sql(run):
    table = lists._census()[0]
    table.assign(occupation=table["occupation"].fillna("?") + " ").to_csv("t.csv", index=False)
    run("learn", "t.csv", "--target", "income", "-o", "a.rules")
    run("export", "a.rules", "--to", "sql", "--dialect", "mysql", "--table", "t", "--dbt", "-o", "a.sql")
    assert "trimmed missing" in str(rulegen.load("a.rules"))
    assert run("import", "a.sql", "-o", "b.rules").exit_code == 0
    assert run("diff", "a.rules", "b.rules", "--exit-code").exit_code == 0
