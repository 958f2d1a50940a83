"""The Python API. Each function takes the options of the command line as keywords."""

import asyncio
import math
import os
import tempfile
import threading
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, closing
from dataclasses import replace
from itertools import chain, islice
from typing import Any

from linkcheck.delivery.around_runs import notify_without_crawl, notifying
from linkcheck.documents.ignoring import with_ignore_files
from linkcheck.documents.run import needs_crawl, open_inputs
from linkcheck.errors import LinkcheckError, OptionError
from linkcheck.items import Link, Result
from linkcheck.launch import refuse_what_cannot_start
from linkcheck.launch.in_child import crawl_in_child
from linkcheck.lists import given_links
from linkcheck.options import Options
from linkcheck.runs import open_run
from linkcheck.sites.starts import as_site, start_links
from linkcheck.store.database import Store
from linkcheck.store.results import read_results, results_by_id
from linkcheck.store.runs import Run, get_run


def check(links: Iterable[str] = (), **options: Any) -> list[Result]:
    """One result for each link, in the order given. `file=` adds those of lists, documents and folders."""
    return _in_order(_check(links, options))


def check_one(link: str, **options: Any) -> Result:
    return check([link], **options)[0]


def iter_check(links: Iterable[str] = (), **options: Any) -> Iterator[Result]:
    """Results as they come; `line` is each link's place in `links`, from 1. Leaving the loop stops the check."""
    return _check(links, options)


def check_site(start: str | Iterable[str], **options: Any) -> list[Result]:
    """Crawls a site from one address or several, and checks every link on its pages."""
    return _in_order(iter_site(start, **options))


def iter_site(start: str | Iterable[str], **options: Any) -> Iterator[Result]:
    """The results of `check_site` as they come. Leaving the loop stops the crawl."""
    starts = start if isinstance(start, str) else list(start)
    of_site = as_site(with_ignore_files(Options.build(options | {"urls": starts})))
    refuse_what_cannot_start(of_site)
    return _results(of_site, options, lambda store, kept: open_run(store, kept, start_links(kept)), None)


async def check_async(links: Iterable[str] = (), **options: Any) -> list[Result]:
    """`check` without blocking the event loop. Cancelling it stops the check."""
    stop = threading.Event()
    try:
        return await asyncio.to_thread(_in_order, _check(links, options, stop))
    except asyncio.CancelledError:
        stop.set()
        raise


def _in_order(results: Iterator[Result]) -> list[Result]:
    return sorted(results, key=lambda result: result.id)


def _check(links: Iterable[str], given: dict[str, Any], stop: threading.Event | None = None) -> Iterator[Result]:
    """Not a generator itself, so that a wrong call raises where it is made."""
    if isinstance(links, str | bytes):
        raise OptionError("expected several links; use check_one() for one, or file= for a list")
    options = Options.build(given)
    refuse_what_cannot_start(options)
    return _listed(given_links(map(_text, links), "python", on_phone=options.mobile), options, given, stop)


def _listed(
    links: Iterator[Link], options: Options, given: dict[str, Any], stop: threading.Event | None
) -> Iterator[Result]:
    first = list(islice(links, 1))
    if first or options.file or options.urls:
        inputs = [*first, *links] if options.resume else chain(first, links)
        yield from _results(options, given, lambda store, kept: open_inputs(store, kept, inputs), stop)


def _text(link: object) -> str:
    """A missing value, as a table's None or NaN, is a row with no link."""
    if link is None or (isinstance(link, float) and math.isnan(link)):
        return ""
    return link.decode(errors="replace") if isinstance(link, bytes) else str(link)


def _results(
    options: Options, given: dict[str, Any], open_: Callable[[Store, Options], Run], stop: threading.Event | None
) -> Iterator[Result]:
    with ExitStack() as stack:
        if given.get("db") is None:
            folder = stack.enter_context(tempfile.TemporaryDirectory(prefix="linkcheck-"))
            options = replace(options, db=os.path.join(folder, "linkcheck.db"))
        with notifying(options):
            store = stack.enter_context(Store(options.db))
            run = open_(store, options)
        stack.callback(run.release)
        yield from read_results(store, run.id) if run.done else ()
        if needs_crawl(run):
            for ids in stack.enter_context(closing(crawl_in_child(run, stop=stop))):
                yield from results_by_id(store, ids)
        elif problems := notify_without_crawl(store, run):
            raise problems[0]
        if not ((ended := get_run(store, run.id)) and ended.finished_at):
            raise LinkcheckError("the run ended before all its links were checked")
