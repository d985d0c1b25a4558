"""Scores files by how their paths match the report's words and stack frames."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping

import numpy as np
from scipy.sparse import csr_array

from connectors.git.sources import Role, role_of
from models.arrays import Array
from models.localization.paths import bare_name
from models.localization.search import Search, shared
from models.localization.signals.text import telling_terms
from models.text.frames import Frame
from models.text.tokens import pairs, terms, terms_of, words

PATH = re.compile(r"(?<![\w./-])[\w./-]{1,300}\w")
MOST_TRACES, DEEPEST_FRAME = 10, 300

Rows = tuple[int, ...]  # one file, or several that cannot be told apart


@shared
def stack_position(search: Search) -> Array:
    """Scores 1 for the project's first file in a stack trace, 1/2 for its second, and so on."""
    return _positions(search, own_frames(search))


@shared
def first_trace_position(search: Search) -> Array:
    """Scores only the first trace's files, as later traces often show what followed from the fault."""
    return _positions(search, own_frames(search)[:1])


@shared
def own_frames(search: Search) -> list[dict[Frame, Rows]]:
    """Gives, for each trace, the frames that are in the project's own code, each with its file."""
    traces = (dict.fromkeys(trace.frames[:DEEPEST_FRAME]) for trace in search.report.traces[:MOST_TRACES])
    return [{frame: tuple(rows) for frame in frames if (rows := _files_of(search, frame))} for frames in traces]


@shared
def named_in_summary(search: Search) -> Array:
    return _named(search, search.report.summary)


@shared
def named_in_prose(search: Search) -> Array:
    return _named(search, search.report.prose)


@shared
def file_mentioned(search: Search) -> Array:
    """Scores the files that the report names as files, outside any stack trace. The first one named counts most."""
    return _mentioned(search, search.report.prose)


@shared
def file_in_summary(search: Search) -> Array:
    return _mentioned(search, search.report.summary)


@shared
def name_in_text(search: Search) -> Array:
    """Scores the share of each file's name that occurs in the report."""
    name_terms = search.code.paths.name_terms
    return _overlap(search, name_terms, _present(search.report.prose_terms)) / np.maximum(name_terms.sum(axis=1), 1e-9)


@shared
def telling_in_name(search: Search) -> Array:
    """Scores the telling terms that occur in each file's name. A term that few names hold counts for more."""
    return _overlap(search, search.code.paths.name_terms, telling_terms(search))


@shared
def telling_in_folder(search: Search) -> Array:
    return _overlap(search, search.code.paths.folder_terms, telling_terms(search))


@shared
def phrase_in_name(search: Search) -> Array:
    """Scores pairs of words that are adjacent in the name too, as "quick fix" is in `QuickFixProcessor`."""
    return _overlap(search, search.code.paths.name_pairs, _present(pairs(search.report.prose[:2000])))


@shared
def name_rarity(search: Search) -> Array:
    """Scores each file that the report names by how few earlier reports name it.

    A frame or class that most reports show says little about this one.
    """
    scores = np.zeros(len(search.code))
    names = [term for term in search.report.terms if term in search.code.paths.by_name]
    for name, rarity in zip(names, search.archive.rarity(names, search.report), strict=True):
        scores[search.code.paths.by_name[name]] = rarity
    # A name such as `make-dist` is no one term, so it goes by its rarest part.
    for row in np.flatnonzero((file_mentioned(search) > 0) & (scores == 0)):
        parts = terms(_file_name(search.code.paths.all[row]))
        scores[row] = search.archive.rarity(parts, search.report).max(initial=0)
    return scores


@shared
def component_in_folder(search: Search) -> Array:
    return _overlap(search, search.code.paths.folder_terms, _present(terms(" ".join(search.report.filed.components))))


def _positions(search: Search, traces: list[dict[Frame, Rows]]) -> Array:
    scores = np.zeros(len(search.code))
    for frames in traces:
        for rank, rows in enumerate(dict.fromkeys(frames.values()), 1):
            scores[list(rows)] = np.maximum(scores[list(rows)], 1 / rank)
    return scores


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


def _mentioned(search: Search, text: str) -> Array:
    scores, found = np.zeros(len(search.code)), 0
    for mention in dict.fromkeys(PATH.findall(text.replace("\\", "/"))):
        if rows := [row for row in _files_called(search, mention) if not scores[row]]:
            found += 1
            scores[rows] = 1 / (found * len(rows)) ** 0.5
    return scores


def _files_called(search: Search, mention: str) -> list[int]:
    """Finds the files that a name or a path may mean. A plain word needs its folder, unless it is like `Makefile`."""
    paths, name = search.code.paths, mention.rpartition("/")[2]
    rows = [row for row in paths.by_name.get(bare_name(name), ()) if _file_name(paths.all[row]) == _file_name(name)]
    if rows and name.isalpha() and not name.lower().endswith("file"):
        ending = "/" + "/".join(mention.lower().split("/")[-2:])
        rows = [row for row in rows if "/" in mention and f"/{paths.all[row].lower()}".endswith(ending)]
    return _nearest(search, rows, mention) if len(rows) > 1 else rows


def _file_name(path: str) -> str:
    """Gives a file's name as people cite it: in any letter case, and without the `.in` of a template."""
    return path.rpartition("/")[2].lower().removesuffix(".in")


def _overlap(search: Search, matrix: csr_array, weights: Mapping[str, float]) -> Array:
    columns, query = search.code.index.vocabulary.find(list(weights)), np.zeros(len(search.code.index.vocabulary))
    query[columns] = list(weights.values())
    return matrix @ query[: matrix.shape[1]]


def _present(found: Iterable[str]) -> dict[str, float]:
    return dict.fromkeys(found, 1)


def _files_of(search: Search, frame: Frame) -> list[int]:
    paths = search.code.paths
    for name in _possible_names(frame):
        if rows := [row for row in paths.by_name.get(name, ()) if _may_run(paths.all[row], frame)]:
            return _nearest(search, rows, f"{frame.function} {frame.file}")
    return []


def _may_run(path: str, frame: Frame) -> bool:
    """Tells a frame's file from a layout or a document that is named after the same class."""
    return role_of(path) == Role.CODE or path.rpartition("/")[2] == frame.file.rpartition("/")[2]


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
    most = max(shared_words)
    return [row for row, count in zip(rows, shared_words, strict=True) if count == most]
