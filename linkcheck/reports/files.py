"""The files that a command is asked to write: their names, whether they can be written, and writing them whole."""

import os
import re
import secrets
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path
from typing import IO, NamedTuple

from linkcheck.errors import OptionError, OutputError
from linkcheck.options import Options
from linkcheck.reports import EXPORTERS, MEDIA_TYPES
from linkcheck.reports.export import export, export_for_people
from linkcheck.reports.view import View
from linkcheck.store.database import Store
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


def write_outputs(store: Store, view: View, outputs: Iterable[Output]) -> list[OutputError]:
    """One that fails does not stop the others."""
    problems = []
    for path, format_ in outputs:
        try:
            with open(sys.stdout.fileno(), "wb", closefd=False) if path == STDOUT else replacing(path) as file:
                (export if path == STDOUT or _is_stream(path) else export_for_people)(store, view, format_, file)
        except OSError as error:
            problems.append(OutputError(f"cannot write to standard output: {error.strerror}"))
        except OutputError as problem:
            problems.append(problem)
    return problems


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
