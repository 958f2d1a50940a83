import pytest

from tests.support.clouds import cloud


class Folder:
    """A folder with the methods of a Bucket."""

    def __init__(self, path):
        self.path, self.address = path, str(path)
        path.mkdir()

    def put(self, name, data):
        (self.path / name).parent.mkdir(parents=True, exist_ok=True)
        (self.path / name).write_bytes(data)

    def contents(self):
        return {str(path.relative_to(self.path)): path.read_bytes() for path in self.path.rglob("*") if path.is_file()}


@pytest.fixture(scope="module")
def gs(tmp_path_factory):
    with cloud("gs", tmp_path_factory.mktemp("gs")) as new_bucket:
        yield new_bucket


@pytest.fixture(scope="module")
def s3(tmp_path_factory):
    with cloud("s3", tmp_path_factory.mktemp("s3")) as new_bucket:
        yield new_bucket


@pytest.fixture
def folder(tmp_path):
    names = iter("abcdefgh")
    return lambda: Folder(tmp_path / next(names))


@pytest.fixture(params=["folder", "gs", "s3"])
def new_place(request):
    return request.getfixturevalue(request.param)
