"""How long work reports its progress, and how it is shared out."""

from collections.abc import Callable, Iterable, Iterator
from typing import Protocol, TypeVar

T = TypeVar("T")
R = TypeVar("R")


class Progress(Protocol):
    def __call__(self, items: Iterable[T], label: str, total: int | None = None) -> Iterable[T]: ...


class Mapper(Protocol):
    """Like `map`, which is the one that keeps all the work in this process."""

    def __call__(self, work: Callable[[T], R], items: Iterable[T], /) -> Iterator[R]: ...


def silent(items: Iterable[T], label: str, total: int | None = None) -> Iterable[T]:
    return items
