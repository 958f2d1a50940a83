import itertools

import pytest

from tests.service.clients import Batches
from tests.support.service import Service

_names = (f"app{n}" for n in itertools.count(1))


@pytest.fixture(scope="session")
def service(tmp_path_factory):
    """Shared. Each test is an application of its own."""
    with Service(tmp_path_factory.mktemp("service"), "--allow-private", "--retries", 0, "--timeout", 100) as service:
        yield service
        assert "Traceback" not in service.log


@pytest.fixture
def app():
    return next(_names)


@pytest.fixture
def api(service, app):
    return service.client(app)


@pytest.fixture
def batches(api):
    return Batches(api)
