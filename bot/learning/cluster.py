"""Spreading training over a Dask cluster. Its workers need this package, and `data_dir` at the same path."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager
from itertools import batched
from typing import Any

from connectors.errors import InputError
from models.progress import Mapper

IN_FLIGHT = 64


def cluster_map(address: str) -> Mapper:
    """Gives a `map` that works on the cluster at that address. Without one, the work is done here."""

    def on_cluster[T, R](work: Callable[[T], R], items: Iterable[T]) -> Iterator[R]:
        with _client(address) as client:
            for batch in batched(items, IN_FLIGHT, strict=False):
                yield from client.gather(client.map(work, batch, pure=False))

    return on_cluster if address else map


def _client(address: str) -> AbstractContextManager[Any]:
    try:
        from distributed import Client, get_worker, worker_client
    except ImportError:
        raise InputError("dask_scheduler: install the `dask` extra") from None
    try:
        get_worker()
    except ValueError:
        try:
            return Client(address, set_as_default=False)
        except OSError, ValueError:
            raise InputError("dask_scheduler: no scheduler answers there") from None
    return worker_client()  # a project's training gives up its thread while it waits for its own tasks
