"""All that the models make of one report. This module stays light, because every command reads it."""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from models.duplicates.model import Duplicate
    from models.labels.model import Prediction
    from models.localization.ranking import LocatedFile
    from models.quality.model import Quality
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
    labels: dict[str, Prediction]  # by target, for the heads that are trained
    duplicates: list[Duplicate]
    files: list[LocatedFile]
    quality: Quality | None
    places: dict[str, Place] = field(default_factory=dict)  # of the files, by their paths
    model_version: int | None = None  # None for the built-in settings, and in a replay
    lacks_code: bool = False  # the project has a repository, which could not be read
