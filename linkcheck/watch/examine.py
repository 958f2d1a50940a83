"""One check of one watch: ask its conditions, and work out its new row and the alerts to send."""

import asyncio
import inspect
import logging
import math
import time
import traceback
from collections import Counter
from collections.abc import Awaitable, Callable, Collection
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import orjson

from linkcheck.engine.link_check import Plan
from linkcheck.items import Result, timestamp
from linkcheck.reasons import check_failed
from linkcheck.store.watches import ASKED_FOR, Watch
from linkcheck.urls import mask_password
from linkcheck.verdicts.questions import WHOLE_PAGE
from linkcheck.watch.alerts import Alert, describe
from linkcheck.watch.applications import Application, Rule
from linkcheck.watch.conditions import Reads
from linkcheck.watch.conditions.outside import Apis, Lookup
from linkcheck.watch.visit import CannotTell, Visit

logger = logging.getLogger(__name__)

HISTORY_LENGTH = 50
MAX_NOTE_LENGTH = 700
MAX_JSON_BYTES = 64_000  # Of a condition's state, and of its data.
CUSTOM_SECONDS = 60
CUSTOM_THREADS = 16

Fetcher = Callable[[Plan], Awaitable[Result]]  # Checks the link.


@dataclass
class Outcome:
    watch: Watch
    alerts: list[Alert] = field(default_factory=list)
    removed: bool = False


@dataclass
class _Findings:
    """What a check has gathered so far."""

    states: dict[str, Any]
    alerts: list[Alert] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)
    put_off: dict[str, float] = field(default_factory=dict)  # When each of these conditions wants another look.
    popularity: int | None = None


class Examiner:
    def __init__(self, apis: Apis, clock: Callable[[], float] = time.time) -> None:
        self._apis = apis
        self._clock = clock
        self._threads = ThreadPoolExecutor(CUSTOM_THREADS, "condition")
        self._free_threads = asyncio.Semaphore(CUSTOM_THREADS)
        self._logged: set[tuple[str, type]] = set()

    async def examine(self, watch: Watch, app: Application, fetch: Fetcher) -> Outcome:
        memory = orjson.loads(watch.memory)
        rules = _matching_rules(app, watch.url)
        found = _Findings({key: state for key, state in memory.get("states", {}).items() if key in rules})
        # A look between two ticks is only for the conditions that asked for it.
        if "again" in memory and watch.queued != ASKED_FOR and self._clock() < (memory["tick"] or math.inf):
            rules = {key: rule for key, rule in rules.items() if key in memory["again"]}
        reads = {rule.condition.reads for rule in rules.values()}
        result = None if reads == {Reads.API} else await fetch(_plan_for(rules.values()))
        if result and result.reason.inconclusive:
            found.problems.append(result.message)
            result = None
        for key, rule in rules.items():
            if result or rule.condition.reads is Reads.API:
                fired = await self._ask(rule, key, watch, app, result, found)
                if fired and rule.removes:
                    return Outcome(watch, found.alerts, removed=True)
        return Outcome(self._updated(watch, app, result, found), found.alerts)

    def failed(self, watch: Watch, app: Application, error: Exception) -> Outcome:
        """A fault of our own costs a watch one check, and nothing that it remembers."""
        self._log_once("a watch could not be checked", error, app)
        found = _Findings(orjson.loads(watch.memory).get("states", {}))
        found.problems.append(check_failed(error).message)
        return Outcome(self._updated(watch, app, None, found))

    async def _ask(
        self, rule: Rule, key: str, watch: Watch, app: Application, result: Result | None, found: _Findings
    ) -> bool:
        now, state = self._clock(), _as_json(found.states.get(key, {}))
        given = (watch.url, now, state, rule.options, app.settings)
        asks_api = rule.condition.reads is Reads.API
        visit = Visit(*given, result) if result and not asks_api else Lookup(*given, partial(self._apis.of, app.name))
        try:
            try:
                data = _as_json(await self._decide(rule, visit))
            except CannotTell as why:
                data = None
                found.problems.append(str(why))
                if why.again_in is not None:
                    found.put_off[key] = self._clock() + max(why.again_in, 1)
            found.states[key] = _as_json(visit.state)
            if visit.popularity is not None:
                found.popularity = max(found.popularity or 0, int(visit.popularity))
        except (Exception, SystemExit) as error:
            self._log_once(f"the condition {rule.name} of {app.name} failed", error, app)
            found.problems.append(f"The condition {rule.name} failed: {type(error).__name__}: {error}")
            return False
        if data:
            found.alerts.append(Alert(watch.url, rule.name, now, data))
        return bool(data)

    async def _decide(self, rule: Rule, visit: Visit | Lookup) -> Any:
        decide = rule.condition.decide
        if rule.condition.custom:
            async with self._free_threads, asyncio.timeout(CUSTOM_SECONDS):  # Waiting for a thread is not its time.
                answer = await asyncio.wrap_future(self._threads.submit(decide, visit))
        else:
            answer = decide(visit)
        if not inspect.isawaitable(answer):
            return answer
        return await asyncio.wait_for(answer, CUSTOM_SECONDS if rule.condition.custom else None)

    def _updated(self, watch: Watch, app: Application, result: Result | None, found: _Findings) -> Watch:
        now, events = self._clock(), []
        state, reason, message = watch.state, watch.reason, watch.message
        if result:
            state = "denied" if result.reason.denied else result.verdict.replace("invalid", "broken")
            reason, message = result.reason.value, result.message
        elif not found.problems and state == "new":
            state, reason, message = "ok", "ok", "Its service answered."
        if reason != watch.reason:
            events.append((state, message or ""))
        events += [(f"alert: {alert.condition}", describe(alert.data)) for alert in found.alerts]
        tick = app.schedule.next_check(watch.created, now)
        memory: dict[str, Any] = {"states": {key: kept for key, kept in found.states.items() if kept}}
        if found.put_off:
            memory |= {"again": list(found.put_off), "tick": tick}
        return watch._replace(
            due=min([*found.put_off.values(), *([tick] if tick else [])], default=None),
            rank=watch.rank if found.popularity is None else rank_of(found.popularity),
            turn=watch.turn if found.put_off else now,
            checked=now,
            state=state,
            reason=reason,
            message=message,
            problem=_note(" ".join(found.problems), app) or None,
            memory=orjson.dumps(memory).decode(),
            history=_extended(watch.history, events, now, app),
        )

    def _log_once(self, what: str, error: BaseException, app: Application) -> None:
        """A fault that strikes one link often strikes a million."""
        if (what, type(error)) not in self._logged:
            self._logged.add((what, type(error)))
            logger.error("%s\n%s", what, app.redact(mask_password("".join(traceback.format_exception(error)))))


