"""Trains a project's duplicate model, and finds out how often its claims would have been right."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from connectors.issue import Issue
from models.arrays import Array, best_first
from models.built_in import BUILT_IN
from models.calibration import NEVER, calibrate, has_record, rule_record, windows
from models.duplicates.candidate import Candidate
from models.duplicates.features import LIKENESS, evidence
from models.duplicates.model import OVERALL, DuplicateModel, overall
from models.duplicates.neighbours import Neighbours
from models.skill import FEWEST_CASES, Skill, paired
from models.softmax import fit, fit_binary, vector

L2_PENALTY = 3


@dataclass(frozen=True)
class Case:
    """A report's neighbours, with the keys of the issues that people have joined it with."""

    near: Neighbours
    twins: set[str]
    is_vague: bool = False

    @property
    def issue(self) -> Issue:
        return self.near.report.issue

    @cached_property
    def marks(self) -> Array:
        return np.array([issue.key in self.twins for issue in self.near.issues], bool)

    @cached_property
    def features(self) -> dict[str, Array]:
        return evidence(self.near)

    def was_right(self, candidate: Candidate) -> bool | None:
        """Judges the claim that the candidate is the original, or gives None where people have not settled that."""
        if self.marks[candidate.members].any() or candidate.original.key in self.twins:
            return True
        if self.issue.resolution.lower() == "duplicate" and not self.issue.duplicate_of:
            return True if candidate.repeats_open_issue else None  # Jira does not make people say of which issue
        return False if self.issue.state == "resolved" else None


def train_duplicates(cases: Sequence[Case], encoder: str, precision: float) -> tuple[DuplicateModel, Skill]:
    """Trains on cases in filing order, and measures how often the original was among the first five, beside TF-IDF.

    Each window of them is predicted by weights fitted on the issues that were resolved before it. With too few
    duplicates to learn a ranking from, the built-in one stays, and only the claims' chances are adjusted.
    """
    built_in, cases = DuplicateModel.built_in(encoder, precision), [case for case in cases if case.near.issues]

    def fitted(known: Sequence[Case]) -> DuplicateModel:
        is_enough = sum(case.marks.any() for case in known) >= FEWEST_CASES
        return replace(built_in, weights=fit_weights(known, built_in.weights, L2_PENALTY)) if is_enough else built_in

    ranked: list[tuple[Case, list[Candidate]]] = []
    for start, end in windows(0, len(cases)):
        then = cases[start].issue.created
        model = fitted([case for case in cases[:start] if (resolved := case.issue.resolved) and resolved <= then])
        ranked += [(case, model.candidates(case.near, case.features)) for case in cases[start:end]]

    model, claims = fitted([case for case in cases if case.issue.resolved or case.twins]), list(settled_claims(ranked))
    repeats = [right for candidate, right in claims if candidate.repeats_open_issue]
    model = replace(model, repeats=rule_record(BUILT_IN["rules"]["repeat"], repeats, precision))
    if others := [(candidate.evidence, right) for candidate, right in claims if not candidate.repeats_open_issue]:
        facts, right = zip(*others, strict=True)
        claim, forecasts = calibrate(built_in.claim.weights, facts, np.array(right), precision)
        model = replace(
            model, claim=claim if has_record(forecasts, np.array(right)) else replace(claim, threshold=NEVER)
        )
    return model, _top_five(ranked)


def settled_claims(ranked: Iterable[tuple[Case, list[Candidate]]]) -> Iterator[tuple[Candidate, bool]]:
    """Gives each case's best candidate that could have been claimed, and whether it was right.

    A report that was sent many times over counts once.
    """
    repeated = set[str]()
    for case, candidates in ranked:
        best = next((each for each in candidates[:3] if not each.is_known_to_differ), None)
        if not best or case.is_vague or best.is_of_one_batch or (right := case.was_right(best)) is None:
            continue
        if best.is_copy and case.near.report.summary in repeated:
            continue
        repeated |= {case.near.report.summary} if best.is_copy else set()
        yield best, right


def fit_weights(cases: Sequence[Case], prior: Mapping[str, float], l2_penalty: float) -> dict[str, float]:
    """Fits the weights that say which neighbour is the original, and those that say whether any is.

    They are fitted apart, because fitting them together makes the ranking worse.
    """
    names, tables = list(cases[0].features), [np.column_stack(list(case.features.values())) for case in cases]
    start, start_overall = vector(prior, names), vector(prior, OVERALL)
    twins = [case.marks for case in cases]
    which = fit(tables, twins, start, l2_penalty, positive=[name.startswith(LIKENESS) for name in names])
    rows = np.array([overall(case.near, table @ which) for case, table in zip(cases, tables, strict=True)])
    whether = fit_binary(rows, np.array([marks.any() for marks in twins]), start_overall, l2_penalty)
    return dict(zip([*names, *OVERALL], np.append(which, whether).round(4).tolist(), strict=True))


def _top_five(ranked: Iterable[tuple[Case, list[Candidate]]]) -> Skill:
    hits = [
        [
            any(case.marks[each.members].any() for each in candidates[:5]),
            case.marks[best_first(case.near.text, 5)].any(),
        ]
        for case, candidates in ranked
        if case.marks.any()
    ]
    return paired("top 5", *np.array(hits, float).T) if hits else Skill("top 5", 0, 0, 0, 0)
