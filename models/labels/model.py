"""The label heads that share an encoder and its features."""

from collections.abc import Iterable
from dataclasses import dataclass
from itertools import compress
from math import log

from connectors.issue import Issue
from models.arrays import Array
from models.labels.classifiers import Matrix
from models.labels.head import Head, is_news, marks
from models.labels.measures import Measures, without_reporter
from models.labels.precedents import Precedents
from models.labels.scales import Scale
from models.labels.target import YES, Categorical, Classes, Risk, Target
from models.labels.vectorizer import Vectorizer
from models.skill import Skill
from models.text.phrases import identifiers, phrases
from models.text.tokens import terms_of

SIMILAR = 0.25  # the least cosine of text or summary for an issue to be cited as alike
TELLING = 0.04  # the least that words must add to a class's score to be given as a reason
LONGEST_NAME = 60  # characters; a longer one, such as a mangled symbol, is not given as a reason
RARE = log(100)  # the least IDF of a phrase's two words together: chance would put both in 1 report of 100
LEAST_HINT, LEAST_HINT_RATIO = 0.3, 3  # the chance from which a change is hinted at, and its ratio to the usual rate


@dataclass(frozen=True)
class Prediction:
    """What one head makes of a report.

    `examples` and `words` are the reasons for the proposal, the hint or the risk, the best first.
    """

    target: Target
    chances: dict[str, float]
    from_anyone: dict[str, float]  # the chances if its reporter had the usual experience
    usual: dict[str, float]
    skill: Skill
    wording: dict[str, str]  # a class in the project's own values, where that differs from its name
    proposal: str | None  # a change that is sure enough to ask for
    hint: str | None  # a change that is not, but is far likelier than usual
    examples: tuple[Issue, ...]
    words: tuple[str, ...]

    def in_brief(self) -> str:
        """Words the chances for a reader: a risk beside its usual rate, or a field's three likeliest values."""
        if isinstance(self.target, Risk):
            return f"{self.chances[YES]:.0%}, usually {self.usual[YES]:.0%}"
        best = sorted(self.chances, key=self.chances.__getitem__, reverse=True)[:3]
        return ", ".join(f"{self.wording.get(name, name)} {self.chances[name]:.0%}" for name in best)


@dataclass(frozen=True)
class LabelModel:
    encoder: str
    features: Vectorizer
    scales: dict[str, Scale]
    wording: dict[str, dict[str, str]]
    heads: dict[str, Head]

    def predict(
        self, targets: Iterable[Target], precedents: Precedents, vector: Array, measures: Measures
    ) -> dict[str, Prediction]:
        """Gives a prediction for each of the targets that has a head here."""
        report = precedents.near.report
        rows = self.features.matrix([report] * 2, vector[None].repeat(2, 0), [measures, without_reporter(measures)])
        trained = (target.as_trained(self.scales) for target in targets if target.name in self.heads)
        return {target.name: self._predict(target, rows, precedents) for target in trained}

    def _predict(self, target: Target, rows: Matrix, precedents: Precedents) -> Prediction:
        head, near = self.heads[target.name], precedents.near
        filed = target.value(self.features.filed(near.report))
        context = precedents.evidence(target, filed, head.usual)
        chances, from_anyone = (
            dict(zip(head.classes, row, strict=True)) for row in head.chances(rows, context).tolist()
        )
        proposal, hint = self._change(target, filed, chances)

        explained = target.to_explain(proposal or hint)
        cosines = zip(near.issues, near.text, near.summary, strict=True)
        alike = (issue for issue, text, summary in cosines if min(text, summary) >= SIMILAR)
        return Prediction(
            target=target,
            chances=chances,
            from_anyone=from_anyone,
            usual=head.usual,
            skill=head.skill,
            wording=self.wording.get(target.name, {}),
            proposal=proposal,
            hint=hint,
            examples=tuple(issue for issue in alike if explained in target.so_far(issue)) if explained else (),
            words=self._telling_words(target, explained, precedents) if explained else (),
        )

    def _change(self, target: Target, filed: Classes, chances: dict[str, float]) -> tuple[str | None, str | None]:
        """Gives the likeliest change from the filed value: first if it can be proposed, or second if only hinted at."""
        head = self.heads[target.name]
        changes = compress(head.classes, is_news(marks([filed], head.classes), head.classes, target.routine)[0])
        best = max(changes, key=chances.__getitem__, default=None)
        if (
            not best
            or filed not in head.movable
            or not target.can_propose(best, self.wording.get(target.name, {}), head.retired)
        ):
            return None, None
        if head.threshold is not None and chances[best] >= head.threshold:
            return best, None
        stands_out = head.skill.proven and chances[best] >= max(LEAST_HINT, LEAST_HINT_RATIO * head.usual[best])
        return None, best if stands_out else None

    def _telling_words(self, target: Target, name: str, precedents: Precedents) -> tuple[str, ...]:
        """Finds the identifier, or the rare phrase of the summary, that adds most to the class's score.

        An identifier can tell where a bug belongs, and nobody would give one as the reason why it is grave.
        """
        head, report, product = self.heads[target.name], precedents.near.report, precedents.product
        names = identifiers(report, product).values() if isinstance(target, Categorical) else ()
        towards = head.classifier.weights[head.classes.index(name)] - head.classifier.weights.mean(axis=0)
        gains = {key: weight * towards[self.features.columns[key]] for key, weight in self.features.row(report).items()}
        readable = (word for word in names if len(word) <= LONGEST_NAME)
        found = {word: sum(gains.get(term, 0) for term in terms_of(word)) for word in readable}
        for pair, phrase in phrases(report.summary, product).items():
            is_rare = sum(self.features.terms.get(term, 1) - 1 for term in pair) >= RARE
            if is_rare and all(gains.get(term, 0) > 0 for term in pair):
                found[phrase] = sum(gains[term] for term in pair)
        best = max(found, key=found.__getitem__, default="")
        return (best,) if best and found[best] >= TELLING else ()
