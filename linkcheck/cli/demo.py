"""`linkcheck demo`: a sample list, folder and site, each checked by the command that a user would type."""

import os
import socket
import subprocess
import sys
import tempfile
import threading
from collections.abc import Sequence
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any

import click

from linkcheck.cli.flags import output_flag
from linkcheck.errors import Exit

# Path: status, page, headers.
PAGES: dict[str, tuple[int, str, dict[str, str]]] = {
    "/": (200, '<h1>The corner shop</h1>\n<a href="/tea">Tea</a>\n<a href="/old-tea#black">Black tea</a>', {}),
    "/tea": (200, '<h1 id="green">Green tea</h1>\n<img src="/teapot.jpg">\n<a href="/">The shop</a>', {}),
    "/coffee": (200, "<title>Coffee</title><h1>Dark roast</h1><p>Sorry, <b>out of</b> stock.", {}),
    "/recipes/scones": (200, "<title>Page not found</title><h1>Page not found</h1>", {}),
    "/offers": (503, "<title>Just a moment...</title>", {"cf-mitigated": "challenge"}),
    "/old-tea": (301, "", {"Location": "/tea"}),
}
DOCUMENTS = {
    "index.md": "# Handbook\n\nLearn to [brew](tea.md#brewing) and to [serve](tea.md#servng).\n",
    "tea.md": "# Brewing\n\nThree minutes.\n\n# Serving\n\nBack to the [handbook](Index.md).\n",
}


class _Shop(BaseHTTPRequestHandler):
    def do_GET(self) -> None:
        path = "/recipes/scones" if self.path.startswith("/recipes/") else self.path
        status, page, headers = PAGES.get(path, (404, "<h1>Not found</h1>", {}))
        self.send_response(status)
        for name, value in {"Content-Type": "text/html", "Content-Length": str(len(page)), **headers}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(page.encode())

    def log_message(self, *_: Any) -> None:
        pass


@click.command("demo")
@output_flag
def command(outputs: tuple[str, ...]) -> int:
    """Check a sample list, folder and site on this machine. It needs no network and keeps nothing.

    --output gets the results of the list.
    """
    with (
        ThreadingHTTPServer(("127.0.0.1", 0), _Shop) as shop,
        socket.socket() as shut,
        # Windows will not remove a folder that a worker, on its way out, is still in.
        tempfile.TemporaryDirectory(prefix="linkcheck-", ignore_cleanup_errors=True) as folder,
    ):
        threading.Thread(target=shop.serve_forever, args=[0.05], daemon=True).start()
        try:
            shut.bind(("127.0.0.1", 0))  # It never listens, so it refuses.
            site = f"http://127.0.0.1:{shop.server_port}"
            _write_samples(Path(folder), site, f"http://127.0.0.1:{shut.getsockname()[1]}/")
            return _show_checks(folder, site, outputs)
        finally:
            shop.shutdown()


def _write_samples(folder: Path, site: str, refusing: str) -> None:
    links = [*(site + path for path in (*PAGES, "/tea).")), refusing, "see the price list", "mailto:shop@example.com"]
    (folder / "urls.txt").write_text("\n".join(links), "utf-8")
    (folder / "docs").mkdir()
    for name, text in DOCUMENTS.items():
        (folder / "docs" / name).write_text(text, "utf-8")


def _show_checks(folder: str, site: str, outputs: Sequence[str]) -> int:
    streams = [output for output in outputs if output.partition(":")[0] == "-"]
    # The checks run in the samples' folder, and the user's files belong in the working one.
    asked = [f"--output={output if output in streams else os.path.abspath(output)}" for output in outputs]
    checks: tuple[tuple[str, list[str], list[str]], ...] = (
        ("A list", ["check", "urls.txt", "--failure-text", "out of stock", "--retries", "0"], asked),
        ("A folder of documents", ["check", "docs"], []),
        ("A site", ["site", f"{site}/"], []),
    )
    environment = os.environ | {
        "no_proxy": "*",
        "GITHUB_ACTIONS": "false",  # A CI job gets no annotations of samples.
        "PYTHONPATH": os.pathsep.join(map(os.path.abspath, sys.path)),
    }
    for title, arguments, more in checks:
        click.secho(f"# {title}\n$ linkcheck {subprocess.list2cmdline(arguments)}\n", bold=True, err=True)
        code = subprocess.call(
            [sys.executable, "-m", "linkcheck", *arguments, *more],
            cwd=folder,
            env=environment,
            stdout=sys.stderr if streams and not more else sys.stdout,
            stderr=sys.stderr,
        )
        if code not in (Exit.FINE, Exit.BROKEN_LINKS):  # The broken links are the point.
            return code
        click.echo(err=True)
    click.echo("Now try a list of your own: linkcheck check urls.txt -o results.csv", err=True)
    return Exit.FINE
