import compileall
import os
import zlib

import pytest
import trustme

import linkcheck
from tests.support.doors import ROOT, Program, system_program
from tests.support.web import Web


def pytest_configure(config):
    """Hundreds of tests start the command, which would compile itself each time where Python may not write bytecode."""
    if not hasattr(config, "workerinput"):
        compileall.compile_dir(ROOT / "linkcheck", quiet=1)


# They take a minute or so each, and must not start last.
LONGEST_TESTS = ("test_schemathesis", "test_a_day_at_the_pages", "test_a_deployed_egg")
# Each starts servers that outlast a test, which every worker would otherwise do for itself.
SHARED_FIXTURES = {"service", "sites", "cluster", "gs", "s3", "new_place", "proxy"}


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(config, items):
    """For xdist, mix the folders: the tests of some mostly wait, and those of others keep every core busy."""
    if not getattr(config.option, "loadgroup", False):
        return
    shared, long, others = [], [], []
    for item in items:
        if item.name.startswith(LONGEST_TESTS):
            long.append(item)
        elif SHARED_FIXTURES.intersection(item.fixturenames):
            item.add_marker(pytest.mark.xdist_group(f"{item.path.parent.name}.{item.path.stem}"))
            shared.append(item)
        else:
            others.append(item)
    items[:] = [*long, *shared, *sorted(others, key=lambda item: zlib.crc32(item.nodeid.encode()))]


def pytest_sessionfinish(session):
    """CI installs every system program, so there a skip is a failure."""
    reporter = session.config.pluginmanager.get_plugin("terminalreporter")
    if os.environ.get("LINKCHECK_TESTS_NO_SKIPS") and reporter and reporter.stats.get("skipped"):
        session.exitstatus = pytest.ExitCode.TESTS_FAILED


@pytest.fixture(scope="session", autouse=True)
def authority(tmp_path_factory):
    """The only certificate authority that the tests trust. No proxy is used either."""
    authority = trustme.CA()
    path = tmp_path_factory.mktemp("authority") / "ca.pem"
    authority.cert_pem.write_to_path(path)
    with pytest.MonkeyPatch.context() as patch:
        for name in [name for name in os.environ if name.lower().endswith("_proxy")]:
            patch.delenv(name)
        patch.setenv("SSL_CERT_FILE", str(path))
        yield authority


@pytest.fixture
def web(authority):
    web = Web(authority)
    yield web
    web.close()


CRAWLING_TESTS = ("spiders", "middlewares", "pipelines", "extensions", "cli")
# Files and tests in those folders that start no crawl, or none that takes settings.
SAME_ON_BOTH_PATHS = ("test_help", "test_demo", "test_the_demo", "test_a_wrong_")


def pytest_generate_tests(metafunc):
    """Tests of crawling run through our fast path, and through Scrapy's ordinary one."""
    test = metafunc.definition
    is_the_same = any(name.startswith(SAME_ON_BOTH_PATHS) for name in (test.path.stem, test.name))
    if "path_settings" in metafunc.fixturenames and test.path.parent.name in CRAWLING_TESTS and not is_the_same:
        metafunc.parametrize("path_settings", [(), ("LINKCHECK_FAST_PATH=0",)], ids=["fast", "ordinary"])


@pytest.fixture
def path_settings():
    return ()


@pytest.fixture
def check(path_settings):
    """`linkcheck.check`, with links as arguments. It is the quickest door, since its child process is reused."""

    def check(*links, **options):
        os.environ.pop("PYTEST_CURRENT_TEST", None)  # A change of environment would start a new child.
        if path_settings:
            given = options.get("set", ())
            options["set"] = [*([given] if isinstance(given, str) else given), *path_settings]
        return linkcheck.check(links, **options)

    return check


@pytest.fixture
def program(tmp_path, path_settings):
    """Makes a runner for any installed command."""
    made = []

    def program(name):
        made.append(Program(name, tmp_path, path_settings))
        return made[-1]

    yield program
    for each in made:
        each.kill_started()


@pytest.fixture
def cli(program):
    return program("linkcheck")


@pytest.fixture
def scrapy(program, monkeypatch):
    monkeypatch.setenv("SCRAPY_SETTINGS_MODULE", "linkcheck.settings")
    return program("scrapy")


@pytest.fixture
def chromium():
    return system_program("chromium", "chromium-browser", "google-chrome")
