"""Gathers evidence about one file's functions. A signal takes a match, and gives a number for each function."""

import re
from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from functools import cached_property

import numpy as np

from models.arrays import Array
from models.localization.functions.store import ParsedFile
from models.localization.paths import bare_name
from models.localization.search import K1, Search, bm25_idf, shared
from models.localization.signals.names import own_frames
from models.localization.signals.strings import LONGEST
from models.localization.signals.text import telling_terms
from models.text.frames import Frame
from models.text.tokens import stems, terms_of, words

USUAL_LENGTH = 80  # of a function, in terms
PLAIN_WORD = 0.2  # what a name counts for if the report may only use it as a word, such as "close"
AS_CODE = re.compile(r"(\w{1,80}) ?\(|(?:\w\.|#|::)(\w{1,80})")
CONSTRUCTORS = frozenset({"init", "ctor", "cctor", "clinit"})  # as frames spell them
CLOSURE_PARTS = 4  # a closure's frame, such as `lambda$close$0`, has its function's name among so many last words


class Match:
    """A match holds what every signal needs to score the functions of one file for one report."""

    def __init__(self, search: Search, row: int, file: ParsedFile) -> None:
        self.search, self.row, self.file = search, row, file
        self.names = [function.name.rpartition("::")[2] for function in file.functions]
        self.is_constructor = np.array([bare_name(name) == search.code.paths.names[row] for name in self.names])

    @cached_property
    def bm25_parts(self) -> Array:
        """This matrix of functions by terms favours the terms that are rare both in the code and in this file."""
        terms, count = self.file.terms, len(self.names)
        hits = terms.counts(self.search.columns)
        damping = K1 * (1 + np.bincount(terms.owners, minlength=count) / USUAL_LENGTH) / 2
        rarity_here = bm25_idf((hits > 0).sum(axis=0), count) / np.log(count + 2)
        return hits / (hits + damping[:, None]) * self.search.idf * rarity_here

    def bm25(self, weights: Mapping[str, float]) -> Array:
        return self.bm25_parts @ self.search.query(weights)

    def shared_pairs(self, keys: Array) -> Array:
        """Counts these pairs of words in each function. A pair counts less if several functions have it."""
        held = self.file.pairs.counts(keys) > 0
        return held @ np.maximum(held.sum(axis=0), 1) ** -0.5

    def named(self, uses: Mapping[str, int]) -> Array:
        """Scores how often a text uses each name. A constructor gets nothing, as its name is that of the class."""
        weights = [1 if len(terms_of(name)) > 1 or name in _as_code(self.search) else PLAIN_WORD for name in self.names]
        return np.log1p([uses.get(name, 0) for name in self.names]) * weights * ~self.is_constructor

    def frames(self) -> Iterator[tuple[int, Array]]:
        """Yields this file's frames, each as its rank among the project's in its trace, and the functions it fits."""
        for frames in own_frames(self.search):
            for rank, (frame, rows) in enumerate(frames.items(), 1):
                if self.row in rows:
                    yield rank, self._fitting(frame)

    def _fitting(self, frame: Frame) -> Array:
        parts = re.findall(r"[A-Za-z_]\w*", frame.function) or [""]
        last = re.sub(r"^[gs]et_", "", parts[-1])  # a property's accessor in .NET
        exact = np.array([name in (last, parts[-1]) for name in self.names])
        if last in CONSTRUCTORS and self.is_constructor.any() and not exact.any():
            return self.is_constructor
        return exact if exact.any() else np.isin(self.names, parts[-CLOSURE_PARTS:]) & ~self.is_constructor


def bm25(match: Match) -> Array:
    return match.bm25(match.search.report.terms)


def bm25_telling(match: Match) -> Array:
    return match.bm25(telling_terms(match.search))


def bm25_summary(match: Match) -> Array:
    return match.bm25(match.search.report.summary_terms)


def phrases(match: Match) -> Array:
    return match.shared_pairs(_prose_pairs(match.search))


def named_in_prose(match: Match) -> Array:
    return match.named(_prose_words(match.search))


def named_in_summary(match: Match) -> Array:
    return match.named(Counter(words(match.search.report.summary)))


def name_in_text(match: Match) -> Array:
    """Scores the share of each name's parts that the report uses."""
    said, parts = match.search.report.prose_terms, [stems([name]) for name in match.names]
    return np.array([sum(part in said for part in own) / (len(own) or 1) for own in parts]) * ~match.is_constructor


def stack_position(match: Match) -> Array:
    """Scores 1 for the project's first function in a stack trace, 1/2 for its second, and so on."""
    return np.max([np.zeros(len(match.names)), *(fits / rank for rank, fits in match.frames())], axis=0)


def innermost_frame(match: Match) -> Array:
    """Marks the function of the first frame that this file has."""
    return next((fits * 1.0 for _, fits in match.frames()), np.zeros(len(match.names)))


def lines(match: Match) -> Array:
    return np.array([function.lines for function in match.file.functions], float)


SIGNALS: tuple[Callable[[Match], Array], ...] = (
    *(bm25, bm25_telling, bm25_summary, phrases),
    *(named_in_prose, named_in_summary, name_in_text),
    *(stack_position, innermost_frame, lines),
)


@shared
def _prose_words(search: Search) -> Counter[str]:
    return Counter(words(search.report.prose))


@shared
def _as_code(search: Search) -> set[str]:
    """Gives the words that the report writes as code does, as in `close()` or `Socket.close`."""
    return {call or member for call, member in AS_CODE.findall(search.report.prose)}


@shared
def _prose_pairs(search: Search) -> Array:
    return np.unique(search.code.index.functions.pair_keys(words(search.report.prose[:LONGEST])))
