"""Results that are costly to compute and never change."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from itertools import islice
from typing import Protocol

SAVE_EVERY = 256


class Cache(Protocol):
    def get(self, kind: str, keys: Sequence[str]) -> dict[str, bytes]: ...

    def put(self, kind: str, values: Mapping[str, bytes]) -> None: ...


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
