"""`GetURIList`, under the Functions Framework, from the main.py that the docs show."""

import os
import re
import signal
import subprocess

import httpx
import pytest

from linkcheck.archive.function import GetURIList
from linkcheck.errors import OptionError
from tests.support.clouds import is_listening
from tests.support.doors import ROOT, free_port, wait_until
from tests.support.warcs import name_of, read_warc
from tests.support.web import reply

DOCS = (ROOT / "docs/archives.md").read_text()


@pytest.fixture
def deploy(program, tmp_path):
    """Starts the function, and returns a function that sends it an object's event and returns the status."""
    (tmp_path / "main.py").write_text(re.search(r"```python\n(# main.py.*?)```", DOCS, re.DOTALL)[1])
    (tmp_path / "linkcheck.toml").write_text("allow_private = true")
    framework, port = program("functions-framework"), free_port()

    def deploy(signature, **variables):
        flags = ("--target", "GetURIList", "--signature-type", signature, "--host", "127.0.0.1", "--port", port)
        quiet = {"stdout": subprocess.DEVNULL, "stderr": None}
        process = framework.start(*flags, env=os.environ | variables, start_new_session=True, **quiet)
        wait_until(lambda: process.poll() is not None or is_listening(port))
        return lambda bucket, name: send(signature, {"bucket": bucket.name, "name": name}).status_code

    def send(signature, data):
        if signature == "event":
            body = {"context": {"eventId": "1", "eventType": "google.storage.object.finalize"}, "data": data}
            return httpx.post(f"http://127.0.0.1:{port}/", json=body, timeout=120)
        event = {"specversion": "1.0", "id": "1", "source": "test", "type": "google.cloud.storage.object.v1.finalized"}
        headers = {f"ce-{name}": value for name, value in event.items()}
        return httpx.post(f"http://127.0.0.1:{port}/", json=data, headers=headers, timeout=120)

    yield deploy
    for process in framework.started:
        os.killpg(process.pid, signal.SIGKILL)  # With its worker.


def objects(bucket):
    return {name: read_warc(data)[0].payload for name, data in bucket.contents().items() if name.endswith(".warc.gz")}


def test_one_process_takes_list_after_list(web, gs, deploy):
    lists, pages = gs(), gs()
    site = web.site(lambda seen: [0.05, reply(200, seen.target, {"Connection": "close"}, "text/plain")])
    send = deploy("event", GUL_OUTPUT_BUCKET=pages.name, GUL_CONCURRENCY="1", GUL_NAME_FORMAT="md5")
    folders = {"": ["/1", "/2", "/3"], "a/b/": ["/4"], "c/": ["/5"]}
    for folder, targets in folders.items():
        lists.put(f"{folder}list.txt", "\n".join(map(site.url, targets)).encode())
        assert send(lists, f"{folder}list.txt") == 200
    lists.put("footxt", site.url().encode())
    assert [send(lists, "footxt"), send(lists, "list.txt")] == [200, 200]  # No list, and an event sent twice.
    assert objects(pages) == {
        folder + name_of(site.url(target)): target.encode() for folder, targets in folders.items() for target in targets
    }
    assert (list(lists.contents()), len(pages.contents()), site.most_at_once) == (["footxt"], 5 + 3, 1)


def test_a_cloud_event_and_the_other_variables(web, gs, deploy):
    lists, pages, sites = gs(), gs(), [web.site({"/": reply(200, "x", content_type="text/plain")}) for _ in range(3)]
    send = deploy("cloudevent", GUL_OUTPUT_BUCKET=pages.name, GUL_NAME_FORMAT="hostname", GUL_SLEEP_SECONDS="0.9")
    lists.put("list.txt", "\n".join(site.url() for site in sites).encode())
    assert (send(lists, "list.txt"), lists.contents()) == (200, {})
    assert objects(pages) == {f"{site.host}.warc.gz": b"x" for site in sites}
    times = [site.requests[0].at for site in sites]
    assert max(times) - min(times) > 0.9


def test_a_failed_upload_fails_the_call_and_leaves_the_list(gs, deploy):
    lists = gs()
    send = deploy("event", GUL_OUTPUT_BUCKET="no-such-bucket")
    lists.put("list.txt", b"http://gone.invalid/")
    assert (send(lists, "list.txt"), list(lists.contents())) == (500, ["list.txt"])


@pytest.mark.parametrize(
    ("name", "value"),
    [("GUL_OUTPUT_BUCKET", ""), ("GUL_CONCURRENCY", "0"), ("GUL_CONCURRENCY", "1.5"), ("GUL_SLEEP_SECONDS", "nan")],
)
def test_a_wrong_variable_is_named(gs, monkeypatch, name, value):
    monkeypatch.setenv("GUL_OUTPUT_BUCKET", "pages")
    monkeypatch.setenv(name, value)
    with pytest.raises(OptionError, match=name):
        GetURIList({"bucket": "lists", "name": "list.txt"}, None)
