"""A real `linkcheck serve`, as its operator and its clients see it."""

import re
import subprocess
from contextlib import suppress

import httpx
import psutil

from linkcheck.store.database import Store
from linkcheck.store.keys import create_key
from tests.support.doors import Program, wait_until

# The service speaks plain HTTP, and loading the authorities would cost more than each request.
_CLIENT = {"timeout": 120, "trust_env": False, "verify": False}


class Service:
    """`with Service(folder, "--allow-private") as service`. Its store and its log are in `folder`."""

    def __init__(self, folder, *flags, env=None):
        self.folder, self.flags, self.env = folder, flags, env
        self.db = folder / "linkcheck.db"
        self.port = 0
        self._program = Program("linkcheck", folder)
        self._clients = []

    def __enter__(self):
        try:
            return self.start()
        except BaseException:
            self._program.kill_started()
            raise

    def __exit__(self, *_):
        for client in self._clients:
            client.close()
        self.kill()

    @property
    def url(self):
        return f"http://127.0.0.1:{self.port}"

    @property
    def log(self):
        """What the latest start has printed."""
        return (self.folder / "service.log").read_text()

    @property
    def crawls(self):
        return psutil.Process(self.process.pid).children()

    def start(self):
        """After `kill`, on the same port and store, with the present `flags`."""
        with open(self.folder / "service.log", "w") as log:
            arguments = ("serve", "--port", self.port, *self.flags)
            self.process = self._program.start(*arguments, stdout=log, stderr=subprocess.STDOUT, env=self.env)
        wait_until(self._is_up)
        return self

    def kill(self):
        """kill -9 of both processes."""
        crawls = self.crawls if self.process.poll() is None else []
        self._program.kill_started()
        for crawl in crawls:
            with suppress(psutil.NoSuchProcess):
                crawl.kill()

    def key(self, app, **arguments):
        with Store(self.db) as store:
            return create_key(store, app, **arguments)

    def client(self, app=None):
        """With a new key of this application, or with none."""
        headers = {"Authorization": f"Bearer {self.key(app)}"} if app else {}
        self._clients.append(httpx.Client(base_url=self.url, headers=headers, **_CLIENT))
        return self._clients[-1]

    def sign_in(self, page, app):
        """For a page of `in_browser`."""
        page.goto(self.url + "/signin")
        page.get_by_label("Key").fill(self.key(app))
        page.get_by_role("button", name="Sign in").click()
        page.wait_for_url(self.url + "/")

    def _is_up(self):
        assert self.process.poll() is None, self.log
        if found := re.search(r"Serving on http://127.0.0.1:(\d+)\n", self.log):
            self.port = int(found[1])
            return httpx.get(self.url + "/healthz", **_CLIENT).status_code == 200
        return False
