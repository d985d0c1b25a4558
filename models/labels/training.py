"""Training the label heads."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from functools import cached_property

import numpy as np

from connectors.issue import Issue, rewind
from models.arrays import Array
from models.keys4br.encoder import Encoder
from models.keys4br.synonyms import Synonyms
from models.labels.classifiers import CLASSIFIERS, Classifier, Matrix, balanced
from models.labels.head import Examples, Head, train_head
from models.labels.measures import Measures, of_reporter
from models.labels.model import LabelModel, Prediction
from models.labels.precedents import Precedents
from models.labels.spellings import values
from models.labels.target import Classes, Ordinal, Risk, Target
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
    measures: Callable[[Report], Measures]
    settings: ModelSettings
    synonyms: Synonyms | None
    _rows: dict[bool, Matrix] = field(default_factory=dict)  # with the measures of style, and without

    def model(self, targets: Iterable[Target], heads: Mapping[str, Head]) -> LabelModel:
        """Puts the trained heads together with all that is needed to use them."""
        ordinals = [target for target in targets if isinstance(target, Ordinal)]
        scales = {target.name: target.scale for target in ordinals}
        wording = {
            target.name: target.scale.wording(value for issue in self.issues for value in values(issue, target.field))
            for target in ordinals
        }
        return LabelModel(self.encoder.version, self._vectorizer, scales, wording, dict(heads))

    def head(self, target: Target, labels: Sequence[Classes]) -> tuple[Head, dict[datetime, Head]]:
        """Trains the target's head, and gives it with those that could have been trained at some earlier moments.

        `labels` has every issue's, empty where it is unknown.
        """
        known = [n for n, label in enumerate(labels) if label]
        # How a report is written tells what will happen to it. It says nothing of what its fields should be.
        reads_style = isinstance(target, Risk)
        if reads_style not in self._rows:
            self._rows[reads_style] = self._matrix(self.reports, self.reports, reads_style)
        reports, rows = [self.reports[n] for n in known], self._rows[reads_style][known]
        filed = [target.value(self._vectorizer.filed(report)) for report in reports]

        def known_before(case: int) -> list[Classes]:
            then = reports[case].filed.created
            issues = (report.issue for report in reports[:case])
            return [target.label(issue if issue.updated <= then else rewind(issue, then), then) for issue in issues]

        def context(case: int, usual: dict[str, float]) -> Array:
            return self.precedents(reports[case]).evidence(target, filed[case], usual)

        def learn(cases: Array, answers: Array, weights: Array, count: int) -> Classifier:
            classifier = CLASSIFIERS[self.settings.classifier]
            if not self.synonyms:
                return classifier(rows[cases], answers, weights, count)
            chosen = balanced(answers)
            copies = self.synonyms.variants([(reports[cases[n]], copy) for n, copy in chosen])
            originals = [reports[cases[n]] for n, _ in chosen]
            return classifier(
                self._matrix(copies, originals, reads_style),
                answers[[n for n, _ in chosen]],
                np.ones(len(chosen)),
                count,
            )

        examples = Examples(rows, [labels[n] for n in known], filed, known_before, context, learn)
        head, earlier = train_head(target, examples, self.settings.precision)
        return head, {reports[case].filed.created: then for case, then in earlier.items()}

    def predict(self, model: LabelModel, target: Target, report: Report) -> Prediction:
        vector = self.encoder.embed([report])[0]
        return model.predict([target], self.precedents(report), vector, self.measures(report))[target.name]

    @cached_property
    def _vectorizer(self) -> Vectorizer:
        vectors, measures = self.encoder.embed(self.reports), list(map(self.measures, self.reports))
        return Vectorizer.fit(self.issues, self.reports, vectors, measures, self.settings.classifier == "combined")

    def _matrix(self, reports: Sequence[Report], originals: Sequence[Report], with_style: bool) -> Matrix:
        """Gives the rows of reports, or of reworded copies, which keep the measures of their originals."""
        measures = [each if with_style else of_reporter(each) for each in map(self.measures, originals)]
        return self._vectorizer.matrix(reports, self.encoder.embed(reports), measures)
