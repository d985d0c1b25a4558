"""Indexes the files at any moment as a matrix of term counts. Moving in time reads only the files that differ."""

from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from connectors.cache import Cache
from connectors.errors import RepositoryError
from connectors.git.codebase import Revision
from connectors.git.repository import FileEdit
from models.arrays import Array
from models.localization.bags import Analysis, Bag, Bags, Vocabulary, joined, stack
from models.localization.code import Code
from models.localization.functions.store import FunctionStore
from models.localization.paths import Paths
from models.localization.shown_text import string_pairs
from models.text.tokens import count_terms


class _File(NamedTuple):
    blob: str
    terms: Bag
    strings: Bag  # the pairs of words in the text that it shows to users


class CodeIndex:
    def __init__(self, code: Code, cache: Cache) -> None:
        self.code, self.cache = code, cache
        self.vocabulary = Vocabulary()
        self.functions = FunctionStore(code, cache, self.vocabulary)
        self._bags: dict[str, Bags] = {}
        self._files: dict[str, _File] = {}
        self._revision: Revision | None = None
        self._df = np.zeros(0, np.int32)
        self._snapshot = Snapshot(self, Paths([], self.vocabulary), [], self._df)

    def at(self, time: float) -> Snapshot:
        revision = self.code.revision_at(time)
        if revision != self._revision:
            self._move(revision)
        return self._snapshot

    def bags(self, name: str, analysis: Analysis) -> Bags:
        """Returns the store of one analysis's bags. `name` keys the cache, so it must change when the analysis does."""
        if name not in self._bags:
            self._bags[name] = Bags(name, analysis, self.code, self.cache, self.vocabulary)
        return self._bags[name]

    def _move(self, revision: Revision) -> None:
        """Brings the files and their document frequencies to another revision."""
        edits = self._edits_to(revision)
        wanted = {edit.new: edit.path for edit in edits if edit.new}
        loaded = dict(zip(wanted, self.bags("terms-2", _whole_file).load(wanted), strict=True))
        df = np.pad(self._df, (0, len(self.vocabulary) - len(self._df)))
        for path, _, blob in edits:
            if old := self._files.pop(path, None):
                df[joined([old.terms.columns])] -= 1
                for bags in self._bags.values():
                    bags.forget(old.blob)
            if blob and (bag := loaded[blob]):
                self._files[path] = _File(blob, *bag.rows())
                df[joined([self._files[path].terms.columns])] += 1
        self._revision, self._df = revision, df
        if edits:
            self._snapshot = self._snapshot_after(edits)

    def _edits_to(self, revision: Revision) -> list[FileEdit]:
        try:
            return list(self.code.difference(self._revision, revision))
        except RepositoryError:  # a force-push, and the commit that the index stood on has been pruned
            deletions = [FileEdit(path, file.blob, "") for path, file in self._files.items()]
            return [*deletions, *self.code.difference(None, revision)]

    def _snapshot_after(self, edits: list[FileEdit]) -> Snapshot:
        """Makes a snapshot of the present files. It keeps the last one's paths unless a file came or went."""
        paths = self._snapshot.paths
        if len(paths) != len(self._files) or any((e.path in self._files) != (e.path in paths.row) for e in edits):
            paths = Paths(sorted(self._files), self.vocabulary, paths)
        return Snapshot(self, paths, [self._files[path] for path in paths.all], self._df)


class Snapshot:
    """A snapshot holds the term counts of the files at one revision.

    Rows are files in the order of their paths, so nothing depends on the route by which the index came here.
    """

    def __init__(self, index: CodeIndex, paths: Paths, files: list[_File], df: Array) -> None:
        self.index, self.paths, self.df, self._files = index, paths, df, files
        self.blobs, self._bags = [file.blob for file in files], [file.terms for file in files]

    def __len__(self) -> int:
        return len(self.blobs)

    @cached_property
    def counts(self) -> csr_array:
        return stack(self._bags, len(self.df))

    @cached_property
    def strings(self) -> csr_array:
        """This matrix of files by terms marks the pairs of words in the text that each file shows to users."""
        return stack([file.strings for file in self._files], len(self.df))

    @cached_property
    def lengths(self) -> Array:
        return joined([bag.lengths for bag in self._bags]).astype(float)

    @cached_property
    def idf(self) -> Array:
        return np.log(len(self) / np.maximum(self.df, 1)).astype(np.float32)

    @cached_property
    def norms(self) -> Array:
        return tfidf_norms(self.counts, self.idf)

    def columns(self, terms: Sequence[str]) -> Array:
        """Returns each term's column. A term that no file here holds gets column 0, which is empty."""
        columns = self.index.vocabulary.find(terms)
        columns[columns >= len(self.df)] = 0
        return np.where(self.df[columns] > 0, columns, 0)

    def analysed(self, name: str, analysis: Analysis, rows: Sequence[int]) -> list[Bag]:
        """Returns some files' bags under a further analysis, which is run when first asked for."""
        blobs = [self.blobs[row] for row in rows]
        paths = {self.blobs[row]: self.paths.all[row] for row in rows}
        bags = dict(zip(paths, self.index.bags(name, analysis).load(paths), strict=True))
        return [bags[blob] or self._bags[row] for blob, row in zip(blobs, rows, strict=True)]

    def texts(self, rows: Sequence[int]) -> list[str]:
        texts = dict(self.index.code.read([self.blobs[row] for row in rows]))
        return [texts.get(self.blobs[row], "") for row in rows]


def tfidf_norms(counts: csr_array, idf: Array) -> Array:
    """Returns each row's Euclidean norm under the weights (1 + ln tf) * idf."""
    squares = csr_array(((1 + np.log(counts.data)) ** 2, counts.indices, counts.indptr), counts.shape)
    return np.maximum(np.sqrt(squares @ np.resize(idf, counts.shape[1]) ** 2), 1e-9)


def _whole_file(path: str, text: str) -> list[dict[str, int]]:
    return [count_terms(text), string_pairs(path, text)]
