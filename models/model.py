"""What has been learnt about a project, and what is known of it."""

from dataclasses import dataclass, field

from pydantic import TypeAdapter

from models.archive import Archive
from models.built_in import BUILT_IN
from models.calibration import Calibrator
from models.duplicates.model import DuplicateModel
from models.labels.model import LabelModel
from models.localization.locator import Locator
from models.localization.search import Searcher
from models.quality.model import QualityModel
from models.quality.warning import WarningModel
from models.settings import ModelSettings
from models.text.form import Form


@dataclass(frozen=True)
class Knowledge:
    """A project's earlier issues and its code, ready to be searched."""

    archive: Archive
    searcher: Searcher | None  # None without a repository


@dataclass(frozen=True)
class Model:
    """All that has been learnt about a project. It is stored as JSON, so loading one runs no code."""

    labels: tuple[LabelModel, ...]  # several while a head of an older training is held
    duplicates: DuplicateModel
    locator: Locator
    quality: QualityModel
    warning: WarningModel = field(default_factory=WarningModel)
    form: Form = frozenset()

    @classmethod
    def built_in(cls, settings: ModelSettings) -> Model:
        precision = settings.precision
        locator = Locator(settings.technique, BUILT_IN["ranker"], Calibrator(BUILT_IN["files_claim"], precision))
        return cls(
            (), DuplicateModel.built_in("", precision), locator, QualityModel(), WarningModel.built_in(precision)
        )

    @property
    def encoders(self) -> set[str]:
        return {self.duplicates.encoder, *(labels.encoder for labels in self.labels)} - {""}


MODEL = TypeAdapter(Model)
