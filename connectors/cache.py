"""Results that are costly to compute and never change."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from itertools import islice
from typing import Generic, Protocol, TypeVar

T = TypeVar("T")

SAVE_EVERY = 256


class Cache(Protocol):
    def get(self, kind: str, keys: Sequence[str]) -> dict[str, bytes]: ...

    def put(self, kind: str, values: Mapping[str, bytes]) -> None: ...


class NoCache:
    def get(self, kind: str, keys: Sequence[str]) -> dict[str, bytes]:
        return {}

    def put(self, kind: str, values: Mapping[str, bytes]) -> None:
        pass


class Memo(Generic[T]):
    """Holds in memory what was last asked for, and asks the cache only for the rest."""

    def __init__(self, cache: Cache, kind: str, compute: Callable[[T], bytes]) -> None:
        self._cache, self._kind, self._compute = cache, kind, compute
        self._held: dict[str, bytes] = {}

    def of(self, keys: Sequence[str], items: Sequence[T]) -> list[bytes]:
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
    """Computes what is missing, saving as it goes so that interrupted work is kept."""
    wanted = list(dict.fromkeys(keys))
    found = cache.get(kind, wanted) if wanted else {}
    if missing := [key for key in wanted if key not in found]:
        results = iter(compute(missing))
        while fresh := dict(islice(results, SAVE_EVERY)):
            cache.put(kind, fresh)
            found |= fresh
    return found
