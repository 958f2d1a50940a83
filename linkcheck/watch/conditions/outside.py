"""What the clients of outside APIs share: pacing, rate limits and sign-in tokens."""

import asyncio
import time
from collections import defaultdict
from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NoReturn
from urllib.parse import urlencode

import orjson

from linkcheck.net.client import Client
from linkcheck.net.guard import AddressRules
from linkcheck.options import Options
from linkcheck.verdicts.evidence import FetchError, Reply
from linkcheck.verdicts.status import retry_after
from linkcheck.watch.visit import CannotTell

GAP = 0.05  # Between requests to one API, as between those to any host.
USUAL_PAUSE = 60
LONGEST_PAUSE = 86_400
TOKEN_MARGIN = 60


@dataclass
class _Token:
    value: str | CannotTell = ""
    until: float = 0.0


class Api:
    """One application's use of one outside service."""

    def __init__(self, name: str, client: Client, rules: AddressRules, options: Options | None) -> None:
        self.name = name
        self._client, self._rules, self._options = client, rules, options
        self._next_at = self._paused_until = 0.0
        self._token = _Token()
        self._signing_in = asyncio.Lock()

    async def request(
        self, url: str, headers: Mapping[str, str] | None = None, form: Mapping[str, str] | None = None
    ) -> Reply:
        """A whole reply that is no 429. With a form, the request is a POST."""
        self._keep_pause()
        now = time.monotonic()
        self._next_at = max(self._next_at + GAP, now)
        await asyncio.sleep(self._next_at - now)
        self._keep_pause()
        sent: dict[str, Any] = {"headers": headers}
        if form:
            headers = {"Content-Type": "application/x-www-form-urlencoded;charset=UTF-8", **(headers or {})}
            sent = {"headers": headers, "method": "POST", "body": urlencode(form).encode()}
        try:
            reply = await self._client.request(url, self._rules, via=self._options, **sent)
        except FetchError as error:
            raise CannotTell(f"{self.name} could not be asked: {error}") from None
        if reply.status == 429:
            self.back_off(_asked_wait(reply))
        if reply.headers.get("x-rate-limit-remaining") == "0":
            self._pause(_asked_wait(reply))
        if not reply.complete:
            raise CannotTell(f"The reply of {self.name} broke off, or is too long.")
        return reply

    def back_off(self, seconds: float) -> NoReturn:
        self._pause(seconds)
        raise self._limited()

    def refusal(self, reply: Reply, why: object = None) -> CannotTell:
        return CannotTell(f"{self.name} answered {reply.status}" + (f": {why}" if why else "."))

    async def token(self, sign_in: Callable[[], Awaitable[Reply]]) -> str:
        """An OAuth 2 access token, kept while it lasts. A refusal is kept for a minute, so as not to be locked out."""
        async with self._signing_in:
            if self._token.until <= time.monotonic():
                reply = await sign_in()
                said = json_of(reply)
                if isinstance(token := said.get("access_token"), str):
                    lasts = float(said.get("expires_in", LONGEST_PAUSE)) - TOKEN_MARGIN
                    self._token = _Token(token, time.monotonic() + lasts)
                else:
                    why = said.get("error_description") or dig(said, "errors", 0, "message") or said.get("error")
                    refusal = self.refusal(reply, f"signing in failed ({why or 'no token came'}).")
                    self._token = _Token(refusal, time.monotonic() + USUAL_PAUSE)
        if isinstance(self._token.value, CannotTell):
            raise self._token.value.with_traceback(None)
        return self._token.value

    def forget_token(self) -> None:
        self._token = _Token()

    def _pause(self, seconds: float) -> None:
        self._paused_until = time.monotonic() + min(max(seconds, 1), LONGEST_PAUSE)

    def _keep_pause(self) -> None:
        if time.monotonic() < self._paused_until:
            raise self._limited()

    def _limited(self) -> CannotTell:
        return CannotTell(f"The rate limit of {self.name} is reached.", again_in=self._paused_until - time.monotonic())


class Apis:
    """Every application's, over one pool of connections. Their addresses are the operator's own, and so trusted."""

    def __init__(self, rules: AddressRules, options: Options | None = None) -> None:
        """`options` give the proxy and the certificate checks."""
        self._rules, self._options = rules, options
        self._known: dict[str, dict[str, Api]] = defaultdict(dict)

    @cached_property
    def _client(self) -> Client:
        return Client()

    def of(self, app: str, name: str) -> Api:
        if name not in self._known[app]:
            self._known[app][name] = Api(name, self._client, self._rules, self._options)
        return self._known[app][name]

    async def close(self) -> None:
        if self._known:
            await self._client.close()


@dataclass(slots=True)
class Lookup:
    """What `Visit` is to other conditions, for one that asks an API and has no use for the link's own page."""

    url: str
    now: float
    state: dict[str, Any]
    options: Mapping[str, Any]
    settings: Mapping[str, Any]
    api: Callable[[str], Api]
    popularity: int | None = None


def json_of(reply: Reply) -> dict[str, Any]:
    """The reply's object; an empty one for anything else, such as a gateway's error page."""
    try:
        value = orjson.loads(reply.body)
    except ValueError:
        return {}
    return value if isinstance(value, dict) else {}


def dig(value: Any, *path: str | int) -> Any:
    try:
        for step in path:
            value = value[step]
    except (LookupError, TypeError):
        return None
    return value


def _asked_wait(reply: Reply) -> float:
    reset = reply.headers.get("x-rate-limit-reset", "")
    if reset.isascii() and reset.isdigit():
        return float(reset) + 1 - time.time()
    return retry_after(reply, time.time()) or USUAL_PAUSE
