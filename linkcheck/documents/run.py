"""Opening a run of whatever `file` and `urls` name: lists, documents, folders and globs."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import chain

from linkcheck.documents.names import sort_names
from linkcheck.items import Link
from linkcheck.lists import Lists
from linkcheck.options import Options
from linkcheck.runs import open_run
from linkcheck.store.database import Store
from linkcheck.store.runs import Run


def open_inputs(store: Store, options: Options, given: Iterable[Link] = ()) -> Run:
    """As `open_run`. The links that a program has `given` come first, and with `resume` may be read twice."""
    names, paths = sort_names(options.file)
    has_lists = names or options.urls or not (paths or given)
    lists = Lists(replace(options, file=tuple(names))) if has_lists else None
    trusted = lists is None or lists.trusted
    if not paths:
        return open_run(store, options, Chained(given, lists or ()), trusted=trusted)
    from linkcheck.documents.loading import Documents

    documents = Documents(paths, options)
    run = open_run(store, documents.options, Chained(given, lists or (), documents.links), trusted=trusted)
    try:
        documents.settle(store, run)
    except BaseException:
        run.release()
        raise
    return run


def needs_crawl(run: Run) -> bool:
    """A run of documents may have all its results as soon as it is open."""
    options = run.options
    has_other_work = options.callback or options.warc or options.set or options.site
    return bool(not options.finds_links or run.done < run.total or has_other_work)


class Chained:
    """Unlike `chain`, it can be read again."""

    def __init__(self, *parts: Iterable[Link]) -> None:
        self._parts = parts

    def __iter__(self) -> Iterator[Link]:
        return chain.from_iterable(self._parts)
