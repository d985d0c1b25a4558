"""Estimates the chance that a file to be fixed is among the first 20, and decides when that is low enough to warn."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy.special import expit, logit

from models import softmax
from models.arrays import Array
from models.built_in import BUILT_IN
from models.localization.ranking import Ranking
from models.localization.search import LISTED
from models.quality.completeness import ITEMS, items_held
from models.quality.features.registry import features_of
from models.quality.features.summary import QualityFeatures
from models.quality.forest import Forest
from models.skill import CannotTrain, Skill, auc_skill, validation_start

FEWEST_EXAMPLES = 60
FEWEST_OF_A_KIND = 8
BUILT_IN_THRESHOLD, HIGHEST_THRESHOLD = 0.5, 0.7
FEWEST_TERMS = 3
REQUESTS = tuple(name for name, item in ITEMS.items() if item.request)


@dataclass(frozen=True)
class Quality:
    chance: float
    warn: bool
    lacking: tuple[str, ...]  # the most helpful first


@dataclass(frozen=True)
class QualityModel:
    """The model blends a built-in estimate, from the ranker's own confidence, with the project's random forest."""

    forest: Forest | None = None
    features: tuple[str, ...] = ()
    blend: tuple[float, ...] = (1, 0, 0)  # for the built-in log-odds, the forest's, and a constant
    threshold: float = BUILT_IN_THRESHOLD
    requests: tuple[str, ...] = REQUESTS

    def assess(self, ranking: Ranking) -> Quality:
        search = ranking.search
        if not len(ranking.rows):
            chance = 0.0
        elif len(ranking.rows[:LISTED]) == len(search.code):
            chance = 1.0
        else:
            chance = float(self.chances([features_of(ranking) if self.forest else features_of(ranking, "ranker")])[0])
        # In a small repository any 20 files hold the answer, and a report can still say nothing.
        says_nothing = len(search.terms) < FEWEST_TERMS and ranking.beliefs.max() < 0.3
        held = items_held(search.report.filed)
        return Quality(chance, chance < self.threshold or says_nothing, tuple(n for n in self.requests if not held[n]))

    def chances(self, cases: Sequence[QualityFeatures]) -> Array:
        return expit(self.evidence(cases) @ self.blend)

    def evidence(self, cases: Sequence[QualityFeatures]) -> Array:
        """Returns the columns that `blend` weighs: the built-in log-odds, the forest's, and a constant."""
        weights = BUILT_IN["quality"]
        built_in = [sum(weight * case.get(name, 1) for name, weight in weights.items()) for case in cases]
        votes = self.forest.votes(table(cases, self.features)) if self.forest else np.full(len(cases), 0.5)
        return np.column_stack([built_in, logit(np.clip(votes, 0.02, 0.98)), np.ones(len(cases))])


def table(cases: Sequence[QualityFeatures], names: Sequence[str]) -> Array:
    """Arranges the named features with a row for each case. A missing or infinite value becomes NaN."""
    rows = np.array([[case.get(name, np.nan) for name in names] for case in cases], np.float32)
    return np.where(np.isinf(rows), np.nan, rows)


def train_quality(cases: Sequence[QualityFeatures], found: Array) -> tuple[QualityModel, Skill]:
    """Trains the forest, the blend and the warning's threshold, and measures their AUC on the newest bugs.

    `found` tells, for each bug in filing order, whether a fixed file was in its first 20.
    """
    cut = validation_start(len(cases))
    if len(cases) < FEWEST_EXAMPLES:
        raise CannotTrain(f"{len(cases)} linked bugs could be searched, and it takes {FEWEST_EXAMPLES}")
    if min(found[:cut].sum(), (~found[:cut]).sum()) < FEWEST_OF_A_KIND:
        raise CannotTrain(
            f"the files of {found.sum()} of {len(found)} bugs were found, which leaves too few of one kind"
        )
    evidence = _with_forest(cases[:cut], found[:cut]).evidence(cases[cut:])
    blend = softmax.fit_binary(evidence, found[cut:], np.array([0.6, 0.4, 0]), np.array([30, 30, 2]))
    chances = expit(evidence @ blend)
    threshold, requests = warning_threshold(chances, found[cut:]), _helpful(cases, found)
    model = replace(_with_forest(cases, found), blend=tuple(blend.tolist()), threshold=threshold, requests=requests)
    return model, auc_skill(chances, found[cut:])


def warning_threshold(chances: Array, found: Array) -> float:
    """Chooses the chance below which a report is warned.

    It is the highest at which at most a third of reports are warned, and those missed their files at least twice as
    often as the rest.
    """
    for threshold in np.arange(HIGHEST_THRESHOLD, 0.1, -0.05):
        warned = chances < threshold
        if warned.sum() < 5:  # too few to judge by, so only the plainly poor are warned
            return float(min(threshold, BUILT_IN_THRESHOLD))
        if warned.mean() <= 1 / 3 and (~found[warned]).mean() >= 2 * (~found[~warned]).mean():
            return float(threshold)
    return 0.1


def _with_forest(cases: Sequence[QualityFeatures], found: Array) -> QualityModel:
    names = tuple(name for name in cases[0] if not np.isnan(table(cases, [name])).all())
    return QualityModel(Forest.fit(table(cases, names), found), names)


def _helpful(cases: Sequence[QualityFeatures], found: Array) -> tuple[str, ...]:
    """Orders the items to ask for by how much more often this project's reports led to the code when they held them."""
    gains = {}
    for name in REQUESTS:
        held = table(cases, [f"has_{name}"])[:, 0] > 0
        with_it, without = ((found[group].sum() + 20 * found.mean()) / (group.sum() + 20) for group in (held, ~held))
        gains[name] = with_it - without
    ranked = sorted(REQUESTS, key=lambda name: -round(gains[name], 2))
    return tuple(name for name in ranked if gains[name] > -0.02) or tuple(ranked[:1])
