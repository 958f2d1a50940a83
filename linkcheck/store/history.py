"""Each link's history: when it last worked, since when it is broken, and how many checks in a row failed."""

import json
from collections.abc import Mapping, Sequence
from datetime import datetime, timedelta
from typing import Any

import orjson

from linkcheck.items import History, Result, Trend
from linkcheck.options import Options
from linkcheck.reasons import Verdict
from linkcheck.store.database import Store
from linkcheck.verdicts.page import fold

# CKAN's Dead or Alive extension draws the line at the same place.
LONG_BROKEN_CHECKS = 3
LONG_BROKEN_TIME = timedelta(hours=36)
FORGOTTEN_PER_STATEMENT = 5000

# Under these a link is asked another question. A longer time-out or another user agent carries its history on.
_RULES = ("failure_text", "failure_regex", "failure_markup", "require_text", "resolve")
_SWITCHES = ("text_selector", "require_in_stock", "expect_column", "mobile")
_IN_ANY_CASE = ("failure_text", "require_text", "expect_column")
_FAILING = (Verdict.BROKEN, Verdict.INVALID)
_NO_HISTORY = History()
_UNKNOWN = History(failed_checks=0)

# As one JSON value, since each row that is fetched makes the writer's thread wait for Python's lock.
_BEFORE = """
SELECT json_group_array(json_array(
    links.id, latest.run = links.run, latest.last_ok, latest.broken_since, latest.failed_checks,
    iif(latest.run = links.run, (SELECT link_trend FROM links AS first WHERE first.id = latest.link), NULL)
))
FROM json_each(?) AS asked
CROSS JOIN links ON links.id = asked.value AND links.verdict IS NULL
CROSS JOIN runs ON runs.id = links.run
CROSS JOIN latest ON latest.scope = runs.scope AND latest.target = links.written
"""
# Only a link's last copy in a run moves its history on, so that duplicates count once however they are batched.
_REMEMBER = """
REPLACE INTO latest
SELECT runs.scope, written, iif(instr(written, '@'), input, NULL), last_ok, broken_since, failed_checks, checked_at,
    run, links.id
FROM json_each(?) AS asked
CROSS JOIN links ON links.id = asked.value AND failed_checks IS NOT NULL AND written != ''
CROSS JOIN runs ON runs.id = links.run
WHERE NOT EXISTS (
    SELECT 1 FROM links AS copy INDEXED BY pending_links
    WHERE copy.run = links.run AND copy.host = links.host AND copy.target = links.target
        AND copy.spelling = links.spelling AND copy.verdict IS NULL
)
"""


def scope_of(store: Store, options: Options, *, trusted: bool, app: str | None) -> int:
    """Which history a new run belongs to. Call it in a transaction."""
    rules = {name: sorted(values) for name in _RULES if (values := getattr(options, name))}
    rules |= {name: [str(value)] for name in _SWITCHES if (value := getattr(options, name))}
    known = store.execute(
        "SELECT id, rules FROM scopes WHERE app IS ? AND trusted = ? ORDER BY id DESC", (app, trusted)
    )
    meaning = _meaning(rules)
    for scope, stored in known:
        if _meaning(orjson.loads(stored)) == meaning:
            return int(scope)
    [(scope,)] = store.execute(
        "INSERT INTO scopes VALUES (NULL, ?, ?, ?) RETURNING id", (app, trusted, json.dumps(rules))
    )
    return int(scope)


def _meaning(rules: Mapping[str, Any]) -> dict[str, set[str]]:
    """Without what makes no difference to a verdict: the texts' order, case and spacing."""
    return {name: set(map(fold, values) if name in _IN_ANY_CASE else values) for name, values in rules.items()}


def histories_with(store: Store, results: Sequence[Result]) -> list[History]:
    """What each link's history becomes with its result, which is not stored yet."""
    [(found,)] = store.execute(_BEFORE, (orjson.dumps([result.id for result in results]).decode(),))
    before: dict[int, History] = {}
    counted: dict[int, History] = {}  # A run that finds links may name one again after it has been stored.
    for id_, is_of_this_run, *past in orjson.loads(found):
        (counted if is_of_this_run else before)[id_] = History(*past)
    return [counted.get(result.id) or _advance(before.get(result.id), result) for result in results]


def history_of(store: Store, result: Result) -> History:
    """For a result on its way to a feed, which the writer may commit at any moment."""
    if result.history:
        return result.history
    [pending] = histories_with(store, [result])
    stored = store.execute(
        f"SELECT {', '.join(History._fields)} FROM links WHERE id = ? AND verdict IS NOT NULL", (result.id,)
    )
    return History(*stored[0]) if stored else pending


def remember(store: Store, ids: Sequence[int]) -> None:
    """Make these results, stored in the same transaction, their links' latest."""
    store.execute(_REMEMBER, (orjson.dumps(ids).decode(),))


def forget_unchecked(store: Store, since: str, *, clients_only: bool = False, dry_run: bool = False) -> int:
    """Drop the history of links that were last checked before `since`, in short steps. Returns how many."""
    stale = "checked_at < ?" + " AND +scope IN (SELECT id FROM scopes WHERE app IS NOT NULL)" * clients_only
    [(count,)] = store.execute(f"SELECT count(*) FROM latest WHERE {stale}", (since,))
    after = (0, "")
    while (
        count
        and not dry_run
        and (
            gone := store.execute(
                "DELETE FROM latest WHERE (scope, target) IN (SELECT scope, target FROM latest"
                f" WHERE (scope, target) >= (?, ?) AND {stale} ORDER BY 1, 2 LIMIT ?) RETURNING scope, target",
                (*after, since, FORGOTTEN_PER_STATEMENT),
            )
        )
    ):
        after = max(gone)
    return int(count)


def _advance(before: History | None, result: Result) -> History:
    now = result.checked_at
    if result.verdict is Verdict.OK:
        return History(now, None, 0, Trend.RECOVERED if before and before.failed_checks else None)
    if result.verdict not in _FAILING:
        return before or (_UNKNOWN if result.verdict is Verdict.UNSURE else _NO_HISTORY)
    last_ok, since, failed, _ = before or _UNKNOWN
    if not since or not failed:
        return History(last_ok, now, 1, Trend.NEWLY_BROKEN)
    long = (
        failed + 1 >= LONG_BROKEN_CHECKS
        and datetime.fromisoformat(now) - datetime.fromisoformat(since) >= LONG_BROKEN_TIME
    )
    return History(last_ok, since, failed + 1, Trend.LONG_BROKEN if long else Trend.STILL_BROKEN)
