import itertools
import select
import socket
import socketserver
import threading

import pytest
from pyftpdlib.authorizers import DummyAuthorizer
from pyftpdlib.handlers import FTPHandler
from pyftpdlib.ioloop import IOLoop
from pyftpdlib.servers import FTPServer

import linkcheck
from tests.support.nginx import http2_server
from tests.support.web import page, reply


def test_the_link_is_sent_as_written_by_an_honest_get(web, check):
    site = web.site(lambda _: page())
    targets = ["/%7e%41?x=%2f&b=2&a=1", "/a%2Fb", "/a_(b)?", "//double", "/" + "k" * 20_000]
    check(*(site.url(f"{target}#fragment") for target in targets))
    assert sorted(site.targets) == sorted(targets)
    seen = site.requests[0]
    assert (seen.method, "range" in seen.headers, seen.headers["accept"][:9]) == ("GET", False, "text/html")
    assert seen.headers["user-agent"] == f"Mozilla/5.0 (compatible; linkcheck/{linkcheck.__version__})"


def test_small_bodies_are_read_out_so_that_the_connection_is_kept(web, check):
    site = web.site(lambda _: reply(200, bytes(30_000), content_type="image/png"), tls=True)
    results = check(*(site.url(f"/{n}") for n in range(4)), set="CONCURRENT_REQUESTS_PER_DOMAIN=1")
    assert {(result.size, result.content_type) for result in results} == {(30_000, "image/png")}
    assert {seen.connection for seen in site.requests} == {1}


def test_a_huge_file_is_cut_off(web, check):
    head = b"HTTP/1.1 200 OK\r\nContent-Type: application/zip\r\nContent-Length: 9000000000000\r\n\r\n"
    site = web.site(lambda _: itertools.chain([head], itertools.cycle([bytes(65_536), 0.01])))
    [result] = check(site.url(), timeout=3000)
    assert (result.verdict, result.size) == ("ok", 9_000_000_000_000)


def test_ipv6_and_a_second_address(web, check):
    six, four = web.site(host="[::1]", address="::1"), web.site(host="two.invalid")
    results = check(six.url(), four.url(), resolve="two.invalid=127.0.0.2,127.0.0.1")
    assert [result.verdict for result in results] == ["ok", "ok"]


def test_http2(tmp_path, authority, check):
    (tmp_path / "a").write_text("<title>Here</title>")
    with http2_server(tmp_path, authority) as site:
        assert [result.status for result in check(f"{site}/a", f"{site}/b")] == [200, 404]
    assert (tmp_path / "access.log").read_text().count("HTTP/2.0") == 2


@pytest.fixture
def ftp(tmp_path):
    (tmp_path / "folder").mkdir()
    (tmp_path / "folder" / "big.csv").write_bytes(bytes(3_000_000))
    (tmp_path / "empty").touch()
    users = DummyAuthorizer()
    users.add_anonymous(str(tmp_path))
    handler = type("Handler", (FTPHandler,), {"authorizer": users, "auth_failed_timeout": 0})
    server, stopping = FTPServer(("127.0.0.1", 0), handler, IOLoop()), threading.Event()

    def serve():
        while not stopping.is_set():
            server.serve_forever(timeout=0.01, blocking=False, handle_exit=False)
        server.close_all()

    (thread := threading.Thread(target=serve)).start()
    yield f"127.0.0.1:{server.address[1]}"
    stopping.set()
    thread.join()


def test_ftp_files_and_folders(ftp, check):
    paths = ["folder/big.csv", "empty", "folder/", "folder", "", "folder/gone.csv", "gone/big.csv"]
    results = check(*(f"ftp://{ftp}/{path}" for path in paths), f"ftp://ann:wrong@{ftp}/empty")
    assert [result.reason for result in results] == ["ok"] * 5 + ["not_found"] * 2 + ["unauthorized"]
    assert (results[0].size, results[0].status) == (3_000_000, None)


class Tunnel(socketserver.StreamRequestHandler):
    """A proxy that leads only to ports on 127.0.0.1."""

    def handle(self):
        target = self.rfile.readline().split()[1].decode()
        while self.rfile.readline().strip():
            pass
        self.server.targets.append(target)
        try:
            onward = socket.create_connection(("127.0.0.1", int(target.rpartition(":")[2])))
        except OSError:
            return self.wfile.write(reply(502))
        self.wfile.write(b"HTTP/1.1 200 Connected\r\nContent-Type: proxy/own\r\n\r\n")
        with onward:
            peers = {onward: self.request, self.request: onward}
            while data := (source := select.select(peers, [], [])[0][0]).recv(65_536):
                peers[source].sendall(data)
        return None


def test_proxy_variables_are_obeyed(web, check, monkeypatch):
    site, direct, shut = web.site(tls=True, host="far.invalid"), web.site(tls=True), web.refusing_port()
    with socketserver.ThreadingTCPServer(("127.0.0.1", 0), Tunnel) as proxy:
        proxy.daemon_threads, proxy.targets = True, []
        threading.Thread(target=proxy.serve_forever, args=[0.05], daemon=True).start()
        monkeypatch.setenv("https_proxy", f"http://127.0.0.1:{proxy.server_address[1]}")
        monkeypatch.setenv("no_proxy", direct.host)
        results = check(site.url(), direct.url(), f"https://far.invalid:{shut}/", retries=0)
        proxy.shutdown()
    assert [(r.reason, r.content_type) for r in results] == [("ok", "text/html")] * 2 + [("proxy_failure", None)]
    assert set(proxy.targets) == {f"far.invalid:{site.port}", f"far.invalid:{shut}"}
