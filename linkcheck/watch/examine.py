"""One check of one watch: fetch its link, and ask its conditions."""

import asyncio
import inspect
import logging
import math
import time
import traceback
from collections import Counter
from collections.abc import Awaitable, Callable, Collection
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import lru_cache, partial
from typing import Any

import orjson

from linkcheck.engine.link_check import Plan
from linkcheck.items import Result
from linkcheck.options import Options
from linkcheck.reasons import check_failed
from linkcheck.store.watches import ASKED_FOR, Watch
from linkcheck.urls import mask_password
from linkcheck.verdicts.questions import WHOLE_PAGE
from linkcheck.watch.alerts import Alert
from linkcheck.watch.applications import Application, Rule
from linkcheck.watch.conditions import BUILT_IN, Reads
from linkcheck.watch.conditions.outside import Apis, Lookup
from linkcheck.watch.doubt import UNREACHABLE, follow_503, follow_silence
from linkcheck.watch.outcome import Findings, Outcome, outcome_of
from linkcheck.watch.visit import CannotTell, Visit

logger = logging.getLogger(__name__)

MAX_JSON_BYTES = 64_000  # Of a condition's state, and of its data.
CUSTOM_SECONDS = 60
CUSTOM_THREADS = 16

Fetcher = Callable[[Plan], Awaitable[Result]]  # Checks the link.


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
        states = {key: state for key, state in memory.get("states", {}).items() if key in rules}
        found = Findings(states, memory.get("doubts", {}))
        alarm = next((rule for rule in rules.values() if rule.name == "broken"), None)
        # A look between two ticks is only for the conditions that asked for it.
        if "again" in memory and watch.queued != ASKED_FOR and self._clock() < (memory["tick"] or math.inf):
            rules = {key: rule for key, rule in rules.items() if key in memory["again"]}
        reads = {rule.condition.reads for rule in rules.values()}
        if reads != {Reads.API}:
            found.result = await fetch(_plan_for(rules.values()))
            self._follow_doubts(watch, found.result, alarm, found)
        result = found.result
        if result and result.reason.inconclusive:
            found.problems.append(result.message)
            result = None
        removed = False
        for key, rule in rules.items():
            if not removed and (result or rule.condition.reads is Reads.API):
                removed = await self._ask(rule, key, watch, app, result, found) and rule.removes
        outcome = outcome_of(watch, app, found, self._clock())
        outcome.removed = removed
        return outcome

    def failed(self, watch: Watch, app: Application, error: Exception) -> Outcome:
        """A fault of our own costs a watch one check, and nothing that it remembers."""
        self._log_once("a watch could not be checked", error, app)
        memory, result = orjson.loads(watch.memory), Result.of(check_failed(error))
        found = Findings(memory.get("states", {}), memory.get("doubts", {}), result, problems=[result.message])
        return outcome_of(watch, app, found, self._clock())

    def _follow_doubts(self, watch: Watch, result: Result, alarm: Rule | None, found: Findings) -> None:
        now, doubts = self._clock(), found.doubts
        doubts["503"] = follow_503(result, doubts.get("503"), now)
        failures = (alarm.options if alarm else BUILT_IN["broken"].defaults)["failures"]
        doubts["silence"], data = follow_silence(result, doubts.get("silence"), now, failures)
        if data:
            # A receiver that was written for other conditions may take any alert for the end of its link.
            found.alerts.append(Alert(watch.url, UNREACHABLE, now, data, only_for_people=alarm is None))

    async def _ask(
        self, rule: Rule, key: str, watch: Watch, app: Application, result: Result | None, found: Findings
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

    def _log_once(self, what: str, error: BaseException, app: Application) -> None:
        """A fault that strikes one link often strikes a million."""
        if (what, type(error)) not in self._logged:
            self._logged.add((what, type(error)))
            logger.error("%s\n%s", what, app.redact(mask_password("".join(traceback.format_exception(error)))))


def options_for(watch: Watch, options: Options) -> Options:
    """The service's, with the watch's own failure texts."""
    return options if watch.failure_text == "[]" else _with_failure_text(options, watch.failure_text)


@lru_cache(maxsize=256)
def _with_failure_text(options: Options, texts: str) -> Options:
    return replace(options, failure_text=(*options.failure_text, *orjson.loads(texts)))


def _plan_for(rules: Collection[Rule]) -> Plan:
    """A custom condition gets the page itself. For ours, the worker that downloads it picks the text out."""
    ours = (rule for rule in rules if rule.condition.reads is Reads.TEXT and not rule.condition.custom)
    selectors = tuple({rule.options["selector"] or WHOLE_PAGE for rule in ours})
    return Plan(keeps_text=any(rule.condition.custom for rule in rules), selectors=selectors)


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
