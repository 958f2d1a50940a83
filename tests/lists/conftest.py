import pytest

from linkcheck.lists import Lists
from linkcheck.options import Options


@pytest.fixture
def read(tmp_path, monkeypatch):
    """The links of a file with these contents."""
    monkeypatch.chdir(tmp_path)

    def read(contents, name="list.csv", **options):
        (tmp_path / name).write_bytes(contents.encode() if isinstance(contents, str) else contents)
        return list(Lists(Options.build({"file": name, **options})))

    return read
