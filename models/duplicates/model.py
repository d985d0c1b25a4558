"""Decides which neighbour, if any, a report duplicates, by a learnt mix of text, embedding, trace, fields and age."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import expit, logsumexp, softmax

from connectors.issue import Issue
from models.arrays import Array, best_first
from models.built_in import BUILT_IN
from models.duplicates.neighbours import Neighbours
from models.skill import FEWEST_CASES, CannotTrain, Skill, earned_threshold, paired
from models.softmax import fit, fit_binary
from models.text.report import Report

MOST_DUPLICATES = 10
NEAR_VERBATIM = 0.75
FEWEST_TERMS = 5  # two reports that only say "it crashes" need not be the same bug
RELATED = 0.25
L2_PENALTY = 3
OVERALL = ("any_strength", "any_own", "any_constant")
LIKENESS = ("text", "summary", "opening", "meaning", "stack")


@dataclass(frozen=True)
class Duplicate:
    """This is an earlier issue that a report may duplicate. `issue` is as it stood when the report was filed."""

    issue: Issue
    score: float
    likely: bool
    related: bool


@dataclass(frozen=True)
class DuplicateModel:
    """The model scores a report's neighbours as possible duplicates.

    Without a `threshold`, only a near-verbatim report is flagged. `encoder` names the encoder that it learnt with.
    """

    weights: dict[str, float]
    threshold: float | None = None
    encoder: str = ""

    @classmethod
    def built_in(cls, encoder: str = "") -> DuplicateModel:
        return cls(BUILT_IN["duplicates" if encoder else "duplicates_by_words"], encoder=encoder)

    def find(self, near: Neighbours) -> list[Duplicate]:
        """Returns the likeliest duplicates among the neighbours, best first."""
        chances = self.chances(near)
        # Text and summary must agree: a shared template or version dump makes unrelated descriptions alike.
        verbatim = (near.text >= NEAR_VERBATIM) & (near.opening >= NEAR_VERBATIM) & (near.summary >= 0.4)
        verbatim &= len(near.report.terms) >= FEWEST_TERMS
        likely = verbatim | (chances >= (self.threshold or np.inf))
        scores = np.where(verbatim, np.maximum(chances, np.minimum(near.text, 1)), chances)
        best = (n for n in best_first(scores, MOST_DUPLICATES) if near.text[n] > 0 or near.meaning[n] > 0)
        return [Duplicate(near.issues[n], float(scores[n]), bool(likely[n]), bool(chances[n] >= RELATED)) for n in best]

    def chances(self, near: Neighbours) -> Array:
        """Returns each neighbour's chance of being the original. They add up to the chance that any of them is."""
        if not near.issues:
            return np.zeros(0)
        scores = self.scores(evidence(near))
        return expit(_overall(near, scores) @ [self.weights[name] for name in OVERALL]) * softmax(scores)

    def scores(self, found: dict[str, Array]) -> Array:
        return np.sum([self.weights[name] * values for name, values in found.items()], axis=0)


def evidence(near: Neighbours) -> dict[str, Array]:
    """Returns the model's features by name, each with a value for every neighbour."""
    return {name: np.asarray(values, float) for name, values in _features(near)}


def _overall(near: Neighbours, scores: Array) -> Array:
    """Returns the features, named in `OVERALL`, that decide whether any neighbour is a duplicate.

    One is whether the best neighbour is the reporter's own, as their look-alike reports are seldom duplicates.
    """
    own = near.report.filed.reporter and near.issues[scores.argmax()].reporter == near.report.filed.reporter
    return np.array([logsumexp(scores), bool(own), 10])


def twins_among(near: Neighbours, groups: Mapping[str, set[str]]) -> Array:
    """Marks the neighbours that people have joined with the report as duplicates."""
    return np.array([issue.key in groups.get(near.report.filed.key, ()) for issue in near.issues], bool)


