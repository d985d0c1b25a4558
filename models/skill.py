"""Measures how a trained model does on issues that it has not seen, beside the trivial answer."""

from dataclasses import dataclass
from math import hypot

import numpy as np

from models.arrays import Array

NOISE = 1.96  # standard errors
FEWEST_CASES = 10
FEWEST_SUGGESTIONS = 5


@dataclass(frozen=True)
class Skill:
    """A skill is a model's validation score beside that of the trivial answer. Higher is better.

    `error` is the standard error of the difference between the two.
    """

    measure: str
    score: float
    trivial: float
    error: float
    cases: int

    @property
    def gain(self) -> float:
        return self.score - self.trivial

    @property
    def proven(self) -> bool:
        return self.cases >= FEWEST_CASES and self.gain > NOISE * self.error

    @property
    def harmful(self) -> bool:
        return self.cases >= FEWEST_CASES and self.gain < -NOISE * self.error

    def __str__(self) -> str:
        verdict = "better" if self.proven else "no proven skill"
        return f"{self.measure} {self.score:.2f} against {self.trivial:.2f} on {self.cases} cases: {verdict}"

    def worse_than(self, other: Skill) -> bool:
        enough = min(self.cases, other.cases) >= FEWEST_CASES
        return enough and self.gain < other.gain - NOISE * hypot(self.error, other.error)


class CannotTrain(Exception):
    """A project's history is too thin to train a model. The message says what it lacks."""


def paired(measure: str, scores: Array, trivial: Array) -> Skill:
    """Compares a model's scores with the trivial answer's on the same cases."""
    error = float(np.std(scores - trivial) / np.sqrt(len(scores)))
    return Skill(measure, float(np.mean(scores)), float(np.mean(trivial)), error, len(scores))


def auc_skill(scores: Array, truth: Array) -> Skill:
    """Measures how well the scores separate the true cases from the false, as the area under the ROC curve.

    The error is the Mann-Whitney standard error under chance, and the cases counted are those of the rarer class.
    """
    from sklearn.metrics import roc_auc_score  # slow to import, and triage does not need it

    positives, negatives = int(truth.sum()), int((~truth).sum())
    if not positives or not negatives:
        return Skill("AUC", 0.5, 0.5, 0.5, 0)
    error = ((len(scores) + 1) / (12 * positives * negatives)) ** 0.5
    return Skill("AUC", float(roc_auc_score(truth, scores)), 0.5, error, min(positives, negatives))


def validation_start(count: int) -> int:
    """Returns where validation starts among cases in filing order. The newest quarter validates, for every model."""
    return count - count // 4


def earned_threshold(chances: Array, right: Array, precision: float) -> float | None:
    """Returns the lowest chance from which suggestions were right often enough, or None if there is none.

    The chance must be above a half, and the share that were right must beat `precision` by a standard error.
    """
    order = np.argsort(-chances, kind="stable")
    count = np.arange(1, len(order) + 1)
    assured = np.cumsum(right[order]) / count - np.sqrt(precision * (1 - precision) / count)
    reached = (assured >= precision) & (count >= FEWEST_SUGGESTIONS) & (chances[order] > 0.5)
    if not reached.any():
        return None
    lowest = float(chances[order][reached][-1])
    return min(lowest, precision) if reached[-1] else lowest  # with no case below it, nothing speaks against more
