"""The label heads that share an encoder and its features."""

from dataclasses import dataclass

from connectors.issue import Issue
from models.arrays import Array
from models.labels.head import Head, proposals
from models.labels.precedents import Precedents
from models.labels.scales import MIDDLE, Scale
from models.labels.targets import TARGETS, YES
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
    """`examples`, `words` and `fact` are reasons for the proposal or the risk, the best first."""

    chances: dict[str, float]
    usual: dict[str, float]
    skill: Skill
    wording: dict[str, str]
    proposal: str | None
    likely: str | None
    examples: tuple[Issue, ...]
    words: tuple[str, ...]
    fact: str


@dataclass(frozen=True)
class LabelModel:
    encoder: str
    features: Vectorizer
    scales: dict[str, Scale]
    wording: dict[str, dict[str, str]]
    heads: dict[str, Head]

    def predict(self, precedents: Precedents, vector: Array) -> dict[str, Prediction]:
        row = self.features.matrix([precedents.near.report], vector[None])
        return {name: self._predict(name, row, precedents) for name in self.heads}

    def _predict(self, name: str, row: Array, precedents: Precedents) -> Prediction:
        head, target, near, wording = self.heads[name], TARGETS[name], precedents.near, self.wording.get(name, {})
        filed = target.value(self.features.filed(near.report), self.scales)
        context = precedents.evidence(target, filed, head.usual, self.scales)
        chances = head.chances(row, context)
        best, chance = head.classes[chances.argmax()], chances.max()
        news = proposals(chances[None], context[None, :, 0] > 0, head.classes, MIDDLE.get(name))[0] >= 0
        sayable = head.skill.proven and (best in wording if name in MIDDLE else best not in head.retired)
        proposal = (
            best
            if sayable and news and filed in head.movable and chance >= max(head.threshold or 2, LEAST_CHANCE)
            else None
        )
        explained = proposal if target.field else YES
        alike = zip(near.issues, near.text, near.summary, strict=True)
        return Prediction(
            dict(zip(head.classes, chances.tolist(), strict=True)),
            head.usual,
            head.skill,
            wording,
            proposal,
            # Where a change is likeliest but not sure enough to propose, it is not hinted at either.
            best if sayable and not news and chance >= LEAST_CHANCE else None,
            tuple(i for i, *cosines in alike if min(cosines) >= SIMILAR and explained in target.so_far(i, self.scales)),
            *(self._reasons(head, explained, near.report) if explained else ((), "")),
        )

    def _reasons(self, head: Head, name: str, report: Report) -> tuple[tuple[str, ...], str]:
        """The words, and the fact, that add most to the class's score."""
        towards = head.classifier.weights[head.classes.index(name)] - head.classifier.weights.mean(axis=0)
        gains = {key: weight * towards[self.features.columns[key]] for key, weight in self.features.row(report).items()}
        ranked = [key for key in sorted(gains, key=lambda key: -gains[key]) if gains[key] >= TELLING]
        spelt = spellings_of(report.prose)
        best = [key for key in ranked if key in spelt][:2]
        facts = (FACTS.get(field) for field, _, value in (key.partition("=") for key in ranked) if value)
        words = tuple(spelt[key] for key in best if gains[key] >= gains[best[0]] / 2)
        return words, next(filter(None, facts), "how earlier bugs ended")
