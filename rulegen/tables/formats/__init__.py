"""A module a format, each with a `read` that returns a Source. Only the one that a file needs is imported."""

import errno
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from importlib import import_module
from pathlib import Path

import pyarrow as pa

from rulegen.columns.names import Names
from rulegen.errors import OutputError, TableError
from rulegen.files import STDIN, PathLike, explain_unreadable
from rulegen.options import Reading
from rulegen.tables.limits import check_width
from rulegen.tables.source import Source
from rulegen.tables.unpacking import PlainFile, unpacked

_MODULES = {"csv": "delimited", "xlsx": "workbook", "jsonl": "json_lines"}
_BY_SIGNATURE = {b"PAR1": "parquet", b"PK\x03\x04": "xlsx", b"\xd0\xcf\x11\xe0": "xlsx"}
_BY_SUFFIX = {".jsonl": "jsonl", ".ndjson": "jsonl", ".json": "jsonl", ".arff": "arff", ".parquet": "parquet"}
_C45_SUFFIXES = (".names", ".data", ".test", ".cases")


@contextmanager
def opened(path: PathLike, reading: Reading) -> Iterator[Source]:
    """Open a table of any format. Copies that had to be unpacked or recoded last as long as the block."""
    with ExitStack() as stack:
        with reported(path):
            file = unpacked(path, Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="rulegen-"))))
            name = reading.format or _format_of(file)
            source = import_module(f"{__name__}.{_MODULES.get(name, name)}").read(file, reading)
            check_width(len(source.names))
            Names(source.names).require_distinct()
        yield source


@contextmanager
def reported(path: PathLike) -> Iterator[None]:
    """Report whatever goes wrong with a table inside the block as one TableError, under the table's name."""
    shown = "standard input" if path == STDIN else str(path)
    try:
        yield
    except TableError as error:
        raise TableError(f"{shown}: {error}") from None
    except pa.ArrowException as error:
        raise TableError(f"{shown}: cannot read it: {error}") from error
    except OSError as error:
        if error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
            raise OutputError(
                f"{tempfile.gettempdir()}: cannot keep a copy of {shown} there: {error.strerror}."
            ) from error
        raise TableError(explain_unreadable(error.filename or shown, error)) from error


def _format_of(file: PlainFile) -> str:
    """The content decides before the name, since many programs save text as .xls."""
    suffix = file.name.suffix.lower()
    if suffix in _C45_SUFFIXES and file.name.with_suffix(".NAMES" if file.name.suffix.isupper() else ".names").exists():
        return "c45"
    by_text = "jsonl" if file.opening(2) == b'{"' else "csv"
    return _BY_SIGNATURE.get(file.opening(4)) or _BY_SUFFIX.get(suffix, by_text)


def companions(path: Path) -> list[Path]:
    """Return the other files that are read along with this one."""
    if path.suffix.lower() not in _C45_SUFFIXES:
        return []
    others = (path.with_suffix(suffix.upper() if path.suffix.isupper() else suffix) for suffix in (".names", ".data"))
    return [other for other in others if other.exists()]
