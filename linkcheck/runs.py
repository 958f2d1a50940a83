"""Starting a run: the step that every door takes between reading its links and crawling."""

import logging
from collections.abc import Iterable

from linkcheck.errors import InputError
from linkcheck.items import Link
from linkcheck.options import Options
from linkcheck.store import outbox
from linkcheck.store.database import Store
from linkcheck.store.runs import Run, claim_same_run, create_run, delete_run

logger = logging.getLogger(__name__)


def open_run(store: Store, options: Options, links: Iterable[Link], *, trusted: bool = True) -> Run:
    """A loaded run that the caller owns. With `options.resume`, `links` is read twice if no earlier run fits."""
    if options.resume:
        if run := claim_same_run(store, options, links, trusted=trusted):
            outbox.retry_now(store, run.id)
            if run.finished_at:
                logger.warning("run %d was finished at %s, so its links are not checked again", run.id, run.finished_at)
            return run
        logger.warning("no earlier run has the same list and options, so a new one starts")
    run = create_run(store, options, links, trusted=trusted)
    if not run.total:
        delete_run(store, run.id)
        run.release()
        raise InputError(f"there are no links in {', '.join(options.file) or 'the list'}")
    return run
