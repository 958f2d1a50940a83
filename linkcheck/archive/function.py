"""The Cloud Functions entry point, for a bucket's "finalize" event."""

import math
import os
import tempfile
from typing import Any

from linkcheck.archive.list_job import LIST_ENDINGS, archive_list
from linkcheck.archive.storage import open_storage
from linkcheck.errors import InputError, OptionError
from linkcheck.options import Options
from linkcheck.options.archiving import NAME_FORMATS
from linkcheck.options.config import find_config
from linkcheck.reports.terminal import complain, printable


def GetURIList(event: Any, context: Any = None) -> None:
    """Takes a CloudEvent, or a background function's data and context. It raises for a fault that a retry may mend."""
    data = getattr(event, "data", event)
    bucket, name = data["bucket"], data["name"]
    given, settings = _read_variables()
    if not name.endswith(LIST_ENDINGS):
        return
    inbox = open_storage(f"gs://{bucket}")
    entry = inbox.entry(name)
    if entry is None:  # An event may be delivered more than once.
        return
    with tempfile.TemporaryDirectory(prefix="linkcheck-") as scratch:
        # The file beside main.py is deployed with the code, so it is as trusted as one that is named.
        options = Options.build(given | {"config": find_config(None)} | {"db": os.path.join(scratch, "linkcheck.db")})
        try:
            summary = archive_list(inbox, entry, options, **settings)
        except InputError as problem:
            complain(f"{name} stays in the bucket: {problem}")
            return
    if inbox.entry(name) == entry:  # A list that has replaced it has an event of its own.
        inbox.remove(name)
    print(printable(f"{name}: {summary}"), flush=True)


def _read_variables() -> tuple[dict[str, Any], dict[str, Any]]:
    """Options and Scrapy settings."""
    if not (bucket := os.environ.get("GUL_OUTPUT_BUCKET")):
        raise OptionError("set GUL_OUTPUT_BUCKET to the name of the bucket that takes the objects")
    name_format = os.environ.get("GUL_NAME_FORMAT") or "sha1"
    if name_format not in NAME_FORMATS:
        complain(f"GUL_NAME_FORMAT is not one of {', '.join(NAME_FORMATS)}, so sha1 is used")
        name_format = "sha1"
    settings = {
        "CONCURRENT_REQUESTS": _number("GUL_CONCURRENCY", int, default=3, least=1),
        "LINKCHECK_ARCHIVE_GAP": _number("GUL_SLEEP_SECONDS", float, default=0, least=0),
    }
    return {"to": f"gs://{bucket}", "name_format": name_format}, settings


def _number(variable: str, kind: type[float], *, default: int, least: int) -> float:
    try:
        if least <= (value := kind(os.environ.get(variable) or default)) < math.inf:
            return value
    except ValueError:
        pass
    raise OptionError(f"{variable} must be {'a whole' if kind is int else 'a'} number, {least} or more")
