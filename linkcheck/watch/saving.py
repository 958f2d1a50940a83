"""What watching writes to the store: new watches, the outcomes of checks, and what an edited file changes."""

import hashlib
import time
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from itertools import islice

from linkcheck.net.guard import AddressRules
from linkcheck.reasons import Finding
from linkcheck.store import outbox, watches
from linkcheck.store.database import Store
from linkcheck.verdicts.inputs import read_input
from linkcheck.watch.alerts import Alert, notice_body
from linkcheck.watch.applications import Application, Applications
from linkcheck.watch.examine import Outcome

ROWS_PER_TRANSACTION = 10_000  # Others that write to the store wait for no more than this.
MAX_REFUSALS_LISTED = 100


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


def add_watches(store: Store, app: Application, links: Iterable[str]) -> Added:
    """All the links are read before any is stored, so a list that turns out to be unreadable adds nothing."""
    report, good = Added(), []
    for link in links:
        if why := _fault_of(link):
            report.refuse(link, why)
        else:
            good.append(link)
    rest, now = iter(good), time.time()
    while part := list(islice(rest, ROWS_PER_TRANSACTION)):
        report.added += watches.add(
            store, app.name, part, now, app.schedule.next_check(now, now), _digest(app.schedule)
        )
    report.already_watched = len(good) - report.added
    return report


def _fault_of(link: str) -> str | None:
    if "\0" in link or link.encode(errors="replace").decode() != link:
        return "This is not a link: it holds a character that no text can."
    forms = read_input(link)
    return forms.message if isinstance(forms, Finding) else None


def save_outcomes(store: Store, outcomes: Sequence[Outcome], apps: Applications, rules: AddressRules) -> None:
    """Call it in one transaction: an alert is then queued exactly when what led to it is stored."""
    for outcome in outcomes:
        watch = outcome.watch
        # The client may have removed the watch while it was being checked.
        if outcome.alerts and watches.get(store, watch.app, watch.id):
            for alert in outcome.alerts:
                _enqueue(store, alert, watch.id, apps[watch.app], rules)
        if outcome.removed:
            watches.remove(store, watch.app, watch.id)
    watches.save_checked(store, [outcome.watch for outcome in outcomes if not outcome.removed])


def _enqueue(store: Store, alert: Alert, watch_id: int, app: Application, rules: AddressRules) -> None:
    def enqueue(kind: outbox.Kind, url: str, headers: dict[str, str], body: bytes) -> None:
        outbox.enqueue(store, url, rules, headers, body, app=app.name, kind=kind, watch=watch_id, about=alert.about)

    if webhook := app.webhook:
        body = webhook.body(alert)
        enqueue(outbox.Kind.WEBHOOK, webhook.url, webhook.signatures(body), body)
    for receiver in notice_receivers(app):
        enqueue(outbox.Kind.NOTICE, receiver, {}, notice_body(alert))


def notice_receivers(app: Application) -> dict[str, str]:
    """Each Apprise address, by what the outbox calls it: the address is itself a credential."""
    return {f"notify[{number}] of {app.name}": address for number, address in enumerate(app.notify, 1)}


def follow_files(store: Store, apps: Applications) -> None:
    """At a start: stored watches take an edited schedule, and waiting webhooks a corrected address or secret."""
    now = time.time()
    for name, schedule, webhook in watches.known_apps(store):
        app = apps[name]
        if schedule != _digest(app.schedule):
            ticks = [(tier.until_age, app.schedule.next_tick(tier, now)) for tier in app.schedule.tiers]
            watches.reschedule(store, name, now, ticks)
        if app.webhook and webhook != _digest(app.webhook):
            outbox.readdress_webhooks(store, name, app.webhook.url, app.webhook.signatures)
        watches.remember_app(store, name, _digest(app.schedule), _digest(app.webhook))
    for kind in (outbox.Kind.WEBHOOK, outbox.Kind.NOTICE):
        outbox.free_claims(store, kind)


def _digest(part: object) -> str:
    return hashlib.sha256(repr(part).encode()).hexdigest()
