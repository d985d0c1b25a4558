"""All that the models make of one report. This module stays light, because every command reads it."""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from models.labels.standard import NOT_A_BUG
from models.labels.target import YES, Risk

if TYPE_CHECKING:
    from models.duplicates.model import Duplicate
    from models.labels.model import Prediction
    from models.localization.functions.ranker import LocatedFunction
    from models.localization.ranking import LocatedFile
    from models.localization.start import StartingPoint
    from models.owners.model import Owner, Ownership
    from models.quality.substance import Substance
    from models.quality.warning import Vagueness
    from models.text.report import Report

SHOWN_FILES = 3  # these come with reasons


@dataclass(frozen=True)
class Place:
    """Where a file was when the report was filed."""

    repository: str
    path: str  # within that repository
    commit: str


@dataclass(frozen=True)
class Triage:
    report: Report
    substance: Substance
    labels: dict[str, Prediction]  # by target, for the heads that are trained
    duplicates: list[Duplicate]
    vagueness: Vagueness
    files: list[LocatedFile] = field(default_factory=list)
    start: StartingPoint | None = None  # the first files, where they are sure enough to name
    query_quality: float | None = None  # the chance that a file to be fixed is among `files`
    functions: list[LocatedFunction] = field(default_factory=list)  # the best ones in those files
    places: dict[str, Place] = field(default_factory=dict)  # of the files, by their paths
    model_version: int | None = None  # None for the built-in settings, and in a replay
    lacks_code: bool = False  # the project has a repository, which could not be read
    ownership: Ownership | None = None

    @property
    def owners(self) -> tuple[Owner, ...]:
        return self.ownership.owners if self.ownership else ()

    def chance_of(self, risk: Risk) -> float | None:
        return self.labels[risk.name].chances[YES] if risk.name in self.labels else None

    @property
    def repeats_invalid(self) -> bool:
        """Tells whether it is a near copy of a report that people closed as invalid, as spam often is."""
        return any(found.is_copy and found.issue.is_invalid for found in self.duplicates)

    @property
    def is_doubtful(self) -> bool:
        """Tells whether it is probably no bug at all."""
        prediction = self.labels.get(NOT_A_BUG.name)
        is_likelier_not = prediction and prediction.skill.proven and prediction.chances[YES] >= 0.5
        return bool(is_likelier_not) or self.repeats_invalid or self.substance.is_off_topic

    @property
    def has_substance(self) -> bool:
        """Tells whether it gives any ground for advice on labels and files. Spam and a vague report do not."""
        may_be_spam = self.repeats_invalid or (self.is_doubtful and not self.substance.is_technical)
        return not self.substance.is_lacking and not may_be_spam
