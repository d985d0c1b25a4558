"""The protocol of the Keys4BR paper: its labels, random 80/20 splits, balanced training data and three classifiers."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.metrics import f1_score
from sklearn.model_selection import train_test_split

from connectors.issue import Issue
from models.arrays import Array
from models.keys4br.encoder import Encoder
from models.keys4br.synonyms import Synonyms
from models.keys4br.texts import TuningTexts, tuning_texts
from models.labels.classifiers import CLASSIFIERS, Matrix, balanced
from models.labels.standard import PRIORITY, REASSIGN, REOPEN, SEVERITY
from models.labels.target import Target
from models.settings import EncoderSettings
from models.skill import CannotTrain
from models.text.report import Report
from models.text.tokens import terms
from models.training import MOST_ISSUES, Training

AS_IN_THE_PAPER = {"contrastive": False, "pooling": "first", "drop_logs": False}
METHODS = {"untuned": {"tuning": "none"}, "whole reports": {"sentences": "whole"}, "Keys4BR": {}}
TASKS = {target.name: target for target in (SEVERITY, PRIORITY, REOPEN, REASSIGN)}
FEWEST_OF_A_CLASS = 10

Row = dict[str, Any]


@dataclass(frozen=True)
class _Split:
    task: str
    train: list[Report]
    train_labels: Array
    test: list[Report]
    test_labels: Array


def keys4br_protocol(
    training: Training, configured: EncoderSettings, seeds: int, make: Callable[[TuningTexts, EncoderSettings], Encoder]
) -> dict[str, list[Row]]:
    """Gives the paper's table for this project.

    Each encoder is tuned once, on the text of all reports and no labels. The seeds vary the split.
    """
    settings, archive = configured.model_copy(update=AS_IN_THE_PAPER), training.knowledge.archive
    labels = {task: _labelled(training, target.configured(training.settings)) for task, target in TASKS.items()}
    if not any(labels.values()):
        raise CannotTrain(f"no label has two classes of {FEWEST_OF_A_CLASS} resolved bugs")
    keywords = training.keywords(settings.generations)
    synonyms = Synonyms(settings, keywords, training.progress)
    splits = [_split(task, known, seed, synonyms) for task, known in labels.items() if known for seed in range(seeds)]
    results = [(split, "constant guess", "", _constant(split)) for split in splits]
    for split in splits:
        vectorizer = TfidfVectorizer(analyzer=lambda report: terms(report.prose), sublinear_tf=True).fit(split.train)
        results.append(
            (
                split,
                "TF-IDF",
                "svm",
                _score(split, "svm", vectorizer.transform(split.train), vectorizer.transform(split.test)),
            )
        )
    for method, changes in METHODS.items():
        own = settings.model_copy(update=changes)
        encoder = make(tuning_texts(archive, keywords, training.commits, own), own)
        encoder.embed([report for split in splits for report in split.train + split.test], training.progress)
        for split in splits:
            train, test = encoder.embed(split.train), encoder.embed(split.test)
            centre, deviation = train.mean(axis=0), np.sqrt(train.var(axis=0).sum()) + 1e-9
            rows = (train - centre) / deviation, (test - centre) / deviation
            results += [(split, method, name, _score(split, name, *rows)) for name in ("svm", "layer", "cnn")]
    return {"Keys4BR": list(_summarise(results))}


def _labelled(training: Training, target: Target) -> list[tuple[Report, str]]:
    """Pairs the resolved bugs with their labels. The paper leaves out those of normal severity."""
    archive = training.knowledge.archive

    def label(issue: Issue) -> str | None:
        found = target.so_far(issue) if issue.is_bug and issue.state == "resolved" else ()
        return found[0] if found and found != (SEVERITY.routine,) else None

    known = [
        (report, name) for issue, report in zip(archive.issues, archive.reports, strict=True) if (name := label(issue))
    ][-MOST_ISSUES:]
    names, counts = np.unique([name for _, name in known], return_counts=True)
    kept = set(names[counts >= FEWEST_OF_A_CLASS])
    return [pair for pair in known if pair[1] in kept] if len(kept) > 1 else []


def _split(task: str, known: Sequence[tuple[Report, str]], seed: int, synonyms: Synonyms) -> _Split:
    reports, labels = [report for report, _ in known], np.array([label for _, label in known])
    train, test, answers, truth = train_test_split(reports, labels, test_size=0.2, stratify=labels, random_state=seed)
    chosen = balanced(answers, seed)
    return _Split(
        task, synonyms.variants([(train[n], copy) for n, copy in chosen]), answers[[n for n, _ in chosen]], test, truth
    )


def _score(split: _Split, classifier: str, train: Matrix, test: Matrix) -> Array:
    classes, answers = np.unique(split.train_labels, return_inverse=True)
    model = CLASSIFIERS[classifier](train, answers, np.ones(len(answers)), len(classes))
    return _measures(split, classes[model.scores(test).argmax(axis=1)])


def _constant(split: _Split) -> Array:
    """Scores the constant guess, choosing for each measure the class that does best on it."""
    return np.max([_measures(split, np.full(len(split.test), name)) for name in np.unique(split.test_labels)], axis=0)


def _measures(split: _Split, guessed: Array) -> Array:
    """Gives the paper's F1 (which for priority is accuracy), the F1 averaged over the classes, and the accuracy."""
    truth, positive = split.test_labels, None if split.task == PRIORITY.name else TASKS[split.task].watched
    accuracy = np.mean(truth == guessed)
    own = f1_score(truth == positive, guessed == positive, zero_division=0) if positive else accuracy
    return np.array([own, f1_score(truth, guessed, average="macro", zero_division=0), accuracy])


def _summarise(results: Sequence[tuple[_Split, str, str, Array]]) -> Iterator[Row]:
    groups: dict[tuple[str, str, str], list[Array]] = {}
    for split, method, classifier, measures in sorted(results, key=lambda result: list(TASKS).index(result[0].task)):
        groups.setdefault((split.task, method, classifier), []).append(measures)
    for (task, method, classifier), seeds in groups.items():
        (f1, macro, accuracy), deviation = np.mean(seeds, axis=0).tolist(), float(np.std(seeds, axis=0)[0])
        row = {"task": task, "method": method, "classifier": classifier}
        yield row | {"f1": f1, "deviation": deviation, "macro_f1": macro, "accuracy": accuracy}