def fit_weights(
    cases: Sequence[Neighbours], twins: Sequence[Array], prior: Mapping[str, float], l2_penalty: float
) -> dict[str, float]:
    """Fits the weights that say which neighbour is the original, and those that say whether any is.

    They are fitted apart, because fitting them together makes the ranking worse.
    """
    found = list(map(evidence, cases))
    names, tables = list(found[0]), [np.column_stack(list(each.values())) for each in found]
    start, start_overall = (np.array([prior.get(name, 0) for name in group], float) for group in (names, OVERALL))
    which = fit(tables, list(twins), start, l2_penalty, positive=[name.startswith(LIKENESS) for name in names])
    overall = np.array([_overall(case, table @ which) for case, table in zip(cases, tables, strict=True)])
    whether = fit_binary(overall, np.array([marks.any() for marks in twins]), start_overall, l2_penalty)
    return dict(zip([*names, *OVERALL], np.append(which, whether).round(4).tolist(), strict=True))


def train_duplicates(
    cases: Sequence[Neighbours], groups: Mapping[str, set[str]], encoder: str, precision: float
) -> tuple[DuplicateModel, Skill]:
    """Trains a project's duplicate model, and measures how often the original is among its first five.

    `cases` are the newer half of the history, in filing order. Their own newer half validates.
    """
    cases = [case for case in cases if case.issues]
    twins = [twins_among(case, groups) for case in cases]
    cut, prior = len(cases) // 2, DuplicateModel.built_in(encoder).weights
    if (known := sum(marks.any() for marks in twins[cut:])) < FEWEST_CASES:
        raise CannotTrain(f"{known} recent issues duplicate a similar earlier one, and it takes {FEWEST_CASES}")
    older = DuplicateModel(fit_weights(cases[:cut], twins[:cut], prior, L2_PENALTY))
    threshold, skill = _validate(older, cases[cut:], twins[cut:], precision)
    return DuplicateModel(fit_weights(cases, twins, prior, L2_PENALTY), threshold, encoder), skill


def _validate(
    model: DuplicateModel, cases: Sequence[Neighbours], twins: Sequence[Array], precision: float
) -> tuple[float | None, Skill]:
    """Returns the threshold that a model earns on unseen cases, and its top-5 hits beside those of plain TF-IDF."""
    best_chances, best_is_right, hits = [], [], []
    for case, marks in zip(cases, twins, strict=True):
        chances = model.chances(case)
        best_chances.append(chances.max())
        best_is_right.append(marks[chances.argmax()])
        if marks.any():
            hits.append([marks[best_first(scores, 5)].any() for scores in (chances, case.text)])
    threshold = earned_threshold(np.array(best_chances), np.array(best_is_right), precision)
    return threshold, paired("top 5", *np.array(hits, float).T)


def _features(near: Neighbours) -> Iterator[tuple[str, Array | list[float]]]:
    for name in ("text", "summary", "opening"):
        yield name, 3 * getattr(near, name)
        yield f"{name}_root", 3 * np.sqrt(getattr(near, name))
    yield "meaning", 5 * near.meaning
    yield "stack", _stack_similarities(near)
    yield "age", np.log1p([(near.report.time - report.time) / 86_400 for report in near.reports]) / 2
    for field in ("reporter", "components", "versions"):
        own = getattr(near.report.filed, field)
        yield field, [bool(own) and getattr(report.filed, field) == own for report in near.reports]
    yield "open", [issue.state == "open" for issue in near.issues]
    yield "fixed", [issue.is_fixed for issue in near.issues]
    yield "itself_duplicate", [issue.resolution.lower() == "duplicate" for issue in near.issues]


def _stack_similarities(near: Neighbours) -> list[float]:
    """Returns the Jaccard similarity of the report's stack traces with each neighbour's."""
    if not (own := _signature(near.report)):
        return [0] * len(near.reports)
    return [len(own & other) / len(own | other) for other in map(_signature, near.reports)]


def _signature(report: Report) -> set[str]:
    """Returns the exceptions and innermost functions of a report's first stack traces."""
    return {
        name for trace in report.traces[:3] for name in (*trace.exceptions, *(f.function for f in trace.frames[:6]))
    }
