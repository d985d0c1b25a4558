"""Implements Blizzard (Rahman and Roy, 2018), which rewrites a report by its kind and then searches with BM25."""

import re
from collections.abc import Iterable, Iterator
from itertools import pairwise

import numpy as np

from models.arrays import Array
from models.localization.search import Search, listed
from models.localization.signals.fields import declarations
from models.localization.signals.text import bm25, identifiers
from models.text.tokens import count_terms, terms_of, words
from models.text.traces import Trace

DAMPING = 0.85

Edge = tuple[str, str]


def blizzard(search: Search) -> Array:
    counts = count_terms(rewrite(search))
    columns = search.code.columns(list(counts))
    return search.bm25_of(columns) @ np.array(list(counts.values()), float)


def rewrite(search: Search) -> str:
    """Builds a query from the central words of the report's traces, of its text, or of the first results' names.

    It takes the traces if there are any, the text if it names identifiers, and otherwise the results.
    """
    report = search.report
    if report.traces:
        headers = (
            report.description[trace.start : trace.end].partition("\n")[0].partition(" at ")[0]
            for trace in report.traces
        )
        central = page_rank((edge for trace in report.traces for edge in _calls(trace)), 11)
        return " ".join([report.summary, *headers, *central])
    if identifiers(report.text):
        return " ".join(page_rank((edge for sentence in report.sentences for edge in _adjacent_words(sentence)), 30))
    rows = listed(bm25(search), 10).tolist()
    declared = map(declarations, (search.code.paths.all[row] for row in rows), search.code.texts(rows), strict=True)
    names = [name for found in declared for name in found["method"] + found["variable"]]
    parts = (re.sub(r"(?<=[a-z])(?=[A-Z])|_", " ", name).lower() for name in names)
    return " ".join([report.text, *page_rank((edge for name in parts for edge in _adjacent_words(name)), 8)])


def page_rank(edges: Iterable[Edge], most: int) -> list[str]:
    """Returns the nodes of a directed graph with the highest PageRank. A tie goes to the node that came first."""
    import networkx as nx  # slow to import, and only this technique needs it

    ranks = nx.pagerank(nx.DiGraph(list(edges)), DAMPING, max_iter=500, tol=1e-13)
    return sorted(ranks, key=lambda node: -round(ranks[node], 9))[:most]


def _calls(trace: Trace) -> Iterator[Edge]:
    """Yields the edges of a stack trace's graph.

    A frame's class and method point at each other, and at the class and the method of the frame that it called.
    """
    frames = [names[-2:] for frame in trace.frames if (names := words(frame.function))]
    for names in frames:
        yield from zip(names, names[::-1], strict=True)
    for called, caller in pairwise(frames):
        yield from zip(caller[::-1], called[::-1], strict=False)


def _adjacent_words(text: str) -> Iterator[Edge]:
    """Yields edges both ways between words that stand next to each other, once stop words are removed."""
    for first, second in pairwise(word for word in words(text) if terms_of(word)):
        yield from ((first, second), (second, first))
