import os
import subprocess
import sys
from pathlib import Path

import pytest
from click.testing import CliRunner
from support.scope import only_in_the_whole_suite

from rulegen.cli import main

RULES = 'format 1\ntarget y\ninput x: number\nrule R1: if x > 1 then "a"\ndefault "b"\n'


def run_python(code, *arguments, **options):
    return subprocess.run(
        [sys.executable, "-c", code, *arguments], capture_output=True, text=True, check=True, **options
    )


@pytest.mark.parametrize(
    "arguments",
    [["--help"], ["export", "a.rules", "--to", "python"], ["check", "a.rules"], ["diff", "a.rules", "a.rules"]],
    ids=lambda arguments: arguments[0],
)
def test_work_on_a_rule_file_loads_nothing_heavy(arguments, tmp_path):
    only_in_the_whole_suite()
    (tmp_path / "a.rules").write_text(RULES)
    code = (
        "import sys; from rulegen.cli import main; main(standalone_mode=False);"
        "print('loaded:', *sorted({'numba', 'numpy', 'pandas', 'pyarrow'} & set(sys.modules)))"
    )
    assert run_python(code, *arguments, cwd=tmp_path).stdout.splitlines()[-1] == "loaded:"


def test_kernels_are_cached_where_the_install_cannot_be_written(tmp_path):
    only_in_the_whole_suite()
    (tmp_path / "__pycache__").touch()  # A file in the folder's place stops even the superuser.
    (tmp_path / "doubling.py").write_text(
        "from rulegen.learning.kernels import kernel\n@kernel\ndef double(x):\n    return 2 * x\n"
    )
    environment = {name: value for name, value in os.environ.items() if name != "NUMBA_CACHE_DIR"}
    environment |= {"HOME": str(tmp_path), "XDG_CACHE_HOME": str(Path(tmp_path, "cache"))}
    code = "from doubling import double; print(double(2), len(double.stats.cache_hits))"
    assert [run_python(code, cwd=tmp_path, env=environment).stdout for _ in range(2)] == ["4 0\n", "4 1\n"]


@pytest.mark.parametrize(
    ("typed", "offered"),
    [
        ("rulegen exp", "plain,export"),
        ("rulegen learn --simp", "plain,--simplicity"),
        ("rulegen learn --method cl", "plain,classic"),
    ],
)
def test_the_shell_completes(typed, offered):
    environment = {"_RULEGEN_COMPLETE": "bash_complete", "COMP_WORDS": typed, "COMP_CWORD": str(typed.count(" "))}
    assert CliRunner().invoke(main, prog_name="rulegen", env=environment).output.split() == [offered]
