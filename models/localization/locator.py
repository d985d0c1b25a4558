"""Holds a project's way of ranking files, and trains it."""

from collections.abc import Iterable
from dataclasses import dataclass, replace

import numpy as np

from models.arrays import Array
from models.built_in import BUILT_IN
from models.localization.ranker import Candidates, candidates, fit_weights
from models.localization.ranking import Ranking
from models.localization.search import Search
from models.localization.techniques import TECHNIQUES
from models.skill import CannotTrain

FEWEST_BUGS = 20
FOLDS = 4


@dataclass(frozen=True)
class Locator:
    """A locator ranks files by the project's technique. `weights` are the learnt ranker's, which always runs too."""

    technique: str
    weights: dict[str, float]

    def rank(self, search: Search) -> Ranking:
        shortlist, beliefs = candidates(search), np.zeros(len(search.code))
        beliefs[shortlist.rows] = shortlist.chances(self.weights)
        return Ranking(search, beliefs if self.technique == "learnt" else TECHNIQUES[self.technique](search), beliefs)


@dataclass(frozen=True)
class TrainedLocator:
    """This is the result of training. `unseen` maps each training bug's id to a locator that did not learn from it."""

    locator: Locator
    unseen: dict[str, Locator]


def train_locator(technique: str, examples: Iterable[tuple[Search, list[int]]]) -> TrainedLocator:
    """Fits the ranker's weights on all the examples, and again without each of `FOLDS` runs of them."""
    ids, cases, fixed = [], list[Candidates](), []
    for search, rows in examples:
        ids.append(search.report.filed.id)
        cases.append(candidates(search))
        fixed.append(rows)
    if len(ids) < FEWEST_BUGS:
        raise CannotTrain(f"{len(ids)} fixed bugs link to a commit, and it takes {FEWEST_BUGS}")
    built_in = Locator(technique, BUILT_IN["ranker"])

    def fitted(chosen: Array) -> Locator:
        return replace(
            built_in, weights=fit_weights([cases[n] for n in chosen], [fixed[n] for n in chosen], built_in.weights)
        )

    # The folds are runs in time, and the last is the validation quarter, ranked by weights from earlier bugs alone.
    every, unseen = np.arange(len(ids)), dict[str, Locator]()
    for fold in np.array_split(every, FOLDS):
        unseen |= dict.fromkeys((ids[n] for n in fold), fitted(np.setdiff1d(every, fold)))
    return TrainedLocator(fitted(every), unseen)
