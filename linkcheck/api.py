"""The Python API. Each function takes the options of the command line as keywords."""

import asyncio
import math
import os
import tempfile
import threading
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, closing
from dataclasses import replace
from itertools import chain, islice
from typing import Any

from linkcheck.errors import LinkcheckError, OptionError
from linkcheck.items import Link, Result
from linkcheck.launch import refuse_what_cannot_start
from linkcheck.launch.in_child import crawl_in_child
from linkcheck.lists import Lists, given_links
from linkcheck.options import Options
from linkcheck.runs import open_run
from linkcheck.store.database import Store
from linkcheck.store.results import read_results, results_by_id
from linkcheck.store.runs import get_run


def check(links: Iterable[str] = (), **options: Any) -> list[Result]:
    """One result for each link, in the order given. `file=` adds the links of a list."""
    return _in_order(_check(links, options))


def check_one(link: str, **options: Any) -> Result:
    return check([link], **options)[0]


def iter_check(links: Iterable[str] = (), **options: Any) -> Iterator[Result]:
    """Results as they come; `line` is each link's place in `links`, from 1. Leaving the loop stops the check."""
    return _check(links, options)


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
    inputs = given_links(map(_text, links), "python")
    lists = Lists(options) if options.file or options.urls else None
    return _results(inputs, lists, options, given.get("db") is not None, stop)


def _text(link: object) -> str:
    """A missing value, as a table's None or NaN, is a row with no link."""
    if link is None or (isinstance(link, float) and math.isnan(link)):
        return ""
    return link.decode(errors="replace") if isinstance(link, bytes) else str(link)


def _results(
    given: Iterator[Link], lists: Lists | None, options: Options, keep: bool, stop: threading.Event | None
) -> Iterator[Result]:
    first = list(islice(given, 1))
    if not first and not lists:
        return
    links = chain(first, given, lists or ())
    with ExitStack() as stack:
        if not keep:
            folder = stack.enter_context(tempfile.TemporaryDirectory(prefix="linkcheck-"))
            options = replace(options, db=os.path.join(folder, "linkcheck.db"))
        store = stack.enter_context(Store(options.db))
        run = open_run(store, options, list(links) if options.resume else links, trusted=not lists or lists.trusted)
        stack.callback(run.release)
        yield from read_results(store, run.id) if run.done else ()
        for ids in stack.enter_context(closing(crawl_in_child(run, stop=stop))):
            yield from results_by_id(store, ids)
        if not ((ended := get_run(store, run.id)) and ended.finished_at):
            raise LinkcheckError("the run ended before all its links were checked")
