"""One label's classifier, calibrated on later issues than it learnt from."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array

from models import softmax
from models.arrays import Array, Weights
from models.labels.targets import YES
from models.skill import CannotTrain, Skill, paired, separation, validation_start

FEWEST_EXAMPLES = 40
FEWEST_OF_A_CLASS = 3
FEWEST_PROPOSALS = 5
HALF_LIFE = 0.5  # as a share of the examples

Classes = tuple[str, ...]


@dataclass(frozen=True)
class Examples:
    """In filing order. `final` and `filed` hold several classes where an issue has several components."""

    rows: csr_array
    final: Sequence[Classes]
    filed: Sequence[Classes]


@dataclass(frozen=True)
class Head:
    """A change is proposed from `threshold` up; without one, never."""

    classes: Classes
    weights: Weights  # classes by features, then the bias
    stay: float  # added to the score of the value filed
    usual: dict[str, float]
    threshold: float | None
    skill: Skill
    examples: int

    def chances(self, rows: csr_array, filed: Sequence[Classes]) -> Array:
        return softmax.softmax(_scores(self.weights, rows) + self.stay * marks(filed, self.classes))


def check_trainable(final: Sequence[Classes]) -> Classes:
    if len(final) < FEWEST_EXAMPLES:
        raise CannotTrain(f"{len(final)} issues have a known outcome, and it takes {FEWEST_EXAMPLES}")
    counts = Counter(name for names in final[: validation_start(len(final))] for name in names)
    if sum(count >= FEWEST_OF_A_CLASS for count in counts.values()) < 2:
        raise CannotTrain(f"nearly every issue has the same value ({counts.most_common(1)[0][0]})")
    return tuple(sorted({name for names in final for name in names}))


def train_head(examples: Examples, precision: float, routine: str | None) -> Head:
    """`routine` is the class that is not worth proposing for a blank field."""
    classes = check_trainable(examples.final)
    final, filed, cut = (
        marks(examples.final, classes),
        marks(examples.filed, classes),
        validation_start(len(examples.final)),
    )
    later = _scores(_regression(examples.rows[:cut], final[:cut]), examples.rows[cut:])
    sharpness, stay, chances = _calibrate(later, filed[cut:], final[cut:])
    if YES in classes and not filed.any() and len(classes) == 2:
        skill = separation(chances[:, classes.index(YES)], final[cut:, classes.index(YES)])
    else:
        trivial = _calibrate(_by_filed_value(examples.filed, final, cut), filed[cut:], final[cut:])[2]
        skill = paired("log score", *(np.log((p * final[cut:]).sum(axis=1)) for p in (chances, trivial)))
    best = proposals(chances, filed[cut:], classes, routine)
    cases = np.flatnonzero(best >= 0)
    threshold = earned_threshold(chances[cases, best[cases]], final[cut:][cases, best[cases]], precision)
    # The final model learns from everything. It keeps the sharpness that was earned on unseen issues.
    weights = sharpness * _regression(examples.rows, final)
    weights[:, -1] += _offsets(_scores(weights, examples.rows[cut:]) + stay * filed[cut:], final[cut:])
    usual = dict(zip(classes, ((final[cut:].sum(axis=0) + 0.5) / (len(final[cut:]) + 1)).tolist(), strict=True))
    return Head(classes, weights.astype(np.float32), stay, usual, threshold, skill, len(final))


def marks(values: Sequence[Classes], classes: Classes) -> Array:
    return np.array([[name in names for name in classes] for names in values], bool)


def proposals(chances: Array, filed: Array, classes: Classes, routine: str | None) -> Array:
    """For each issue the likeliest class, or -1 where that is no news."""
    best = chances.argmax(axis=1)
    no_news = filed[np.arange(len(best)), best] | (~filed.any(axis=1) & (np.array(classes)[best] == routine))
    return np.where(no_news, -1, best)


def earned_threshold(chances: Array, right: Array, precision: float) -> float | None:
    """The lowest chance, above even, from which proposals reached the precision."""
    order = np.argsort(-chances, kind="stable")
    count = np.arange(1, len(order) + 1)
    reached = (np.cumsum(right[order]) / count >= precision) & (count >= FEWEST_PROPOSALS) & (chances[order] > 0.5)
    return min(float(chances[order][reached][-1]), precision) if reached.any() else None


def _scores(weights: Array, rows: csr_array) -> Array:
    return rows @ weights[:, :-1].T + weights[:, -1]


def _regression(rows: csr_array, final: Array) -> Array:
    from sklearn.linear_model import LogisticRegression

    cases, answers = np.nonzero(final)
    recency = 0.5 ** ((len(final) - cases) / (HALF_LIFE * len(final))) / final.sum(axis=1)[cases]
    model = LogisticRegression(C=1, tol=1e-3, max_iter=300).fit(rows[cases], answers, recency / recency.mean())
    learnt = np.column_stack([model.coef_, model.intercept_])
    weights = np.zeros((final.shape[1], rows.shape[1] + 1))
    weights[:, -1] = model.intercept_.min() - 2  # for a class that these issues never show
    weights[model.classes_] = np.vstack([-learnt, learnt]) / 2 if len(learnt) == 1 else learnt
    return weights


def _calibrate(scores: Array, filed: Array, final: Array) -> tuple[float, float, Array]:
    """A sharpness, a pull to the filed value and an offset for each class, with the chances that they give."""
    size = scores.shape[1]
    features = [np.column_stack([row, kept, np.eye(size)]) for row, kept in zip(scores, filed, strict=True)]
    model = softmax.fit(features, list(final), np.array([1.0, 0, *[0] * size]), 1)
    return float(model[0]), float(model[1]), softmax.softmax(np.array(features) @ model)


def _offsets(scores: Array, final: Array) -> Array:
    size = scores.shape[1]
    features = [np.column_stack([row, np.eye(size)]) for row in scores]
    return softmax.fit(features, list(final), np.array([1.0, *[0] * size]), np.array([1e5, *[1] * size]))[1:]


def _by_filed_value(filed: Sequence[Classes], final: Array, cut: int) -> Array:
    """The trivial answer: how issues filed with the same value usually ended."""
    counts = dict.fromkeys(filed, (final[:cut].sum(axis=0) + 1) / cut)
    for names, outcome in zip(filed[:cut], final[:cut], strict=True):
        counts[names] = counts[names] + outcome
    return np.log([counts[names] / counts[names].sum() for names in filed[cut:]])
