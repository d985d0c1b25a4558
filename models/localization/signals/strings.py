"""Scores files by the messages and labels that the report quotes, with or without quotation marks."""

from collections.abc import Iterator
from functools import lru_cache
from heapq import nlargest

import numpy as np
from scipy.sparse import csr_array

from models.arrays import Array
from models.localization.index import Snapshot
from models.localization.search import Search, listed, shared
from models.localization.shown_text import entries
from models.text.tokens import pairs, terms_of, words

LONGEST, MOST_PAIRS = 4000, 600  # characters of the report, and pairs of words in them
RESOURCE_FILES, KEYS = 4, 5


@shared
def report_pairs(search: Search) -> list[str]:
    return list(dict.fromkeys(pairs(search.report.prose[:LONGEST])))[:MOST_PAIRS]


@shared
def quoted_strings(search: Search) -> Array:
    """Scores files by the report's pairs of words that their strings have too. Rare and early pairs count most."""
    hits, rarity = _shared_pairs(search)
    return hits @ (rarity / (1 + np.arange(len(rarity)) / 60))


@shared
def resource_keys(search: Search) -> Array:
    """Follows a quoted text to its key in a resource file, and scores the code that uses that key."""
    scores = np.zeros(len(search.code))
    for match, key in nlargest(KEYS, _quoted_entries(search)):
        users = _users_of(key, search.code)
        scores = np.maximum(scores, match * users / max(users.sum(), 1))
    return scores


@shared
def _shared_pairs(search: Search) -> tuple[csr_array, Array]:
    """Gives a matrix of files by the report's pairs, and each pair's rarity among the files."""
    strings = search.code.strings
    columns = search.code.index.vocabulary.find(report_pairs(search))
    hits = strings[:, np.where(columns < strings.shape[1], columns, 0)]
    files = np.maximum(hits.sum(axis=0), 1)
    return hits, np.log((len(search.code) + 1) / files) / files**0.25


def _quoted_entries(search: Search) -> Iterator[tuple[float, str]]:
    """Yields the keys of the best resource files' entries, each with how fully the report quotes its text."""
    rarity = dict(zip(report_pairs(search), _shared_pairs(search)[1].tolist(), strict=True))
    rows = listed(quoted_strings(search) * ~search.code.paths.is_code, RESOURCE_FILES)
    for text in search.code.texts(rows.tolist()):
        for key, own in _pairs_by_key(text).items():
            if quoted := [rarity[pair] for pair in own if pair in rarity]:
                yield sum(quoted) * len(quoted) / len(own), key


@lru_cache(maxsize=64)
def _pairs_by_key(text: str) -> dict[str, list[str]]:
    return {key: list(dict.fromkeys(pairs(shown))) for key, shown in entries(text).items()}


def _users_of(key: str, code: Snapshot) -> Array:
    """Marks the code files that hold every word of the key."""
    columns = code.columns([found[-1] for found in map(terms_of, words(key)) if found])
    held = code.counts[:, columns].sign().sum(axis=1)
    return (held == max(len(columns), 1)) & code.paths.is_code
