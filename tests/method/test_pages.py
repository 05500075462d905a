"""The output that the tutorial and the reference show is what their commands print."""

import re
import runpy
import shlex
import shutil
import subprocess
from pathlib import Path

import pytest

PROJECT = Path(__file__).parents[2]


@pytest.mark.parametrize("page", ["tutorial.md", "reference/trees.md"])
def test_output_shown(run, examples, page):
    shutil.copytree(examples, "examples")
    text = (PROJECT / "docs" / page).read_text(encoding="utf-8")
    blocks = re.findall(r"```sh\n([^`]*)```\n(?:\n```text\n([^`]*)```)?", text)
    assert any(shown for _, shown in blocks)
    for commands, shown in blocks:
        for command in commands.splitlines():
            if command.startswith("rulegen "):
                result = run(*shlex.split(command)[1:])
                assert result.exit_code == 0, result.output
            else:
                subprocess.run(command, shell=True, check=True)
        assert shown in result.output


def test_the_plot_shows_overfitting_and_its_cure(mortgages):
    script = runpy.run_path(str(PROJECT / "benchmarks" / "overfitting.py"))
    means = script["measure"](mortgages, "denied", shuffles=5)
    small, large = means.loc[("none", 20)], means.loc[("none", 1)]
    assert large["training"] > small["training"]
    assert large["held-out"] < small["held-out"]
    assert all(means.loc[prune, 1]["held-out"] > large["held-out"] for prune in ("pessimistic", "reduced-error"))
    assert len(script["draw"](means).axes) == 3
