"""From a path, a pipe or an archive to a plain file on disk, which can be read as often as needed."""

import bz2
import codecs
import gzip
import lzma
import os
import re
import shutil
import sys
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import IO, Any

import pyarrow as pa

from rulegen.columns.words import quoted
from rulegen.errors import TableError, option
from rulegen.files import STDIN, PathLike, unicode_encoding
from rulegen.options import Reading
from rulegen.tables.limits import MAX_LINE_LENGTH, check_unpacked

_BLOCK = 1 << 20
_DECOMPRESSORS: dict[bytes, Callable[[Path], AbstractContextManager[Any]]] = {
    b"\x1f\x8b": gzip.open,
    b"\xfd7zXZ": lzma.open,
    b"\x28\xb5\x2f\xfd": lambda path: pa.input_stream(path, compression="zstd"),
    **{b"BZh%d1AY" % level: bz2.open for level in range(1, 10)},
}
_WORKBOOK_PARTS = {"[Content_Types].xml", "mimetype", "content.xml"}


@dataclass(frozen=True)
class PlainFile:
    """`path` is where the bytes are, `name` is what the user calls them, and `scratch` is a folder for copies."""

    path: Path
    name: Path
    scratch: Path

    def opening(self, size: int = 8) -> bytes:
        with self.path.open("rb") as file:
            return file.read(size)


def unpacked(path: PathLike, scratch: Path) -> PlainFile:
    """Return the file itself or, if it is a stream or is compressed, a plain copy in `scratch`."""
    name = Path(path)
    file = PlainFile(name if path != STDIN and name.is_file() else _spooled(path, scratch), name, scratch)
    opening = file.opening()
    try:
        if opening.startswith(b"PK\x03\x04"):
            return _from_zip(file)
        for signature, decompress in _DECOMPRESSORS.items():
            if opening.startswith(signature):
                with decompress(file.path) as stream:
                    is_named_so = name.suffix.lower() in (".gz", ".bz2", ".xz", ".zst")
                    return _copied(stream, file, name.with_suffix("") if is_named_so else name)
    except (EOFError, OSError, RuntimeError, lzma.LZMAError, zipfile.BadZipFile, zlib.error) as error:
        raise TableError(f"cannot unpack it; it may be damaged or cut short ({error}).") from error
    return file


def as_utf8(file: PlainFile, reading: Reading) -> Path:
    """Return a path to the file's text in UTF-8. No code page is guessed, since a wrong one changes letters unseen."""
    encoding = codecs.lookup(reading.encoding or unicode_encoding(file.opening())).name
    is_utf8 = encoding in ("utf-8", "utf-8-sig")
    copy = Path(os.devnull) if is_utf8 else file.scratch / f"utf-8-{file.path.name}"[:100]
    try:
        with file.path.open(encoding=encoding, newline="") as text, copy.open("wb") as output:
            if "\0" in text.readline(_BLOCK):
                raise UnicodeError
            text.seek(0)
            while block := text.read(_BLOCK):
                output.write(b"" if is_utf8 else block.encode())
    except UnicodeError:
        raise _not_text(file.path, encoding) from None
    return file.path if is_utf8 else copy


def _not_text(path: Path, encoding: str) -> TableError:
    number, line = 1, ""
    with suppress(UnicodeError), path.open(encoding=encoding, errors="replace") as marked:
        lines = enumerate(iter(partial(marked.readline, _BLOCK), ""), 1)
        number, line = next((each for each in lines if re.search("[\0\ufffd]", each[1])), (1, ""))
    shown = quoted(line[max(line.find("\ufffd") - 40, 0) :].rstrip())
    return TableError(
        f"line {number} is not text in {encoding.removesuffix('-sig').upper()}: {shown}. Save the file as UTF-8, "
        f"or name its encoding, such as {option.encoding('cp1252')} for Windows in Western Europe and the Americas."
    )


def lines_of(path: Path) -> Iterator[str]:
    """Yield the lines of a UTF-8 file, each with whichever line end it has."""
    with path.open(encoding="utf-8-sig", newline="") as file:
        for number, line in enumerate(iter(lambda: file.readline(MAX_LINE_LENGTH + 1), ""), 1):
            if len(line) > MAX_LINE_LENGTH:
                raise TableError(f"line {number} is longer than the limit of {MAX_LINE_LENGTH:,} characters.")
            yield line


def _spooled(path: PathLike, scratch: Path) -> Path:
    copy = scratch / "stream"
    with copy.open("wb") as output:
        if path == STDIN:
            shutil.copyfileobj(sys.stdin.buffer, output)
        else:
            with Path(path).open("rb") as stream:
                shutil.copyfileobj(stream, output)
    return copy


def _from_zip(file: PlainFile) -> PlainFile:
    with zipfile.ZipFile(file.path) as archive:
        check_unpacked(sum(member.file_size for member in archive.infolist()), file.path.stat().st_size)
        if _WORKBOOK_PARTS & set(archive.namelist()):
            return file
        members = [name for name in archive.namelist() if not name.endswith("/") and not name.startswith("__MACOSX/")]
        if len(members) != 1:
            raise TableError(f"the archive holds {len(members)} files. Unpack it, and name the one to read.")
        with archive.open(members[0]) as stream:
            return _copied(stream, file, file.name.parent / Path(members[0]).name)


def _copied(stream: IO[bytes], packed: PlainFile, name: Path) -> PlainFile:
    copy, packed_bytes = packed.scratch / "unpacked", packed.path.stat().st_size
    with copy.open("wb") as output:
        while block := stream.read(_BLOCK):
            check_unpacked(output.tell() + len(block), packed_bytes)
            output.write(block)
    return PlainFile(copy, name, packed.scratch)
