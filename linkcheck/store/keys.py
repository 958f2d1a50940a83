"""The service's keys, and the browser sessions that they open. Only hashes are stored."""

import re
import secrets
import time
from hashlib import sha256
from typing import NamedTuple

from linkcheck.errors import OptionError
from linkcheck.items import timestamp
from linkcheck.store.database import Store

DAY = 86_400
SESSION_SECONDS = 14 * DAY
CODE_SECONDS = 900
SIGN_IN_PATH = "/signin?code="

_APPLICATION = re.compile(r"\w[\w.-]{0,63}")
# Long enough that its plain hash cannot be searched for, and with nothing that a header would read otherwise.
_KEY = re.compile(r"[!#-+\--~]{16,256}")
_USABLE = "revoked_at IS NULL AND (api_keys.expires_at IS NULL OR api_keys.expires_at > :now)"


class Key(NamedTuple):
    id: int
    app: str
    created_at: str
    expires_at: str | None
    state: str  # active, expired or revoked


class Caller(NamedTuple):
    app: str
    is_owner: bool  # Of the store: it also sees the runs of commands.


def create_key(
    store: Store, app: str, *, key: str | None = None, days: float | None = None, owner: bool = False
) -> str:
    _check_name(app)
    key = secrets.token_hex(16) if key is None else key.strip()
    if not _KEY.fullmatch(key):
        raise OptionError("a key has 16 to 256 ASCII characters, with no space, comma or double quote")
    expires_at = None if days is None else timestamp(time.time() + days * DAY)
    if not store.execute(
        "INSERT INTO api_keys (app, hash, created_at, expires_at, owner) VALUES (?, ?, ?, ?, ?)"
        " ON CONFLICT DO NOTHING RETURNING 1",
        (app, _hash(key), timestamp(), expires_at, owner),
    ):
        raise OptionError("that key is stored already; if it is revoked or expired, run linkcheck keys prune first")
    return key


def list_keys(store: Store) -> list[Key]:
    rows = store.execute(
        "SELECT id, app, created_at, expires_at,"
        f" CASE WHEN {_USABLE} THEN 'active' WHEN revoked_at IS NULL THEN 'expired' ELSE 'revoked' END"
        " FROM api_keys ORDER BY id",
        {"now": timestamp()},
    )
    return list(map(Key._make, rows))


def revoke_keys(store: Store, *, id_or_key: str | None = None, app: str | None = None) -> int:
    """One key, or all of an application's. Returns how many there were."""
    store.execute("DELETE FROM owner_sessions WHERE app = ?", (app,))
    rows = store.execute(
        "UPDATE api_keys SET revoked_at = coalesce(revoked_at, ?)"
        " WHERE CAST(id AS TEXT) = ? OR hash = ? OR app = ? RETURNING 1",
        (timestamp(), id_or_key, id_or_key and _hash(id_or_key), app),
    )
    return len(rows)


def prune_keys(store: Store) -> int:
    return len(store.execute(f"DELETE FROM api_keys WHERE NOT ({_USABLE}) RETURNING 1", {"now": timestamp()}))


def caller_with_key(store: Store, key: str) -> Caller | None:
    """Hashes are compared, so the time that this takes says nothing of any key."""
    rows = store.execute(
        f"SELECT app, owner FROM api_keys WHERE hash = :hash AND {_USABLE}", {"hash": _hash(key), "now": timestamp()}
    )
    return Caller(rows[0][0], bool(rows[0][1])) if rows else None


def open_session(store: Store, key: str) -> str | None:
    """The new session's token; None if the key opens nothing."""
    if not caller_with_key(store, key):
        return None
    token = secrets.token_urlsafe(32)
    with store.transaction():
        store.execute("DELETE FROM sessions WHERE expires_at <= ?", (timestamp(),))
        store.execute(
            "INSERT INTO sessions SELECT ?, id, ? FROM api_keys WHERE hash = ?",
            (_hash(token), timestamp(time.time() + SESSION_SECONDS), _hash(key)),
        )
    return token


def create_code(store: Store, app: str) -> str:
    """It signs the store's owner in once, as this application."""
    _check_name(app)
    code = secrets.token_urlsafe(24)
    with store.transaction():
        store.execute("DELETE FROM owner_sessions WHERE expires_at <= ?", (timestamp(),))
        store.execute(
            "INSERT INTO owner_sessions VALUES (?, ?, FALSE, ?)",
            (_hash(code), app, timestamp(time.time() + CODE_SECONDS)),
        )
    return code


def open_owner_session(store: Store, code: str) -> str | None:
    """The new session's token; None if the code is wrong, used or too old."""
    token = secrets.token_urlsafe(32)
    opened = store.execute(
        "UPDATE owner_sessions SET hash = ?, opened = TRUE, expires_at = ?"
        " WHERE hash = ? AND NOT opened AND expires_at > ? RETURNING 1",
        (_hash(token), timestamp(time.time() + SESSION_SECONDS), _hash(code), timestamp()),
    )
    return token if opened else None


def caller_with_session(store: Store, token: str) -> Caller | None:
    rows = store.execute(
        "SELECT app, owner FROM sessions JOIN api_keys ON api_keys.id = key"
        f" WHERE sessions.hash = :hash AND sessions.expires_at > :now AND {_USABLE}"
        " UNION ALL SELECT app, TRUE FROM owner_sessions WHERE hash = :hash AND opened AND expires_at > :now",
        {"hash": _hash(token), "now": timestamp()},
    )
    return Caller(rows[0][0], bool(rows[0][1])) if rows else None


def close_session(store: Store, token: str) -> None:
    for table in ("sessions", "owner_sessions"):
        store.execute(f"DELETE FROM {table} WHERE hash = ?", (_hash(token),))


def _check_name(app: str) -> None:
    if not _APPLICATION.fullmatch(app):
        raise OptionError("an application's name has up to 64 letters, digits, dots, dashes and underscores")


def _hash(secret: str) -> str:
    return sha256(secret.encode(errors="replace")).hexdigest()
