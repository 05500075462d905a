"""The manual's examples run: a page's shell blocks in order, then its Python blocks, beside a copy of examples/."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import click
import pytest
from click.testing import CliRunner

from rulegen.cli import main

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
COMMANDS = main.list_commands(click.Context(main))


def blocks(page, language):
    return "".join(re.findall(rf"^```{language}\n(.*?)^```$", page.read_text("utf-8"), re.MULTILINE | re.DOTALL))


@pytest.mark.parametrize("page", [p for p in PAGES if blocks(p, "sh") or blocks(p, "python")], ids=lambda p: p.name)
def test_examples_run(page, tmp_path):
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    environment = {**os.environ, "PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}
    for runner, language in ((["bash", "-e", "-c"], "sh"), ([sys.executable, "-c"], "python")):
        ran = subprocess.run(
            [*runner, blocks(page, language)],
            cwd=tmp_path,
            env=environment,
            stdin=subprocess.DEVNULL,
            capture_output=True,
        )
        assert ran.returncode == 0, ran.stderr.decode()


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    prose = re.sub(r"```.*?```|`[^`\n]*`", "", page.read_text("utf-8"), flags=re.DOTALL)
    links = re.findall(r"\]\((?!https?:)([^)#]+)", prose)
    assert [link for link in links if not (page.parent / link).exists()] == []


def test_the_readme_lists_every_page():
    readme = PAGES[0].read_text("utf-8")
    assert [page.name for page in PAGES[1:] if f"docs/{page.name}" not in readme] == []


def test_the_help_has_every_command_under_a_job():
    assert set(re.findall(r"(?m)^  (\w+)  ", CliRunner().invoke(main, ["--help"]).output)) == set(COMMANDS)


@pytest.mark.parametrize("name", COMMANDS)
def test_a_command_has_an_example_and_its_options_are_in_the_manual(name):
    assert re.search(rf"Examples?:\n +rulegen {name} ", CliRunner().invoke(main, [name, "--help"]).output)
    manual = "".join(page.read_text("utf-8") for page in PAGES)
    options = [option for option in main.get_command(None, name).params if isinstance(option, click.Option)]
    assert [option.opts for option in options if not any(flag in manual for flag in option.opts)] == []
