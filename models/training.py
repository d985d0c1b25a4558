"""Training whatever a project's history allows, and recording what it did not."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime
from functools import cache, partial
from itertools import starmap

import numpy as np

from connectors.git.links import fixing_commits
from connectors.issue import Issue
from models.duplicates.groups import duplicate_groups
from models.duplicates.neighbours import Neighbours, find_neighbours
from models.duplicates.training import Case, train_duplicates
from models.keys4br.encoder import Encoder
from models.keys4br.keywords import Problem, find_keywords
from models.keys4br.synonyms import Synonyms
from models.labels.bulk_edits import bulk_edited
from models.labels.head import REPLAYED, check_trainable
from models.labels.measures import measures
from models.labels.model import Prediction
from models.labels.precedents import Precedents
from models.labels.standard import INCOMPLETE
from models.labels.target import Classes, Target
from models.labels.training import LabelTraining
from models.localization.fixed_bugs import FixedBug, fixed_bugs, searches
from models.localization.locator import untrained
from models.localization.replay import ReplayedRanking
from models.localization.search import LISTED, Searcher
from models.localization.training import learn_to_locate
from models.model import Knowledge, Model
from models.owners import training as owners
from models.owners.accounts import owner_of
from models.progress import Mapper, Progress
from models.quality.model import train_quality
from models.quality.replay import WarningReplay
from models.quality.substance import substance
from models.quality.warning import Signs, train_warning
from models.settings import ModelSettings
from models.skill import FEWEST_CASES, CannotTrain, Skill
from models.text.report import Report

MOST_FIXES = MOST_ISSUES = 5000  # the newest ones
MOST_KEYWORD_SEARCHES = 1000
# The names of the parts of a model, other than its heads.
DUPLICATES, OWNERS = "duplicates", "owners"
OF_CODE = FILES, QUERY_QUALITY, WARNING = "files", "query_quality", "warning"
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
        self.model = replace(Model.built_in(self.settings), form=archive.reader.form)
        self.commits = fixing_commits(archive.issues, searcher.links if searcher else (), self.now.timestamp())
        self.bugs: list[FixedBug] = fixed_bugs(archive.reports, self.commits)[-MOST_FIXES:]
        self.reports = [report for report in _filed_here(archive.reports) if report.is_bug_report][-MOST_ISSUES:]
        self.replayed: list[ReplayedRanking] = []
        self._substance = cache(partial(substance, archive=archive))
        # The models as they could have been trained at earlier times, from which the warning learns.
        self._locators = untrained(self.settings.technique)
        self._incomplete: dict[datetime, Callable[[Report], Prediction]] = {}

    def learn_files(self) -> None:
        """Trains the ranking of files and functions, and then query quality on bugs that the ranker had not seen."""
        try:
            learnt = learn_to_locate(self._searcher(), self.bugs, self.settings, self.progress)
        except CannotTrain as reason:
            self.untrained |= dict.fromkeys((FILES, QUERY_QUALITY), str(reason))
            return
        self._locators, self.replayed = learnt.locators, learnt.replayed
        self.skills[FILES], self.examples[FILES] = learnt.skill, learnt.locators.examples
        self.model = replace(self.model, locator=learnt.locators.locator)

        listed = [each for each in learnt.replayed if each.features]
        try:
            found = np.array([each.rank <= LISTED for each in listed])
            quality, self.skills[QUERY_QUALITY] = train_quality([each.features for each in listed], found)
            self.model, self.examples[QUERY_QUALITY] = replace(self.model, quality=quality), len(listed)
        except CannotTrain as reason:
            self.untrained[QUERY_QUALITY] = str(reason)

    def learn_labels(self, encoder_for: Callable[[Training], Encoder]) -> None:
        """Trains the label heads and the duplicate search. The encoder is asked for only if a head can use it."""
        archive, reports = self.knowledge.archive, self.reports
        issues = [report.issue for report in reports]
        labels = self._labels(issues)
        encoder = encoder_for(self) if labels else None
        if encoder:
            encoder.embed(reports, self.progress, self.mapper)
        precedents = cache(
            lambda report: Precedents.of(find_neighbours(report, archive, encoder.embed if encoder else None), archive)
        )
        newer = self.progress(reports[len(reports) - round(REPLAYED * len(reports)) :], "Finding similar issues")
        self._learn_duplicates([precedents(report).near for report in newer], encoder.version if encoder else "")
        if encoder:
            made = encoder.recipe.settings
            synonyms = Synonyms(made, self.keywords(made.generations), self.progress) if self.settings.balance else None
            measured = cache(lambda report: measures(report, self._substance(report), archive))
            training = LabelTraining(issues, reports, encoder, precedents, measured, self.settings, synonyms)
            self._learn_heads(training, labels)

    def learn_warning(self) -> None:
        """Trains the warning, which reads what the other parts say, and so comes after them."""
        cases = self.warning_cases()
        try:
            warning, self.skills[WARNING] = train_warning(cases, self.settings.precision)
            self.model, self.examples[WARNING] = replace(self.model, warning=warning), len(cases)
        except CannotTrain as reason:
            self.untrained[WARNING] = str(reason)

    def learn_owners(self, with_code: bool = True) -> None:
        """Trains the choice of owners. It reads the file ranker, or the built-in one if none was trained."""
        cases = self.owner_cases(owners.MOST_BUGS, with_code)
        try:
            model, self.skills[OWNERS] = owners.train_owners(cases, self.model.owners, self.settings.precision)
            self.model, self.examples[OWNERS] = replace(self.model, owners=model), len(cases)
        except CannotTrain as reason:
            self.untrained[OWNERS] = str(reason)

    def owner_cases(self, most: int, with_code: bool = True) -> list[owners.Case]:
        """Gives the newest bugs that someone took, each with its files ranked as they could then have been."""
        knowledge = self.knowledge if with_code else replace(self.knowledge, searcher=None)
        taken, cases = [report for report in self.reports if owner_of(report.issue)][-most:], []
        for report in self.progress(taken, "Learning who takes bugs"):
            search = knowledge.searcher.search(report) if knowledge.searcher else None
            cases.append(
                owners.Case.of(knowledge.scene(report, self._locators.rank_as_then(search) if search else None))
            )
        return cases

    def warning_cases(self) -> list[tuple[Signs, bool]]:
        """Gives the newest settled bugs' signs, by models that had not seen them, and whether each needed a warning."""
        replay = WarningReplay(self.knowledge, self.commits, self._locators, self.model.quality, self._incomplete)
        return list(map(replay.case, self.progress(replay.settled(self.reports), "Learning to warn")))

    def keywords(self, generations: int) -> dict[str, set[str]]:
        """Searches for the words of each fixed bug that lead to its files, and gives them by the bug's id."""
        searcher, bugs = self.knowledge.searcher, self.bugs[-MOST_KEYWORD_SEARCHES:]
        examples = searches(searcher, self.progress(bugs, "Searching for keywords")) if searcher else ()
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
        trained = {target.name: training.head(target, labels[target.name]) for target in trainable}
        heads = {name: head for name, (head, _) in trained.items()}
        model = training.model(self.targets, heads)
        self.model = replace(self.model, labels=(model,))
        for time, head in trained[INCOMPLETE.name][1].items() if INCOMPLETE.name in trained else ():
            self._incomplete[time] = partial(
                training.predict, replace(model, heads={INCOMPLETE.name: head}), INCOMPLETE
            )
        for name, head in heads.items():
            self.skills[name], self.examples[name] = head.skill, head.examples

    def _learn_duplicates(self, neighbours: Sequence[Neighbours], encoder: str) -> None:
        groups = duplicate_groups(self.knowledge.archive.issues)
        cases = [
            Case(near, groups.get(near.report.filed.key, set()), self._substance(near.report).says_little)
            for near in neighbours
        ]
        model, skill = train_duplicates(cases, encoder, self.settings.precision)
        self.model = replace(self.model, duplicates=model)
        if skill.cases >= FEWEST_CASES:
            self.skills[DUPLICATES], self.examples[DUPLICATES] = skill, len(cases)
        else:
            lack = f"{skill.cases} recent issues duplicate a similar earlier one, and it takes {FEWEST_CASES}"
            self.untrained[DUPLICATES] = lack

    def _searcher(self) -> Searcher:
        if not self.knowledge.searcher:
            raise CannotTrain("the project has no repository")
        return self.knowledge.searcher


def _filed_here(reports: Sequence[Report]) -> list[Report]:
    """Leaves out the issues that a triager moved here. To predict that another project's fields change is no skill.

    A mass move only reorganises, so its issues stay.
    """
    edited = bulk_edited([report.issue for report in reports if report.issue.changes("project")])
    return [report for report in reports if "project" in edited.get(report.issue.id, {"project"})]
