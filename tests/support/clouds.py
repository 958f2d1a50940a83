"""A GCS emulator and an S3-compatible server on loopback."""

import socket
import subprocess
import sys
import uuid
from contextlib import contextmanager, suppress

import pytest

from linkcheck.net.buckets import bucket_files
from tests.support.doors import free_port, wait_until

_SERVERS = {
    "gs": "-m gcp_storage_emulator start --host 127.0.0.1 --port {port} --in-memory",
    "s3": "-m moto.server --host 127.0.0.1 --port {port}",
}


def is_listening(port):
    with suppress(OSError), socket.create_connection(("127.0.0.1", port)):
        return True
    return False


def _environment(scheme, port, folder):
    """Without these the clients would look for credentials at the cloud's metadata address."""
    address = f"http://127.0.0.1:{port}"
    if scheme == "gs":
        return {"STORAGE_EMULATOR_HOST": address, "NO_GCE_CHECK": "true"}
    return {
        "AWS_ENDPOINT_URL": address,
        "AWS_ENDPOINT_URL_S3": address,
        "AWS_ACCESS_KEY_ID": "test",
        "AWS_SECRET_ACCESS_KEY": "test",
        "AWS_DEFAULT_REGION": "us-east-1",
        "AWS_EC2_METADATA_DISABLED": "true",
        "AWS_CONFIG_FILE": str(folder / "none"),
        "AWS_SHARED_CREDENTIALS_FILE": str(folder / "none"),
    }


class Bucket:
    """A new, empty bucket."""

    def __init__(self, scheme):
        self.name = f"test-{uuid.uuid4().hex[:12]}"
        self.address = f"{scheme}://{self.name}"
        self._files = bucket_files(self.address)
        self._files.mkdir(self.name)

    def put(self, name, data):
        self._files.pipe_file(f"{self.name}/{name}", data)

    def contents(self):
        return {path.partition("/")[2]: self._files.cat_file(path) for path in self._files.find(self.name)}


@contextmanager
def cloud(scheme, folder):
    """Yields a function that makes buckets. This process and its children reach no other cloud meanwhile."""
    port = free_port()
    with pytest.MonkeyPatch.context() as patch, open(folder / "log", "wb") as log:
        for name, value in _environment(scheme, port, folder).items():
            patch.setenv(name, value)
        command = [sys.executable, *_SERVERS[scheme].format(port=port).split()]
        server = subprocess.Popen(command, cwd=folder, stdout=log, stderr=log)
        try:
            wait_until(lambda: server.poll() is not None or is_listening(port))
            assert server.poll() is None, (folder / "log").read_text()
            type(bucket_files(f"{scheme}://")).clear_instance_cache()  # Of clients for an earlier server.
            yield lambda: Bucket(scheme)
        finally:
            server.kill()
            server.wait()
