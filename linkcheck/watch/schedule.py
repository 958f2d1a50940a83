"""When a watch is checked next. The time is always passed in."""

import math
from dataclasses import dataclass
from datetime import UTC, datetime, tzinfo
from functools import lru_cache
from typing import NamedTuple
from zoneinfo import ZoneInfo

from cronsim import CronSim, CronSimError
from dateutil.tz import tzlocal

_SHORTHANDS = {"@hourly": "0 * * * *", "@daily": "0 0 * * *", "@weekly": "0 0 * * 0", "@monthly": "0 0 1 * *"}


class Tier(NamedTuple):
    cron: str
    until_age: float = math.inf


@dataclass(frozen=True)
class Schedule:
    tiers: tuple[Tier, ...]
    zone: str | None = None  # None is the server's.

    def next_check(self, created: float, now: float) -> float | None:
        """The next tick of the first tier that the watch has not outgrown; None if it has outgrown all."""
        tier = next((tier for tier in self.tiers if now - created < tier.until_age), None)
        return self.next_tick(tier, now) if tier else None

    def next_tick(self, tier: Tier, now: float) -> float | None:
        return _next_tick(tier.cron, self.zone, int(now))


DEFAULT_TIERS = (Tier("*/15 * * * *", 86_400), Tier("0 * * * *", 7 * 86_400), Tier("0 */6 * * *"))


def read_cron(text: str) -> str:
    cron = _SHORTHANDS.get(text.strip(), text)
    try:
        next(CronSim(cron, datetime.now(UTC)))
    except (CronSimError, StopIteration) as error:
        why = str(error).lower() or "no date matches it"
        raise ValueError(f"expected a cron expression such as '*/5 * * * *', not {text!r} ({why})") from None
    return cron


@lru_cache(maxsize=256)
def _next_tick(cron: str, zone_name: str | None, now: int) -> float | None:
    zone: tzinfo = ZoneInfo(zone_name) if zone_name else tzlocal()
    ticks = (tick.timestamp() for tick in CronSim(cron, datetime.fromtimestamp(now, zone)))
    # In the hour that repeats in autumn, cronsim can offer a time of day from the hour's first passing.
    return next((tick for tick in ticks if tick > now), None)
