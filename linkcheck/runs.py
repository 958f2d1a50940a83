"""Starting a run, the step that every door takes between reading its links and crawling, and finding one again."""

import logging
import os
from collections.abc import Iterable
from contextlib import suppress

from linkcheck.errors import InputError, LinkcheckError, OptionError, OutputError, StoreError, UnusableStore
from linkcheck.items import Link
from linkcheck.lists import Lists
from linkcheck.options import Options
from linkcheck.reports.terminal import printable
from linkcheck.reports.view import View
from linkcheck.store import outbox
from linkcheck.store.database import Store
from linkcheck.store.one_site import OneSite, with_starts_as_own
from linkcheck.store.reuse import reuse_results
from linkcheck.store.runs import Run, claim_same_run, create_run, delete_run, select_runs, set_options, set_owes_outputs
from linkcheck.urls import mask_password

logger = logging.getLogger(__name__)


def open_run(store: Store, options: Options, links: Iterable[Link], *, trusted: bool = True) -> Run:
    """A loaded run that the caller owns. With `options.resume`, `links` is read twice if no earlier run fits."""
    if (options.recheck or options.max_age) and (options.warc or options.to):
        raise OptionError("a reused result has no record in an archive; leave out --max-age and --recheck")
    trusted = trusted and (not isinstance(links, Lists) or links.trusted)
    one_site = None
    if options.needs_auth_host and options.site:
        options = with_starts_as_own(options)
    elif options.needs_auth_host:
        links = one_site = OneSite(links, options, trusted=trusted)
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
    if one_site:
        set_options(store, run, one_site.options)
    reuse_results(store, run)
    return run


def owe_outputs(store: Store, run: Run) -> None:
    """For a door to call before the crawl, so that --resume can write the outputs if the door never does."""
    set_owes_outputs(store, run, True)


def settle_outputs(store: Store, run: Run, problems: Iterable[LinkcheckError]) -> None:
    """For the same door, once it has tried to write them."""
    if run.owes_outputs and not any(isinstance(problem, OutputError) for problem in problems):
        with suppress(StoreError):  # On a full disk, which the crawl has reported.
            set_owes_outputs(store, run, False)


def _earlier_run(store: Store, options: Options, links: Iterable[Link], trusted: bool) -> Run | None:
    run = claim_same_run(store, options, links, trusted=trusted)
    if run is None:
        logger.warning("no run of the same list and options has work left, so a new one starts")
        return None
    outbox.retry_now(store, run.id)
    if run.finished_at:
        logger.warning(
            "run %d checked its links by %s, and has only outputs or deliveries left", run.id, run.finished_at
        )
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
