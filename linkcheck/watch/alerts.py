"""Telling an application that a condition applies: its signed webhook, and notices by mail or chat."""

import hmac
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple
from urllib.parse import quote_plus

import orjson

from linkcheck.delivery import notices
from linkcheck.urls import mask_password

SIGNATURE_HEADERS = ("X-Signature", "X-Watchbot-Signature")


class Alert(NamedTuple):
    link: str
    condition: str
    at: float
    data: Any
    only_for_people: bool = False  # It is not sent to the webhook of the application's file.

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


def notice_body(alert: Alert, name: str = "", columns: Mapping[str, Any] | None = None) -> bytes:
    """`name` and `columns` are the watch's."""
    cells = (f"{heading}: {cell}" for heading, cell in (columns or {}).items() if cell not in (None, ""))
    text = "\n".join(filter(None, (name, mask_password(alert.link), describe(alert.data), *cells)))
    return notices.notice_body(f"linkcheck: {alert.condition}", text)
