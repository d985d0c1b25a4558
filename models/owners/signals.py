"""Describes everyone who might take a bug. Most signals are a person's share of some kind of recent work."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from models.arrays import Array, best_first
from models.calibration import log_odds
from models.owners.deeds import DAY, NOBODY, Deeds, Verb
from models.owners.scene import LONGEST_IDLE, Scene
from models.softmax import vector

MOST_CANDIDATES = 30
DAYS, MONTHS, QUARTER, HALF_A_YEAR, YEAR = 10, 50, 90, 180, 365  # half-lives in days
# These are by nobody, so that the only person to have done something, once, has less than all of it.
IMAGINED_DEEDS, IMAGINED_COMMITS = 0.5, 0.2
VOTERS = 30  # the weight of all the issues that are weighed by their component
USUAL_DEEDS = 4  # imagined for each person or component, so that a few real ones show little
SCALE = 4  # gives the features like ranges, as one penalty holds all their weights


def shares(scene: Scene, deeds: Deeds, half_life: float, of_issues: Array | None = None) -> Array:
    """Gives each account's share of the deeds, where each counts by its freshness and by its issue's weight."""
    weights = deeds.freshness(half_life) * (1 if of_issues is None else of_issues[deeds.on])
    return np.bincount(deeds.who, weights, scene.size) / (weights.sum() + IMAGINED_DEEDS)


def _same(values: Array, value: int) -> Array:
    return (values == value) & (value != NOBODY)


def in_component(scene: Scene) -> Array:
    return _same(scene.components, scene.component)


def _by_reporter(scene: Scene) -> Array:
    return _same(scene.by_issue(Verb.FILED), scene.reporter)


def _in_likely_component(scene: Scene) -> Array:
    """Weighs each earlier issue by how many of the report's nearest issues are in its component."""
    freshness = 0.5 ** ((scene.report.time - scene.archive.times[: scene.earlier]) / (YEAR * DAY))
    votes = np.bincount(scene.components, freshness * scene.likeness**4, scene.size).astype(float)
    votes[NOBODY] = 0
    sizes = np.bincount(scene.components, freshness, scene.size)
    return (VOTERS * votes / (votes.sum() + 1e-9) / (sizes + USUAL_DEEDS))[scene.components]


def _filed_alike(scene: Scene) -> Array:
    """Weighs the earlier issues that were filed in the same component, or like this one in none, by their likeness."""
    return (scene.by_issue(Verb.WAS_FILED_IN) == scene.component) * scene.likeness**2


def _filed_to_same(scene: Scene) -> Array:
    return _same(scene.by_issue(Verb.WAS_FILED_TO), scene.filed_to)


def _holdings(scene: Scene) -> Deeds:
    """Gives who holds each of the issues that others filed, dated by its filing, as a backlog tells less than news."""
    held = np.flatnonzero((scene.takers != NOBODY) & (scene.takers != scene.by_issue(Verb.FILED)))
    return Deeds(scene.archive.times[held], scene.takers[held], held)


def _changed_files(scene: Scene) -> Array:
    """Gives each account's share of the recent commits to the likely files. A commit of many files counts less."""
    found = np.zeros(scene.size)
    if not scene.authors:
        return found
    for path, belief in scene.files.items():
        commits = scene.commits_to(path)
        weights = 0.5 ** ((scene.report.time - commits.times) / (QUARTER * DAY))
        weights /= np.sqrt(scene.authors.changes.sizes[commits.on])
        found += belief * np.bincount(commits.who, weights, scene.size) / (weights.sum() + IMAGINED_COMMITS)
    return found / (sum(scene.files.values()) + 1e-9)


def _leaning(scene: Scene, deeds: Deeds, likeness: Array) -> Array:
    """Tells how much more like the report each account's issues are than everyone's, as a log ratio."""
    weights = deeds.freshness(HALF_A_YEAR)
    usual = (weights @ likeness[deeds.on] + 1e-9) / (weights.sum() + 1e-9)
    alike = np.bincount(deeds.who, weights * likeness[deeds.on] / usual, scene.size)
    return np.log((alike + USUAL_DEEDS) / (np.bincount(deeds.who, weights, scene.size) + USUAL_DEEDS))


def _all_work(scene: Scene) -> Deeds:
    return scene.deeds(Verb.TOOK, Verb.TOOK_OWN, Verb.WAS_FILED_TO, Verb.FILED) + scene.fixes


def _workload(scene: Scene) -> Array:
    takings = scene.deeds(Verb.TOOK)
    return np.log1p(np.bincount(takings.who, takings.freshness(HALF_A_YEAR), scene.size) / USUAL_DEEDS)


