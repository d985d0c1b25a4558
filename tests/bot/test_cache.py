import os
import sqlite3
import subprocess
import sys
from contextlib import closing

import pytest

from bot.store.cache import FileCache

VALUES = {f"key {n}": f"<value {n}>".encode() * (1 + n % 700) for n in range(1000)}


def overwrite(file, start, content):
    with file.open("r+b") as opened:
        opened.seek(start)
        opened.write(content)


def on_disk(folder):
    """Read by another process, because closing a file here would drop SQLite's locks on it."""
    return subprocess.run(["cat", *folder.iterdir()], capture_output=True, check=True).stdout


DAMAGE = {
    "garbage": lambda path: path.write_bytes(b"not a database" * 100),
    "emptied": lambda path: path.write_bytes(b""),
    "cut short": lambda path: os.truncate(path, 20_000),
    "bad pages": lambda path: overwrite(path, 4096, b"\xff" * 40_000),
    "deleted": lambda path: path.unlink(),
    "deleted with its log": lambda path: [file.unlink() for file in path.parent.iterdir()],
    "log deleted": lambda path: [file.unlink() for file in path.parent.glob("*-*")],
}


@pytest.fixture
def path(tmp_path):
    with closing(FileCache(tmp_path / "cache.db")) as cache:
        cache.put("kind", VALUES)
    return tmp_path / "cache.db"


@pytest.mark.parametrize("in_use", [False, True])
@pytest.mark.parametrize("damage", DAMAGE)
def test_a_damaged_cache_gives_nothing_wrong_and_is_shared_again(path, damage, in_use):
    with closing(FileCache(path)) as first, closing(FileCache(path)) as second:
        if in_use:
            assert first.get("kind", ["key 0"]) == second.get("kind", ["key 0"]) == {"key 0": b"<value 0>"}
        DAMAGE[damage](path)
        second.put("new", {"warm": b"up"})
        for cache in (first, second):
            assert cache.get("kind", list(VALUES)).items() <= VALUES.items()
        first.put("new", {"a": b"1"})
        second.put("new", {"b": b"2"})
        assert first.get("new", ["a", "b"]) == second.get("new", ["a", "b"]) == {"a": b"1", "b": b"2"}
    with closing(sqlite3.connect(path)) as database:
        assert database.execute("PRAGMA integrity_check").fetchall() == [("ok",)]


def test_a_value_with_a_changed_byte_is_not_served(path):
    overwrite(path, path.read_bytes().index(b"<value 0>"), b"[")
    with closing(FileCache(path)) as cache:
        assert cache.get("kind", ["key 0", "key 700"]) == {"key 700": b"<value 700>"}


def test_another_process_works_on_while_the_cache_is_deleted_under_it(path):
    script = f"""
import pathlib, select, sys
from bot.store.cache import FileCache
cache = FileCache(pathlib.Path({str(path)!r}))
while not select.select([sys.stdin], [], [], 0)[0]:
    cache.put("theirs", {{"a": b"1" * 9000}})
    assert cache.get("theirs", ["a"]) in ({{}}, {{"a": b"1" * 9000}})
    print(flush=True)
cache.put("theirs", {{"last": b"word"}})
"""
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with closing(FileCache(path)) as cache, subprocess.Popen([sys.executable, "-c", script], **pipes) as other:
        for _ in range(20):
            other.stdout.read1()
            path.unlink()
            cache.put("ours", {"a": b"2"})
        other.communicate(b"stop")
        assert other.returncode == 0 and cache.get("theirs", ["last"]) == {"last": b"word"}


def test_forgotten_values_leave_no_copy_in_the_file_or_its_log(tmp_path):
    with closing(FileCache(tmp_path / "cache.db")) as cache, closing(FileCache(tmp_path / "cache.db")) as other:
        cache.put("kind", VALUES)
        other.put("other kind", {"key 1": b"<value 1>"})
        cache.forget(*(f"key {n}" for n in range(1, 1000, 2)))
        stored = on_disk(tmp_path)
        assert [n for n in range(0, 1000, 7) if f"<value {n}>".encode() in stored] == list(range(0, 1000, 14))
        assert b"<value 1>" not in stored and len(other.get("kind", list(VALUES))) == 500


def test_a_cache_without_checksums_is_kept(tmp_path):
    with closing(sqlite3.connect(tmp_path / "cache.db")) as database, database:
        database.execute("CREATE TABLE cache (key TEXT, kind TEXT, value BLOB, PRIMARY KEY (key, kind))")
        database.execute("INSERT INTO cache VALUES ('old', 'kind', x'31')")
    with closing(FileCache(tmp_path / "cache.db")) as cache:
        cache.put("kind", {"new": b"2"})
        assert cache.get("kind", ["old", "new"]) == {"old": b"1", "new": b"2"}
