"""Training the label heads."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from connectors.issue import Issue
from models.arrays import Array
from models.keys4br.encoder import Encoder
from models.keys4br.synonyms import Synonyms
from models.labels.classifiers import CLASSIFIERS, Classifier, Matrix, balanced
from models.labels.head import Examples, Head, train_head
from models.labels.model import LabelModel
from models.labels.precedents import Precedents
from models.labels.spellings import values
from models.labels.target import Classes, Ordinal, Target
from models.labels.vectorizer import Vectorizer
from models.settings import ModelSettings
from models.text.report import Report


@dataclass
class LabelTraining:
    """Trains heads on one set of issues, whose rows of features they share.

    With `synonyms`, each classifier learns from balanced examples. The mix and its validation never do.
    """

    issues: Sequence[Issue]
    reports: Sequence[Report]
    encoder: Encoder
    precedents: Callable[[Report], Precedents]
    settings: ModelSettings
    synonyms: Synonyms | None

    def model(self, targets: Iterable[Target], heads: Mapping[str, Head]) -> LabelModel:
        """Puts the trained heads together with all that is needed to use them."""
        ordinals = [target for target in targets if isinstance(target, Ordinal)]
        scales = {target.name: target.scale for target in ordinals}
        wording = {
            target.name: target.scale.wording(value for issue in self.issues for value in values(issue, target.field))
            for target in ordinals
        }
        return LabelModel(self.encoder.version, self._vectorizer, scales, wording, dict(heads))

    def head(self, target: Target, labels: Sequence[Classes]) -> Head:
        """Trains the target's head. `labels` has every issue's, empty where it is unknown."""
        known = [n for n, label in enumerate(labels) if label]
        reports, rows = [self.reports[n] for n in known], self._rows[known]
        filed = [target.value(self._vectorizer.filed(report)) for report in reports]

        def context(case: int, usual: dict[str, float]) -> Array:
            return self.precedents(reports[case]).evidence(target, filed[case], usual)

        def learn(cases: Array, answers: Array, weights: Array, count: int) -> Classifier:
            classifier = CLASSIFIERS[self.settings.classifier]
            if not self.synonyms:
                return classifier(rows[cases], answers, weights, count)
            chosen = balanced(answers)
            copies = self.synonyms.variants([(reports[cases[n]], copy) for n, copy in chosen])
            return classifier(self._matrix(copies), answers[[n for n, _ in chosen]], np.ones(len(chosen)), count)

        examples = Examples(rows, [labels[n] for n in known], filed, context, learn)
        return train_head(target, examples, self.settings.precision)

    @cached_property
    def _vectorizer(self) -> Vectorizer:
        return Vectorizer.fit(
            self.issues, self.reports, self.encoder.embed(self.reports), self.settings.classifier == "combined"
        )

    @cached_property
    def _rows(self) -> Matrix:
        return self._matrix(self.reports)

    def _matrix(self, reports: Sequence[Report]) -> Matrix:
        return self._vectorizer.matrix(reports, self.encoder.embed(reports))
