"""Writing a stored run to files, in input order."""

import codecs
import os
import re
import secrets
import shutil
import sys
import tempfile
from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from functools import partial
from pathlib import Path
from pkgutil import resolve_name
from typing import IO, Any, NamedTuple

from linkcheck.errors import OptionError, OutputError
from linkcheck.items import Result
from linkcheck.options import Options
from linkcheck.reasons import Verdict
from linkcheck.reports import EXPORTERS, MEDIA_TYPES, REPORT_FORMATS
from linkcheck.reports.exporters import TableExporter
from linkcheck.reports.view import View
from linkcheck.store.columns import is_complete, read_columns
from linkcheck.store.database import Store
from linkcheck.store.lists import lists_of
from linkcheck.store.notes import notes_of
from linkcheck.store.results import read_results, read_rows
from linkcheck.store.runs import Run
from linkcheck.urls import local_path

STDOUT = "-"

_JUNIT_NAME = re.compile(r"(^|[._-])junit([._-].*)?\.xml$", re.IGNORECASE)


class Output(NamedTuple):
    path: str
    format: str


def read_outputs(given: Iterable[str], options: Options) -> list[Output]:
    """What `-o FILE` and `-o FILE:FORMAT` ask for, each known to be writable."""
    check_archive(options)
    outputs: dict[str, Output] = {}
    for output in map(_output, given):
        place = output.path if output.path == STDOUT else os.path.realpath(output.path)
        if outputs.setdefault(place, output).format != output.format:
            raise OptionError(f"{output.path} cannot hold two formats; name one output for each")
        if output.path != STDOUT:
            check_output(output.path, options)
    return list(outputs.values())


def _output(given: str) -> Output:
    path, _, format_ = given.rpartition(":")
    if not path or format_.lower() not in EXPORTERS:
        path, format_ = given, "jsonl" if given == STDOUT else Path(given).suffix.removeprefix(".")
        if is_junit_name(path):
            format_ = "junit"
    if format_.lower() not in EXPORTERS:
        raise OptionError(f"cannot tell the format of {given}; end its name in . or : and {', '.join(MEDIA_TYPES)}")
    if "://" in path:
        raise OptionError("-o writes local files; for a bucket or an FTP server use scrapy crawl check -O")
    return Output(path, format_.lower())


def is_junit_name(path: str) -> bool:
    return bool(_JUNIT_NAME.search(Path(path).name))


def check_output(path: str, options: Options) -> None:
    """Refuse, before any link is fetched, an output that would destroy an input or could not be written."""
    inputs = (("/dev/stdin" if name == "-" else local_path(name), "a list to read") for name in options.file)
    for other, what in (*inputs, (options.db, "the store"), (options.warc, "the WARC file")):
        if other and _same_file(path, other):
            raise OptionError(f"{path} is {what}, so it cannot be an output too")
    try:
        Path(path).parent.mkdir(parents=True, exist_ok=True)
        if not os.path.exists(path):
            open(path, "ab").close()
            os.unlink(os.path.realpath(path))
        elif not _is_stream(path):  # Opening a pipe would wait for its reader.
            open(path, "ab").close()
    except OSError as error:
        raise OptionError(f"cannot write {path}: {error.strerror}") from error


def check_archive(options: Options) -> None:
    if options.warc:
        check_output(options.warc, replace(options, warc=None))


def _same_file(path: str, other: str) -> bool:
    with suppress(OSError):
        same = os.path.realpath(path) == os.path.realpath(other) or os.path.samefile(path, other)
        return same and not _is_stream(path)
    return False


def _is_stream(path: str) -> bool:
    return os.path.exists(path) and not os.path.isfile(path) and not os.path.isdir(path)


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
    _export_for_people(store, replace(View.of(run, only, group_by, history), keep=keep), format_, file)


def write_outputs(store: Store, view: View, outputs: Iterable[Output]) -> list[OutputError]:
    """One that fails does not stop the others."""
    problems = []
    for path, format_ in outputs:
        try:
            with open(sys.stdout.fileno(), "wb", closefd=False) if path == STDOUT else replacing(path) as file:
                (_export if path == STDOUT or _is_stream(path) else _export_for_people)(store, view, format_, file)
        except OSError as error:
            problems.append(OutputError(f"cannot write to standard output: {error.strerror}"))
        except OutputError as problem:
            problems.append(problem)
    return problems


def _export(store: Store, view: View, format_: str, file: IO[bytes]) -> None:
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


def _export_for_people(store: Store, view: View, format_: str, file: IO[bytes]) -> None:
    """Excel takes a CSV file for UTF-8 only if it starts with a byte-order mark, which plain ASCII does not need."""
    if format_ != "csv":
        return _export(store, view, format_, file)
    with tempfile.TemporaryFile() as draft:
        _export(store, view, format_, draft)
        draft.seek(0)
        if not all(block.isascii() for block in iter(partial(draft.read, 1 << 20), b"")):
            file.write(codecs.BOM_UTF8)
        draft.seek(0)
        return shutil.copyfileobj(draft, file)


@contextmanager
def replacing(path: str) -> Iterator[IO[bytes]]:
    """A file that takes the place of `path` only once it is whole."""
    target = Path(path).resolve()
    in_place = _is_stream(path) or not os.access(target.parent, os.W_OK)
    draft = Path(path) if in_place else target.with_name(f".linkcheck-{secrets.token_hex(4)}.tmp")
    try:
        with open(draft, "wb") as file:
            if not in_place and target.exists():
                draft.chmod(target.stat().st_mode)
            yield file
        if not in_place:
            draft.replace(target)
    except OSError as error:
        raise OutputError(f"cannot write {path}: {error.strerror}") from error
    finally:
        if not in_place:
            draft.unlink(missing_ok=True)
