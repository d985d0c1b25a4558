"""One label's head: a classifier, mixed with what became of similar issues, and calibrated on later issues."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from models import softmax
from models.arrays import Array, Weights
from models.labels.classifiers import Classifier, Matrix
from models.labels.targets import NO, YES
from models.skill import CannotTrain, Skill, auc_skill, earned_threshold, paired, validation_start

FEWEST_EXAMPLES = 40
FEWEST_OF_A_CLASS = 3
L2_PENALTY = 5
RECENT = 500  # outcomes within which a component must have been used, or it counts as retired

Classes = tuple[str, ...]


@dataclass(frozen=True)
class Examples:
    """In filing order. `final` and `filed` hold several classes where an issue has several components.

    `context` gives, for one example and the usual rates, an array of classes by kinds of evidence, the first of
    which marks the value filed. `learn` trains a classifier on chosen examples, their answers and their weights.
    """

    rows: Matrix
    final: Sequence[Classes]
    filed: Sequence[Classes]
    context: Callable[[int, dict[str, float]], Array]
    learn: Callable[[Array, Array, Array, int], Classifier]


@dataclass(frozen=True)
class Head:
    """A change is proposed from `threshold` up; without one, never."""

    usual: dict[str, float]  # each class's recent rate
    retired: Classes
    default: Classes  # the value that most issues are filed with, which is nobody's choice
    movable: tuple[Classes, ...]  # the filed values that people have been seen to change
    classifier: Classifier
    mix: Weights  # for the classifier's score, a value chosen at filing, each kind of evidence, and each class
    threshold: float | None
    skill: Skill
    examples: int

    @property
    def classes(self) -> Classes:
        return tuple(self.usual)

    def chances(self, row: Matrix, context: Array) -> Array:
        return softmax.softmax(
            _evidence(self.classifier.scores(row)[0], context, marks([self.default], self.classes)[0]) @ self.mix
        )


def check_trainable(final: Sequence[Classes]) -> Classes:
    if len(final) < FEWEST_EXAMPLES:
        raise CannotTrain(f"{len(final)} issues have a known outcome, and it takes {FEWEST_EXAMPLES}")
    counts = Counter(name for names in final[: validation_start(len(final))] for name in names)
    if sum(count >= FEWEST_OF_A_CLASS for count in counts.values()) < 2:
        raise CannotTrain(f"nearly every issue has the same value ({counts.most_common(1)[0][0]})")
    return tuple(sorted({name for names in final for name in names}))


def train_head(examples: Examples, precision: float, routine: str | None) -> Head:
    """Each of the last two quarters is scored by a classifier of everything before it. A mix fitted on the third
    quarter is judged on the fourth; the final mix and its threshold come from both.

    `routine` is the class that is not worth proposing for a blank field.
    """
    classes = check_trainable(examples.final)
    final, count = marks(examples.final, classes), len(examples.final)
    half, cut = count // 2, validation_start(count)
    usual = dict(zip(classes, ((final[cut:].sum(axis=0) + 0.5) / (count - cut + 1)).tolist(), strict=True))
    earlier = dict(zip(classes, ((final[half:cut].sum(axis=0) + 0.5) / (cut - half + 1)).tolist(), strict=True))
    classifiers = [_learn(examples, final[:end]) for end in (half, cut, count)]
    # Rates drift, and each classifier has absorbed a different part of that. Its level is taken out, to leave the
    # correction to the mix alone, which would otherwise make it a second time for the final classifier.
    levels = [
        each.scores(examples.rows[validation_start(end) : end]).mean(axis=0)
        for each, end in zip(classifiers, (half, cut, count), strict=True)
    ]
    scores = np.vstack(
        [
            classifiers[0].scores(examples.rows[half:cut]) - levels[0],
            classifiers[1].scores(examples.rows[cut:]) - levels[1],
        ]
    )
    default = Counter(examples.filed[half:]).most_common(1)[0][0]
    contexts = [examples.context(case, earlier) for case in range(half, count)]
    judged, evidence = (
        np.array(
            [_evidence(*case, marks([default], classes)[0]) for case in zip(scores + level, contexts, strict=True)]
        )
        for level in levels[1:]
    )
    later, filed = final[half:], marks(examples.filed[half:], classes)
    unseen = softmax.softmax(judged[cut - half :] @ _mix(judged[: cut - half], final[half:cut]))
    if classes == (NO, YES):
        skill = auc_skill(unseen[:, 1], final[cut:, 1])
    else:
        answers = unseen, _by_filed_value(examples.filed, final, cut)
        skill = paired("log score", *(np.log((chances * final[cut:]).sum(axis=1)) for chances in answers))
    mix = _mix(evidence, later)
    chances = softmax.softmax(evidence @ mix)
    best = proposals(chances, filed, classes, routine)
    cases = np.flatnonzero(best >= 0)
    threshold = earned_threshold(chances[cases, best[cases]], later[cases, best[cases]], precision)
    retired = tuple(sorted(set(classes).difference(*examples.final[-RECENT:])))
    moves = Counter(old for old, new in zip(examples.filed, examples.final, strict=True) if old != new)
    movable = tuple(old for old, times in moves.items() if times >= FEWEST_OF_A_CLASS)
    return Head(usual, retired, default, movable, classifiers[2], mix.astype(np.float32), threshold, skill, count)


def marks(values: Sequence[Classes], classes: Classes) -> Array:
    return np.array([[name in names for name in classes] for names in values], bool).reshape(-1, len(classes))


def proposals(chances: Array, filed: Array, classes: Classes, routine: str | None) -> Array:
    """For each issue the likeliest class, or -1 where that is no news."""
    best = chances.argmax(axis=1)
    no_news = filed[np.arange(len(best)), best] | (~filed.any(axis=1) & (np.array(classes)[best] == routine))
    return np.where(no_news, -1, best)


def _recency(count: int, half_life: float) -> Array:
    """`half_life` is a share of the count."""
    weights = 0.5 ** (np.arange(count)[::-1] / (half_life * count))
    return weights / weights.mean()


def _learn(examples: Examples, final: Array) -> Classifier:
    cases, answers = np.nonzero(final)
    if len(set(answers)) < 2:
        return Classifier(np.zeros((final.shape[1], examples.rows.shape[1] + 1), np.float32))
    return examples.learn(cases, answers, (_recency(len(final), 1) / final.sum(axis=1))[cases], final.shape[1])


def _evidence(scores: Array, context: Array, default: Array) -> Array:
    return np.column_stack([scores, context[:, 0] * ~default, context, np.eye(len(scores))]).astype(np.float32)


def _mix(evidence: Array, final: Array) -> Array:
    prior = np.array([0.8, 2, *[0] * (evidence.shape[2] - 2)])  # until shown otherwise, a chosen value tends to stay
    return softmax.fit(list(evidence), list(final), prior, L2_PENALTY, _recency(len(final), 0.5))


def _by_filed_value(filed: Sequence[Classes], final: Array, cut: int) -> Array:
    """The trivial answer: how issues filed with the same value had ended lately."""
    counts = dict.fromkeys(filed, (final[:cut].sum(axis=0) + 1) / cut)
    for names, outcome, weight in zip(filed[:cut], final[:cut], _recency(cut, 0.25), strict=True):
        counts[names] = counts[names] + weight * outcome
    return np.array([counts[names] / counts[names].sum() for names in filed[cut:]])
