"""What watching writes to the store: new watches, the outcomes of checks, and what an edited file changes."""

import hashlib
import time
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import islice
from typing import Any

import orjson

from linkcheck.reasons import Finding
from linkcheck.store import outbox, watch_events, watches
from linkcheck.store.database import Store
from linkcheck.store.watch_events import ALERT, REMOVED, NewEvent
from linkcheck.store.watches import NO_LABELS, Labels
from linkcheck.urls import mask_password
from linkcheck.verdicts.inputs import read_input
from linkcheck.watch.alerts import describe, notice_body
from linkcheck.watch.applications import Application, Applications
from linkcheck.watch.outcome import Outcome, safe_note
from linkcheck.watch.receivers import Guards, announce, follow_file_webhook

ROWS_PER_TRANSACTION = 10_000  # Others that write to the store wait for no more than this.
MAX_REFUSALS_LISTED = 100

_SHOWN_BY_THE_STATE = ("broken", "recovered", "check404")  # Their alerts would repeat the news of its change.


@dataclass
class Added:
    added: int = 0
    already_watched: int = 0
    refused: int = 0
    refusals: list[tuple[str, str]] = field(default_factory=list)  # The first few: the link, and why.

    def refuse(self, link: str, why: str) -> None:
        self.refused += 1
        if len(self.refusals) < MAX_REFUSALS_LISTED:
            self.refusals.append((link[:1000], why))


def add_watches(
    store: Store,
    app: Application,
    links: Iterable[str],
    *,
    labels: Labels = NO_LABELS,
    columns: Mapping[str, Mapping[str, Any]] | None = None,
    check_now: bool = True,
    each_spelling: bool = False,
) -> Added:
    """All the links are read before any is stored, so a list that turns out to be unreadable adds nothing."""
    report, good = Added(), []
    for link in links:
        if why := _fault_of(link):
            report.refuse(link, why)
        else:
            good.append(link)
    rest, now, schedule = iter(good), time.time(), _digest(app.schedule)
    due = now if check_now else app.schedule.next_check(now, now)
    while part := list(islice(rest, ROWS_PER_TRANSACTION)):
        report.added += watches.add(
            store, app.name, part, now, due, schedule, labels=labels, columns=columns, each_spelling=each_spelling
        )
    report.already_watched = len(good) - report.added
    return report


def _fault_of(link: str) -> str | None:
    if "\0" in link or link.encode(errors="replace").decode() != link:
        return "This is not a link: it holds a character that no text can."
    forms = read_input(link)
    return forms.message if isinstance(forms, Finding) else None


def save_outcomes(store: Store, outcomes: Sequence[Outcome], apps: Applications, guards: Guards) -> None:
    """Call it in one transaction: an alert is then queued exactly when what led to it is stored."""
    eventful = [outcome for outcome in outcomes if outcome.change or outcome.alerts]
    # The client may have removed a watch while it was being checked.
    kept = watches.still_watched(store, [outcome.watch.id for outcome in eventful])
    eventful = [outcome for outcome in eventful if outcome.watch.id in kept]
    watch_events.add(store, [outcome.change for outcome in eventful if outcome.change])
    for outcome in eventful:
        if outcome.alerts:
            _save_alerts(store, outcome, apps[outcome.watch.app], guards)
    watch_events.trim(store, list(kept))
    watches.save_checked(store, [outcome.watch for outcome in outcomes if not outcome.removed])
    watches.count_checks(store, Counter(outcome.verdict for outcome in outcomes if outcome.verdict))


def _save_alerts(store: Store, outcome: Outcome, app: Application, guards: Guards) -> None:
    watch = outcome.watch
    shown = mask_password(watch.url)
    for alert in outcome.alerts:
        detail, is_news = safe_note(describe(alert.data), app), alert.condition not in _SHOWN_BY_THE_STATE
        event = NewEvent(app.name, watch.id, alert.at, ALERT + alert.condition, detail, shown, is_news)
        announce(store, app, guards, alert, event, notice_body(alert, watch.name, orjson.loads(watch.extra)))
    if outcome.removed:
        last = outcome.alerts[-1]
        why = safe_note(f"The condition {last.condition} has removeIfApplies. {watch.message or ''}".strip(), app)
        watch_events.add(store, [NewEvent(app.name, watch.id, last.at, REMOVED, why, shown, is_news=True)])
        watches.remove(store, watch.app, watch.id)


def follow_files(store: Store, apps: Applications) -> None:
    """At a start: stored watches take an edited schedule, and waiting webhooks a corrected address or secret."""
    now = time.time()
    for name, schedule, webhook in watches.known_apps(store):
        app = apps[name]
        if schedule != _digest(app.schedule):
            ticks = [(tier.until_age, app.schedule.next_tick(tier, now)) for tier in app.schedule.tiers]
            watches.reschedule(store, name, now, ticks)
        if app.webhook and webhook != _digest(app.webhook):
            follow_file_webhook(store, name, app.webhook)
        watches.remember_app(store, name, _digest(app.schedule), _digest(app.webhook))
    for kind in (outbox.Kind.WEBHOOK, outbox.Kind.NOTICE):
        outbox.free_claims(store, kind)


def _digest(part: object) -> str:
    return hashlib.sha256(repr(part).encode()).hexdigest()
