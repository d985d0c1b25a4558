"""Decides which earlier issue, if any, a report duplicates, and which are similar enough to mention."""

from collections import defaultdict
from dataclasses import dataclass, field
from math import log

import numpy as np
from scipy.special import expit, logsumexp, softmax

from connectors.issue import Issue
from models.archive import filing_order
from models.arrays import Array
from models.built_in import BUILT_IN
from models.calibration import Calibrator, Evidence, RuleRecord, log_odds, rule_record
from models.duplicates.features import evidence
from models.duplicates.lookalikes import in_one_series, is_deliberate_copy, names
from models.duplicates.neighbours import Neighbours
from models.settings import DEFAULT_PRECISION

MOST_DUPLICATES = 10
# An issue is worth a look if it has this chance of being the same bug. On a project that seldom marks duplicates no
# chance is high, so it is also enough to have this share of the ranking's belief, with this cosine of the openings.
RELATED_CHANCE, RELATED_SHARE, RELATED_OPENING = 0.08, 0.15, 0.15
MOST_REPEATS = 2  # someone who sends one report again and again is not told each time
NEAR_COPY = 0.8  # the least cosine of two texts, of which one was probably made from the other
VERBATIM = 0.85
OVERALL = ("any_strength", "any_own", "any_constant")


@dataclass(frozen=True)
class Duplicate:
    """An earlier issue that a report may duplicate. `issue` is as it stood when the report was filed."""

    issue: Issue
    score: float  # the chance that it is the same bug
    likely: bool  # enough to say so
    related: bool  # enough to mention it
    is_copy: bool
    shares: str  # "stack trace" or "error message", where both quote the same rare one


@dataclass(frozen=True)
class Candidate:
    """An original, with the neighbours that are it or its duplicates. `members` are their places, the best first."""

    near: Neighbours
    members: list[int]
    evidence: Evidence
    shares: str

    @property
    def original(self) -> Issue:
        return self.near.originals[self.members[0]]

    @property
    def is_known_to_differ(self) -> bool:
        """Tells whether the reporter knew of it, or filed the next of a series, a clone or a backport."""
        near, report = self.near, self.near.report
        if any(names(report, issue.key) for issue in (self.original, *(near.issues[n] for n in self.members))):
            return True
        other = near.reports[self.members[0]]
        return is_deliberate_copy(report, other) or in_one_series(report, other)

    @property
    def is_copy(self) -> bool:
        return any(self.near.text[n] >= NEAR_COPY and self.near.summary[n] >= 0.6 for n in self.members)

    @property
    def repeats_open_issue(self) -> bool:
        """Tells whether the report is an open one over again. One author's reports are alike anyway, so need more."""
        near = self.near

        def is_verbatim(n: int) -> bool:
            is_own = near.issues[n].reporter == near.report.filed.reporter
            return bool(min(near.text[n], near.opening[n]) >= VERBATIM and near.summary[n] >= (0.95 if is_own else 0.6))

        return self.original.state == "open" and any(map(is_verbatim, self.members))

    @property
    def stands_out(self) -> bool:
        return self.evidence["share"] >= log(RELATED_SHARE) and self.near.opening[self.members].max() >= RELATED_OPENING


def _built_in_claim(precision: float = DEFAULT_PRECISION) -> Calibrator:
    return Calibrator(BUILT_IN["duplicate_claim"], precision)


