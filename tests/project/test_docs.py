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
from support.scope import only_in_the_whole_suite

from rulegen.cli import main

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/**/*.md"))]
COMMANDS = main.list_commands(click.Context(main))


def blocks(page, language):
    return "".join(re.findall(rf"^```{language}\n(.*?)^```$", page.read_text("utf-8"), re.MULTILINE | re.DOTALL))


@pytest.mark.parametrize("page", [p for p in PAGES if blocks(p, "sh") or blocks(p, "python")], ids=lambda p: p.name)
def test_examples_run(page, tmp_path):
    only_in_the_whole_suite()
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


def without_code(page):
    return re.sub(r"(?s)```.*?```", "", page.read_text("utf-8"))


def anchors(page):
    headings = re.findall(r"(?m)^#+ (.*)", without_code(page))
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", [*PAGES, ROOT / "CHANGELOG.md", ROOT / "examples/README.md"], ids=lambda p: p.name)
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", re.sub(r"`[^`\n]*`", "", without_code(page))):
        target = page.parent / path if path else page
        assert target.exists(), path
        assert not anchor or anchor in anchors(target), f"{path}#{anchor}"


def test_the_readme_lists_every_page():
    readme = PAGES[0].read_text("utf-8")
    assert [page.name for page in PAGES[1:] if page.relative_to(ROOT).as_posix() not in readme] == []


def test_the_help_has_every_command_under_a_job():
    assert set(re.findall(r"(?m)^  (\w+)  ", CliRunner().invoke(main, ["--help"]).output)) == set(COMMANDS)


@pytest.mark.parametrize("name", COMMANDS)
def test_a_command_has_an_example_and_its_options_are_in_the_manual(name):
    assert re.search(rf"Examples?:\n +rulegen {name} ", CliRunner().invoke(main, [name, "--help"]).output)
    manual = "".join(page.read_text("utf-8") for page in PAGES)
    options = [option for option in main.get_command(None, name).params if isinstance(option, click.Option)]
    assert [option.opts for option in options if not any(flag in manual for flag in option.opts)] == []
