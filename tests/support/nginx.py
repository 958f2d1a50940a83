"""nginx on loopback, for HTTP/2."""

import subprocess
from contextlib import contextmanager

from tests.support.doors import free_port, system_program, wait_until

CONFIG = """
daemon off; master_process off; pid nginx.pid; error_log error.log;
events {{}}
http {{
  client_body_temp_path .; proxy_temp_path .; fastcgi_temp_path .; uwsgi_temp_path .; scgi_temp_path .;
  access_log access.log;
  server {{
    listen 127.0.0.1:{port} ssl http2; ssl_certificate server.pem; ssl_certificate_key server.pem;
    root .; default_type text/html;
    {directives}
  }}
}}
"""


@contextmanager
def http2_server(folder, authority, directives=""):
    """Serves `folder`, and yields the site's address."""
    nginx, port = system_program("nginx"), free_port()
    authority.issue_cert("h2.localhost").private_key_and_cert_chain_pem.write_to_path(folder / "server.pem")
    (folder / "nginx.conf").write_text(CONFIG.format(port=port, directives=directives))
    process = subprocess.Popen([nginx, "-p", folder, "-e", "error.log", "-c", "nginx.conf"])
    try:
        wait_until((folder / "nginx.pid").exists)
        yield f"https://h2.localhost:{port}"
    finally:
        process.terminate()
        process.wait()
