"""Holds a project's way of ranking files, and trains it."""

from bisect import bisect_right
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field

import numpy as np

from models.built_in import BUILT_IN
from models.calibration import Calibrator, windows
from models.localization.functions.ranker import FunctionRanker
from models.localization.ranker import Candidates, candidates, fit_weights
from models.localization.ranking import Ranking
from models.localization.search import Search
from models.localization.techniques import scores_by
from models.settings import DEFAULT_PRECISION, ModelSettings
from models.skill import CannotTrain

FEWEST_BUGS = 20
MOST_REPLAYED = 1000  # the newest bugs, which are ranked again to train what reads a ranking


@dataclass(frozen=True)
class Locator:
    """A locator ranks files by the project's technique. `weights` are the learnt ranker's, which always runs too.

    `claim` gives the chance that the fix will change one of the first files, and `function_claim` the first function.
    """

    technique: str
    weights: dict[str, float]
    claim: Calibrator = field(default_factory=lambda: Calibrator(BUILT_IN["files_claim"], DEFAULT_PRECISION))
    functions: FunctionRanker = field(default_factory=FunctionRanker)
    function_claim: Calibrator = field(
        default_factory=lambda: Calibrator(BUILT_IN["function_claim"], DEFAULT_PRECISION)
    )

    @classmethod
    def built_in(cls, settings: ModelSettings) -> Locator:
        claim, function_claim = (Calibrator(BUILT_IN[n], settings.precision) for n in ("files_claim", "function_claim"))
        return cls(settings.technique, BUILT_IN["ranker"], claim, FunctionRanker(), function_claim)

    @property
    def is_outdated(self) -> bool:
        """Tells whether an earlier release trained it on other signals. Built-in weights then serve in its place."""
        return not self.weights.keys() <= BUILT_IN["ranker"].keys()

    def rank(self, search: Search, shortlist: Candidates | None = None) -> Ranking:
        """Ranks the files. `shortlist` holds the search's candidates, if they have been worked out before."""
        weights = BUILT_IN["ranker"] if self.is_outdated else self.weights
        shortlist, beliefs = shortlist or candidates(search), np.zeros(len(search.code))
        beliefs[shortlist.rows] = shortlist.chances(weights)
        scores = beliefs if self.technique == "learnt" else scores_by(self.technique, search)
        return Ranking(search, scores, beliefs, shortlist.movement(weights))


@dataclass(frozen=True)
class TrainedLocator:
    """This is the result of training. `earlier` has those that could have been trained before it, by their times."""

    locator: Locator
    earlier: dict[float, Locator]
    examples: int = 0
    shortlists: dict[str, Candidates] = field(default_factory=dict)  # of the newest examples, by the bug's id

    def rank_as_then(self, search: Search) -> Ranking:
        """Ranks files by weights that had seen no fix from after the report was filed."""
        times = list(self.earlier)
        locator = self.earlier[times[bisect_right(times, search.report.time) - 1]]
        return locator.rank(search, self.shortlists.get(search.report.filed.id))


def untrained(technique: str) -> TrainedLocator:
    built_in = Locator(technique, BUILT_IN["ranker"])
    return TrainedLocator(built_in, {-np.inf: built_in})


def train_locator(
    technique: str, examples: Iterable[tuple[Search, list[int]]], fixed_at: Mapping[str, float]
) -> TrainedLocator:
    """Fits the ranker's weights on all the examples, and again on those that were fixed before each window of them.

    `fixed_at` tells, by a bug's id, when its fix landed.
    """
    reports, cases, fixed = [], list[Candidates](), []
    for search, rows in examples:
        reports.append(search.report)
        cases.append(candidates(search))
        fixed.append(rows)
    if len(cases) < FEWEST_BUGS:
        raise CannotTrain(f"{len(cases)} fixed bugs link to a commit, and it takes {FEWEST_BUGS}")

    def fitted(time: float) -> Locator:
        known = [n for n, report in enumerate(reports) if max(fixed_at[report.filed.id], report.time) < time]
        return Locator(technique, fit_weights([cases[n] for n in known], [fixed[n] for n in known], BUILT_IN["ranker"]))

    times = [-np.inf, *(reports[start].time for start, _ in windows(0, len(cases))[1:])]
    newest = zip(reports[-MOST_REPLAYED:], cases[-MOST_REPLAYED:], strict=True)
    shortlists = {report.filed.id: case for report, case in newest}
    return TrainedLocator(fitted(np.inf), {time: fitted(time) for time in times}, len(cases), shortlists)
