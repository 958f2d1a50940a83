"""Notices by mail or chat. They wait in the outbox, and Apprise carries them."""

import asyncio
import logging
import math
import re
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from hashlib import sha256
from typing import Any

import orjson

from linkcheck.delivery.sender import TIMEOUT, Sender
from linkcheck.errors import LinkcheckError, MissingExtra, OptionError, OutputError, StoreError
from linkcheck.net.guard import AddressRules
from linkcheck.options import Options
from linkcheck.options.declare import secret
from linkcheck.reports.changes import notice_of_run
from linkcheck.reports.terminal import complain, printable
from linkcheck.store import outbox
from linkcheck.store.database import Store, Writer
from linkcheck.store.notices import mark_told, untold_runs
from linkcheck.store.runs import Run, claim_run

ATTEMPTS = 2  # By one command. What is left goes out with the next run for the same address.
RETRY_SECONDS = 1

# How Slack, Discord, Mattermost, Rocket.Chat, Matrix and Zulip begin one.
_MENTION = re.compile(r"<|@(?=everyone|here|(?:channel|all|room)\b|\*\*)", re.IGNORECASE)


def notice_body(title: str, text: str) -> bytes:
    return orjson.dumps({"title": _quiet(title), "body": _quiet(text)})


def _quiet(text: str) -> str:
    """A page's text must not summon a whole chat channel, as <!channel> and @everyone would."""
    return _MENTION.sub("\\g<0>\u200b", text)


def notice_service(address: str) -> Any:
    """Raises ValueError if Apprise is missing, or does not know the address."""
    try:
        import apprise
    except ImportError:
        raise ValueError(str(MissingExtra("notify", "sending notices"))) from None
    logging.getLogger("apprise").propagate = False  # Its warnings can quote an address.
    service = apprise.Apprise()
    if not service.add(address) or len(service) != 1:
        raise ValueError("expected one address that Apprise knows, such as mailto://user:password@example.com")
    return service


def send_notice(service: Any, body: bytes) -> str | None:
    """None if it arrived, else why not. It blocks."""
    sent = service.notify(**orjson.loads(body), body_format="text")
    return None if sent else f"Apprise could not send it by {service[0].service_name}"


class NoticeSender(Sender):
    """The service's sender. `addresses` are by the names that the outbox has for them."""

    def __init__(self, store: Store, writer: Writer, addresses: Mapping[str, str]) -> None:
        super().__init__(store, writer, outbox.Kind.NOTICE)
        self._services = {receiver: notice_service(address) for receiver, address in addresses.items()}

    async def send(self, delivery: outbox.Delivery) -> str | None:
        if delivery.url not in self._services:
            return "the application's file no longer has this address"
        return await asyncio.to_thread(send_notice, self._services[delivery.url], delivery.body)


def notify_of_run(store: Store, run: Run, problems: Sequence[LinkcheckError]) -> list[LinkcheckError]:
    """`--notify`, for the run's owner to call as the crawl ends. Returns what could not be sent."""
    services = _services(run.options)
    for untold in untold_runs(store, run):
        if untold.id != run.id:
            if not (abandoned := claim_run(store, untold.id)):
                continue  # It is still running.
            abandoned.release()
        notice = notice_of_run(store, untold, problems if untold.id == run.id else ())
        with store.transaction():
            if notice:
                _enqueue(store, run.options, services, notice_body(*notice))
            mark_told(store, untold)
    return _send_waiting(store, services)


@contextmanager
def notifying_of_failure(options: Options) -> Iterator[None]:
    """Around all that comes before a crawl. It refuses a wrong address at once, and tells of a run that never began."""
    services = _services(options)
    try:
        yield
    except LinkcheckError as problem:
        if services:
            for unsent in notify_of_failure(options, problem):
                complain(unsent)
        raise


def notify_of_failure(options: Options, problem: LinkcheckError) -> list[LinkcheckError]:
    services = _services(options)
    body = notice_body("linkcheck: the run could not be completed", printable(str(problem)))
    with suppress(StoreError), Store(options.db) as store:
        _enqueue(store, options, services, body)
        return _send_waiting(store, services)
    # With no store there is no outbox.
    return [OutputError(error) for service in services.values() if (error := send_notice(service, body))]


def _services(options: Options) -> dict[str, Any]:
    """By a name that does not show the address, which holds a password."""
    try:
        return {
            f"{address.partition(':')[0]} {sha256(address.encode()).hexdigest()[:8]}": notice_service(secret(address))
            for address in options.notify
        }
    except ValueError as error:
        raise OptionError(f"option 'notify': {error}") from None


def _enqueue(store: Store, options: Options, services: Mapping[str, Any], body: bytes) -> None:
    for receiver in services:
        outbox.enqueue(store, receiver, AddressRules.of(options, trusted=True), {}, body, kind=outbox.Kind.RUN_NOTICE)


def _send_waiting(store: Store, services: Mapping[str, Any]) -> list[LinkcheckError]:
    problems: list[LinkcheckError] = []
    for receiver, service in services.items():
        failures = 0
        while delivery := outbox.claim(store, outbox.Kind.RUN_NOTICE, receiver, 2 * TIMEOUT):
            if (error := send_notice(service, delivery.body)) is None:
                outbox.delivered(store, delivery)
                continue
            outbox.postpone(store, delivery, -math.inf, error)  # It keeps its place before the newer ones.
            if (failures := failures + 1) == ATTEMPTS:
                problems.append(OutputError(f"a notice did not arrive ({error}); the next run sends it again"))
                break
            time.sleep(RETRY_SECONDS)
    return problems
