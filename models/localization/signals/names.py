"""Scores files by how their paths match the report's words and stack frames."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping

import numpy as np
from scipy.sparse import csr_array

from models.arrays import Array
from models.localization.paths import bare_name
from models.localization.search import Search, shared
from models.localization.signals.text import telling_terms
from models.text.frames import Frame
from models.text.tokens import pairs, terms_of, words

FILE_NAME = re.compile(r"(?<![\w./\\-])[\w./\\-]{1,300}\.[a-z]{1,6}\b")
DEEPEST_FRAME = 300


@shared
def stack_position(search: Search) -> Array:
    """Scores 1 for the project's first file in a stack trace, 1/2 for its second, and so on."""
    scores = np.zeros(len(search.code))
    for trace in search.report.traces[:10]:
        frames = trace.frames[:DEEPEST_FRAME]
        found = dict.fromkeys(filter(None, (tuple(_files_of(search, frame)) for frame in dict.fromkeys(frames))))
        for rank, rows in enumerate(found, 1):
            scores[list(rows)] = np.maximum(scores[list(rows)], 1 / rank)
    return scores


@shared
def named_in_summary(search: Search) -> Array:
    return _named(search, search.report.summary)


@shared
def named_in_prose(search: Search) -> Array:
    return _named(search, search.report.prose)


@shared
def file_mentioned(search: Search) -> Array:
    """Marks the files that the report names with their extension, outside any stack trace."""
    scores, paths = np.zeros(len(search.code)), search.code.paths
    for mention in set(FILE_NAME.findall(search.report.prose)):
        ending = mention.replace("\\", "/").rpartition("/")[2].lower()
        rows = [row for row in paths.by_name.get(bare_name(mention), ()) if paths.all[row].lower().endswith(ending)]
        scores[_nearest(search, rows, mention)] = 1
    return scores


@shared
def name_in_summary(search: Search) -> Array:
    """Scores the share of each file's name that occurs in the summary."""
    return _share(search, search.code.paths.name_terms, search.report.summary_terms)


@shared
def name_in_text(search: Search) -> Array:
    return _share(search, search.code.paths.name_terms, search.report.prose_terms)


@shared
def summary_in_name(search: Search) -> Array:
    """Scores the summary's terms that occur in each file's name. A term that few names hold counts for more."""
    return _overlap(search, search.code.paths.name_terms, _present(search.report.summary_terms))


@shared
def telling_in_name(search: Search) -> Array:
    return _overlap(search, search.code.paths.name_terms, telling_terms(search))


@shared
def telling_in_folder(search: Search) -> Array:
    return _overlap(search, search.code.paths.folder_terms, telling_terms(search))


@shared
def phrase_in_name(search: Search) -> Array:
    """Scores pairs of words that are adjacent in the name too, as "quick fix" is in `QuickFixProcessor`."""
    return _overlap(search, search.code.paths.name_pairs, _present(pairs(search.report.prose[:2000])))


@shared
def summary_phrase_in_name(search: Search) -> Array:
    return _overlap(search, search.code.paths.name_pairs, _present(pairs(search.report.summary)))


@shared
def name_rarity(search: Search) -> Array:
    """Scores each file that the report names by how few earlier reports name it.

    A frame or class that most reports show says little about this one.
    """
    scores = np.zeros(len(search.code))
    names = [term for term in search.report.terms if term in search.code.paths.by_name]
    for name, rarity in zip(names, search.archive.rarity(names, search.report), strict=True):
        scores[search.code.paths.by_name[name]] = rarity
    return scores


@shared
def summary_in_folder(search: Search) -> Array:
    return _overlap(search, search.code.paths.folder_terms, _present(search.report.summary_terms))


def _named(search: Search, text: str) -> Array:
    """Scores files by how often the text uses their names.

    A word counts for less if it could be plain English, or if several files are named after it.
    """
    scores = np.zeros(len(search.code))
    for word, count in Counter(words(text)).items():
        if rows := search.code.paths.by_name.get(bare_name(word)):
            distinct = 1 if len(terms_of(word)) > 1 else 0.3 if word[0].isupper() else 0.1
            scores[rows] += distinct * count / len(rows) ** 0.5
    return np.log1p(2 * scores)


def _overlap(search: Search, matrix: csr_array, weights: Mapping[str, float]) -> Array:
    columns, query = search.code.index.vocabulary.find(list(weights)), np.zeros(len(search.code.index.vocabulary))
    query[columns] = list(weights.values())
    return matrix @ query[: matrix.shape[1]]


def _present(terms: Iterable[str]) -> dict[str, float]:
    return dict.fromkeys(terms, 1)


def _share(search: Search, matrix: csr_array, terms: Iterable[str]) -> Array:
    return _overlap(search, matrix, _present(terms)) / np.maximum(matrix.sum(axis=1), 1e-9)


def _files_of(search: Search, frame: Frame) -> list[int]:
    for name in _possible_names(frame):
        if rows := search.code.paths.by_name.get(name):
            return _nearest(search, rows, f"{frame.function} {frame.file}")
    return []


def _possible_names(frame: Frame) -> Iterator[str]:
    """Yields the name that a frame's file should have: the one printed, or else that of the enclosing class."""
    if frame.file:
        yield bare_name(frame.file)
    elif owners := re.split(r"\.|::?", frame.function)[:-1]:
        yield from map(bare_name, re.findall(r"\w+", owners[-1] or owners[max(len(owners) - 2, 0)])[:1])


def _nearest(search: Search, rows: list[int], context: str) -> list[int]:
    """Chooses, among files of one name, those whose paths share the most words with the mention."""
    said = set(words(context.lower()))
    shared_words = [len(said.intersection(words(search.code.paths.all[row].lower()))) for row in rows]
    return [row for row, count in zip(rows, shared_words, strict=True) if count == max(shared_words)]