@dataclass(frozen=True)
class DuplicateModel:
    """The model ranks a report's neighbours by `weights`. `encoder` names the encoder that it learnt with.

    `claim` turns that ranking into a chance. A report that repeats an open one word for word is too rare for it to
    learn, and has a record of its own in `repeats`.
    """

    weights: dict[str, float]
    encoder: str = ""
    claim: Calibrator = field(default_factory=_built_in_claim)
    repeats: RuleRecord = field(default_factory=lambda: RuleRecord(BUILT_IN["rules"]["repeat"]))

    @classmethod
    def built_in(cls, encoder: str = "", precision: float = DEFAULT_PRECISION) -> DuplicateModel:
        weights = BUILT_IN["duplicates" if encoder else "duplicates_by_words"]
        return cls(
            weights, encoder, _built_in_claim(precision), rule_record(BUILT_IN["rules"]["repeat"], (), precision)
        )

    def find(self, near: Neighbours, is_vague: bool = False) -> list[Duplicate]:
        """Returns the likeliest originals, best first. Two reports that both say little need not be the same bug."""
        candidates = self.candidates(near, evidence(near)) if near.issues else []
        telling = [c for n, c in enumerate(candidates) if n < MOST_DUPLICATES or c.shares or c.is_copy]
        same_failure = next((c for c in telling if c.shares and not c.is_known_to_differ), None)
        repeated = _first_repeated(telling)
        found = [self._judge(each, each is same_failure, each is repeated, is_vague) for each in telling]
        return sorted(found, key=lambda duplicate: -duplicate.score)[:MOST_DUPLICATES]

    def candidates(self, near: Neighbours, found: dict[str, Array]) -> list[Candidate]:
        """Gathers the neighbours, whose features are `found`, by their originals, and puts the likeliest first."""
        scores = self.scores(found)
        shares, any_chance = softmax(scores), expit(overall(near, scores) @ [self.weights[name] for name in OVERALL])
        groups = defaultdict(list)
        for place in np.argsort(-scores, kind="stable").tolist():
            if near.text[place] > 0 or near.meaning[place] > 0:
                groups[near.originals[place].id].append(place)

        def candidate(members: list[int]) -> Candidate:
            share = max(float(shares[members].sum()), 1e-9)
            facts = {"odds": log_odds(any_chance), "share": log(share), "meaning": near.meaning[members[0]]}
            kinds = {"stack trace": found["same_site"], "error message": found["same_message"]}
            return Candidate(near, members, facts, next((kind for kind in kinds if kinds[kind][members].any()), ""))

        return sorted(map(candidate, groups.values()), key=lambda each: -each.evidence["share"])

    def scores(self, found: dict[str, Array]) -> Array:
        return np.sum([self.weights.get(name, 0) * values for name, values in found.items()], axis=0)

    def _judge(self, candidate: Candidate, has_same_failure: bool, is_repeated: bool, is_vague: bool) -> Duplicate:
        chance = self.claim.chance(candidate.evidence)
        likely = chance >= self.claim.threshold and not candidate.repeats_open_issue
        if is_repeated and not is_vague:
            chance, likely = max(chance, self.repeats.chance), self.repeats.holds
        elif has_same_failure:  # however old it is, and however differently it is worded
            chance = max(chance, BUILT_IN["rules"]["same_failure"])
        is_alike = has_same_failure or chance >= RELATED_CHANCE or candidate.stands_out
        related = is_alike and not is_vague and not candidate.is_known_to_differ
        is_copy = candidate.is_copy and not is_vague
        return Duplicate(candidate.original, chance, likely and related, related, is_copy, candidate.shares)


def _first_repeated(candidates: list[Candidate]) -> Candidate | None:
    """Gives the oldest open issue that the report repeats word for word."""
    repeated = [each for each in candidates if each.repeats_open_issue and not each.is_known_to_differ]
    own = [each for each in repeated if each.original.reporter == each.near.report.filed.reporter]
    return (
        min(repeated, key=lambda each: filing_order(each.original)) if repeated and len(own) <= MOST_REPEATS else None
    )


def overall(near: Neighbours, scores: Array) -> Array:
    """Returns the features, named in `OVERALL`, that decide whether any neighbour is a duplicate.

    One is whether the best neighbour is the reporter's own, as their look-alike reports are seldom duplicates.
    """
    own = near.report.filed.reporter and near.issues[scores.argmax()].reporter == near.report.filed.reporter
    return np.array([logsumexp(scores), bool(own), 10])
