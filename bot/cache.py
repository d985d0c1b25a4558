"""A SQLite file of term counts, commits and embeddings. Deleting it loses nothing but time."""

import sqlite3
from collections.abc import Mapping, Sequence
from pathlib import Path

KEYS_AT_ONCE = 900


class FileCache:
    def __init__(self, path: Path) -> None:
        self._db = sqlite3.connect(path, timeout=60, check_same_thread=False)
        self._db.executescript(
            "PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL; PRAGMA secure_delete = ON;"
            "PRAGMA mmap_size = 2000000000;"
            "CREATE TABLE IF NOT EXISTS cache (key TEXT, kind TEXT, value BLOB, PRIMARY KEY (key, kind))"
        )

    def get(self, kind: str, keys: Sequence[str]) -> dict[str, bytes]:
        found: dict[str, bytes] = {}
        for start in range(0, len(keys), KEYS_AT_ONCE):
            batch = keys[start : start + KEYS_AT_ONCE]
            query = f"SELECT key, value FROM cache WHERE kind = ? AND key IN ({','.join('?' * len(batch))})"
            found.update(self._db.execute(query, [kind, *batch]))
        return found

    def put(self, kind: str, values: Mapping[str, bytes]) -> None:
        with self._db:
            self._db.executemany("REPLACE INTO cache VALUES (?, ?, ?)", [(k, kind, v) for k, v in values.items()])

    def forget(self, key: str) -> None:
        with self._db:
            self._db.execute("DELETE FROM cache WHERE key = ?", [key])

    def forget_kind(self, kind: str) -> None:
        with self._db:
            self._db.execute("DELETE FROM cache WHERE kind = ?", [kind])

    def close(self) -> None:
        self._db.close()
