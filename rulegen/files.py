"""Input and output files: a clear error for one that is absent, and output written whole or not at all."""

import codecs
import os
import secrets
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from rulegen.errors import OutputError, did_you_mean

PathLike = str | os.PathLike[str]


def explain_unreadable(path: PathLike, error: OSError) -> str:
    """Say why a file could not be opened, with the nearest name in its folder if it is absent."""
    path = Path(path)
    if not isinstance(error, FileNotFoundError):
        return f"{path}: cannot read it: {error.strerror or error}."
    return f"{path}: no such file.{did_you_mean(path.name, (other.name for other in path.parent.glob('*')))}"


def check_output(path: PathLike, inputs: Iterable[PathLike | None] = ()) -> None:
    """Refuse an output that cannot be written or is one of `inputs`, before any long work starts."""
    path = Path(path)
    with _as_output_error(path):
        if path.is_dir():
            raise OutputError(f"{path}: cannot write it: it is a folder.")
        if not path.resolve().parent.is_dir():
            raise OutputError(f"{path}: cannot write it: there is no folder {path.parent}.")
        if not os.access(path if path.exists() else path.resolve().parent, os.W_OK):
            raise OutputError(f"{path}: cannot write it: permission denied.")
        if path.is_file() and any(source and Path(source).exists() and path.samefile(source) for source in inputs):
            raise OutputError(f"{path}: this is an input, and would be overwritten. Choose another output name.")


@contextmanager
def replacing(path: PathLike) -> Iterator[Path]:
    """Yield a scratch path to write to; it takes the place of `path` only if the block succeeds."""
    check_output(path)
    with _as_output_error(path):
        if Path(path).exists() and not Path(path).is_file():
            yield Path(path)  # A device or a pipe must be written to, never replaced.
            return
        final = Path(path).resolve()
        scratch = final.with_name(f".rulegen-{secrets.token_hex(6)}{final.suffix}")
        try:
            scratch.touch(exist_ok=False)
            if final.exists():
                shutil.copymode(final, scratch)
            yield scratch
            scratch.replace(final)
        finally:
            scratch.unlink(missing_ok=True)


def write_file(path: PathLike, content: str | bytes) -> None:
    with replacing(path) as scratch:
        scratch.write_bytes(content.encode() if isinstance(content, str) else content)


@contextmanager
def _as_output_error(path: PathLike) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise OutputError(f"{path}: cannot write it: {error.strerror or error}.") from error


def unicode_encoding(opening: bytes) -> str:
    """Return the encoding that a file's first bytes declare. With no byte order mark, it is UTF-8."""
    if opening.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return "utf-16"
    return "utf-8-sig" if opening.startswith(codecs.BOM_UTF8) else "utf-8"
