"""Does the resolver work? It also says "no such name" when it has no network, no file handles or too much to do."""

import time
from collections import deque
from collections.abc import Iterator
from threading import Lock

ANSWER_WITHIN = 2.0

Query = tuple[str, str]  # A name and a type of record.


class NameServers:
    """Its questions go past the hosts file, straight to the system's name servers. They block."""

    def __init__(self) -> None:
        self._known: deque[str] = deque(maxlen=3)
        self._lock = Lock()
        self._asked_at = -float("inf")
        self._proof: Query | None = None  # What they answered when they were last asked.

    def knew(self, host: str) -> None:
        self._known.append(host)

    def work(self, missing: str, witnesses: tuple[str, ...]) -> bool:
        """Whether they know a name that surely exists. Names that go missing together share one answer."""
        denied_at = time.monotonic()
        with self._lock:
            if self._asked_at < denied_at:
                self._asked_at = time.monotonic()
                self._proof = self._first_answered(dict.fromkeys(self._sure_things(missing, witnesses)))
            return self._proof is not None

    def _sure_things(self, missing: str, witnesses: tuple[str, ...]) -> Iterator[Query]:
        if self._proof:
            yield self._proof
        yield from ((name, "A") for name in (*witnesses, *reversed(self._known.copy())))
        yield ".", "NS"
        yield f"{missing.rstrip('.').rpartition('.')[2]}.", "SOA"

    def _first_answered(self, queries: dict[Query, None]) -> Query | None:
        give_up_at = time.monotonic() + 2 * ANSWER_WITHIN
        for query in queries:
            try:
                if time.monotonic() < give_up_at and records(*query):
                    return query
            except NoReply:
                continue
        return None


class NoReply(Exception):
    pass


def records(name: str, kind: str) -> int | None:
    """How many records of this type the name has, or None if there is no such name."""
    from dns import exception, resolver  # Many runs meet no missing name.

    try:
        asker = resolver.Resolver()
        asker.timeout = ANSWER_WITHIN
        answer = asker.resolve(name, kind, raise_on_no_answer=False, lifetime=2 * ANSWER_WITHIN, search=True)
    except (resolver.NXDOMAIN, exception.FormError, exception.SyntaxError):
        return None  # The last two are for a name that no server could know.
    except (exception.DNSException, OSError) as error:
        raise NoReply from error
    return len(answer.rrset or ())
