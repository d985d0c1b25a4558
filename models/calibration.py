"""Gives a claim its chance and its threshold, from predictions that were made before their outcomes were known."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from scipy.special import expit, logit

from models.arrays import Array
from models.softmax import fit_binary

WINDOWS = 5  # the first only teaches, and each later one is predicted from those before it
LEAST_CHANCE = 0.5  # a claim that is likelier wrong than right is never made, however good the others are
FREQUENT = 0.25  # of the cases
FEWEST_CLAIMS = 5  # that make a record
NEVER = 2  # a threshold that no chance reaches
IMAGINED_CLAIMS = 10
TOLERANCE = 0.05
SHORTFALL = 0.15
FEWEST_TO_JUDGE = 20
L2_PENALTY = 5  # how firmly a project's weights are held to the built-in ones
CONSTANT = "constant"
# The evidence that may count against a claim. All the rest can only speak for one, whatever else goes with it.
EITHER_WAY = frozenset({CONSTANT, "substance", "developer"})

Evidence = Mapping[str, float]


@dataclass(frozen=True)
class Calibrator:
    """A logistic regression from a few pieces of evidence to the chance that a claim is right.

    The claim is made where that chance reaches `threshold`.
    """

    weights: dict[str, float]
    threshold: float

    def chance(self, evidence: Evidence) -> float:
        return float(expit(table([evidence], list(self.weights)) @ list(self.weights.values()))[0])


@dataclass(frozen=True)
class RuleRecord:
    """How often a fixed rule is right on a project, and whether that still lets it speak."""

    chance: float
    holds: bool = True


def rule_record(built_in: float, right: Sequence[bool], precision: float) -> RuleRecord:
    """Blends a rule's built-in chance with a project's own cases. These are rare, so only a clear shortfall counts."""
    chance = (sum(right) + FEWEST_TO_JUDGE * built_in) / (len(right) + FEWEST_TO_JUDGE)
    judged_by = chance if len(right) >= FEWEST_TO_JUDGE else built_in
    return RuleRecord(round(chance, 4), holds=judged_by >= precision - SHORTFALL)


def calibrate(
    prior: Mapping[str, float],
    cases: Sequence[Evidence],
    right: Array,
    precision: float,
    most: float = 1,
    l2_penalty: float = L2_PENALTY,
) -> tuple[Calibrator, Array]:
    """Adjusts built-in weights to a project's cases, which are in filing order.

    It also gives each case's chance by weights that had seen only earlier windows. The threshold comes from those.
    """
    rows, start = table(cases, list(prior)), np.array(list(prior.values()), float)

    def fitted(end: int) -> Array:
        positive = [name not in EITHER_WAY for name in prior]
        return fit_binary(rows[:end], right[:end], start, l2_penalty, recency(end, 0.5), positive) if end else start

    spans = windows(0, len(cases))
    forecasts, first = np.concatenate([expit(rows[a:b] @ fitted(a)) for a, b in spans]), spans[0][1]
    weights = dict(zip(prior, fitted(len(cases)).round(4).tolist(), strict=True))
    return Calibrator(weights, earned_threshold(forecasts[first:], right[first:], precision, most)), forecasts


def earned_threshold(chances: Array, right: Array, precision: float, most: float = 1) -> float:
    """Returns the lowest threshold at which claims were right often enough, both throughout and in the newer half.

    The cases are in filing order. A few imagined claims, which are right just as often as the threshold says, join the
    real ones. So with no record the threshold is `precision` itself, and a short run of luck hardly lowers it. The
    claim is made on at most the share `most` of the cases.
    """
    newer = np.arange(len(chances)) >= len(chances) // 2

    def record(threshold: float, made: Array) -> float:
        return round(float(right[made].sum() + IMAGINED_CLAIMS * threshold) / (int(made.sum()) + IMAGINED_CLAIMS), 6)

    def holds(threshold: float) -> bool:
        made = chances >= threshold
        is_precise = record(threshold, made) >= precision and record(threshold, made & newer) >= precision - TOLERANCE
        return is_precise and int(made.sum()) <= most * len(made) and (threshold >= precision or can_afford(made))

    def can_afford(made: Array) -> bool:
        """Tells whether chances below `precision` may be claimed too, on the credit of the surer ones.

        They must have been right more often than not. A frequent claim never may, as it would mislead too many.
        """
        doubtful = right[made & (chances < precision)]
        return len(doubtful) >= FEWEST_CLAIMS and bool(doubtful.mean() >= LEAST_CHANCE and made.mean() <= FREQUENT)

    return next(filter(holds, (percent / 100 for percent in range(round(100 * LEAST_CHANCE), 100))), NEVER)


def has_record(chances: Array, right: Array) -> bool:
    """Tells whether enough claims would have been both made and right, for a kind that must first prove itself."""
    return int((right & (chances >= LEAST_CHANCE)).sum()) >= FEWEST_CLAIMS


def windows(start: int, end: int) -> list[tuple[int, int]]:
    """Cuts a range of cases into `WINDOWS` runs, leaving out any that would be empty."""
    return [(a, b) for a, b in pairwise(start + (end - start) * n // WINDOWS for n in range(WINDOWS + 1)) if a < b]


def recency(count: int, half_life: float) -> Array:
    """Gives weights that favour the newest examples. `half_life` is a share of the count."""
    weights = 0.5 ** (np.arange(count)[::-1] / (half_life * count))
    return weights / weights.mean()


def table(cases: Sequence[Evidence], names: Sequence[str]) -> Array:
    """Arranges the evidence with a row for each case. What a case does not have counts as 0."""
    return np.array([[case.get(name, name == CONSTANT) for name in names] for case in cases], float)


def log_odds(chance: float) -> float:
    """Gives the logit of a chance, kept finite."""
    return float(logit(min(max(chance, 0.005), 0.995)))
