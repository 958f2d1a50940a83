"""Writing a stored run to files, in input order."""

import os
import secrets
from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from pkgutil import resolve_name
from typing import IO

from linkcheck.errors import OptionError, OutputError
from linkcheck.items import COLUMNS
from linkcheck.options import Options
from linkcheck.reasons import Verdict
from linkcheck.reports import EXPORTERS
from linkcheck.store.database import Store
from linkcheck.store.results import read_results
from linkcheck.store.runs import Run


def format_of(path: str) -> str:
    format_ = Path(path).suffix.lower().removeprefix(".")
    if format_ not in EXPORTERS:
        raise OptionError(f"cannot tell the format of {path}; end its name in one of: {', '.join(EXPORTERS)}")
    return format_


def check_output(path: str, options: Options) -> None:
    """Refuse, before any link is fetched, an output that would destroy an input or could not be written."""
    for other, what in (*((name, "a list to read") for name in options.file), (options.db, "the store")):
        with suppress(OSError):
            if os.path.realpath(path) == os.path.realpath(other) or os.path.samefile(path, other):
                raise OptionError(f"{path} is {what}, so it cannot be an output too")
    try:
        Path(path).parent.mkdir(parents=True, exist_ok=True)
        if not os.path.exists(path):
            open(path, "ab").close()
            os.unlink(os.path.realpath(path))
        elif os.path.isfile(path) or os.path.isdir(path):  # Opening a pipe would wait for its reader.
            open(path, "ab").close()
    except OSError as error:
        raise OptionError(f"cannot write {path}: {error.strerror}") from error


def export_run(
    store: Store,
    run: Run,
    format_: str,
    file: IO[bytes],
    *,
    only: Collection[str] = (),
    group_by: str | None = None,
    history: bool = False,
) -> None:
    """Write what the run has so far. The keywords mean what the options of those names do."""
    exporter = resolve_name(EXPORTERS[format_])(file, fields_to_export=[*COLUMNS, *run.columns], indent=0)
    exporter.start_exporting()
    for result in read_results(store, run.id, verdicts=[*map(Verdict, only)] or tuple(Verdict)):
        exporter.export_item(result)
    exporter.finish_exporting()


@contextmanager
def replacing(path: str) -> Iterator[IO[bytes]]:
    """A file that takes the place of `path` only once it is whole."""
    target = Path(path).resolve()
    in_place = (target.exists() and not target.is_file()) or not os.access(target.parent, os.W_OK)
    draft = target if in_place else target.with_name(f".linkcheck-{secrets.token_hex(4)}.tmp")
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
