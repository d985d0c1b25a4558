"""Training the label heads."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from connectors.issue import Issue
from models.arrays import Array
from models.keys4br.encoder import Encoder
from models.keys4br.synonyms import Synonyms
from models.labels.classifiers import CLASSIFIERS, Classifier, Matrix, balanced
from models.labels.head import Classes, Examples, Head, train_head
from models.labels.model import LabelModel
from models.labels.precedents import Precedents
from models.labels.scales import MIDDLE, scales
from models.labels.spellings import values
from models.labels.targets import TARGETS
from models.labels.vectorizer import Vectorizer
from models.settings import ModelSettings
from models.text.report import Report


@dataclass
class LabelTraining:
    """With `synonyms`, each classifier learns from balanced examples. The mix and its validation never do."""

    issues: Sequence[Issue]
    reports: Sequence[Report]
    encoder: Encoder
    precedents: Callable[[Report], Precedents]
    settings: ModelSettings
    synonyms: Synonyms | None

    def model(self, heads: Mapping[str, Head]) -> LabelModel:
        classes = scales(self.settings)
        wording = {
            name: scale.wording(v for issue in self.issues for v in values(issue, name))
            for name, scale in classes.items()
        }
        return LabelModel(self.encoder.version, self._features, classes, wording, dict(heads))

    def head(self, name: str, labels: Sequence[Classes]) -> Head:
        """`labels` has every issue's, empty where it is unknown."""
        known, target, classes = [n for n, label in enumerate(labels) if label], TARGETS[name], scales(self.settings)
        reports, rows = [self.reports[n] for n in known], self._rows[known]
        filed = [target.value(self._features.filed(report), classes) for report in reports]

        def context(case: int, usual: dict[str, float]) -> Array:
            return self.precedents(reports[case]).evidence(target, filed[case], usual, classes)

        def learn(cases: Array, answers: Array, weights: Array, count: int) -> Classifier:
            classifier = CLASSIFIERS[self.settings.classifier]
            if not self.synonyms:
                return classifier(rows[cases], answers, weights, count)
            chosen = balanced(answers)
            copies = self.synonyms.variants([(reports[cases[n]], copy) for n, copy in chosen])
            return classifier(self._matrix(copies), answers[[n for n, _ in chosen]], np.ones(len(chosen)), count)

        return train_head(
            Examples(rows, [labels[n] for n in known], filed, context, learn), self.settings.precision, MIDDLE.get(name)
        )

    @cached_property
    def _features(self) -> Vectorizer:
        return Vectorizer.fit(
            self.issues, self.reports, self.encoder.embed(self.reports), self.settings.classifier == "combined"
        )

    @cached_property
    def _rows(self) -> Matrix:
        return self._matrix(self.reports)

    def _matrix(self, reports: Sequence[Report]) -> Matrix:
        return self._features.matrix(reports, self.encoder.embed(reports))
