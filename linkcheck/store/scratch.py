"""A mapping for more keys than memory should hold."""

import sqlite3
from hashlib import blake2b

from linkcheck.errors import StoreError


class FirstSeen:
    """Remembers the first value given for each key, in a nameless temporary file."""

    def __init__(self) -> None:
        self._db = sqlite3.connect("")
        self._db.execute("PRAGMA cache_size = -32000")
        self._db.execute("CREATE TABLE seen (key BLOB PRIMARY KEY, value) WITHOUT ROWID")

    def setdefault(self, key: str, value: bytes | int) -> bytes | int:
        row = (blake2b(key.encode(), digest_size=16).digest(), value)
        try:
            if self._db.execute("INSERT OR IGNORE INTO seen VALUES (?, ?)", row).rowcount:
                return value
            return self._db.execute("SELECT value FROM seen WHERE key = ?", row[:1]).fetchone()[0]  # type: ignore[no-any-return]
        except sqlite3.Error as error:
            raise StoreError(f"cannot use a temporary file: {error}; name another folder in TMPDIR") from error

    def close(self) -> None:
        self._db.close()
