"""From what a check found to the watch's new row and the events for its history."""

from dataclasses import dataclass, field
from typing import Any

import orjson

from linkcheck.items import Result
from linkcheck.store.uptime import Uptime
from linkcheck.store.watch_events import NewEvent
from linkcheck.store.watches import Watch
from linkcheck.urls import mask_password
from linkcheck.watch.alerts import Alert
from linkcheck.watch.applications import Application

MAX_NOTE_LENGTH = 700
LATE_SECONDS = 3600  # When a check comes later than this, as after a pause, the time between was not watched.


@dataclass
class Outcome:
    watch: Watch
    alerts: list[Alert] = field(default_factory=list)
    change: NewEvent | None = None  # Of its state, or of the reason for it.
    verdict: str | None = None  # None if the link itself was not fetched.
    removed: bool = False


@dataclass
class Findings:
    """What a check has gathered so far."""

    states: dict[str, Any]
    doubts: dict[str, Any]  # What is remembered of the inconclusive checks before.
    result: Result | None = None
    alerts: list[Alert] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)
    put_off: dict[str, float] = field(default_factory=dict)  # When each of these conditions wants another look.
    popularity: int | None = None


def outcome_of(watch: Watch, app: Application, found: Findings, now: float) -> Outcome:
    result, state, reason, message = found.result, watch.state, watch.reason, watch.message
    inconclusive = bool(result and result.reason.inconclusive)
    if result and not inconclusive:
        state = "denied" if result.reason.denied else result.verdict.replace("invalid", "broken")
        reason, message = result.reason.value, result.message
    elif not found.problems and state == "new":
        state, reason, message = "ok", "ok", "Its service answered."
    # An outage that a lasting 503 has shown began with the first of them.
    began = found.doubts["503"]["since"] if found.doubts.get("503") else now
    tick = app.schedule.next_check(watch.created, now)
    memory: dict[str, Any] = {"states": _filled(found.states)}
    if doubts := _filled(found.doubts):
        memory["doubts"] = doubts
    if found.put_off:
        memory |= {"again": list(found.put_off), "tick": tick}
    checked = watch._replace(
        due=min([*found.put_off.values(), *([tick] if tick else [])], default=None),
        rank=watch.rank if found.popularity is None else rank_of(found.popularity),
        turn=watch.turn if found.put_off else now,
        checked=now,
        state=state,
        reason=reason,
        message=message,
        problem=safe_note(" ".join(found.problems), app) or None,
        memory=orjson.dumps(memory).decode(),
        since=watch.since if state == watch.state else began,
        inconclusive=inconclusive,
        last_check=_summary(result) if result else watch.last_check,
    )
    outcome = Outcome(checked._replace(uptime=_uptime(watch, checked, result, began, now)), found.alerts)
    outcome.verdict = result.verdict.value if result else None
    if reason != watch.reason:
        is_news = state != watch.state and (watch.state, state) != ("new", "ok")
        outcome.change = NewEvent(watch.app, watch.id, now, state, safe_note(message or "", app), None, is_news)
    return outcome


def rank_of(popularity: int) -> int:
    return 1 + sum(popularity >= least for least in (1, 10, 100))


def safe_note(text: str, app: Application) -> str:
    """Short, and without the link's password or the application's credentials."""
    return app.redact(mask_password(text))[:MAX_NOTE_LENGTH].encode(errors="replace").decode() if text else ""


def _uptime(before: Watch, after: Watch, result: Result | None, began: float, now: float) -> str:
    uptime = Uptime.from_json(before.uptime)
    if now - (expected := before.due or before.checked or now) > LATE_SECONDS:
        uptime.lose_sight(expected)
    if after.inconclusive:
        uptime.lose_sight(now)
    else:
        uptime.enter(began, after.state, after.message or "")
    if result:
        uptime.add_time(now, result.response_ms, result.verdict.value)
    return uptime.to_json()


def _summary(result: Result) -> str:
    names = ("verdict", "reason", "message", "status", "response_ms")
    return orjson.dumps({name: getattr(result, name) for name in names}).decode()


def _filled(remembered: dict[str, Any]) -> dict[str, Any]:
    return {key: kept for key, kept in remembered.items() if kept}
