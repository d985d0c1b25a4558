"""One label's head: a classifier, mixed with what became of similar issues, and calibrated on later issues."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy.special import softmax

from models.arrays import Array, Weights
from models.calibration import earned_threshold, has_record, recency, windows
from models.labels.classifiers import Classifier, Matrix
from models.labels.target import Classes, Risk, Target
from models.skill import CannotTrain, Skill, auc_skill, paired, validation_start
from models.softmax import HELD, fit

FEWEST_EXAMPLES = 40
FEWEST_OF_A_CLASS = 3
REPLAYED = 0.6  # the newest share of the examples, which is predicted window by window
L2_PENALTY = 5
# How quickly a head follows the latest rates: a half-life in examples, and an L2 penalty. A risk's latest examples are
# the issues that were settled soonest, which are not typical, so it follows more slowly.
PACE_OF_FIELDS, PACE_OF_RISKS = (100, 5), (200, 20)
RECENT = 500  # outcomes within which a component must have been used, or it counts as retired


@dataclass(frozen=True)
class Examples:
    """The issues that a head learns from, in filing order.

    `known_before` gives, for one example, the answers of the earlier ones as they stood when it was filed.
    `context` gives, for one example and the usual rates, an array of classes by kinds of evidence, the first of
    which marks the value filed. `learn` trains a classifier on chosen examples, their answers and their weights.
    """

    rows: Matrix
    final: Sequence[Classes]
    filed: Sequence[Classes]
    known_before: Callable[[int], Sequence[Classes]]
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

    def chances(self, rows: Matrix, context: Array) -> Array:
        """Gives each class's chance, for each of some rows that share one context."""
        scores, default = self.classifier.scores(rows), marks([self.default], self.classes)[0]
        return softmax(_evidence(scores, context[None].repeat(len(scores), 0), default) @ self.mix, axis=1)


def check_trainable(final: Sequence[Classes]) -> Classes:
    """Gives the classes among the known answers, or raises `CannotTrain` where there is too little to learn from."""
    if len(final) < FEWEST_EXAMPLES:
        raise CannotTrain(f"{len(final)} issues have a known outcome, and it takes {FEWEST_EXAMPLES}")
    counts = Counter(name for names in final[: validation_start(len(final))] for name in names)
    if sum(count >= FEWEST_OF_A_CLASS for count in counts.values()) < 2:
        raise CannotTrain(f"nearly every issue has the same value ({counts.most_common(1)[0][0]})")
    return tuple(sorted({name for names in final for name in names}))


def train_head(target: Target, examples: Examples, precision: float) -> tuple[Head, dict[int, Head]]:
    """Trains a head, after replaying its recent history to measure it and to choose its threshold.

    Each window of the replay is predicted by a classifier and a mix that saw only the outcomes known when it began.
    Those earlier heads are returned too, each under the place of its window's first example.
    """
    classes = check_trainable(examples.final)
    final, count = marks(examples.final, classes), len(examples.final)
    first = count - round(REPLAYED * count)
    default = Counter(examples.filed[first:]).most_common(1)[0][0]
    usual = _rates(final[validation_start(count) :], classes)
    contexts = np.array([examples.context(case, usual) for case in range(first, count)])

    spans, pace = windows(first, count), PACE_OF_RISKS if isinstance(target, Risk) else PACE_OF_FIELDS
    stages = [_train_stage(examples, marks(examples.known_before(start), classes)) for start, _ in spans]
    scores = np.vstack([stage.relative(examples.rows[a:b]) for stage, (a, b) in zip(stages, spans, strict=True)])

    def mixed(stage: _Stage) -> tuple[Array, Array]:
        """Fits the stage's mix on the replayed examples before it, and gives it with the chances for all of them."""
        evidence = _evidence(scores + stage.level, contexts, marks([default], classes)[0])
        mix = _fit_mix(evidence[: len(stage.known) - first], stage.known[first:], *pace)
        return mix.astype(np.float32), softmax(evidence @ mix, axis=1)

    earlier, forecasts, trivial = {}, [], []
    for stage, (start, end) in zip(stages[1:], spans[1:], strict=True):
        mix, chances = mixed(stage)
        earlier[start] = stage.classifier, mix
        forecasts.append(chances[start - first : end - first])
        trivial.append(_by_filed_value(examples.filed[:end], stage.known))

    latest = _train_stage(examples, final)
    head = Head(
        usual=usual,
        retired=tuple(sorted(set(classes).difference(*examples.final[-RECENT:]))),
        default=default,
        movable=_movable(examples),
        classifier=latest.classifier,
        mix=mixed(latest)[0],
        threshold=_threshold(target, np.vstack(forecasts), examples, classes, precision),
        skill=_measure(target, np.vstack(forecasts), np.vstack(trivial), final[spans[1][0] :]),
        examples=count,
    )
    return head, {start: replace(head, classifier=classifier, mix=mix) for start, (classifier, mix) in earlier.items()}


