"""No command destroys an input, leaves half a file, or ends in a traceback when the machine fails it."""

import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest
from support.scope import only_in_the_whole_suite

import rulegen

ROWS = "".join(f"{n},{'ab'[n % 40 > 19]}\n" for n in range(40))
RULES = 'format 2\ntarget y\ninput x: number\nrule r: if x > 19 then "b"\ndefault "a"\n'
COMMAND = [sys.executable, "-m", "rulegen"]

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="these failures are made with Linux's devices")


@pytest.fixture(autouse=True)
def files(run):
    Path("t.csv").write_text("x,y\n" + ROWS)
    Path("r.rules").write_text(RULES)


def command(*arguments, **streams):
    return subprocess.run([*COMMAND, *arguments], stderr=subprocess.PIPE, text=True, check=False, **streams)


def test_the_names_file_is_an_input_too(run):
    Path("t.data").write_text(ROWS)
    Path("t.names").write_text(names := "a, b.\nx: continuous.\n")
    assert run("learn", "t.data", "-o", "t.names").exit_code == 2
    assert Path("t.names").read_text() == names


def test_redirected_input_is_not_overwritten():
    with Path("t.csv").open() as rows:
        assert command("learn", "-", "--target", "y", "-o", "t.csv", stdin=rows).returncode == 2
    assert Path("t.csv").read_text() == "x,y\n" + ROWS


def test_standard_output_by_name_is_added_to():
    Path("log").write_text("earlier\n")
    with Path("log").open("a") as log:
        command("export", "r.rules", "--to", "json", "-o", "/dev/stdout", stdout=log)
    assert Path("log").read_text().startswith("earlier\n{")


def test_an_update_keeps_the_owner_and_the_mode(run):
    owner = (1234, 1234) if os.geteuid() == 0 else (os.geteuid(), os.getegid())
    os.chown("r.rules", *owner)
    Path("r.rules").chmod(0o640)
    assert run("evaluate", "r.rules", "t.csv", "--update").exit_code == 0
    status = Path("r.rules").stat()
    assert (status.st_uid, status.st_gid, status.st_mode & 0o777) == (*owner, 0o640)


@pytest.mark.parametrize("output", [(), ("-o", "/dev/full")])
def test_a_full_disk_is_one_message(output):
    with Path("/dev/full").open("w") as full:
        result = command("export", "r.rules", "--to", "json", *output, stdout=full)
    assert (result.returncode, len(result.stderr.splitlines())) == (2, 1)
    assert "space" in result.stderr


def test_a_loop_of_links_is_one_message(run):
    Path("loop").symlink_to("loop")
    for arguments in (("r.rules", "-o", "loop"), ("loop",)):
        result = run("export", *arguments, "--to", "json")
        assert result.exit_code == 2 and "symbolic links" in result.stderr


def test_termination_leaves_no_file_behind():
    os.mkfifo("rows.csv")
    process = subprocess.Popen([*COMMAND, "predict", "r.rules", "rows.csv", "-o", "out.csv"], stderr=subprocess.PIPE)
    with Path("rows.csv").open("w"):  # This returns once the command has begun to read.
        process.send_signal(signal.SIGTERM)
        assert process.communicate()[1] == b"Terminated.\n"
    assert sorted(map(str, Path().iterdir())) == ["r.rules", "rows.csv", "t.csv"]


def test_a_damaged_kernel_cache_is_compiled_again(tmp_path):
    only_in_the_whole_suite()
    Path("doubling.py").write_text("from rulegen.learning.kernels import kernel\n@kernel\ndef twice(x): return 2 * x")
    program = "import doubling; print(doubling.twice(21))"
    environment = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path / "cache")}
    subprocess.check_output([sys.executable, "-c", program], env=environment)
    for suffix, size in ((".nbc", 20), (".nbi", 0)):
        (damaged,) = (tmp_path / "cache").rglob(f"*{suffix}")
        os.truncate(damaged, size)
        assert subprocess.check_output([sys.executable, "-c", program], env=environment) == b"42\n"


def test_a_list_learned_with_a_free_mistake_loads():
    rows = rulegen.read_table(Path(__file__).parents[2] / "examples" / "mortgages.csv")
    model = rulegen.learn(rows, "denied", method="classic", cost={("yes", "no"): 0})
    assert rulegen.loads(str(model)) == model
