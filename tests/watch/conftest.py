import pytest

from tests.support.watching import Watching
from tests.support.web import Web


@pytest.fixture(scope="module")
def sites(authority):
    """Servers that last as long as the module's service."""
    web = Web(authority)
    yield web
    web.close()


@pytest.fixture
def watching(tmp_path, web):
    """A service of the test's own, not yet started."""
    with Watching(tmp_path, web) as watching:
        yield watching
