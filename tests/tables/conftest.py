import pytest

import rulegen


@pytest.fixture
def saved(tmp_path):
    """Save text as UTF-8, or bytes as they are, and return the path."""

    def save(content, name="table.csv"):
        path = tmp_path / name
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return save


@pytest.fixture
def read(saved):
    """Read content as a file, and return its columns as lists with None for missing."""

    def read_content(content, name="table.csv", **options):
        frame = rulegen.read_table(saved(content, name), **options)
        return frame.astype(object).where(frame.notna(), None).to_dict("list")

    return read_content


@pytest.fixture
def small_blocks(monkeypatch):
    """Make a file of a few dozen rows span many batches."""
    monkeypatch.setattr("rulegen.tables.formats.delimited._BLOCK_BYTES", 64)
    monkeypatch.setattr("rulegen.tables.formats.delimited._BLOCK_BYTES_A_COLUMN", 1)
    monkeypatch.setattr("rulegen.tables.formats.delimited._HEAD_BYTES", 16)
