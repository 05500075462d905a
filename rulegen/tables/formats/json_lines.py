"""JSON Lines, or one JSON array of objects. A key that a record lacks is a missing value."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from rulegen.errors import TableError
from rulegen.options import Reading
from rulegen.tables.limits import check_density, check_width
from rulegen.tables.source import Header, Source, source_of
from rulegen.tables.unpacking import PlainFile, as_utf8, lines_of


def read(file: PlainFile, reading: Reading) -> Source:
    path = as_utf8(file, reading)
    with path.open(encoding="utf-8-sig") as text:
        is_array = text.read(100).lstrip().startswith("[")
    unit = "record" if is_array else "line"
    found = enumerate(_parse(path.read_text("utf-8-sig"), 1), 1) if is_array else _by_line(path, reading)
    records = {number: record for number, record in found if number not in reading.skipped_rows}
    for number, record in records.items():
        if not isinstance(record, dict):
            raise TableError(f'{unit} {number} is not a JSON object, such as {{"name": "value"}}.')
    keys = list(dict.fromkeys(key for record in records.values() for key in record))
    check_width(len(keys))
    check_density(len(records), len(keys), path.stat().st_size)
    columns = [[_cell(record.get(key)) for record in records.values()] for key in keys]
    return source_of(Header(0, keys), columns, list(records), unit)


def _by_line(path: Path, reading: Reading) -> Iterator[tuple[int, Any]]:
    for number, line in enumerate(lines_of(path), 1):
        if line.strip() and number not in reading.skipped_rows:
            yield number, _parse(line.rstrip(), number)


def _parse(text: str, first_line: int) -> Any:
    try:
        return json.loads(text)
    except json.JSONDecodeError as error:
        raise TableError(
            f"line {first_line + error.lineno - 1}, character {error.colno}: this is not valid JSON ({error.msg}). "
            "The file must hold one object a line, or one array of objects."
        ) from error
    except (RecursionError, ValueError) as error:
        raise TableError(f"line {first_line}: a value is too long or too deeply nested.") from error


def _cell(value: object) -> object:
    return json.dumps(value, ensure_ascii=False) if isinstance(value, dict | list) else value
