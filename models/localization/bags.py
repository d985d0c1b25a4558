"""Keeps the term counts of files (bags of words), computed once for each git blob."""

import zlib
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from itertools import accumulate, chain, count, pairwise
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from connectors.cache import Cache, cached
from models.arrays import Array
from models.localization.code import Code

NUMBER = 4  # bytes

# From a file's path and text to one or more rows of term counts, such as one for each field or segment.
Analysis = Callable[[str, str], Sequence[Mapping[str, int]]]


class Vocabulary:
    """A vocabulary gives each term a column. Column 0 belongs to no term, and stands for any unknown one."""

    def __init__(self) -> None:
        self._columns: dict[str, int] = defaultdict(count(1).__next__)

    def __len__(self) -> int:
        return len(self._columns) + 1

    def add(self, terms: Sequence[str]) -> Array:
        return np.fromiter(map(self._columns.__getitem__, terms), np.int32, len(terms))

    def find(self, terms: Sequence[str]) -> Array:
        return np.array([self._columns.get(term, 0) for term in terms], np.int32)


class Bag(NamedTuple):
    """A bag holds one file's rows of term counts. Its arrays are bytes, as thousands of those join far faster."""

    columns: bytes
    counts: bytes
    sizes: bytes  # distinct terms in each row
    lengths: bytes  # tokens in each row

    def rows(self) -> list[Bag]:
        """Splits it into a bag for each row."""
        spans = pairwise(accumulate((NUMBER * size for size in joined([self.sizes]).tolist()), initial=0))
        places = (slice(start, start + NUMBER) for start in range(0, len(self.sizes), NUMBER))
        return [
            Bag(self.columns[start:end], self.counts[start:end], self.sizes[place], self.lengths[place])
            for (start, end), place in zip(spans, places, strict=True)
        ]


class Bags:
    """This loads the bags that one analysis makes of files, from memory, the cache or the repository."""

    def __init__(self, name: str, analysis: Analysis, code: Code, cache: Cache, vocabulary: Vocabulary) -> None:
        self._name, self._analysis, self._code, self._cache = name, analysis, code, cache
        self._vocabulary = vocabulary
        self._loaded: dict[str, Bag | None] = {}

    def load(self, paths: Mapping[str, str]) -> list[Bag | None]:
        """Returns a bag for each entry of `paths`, which maps a blob to its path.

        None stands for a file that is not handwritten text.
        """

        def analyse(blobs: list[str]) -> Iterator[tuple[str, bytes]]:
            unread = dict.fromkeys(blobs, b"")
            for blob, text in self._code.read(blobs):
                del unread[blob]
                yield blob, _pack(self._analysis(paths[blob], text))
            yield from unread.items()  # so that these are not read again

        missing = [blob for blob in paths if blob not in self._loaded]
        packed = cached(self._cache, self._name, missing, analyse)
        self._loaded |= {blob: self._unpack(packed[blob]) if packed[blob] else None for blob in missing}
        return [self._loaded[blob] for blob in paths]

    def forget(self, blob: str) -> None:
        self._loaded.pop(blob, None)

    def _unpack(self, packed: bytes) -> Bag:
        terms, _, numbers = zlib.decompress(packed).partition(b"\0")
        columns = self._vocabulary.add(terms.decode().split())
        counts, rows = np.split(np.frombuffer(numbers, "<i4"), [len(columns)])
        return Bag(*(part.tobytes() for part in (columns, counts.astype(np.float32), rows[::2], rows[1::2])))


def joined(parts: list[bytes]) -> Array:
    return np.frombuffer(bytearray().join(parts), np.int32)


def stack(bags: Sequence[Bag], width: int) -> csr_array:
    """Builds one sparse matrix of all the bags' rows, one under another."""
    columns, sizes = joined([bag.columns for bag in bags]), joined([bag.sizes for bag in bags])
    counts = joined([bag.counts for bag in bags]).view(np.float32)
    starts = np.zeros(len(sizes) + 1, np.int32)
    np.cumsum(sizes, out=starts[1:])
    return csr_array((counts, columns, starts), (len(sizes), width))


def _pack(rows: Sequence[Mapping[str, int]]) -> bytes:
    counts = chain.from_iterable(row.values() for row in rows)
    shapes = chain.from_iterable((len(row), sum(row.values())) for row in rows)
    numbers = np.fromiter(chain(counts, shapes), "<i4")
    return zlib.compress(" ".join(chain.from_iterable(rows)).encode() + b"\0" + numbers.tobytes(), 1)
