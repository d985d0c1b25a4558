"""Training whatever a project's history allows, and recording what it did not."""

from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime
from functools import cache, partial
from itertools import starmap

import numpy as np

from connectors.git.links import fixing_commits
from connectors.issue import Issue
from models.arrays import Array
from models.duplicates.groups import duplicate_groups
from models.duplicates.model import DuplicateModel, train_duplicates
from models.duplicates.neighbours import Neighbours, find_neighbours
from models.keys4br.encoder import Encoder
from models.keys4br.keywords import Problem, find_keywords
from models.keys4br.synonyms import Synonyms
from models.labels.bulk_edits import bulk_edited
from models.labels.head import check_trainable
from models.labels.precedents import Precedents
from models.labels.target import Classes, Target
from models.labels.training import LabelTraining
from models.localization.fixed_bugs import FixedBug, fixed_bugs, searches
from models.localization.locator import Locator, train_locator
from models.localization.ranking import Ranking
from models.localization.search import LISTED, Search
from models.localization.signals.text import bm25
from models.model import Knowledge, Model
from models.progress import Mapper, Progress
from models.quality.features.registry import features_of
from models.quality.features.summary import QualityFeatures
from models.quality.model import train_quality
from models.settings import ModelSettings
from models.skill import CannotTrain, Skill, paired, validation_start

MOST_FIXES = 1000  # the newest ones
MOST_ISSUES = 5000
# The names of the parts of a model, other than its heads.
DUPLICATES = "duplicates"
OF_CODE = FILES, QUERY_QUALITY = "files", "query_quality"
BULK_EDITED = "were changed in a bulk edit"


