"""One label's head: a classifier, mixed with what became of similar issues, and calibrated on later issues."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import softmax

from models.arrays import Array, Weights
from models.labels.classifiers import Classifier, Matrix
from models.labels.target import Classes, Risk, Target
from models.skill import CannotTrain, Skill, auc_skill, earned_threshold, paired, validation_start
from models.softmax import fit

FEWEST_EXAMPLES = 40
FEWEST_OF_A_CLASS = 3
L2_PENALTY = 5
RECENT = 500  # outcomes within which a component must have been used, or it counts as retired


@dataclass(frozen=True)
class Examples:
    """The issues that a head learns from, in filing order.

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
    """What has been learnt for one target. A change is proposed from `threshold` up; without one, never."""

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
        default = marks([self.default], self.classes)[0]
        return softmax(_evidence(self.classifier.scores(row)[0], context, default) @ self.mix)


def check_trainable(final: Sequence[Classes]) -> Classes:
    """Gives the classes among the known answers, or raises `CannotTrain` where there is too little to learn from."""
    if len(final) < FEWEST_EXAMPLES:
        raise CannotTrain(f"{len(final)} issues have a known outcome, and it takes {FEWEST_EXAMPLES}")
    counts = Counter(name for names in final[: validation_start(len(final))] for name in names)
    if sum(count >= FEWEST_OF_A_CLASS for count in counts.values()) < 2:
        raise CannotTrain(f"nearly every issue has the same value ({counts.most_common(1)[0][0]})")
    return tuple(sorted({name for names in final for name in names}))


def train_head(target: Target, examples: Examples, precision: float) -> Head:
    """Trains a head, and measures it on issues that it has not seen.

    Each of the last two quarters is scored by a classifier of everything before it. A mix fitted on the third quarter
    is judged on the fourth; the final mix and its threshold come from both.
    """
    classes = check_trainable(examples.final)
    final, count = marks(examples.final, classes), len(examples.final)
    half, cut = count // 2, validation_start(count)
    default = Counter(examples.filed[half:]).most_common(1)[0][0]

    stages = [_train_stage(examples, final[:end]) for end in (half, cut, count)]
    scores = np.vstack([stages[0].relative(examples.rows[half:cut]), stages[1].relative(examples.rows[cut:])])
    rates = _rates(final[half:cut], classes)
    contexts = [examples.context(case, rates) for case in range(half, count)]

    def evidence_for(stage: _Stage) -> Array:
        is_default = marks([default], classes)[0]
        return np.array([_evidence(*case, is_default) for case in zip(scores + stage.level, contexts, strict=True)])

    third, fourth = np.split(evidence_for(stages[1]), [cut - half])
    skill = _measure(target, softmax(fourth @ _fit_mix(third, final[half:cut]), axis=1), examples.filed, final)

    evidence = evidence_for(stages[2])
    mix = _fit_mix(evidence, final[half:])
    chances = softmax(evidence @ mix, axis=1)
    proposed = proposals(chances, marks(examples.filed[half:], classes), classes, target.routine)
    return Head(
        usual=_rates(final[cut:], classes),
        retired=tuple(sorted(set(classes).difference(*examples.final[-RECENT:]))),
        default=default,
        movable=_movable(examples),
        classifier=stages[2].classifier,
        mix=mix.astype(np.float32),
        threshold=_threshold(chances, proposed, final[half:], precision),
        skill=skill,
        examples=count,
    )


def marks(values: Sequence[Classes], classes: Classes) -> Array:
    """Gives a row for each issue, which is true in the columns of its classes."""
    return np.array([[name in names for name in classes] for names in values], bool).reshape(-1, len(classes))


def proposals(chances: Array, filed: Array, classes: Classes, routine: str | None) -> Array:
    """Gives each issue's likeliest class, or -1 where that is the filed one, or the routine one for a blank field."""
    best = chances.argmax(axis=1)
    no_news = filed[np.arange(len(best)), best] | (~filed.any(axis=1) & (np.array(classes)[best] == routine))
    return np.where(no_news, -1, best)


@dataclass(frozen=True)
class _Stage:
    """A classifier of the issues up to some point, with its mean score for each class on the newest of them.

    Rates drift, and each classifier has absorbed a different part of that. Its level is taken out, to leave the
    correction to the mix alone, which would otherwise make it a second time for the final classifier.
    """

    classifier: Classifier
    level: Array

    def relative(self, rows: Matrix) -> Array:
        return self.classifier.scores(rows) - self.level


def _train_stage(examples: Examples, final: Array) -> _Stage:
    """Learns from as many of the first examples as `final` has answers for."""
    (count, classes), (cases, answers) = final.shape, np.nonzero(final)
    if len(set(answers)) < 2:
        classifier = Classifier(np.zeros((classes, examples.rows.shape[1] + 1), np.float32))
    else:
        classifier = examples.learn(cases, answers, (_recency(count, 1) / final.sum(axis=1))[cases], classes)
    return _Stage(classifier, classifier.scores(examples.rows[validation_start(count) : count]).mean(axis=0))


def _rates(final: Array, classes: Classes) -> dict[str, float]:
    """Gives each class's share of the answers, smoothed so that none is zero."""
    return dict(zip(classes, ((final.sum(axis=0) + 0.5) / (len(final) + 1)).tolist(), strict=True))


def _evidence(scores: Array, context: Array, default: Array) -> Array:
    """Lays out one issue's classes by the columns that `Head.mix` weighs."""
    return np.column_stack([scores, context[:, 0] * ~default, context, np.eye(len(scores))]).astype(np.float32)


def _fit_mix(evidence: Array, final: Array) -> Array:
    prior = np.array([0.8, 2, *[0] * (evidence.shape[2] - 2)])  # until shown otherwise, a chosen value tends to stay
    return fit(list(evidence), list(final), prior, L2_PENALTY, _recency(len(final), 0.5))


def _measure(target: Target, chances: Array, filed: Sequence[Classes], final: Array) -> Skill:
    """Scores the chances given to the newest issues: a risk by AUC, and a field by its log score."""
    cut = len(final) - len(chances)
    if isinstance(target, Risk):
        return auc_skill(chances[:, 1], final[cut:, 1])
    answers = chances, _by_filed_value(filed, final, cut)
    return paired("log score", *(np.log((each * final[cut:]).sum(axis=1)) for each in answers))


def _by_filed_value(filed: Sequence[Classes], final: Array, cut: int) -> Array:
    """Gives the trivial answer: how issues filed with the same value had ended lately."""
    counts = dict.fromkeys(filed, (final[:cut].sum(axis=0) + 1) / cut)
    for names, outcome, weight in zip(filed[:cut], final[:cut], _recency(cut, 0.25), strict=True):
        counts[names] = counts[names] + weight * outcome
    return np.array([counts[names] / counts[names].sum() for names in filed[cut:]])


def _threshold(chances: Array, proposed: Array, final: Array, precision: float) -> float | None:
    """Finds the chance from which the proposals were right often enough."""
    cases = np.flatnonzero(proposed >= 0)
    return earned_threshold(chances[cases, proposed[cases]], final[cases, proposed[cases]], precision)


def _movable(examples: Examples) -> tuple[Classes, ...]:
    moves = Counter(old for old, new in zip(examples.filed, examples.final, strict=True) if old != new)
    return tuple(old for old, times in moves.items() if times >= FEWEST_OF_A_CLASS)


def _recency(count: int, half_life: float) -> Array:
    """Gives weights that favour the newest examples. `half_life` is a share of the count."""
    weights = 0.5 ** (np.arange(count)[::-1] / (half_life * count))
    return weights / weights.mean()
