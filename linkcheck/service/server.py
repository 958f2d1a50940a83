"""Starting the service."""

import atexit
import gc
import logging
import os
import signal
import socket

import click
import uvicorn

from linkcheck.errors import OptionError, UnusableStore
from linkcheck.launch import refuse_what_cannot_start
from linkcheck.service.app import create_app
from linkcheck.service.config import ServiceConfig
from linkcheck.store import keys, submissions
from linkcheck.store.database import Store

FIRST_APPLICATION = "default"
SHUTDOWN_SECONDS = 5


def serve(config: ServiceConfig, host: str, port: int) -> None:
    """Until a signal stops it."""
    logging.basicConfig(format="linkcheck: %(message)s")
    refuse_what_cannot_start(config.options)
    app = create_app(config)
    with Store(config.options.db) as store:
        lock = store.try_lock("service")
        if lock is None:
            raise UnusableStore(f"another service is using {store.path}; stop it, or name another store with --db")
        atexit.register(lock.release)  # Not sooner: a thread may still be loading a list.
        listener = _listen(host, port)
        submissions.delete_unaccepted(store)
        if not (known := keys.list_keys(store)):
            key = keys.create_key(store, FIRST_APPLICATION)
            click.echo(f'The key of the application "{FIRST_APPLICATION}", shown only this once: {key}')
        application = next((key.app for key in known if key.state == "active"), FIRST_APPLICATION)
        code = keys.create_code(store, application)
    port = listener.getsockname()[1]
    reachable = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(host, host)
    click.echo(f'To sign in once as "{application}", open {_origin(reachable, port)}{keys.SIGN_IN_PATH}{code}')
    click.echo(f"Serving on {_origin(host, port)}")
    settings = uvicorn.Config(
        app,
        log_config=None,
        access_log=False,  # A path can hold a link, and a link a password.
        server_header=False,
        ws="none",
        timeout_graceful_shutdown=SHUTDOWN_SECONDS,
    )
    gc.freeze()
    server = uvicorn.Server(settings)
    for stop in (signal.SIGINT, signal.SIGTERM):
        signal.signal(stop, server.handle_exit)  # uvicorn raises it again once it has stopped, which must not kill.
    server.run([listener])


def _origin(host: str, port: int) -> str:
    return f"http://{f'[{host}]' if ':' in host else host}:{port}"


def _listen(host: str, port: int) -> socket.socket:
    try:
        listener = socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except OSError as error:
        why = os.strerror(error.errno) if error.errno and error.errno > 0 else "no such address"
        raise OptionError(f"cannot listen on {host} port {port}: {why}; choose with --host and --port") from error
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener
