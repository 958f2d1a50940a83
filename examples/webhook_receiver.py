"""Receives linkcheck's webhooks, verifies their signature and prints each alert once.

WEBHOOK_SECRET=... python examples/webhook_receiver.py [PORT]
"""

import hmac
import json
import os
import sys
from http.server import BaseHTTPRequestHandler, HTTPServer
from urllib.parse import unquote_plus

MAX_BODY_BYTES = 1_000_000
SECRET = os.environ["WEBHOOK_SECRET"].encode()
seen: set[str] = set()  # A real receiver keeps these in its database.


class Receiver(BaseHTTPRequestHandler):
    timeout = 10

    def do_POST(self) -> None:
        length = self.headers.get("Content-Length", "")
        body = self.rfile.read(min(int(length), MAX_BODY_BYTES)) if length.isdecimal() else b""
        expected = "sha1=" + hmac.new(SECRET, body, "sha1").hexdigest()
        genuine = hmac.compare_digest(expected.encode(), self.headers.get("X-Signature", "").encode())
        # A delivery comes again, with the same id, if our answer to it was lost.
        delivery = self.headers.get("X-Linkcheck-Delivery", "")
        if genuine and delivery not in seen:
            seen.add(delivery)
            alert = json.loads(body)
            print(alert["condition"], json.dumps(unquote_plus(alert["link"])), json.dumps(alert["data"]), flush=True)
        self.send_response(204 if genuine else 401)
        self.end_headers()


if __name__ == "__main__":
    server = HTTPServer(("127.0.0.1", int(sys.argv[1]) if sys.argv[1:] else 9000), Receiver)
    print(f"Listening on port {server.server_port}", flush=True)
    server.serve_forever()
