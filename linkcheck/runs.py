"""Starting a run, the step that every door takes between reading its links and crawling, and finding one again."""

import logging
import os
from collections.abc import Iterable

from linkcheck.errors import InputError, OptionError, UnusableStore
from linkcheck.items import Link
from linkcheck.lists import Lists
from linkcheck.options import Options
from linkcheck.reports.terminal import printable
from linkcheck.reports.view import View
from linkcheck.store import outbox
from linkcheck.store.database import Store
from linkcheck.store.reuse import reuse_results
from linkcheck.store.runs import Run, claim_same_run, create_run, delete_run, select_runs
from linkcheck.urls import mask_password

logger = logging.getLogger(__name__)


def open_run(store: Store, options: Options, links: Iterable[Link], *, trusted: bool = True) -> Run:
    """A loaded run that the caller owns. With `options.resume`, `links` is read twice if no earlier run fits."""
    if (options.recheck or options.max_age) and (options.warc or options.to):
        raise OptionError("a reused result has no record in an archive; leave out --max-age and --recheck")
    trusted = trusted and (not isinstance(links, Lists) or links.trusted)
    earlier = _earlier_run(store, options, links, trusted) if options.resume else None
    run = earlier or create_run(store, options, links, trusted=trusted)
    try:
        if not run.total and not options.finds_links:
            raise InputError(f"there are no links in {', '.join(map(mask_password, options.file)) or 'the list'}")
        View.as_asked(run)  # A wrong --group-by is refused before the crawl, not after it.
    except (InputError, OptionError):
        if not earlier:
            delete_run(store, run.id)
        run.release()
        raise
    reuse_results(store, run)
    return run


def _earlier_run(store: Store, options: Options, links: Iterable[Link], trusted: bool) -> Run | None:
    run = claim_same_run(store, options, links, trusted=trusted)
    if run is None:
        logger.warning("no earlier run has the same list and options, so a new one starts")
        return None
    outbox.retry_now(store, run.id)
    if run.finished_at:
        logger.warning("run %d was finished at %s, so its links are not checked again", run.id, run.finished_at)
    return run


def existing_store(path: str) -> Store:
    if not os.path.isfile(path) or not os.path.getsize(path):
        raise UnusableStore(f"there is no store at {path}; run linkcheck check first, or name one with --db")
    return Store(path)


def find_run(store: Store, which: str) -> Run:
    """By its number. "last" is the newest, and a command's own before one that a client sent to the service."""
    if which == "last":
        found = select_runs(store, "loaded_at IS NOT NULL ORDER BY app IS NULL DESC, id DESC LIMIT 1")
    else:
        found = select_runs(store, "loaded_at IS NOT NULL AND id = ?", printable(which))
    if not found:
        raise OptionError(f"there is no run {which!r} in {store.path}; linkcheck report lists the runs")
    return found[0]
