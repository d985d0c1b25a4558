"""Puts the files in order for one report, and says why each is there."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from models.arrays import Array, scaled
from models.localization.reasons import Reason, reasons
from models.localization.search import LISTED, Search, listed

DEPTH = 100


@dataclass(frozen=True)
class LocatedFile:
    path: str
    score: float
    reasons: tuple[Reason, ...]  # the strongest first


@dataclass(frozen=True)
class Ranking:
    """A ranking scores every file for one report.

    `scores` come from the project's technique. `beliefs` are the learnt ranker's probabilities, and add up to 1.
    `movement` is the share of that belief, from 0 to 1, that lies elsewhere than it would for an empty report.
    """

    search: Search
    scores: Array
    beliefs: Array
    movement: float = 1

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
            LocatedFile(paths[row], float(scores[row]), tuple(reasons(self.search, row)) if place < explained else ())
            for place, row in enumerate(self.rows[:LISTED])
        ]
