"""From what a client sent to a run that the crawl will check. All of it blocks, so it belongs on a thread."""

import io
import re
import uuid
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import chain, islice

from fastapi import HTTPException, UploadFile

from linkcheck.errors import InputError, OptionError
from linkcheck.items import Link
from linkcheck.lists import read_list
from linkcheck.net.guard import AddressRules
from linkcheck.options import SPECS, Options, parse_options
from linkcheck.service.config import CLIENT_OPTIONS, READING_OPTIONS
from linkcheck.service.context import Service
from linkcheck.service.models import MAX_LINKS, CheckOptions
from linkcheck.store import submissions
from linkcheck.store.database import Store
from linkcheck.store.runs import create_run
from linkcheck.urls import parse_url

MAX_RUNNING = 1000  # Of one application's runs and batches.

_READING_FLAG = re.compile(f"--({'|'.join(READING_OPTIONS)})")


def client_options(service: Service, chosen: CheckOptions) -> Options:
    """The operator's options, with the few that a client may set. Text rules add to the operator's."""
    base = service.config.options
    names = chosen.model_fields_set & (CLIENT_OPTIONS | READING_OPTIONS)
    given = {name: value for name in names if (value := getattr(chosen, name)) != ""}  # A form's empty field.
    if (given.get("callback_secret") or "").startswith("env:"):
        raise OptionError("callback_secret must be the secret itself, and cannot start with env:")
    values = parse_options(given)
    values |= {name: getattr(base, name) + value for name, value in values.items() if SPECS[name].repeatable}
    values["robots"] = base.robots or values.get("robots", False)
    options = replace(base, **values)
    if options.callback and _is_plainly_private(options.callback, AddressRules.of(options, trusted=False)):
        raise OptionError("the callback has a private address, which this service does not connect to")
    return options


def form_links(text: str, file: UploadFile | None, options: Options) -> Iterator[Link]:
    """The links that were pasted, then those of the file."""
    upload = file if file and (file.filename or file.size) else None
    try:
        if text.strip():
            # Cells that were copied from a spreadsheet have columns too, but with a file the choice is for the file.
            for_text = replace(options, encoding=None, sheet=(), column=() if upload else options.column)
            yield from read_list(io.BytesIO(text.encode(errors="replace")), "pasted links", for_text, trusted=False)
        if upload:
            yield from read_list(upload.file, (upload.filename or "upload")[-200:], options, trusted=False)
    except InputError as error:
        raise InputError(_READING_FLAG.sub(r'the field "\1"', str(error))) from error


def submit(
    service: Service, store: Store, app: str, options: Options, links: Iterable[Link], *, account: str | None = None
) -> submissions.Submission:
    """With an `account` it is a batch. Once this returns, the run survives whatever happens to the service."""
    if submissions.count_running(store, app) >= MAX_RUNNING:
        raise HTTPException(429, f"this application has {MAX_RUNNING:,} unfinished runs; wait for some, or cancel them")
    links = iter(links)
    first = next(links, None)
    if first is None:
        raise InputError("there are no links in the list")
    run = create_run(store, options, within_limit(chain([first], links)), trusted=False, app=app)
    run.release()
    accepted = submissions.accept(store, run.id, app, account, None if account is None else str(uuid.uuid4()))
    service.crawl.nudge()
    return accepted


def within_limit(links: Iterator[Link]) -> Iterator[Link]:
    yield from islice(links, MAX_LINKS)
    if next(links, None):
        raise InputError(f"the list has more than {MAX_LINKS:,} links; send it in parts")


def _is_plainly_private(address: str, rules: AddressRules) -> bool:
    """For an early answer. What a name leads to is vetted at each delivery."""
    url = parse_url(address)
    addresses = rules.pinned_addresses(url.host)
    if url.host_is_address:
        addresses = (url.host.strip("[]"),)
    elif not addresses and url.host.rstrip(".").rpartition(".")[2] == "localhost":
        addresses = ("127.0.0.1", "::1")
    return addresses is not None and not rules.allow_private and not any(map(rules.is_public, addresses))