def marks(values: Sequence[Classes], classes: Classes) -> Array:
    """Gives a row for each issue, which is true in the columns of its classes."""
    return np.array([[name in names for name in classes] for names in values], bool).reshape(-1, len(classes))


def is_news(filed: Array, classes: Classes, routine: str | None) -> Array:
    """Marks, for each issue, the classes that would be a change: not the filed one, nor the routine one for a blank."""
    return ~filed & ~(~filed.any(axis=1, keepdims=True) & (np.array(classes) == routine))


@dataclass(frozen=True)
class _Stage:
    """A classifier of the issues up to some point, with its mean score for each class on the newest of them.

    Rates drift, and each classifier has absorbed a different part of that. Its level is taken out, to leave the
    correction to the mix alone, which would otherwise make it a second time for the final classifier.
    """

    known: Array  # the answers that it learnt from, with an empty row for each that was not yet known
    classifier: Classifier
    level: Array

    def relative(self, rows: Matrix) -> Array:
        return self.classifier.scores(rows) - self.level


def _train_stage(examples: Examples, final: Array) -> _Stage:
    """Learns from as many of the first examples as `final` has rows for."""
    (count, classes), (cases, answers) = final.shape, np.nonzero(final)
    if len(set(answers)) < 2:
        classifier = Classifier(np.zeros((classes, examples.rows.shape[1] + 1), np.float32))
    else:
        classifier = examples.learn(cases, answers, recency(count, 1)[cases] / final.sum(axis=1)[cases], classes)
    return _Stage(final, classifier, classifier.scores(examples.rows[validation_start(count) : count]).mean(axis=0))


def _rates(final: Array, classes: Classes) -> dict[str, float]:
    """Gives each class's share of the answers, smoothed so that none is zero."""
    return dict(zip(classes, ((final.sum(axis=0) + 0.5) / (len(final) + 1)).tolist(), strict=True))


def _evidence(scores: Array, contexts: Array, default: Array) -> Array:
    """Lays out issues by classes by the columns that `Head.mix` weighs."""
    count, classes = scores.shape
    chosen, each_class = (
        contexts[:, :, :1] * ~default[:, None],
        np.broadcast_to(np.eye(classes), (count, classes, classes)),
    )
    return np.concatenate([scores[:, :, None], chosen, contexts, each_class], axis=2, dtype=np.float32)


def _fit_mix(evidence: Array, final: Array, half_life: int, rate_penalty: float) -> Array:
    """Fits the mix, and then each class's own weight again on the latest examples, since rates shift quickly."""
    count, classes, columns = evidence.shape
    prior = np.array([0.8, 2, *[0] * (columns - 2)])  # until shown otherwise, a chosen value tends to stay
    mix = fit(list(evidence), list(final), prior, L2_PENALTY, recency(count, 0.5))

    latest = np.flatnonzero(final.any(axis=1))[-4 * half_life :]
    shifted = np.concatenate([(evidence[latest] @ mix)[:, :, None], evidence[latest, :, -classes:]], axis=2)
    weights = 0.5 ** (np.arange(len(latest))[::-1] / half_life)
    as_it_is, penalties = np.eye(classes + 1)[0], np.array([HELD, *[rate_penalty] * classes])
    scale, *shifts = fit(list(shifted), list(final[latest]), as_it_is, penalties, weights)
    return scale * mix + np.pad(shifts, (columns - classes, 0))


def _measure(target: Target, chances: Array, trivial: Array, final: Array) -> Skill:
    """Scores the chances given to the replayed issues: a risk by AUC, and a field by its log score."""
    if isinstance(target, Risk):
        return auc_skill(chances[:, 1], final[:, 1])
    return paired("log score", *(np.log((each * final).sum(axis=1)) for each in (chances, trivial)))


def _by_filed_value(filed: Sequence[Classes], known: Array) -> Array:
    """Gives the trivial answer for the issues after the `known` ones: how those filed likewise had ended lately."""
    cut = len(known)
    counts = dict.fromkeys(filed, (known.sum(axis=0) + 1) / cut)
    for names, outcome, weight in zip(filed[:cut], known, recency(cut, 0.25), strict=True):
        counts[names] = counts[names] + weight * outcome
    return np.array([counts[names] / counts[names].sum() for names in filed[cut:]])


def _threshold(target: Target, chances: Array, examples: Examples, classes: Classes, precision: float) -> float | None:
    """Finds the chance from which the changes proposed for the newest examples were right often enough."""
    filed, final = (marks(answers[-len(chances) :], classes) for answers in (examples.filed, examples.final))
    change_chances = chances * is_news(filed, classes, target.routine)
    best = np.arange(len(chances)), change_chances.argmax(axis=1)
    chance, right = change_chances[best], final[best]
    return earned_threshold(chance, right, precision) if has_record(chance, right) else None


def _movable(examples: Examples) -> tuple[Classes, ...]:
    moves = Counter(old for old, new in zip(examples.filed, examples.final, strict=True) if old != new)
    return tuple(old for old, times in moves.items() if times >= FEWEST_OF_A_CLASS)
