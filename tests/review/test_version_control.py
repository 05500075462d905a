"""The checks that let a rule file live under version control."""

from pathlib import Path

import pytest

import rulegen

TEXT = 'format 2 target y input x: number rule R1: if x > 5 then "high" default "low"'
MODEL = rulegen.loads(TEXT)


@pytest.fixture(autouse=True)
def files(run):
    MODEL.save("a.rules")
    Path("b.rules").write_text(TEXT.replace("5", "7"))
    Path("cases.csv").write_text("x,y\n5,low\n6,high\n9,high\n")


def test_a_file_of_cases_is_a_test(run):
    assert run("evaluate", "a.rules", "cases.csv", "--min-accuracy", 1).exit_code == 0
    failed = run("evaluate", "b.rules", "cases.csv", "--min-accuracy", 1, "--update")
    assert (
        failed.exit_code == 1
        and "66.7%" in failed.stdout
        and 'Row 2 is "high", and default gives "low"' in failed.stderr
    )
    assert "decides" not in Path("b.rules").read_text()
    with pytest.raises(rulegen.CheckError) as caught:
        rulegen.evaluate("b.rules", "cases.csv", min_accuracy=0.7)
    assert caught.value.result.correct == 2


def test_diff_fails_unless_the_lists_decide_alike(run):
    Path("c.rules").write_text(TEXT.replace("R1: if x > 5", "other: if x > 5 and x > 1"))
    assert [run("diff", "a.rules", other, "--exit-code").exit_code for other in ("b.rules", "c.rules")] == [1, 0]
    assert run("diff", "a.rules", "b.rules").exit_code == 0


@pytest.mark.parametrize("target", ["python", "xlsx"])
def test_an_export_that_is_out_of_date_is_found_and_left_alone(run, target):
    export = ["--to", target, "-o", "out"]
    assert run("export", "a.rules", *export, "--check").exit_code == 1 and not Path("out").exists()
    run("export", "a.rules", *export)
    if target == "python":
        Path("out").write_bytes(Path("out").read_bytes().replace(b"\n", b"\r\n"))
    saved = Path("out").read_bytes()
    assert [run("export", rules, *export, "--check").exit_code for rules in ("a.rules", "b.rules")] == [0, 1]
    assert Path("out").read_bytes() == saved


def test_the_digest_follows_decisions_and_ids_alone(run):
    edits = [("5", "6"), ("R1", "R2"), ('"low"', '"none"'), ("number", "number missing (0)")]
    assert len({MODEL.digest, *(rulegen.loads(TEXT.replace(*edit)).digest for edit in edits)}) == 5
    run("evaluate", "a.rules", "cases.csv", "--update")
    assert rulegen.loads(f"# Agreed.\n{Path('a.rules').read_text()}").digest == MODEL.digest
    assert MODEL.digest in run("check", "a.rules", "--notes").stderr