Signal = Callable[[Scene], Array]
# Each gives shares, of which the model reads the square root. A larger share never counts against anyone.
SHARES: dict[str, Signal] = {
    "took_similar": lambda s: shares(s, s.deeds(Verb.TOOK), HALF_A_YEAR, _filed_alike(s)),
    "holds_similar": lambda s: shares(s, _holdings(s), MONTHS, s.likeness**2),
    "took_own_similar": lambda s: shares(s, s.deeds(Verb.TOOK_OWN), HALF_A_YEAR, s.likeness**2),
    "took_in_component": lambda s: shares(s, s.deeds(Verb.TOOK), MONTHS, in_component(s)),
    "took_in_likely_component": lambda s: shares(s, s.deeds(Verb.TOOK), MONTHS, _in_likely_component(s)),
    "is_given_likely_component": lambda s: shares(s, s.deeds(Verb.WAS_FILED_TO), MONTHS, _in_likely_component(s)),
    "took_from_reporter": lambda s: shares(s, s.deeds(Verb.TOOK), MONTHS, _by_reporter(s)),
    "took_from_assignee": lambda s: shares(s, s.deeds(Verb.TOOK), MONTHS, _filed_to_same(s)),
    "committed_lately": lambda s: shares(s, s.commits, DAYS),
    "changed_files": _changed_files,
}
TRAITS: dict[str, Signal] = {
    "idle": lambda s: np.log1p(s.idle_days / 7),
    "experience": lambda s: np.log1p(s.count(Verb.TOOK)),
    "workload": _workload,
    "works_on_such": lambda s: 2 * _leaning(s, _all_work(s), s.likeness**3),
    "answers_such": lambda s: 3 * _leaning(s, s.deeds(Verb.ANSWERED), s.likeness),
}


def _of_reporter(scene: Scene) -> dict[str, float]:
    """Describes the alternative that the reporter takes the bug."""
    own, others = scene.deeds(Verb.TOOK_OWN), scene.deeds(Verb.TOOK)
    takings = own + others
    weights, is_own = takings.freshness(HALF_A_YEAR), takings.who == scene.by_issue(Verb.FILED)[takings.on]
    usual = (weights @ is_own + 0.5) / (weights.sum() + 2)
    weights *= _by_reporter(scene)[takings.on]
    return {
        "reporter": SCALE,
        "reporter_takes_own": log_odds((weights @ is_own + usual) / (weights.sum() + 1)),
        "reporter_takes_others": float(np.log1p(others.freshness(HALF_A_YEAR) @ _same(others.who, scene.reporter))),
    }


OF_ALTERNATIVES = "reporter", "reporter_takes_own", "reporter_takes_others", "someone_else"
FEATURES = (*SHARES, *TRAITS, *OF_ALTERNATIVES)
REPORTER, SOMEONE_ELSE = -2, -1  # their rows
BUSIEST = {"workload": 1.0}  # the weights of the trivial answer


@dataclass(frozen=True)
class Candidates:
    """The accounts that might take a bug. `features` has a row for each, and then the reporter's and someone else's."""

    accounts: list[str]
    features: Array

    def chances(self, weights: dict[str, float]) -> Array:
        scores = self.features @ vector(weights, FEATURES)
        powers = np.exp(scores - scores.max())
        return powers / powers.sum()

    def ranked(self, weights: dict[str, float]) -> dict[str, float]:
        """Gives each account's chance, with the likeliest first."""
        pairs = zip(self.accounts, self.chances(weights).tolist(), strict=False)
        return dict(sorted(pairs, key=lambda pair: -pair[1]))


def candidates(scene: Scene) -> Candidates:
    """Describes the active people who have been assignees or have committed, but for the reporter and the assignee."""
    found = np.array([signal(scene) for signal in SHARES.values()])
    has_worked = scene.count(Verb.TOOK, Verb.TOOK_OWN, Verb.WAS_FILED_TO) > 0
    has_worked[scene.commits.who] = True
    promise = found.sum(axis=0) + shares(scene, scene.deeds(Verb.TOOK), MONTHS)
    promise *= has_worked * (scene.idle_days <= LONGEST_IDLE)
    promise[[NOBODY, scene.reporter, scene.filed_to]] = 0
    best = (number for number in best_first(promise, MOST_CANDIDATES).tolist() if promise[number])
    people = (number for number in best if not scene.is_placeholder(number) and not scene.is_program(number))
    chosen = sorted(people, key=scene.activity.names.__getitem__)

    columns = [*SCALE * np.sqrt(found[:, chosen]), *(trait(scene)[chosen] for trait in TRAITS.values())]
    features = np.zeros((len(chosen) + 2, len(FEATURES)), np.float32)
    features[: len(chosen), : len(columns)] = np.transpose(columns)
    for row, described in ((REPORTER, _of_reporter(scene)), (SOMEONE_ELSE, {"someone_else": SCALE})):
        features[row] = vector(described, FEATURES)
    return Candidates([scene.activity.names[number] for number in chosen], features)
