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


def create_key(store: Store, app: str, *, key: str | None = None, days: float | None = None) -> str:
    if not _APPLICATION.fullmatch(app):
        raise OptionError("an application's name has up to 64 letters, digits, dots, dashes and underscores")
    key = secrets.token_hex(16) if key is None else key.strip()
    if not _KEY.fullmatch(key):
        raise OptionError("a key has 16 to 256 ASCII characters, with no space, comma or double quote")
    expires_at = None if days is None else timestamp(time.time() + days * DAY)
    if not store.execute(
        "INSERT INTO api_keys (app, hash, created_at, expires_at) VALUES (?, ?, ?, ?)"
        " ON CONFLICT DO NOTHING RETURNING 1",
        (app, _hash(key), timestamp(), expires_at),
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
    rows = store.execute(
        "UPDATE api_keys SET revoked_at = coalesce(revoked_at, ?)"
        " WHERE CAST(id AS TEXT) = ? OR hash = ? OR app = ? RETURNING 1",
        (timestamp(), id_or_key, id_or_key and _hash(id_or_key), app),
    )
    return len(rows)


def prune_keys(store: Store) -> int:
    return len(store.execute(f"DELETE FROM api_keys WHERE NOT ({_USABLE}) RETURNING 1", {"now": timestamp()}))


def application_of_key(store: Store, key: str) -> str | None:
    """Hashes are compared, so the time that this takes says nothing of any key."""
    rows = store.execute(
        f"SELECT app FROM api_keys WHERE hash = :hash AND {_USABLE}", {"hash": _hash(key), "now": timestamp()}
    )
    return rows[0][0] if rows else None


def open_session(store: Store, key: str) -> str | None:
    """The new session's token; None if the key opens nothing."""
    if not application_of_key(store, key):
        return None
    token = secrets.token_urlsafe(32)
    with store.transaction():
        store.execute("DELETE FROM sessions WHERE expires_at <= ?", (timestamp(),))
        store.execute(
            "INSERT INTO sessions SELECT ?, id, ? FROM api_keys WHERE hash = ?",
            (_hash(token), timestamp(time.time() + SESSION_SECONDS), _hash(key)),
        )
    return token


def application_of_session(store: Store, token: str) -> str | None:
    rows = store.execute(
        "SELECT app FROM sessions JOIN api_keys ON api_keys.id = key"
        f" WHERE sessions.hash = :hash AND sessions.expires_at > :now AND {_USABLE}",
        {"hash": _hash(token), "now": timestamp()},
    )
    return rows[0][0] if rows else None


def close_session(store: Store, token: str) -> None:
    store.execute("DELETE FROM sessions WHERE hash = ?", (_hash(token),))


def _hash(secret: str) -> str:
    return sha256(secret.encode(errors="replace")).hexdigest()
