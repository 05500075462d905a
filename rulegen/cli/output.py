"""Where a command's results go: to stdout or a file, everything else to stderr, and its exit status."""

import io
import json
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import click

from rulegen.errors import CheckError, OutputError, inert
from rulegen.files import as_output_error, write_file

FOUND_SOMETHING, UNUSABLE_INPUT, INTERRUPTED, TERMINATED = 1, 2, 130, 143

output_option = click.option(
    "-o",
    "--output",
    type=click.Path(),
    callback=lambda _context, _option, path: None if path == "-" else path,
    metavar="FILE",
    help="Write to FILE instead of standard output.",
)
json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON instead of text.")


def emit(result: str | bytes, output: str | None = None) -> None:
    """Write a result as UTF-8, whatever the terminal's encoding, so that a redirect gives the same file as -o."""
    if output is not None:
        write_file(output, result)
        return
    shown = inert(result) if isinstance(result, str) and sys.stdout.isatty() else result
    try:
        with as_output_error("standard output"):
            click.echo(shown.encode() if isinstance(shown, str) else shown, nl=False)
    except OutputError:
        sys.stdout = io.StringIO()  # Or Python would try what is left in the buffer again as it ends.
        raise


def emit_json(result: Any, output: str | None = None) -> None:
    emit(json.dumps(result, ensure_ascii=False, indent=2, allow_nan=False, default=str) + "\n", output)


def emit_result(result: Any, as_json: bool, output: str | None = None) -> None:
    if as_json:
        emit_json(result.as_dict(), output)
    else:
        emit(str(result), output)


@contextmanager
def showing_failure(show: Callable[[Any], None]) -> Iterator[None]:
    """Show a call's result even if it fails the check that was asked for."""
    try:
        yield
    except CheckError as error:
        show(error.result)
        raise


def note(message: str) -> None:
    click.echo(inert(message), err=True)
