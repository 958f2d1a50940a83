"""Calls to a portal's API. The key goes to the call that it was meant for, and nowhere else."""

import asyncio
import json
import os
import time
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple, Self
from urllib.parse import urlencode

from linkcheck.errors import InputError, OptionError
from linkcheck.net.client import MAX_REPLY_BYTES, Client
from linkcheck.net.guard import AddressRules
from linkcheck.options import Options
from linkcheck.options.declare import one_line, secret
from linkcheck.options.fetching import web_address
from linkcheck.urls import Url, parse_url
from linkcheck.verdicts.evidence import FetchError, Reply
from linkcheck.verdicts.status import PASSING_FAULTS, asks_to_slow_down, may_pass, retry_after

CALLS_AT_ONCE = 8
LONGEST_PAUSE = 60


class SiteError(InputError):
    """A call to the portal gave nothing usable."""


class ReplyTooLarge(SiteError):
    pass


@dataclass(frozen=True)
class Site:
    base: Url  # Its path ends in a slash.
    key: str | None = field(default=None, repr=False)
    key_header: str = "Authorization"

    @classmethod
    def given(cls, url: str | None, key: str | None, key_variable: str, key_header: str = "Authorization") -> Self:
        try:
            base = parse_url(web_address(url))
        except ValueError as error:
            raise OptionError(f"the portal's url: {error}") from None
        try:
            key = secret(os.environ.get(key_variable, "") if key is None else key).strip()
            return cls(base.at(base.path.rstrip("/") + "/"), one_line(key) if key else None, key_header)
        except ValueError as error:
            raise OptionError(f"the portal's key: {error}") from None

    def options(self, given: Mapping[str, Any]) -> Options:
        """Strangers wrote its links, but those to the portal itself may be on a private address."""
        options = Options.build({**given, "allow_origin": self.base.origin})
        if options.needs_auth_host:
            raise options.auth_host_needed("a portal can link to any site")
        return replace(options, cluster=None)  # linkcheck.toml may name one, and the key must stay on this machine.


class Answer(NamedTuple):
    status: int
    body: bytes

    @property
    def succeeded(self) -> bool:
        return 200 <= self.status < 300

    @property
    def is_page(self) -> bool:
        return self.body.lstrip().startswith(b"<")

    def json(self) -> Any:
        """None if it is not JSON."""
        try:
            return json.loads(self.body)
        except (ValueError, RecursionError):
            return None

    @property
    def described(self) -> str:
        return f"{self.status} with a web page, not JSON" if self.is_page else str(self.status)


class SiteClient:
    def __init__(self, site: Site, options: Options, timeout: float) -> None:
        self.site = site
        self._options = options
        self._timeout = timeout
        self._rules = AddressRules.of(options, trusted=True)
        self._client = Client()
        self._turns = asyncio.Semaphore(CALLS_AT_ONCE)

    async def close(self) -> None:
        await self._client.close()

    def address(self, path: str) -> str:
        """For messages."""
        return self.site.base.shown + path

    async def call(self, path: str, query: Mapping[str, Any] | None = None, body: Any = None) -> Answer:
        """A GET, or with `body` a POST of JSON. Faults that may pass are retried; SiteError if no answer came."""
        encoded = urlencode(query or {}, errors="replace")
        url = self.site.base.at(self.site.base.path + path + (f"?{encoded}" if encoded else ""))
        data = None if body is None else json.dumps(body).encode()
        attempt = 0
        while True:
            last, pause = attempt >= self._options.retries, float(2**attempt)
            try:
                reply = await self._follow(url, path, data)
            except FetchError as error:
                if last or error.finding.reason not in PASSING_FAULTS:
                    raise SiteError(f"cannot reach {self.address(path)}: {error}") from error
            else:
                if len(reply.body) >= MAX_REPLY_BYTES:
                    raise ReplyTooLarge(f"{self.address(path)} sent more than {MAX_REPLY_BYTES:,} bytes")
                if last and not reply.complete:
                    raise SiteError(f"the answer from {self.address(path)} broke off")
                if last or (reply.complete and not may_pass(reply) and not asks_to_slow_down(reply)):
                    return Answer(reply.status, reply.body)
                pause = max(pause, retry_after(reply, time.time()) or 0)
            await asyncio.sleep(min(pause, LONGEST_PAUSE))
            attempt += 1

    def without_key(self, text: str) -> str:
        """A site's error message may repeat it."""
        return text.replace(self.site.key, "***") if self.site.key else text

    async def _follow(self, url: Url, path: str, data: bytes | None) -> Reply:
        headers = {"Accept": "application/json"}
        headers |= {} if data is None else {"Content-Type": "application/json"}
        headers |= {self.site.key_header: self.site.key} if self.site.key else {}
        async with self._turns:
            return await self._client.request(
                url.with_password,
                self._rules,
                method="GET" if data is None else "POST",
                headers=headers,
                body=data,
                timeout=self._timeout,
                user_agent=self._options.user_agent,
                via=self._options,
                vet_redirect=lambda to: self._require_same_call(to, path),
            )

    def _require_same_call(self, to: Url, path: str) -> None:
        """Going on without the key would give a stranger's view of the portal, and so a shorter list."""
        root, found, rest = to.path.rpartition(path)
        if not found or rest.strip("/"):
            raise SiteError(
                f"{self.address(path)} redirects to {to.origin}{to.path}, which is not the API;"
                " check the address and the key"
            )
        if self.site.key and to.origin != self.site.base.origin:
            raise SiteError(
                f"{self.address(path)} redirects to another site, where the key is not sent;"
                f" if the portal has moved, give its address as {to.origin}{root}"
            )