@dataclass
class Training:
    """One run of training, whose `model` starts as the built-in one and gains each part that is learnt."""

    knowledge: Knowledge  # with the issues as they stood at `now`
    now: datetime
    targets: Sequence[Target]
    settings: ModelSettings
    progress: Progress
    mapper: Mapper = map
    skills: dict[str, Skill] = field(default_factory=dict)
    examples: dict[str, int] = field(default_factory=dict)
    untrained: dict[str, str] = field(default_factory=dict)  # with the reason

    def __post_init__(self) -> None:
        archive, searcher = self.knowledge.archive, self.knowledge.searcher
        self.model = Model.built_in(self.settings)
        self.commits = fixing_commits(archive.issues, searcher.links if searcher else (), self.now.timestamp())
        self.bugs: list[FixedBug] = fixed_bugs(archive.reports, self.commits)[-MOST_FIXES:]

    def learn_files(self) -> None:
        """Trains the file ranker, and then the query-quality forest on rankings of bugs that it had not seen."""
        try:
            trained = train_locator(self.settings.technique, self._searches("Learning to rank files"))
        except CannotTrain as reason:
            self.untrained |= dict.fromkeys(OF_CODE, str(reason))
            return
        cases, ranks = quality_examples(self._searches("Measuring query quality"), trained.unseen)
        validating = 1 / ranks[validation_start(len(ranks)) :]
        self.model = replace(self.model, locator=trained.locator)
        self.skills[FILES], self.examples[FILES] = paired("MRR", *validating.T), len(ranks)
        listed = [position for position, case in enumerate(cases) if case]
        try:
            quality, self.skills[QUERY_QUALITY] = train_quality([cases[n] for n in listed], ranks[listed, 0] <= LISTED)
            self.model, self.examples[QUERY_QUALITY] = replace(self.model, quality=quality), len(listed)
        except CannotTrain as reason:
            self.untrained[QUERY_QUALITY] = str(reason)

    def learn_labels(self, encoder_for: Callable[[Training], Encoder]) -> None:
        """Trains the label heads and the duplicate search. The encoder is asked for only if a head can use it."""
        archive = self.knowledge.archive
        chosen = [position for position, issue in enumerate(archive.issues) if issue.is_bug][-MOST_ISSUES:]
        issues, reports = [archive.issues[n] for n in chosen], [archive.reports[n] for n in chosen]
        labels = self._labels(issues)
        encoder = encoder_for(self) if labels else None
        if encoder:
            encoder.embed(reports, self.progress, self.mapper)
        precedents = cache(
            lambda report: Precedents.of(find_neighbours(report, archive, encoder.embed if encoder else None), archive)
        )
        newer = [
            precedents(report).near for report in self.progress(reports[len(reports) // 2 :], "Finding similar issues")
        ]
        self._learn_duplicates(newer, encoder.version if encoder else "")
        if encoder:
            made = encoder.recipe.settings
            synonyms = Synonyms(made, self.keywords(made.generations), self.progress) if self.settings.balance else None
            self._learn_heads(LabelTraining(issues, reports, encoder, precedents, self.settings, synonyms), labels)

    def keywords(self, generations: int) -> dict[str, set[str]]:
        """Searches for the words of each fixed bug that lead to its files, and gives them by the bug's id."""
        examples = self._searches("Searching for keywords") if self.knowledge.searcher else ()
        return dict(self.mapper(partial(find_keywords, generations=generations), starmap(Problem.of, examples)))

    def _labels(self, issues: Sequence[Issue]) -> dict[str, list[Classes]]:
        """Gives the issues' labels for each target that has enough of them, and records why the others have not."""
        found, edited = {}, bulk_edited(issues)
        for target in self.targets:
            spoilt = {issue.id for issue in issues if not edited[issue.id].isdisjoint(target.spoilt_by)}
            labels = [() if issue.id in spoilt else target.label(issue, self.now) for issue in issues]
            try:
                check_trainable(list(filter(None, labels)))
                found[target.name] = labels
            except CannotTrain as reason:
                unlabelled = (issue for issue, label in zip(issues, labels, strict=True) if not label)
                causes = Counter(BULK_EDITED if i.id in spoilt else target.why_unknown(i) for i in unlabelled)
                others = ", ".join(f"{count} {cause}" for cause, count in causes.most_common())
                self.untrained[target.name] = f"{reason}; of the other bugs, {others}" if others else str(reason)
        return found

    def _learn_heads(self, training: LabelTraining, labels: Mapping[str, Sequence[Classes]]) -> None:
        trainable = self.progress([target for target in self.targets if target.name in labels], "Training heads")
        heads = {target.name: training.head(target, labels[target.name]) for target in trainable}
        self.model = replace(self.model, labels=(training.model(self.targets, heads),))
        for name, head in heads.items():
            self.skills[name], self.examples[name] = head.skill, head.examples

    def _learn_duplicates(self, cases: Sequence[Neighbours], encoder: str) -> None:
        groups = duplicate_groups(self.knowledge.archive.issues)
        try:
            model, self.skills[DUPLICATES] = train_duplicates(cases, groups, encoder, self.settings.precision)
            self.examples[DUPLICATES] = len(cases)
        except CannotTrain as reason:
            model, self.untrained[DUPLICATES] = DuplicateModel.built_in(encoder), str(reason)
        self.model = replace(self.model, duplicates=model)

    def _searches(self, label: str) -> Iterable[tuple[Search, list[int]]]:
        if not self.knowledge.searcher:
            raise CannotTrain("the project has no repository")
        return searches(self.knowledge.searcher, self.progress(self.bugs, label))


def quality_examples(
    examples: Iterable[tuple[Search, Sequence[int]]], unseen: dict[str, Locator]
) -> tuple[list[QualityFeatures], Array]:
    """Gives each bug's features, empty where no file is listed, and its fix's rank by the locator and by BM25."""
    cases, ranks = [], []
    for search, fixed in examples:
        ranking = unseen[search.report.filed.id].rank(search)
        cases.append(features_of(ranking) if len(ranking.rows) else {})
        ranks.append(
            [found.rank_of(list(fixed)) for found in (ranking, Ranking(search, bm25(search), ranking.beliefs))]
        )
    return cases, np.array(ranks)
