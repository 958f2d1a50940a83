"""Telling an application that a condition applies: its signed webhook, and notices by mail or chat."""

import asyncio
import hmac
import logging
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple
from urllib.parse import quote_plus

import orjson

from linkcheck.delivery.sender import Sender
from linkcheck.errors import MissingExtra
from linkcheck.store.database import Store, Writer
from linkcheck.store.outbox import Delivery, Kind
from linkcheck.urls import mask_password

SIGNATURE_HEADERS = ("X-Signature", "X-Watchbot-Signature")


class Alert(NamedTuple):
    link: str
    condition: str
    at: float
    data: Any

    @property
    def about(self) -> str:
        return f"{self.condition}: {mask_password(self.link)}"


@dataclass(frozen=True)
class Webhook:
    url: str
    secret: str
    encode_link: bool = True

    def body(self, alert: Alert) -> bytes:
        # Ruby's form encoding differs from Python's in these two characters.
        link = quote_plus(alert.link, safe="*").replace("~", "%7E") if self.encode_link else alert.link
        return orjson.dumps(
            {"link": link, "condition": alert.condition, "timestamp": int(alert.at), "data": alert.data}
        )

    def signatures(self, body: bytes) -> dict[str, str]:
        return dict.fromkeys(SIGNATURE_HEADERS, f"sha1={hmac.new(self.secret.encode(), body, 'sha1').hexdigest()}")


def describe(data: Any) -> str:
    """An alert's data for people."""
    if isinstance(data, dict):
        return "\n".join(f"{name.replace('_', ' ')}: {value}" for name, value in data.items() if value is not None)
    return "" if data is True else str(data)


def notice_body(alert: Alert) -> bytes:
    text = f"{mask_password(alert.link)}\n{describe(alert.data)}".strip()
    # A page's text must not summon a whole chat channel, as <!channel> and @everyone would.
    quiet = text.replace("<", "<\u200b").replace("@everyone", "@\u200beveryone").replace("@here", "@\u200bhere")
    return orjson.dumps({"title": f"linkcheck: {alert.condition}", "body": quiet})


def notice_service(address: str) -> Any:
    try:
        import apprise
    except ImportError:
        raise ValueError(str(MissingExtra("notify", "sending notices"))) from None
    logging.getLogger("apprise").propagate = False  # Its warnings can quote an address.
    service = apprise.Apprise()
    if not service.add(address) or len(service) != 1:
        raise ValueError("expected one address that Apprise knows, such as mailto://user:password@example.com")
    return service


class NoticeSender(Sender):
    def __init__(self, store: Store, writer: Writer, addresses: Mapping[str, str]) -> None:
        super().__init__(store, writer, Kind.NOTICE)
        self._services = {receiver: notice_service(address) for receiver, address in addresses.items()}

    async def send(self, delivery: Delivery) -> str | None:
        if delivery.url not in self._services:
            return "the application's file no longer has this address"
        service = self._services[delivery.url]
        sent = await asyncio.to_thread(service.notify, **orjson.loads(delivery.body), body_format="text")
        return None if sent else f"Apprise could not send it by {service[0].service_name}"
