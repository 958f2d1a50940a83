"""A generated site of 100,000 pages with 100 links each, beside one of a tenth the size. nginx serves both."""

import random
import re
import shutil
import socket
import subprocess
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from benchmarks.measure import LINKCHECK, print_table, timed

MENU_LINKS, CHILDREN, FURTHER_LINKS = 20, 10, 70
BROKEN_EVERY = 100  # Pages. Each such page has one missing page and one missing anchor among its further links.
CONFIG = """
daemon off; master_process off; pid nginx.pid; error_log /dev/null; events {}
http {
  client_body_temp_path .; proxy_temp_path .; fastcgi_temp_path .; uwsgi_temp_path .; scgi_temp_path .;
  access_log off; keepalive_requests 1000000; default_type text/html;
  server { listen 127.0.0.1:%d; root site; }
}
"""


def path_of(number: int) -> str:
    return f"/part{number // 1000}/page{number}.html" if number else "/index.html"


def write_site(folder: Path, pages: int) -> None:
    """Each page has the menu, its children in a tree, and links to random pages, a fifth of them with an anchor."""
    rng = random.Random(1)
    for number in range(pages):
        numbers = [*range(MENU_LINKS), *((number * CHILDREN + n + 1) % pages for n in range(CHILDREN))]
        links = list(map(path_of, numbers))
        links += [path_of(rng.randrange(pages)) + "#details" * (not n % 5) for n in range(FURTHER_LINKS)]
        if not number % BROKEN_EVERY:
            links[-2:] = f"/gone{number}.html", f"{path_of(rng.randrange(pages))}#gone"
        items = "".join(f'<li><a href="{link}">Another page of the site</a>\n' for link in links)
        file = folder / path_of(number).lstrip("/")
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(
            f"<!doctype html><title>Page {number}</title><h1 id=details>Page {number}</h1>\n<ul>{items}</ul>"
        )


@contextmanager
def serve(folder: Path) -> Iterator[str]:
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    (folder / "nginx.conf").write_text(CONFIG % port)
    nginx = shutil.which("nginx") or "/usr/sbin/nginx"
    with subprocess.Popen([nginx, "-p", folder, "-e", "/dev/null", "-c", "nginx.conf"]) as server:
        try:
            while not (folder / "nginx.pid").exists() and server.poll() is None:
                time.sleep(0.01)
            yield f"http://127.0.0.1:{port}/"
        finally:
            server.terminate()


def measure(pages: int) -> tuple[object, ...]:
    with tempfile.TemporaryDirectory(prefix="linkcheck-bench-") as name:
        write_site((folder := Path(name)) / "site", pages)
        with serve(folder) as start:
            used = timed([LINKCHECK, "site", start], folder)
        broken = int(re.findall(r"([\d,]+) broken\.", (folder / "log").read_text())[-1].replace(",", ""))
        store_mb = (folder / "linkcheck.db").stat().st_size // 10**6
    missed = 2 * len(range(0, pages, BROKEN_EVERY)) - broken
    return pages, used.seconds, used.cpu_seconds, round(pages / used.seconds), used.peak_mb, store_mb, missed


def run(scale: float) -> None:
    headings = ["Pages", "Seconds", "CPU seconds", "Pages/s", "Peak MB", "Store MB", "Broken links missed"]
    print_table(headings, (measure(int(pages * scale)) for pages in (10_000, 100_000)))
