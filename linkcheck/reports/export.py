"""Feeding a stored run to an exporter, in input order."""

import codecs
import shutil
import tempfile
from collections.abc import Callable, Collection, Iterator
from dataclasses import replace
from functools import partial
from pkgutil import resolve_name
from typing import IO, Any

from linkcheck.items import Result
from linkcheck.reasons import Verdict
from linkcheck.reports import EXPORTERS, REPORT_FORMATS
from linkcheck.reports.exporters import TableExporter
from linkcheck.reports.view import View
from linkcheck.store.columns import is_complete, read_columns
from linkcheck.store.database import Store
from linkcheck.store.lists import lists_of
from linkcheck.store.notes import notes_of
from linkcheck.store.results import read_results, read_rows
from linkcheck.store.runs import Run


def export_run(
    store: Store,
    run: Run,
    format_: str,
    file: IO[bytes],
    *,
    only: Collection[str] = (),
    group_by: str | None = None,
    history: bool = False,
    keep: Callable[[Result], bool] | None = None,
) -> None:
    """Write what the run has so far. `keep` chooses rows; the other keywords are the options of those names."""
    export_for_people(store, replace(View.of(run, only, group_by, history), keep=keep), format_, file)


def export(store: Store, view: View, format_: str, file: IO[bytes]) -> None:
    make, run = resolve_name(EXPORTERS[format_]), view.run
    if format_ in REPORT_FORMATS:
        exporter = make(file, view=view, run_notes=partial(notes_of, store, run.id))
        results = read_results(store, run.id)
    else:
        view, keywords = exporter_keywords(store, view, format_)
        exporter = make(file, fields_to_export=view.columns, indent=0, **keywords)
        results = (row for result in _stored(store, view) for row in view.rows(result))
    exporter.start_exporting()
    if isinstance(exporter, TableExporter) and not view.only and not view.keep and is_complete(store, run):
        for columns in read_columns(store, run, history=view.history):
            exporter.export_columns(columns)
    else:
        for result in results:
            exporter.export_item(result)
    exporter.finish_exporting()


def exporter_keywords(store: Store, view: View, format_: str) -> tuple[View, dict[str, Any]]:
    """What a table's exporter needs to know of the run, and the view to give it rows from."""
    if format_ == "junit":
        return view, {"fail_on": view.fail_on}
    if format_ == "xlsx" and not view.only and not view.keep and (lists := lists_of(store, view.run.id)):
        return replace(view, history=True), {"lists": lists}
    return view, {}


def _stored(store: Store, view: View) -> Iterator[Result]:
    if view.only and view.only <= set(Verdict) - {Verdict.UNSURE}:  # Then the store can pass over the other rows.
        return read_results(store, view.run.id, verdicts=[*map(Verdict, view.only)])
    return read_rows(store, view.run.id)


def export_for_people(store: Store, view: View, format_: str, file: IO[bytes]) -> None:
    """Excel takes a CSV file for UTF-8 only if it starts with a byte-order mark, which plain ASCII does not need."""
    if format_ != "csv":
        return export(store, view, format_, file)
    with tempfile.TemporaryFile() as draft:
        export(store, view, format_, draft)
        draft.seek(0)
        if not all(block.isascii() for block in iter(partial(draft.read, 1 << 20), b"")):
            file.write(codecs.BOM_UTF8)
        draft.seek(0)
        return shutil.copyfileobj(draft, file)
