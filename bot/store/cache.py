"""A SQLite file of term counts, commits and embeddings. Deleting or damaging it loses nothing but time."""

import logging
import sqlite3
import threading
import time
from collections.abc import Callable, Mapping, Sequence
from itertools import batched
from pathlib import Path
from zlib import crc32

from filelock import FileLock

log = logging.getLogger(__name__)


KEYS_AT_ONCE = 900
PATIENCE = 60  # seconds to wait for another process
NOT_DAMAGE = (sqlite3.SQLITE_BUSY, sqlite3.SQLITE_LOCKED, sqlite3.SQLITE_FULL)
SET_UP = """
    PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL; PRAGMA secure_delete = ON; PRAGMA mmap_size = 2000000000;
    CREATE TABLE IF NOT EXISTS cache (key TEXT, kind TEXT, value BLOB, checksum INTEGER, PRIMARY KEY (key, kind))
"""


class FileCache:
    """A cache that threads and processes can share. It is opened when first used, and begun afresh when broken."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._files = [path, Path(f"{path}-wal"), Path(f"{path}-shm")]
        self._db: sqlite3.Connection | None = None
        self._inodes: list[int | None] = []  # of the files that were opened
        self._size = 0  # the largest that the database has been seen to be
        self._turn = threading.Lock()

    def get(self, kind: str, keys: Sequence[str]) -> dict[str, bytes]:
        """Gives the values that are stored and intact. SQLite itself does not notice a changed byte in one."""

        def read(db: sqlite3.Connection) -> dict[str, bytes]:
            found: dict[str, bytes] = {}
            for batch in batched(keys, KEYS_AT_ONCE, strict=False):
                marks = ",".join("?" * len(batch))
                query = f"SELECT key, value, checksum FROM cache WHERE kind = ? AND key IN ({marks})"
                for key, value, checksum in db.execute(query, [kind, *batch]):
                    if isinstance(value, bytes) and (checksum is None or checksum == crc32(value)):
                        found[key] = value
            return found

        return self._use(read)

    def put(self, kind: str, values: Mapping[str, bytes]) -> None:
        rows = [(key, kind, value, crc32(value)) for key, value in values.items()]
        self._write("REPLACE INTO cache VALUES (?, ?, ?, ?)", rows)

    def forget(self, *keys: str) -> None:
        """Removes the values of every kind under each KEY and each KEY-SUFFIX, and leaves no copy of them on disk."""
        self._write(
            "DELETE FROM cache WHERE key = ?1 OR (key > ?1 || '-' AND key < ?1 || '.')", [(key,) for key in keys]
        )
        self._use(_empty_log)

    def forget_kind(self, kind: str) -> None:
        self._write("DELETE FROM cache WHERE kind = ?", [(kind,)])
        self._use(_empty_log)

    def close(self) -> None:
        with self._turn:
            self._disconnect()

    def _write(self, statement: str, rows: Sequence[Sequence[object]]) -> None:
        def write(db: sqlite3.Connection) -> None:
            with db:
                db.executemany(statement, rows)

        self._use(write)

    def _use[T](self, work: Callable[[sqlite3.Connection], T]) -> T:
        """Does the work, and if the file turns out to be damaged, does it again on a new one."""
        with self._turn:
            try:
                return work(self._connection())
            except (sqlite3.DatabaseError, UnicodeDecodeError) as error:  # SQLite's message can quote the damage
                if getattr(error, "sqlite_errorcode", 0) & 0xFF in NOT_DAMAGE:
                    raise
                log.warning("%s is damaged, and will be rebuilt", self._path)
                self._discard()
                return work(self._connection())
            finally:
                self._size = max(self._size, self._size_on_disk())

    def _connection(self) -> sqlite3.Connection:
        if self._db and self._tampered_with():
            self._discard()
        return self._db or self._connect()

    def _tampered_with(self) -> bool:
        """Tells whether the files were deleted, replaced or cut short.

        SQLite would go on writing to a deleted file, and crash the process on reading past a shortened one's end.
        """
        return self._size_on_disk() < self._size or list(map(_inode, self._files)) != self._inodes

    def _size_on_disk(self) -> int:
        try:
            return self._path.stat().st_size
        except FileNotFoundError:
            return 0

    def _connect(self) -> sqlite3.Connection:
        with self._file_lock():
            if not self._size_on_disk():
                self._delete_files()  # a log that outlived its database may still be in use by another process
            db = self._db = sqlite3.connect(self._path, timeout=PATIENCE, check_same_thread=False)
            self._inodes, self._size = [_inode(self._path)], 0
            db.executescript(SET_UP)
            if "checksum" not in {name for _, name, *_ in db.execute("PRAGMA table_info(cache)")}:
                db.execute("ALTER TABLE cache ADD COLUMN checksum INTEGER")  # release 0.1.0 wrote none
            self._inodes = list(map(_inode, self._files))
        return db

    def _discard(self) -> None:
        """Deletes the files, unless another process has already put new ones in their place."""
        with self._file_lock():
            if self._inodes[:1] == [_inode(self._path)]:
                self._delete_files()
            self._disconnect()

    def _disconnect(self) -> None:
        if self._db:
            self._db.close()
            self._db = None

    def _delete_files(self) -> None:
        for file in self._files:
            file.unlink(missing_ok=True)

    def _file_lock(self) -> FileLock:
        return FileLock(self._path.with_suffix(".lock"))


def _inode(file: Path) -> int | None:
    try:
        return file.stat().st_ino
    except FileNotFoundError:
        return None


def _empty_log(db: sqlite3.Connection) -> None:
    """Cuts the write-ahead log, which holds earlier copies of each page, to nothing."""
    deadline = time.monotonic() + PATIENCE
    while db.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()[0]:  # another process is reading or checkpointing
        if time.monotonic() > deadline:
            raise sqlite3.DatabaseError("the log cannot be emptied")  # so the whole cache goes instead
        time.sleep(0.05)
