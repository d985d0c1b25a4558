"""Searches with real Lucene, through pyserini's JVM, on the same terms as the built-in BM25."""

from functools import cache
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np

from connectors.errors import InputError
from models.arrays import Array
from models.localization.index import CodeIndex, Snapshot
from models.localization.search import Search
from models.text.tokens import terms

HITS = 1000
# Java fences off the main thread's stack at this size, by default 1 MB. Python expects all of the system's usual 8 MB,
# and would crash at the fence on deeply nested JSON, before it could raise RecursionError.
STACK_OPTION = "-Xss64m"


@cache
def _java(name: str) -> Any:
    try:
        import jnius_config

        if not jnius_config.vm_running:
            jnius_config.add_options(STACK_OPTION)
        from pyserini.pyclass import autoclass

        autoclass("org.apache.lucene.util.Version")
    except Exception as error:  # pyjnius raises a bare Exception where it finds no JVM
        message = "technique: lucene needs the `lucene` extra, and Java 21 named by JAVA_HOME"
        raise InputError(f"{message} ({type(error).__name__})") from None
    return autoclass(f"org.apache.lucene.{name}")


class _LuceneIndex:
    """This Lucene index lives in memory, and is updated only with the files that differ from the last snapshot."""

    def __init__(self) -> None:
        config = _java("index.IndexWriterConfig")(_java("analysis.core.WhitespaceAnalyzer")())
        config.setMergePolicy(_java("index.LogDocMergePolicy")())  # the default one would keep some deleted files
        self._writer = _java("index.IndexWriter")(_java("store.ByteBuffersDirectory")(), config)
        self._blobs: dict[str, str] = {}

    def update(self, code: Snapshot) -> None:
        blobs = dict(zip(code.paths.all, code.blobs, strict=True))
        rows = [code.paths.row[path] for path, blob in blobs.items() if self._blobs.get(path) != blob]
        texts = code.texts(rows)  # first, so that a failure to read leaves the index as it was
        for path in (path for path, blob in self._blobs.items() if blobs.get(path) != blob):
            self._writer.deleteDocuments(_java("search.TermQuery")(_java("index.Term")("path", path)))
        store = _java("document.Field$Store")
        for row, text in zip(rows, texts, strict=True):
            document = _java("document.Document")()
            document.add(_java("document.StringField")("path", code.paths.all[row], store.YES))
            document.add(_java("document.TextField")("text", " ".join(terms(text)), store.NO))
            self._writer.addDocument(document)
        self._writer.forceMergeDeletes(True)  # until then, deleted files would count in the statistics
        self._blobs = blobs

    def search(self, counts: dict[str, int]) -> dict[str, float]:
        query = _java("search.BooleanQuery$Builder")()
        for term, count in counts.items():
            clause = _java("search.BoostQuery")(_java("search.TermQuery")(_java("index.Term")("text", term)), count)
            query.add(clause, _java("search.BooleanClause$Occur").SHOULD)
        reader = _java("index.DirectoryReader").open(self._writer)
        try:
            searcher = _java("search.IndexSearcher")(reader.getContext())
            stored = searcher.storedFields()
            return {
                stored.document(hit.doc).get("path"): hit.score
                for hit in searcher.search(query.build(), HITS).scoreDocs
            }
        finally:
            reader.close()


_indexes: WeakKeyDictionary[CodeIndex, _LuceneIndex] = WeakKeyDictionary()


def lucene_scores(search: Search) -> Array:
    code, scores = search.code, np.zeros(len(search.code))
    if code.index not in _indexes:
        _indexes[code.index] = _LuceneIndex()
    _indexes[code.index].update(code)
    for path, score in _indexes[code.index].search({term: search.report.terms[term] for term in search.terms}).items():
        scores[code.paths.row[path]] = score
    return scores
