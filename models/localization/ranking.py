"""Puts the files in order for one report, and says why each is there."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from connectors.issue import Issue
from models.arrays import Array, best_first, scaled
from models.localization.search import LISTED, Search, listed
from models.localization.signals import names, past, text
from models.text.tokens import spellings_of

DEPTH = 100
SIMILAR = 0.25


@dataclass(frozen=True)
class Reason:
    """A reason says why a file is listed. It reads as `text` followed by the issue or the words."""

    text: str
    issue: Issue | None = None
    words: tuple[str, ...] = ()


@dataclass(frozen=True)
class LocatedFile:
    path: str
    score: float
    reasons: tuple[Reason, ...]  # the strongest first


@dataclass(frozen=True)
class Ranking:
    """A ranking scores every file for one report.

    `scores` come from the project's technique. `beliefs` are the learnt ranker's probabilities, and add up to 1.
    """

    search: Search
    scores: Array
    beliefs: Array

    @cached_property
    def rows(self) -> Array:
        return listed(self.scores, DEPTH)

    def rank_of(self, fixed: list[int]) -> float:
        """Returns the rank of the first fixed file, from 1, or infinity if none is among the first 20."""
        found = np.flatnonzero(np.isin(self.rows[:LISTED], fixed))
        return int(found[0]) + 1 if len(found) else np.inf

    def files(self, explained: int) -> list[LocatedFile]:
        """Returns the first 20 files, with reasons for the first `explained` of them."""
        paths, scores = self.search.code.paths.all, self.scores if self.scores is self.beliefs else scaled(self.scores)
        return [
            LocatedFile(paths[row], float(scores[row]), tuple(_reasons(self.search, row)) if place < explained else ())
            for place, row in enumerate(self.rows[:LISTED])
        ]


def _reasons(search: Search, row: int) -> Iterator[Reason]:
    if names.stack_position(search)[row]:
        yield Reason("in the stack trace")
    if names.file_mentioned(search)[row] or search.code.paths.names[row] in text.identifiers(search.report.prose):
        yield Reason("named in the report")
    similarity = past.bug_similarity(search) * search.past.fixes[:, [row]].toarray()[:, 0]
    for position in best_first(similarity, 2):
        if similarity[position] >= SIMILAR:
            yield Reason("changed for", search.archive.issues[position])
    shares = search.bm25_parts[[row]].toarray()[0] * search.query(text.telling_terms(search))
    spelt = spellings_of(search.report.prose)
    matched = [spelt[search.terms[n]] for n in listed(shares, 10) if search.terms[n] in spelt]
    if matched:
        yield Reason("matches", words=tuple(matched[:2]))