def _plan_for(rules: Collection[Rule]) -> Plan:
    """A custom condition gets the page itself. For ours, the worker that downloads it picks the text out."""
    ours = (rule for rule in rules if rule.condition.reads is Reads.TEXT and not rule.condition.custom)
    selectors = tuple({rule.options["selector"] or WHOLE_PAGE for rule in ours})
    return Plan(keeps_text=any(rule.condition.custom for rule in rules), selectors=selectors)


def rank_of(popularity: int) -> int:
    return 1 + sum(popularity >= least for least in (1, 10, 100))


def _matching_rules(app: Application, url: str) -> dict[str, Rule]:
    """By the keys of their states. Two equal entries that match one link each get a state."""
    seen: Counter[str] = Counter()
    rules = {}
    full = url if "://" in url else f"https://{url}"  # Lists hold bare addresses, and patterns expect a scheme.
    for rule in app.rules:
        if rule.matches(full):
            rules[rule.key + "+" * seen[rule.key]] = rule
            seen[rule.key] += 1
    return rules


def _as_json(value: Any) -> Any:
    """A copy, as it will come back from the store."""
    text = orjson.dumps(value)
    if len(text) > MAX_JSON_BYTES:
        raise ValueError(f"its state or its data is larger than {MAX_JSON_BYTES:,} bytes")
    return orjson.loads(text)


def _note(text: str, app: Application) -> str:
    return app.redact(mask_password(text))[:MAX_NOTE_LENGTH].encode(errors="replace").decode() if text else ""


def _extended(history: str, events: list[tuple[str, str]], now: float, app: Application) -> str:
    if not events:
        return history
    added = [{"at": timestamp(now), "event": event, "detail": _note(detail, app)} for event, detail in events]
    return orjson.dumps([*orjson.loads(history), *added][-HISTORY_LENGTH:]).decode()
