"""Running the product's commands as a user does."""

import asyncio
import json
import secrets
import shutil
import socket
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]


class Program:
    """An installed command, run in `folder`. Its crawls get the Scrapy `settings`."""

    def __init__(self, name, folder, settings=()):
        self._settings = [word for setting in settings for word in ("-s", setting)]
        self.path, self.folder = str(Path(sys.executable).with_name(name)), folder
        self.started = []

    def __call__(self, *arguments, stdin="", timeout=180, **popen):
        popen.setdefault("cwd", self.folder)
        command = self._command(arguments)
        return subprocess.run(command, input=stdin, capture_output=True, text=True, timeout=timeout, **popen)

    def start(self, *arguments, **popen):
        """In the background. Whatever still runs at the end of the test is killed."""
        popen = {"cwd": self.folder, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True, **popen}
        self.started.append(subprocess.Popen(self._command(arguments), **popen))
        return self.started[-1]

    def _command(self, arguments):
        crawls = arguments and arguments[0] in ("check", "crawl", "runspider")
        return [self.path, *map(str, arguments[:1]), *(self._settings if crawls else ()), *map(str, arguments[1:])]

    def kill_started(self):
        for process in self.started:
            process.kill()
            process.wait()


def json_lines(text):
    return [json.loads(line) for line in text.split("\n") if line]


def wait_until(condition, timeout=90):
    """The condition's first true value. The time-out only ends a test that has failed."""
    deadline = time.monotonic() + timeout
    while not (value := condition()):
        assert time.monotonic() < deadline, "the condition never came true"
        time.sleep(0.05)
    return value


def run_async(coroutine):
    """On a thread of its own: once a pytest-twisted test has run, the main thread's loop counts as running."""
    with ThreadPoolExecutor(1) as thread:
        return thread.submit(asyncio.run, coroutine).result()


def free_port():
    """For a program that takes seconds to start: one below those that the system hands out to other tests meanwhile."""
    while True:
        with suppress(OSError), socket.create_server(("127.0.0.1", 12_000 + secrets.randbelow(20_000))) as listener:
            return listener.getsockname()[1]


def system_program(*names):
    """Its path; skips the test if it is not installed."""
    for name in names:
        if path := shutil.which(name) or shutil.which(name, path="/usr/sbin"):
            return path
    pytest.skip(f"{names[0]} is not installed")
