"""Reads files' functions, which are parsed once for each git blob, and their terms, which are held while in demand."""

import json
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import chain

import numpy as np

from connectors.cache import Cache, cached
from connectors.git.repository import FileEdit
from models.arrays import Array
from models.localization.bags import Vocabulary
from models.localization.code import Code
from models.localization.functions.outline import Function, changed, outline
from models.localization.grammars import grammar_of
from models.text.tokens import stems, terms_of, words

FILES_HELD = 256
COMMENT_MARKS = ("*", "/", "#")


@dataclass(frozen=True)
class Occurrences:
    """This lists where terms occur in a file: each `key` is a term's number, and `owner` the place of its function."""

    keys: Array
    owners: Array
    functions: int

    def counts(self, wanted: Array) -> Array:
        """Gives a matrix of the functions by the wanted keys, which must be distinct."""
        order, found = np.argsort(wanted), np.isin(self.keys, wanted, kind="sort")
        cells = self.owners[found] * len(wanted) + order[np.searchsorted(wanted[order], self.keys[found])]
        return np.bincount(cells, minlength=self.functions * len(wanted)).reshape(self.functions, len(wanted))


@dataclass(frozen=True)
class ParsedFile:
    functions: list[Function]
    terms: Occurrences  # by their columns in the vocabulary
    pairs: Occurrences  # of adjacent stems, by `pair_keys`


class FunctionStore:
    def __init__(self, code: Code, cache: Cache, vocabulary: Vocabulary) -> None:
        self._code, self._cache, self._vocabulary = code, cache, vocabulary
        self.parsed = lru_cache(FILES_HELD)(self._parsed)

    def changed_by(self, edits: Iterable[FileEdit]) -> Iterator[tuple[str, Function]]:
        """Yields each function that the edits changed or removed, with its file's path.

        An edit tells nothing if either version cannot be read.
        """
        for path, old, new in edits:
            if (before := self._outline(path, old)) and (after := self._outline(path, new)) is not None:
                yield from ((path, function) for function in changed(before, after))

    def pair_keys(self, found: Sequence[str]) -> Array:
        """Numbers the pairs of adjacent stems in a run of words."""
        columns = self._vocabulary.find(stems(found)).astype(np.int64)
        return columns[:-1] << 32 | columns[1:]

    def _outline(self, path: str, blob: str) -> list[Function] | None:
        """Gives the functions of a file's version, or None if it cannot be read. A removed file has no blob."""

        def parse(_: list[str]) -> Iterator[tuple[str, bytes]]:
            return ((blob, json.dumps(outline(path, text)).encode()) for _, text in self._code.read([blob]))

        if not blob or not (grammar := grammar_of(path)):
            return []
        stored = cached(self._cache, f"outline-1-{grammar.language}", [blob], parse)
        return list(map(Function._make, json.loads(stored[blob]))) if blob in stored else None

    def _parsed(self, path: str, blob: str) -> ParsedFile | None:
        """Gives the functions of an indexed file with their terms, or None if it has no function."""
        if not (functions := self._outline(path, blob)):
            return None
        lines = "".join(text for _, text in self._code.read([blob])).split("\n")
        bodies = [words(_with_comment(function, lines)) for function in functions]
        terms = [self._vocabulary.find(list(chain.from_iterable(map(terms_of, body)))) for body in bodies]
        return ParsedFile(functions, _occurrences(terms), _occurrences(list(map(self.pair_keys, bodies))))


def _with_comment(function: Function, lines: list[str]) -> str:
    """Gives a function's text, with the comment that stands directly above it."""
    start = function.first_line - 1
    while 0 < start <= len(lines) and lines[start - 1].lstrip().startswith(COMMENT_MARKS):
        start -= 1
    return "\n".join(lines[start : function.last_line])


def _occurrences(keys: list[Array]) -> Occurrences:
    owners = np.repeat(np.arange(len(keys), dtype=np.int32), list(map(len, keys)))
    return Occurrences(np.concatenate(keys), owners, len(keys))
