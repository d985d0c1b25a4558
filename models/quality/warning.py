"""Answers "can anyone act on this report?", with or without a repository."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from math import log1p

import numpy as np

from models.archive import Archive
from models.built_in import BUILT_IN
from models.calibration import Calibrator, Evidence, RuleRecord, calibrate, log_odds, rule_record
from models.labels.model import Prediction
from models.labels.target import YES
from models.quality.completeness import lacking
from models.quality.substance import Substance
from models.settings import DEFAULT_PRECISION
from models.skill import CannotTrain, Skill, auc_skill
from models.text.report import Report

FEWEST_EXAMPLES = 20
FEWEST_FIXES = 3  # with which someone counts as a developer of the project
MOST_WARNED = 1 / 3  # of reports; a warning that most get tells none apart, however often it is right
# The `incomplete` head trails each change of rate, which makes it look weaker in a replay than it is. So the built-in
# weights take its log odds as they are, and a project's own are held to them more firmly than other claims' are.
L2_PENALTY = 20
USUAL_INCOMPLETE = 0.1  # stands in for a head that is not trained


@dataclass(frozen=True)
class Signs:
    """All that speaks for or against a warning on one report."""

    substance: Substance
    requests: tuple[str, ...]  # for what the report lacks
    fixes_by_reporter: int
    incomplete: Prediction | None
    query_quality: float | None = None  # None without code, as is the next
    movement: float | None = None

    @classmethod
    def of(cls, report: Report, substance: Substance, archive: Archive, incomplete: Prediction | None) -> Signs:
        """Gives the signs that need no code."""
        return cls(substance, lacking(report, substance.is_lacking), archive.fixes_by_reporter(report), incomplete)

    @property
    def is_plainly_vague(self) -> bool:
        """Tells whether it says nothing particular. A developer's note to themselves may, and is usually acted on."""
        return self.substance.is_lacking and self.fixes_by_reporter < FEWEST_FIXES

    @property
    def evidence(self) -> Evidence:
        """A reporter's experience may speak for a report. Their lack of it never speaks against one."""
        head = self.incomplete
        return {
            "incomplete": log_odds(min(head.chances[YES], head.from_anyone[YES]) if head else USUAL_INCOMPLETE),
            "lost": 0 if self.query_quality is None else 1 - self.query_quality,
            "stillness": 0 if self.movement is None else 1 - self.movement,
            "substance": log1p(min(self.substance.amount, 20)),
            "developer": self.fixes_by_reporter >= FEWEST_FIXES,
        }


@dataclass(frozen=True)
class Vagueness:
    chance: float  # that the report proves incomplete, or does not lead to the files of its fix
    warn: bool
    requests: tuple[str, ...]


@dataclass(frozen=True)
class WarningModel:
    """`claim` weighs the signs. Plainly vague reports are too rare for it to learn, and have a record of their own."""

    claim: Calibrator = field(default_factory=lambda: Calibrator(BUILT_IN["warning_claim"], DEFAULT_PRECISION))
    plainly_vague: RuleRecord = field(default_factory=lambda: RuleRecord(BUILT_IN["rules"]["plainly_vague"]))

    @classmethod
    def built_in(cls, precision: float) -> WarningModel:
        plainly_vague = rule_record(BUILT_IN["rules"]["plainly_vague"], (), precision)
        return cls(Calibrator(BUILT_IN["warning_claim"], precision), plainly_vague)

    def assess(self, signs: Signs) -> Vagueness:
        """Decides on the warning. There is none for a report that has all that could be asked for."""
        chance = self.claim.chance(signs.evidence)
        warn = chance >= self.claim.threshold
        if signs.is_plainly_vague and not warn:
            chance, warn = self.plainly_vague.chance, self.plainly_vague.holds
        return Vagueness(chance, warn and bool(signs.requests), signs.requests)


def train_warning(cases: Sequence[tuple[Signs, bool]], precision: float) -> tuple[WarningModel, Skill]:
    """Trains on settled bugs in filing order, each with whether a warning on it would have been right."""
    plain = [needed for signs, needed in cases if signs.requests and signs.is_plainly_vague]
    others = [(signs.evidence, needed) for signs, needed in cases if signs.requests and not signs.is_plainly_vague]
    if len(others) < FEWEST_EXAMPLES:
        raise CannotTrain(f"{len(others)} bugs that lack something were settled, and it takes {FEWEST_EXAMPLES}")
    evidence, needed = zip(*others, strict=True)
    most = max(MOST_WARNED * len(cases) - len(plain), 0) / len(others)
    claim, forecasts = calibrate(BUILT_IN["warning_claim"], evidence, np.array(needed), precision, most, L2_PENALTY)
    model = WarningModel(claim, rule_record(BUILT_IN["rules"]["plainly_vague"], plain, precision))
    return model, auc_skill(forecasts, np.array(needed))
