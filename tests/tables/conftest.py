import pytest

from arena.tables import read_table


@pytest.fixture
def read(tmp_path):
    """Save text or bytes as a file, and read that."""

    def read(content, **options):
        path = tmp_path / "table.csv"
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return read_table(path, **options)

    return read
