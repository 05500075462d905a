"""Input and output files: a clear error for one that is absent, and output written whole or not at all."""

import codecs
import os
import re
import secrets
import shutil
import stat
import sys
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from rulegen.errors import OutputError, did_you_mean

PathLike = str | os.PathLike[str]
STDIN = "-"
_DESCRIPTOR = re.compile(r"/dev/(stdout|stderr|fd/)|/proc/\w+/fd/")


def explain_unreadable(path: PathLike, error: OSError) -> str:
    """Say why a file could not be opened, with the nearest name in its folder if it is absent."""
    path = Path(path)
    if not isinstance(error, FileNotFoundError):
        return f"{path}: cannot read it: {error.strerror or error}."
    return f"{path}: no such file.{did_you_mean(path.name, (other.name for other in path.parent.glob('*')))}"


def check_output(path: PathLike, inputs: Iterable[PathLike | None] = ()) -> None:
    """Refuse an output that cannot be written or is one of `inputs`, before any long work starts."""
    path = Path(path)
    with as_output_error(path):
        status, folder = _status(path), Path(os.path.realpath(path)).parent
        if path.is_dir():
            raise OutputError(f"{path}: cannot write it: it is a folder.")
        if not (status or folder.is_dir()):
            raise OutputError(f"{path}: cannot write it: there is no folder {path.parent}.")
        if not os.access(path if status else folder, os.W_OK):
            raise OutputError(f"{path}: cannot write it: permission denied.")
        if status and path.is_file() and any(_is_same(status, source) for source in inputs if source):
            raise OutputError(f"{path}: this is an input, and would be overwritten. Choose another output name.")


@contextmanager
def replacing(path: PathLike) -> Iterator[Path]:
    """Yield a scratch path to write to; it takes the place of `path` only if the block succeeds."""
    check_output(path)
    with as_output_error(path), ExitStack() as stack:
        final, status = Path(os.path.realpath(path)), _status(path)
        # A device, a pipe or a descriptor such as /dev/stdout is written to, never replaced: it may lead to a log.
        if status and (not stat.S_ISREG(status.st_mode) or _DESCRIPTOR.match(str(Path(path).absolute()))):
            scratch = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="rulegen-")), final.name)
            yield scratch
            with scratch.open("rb") as content, Path(path).open("ab") as output:
                shutil.copyfileobj(content, output)
            return
        scratch = final.with_name(f".rulegen-{secrets.token_hex(6)}{final.suffix}")
        stack.callback(scratch.unlink, missing_ok=True)
        scratch.touch(exist_ok=False)
        if status:
            scratch.chmod(stat.S_IMODE(status.st_mode))
        yield scratch
        if status and hasattr(os, "chown"):
            with suppress(PermissionError):
                os.chown(scratch, status.st_uid, status.st_gid)
        scratch.replace(final)


def write_file(path: PathLike, content: str | bytes) -> None:
    with replacing(path) as scratch:
        scratch.write_bytes(content.encode() if isinstance(content, str) else content)


def _status(path: PathLike) -> os.stat_result | None:
    with suppress(FileNotFoundError, NotADirectoryError):
        return Path(path).stat()
    return None


def _is_same(status: os.stat_result, source: PathLike) -> bool:
    with suppress(OSError, ValueError):
        return os.path.samestat(status, os.fstat(sys.stdin.fileno()) if str(source) == STDIN else Path(source).stat())
    return False


@contextmanager
def as_output_error(path: PathLike) -> Iterator[None]:
    try:
        yield
    except BrokenPipeError:
        raise
    except OSError as error:
        raise OutputError(f"{path}: cannot write it: {error.strerror or error}.") from error


def unicode_encoding(opening: bytes) -> str:
    """Return the encoding that a file's first bytes declare. With no byte order mark, it is UTF-8."""
    if opening.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return "utf-16"
    return "utf-8-sig" if opening.startswith(codecs.BOM_UTF8) else "utf-8"
