"""Runs the query-quality paper's protocol: the code just before the fix, the first 20 files, and 10 folds."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from imblearn.over_sampling import SMOTE
from imblearn.pipeline import make_pipeline
from sklearn.ensemble import RandomForestClassifier
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import balanced_accuracy_score, precision_recall_fscore_support
from sklearn.model_selection import StratifiedKFold, cross_val_predict
from sklearn.naive_bayes import GaussianNB
from sklearn.preprocessing import StandardScaler
from sklearn.svm import LinearSVC
from sklearn.tree import DecisionTreeClassifier

from connectors.git.sources import Role, role_of
from models.arrays import Array
from models.localization.fixed_bugs import FixedBug, fixed_bugs, searches
from models.localization.locator import train_locator
from models.localization.ranking import Ranking
from models.localization.search import LISTED, Searcher
from models.localization.techniques import scores_by
from models.quality.features.registry import Q2P, features_of
from models.quality.features.summary import QualityFeatures
from models.quality.model import table
from models.skill import CannotTrain
from models.training import Training

FOLDS = 10
CLASSIFIERS: dict[str, Callable[[], Any]] = {
    "random forest": lambda: RandomForestClassifier(random_state=0),
    "decision tree": lambda: DecisionTreeClassifier(criterion="entropy", min_samples_leaf=2, random_state=0),
    "naive Bayes": GaussianNB,
    "SVM": lambda: LinearSVC(random_state=0),
    "logistic": lambda: LogisticRegression(max_iter=1000),
}

Row = dict[str, Any]


@dataclass
class _Dataset:
    """This holds, for one technique, each bug's features before and after retrieval and its fixed file's rank."""

    before: list[QualityFeatures] = field(default_factory=list)
    after: list[QualityFeatures] = field(default_factory=list)
    ranks: list[float] = field(default_factory=list)


def quality_protocol(training: Training, techniques: Sequence[str]) -> dict[str, list[Row]]:
    """Runs the protocol with each technique, and returns the tables of results by their titles."""
    if not (searcher := training.knowledge.searcher):
        raise CannotTrain("the project has no repository")
    linked = fixed_bugs(training.knowledge.archive.reports, training.commits)
    bugs = [bug for bug in linked if Role.CODE in map(role_of, bug.paths)]  # the paper has no others
    tables: dict[str, list[Row]] = {
        "newest 40%": [_newest(training, searcher, bugs)],
        "labels": [],
        "classifiers": [],
        "importance": [],
    }
    datasets = _datasets(training, searcher, bugs, techniques)
    for name in training.progress(techniques, "Cross-validating"):
        ranks = np.array(datasets[name].ranks)
        high = ranks <= LISTED
        tables["labels"].append(
            {"technique": name, "high": int(high.sum()), "low": int((~high).sum())} | _retrieval(ranks)
        )
        if min(high.sum(), (~high).sum()) >= FOLDS:
            for title, row in _classify(datasets[name], high):
                tables[title].append({"technique": name} | row)
    return tables


def _datasets(
    training: Training, searcher: Searcher, bugs: Sequence[FixedBug], techniques: Sequence[str]
) -> dict[str, _Dataset]:
    """Searches with each technique. As in the paper, a bug counts only if it has one commit and shares it with none."""
    uses = Counter(commit.id for commits in training.commits.values() for commit in commits)
    single = [bug for bug in bugs if [uses[commit.id] for commit in training.commits[bug.report.filed.id]] == [1]]
    datasets = {name: _Dataset() for name in techniques}
    ordered = sorted(single, key=lambda bug: bug.first_fix)
    for search, fixed in searches(searcher, training.progress(ordered, "Searching"), before_fix=True):
        rankings = {name: Ranking(search, scores_by(name, search), np.zeros(len(search.code))) for name in techniques}
        before = features_of(rankings[techniques[0]], "pre")
        for name, ranking in rankings.items():
            datasets[name].before.append(before)
            datasets[name].after.append(features_of(ranking, "post") if len(ranking.rows) else {})
            datasets[name].ranks.append(ranking.rank_of(fixed))
    return datasets


def _newest(training: Training, searcher: Searcher, bugs: Sequence[FixedBug]) -> Row:
    """Scores the learnt ranker on the newest 40% of bugs and the code just before each fix, as other tools report it.

    The ranker still sees no history from after a bug's filing.
    """
    cut = int(0.6 * len(bugs))
    older = [bug for bug in bugs[:cut] if bug.first_fix < bugs[cut].report.time]
    examples = searches(searcher, training.progress(older, "Learning to rank"), before_fix=True)
    locator = train_locator("learnt", examples, {bug.report.filed.id: bug.first_fix for bug in older}).locator
    newest = searches(searcher, training.progress(bugs[cut:], "Ranking"), before_fix=True)
    ranks = np.array([locator.rank(search).rank_of(fixed) for search, fixed in newest])
    return {"technique": "learnt", "bugs": len(ranks)} | _retrieval(ranks)


def _retrieval(ranks: Array) -> Row:
    return {"top1": float(np.mean(ranks <= 1)), "top5": float(np.mean(ranks <= 5)), "mrr": float(np.mean(1 / ranks))}


def _classify(dataset: _Dataset, high: Array) -> Iterator[tuple[str, Row]]:
    """Cross-validates each classifier and subset of features, and yields each row with its table's title."""
    cases = [before | after for before, after in zip(dataset.before, dataset.after, strict=True)]
    before, after = list(dataset.before[0]), list(next(filter(None, dataset.after)))
    names = before + after
    subsets = {"pre": before, "post": after, "Q2P": [name for name in names if name.partition("_")[0] in Q2P]}

    def scores(classifier: str, smote: str, features: str = "all") -> tuple[str, Row]:
        rows, truth = table(cases, subsets.get(features, names)), high
        steps = [SimpleImputer(keep_empty_features=True), StandardScaler(), SMOTE(random_state=0)]
        if smote == "before folds":  # made-up neighbours of a test case are then in its training folds
            (rows, truth), steps = make_pipeline(*steps).fit_resample(rows, truth), []
        folds = StratifiedKFold(FOLDS, shuffle=True, random_state=0)
        guessed = cross_val_predict(make_pipeline(*steps, CLASSIFIERS[classifier]()), rows, truth, cv=folds)
        setup = {"classifier": classifier, "smote": smote, "features": features}
        return "classifiers", setup | _measures(truth, guessed)

    constant = _measures(high, np.full(len(high), high.mean() >= 0.5))
    yield "classifiers", {"classifier": "constant guess", "smote": "none", "features": "none"} | constant
    yield from (scores(classifier, smote) for classifier in CLASSIFIERS for smote in ("inside folds", "before folds"))
    yield from (scores("random forest", "inside folds", subset) for subset in subsets)
    importance = CLASSIFIERS["random forest"]().fit(table(cases, names), high).feature_importances_
    for column in np.argsort(-importance)[:5]:
        yield "importance", {"feature": names[column], "importance": float(importance[column])}


def _measures(truth: Array, guessed: Array) -> Row:
    """Scores the guesses. Precision, recall and F1 are weighted by class size, as Weka reports them."""
    precision, recall, f1, _ = precision_recall_fscore_support(truth, guessed, average="weighted", zero_division=0)
    measures = {"accuracy": np.mean(truth == guessed), "precision": precision, "recall": recall, "f1": f1}
    measures["balanced"] = balanced_accuracy_score(truth, guessed)
    return {name: float(value) for name, value in measures.items()}
