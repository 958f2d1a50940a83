"""Checking a run's links again: when a client asks, and each day or week with a notice of what changed."""

import logging
import time
from typing import Any

from fastapi import HTTPException

from linkcheck.delivery.notices import notice_body
from linkcheck.errors import LinkcheckError
from linkcheck.items import Result, Trend
from linkcheck.reports.changes import notice_of_run
from linkcheck.service import intake, own_runs
from linkcheck.service.context import Service
from linkcheck.service.models import Every
from linkcheck.service.run_options import as_of_now
from linkcheck.sites.starts import start_links
from linkcheck.store import repeating, run_pages, submissions
from linkcheck.store.database import Store
from linkcheck.store.links import stored_links
from linkcheck.store.repeating import PERIODS, Repeating
from linkcheck.store.runs import get_run
from linkcheck.store.submissions import Submission
from linkcheck.store.watch_events import ALERT, NewEvent
from linkcheck.watch.alerts import Alert
from linkcheck.watch.receivers import announce

logger = logging.getLogger(__name__)

PAUSE_AFTER_FAULT = 600
MAX_REPEATING = 100  # For one application.
LINKS_IN_ALERT = 20  # Of each kind.
RUN_CHANGED = "run_changed"  # The alert's name.

_CHANGES = (Trend.NEWLY_BROKEN, Trend.RECOVERED)


def check_again(service: Service, store: Store, app: str, run: Submission) -> Submission:
    """A site is crawled afresh. If the run repeats, the new one takes its place in the series."""
    stored = own_runs.stored(store, run)
    _tell_changes(service, store, app, run)
    options = as_of_now(stored.options, service.config.options)
    links = start_links(options) if options.site else stored_links(store, run.id)
    again = intake.submit(service, store, app, options, links, name=run.title)
    repeating.hand_on(store, run.id, again.id, time.time())
    return again


def set_repeat(store: Store, app: str, run: Submission, every: Every | None) -> None:
    before = repeating.get(store, run.id)
    if every is None:
        repeating.stop(store, run.id)
    elif not before and repeating.count(store, app) >= MAX_REPEATING:
        raise HTTPException(429, f"this application has {MAX_REPEATING} runs that repeat; stop one of them first")
    elif not before or before.every != every:
        owes_notice = bool(before and before.owes_notice)
        repeating.put(store, Repeating(run.id, app, every, time.time() + PERIODS[every], owes_notice))


def do_what_is_due(store: Store, service: Service) -> None:
    for series in repeating.with_work(store, now := time.time()):
        if run := submissions.find(store, series.app, series.run):
            _tell_changes(service, store, series.app, run)
            try:
                if series.due <= now:
                    check_again(service, store, series.app, run)
            except (HTTPException, LinkcheckError) as error:
                logger.error("run %d could not be repeated, and is tried again later: %s", run.id, error)
                repeating.put(store, series._replace(due=now + PAUSE_AFTER_FAULT, owes_notice=False))


def _tell_changes(service: Service, store: Store, app_name: str, run: Submission) -> None:
    """If the run owes a notice. A quiet day gives none."""
    series, stored = repeating.get(store, run.id), get_run(store, run.id)
    if not series or not series.owes_notice or not stored:
        return
    app, counts = service.applications[app_name], run_pages.count(store, run.id)
    notice = notice_of_run(store, stored)
    data: dict[str, Any] = {"run": run.id, "name": run.title}
    for trend in _CHANGES:
        rows = run_pages.worst_first(store, run.id, run_pages.Filter(trend=trend), counts, 0, LINKS_IN_ALERT)
        data[trend.value] = {"count": counts.trends[trend], "links": list(map(_brief, rows))}
    # A receiver that was written for other conditions may take any alert for the end of its link.
    is_for_people = not any(rule.name == "broken" for rule in app.rules)
    alert = Alert(f"/runs/{run.id}", RUN_CHANGED, time.time(), data, is_for_people)
    with store.transaction():
        if repeating.take_notice(store, run.id) and notice:
            detail = notice.title.removeprefix("linkcheck: ")
            event = NewEvent(app.name, None, alert.at, ALERT + RUN_CHANGED, detail, alert.link, is_news=True)
            announce(store, app, service.guards, alert, event, notice_body(*notice))


def _brief(row: Result) -> dict[str, Any]:
    return {"link": row.input, "source": row.source, "line": row.line, "message": row.message, "extra": row.extra}
