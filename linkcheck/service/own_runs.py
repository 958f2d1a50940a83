"""What the native API and the web page both do with one of the caller's runs."""

import tempfile
from collections.abc import Iterator
from enum import StrEnum
from typing import IO, Annotated, Any

from fastapi import Depends, HTTPException, Path, Response
from fastapi.responses import StreamingResponse

from linkcheck.items import timestamp
from linkcheck.reports import MEDIA_TYPES, file_ending
from linkcheck.reports.export import export_run
from linkcheck.service import models
from linkcheck.service.context import Service, TheCaller, TheStore
from linkcheck.service.models import MAX_ID
from linkcheck.store import repeating, run_pages, submissions
from linkcheck.store.database import Store
from linkcheck.store.keys import Caller
from linkcheck.store.notes import notes_of
from linkcheck.store.runs import Run, get_run
from linkcheck.store.submissions import Submission

CHUNK_BYTES = 1 << 18

Format = StrEnum("Format", {name: name for name in MEDIA_TYPES})  # type: ignore[misc]

# Options that say what was checked and what counts as broken, and that hold no secret.
_RULES = (
    *("failure_text", "failure_markup", "failure_regex", "require_text", "column", "sheet", "user_agent", "timeout"),
    *("retries", "robots", "depth", "max_pages", "internal"),
)


def _own_run(run: Annotated[int, Path(ge=0, le=MAX_ID)], caller: TheCaller, store: TheStore) -> Submission:
    if found := submissions.find(store, caller.app, run, with_commands=caller.is_owner):
        return found
    raise HTTPException(404, f"there is no run {run}")


OwnRun = Annotated[Submission, Depends(_own_run)]


def _changeable_run(run: OwnRun) -> Submission:
    if run.by_command:
        raise HTTPException(409, "this run was made from the command line, and can only be read here")
    return run


ChangeableRun = Annotated[Submission, Depends(_changeable_run)]


def newest(store: Store, caller: Caller, before: int, limit: int) -> models.Runs:
    found = submissions.newest(store, caller.app, before=before, limit=limit + 1, with_commands=caller.is_owner)
    runs = [models.Run(**_facts(store, run, run_pages.count(store, run.id))) for run in found[:limit]]
    return models.Runs(runs=runs, next=runs[-1].id if len(found) > limit else None)


def describe(service: Service, store: Store, run: Submission) -> models.RunDetail:
    counts, options = run_pages.count(store, run.id), stored(store, run).options
    rules = {
        name: value for name in _RULES if (value := getattr(options, name)) != getattr(service.config.options, name)
    }
    return models.RunDetail(
        **_facts(store, run, counts),
        verdicts=None if run.state == "running" else counts.verdicts,
        reasons=dict(counts.reasons.most_common()),
        rules=rules,
        notes=notes_of(store, run.id),
    )


def stored(store: Store, run: Submission) -> Run:
    if found := get_run(store, run.id):
        return found
    raise HTTPException(404, f"there is no run {run.id}")


def cancel(service: Service, store: Store, run: Submission) -> None:
    if run.batch:
        raise HTTPException(409, "a batch cannot be cancelled, since its client waits for it to complete; delete it")
    submissions.cancel(store, run.id)
    service.crawl.nudge()


def delete(service: Service, store: Store, run: Submission) -> None:
    submissions.delete(store, run.id)
    service.crawl.nudge()


def download(store: Store, submission: Submission, format_: str, wanted: run_pages.Filter) -> Response:
    """Written to a file first, so that a fault is a refusal and not half a download."""
    run = stored(store, submission)
    only = [verdict.value for verdict in wanted.verdicts]
    ids = run_pages.matching_ids(store, run.id, wanted) if any(wanted._replace(verdicts=())) else None
    file = tempfile.TemporaryFile()  # noqa: SIM115  # The response closes it.
    export_run(store, run, format_, file, only=only, keep=None if ids is None else lambda result: result.id in ids)
    headers = {
        "Content-Disposition": f'attachment; filename="linkcheck-{run.id}{file_ending(format_)}"',
        "Content-Length": str(file.tell()),
    }
    return StreamingResponse(_chunks(file), headers=headers, media_type=MEDIA_TYPES[format_])


def _facts(store: Store, run: Submission, counts: run_pages.Counts) -> dict[str, Any]:
    series = repeating.get(store, run.id)
    repeats = {"every": series.every, "next_at": timestamp(series.due)} if series else None
    more = {"name": run.title, "verdicts_so_far": counts.verdicts, "trends": counts.trends, "repeats": repeats}
    return run._asdict() | more


def _chunks(file: IO[bytes]) -> Iterator[bytes]:
    with file:
        file.seek(0)
        while chunk := file.read(CHUNK_BYTES):
            yield chunk
