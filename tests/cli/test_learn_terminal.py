"""Progress and Ctrl-C, in a real process on a real terminal."""

import os
import pty
import select
import signal
import subprocess
import sys

import pytest
from support.made_up import noisy
from support.scope import only_in_the_whole_suite

import rulegen

HIDE_CURSOR, SHOW_CURSOR = b"\x1b[?25l", b"\x1b[?25h"
PATIENCE_SECONDS = 120


@pytest.fixture
def command(tmp_path):
    table = noisy(rows=2000)
    table.to_csv(tmp_path / "data.csv", index=False)
    rulegen.learn(table, "y")  # Fills the cache of kernels.
    return ["-m", "rulegen", "learn", tmp_path / "data.csv", "--target", "y", "-o", tmp_path / "out.rules"]


def read_until(terminal, wanted):
    """Return what the terminal shows, up to the wanted text or the end."""
    shown = b""
    while wanted not in shown and select.select([terminal], [], [], PATIENCE_SECONDS)[0]:
        try:
            part = os.read(terminal, 4096)
        except OSError:  # Linux reports the end so.
            part = b""
        if not part:
            break
        shown += part
    return shown


@pytest.mark.parametrize("stage", [b"Compiling", b"Cross-validating"])
def test_progress_shows_and_ctrl_c_leaves_nothing_behind(command, tmp_path, stage):
    only_in_the_whole_suite()
    (tmp_path / "out.rules").write_text("as it was")
    environment = {**os.environ, "TERM": "xterm", "COLUMNS": "100"}
    if stage == b"Compiling":
        environment["NUMBA_CACHE_DIR"] = str(tmp_path / "cache")
    terminal, other_end = pty.openpty()
    with subprocess.Popen(
        [sys.executable, *command, "--cv", "2000", "--threads", "3"],
        stderr=other_end,
        env=environment,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),  # A background job inherits it ignored.
    ) as process:
        os.close(other_end)
        try:
            before = read_until(terminal, stage)
            process.send_signal(signal.SIGINT)
            after = read_until(terminal, b"\0")
            assert process.wait(PATIENCE_SECONDS) == 130
        finally:
            process.kill()
            os.close(terminal)
    assert stage in before
    assert HIDE_CURSOR in before
    assert SHOW_CURSOR in after
    assert after.endswith(b"Interrupted.\r\n")
    assert b"Traceback" not in after
    assert (tmp_path / "out.rules").read_text() == "as it was"
    assert {path.name for path in tmp_path.iterdir()} <= {"data.csv", "out.rules", "cache"}


def test_without_a_terminal_there_is_no_progress(command):
    only_in_the_whole_suite()
    result = subprocess.run([sys.executable, "-X", "importtime", *command], capture_output=True, check=True)
    imported = {line.rpartition(b"|")[2].strip() for line in result.stderr.splitlines()}
    assert b"numba" in imported
    assert not imported & {b"rich", b"matplotlib"}
    assert b"\x1b" not in result.stderr
