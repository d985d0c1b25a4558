"""Keeps results that are costly to compute and never change, so that each is computed once."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from itertools import batched
from typing import Protocol

SAVE_EVERY = 256


class Cache(Protocol):
    """A lasting store of bytes by key.

    `kind` names the analysis that the values come from. An analysis needs a new name whenever its output changes.
    """

    def get(self, kind: str, keys: Sequence[str]) -> dict[str, bytes]:
        """Gives the values that are stored, and leaves out the keys that have none."""

    def put(self, kind: str, values: Mapping[str, bytes]) -> None: ...


class NoCache:
    """A cache that stores nothing, so that everything is computed afresh."""

    def get(self, kind: str, keys: Sequence[str]) -> dict[str, bytes]:
        return {}

    def put(self, kind: str, values: Mapping[str, bytes]) -> None:
        pass


class Memo[T]:
    """An in-memory layer over a cache, for a caller that asks again and again for nearly the same keys.

    It holds the values that were last asked for, and asks the cache only for the rest.
    """

    def __init__(self, cache: Cache, kind: str, compute: Callable[[T], bytes]) -> None:
        self._cache, self._kind, self._compute = cache, kind, compute
        self._held: dict[str, bytes] = {}

    def of(self, keys: Sequence[str], items: Sequence[T]) -> list[bytes]:
        """Gives the value for each item, and computes those that are not stored under the item's key."""
        held = self._held
        new = {key: item for key, item in zip(keys, items, strict=True) if key not in held}
        held |= cached(self._cache, self._kind, new, lambda missing: ((k, self._compute(new[k])) for k in missing))
        values = [held[key] for key in keys]
        if len(held) > 1.1 * len(keys):
            self._held = dict(zip(keys, values, strict=True))
        return values


def cached(
    cache: Cache, kind: str, keys: Iterable[str], compute: Callable[[list[str]], Iterable[tuple[str, bytes]]]
) -> dict[str, bytes]:
    """Gives the value for each key, from the cache or else from `compute`, which is handed the missing keys.

    New values are saved in batches, so that interrupted work is kept.
    """
    wanted = list(dict.fromkeys(keys))
    found = cache.get(kind, wanted) if wanted else {}
    if missing := [key for key in wanted if key not in found]:
        for batch in batched(compute(missing), SAVE_EVERY, strict=False):
            fresh = dict(batch)
            cache.put(kind, fresh)
            found |= fresh
    return found
