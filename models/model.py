"""What has been learnt about a project, and what is known of it."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property

from pydantic import TypeAdapter

from models.archive import Archive
from models.duplicates.model import DuplicateModel
from models.labels.model import LabelModel
from models.localization.functions.store import FunctionStore
from models.localization.locator import Locator
from models.localization.ranking import Ranking
from models.localization.search import Searcher
from models.owners.authors import Authors
from models.owners.model import OwnerModel
from models.owners.scene import Scene, likely_files
from models.quality.model import QualityModel
from models.quality.warning import WarningModel
from models.settings import ModelSettings
from models.text.form import Form
from models.text.report import Report


@dataclass(frozen=True)
class Knowledge:
    """A project's earlier issues and its code, ready to be searched."""

    archive: Archive
    searcher: Searcher | None  # None without a repository
    git_authors: Mapping[str, str] = field(default_factory=dict)  # the accounts that the project states, by address

    def scene(self, report: Report, ranking: Ranking | None = None) -> Scene:
        """Gives what was known of the project's people when a report, with that ranking of files, was filed."""
        return Scene(report, self.archive, self._authors, likely_files(ranking))

    @property
    def functions(self) -> FunctionStore | None:
        return self.searcher.index.functions if self.searcher else None

    @cached_property
    def _authors(self) -> Authors | None:
        searcher = self.searcher
        return Authors(self.archive, searcher.changes, searcher.links, self.git_authors) if searcher else None


@dataclass(frozen=True)
class Model:
    """All that has been learnt about a project. It is stored as JSON, so loading one runs no code."""

    labels: tuple[LabelModel, ...]  # several while a head of an older training is held
    duplicates: DuplicateModel
    locator: Locator
    quality: QualityModel
    warning: WarningModel = field(default_factory=WarningModel)
    form: Form = frozenset()
    owners: OwnerModel = field(default_factory=OwnerModel)

    @classmethod
    def built_in(cls, settings: ModelSettings) -> Model:
        precision = settings.precision
        return cls(
            (),
            DuplicateModel.built_in("", precision),
            Locator.built_in(settings),
            QualityModel(),
            WarningModel.built_in(precision),
            owners=OwnerModel.built_in(precision),
        )

    @property
    def encoders(self) -> set[str]:
        return {self.duplicates.encoder, *(labels.encoder for labels in self.labels)} - {""}


MODEL = TypeAdapter(Model)
