import re
import shlex

import pytest

from arena.errors import BadInput
from arena.portability import quote
from arena.tables import read_table


@pytest.fixture
def read(tmp_path):
    """Save text or bytes as a file, and read that."""

    def read(content, **options):
        path = tmp_path / "table.csv"
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return read_table(path, **options)

    return read


@pytest.fixture
def follow(read):
    """Have a table refused, and read it again with the option that the message itself offers."""

    def follow(content, advice, **options):
        flag, value = shlex.split(advice)
        offer = re.escape(f"{flag} {quote(value)}")
        with pytest.raises(BadInput, match=offer + r"( |$)") as refusal:
            read(content, **options)
        name = flag.removeprefix("--").replace("-", "_")
        assert f"({name}=... in Python)" in str(refusal.value)
        return read(content, **options | {name: value})

    return follow
