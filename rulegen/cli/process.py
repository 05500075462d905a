"""What only a process of our own may do: tune itself, and draw on the terminal. The library leaves its host alone."""

import atexit
import gc
import math
import os
import signal
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, redirect_stderr, suppress
from io import StringIO
from threading import Event, Thread
from typing import Any

import click

from rulegen.cli.output import INTERRUPTED, TERMINATED
from rulegen.parallel import address_space, listener

# Importing pandas and Numba makes a great many objects and next to no garbage.
_OBJECTS_BETWEEN_COLLECTIONS = 200_000
# Where SciPy is installed, Numba loads all of its linear algebra to see whether it is there. No kernel uses it.
_BLAS = "scipy.linalg.cython_blas"
# The parameter of glibc's mallopt for the number of heaps. Left alone, it reserves 64 MB for each thread.
_M_ARENA_MAX = -8

_QUIET_SECONDS, _TICK_SECONDS = 0.7, 0.1
_COMPILING = "Compiling the learner (first run only)"


class Terminated(KeyboardInterrupt):
    """SIGTERM, which unwinds as Ctrl-C does, so that no scratch file is left."""


def exit_status(signalled: KeyboardInterrupt) -> int:
    return TERMINATED if isinstance(signalled, Terminated) else INTERRUPTED


@contextmanager
def ending_cleanly() -> Iterator[None]:
    def terminate(*_: object) -> None:
        raise Terminated

    with ExitStack() as stack:
        with suppress(ValueError):  # Only the main thread may listen.
            stack.callback(signal.signal, signal.SIGTERM, signal.signal(signal.SIGTERM, terminate))
        yield


def conserve_addresses() -> None:
    """Under `ulimit -v`, keep libraries from reserving what they do not use. They read their settings on import."""
    if address_space() == math.inf:
        return
    import ctypes

    # Arrow's own allocator starts with 1 GB, and OpenBLAS takes some 40 MB for each core.
    os.environ.setdefault("ARROW_DEFAULT_MEMORY_POOL", "system")
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    if hasattr(library := ctypes.CDLL(None), "mallopt"):
        library.mallopt(_M_ARENA_MAX, 1)


@contextmanager
def quick_start() -> Iterator[None]:
    """Spare the learner's imports some work. On a small table, that is a third of a command's time."""
    thresholds, hides_blas = gc.get_threshold(), _BLAS not in sys.modules
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    atexit.register(gc.freeze)
    if hides_blas:
        sys.modules[_BLAS] = None  # type: ignore[assignment]
    try:
        yield
    finally:
        gc.set_threshold(*thresholds)
        if hides_blas:
            del sys.modules[_BLAS]


@contextmanager
def progress() -> Iterator[None]:
    """Show what the learner reports, if stderr is a terminal and the work lasts.

    The bar leaves no trace. Notes wait until it is gone, or they would land in the middle of it.
    """
    if not sys.stderr.isatty():
        yield
        return
    from numba.core.event import install_listener

    bar, notes = _Bar(), StringIO()
    token = listener.set(bar.hear)
    bar.start()
    try:
        with install_listener("numba:compile", _compilation_listener(bar)), redirect_stderr(notes):
            yield
    finally:
        bar.finished.set()
        bar.join()
        listener.reset(token)
        click.echo(notes.getvalue(), nl=False, err=True)


class _Bar(Thread):
    def __init__(self) -> None:
        super().__init__(daemon=True)
        self.finished = Event()
        self.compilations = 0
        self._terminal = sys.stderr
        self._latest: tuple[str, float] = ("Reading the table", 0.0)

    def hear(self, stage: str, share: float) -> None:
        self._latest = stage, share

    def run(self) -> None:
        if self.finished.wait(_QUIET_SECONDS):
            return
        from rich.console import Console
        from rich.progress import BarColumn, Progress, SpinnerColumn, TimeElapsedColumn

        columns = (SpinnerColumn(), BarColumn(24), TimeElapsedColumn(), "{task.description}")
        console = Console(file=self._terminal)
        with Progress(
            *columns, console=console, transient=True, auto_refresh=False, redirect_stdout=False, redirect_stderr=False
        ) as shown:
            task = shown.add_task("", total=1.0)
            while not self.finished.is_set():
                stage, share = self._latest
                # A full bar would stop the spinner and the clock, though other stages follow.
                shown.update(task, description=_COMPILING if self.compilations else stage, completed=min(share, 0.99))
                shown.refresh()
                self.finished.wait(_TICK_SECONDS)


def _compilation_listener(bar: _Bar) -> Any:
    from numba.core.event import Listener

    class Compilations(Listener):  # type: ignore[misc]
        def on_start(self, _event: Any) -> None:
            bar.compilations += 1

        def on_end(self, _event: Any) -> None:
            bar.compilations -= 1

    return Compilations()
