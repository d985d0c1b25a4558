"""The label heads that share an encoder and its features."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from connectors.issue import Issue
from models.archive import Archive
from models.arrays import Array, best_first
from models.labels.features import Features
from models.labels.head import Classes, Examples, Head, marks, proposals, train_head
from models.labels.scales import MIDDLE, Scale, scales
from models.labels.spellings import values
from models.labels.targets import TARGETS, YES
from models.settings import ModelSettings
from models.skill import Skill
from models.text.report import Report
from models.text.tokens import terms_of, words

SIMILAR = 0.25
TELLING_WORD = 0.05  # the least that a word must add to a class's score to be given as a reason
LIKELY = 0.5


@dataclass(frozen=True)
class Prediction:
    """`examples`, `words` and `fact` are reasons for the proposal or the risk, the best first."""

    chances: dict[str, float]
    usual: dict[str, float]
    skill: Skill
    wording: dict[str, str]
    proposal: str | None = None
    likely: str | None = None
    examples: tuple[Issue, ...] = ()
    words: tuple[str, ...] = ()
    fact: str = ""


@dataclass(frozen=True)
class LabelModel:
    encoder: str
    trained: float
    features: Features
    scales: dict[str, Scale]
    wording: dict[str, dict[str, str]]
    heads: dict[str, Head]

    def predict(self, report: Report, vector: Array, archive: Archive) -> dict[str, Prediction]:
        row, filed, predictions = self.features.matrix([report], vector[None]), self.features.filed(report), {}
        for name, head in self.heads.items():
            value = [TARGETS[name].value(filed, self.scales)]
            chances, wording = head.chances(row, value), self.wording.get(name, {})
            best, news = (
                int(chances.argmax()),
                proposals(chances, marks(value, head.classes), head.classes, MIDDLE.get(name))[0] >= 0,
            )
            sure = head.skill.proven and (name == "component" or head.classes[best] in wording)
            proposal = (
                head.classes[best] if sure and news and head.threshold and chances[0, best] >= head.threshold else None
            )
            explained = proposal if TARGETS[name].field else YES
            predictions[name] = Prediction(
                dict(zip(head.classes, chances[0].tolist(), strict=True)),
                head.usual,
                head.skill,
                wording,
                proposal,
                # Where a change is likeliest but not sure enough to propose, it is not hinted at either.
                head.classes[best] if sure and not news and chances[0, best] >= LIKELY else None,
                _earlier_in(proposal, report, archive) if proposal and name == "component" else (),
                *(self._reasons(head, explained, report) if explained else ((), "")),
            )
        return predictions

    def _reasons(self, head: Head, name: str, report: Report) -> tuple[tuple[str, ...], str]:
        """The words, and the fact, that add most to the class's score."""
        towards = head.weights[head.classes.index(name)] - head.weights.mean(axis=0)
        gains = {key: weight * towards[self.features.columns[key]] for key, weight in self.features.row(report).items()}
        spelt = {
            found[-1]: word for word in reversed(words(report.prose)) if (found := terms_of(word)) and len(word) > 2
        }
        ranked = [key for key in sorted(gains, key=lambda key: -gains[key]) if gains[key] >= TELLING_WORD]
        facts = [key.partition("=")[0] for key in ranked if "=" in key]
        return tuple(spelt[key] for key in ranked if key in spelt)[:2], next(filter(None, map(FACTS.get, facts)), "")


FACTS = {
    "components": "its component",
    "versions": "its version",
    "severity": "its severity as filed",
    "priority": "its priority as filed",
    "op_sys": "its operating system",
    "reporter": "this reporter's earlier bugs",
}


def train_labels(
    issues: Sequence[Issue],
    reports: Sequence[Report],
    vectors: Array,
    outcomes: Mapping[str, Sequence[Classes]],
    encoder: str,
    now: float,
    settings: ModelSettings,
) -> LabelModel:
    """`outcomes` has, for each head, every issue's label, empty where it is unknown."""
    features, classes, heads = Features.fit(issues, reports, vectors), scales(settings), {}
    rows = features.matrix(reports, vectors)
    for name, final in outcomes.items():
        known = [position for position, label in enumerate(final) if label]
        filed = [TARGETS[name].value(features.filed(reports[position]), classes) for position in known]
        examples = Examples(rows[known], [final[position] for position in known], filed)
        heads[name] = train_head(examples, settings.precision, MIDDLE.get(name))
    wording = {
        name: scale.wording(v for issue in issues for v in values(issue, name)) for name, scale in classes.items()
    }
    return LabelModel(encoder, now, features, classes, wording, heads)


def _earlier_in(component: str, report: Report, archive: Archive) -> tuple[Issue, ...]:
    """Similar earlier issues that were in the component by then."""
    cosines = archive.text_cosines(report)
    similar = (
        archive.as_seen(position, report) for position in best_first(cosines, 10) if cosines[position] >= SIMILAR
    )
    return tuple(issue for issue in similar if component in issue.components)
