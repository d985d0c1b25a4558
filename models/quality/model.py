"""Estimates query quality: the chance that a file to be fixed is among the first 20."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy.special import expit, logit

from models import softmax
from models.arrays import Array
from models.built_in import BUILT_IN
from models.localization.ranking import Ranking
from models.localization.search import LISTED
from models.quality.features.registry import features_of
from models.quality.features.summary import QualityFeatures
from models.quality.forest import Forest
from models.skill import CannotTrain, Skill, auc_skill, paired, validation_start

FEWEST_EXAMPLES = 60
FEWEST_OF_A_KIND = 8
L2_PENALTIES = np.array([30, 30, 2])


@dataclass(frozen=True)
class QualityModel:
    """The model adjusts a built-in estimate, from the ranker's own confidence, and may blend in a random forest."""

    forest: Forest | None = None
    features: tuple[str, ...] = ()
    blend: tuple[float, ...] = (1, 0, 0)  # for the built-in log-odds, the forest's, and a constant

    def chance(self, ranking: Ranking) -> float:
        if not len(ranking.rows):
            return 0
        if len(ranking.rows[:LISTED]) == len(ranking.search.code):
            return 1
        return float(self.chances([features_of(ranking) if self.forest else features_of(ranking, "ranker")])[0])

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
    """Trains the blend, with the forest only if that predicts the newest bugs better, and measures its AUC on those.

    `found` tells, for each bug in filing order, whether a fixed file was in its first 20.
    """
    cut = validation_start(len(cases))
    if len(cases) < FEWEST_EXAMPLES:
        raise CannotTrain(f"{len(cases)} linked bugs could be searched, and it takes {FEWEST_EXAMPLES}")
    if min(found[:cut].sum(), (~found[:cut]).sum()) < FEWEST_OF_A_KIND:
        raise CannotTrain(
            f"the files of {found.sum()} of {len(found)} bugs were found, which leaves too few of one kind"
        )

    def validated(model: QualityModel, prior: list[float]) -> tuple[tuple[float, ...], Array]:
        evidence = model.evidence(cases[cut:])
        blend = softmax.fit_binary(evidence, found[cut:], np.array(prior, float), L2_PENALTIES)
        return tuple(blend.tolist()), expit(evidence @ blend)

    plain_blend, plain = validated(QualityModel(), [1, 0, 0])
    blend, blended = validated(_with_forest(cases[:cut], found[:cut]), [0.6, 0.4, 0])
    forest = paired("log score", *(np.log(np.where(found[cut:], each, 1 - each)) for each in (blended, plain)))
    if forest.gain <= forest.error:
        return QualityModel(blend=plain_blend), auc_skill(plain, found[cut:])
    return replace(_with_forest(cases, found), blend=blend), auc_skill(blended, found[cut:])


def _with_forest(cases: Sequence[QualityFeatures], found: Array) -> QualityModel:
    names = tuple(name for name in cases[0] if not np.isnan(table(cases, [name])).all())
    return QualityModel(Forest.fit(table(cases, names), found), names)
