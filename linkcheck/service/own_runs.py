"""What the native API and the web page both do with one of the caller's runs."""

import tempfile
from collections.abc import Iterator
from enum import StrEnum
from typing import IO, Annotated

from fastapi import Depends, HTTPException, Path, Response
from fastapi.responses import StreamingResponse

from linkcheck.reports import MEDIA_TYPES, file_ending
from linkcheck.reports.files import export_run
from linkcheck.service.context import Application, Service, TheStore
from linkcheck.store import submissions
from linkcheck.store.database import Store
from linkcheck.store.runs import get_run
from linkcheck.store.submissions import Submission

MAX_ID = 2**53
CHUNK_BYTES = 1 << 18

Format = StrEnum("Format", {name: name for name in MEDIA_TYPES})  # type: ignore[misc]


def _own_run(run: Annotated[int, Path(ge=0, le=MAX_ID)], app: Application, store: TheStore) -> Submission:
    if found := submissions.find(store, app, run):
        return found
    raise HTTPException(404, f"there is no run {run}")


OwnRun = Annotated[Submission, Depends(_own_run)]


def cancel(service: Service, store: Store, run: Submission) -> None:
    if run.batch:
        raise HTTPException(409, "a batch cannot be cancelled, since its client waits for it to complete; delete it")
    submissions.cancel(store, run.id)
    service.crawl.nudge()


def delete(service: Service, store: Store, run: Submission) -> None:
    submissions.delete(store, run.id)
    service.crawl.nudge()


def download(store: Store, submission: Submission, format_: str, only: list[str]) -> Response:
    """Written to a file first, so that a fault is a refusal and not half a download."""
    run = get_run(store, submission.id)
    if run is None:
        raise HTTPException(404, f"there is no run {submission.id}")
    file = tempfile.TemporaryFile()  # noqa: SIM115  # The response closes it.
    export_run(store, run, format_, file, only=only)
    headers = {
        "Content-Disposition": f'attachment; filename="linkcheck-{run.id}{file_ending(format_)}"',
        "Content-Length": str(file.tell()),
    }
    return StreamingResponse(_chunks(file), headers=headers, media_type=MEDIA_TYPES[format_])


def _chunks(file: IO[bytes]) -> Iterator[bytes]:
    with file:
        file.seek(0)
        while chunk := file.read(CHUNK_BYTES):
            yield chunk
