"""What a door does for `--notify`. The code that sends is imported only if there is an address."""

from contextlib import AbstractContextManager, nullcontext

from linkcheck.errors import LinkcheckError
from linkcheck.options import Options
from linkcheck.store.database import Store
from linkcheck.store.runs import Run


def notifying(options: Options) -> AbstractContextManager[None]:
    """Around all that comes before a crawl."""
    if not options.notify:
        return nullcontext()
    from linkcheck.delivery.notices import notifying_of_failure

    return notifying_of_failure(options)


def notify_without_crawl(store: Store, run: Run) -> list[LinkcheckError]:
    """A crawl sends its own notice."""
    if not run.options.notify:
        return []
    from linkcheck.delivery.notices import notify_of_run

    return notify_of_run(store, run, ())
