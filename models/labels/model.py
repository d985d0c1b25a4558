"""The label heads that share an encoder and its features."""

from collections.abc import Iterable
from dataclasses import dataclass

from connectors.issue import Issue
from models.arrays import Array
from models.labels.head import Head, proposals
from models.labels.precedents import Precedents
from models.labels.scales import Scale
from models.labels.target import YES, Risk, Target
from models.labels.vectorizer import Vectorizer
from models.skill import Skill
from models.text.report import Report
from models.text.tokens import spellings_of

SIMILAR = 0.25  # the least cosine of text or summary for an issue to be cited as alike
TELLING = 0.04  # the least that a word must add to a class's score to be given as a reason
LEAST_CHANCE = 0.6  # a line that is right half the time is noise, however precise the others are
FACTS = {
    "components": "its component",
    "versions": "its version",
    "severity": "its severity as filed",
    "priority": "its priority as filed",
    "op_sys": "its operating system",
    "reporter": "this reporter's earlier bugs",
}


@dataclass(frozen=True)
class Prediction:
    """What one head makes of a report.

    `examples`, `words` and `fact` are the reasons for the proposal or the risk, the best first.
    """

    target: Target
    chances: dict[str, float]
    usual: dict[str, float]
    skill: Skill
    wording: dict[str, str]  # a class in the project's own values, where that differs from its name
    proposal: str | None  # a change that is sure enough to ask for
    likely: str | None  # the likeliest class, where that is no change
    examples: tuple[Issue, ...]
    words: tuple[str, ...]
    fact: str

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

    def predict(self, targets: Iterable[Target], precedents: Precedents, vector: Array) -> dict[str, Prediction]:
        """Gives a prediction for each of the targets that has a head here."""
        row = self.features.matrix([precedents.near.report], vector[None])
        trained = (target.as_trained(self.scales) for target in targets if target.name in self.heads)
        return {target.name: self._predict(target, row, precedents) for target in trained}

    def _predict(self, target: Target, row: Array, precedents: Precedents) -> Prediction:
        head, near, wording = self.heads[target.name], precedents.near, self.wording.get(target.name, {})
        filed = target.value(self.features.filed(near.report))
        context = precedents.evidence(target, filed, head.usual)
        chances = head.chances(row, context)

        best, chance = head.classes[chances.argmax()], chances.max()
        is_change = proposals(chances[None], context[None, :, 0] > 0, head.classes, target.routine)[0] >= 0
        sayable = head.skill.proven and chance >= LEAST_CHANCE and target.can_propose(best, wording, head.retired)
        earned = head.threshold is not None and chance >= head.threshold and filed in head.movable
        proposal = best if sayable and is_change and earned else None

        explained = target.to_explain(proposal)
        cosines = zip(near.issues, near.text, near.summary, strict=True)
        alike = (issue for issue, text, summary in cosines if min(text, summary) >= SIMILAR)
        words, fact = self._reasons(head, explained, near.report) if explained else ((), "")
        return Prediction(
            target=target,
            chances=dict(zip(head.classes, chances.tolist(), strict=True)),
            usual=head.usual,
            skill=head.skill,
            wording=wording,
            proposal=proposal,
            likely=best if sayable and not is_change else None,
            examples=tuple(issue for issue in alike if explained in target.so_far(issue)),
            words=words,
            fact=fact,
        )

    def _reasons(self, head: Head, name: str, report: Report) -> tuple[tuple[str, ...], str]:
        """Finds the words, and the fact, that add most to the class's score."""
        towards = head.classifier.weights[head.classes.index(name)] - head.classifier.weights.mean(axis=0)
        gains = {key: weight * towards[self.features.columns[key]] for key, weight in self.features.row(report).items()}
        ranked = [key for key in sorted(gains, key=lambda key: -gains[key]) if gains[key] >= TELLING]
        spelt = spellings_of(report.prose)
        best = [key for key in ranked if key in spelt][:2]
        facts = (FACTS.get(field) for field, _, value in (key.partition("=") for key in ranked) if value)
        words = tuple(spelt[key] for key in best if gains[key] >= gains[best[0]] / 2)
        return words, next(filter(None, facts), "how earlier bugs ended")
