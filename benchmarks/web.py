"""Many HTTPS hosts on loopback, served by one nginx.

A host whose name ends in `-120ms` answers after that long. /page/* is a page of 30 kB, /moved/* redirects to one,
/large/* is a page of 300 kB, /file/* is 8 MB sent at 4 MB a second, and anything else is a 404. Realistic pages, once
written, are at /packed/N (compressed beforehand), /streamed/N (compressed as it is sent) and /plain/N.
"""

import os
import random
import socket
import subprocess
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import trustme

from benchmarks import realistic

CONFIG = r"""
load_module /usr/lib/nginx/modules/ngx_http_echo_module.so;
daemon off; master_process off; pid nginx.pid; error_log error.log; worker_rlimit_nofile 16000;
events { worker_connections 15000; }
http {
  client_body_temp_path .; proxy_temp_path .; fastcgi_temp_path .; uwsgi_temp_path .; scgi_temp_path .;
  log_format times '$host $msec $request_time'; access_log LOG;
  types { text/html html; application/zip zip; }
  ssl_certificate server.pem; ssl_certificate_key server.pem; ssl_protocols TLSv1.2 TLSv1.3;
  keepalive_requests 1000000; open_file_cache max=500;
  map $host $latency { ~-(\d\d\d)ms\. 0.$1; default 0; }
  map $host $limited { ~^strict $host; default ""; }
  limit_req_zone $limited zone=limited:1m rate=5r/s; limit_req_status 429;
  map $host $crowded { ~^crowded $server_addr; default ""; }
  limit_req_zone $crowded zone=crowded:1m rate=30r/s;
  server {
    listen ADDRESS:PORT TLS backlog=16000; root .;
    error_page 429 /served/wait;
    location / {
      limit_req zone=limited burst=5 nodelay; limit_req zone=crowded burst=30 nodelay;
      echo_sleep $latency; echo_exec /served$uri;
    }
    location /served/large/ { internal; try_files /large.html =500; }
    location ~ ^/served/packed/(\d+) { internal; gzip_static on; try_files /realistic/$1.html =500; }
    location ~ ^/served/streamed/(\d+) { internal; gzip on; try_files /realistic/$1.html =500; }
    location ~ ^/served/plain/(\d+) { internal; try_files /realistic/$1.html =500; }
    location /served/ { internal; return 404; }
    location /served/page/ { internal; try_files /page.html =500; }
    location /served/file/ { internal; limit_rate 4m; try_files /file.zip =500; }
    location /served/wait { internal; add_header Retry-After 1 always; return 429; }
    location ~ ^/served/moved/(.*) { internal; return 301 /page/$1; }
  }
}
"""


@dataclass
class Web:
    folder: Path  # Also a place for a benchmark's own files.
    domain: str
    port: int
    scheme: str

    def url(self, host: str, path: str, latency_ms: int = 0) -> str:
        name = f"{host}-{latency_ms:03}ms" if latency_ms else host
        return f"{self.scheme}://{name}.{self.domain}{'' if self.port == 443 else f':{self.port}'}{path}"

    def pages(self, links: int, hosts: int, latency_ms: int = 0) -> list[str]:
        return [self.url(f"site{n % hosts}", f"/page/{n}", latency_ms) for n in range(links)]

    def realistic_path(self, rng: random.Random) -> str:
        if not (folder := self.folder / "realistic").exists():
            realistic.write_pages(folder)
        return f"/{rng.choices(['packed', 'streamed', 'plain'], [3, 6, 1])[0]}/{rng.randrange(realistic.PAGES)}"

    def write_list(self, links: list[str], name: str = "list.txt") -> Path:
        (self.folder / name).write_text("\n".join(links) + "\n")
        return self.folder / name


@contextmanager
def serve(
    domain: str = "web.localhost", port: int = 0, *, log: bool = False, tls: bool = True, address: str = "127.0.0.1"
) -> Iterator[Web]:
    """linkcheck takes names under .localhost to loopback by itself. Sets SSL_CERT_FILE for this process's children."""
    with tempfile.TemporaryDirectory(prefix="linkcheck-bench-") as name:
        folder = Path(name)
        with socket.create_server((address, port)) as listener:
            port = listener.getsockname()[1]
        _write_files(folder, domain)
        config = CONFIG.replace("ADDRESS:PORT TLS", f"{address}:{port} {'ssl' * tls}").replace(
            "LOG", "access.log times" if log else "off"
        )
        (folder / "nginx.conf").write_text(config)
        os.environ |= {"SSL_CERT_FILE": str(folder / "ca.pem"), "no_proxy": "*"}
        nginx = subprocess.Popen(["nginx", "-p", folder, "-e", "error.log", "-c", "nginx.conf"])
        try:
            while not (folder / "nginx.pid").exists():
                if nginx.poll() is not None:
                    raise SystemExit("nginx did not start; it needs its echo module (libnginx-mod-http-echo)")
                time.sleep(0.02)
            yield Web(folder, domain, port, "https" if tls else "http")
        finally:
            nginx.terminate()
            nginx.wait()


def _write_files(folder: Path, domain: str) -> None:
    authority = trustme.CA()
    authority.cert_pem.write_to_path(folder / "ca.pem")
    authority.issue_cert(f"*.{domain}").private_key_and_cert_chain_pem.write_to_path(folder / "server.pem")
    rng = random.Random(0)
    words = ["".join(rng.choices("etaoinshrdlucm", k=rng.randint(2, 9))) for _ in range(1000)]
    text = "".join(f"<p>{' '.join(rng.choices(words, k=45))}</p>\n" for _ in range(100))
    (folder / "page.html").write_text(f"<!doctype html><title>Bus timetable</title><h1>Routes</h1>{text}")
    (folder / "large.html").write_text(f"<!doctype html><title>Bus timetable</title><h1>Routes</h1>{text * 10}")
    (folder / "file.zip").write_bytes(b"PK\3\4" + bytes(8_000_000))
