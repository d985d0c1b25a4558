"""Measures how a trained model does on issues that it has not seen, beside the trivial answer."""

from dataclasses import dataclass
from math import hypot

import numpy as np

from models.arrays import Array

NOISE = 1.96  # standard errors
FEWEST_CASES = 10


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
    """Returns where validation starts among cases in filing order. The newest quarter validates."""
    return count - count // 4
