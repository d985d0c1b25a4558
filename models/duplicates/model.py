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
from models.calibration import NEVER, Calibrator, RuleRecord, log_odds, rule_record
from models.duplicates.candidate import Candidate
from models.duplicates.features import evidence
from models.duplicates.neighbours import Neighbours
from models.settings import DEFAULT_PRECISION

MOST_DUPLICATES = 10
# The chance from which an issue is worth a look. Where people seldom mark duplicates no chance is high, so it is also
# enough that the issue stands out.
RELATED_CHANCE = 0.08
MOST_REPEATS = 2  # someone who sends one report again and again is not told each time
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
class DuplicateModel:
    """The model ranks a report's neighbours by `weights`. `encoder` names the encoder that it learnt with.

    `claim` turns that ranking into a chance, and is never made until it has been right on the project. A report that
    repeats an open one word for word is too rare for it to learn, and has a record of its own in `repeats`.
    """

    weights: dict[str, float]
    encoder: str = ""
    claim: Calibrator = field(default_factory=lambda: Calibrator(BUILT_IN["duplicate_claim"], NEVER))
    repeats: RuleRecord = field(default_factory=lambda: RuleRecord(BUILT_IN["rules"]["repeat"]))

    @classmethod
    def built_in(cls, encoder: str = "", precision: float = DEFAULT_PRECISION) -> DuplicateModel:
        weights = BUILT_IN["duplicates" if encoder else "duplicates_by_words"]
        return cls(weights, encoder, repeats=rule_record(BUILT_IN["rules"]["repeat"], (), precision))

    def find(self, near: Neighbours, is_vague: bool = False) -> list[Duplicate]:
        """Returns the likeliest originals, best first. Two reports that both say little need not be the same bug."""
        candidates = self.candidates(near, evidence(near)) if near.issues else []
        telling = [each for n, each in enumerate(candidates) if n < MOST_DUPLICATES or each.shares or each.is_copy]
        repeated = _first_repeated(telling)
        found = [self._judge(each, each is repeated, is_vague) for each in telling]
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

    def _judge(self, candidate: Candidate, is_repeated: bool, is_vague: bool) -> Duplicate:
        chance = self.claim.chance(candidate.evidence)
        likely = chance >= self.claim.threshold and not candidate.repeats_open_issue
        if is_repeated and not is_vague:
            chance, likely = max(chance, self.repeats.chance), self.repeats.holds
        elif candidate.shares:  # however old it is, and however differently it is worded
            chance = max(chance, BUILT_IN["rules"]["same_failure"])
        is_alike = bool(candidate.shares) or chance >= RELATED_CHANCE or candidate.stands_out
        related = is_alike and not is_vague and not candidate.is_known_to_differ
        is_copy = candidate.is_copy and not is_vague
        is_claimed = likely and related and not candidate.is_of_one_batch
        return Duplicate(candidate.original, chance, is_claimed, related, is_copy, candidate.shares)


def _first_repeated(candidates: list[Candidate]) -> Candidate | None:
    """Gives the oldest open issue that the report repeats word for word."""
    repeated = [each for each in candidates if each.repeats_open_issue and not each.is_known_to_differ]
    own = [each for each in repeated if each.original.reporter == each.near.report.filed.reporter]
    if len(own) > MOST_REPEATS:
        return None
    return min(repeated, key=lambda each: filing_order(each.original), default=None)


def overall(near: Neighbours, scores: Array) -> Array:
    """Returns the features, named in `OVERALL`, that decide whether any neighbour is a duplicate.

    One is whether the best neighbour is the reporter's own, as their look-alike reports are seldom duplicates.
    """
    own = near.report.filed.reporter and near.issues[scores.argmax()].reporter == near.report.filed.reporter
    return np.array([logsumexp(scores), bool(own), 10])
