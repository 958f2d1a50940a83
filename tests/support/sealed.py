"""Runs a function in a network of its own, which has nothing but loopback and so can be broken at will."""

import json
import socket
import struct
import subprocess
import sys
import threading
from pathlib import Path

import pytest

from tests.support.doors import ROOT, system_program

_NAMESPACES = ["--map-root-user", "--net", "--mount", "--pid", "--fork", "--kill-child"]


def run_sealed(function, folder):
    """What `function(folder)` returns, by way of JSON. Inside, DNS is at 127.0.0.1, where nothing listens yet."""
    unshare = [system_program("unshare"), *_NAMESPACES]
    ip = system_program("ip")
    if subprocess.run([*unshare, "true"], capture_output=True).returncode:
        pytest.skip("this system does not allow network namespaces")
    (folder / "resolv.conf").write_text("nameserver 127.0.0.1\n")
    (folder / "nsswitch.conf").write_text("hosts: files dns\n")
    script = (
        f"{ip} link set lo up && mount --bind resolv.conf /etc/resolv.conf"
        ' && mount --bind nsswitch.conf /etc/nsswitch.conf && exec "$@"'
    )
    call = (
        f"import json, pathlib, runpy, sys; sys.path.insert(0, {str(ROOT)!r});"
        f"function = runpy.run_path({function.__code__.co_filename!r})[{function.__name__!r}];"
        "print(json.dumps(function(pathlib.Path.cwd())))"
    )
    command = [*unshare, "sh", "-c", script, "sh", sys.executable, "-c", call]
    ran = subprocess.run(command, cwd=folder, capture_output=True, text=True, timeout=300)
    assert ran.returncode == 0, ran.stderr
    return json.loads(ran.stdout)


def ip(*arguments):
    assert Path("nsswitch.conf").exists(), "only inside run_sealed"
    subprocess.run([system_program("ip"), *arguments], check=True)


def serve_dns(address_of):
    """`address_of(name)` is an IPv4 address, or None for "no such name". The root is called by an empty name."""
    server = socket.socket(type=socket.SOCK_DGRAM)
    server.bind(("127.0.0.1", 53))

    def serve():
        while True:
            query, asker = server.recvfrom(512)
            labels, at = [], 12
            while query[at]:
                labels.append(query[at + 1 : at + 1 + query[at]].decode())
                at += query[at] + 1
            address, record = address_of(".".join(labels)), b""
            if address and query[at + 2] == 1:
                record = struct.pack(">HHHIH", 0xC00C, 1, 1, 0, 4) + socket.inet_aton(address)
            elif address and query[at + 2] == 2:
                record = struct.pack(">HHHIH", 0xC00C, 2, 1, 0, 4) + b"\2ns\0"
            header = query[:2] + struct.pack(">5H", 0x8180 if address else 0x8183, 1, bool(record), 0, 0)
            server.sendto(header + query[12 : at + 5] + record, asker)

    threading.Thread(target=serve, daemon=True).start()
