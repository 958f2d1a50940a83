"""`linkcheck demo`: a sample site on loopback, with a link for each kind of verdict."""

import os
import socket
import tempfile
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any

import click

from linkcheck.cli.flags import output_flag
from linkcheck.errors import Exit
from linkcheck.options import Options

# Path: status, page, headers.
PAGES: dict[str, tuple[int, str, dict[str, str]]] = {
    "/": (200, "<title>The corner shop</title><h1>Welcome</h1><p>Tea, coffee and biscuits.", {}),
    "/tea": (200, "<title>Tea</title><h1>Green tea</h1><p>In stock.", {}),
    "/coffee": (200, "<title>Coffee</title><h1>Dark roast</h1><p>Sorry, <b>out of</b> stock.", {}),
    "/recipes/scones": (200, "<title>Page not found</title><h1>Page not found</h1>", {}),
    "/prices.csv": (200, "<!doctype html><title>Prices</title><h1>Prices</h1>", {}),
    "/offers": (503, "<title>Just a moment...</title>", {"cf-mitigated": "challenge"}),
    "/old-tea": (301, "", {"Location": "/tea"}),
    "/round": (302, "", {"Location": "/round"}),
    "/orders": (403, "<h1>Staff only</h1>", {}),
    "/till": (500, "<h1>Something went wrong</h1>", {}),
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
def command(outputs: tuple[str, ...]) -> Exit:
    """Start a small sample site on this machine and check it. It needs no network and keeps nothing."""
    from linkcheck.cli.job import run_job
    from linkcheck.lists import given_links

    os.environ["no_proxy"] = "*"
    with ThreadingHTTPServer(("127.0.0.1", 0), _Shop) as shop, socket.socket() as shut:
        threading.Thread(target=shop.serve_forever, args=[0.05], daemon=True).start()
        shut.bind(("127.0.0.1", 0))  # It never listens, so it refuses.
        site = f"http://127.0.0.1:{shop.server_port}"
        links = [
            *(site + path for path in (*PAGES, "/biscuits", "/tea).")),
            f"http://127.0.0.1:{shut.getsockname()[1]}/",
            "https://closed-down.invalid/",
            "see the price list",
            "mailto:shop@example.com",
        ]
        click.echo(f'Checking a sample shop at {site}, with --failure-text "out of stock".\n', err=True)
        with tempfile.TemporaryDirectory(prefix="linkcheck-") as folder:
            options = Options(db=os.path.join(folder, "demo.db"), failure_text=("out of stock",), retries=1)
            code = run_job(options, given_links(links, "demo"), outputs)
        shop.shutdown()
    click.echo("\nNow try a list of your own: linkcheck check urls.txt -o results.csv", err=True)
    return Exit.FINE if code is Exit.BROKEN_LINKS else code  # Its broken links are the point.
