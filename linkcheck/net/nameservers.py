"""Is DNS itself up? The system's resolver also says "no such name" when it has no network or no file handles."""

import sys
import time
from collections import deque
from collections.abc import Callable

ANSWER_WITHIN = 2.0
ANSWER_HOLDS = 0.5  # One answer vouches for the look-ups that fail about the same time.
KNOWN_FOR = 300


class NameServers:
    def __init__(self) -> None:
        self._answered_at = -ANSWER_HOLDS
        self._known: deque[tuple[str, float]] = deque(maxlen=3)

    def knew(self, host: str) -> None:
        self._known.append((host, time.monotonic()))

    def still_know_others(self, host: str, look_up: Callable[[str], object]) -> bool:
        """Blocks. Some resolvers deny every name once their own link is gone."""
        now = time.monotonic()
        others = [name for name, at in self._known.copy() if name != host and now - at < KNOWN_FOR]
        return not others or any(map(look_up, reversed(others)))

    def are_up(self, host: str) -> bool:
        """Blocks. It asks for the name that was missing, so the servers learn nothing new."""
        if sys.platform == "win32" or time.monotonic() - self._answered_at < ANSWER_HOLDS:
            return True
        from dns import exception, name, resolver  # Many runs meet no missing name.

        try:
            asker = resolver.Resolver()
            asker.timeout = ANSWER_WITHIN
            asker.resolve(name.from_text(host), raise_on_no_answer=False, lifetime=2 * ANSWER_WITHIN)
        except (resolver.NXDOMAIN, exception.FormError, exception.SyntaxError):
            pass  # The last two are for a name that no server could know.
        except exception.DNSException:
            return False
        self._answered_at = time.monotonic()
        return True
