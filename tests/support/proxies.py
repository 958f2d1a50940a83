"""squid and tinyproxy on loopback. Each refuses the host 127.0.0.3."""

import socket
import subprocess
import tempfile
from contextlib import contextmanager
from pathlib import Path

from tests.support.doors import free_port, system_program, wait_until

BANNED = "127.0.0.3"
SQUID = """
http_port 127.0.0.1:{port}
acl banned dst {banned}
http_access deny banned
http_access allow all
cache deny all
visible_hostname proxy.localhost
dns_nameservers 127.0.0.1
pinger_enable off
pid_filename none
access_log none
cache_log /dev/null
netdb_filename none
max_filedescriptors 1024
"""
TINYPROXY = """
Port {port}
Listen 127.0.0.1
Filter "{folder}/banned"
LogLevel Critical
"""


@contextmanager
def forward_proxy(name):
    """Yields its address."""
    program, port = system_program(name), free_port()
    template, flags = (SQUID, ["-N", "-f"]) if name == "squid" else (TINYPROXY, ["-d", "-c"])
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        folder.chmod(0o755)  # squid does not stay root.
        (folder / "banned").write_text(BANNED + "\n")
        (folder / "proxy.conf").write_text(template.format(port=port, folder=folder, banned=BANNED))
        process = subprocess.Popen([program, *flags, folder / "proxy.conf"])
        try:
            wait_until(lambda: process.poll() is not None or _listens(port))
            assert process.poll() is None
            yield f"http://127.0.0.1:{port}"
        finally:
            process.kill()
            process.wait()


def _listens(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0
