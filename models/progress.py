"""Defines how long work reports its progress, and how it is shared among processes."""

from collections.abc import Callable, Iterable, Iterator
from typing import Protocol


class Progress(Protocol):
    """A progress function passes the items through, and shows under the label how many have been taken."""

    def __call__[T](self, items: Iterable[T], label: str, total: int | None = None) -> Iterable[T]: ...


class Mapper(Protocol):
    """A mapper applies a function to each item, perhaps on a cluster. The built-in `map` does it in this process."""

    def __call__[T, R](self, work: Callable[[T], R], items: Iterable[T], /) -> Iterator[R]: ...


def silent[T](items: Iterable[T], label: str, total: int | None = None) -> Iterable[T]:
    return items
