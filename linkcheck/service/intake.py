"""From what a client sent to a run that the crawl will check. All of it blocks, so it belongs on a thread."""

import re
import uuid
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from itertools import chain, islice
from typing import IO, NamedTuple, Self

from fastapi import HTTPException, UploadFile

from linkcheck.documents.uploads import is_document, read_upload
from linkcheck.errors import InputError, OptionError
from linkcheck.items import Link
from linkcheck.lists import read_list
from linkcheck.net.guard import AddressRules
from linkcheck.options import SPECS, Options, parse_options
from linkcheck.service.config import CLIENT_OPTIONS, READING_OPTIONS
from linkcheck.service.context import Service
from linkcheck.service.models import MAX_LINKS, CheckOptions, Reading, Site
from linkcheck.sites.starts import as_site, start_links
from linkcheck.store import submissions
from linkcheck.store.database import Store
from linkcheck.store.runs import create_run
from linkcheck.urls import mask_password, parse_url

MAX_RUNNING = 1000  # Of one application's runs and batches.

_READING_FLAG = re.compile(f"--({'|'.join(READING_OPTIONS)})")


class File(NamedTuple):
    name: str
    content: IO[bytes]

    @classmethod
    def of(cls, upload: UploadFile) -> Self:
        return cls((upload.filename or "upload")[-200:], upload.file)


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
    if options.callback and is_plainly_private(options.callback, service.guards.client):
        raise OptionError("the callback has a private address, which this service does not connect to")
    return options


def reading_options(service: Service, chosen: Reading) -> Options:
    given = {name: value for name in READING_OPTIONS if (value := getattr(chosen, name))}
    given["column"] = [name for name in chosen.column if name.strip()]  # A form's empty field.
    return replace(service.config.options, **parse_options(given))


def links_in(file: File, options: Options) -> Iterator[Link]:
    """Of a list, or of a document."""
    with in_clients_words():
        if is_document(file.name):
            yield from read_upload(file.content, file.name, options)
        else:
            yield from read_list(file.content, file.name, options, trusted=False)


@contextmanager
def in_clients_words() -> Iterator[None]:
    """A reader's complaint names the command's flags, where a client has fields."""
    try:
        yield
    except InputError as error:
        raise InputError(_READING_FLAG.sub(r'the field "\1"', str(error))) from error


def submit(
    service: Service,
    store: Store,
    app: str,
    options: Options,
    links: Iterable[Link],
    *,
    account: str | None = None,
    name: str = "",
) -> submissions.Submission:
    """With an `account` it is a batch. Once this returns, the run survives whatever happens to the service."""
    if submissions.count_running(store, app) >= MAX_RUNNING:
        raise HTTPException(429, f"this application has {MAX_RUNNING:,} unfinished runs; wait for some, or cancel them")
    run = create_run(store, options, within_limits(links), trusted=False, app=app)
    run.release()
    if name.strip():
        submissions.rename(store, run.id, mask_password(name.strip().encode(errors="replace").decode()))
    accepted = submissions.accept(store, run.id, app, account, None if account is None else str(uuid.uuid4()))
    service.crawl.nudge()
    return accepted


def submit_site(service: Service, store: Store, app: str, site: Site) -> submissions.Submission:
    if len(site.url.split()) != 1:
        raise InputError("give one address, where the crawl of the site is to start")
    limits = {"depth": site.depth, "max_pages": site.max_pages, "internal": site.internal}
    options = as_site(replace(client_options(service, site), urls=(site.url,), **limits))  # type: ignore[arg-type]
    return submit(service, store, app, options, start_links(options), name=site.name)


def within_limits(links: Iterable[Link]) -> Iterator[Link]:
    links = iter(links)
    if (first := next(links, None)) is None:
        raise InputError("there are no links in the list")
    yield from islice(chain([first], links), MAX_LINKS)
    if next(links, None):
        raise InputError(f"the list has more than {MAX_LINKS:,} links; send it in parts")


def is_plainly_private(address: str, rules: AddressRules) -> bool:
    """For an early answer. What a name leads to is vetted at each delivery."""
    url = parse_url(address)
    addresses = rules.pinned_addresses(url.host)
    if url.host_is_address:
        addresses = (url.host.strip("[]"),)
    elif not addresses and url.host.rstrip(".").rpartition(".")[2] == "localhost":
        addresses = ("127.0.0.1", "::1")
    return addresses is not None and not rules.allow_private and not any(map(rules.is_public, addresses))
