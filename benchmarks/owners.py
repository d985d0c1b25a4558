"""Measures the choice of owners on the corpora's older parts, and fits its built-in weights.

The last 30% of each older part is taken in four rounds, with a training before each. A bug is judged twice: with the
tracker as it stood at its filing, and with the tracker last read at the start of its round. The built-in weights
behind each corpus's figures come from the other corpora. With --write it replaces its part of models/built_in.json.
"""

import json
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from itertools import pairwise
from math import inf

import numpy as np

from benchmarks.built_in import pooled_claim
from benchmarks.corpora import Corpus, open_corpus, parser, print_row
from connectors.issue import rewind
from models import built_in
from models.archive import Archive
from models.calibration import Calibrator, recency
from models.localization.locator import untrained
from models.model import Knowledge
from models.owners.accounts import owner_of
from models.owners.authors import Authors
from models.owners.model import OwnerModel
from models.owners.scene import Scene, likely_files
from models.owners.signals import BUSIEST, FEATURES, REPORTER
from models.owners.training import MOST_BUGS, Case, fit_weights, train_owners
from models.settings import DEFAULT_PRECISION

ROUNDS = 4
POOLED_BUGS, POOLED_PENALTY = 500, 5  # the newest of each corpus


@dataclass(frozen=True)
class Round:
    """The cases that were known at a round's start, and its own: with a fresh tracker, and with a stale one."""

    known: list[Case]
    fresh: list[Case]
    stale: list[Case]


Rounds = Mapping[str, Sequence[Round]]  # by corpus


def rounds_of(corpus: Corpus) -> Iterator[Round]:
    training = corpus.older_part()
    knowledge, times = training.knowledge, training.knowledge.archive.times
    starts = np.quantile(times, np.linspace(0.7, 1, ROUNDS + 1)[:-1]).tolist()
    taken = [report for report in training.reports if owner_of(report.issue)]
    taken = taken[max(sum(report.time < starts[0] for report in taken) - 2 * MOST_BUGS, 0) :]
    searches = (knowledge.searcher.search(report) if knowledge.searcher else None for report in taken)
    files = [likely_files(untrained("learnt").rank_as_then(search) if search else None) for search in searches]

    def cases(archive: Archive, authors: Authors | None, start: float, end: float) -> list[Case]:
        bugs = zip(taken, files, strict=True)
        return [Case.of(Scene(report, archive, authors, paths)) for report, paths in bugs if start <= report.time < end]

    fresh = cases(*last_read_at(inf, knowledge), -inf, inf)
    for start, end in pairwise([*starts, inf]):
        known = [case for case in fresh if case.taken < start][-MOST_BUGS:]
        own = [case for case in fresh if start <= case.filed < end]
        yield Round(known, own, cases(*last_read_at(start, knowledge), start, end))


def last_read_at(time: float, knowledge: Knowledge) -> tuple[Archive, Authors | None]:
    """Gives the issues as they stood at that time, with the later ones as filed. Later commits are all there."""
    archive, searcher = knowledge.archive, knowledge.searcher
    if time < inf:
        moment = datetime.fromtimestamp(time, UTC)
        issues = (rewind(issue, moment if issue.created < moment else None) for issue in archive.issues)
        archive = Archive(issues, archive.reader, archive)
    if not searcher:
        return archive, None
    links = [link for link in searcher.links if link.known < time or link.known == link.commit.landed]
    return archive, Authors(archive, searcher.changes, links, {})


def pooled_weights(corpora: Rounds) -> dict[str, float]:
    cases = [case for rounds in corpora.values() for case in (rounds[-1].known + rounds[-1].fresh)[-POOLED_BUGS:]]
    return fit_weights(cases, {}, POOLED_PENALTY)


def adjusted(prior: dict[str, float], round: Round) -> dict[str, float]:
    return fit_weights(round.known, prior, emphasis=recency(len(round.known), 0.5))


def pooled_model(corpora: Rounds) -> OwnerModel:
    """Fits the built-in model. Its claim learns from each round's bugs, by weights that were adjusted before it."""
    prior, claims = pooled_weights(corpora), []
    for rounds in corpora.values():
        pairs = [(each.fresh + each.stale, adjusted(prior, each)) for each in rounds]
        claims.append([made for cases, weights in pairs for case in cases if (made := case.claim(weights))])
    return OwnerModel(prior, Calibrator(pooled_claim(claims), DEFAULT_PRECISION))


def figures(judged: Sequence[tuple[Case, OwnerModel]]) -> list[float | str]:
    """Gives the bugs that others took, top 1 and top 3 on those, and the claims' count, precision and recall."""
    ranks = np.array([case.rank(model.weights) for case, model in judged if case.row != REPORTER])
    claims = [(*found, model.claim) for case, model in judged if (found := case.claim(model.weights))]
    made = [right for evidence, right, claim in claims if claim.chance(evidence) >= claim.threshold]
    precision = sum(made) / len(made) if made else ""
    return [
        len(ranks),
        float(np.mean(ranks <= 1)),
        float(np.mean(ranks <= 3)),
        len(made),
        precision,
        sum(made) / len(ranks),
    ]


def print_accuracy(corpora: Rounds) -> None:
    print_row("corpus", "model", "tracker", "bugs", "top 1", "top 3", "claims", "precision", "recall")
    for name, rounds in corpora.items():
        prior = pooled_model({other: found for other, found in corpora.items() if other != name} or corpora)
        trained = [train_owners(each.known, prior, DEFAULT_PRECISION)[0] for each in rounds]
        trivial = OwnerModel(BUSIEST, replace(prior.claim, threshold=inf))
        for label, models in {"trivial": [trivial] * ROUNDS, "built-in": [prior] * ROUNDS, "trained": trained}.items():
            for tracker in ("fresh", "stale"):
                pairs = zip(rounds, models, strict=True)
                judged = [(case, model) for each, model in pairs for case in getattr(each, tracker)]
                print_row(name, label, tracker, *figures(judged))


def without(feature: str, round: Round) -> Round:
    kept = np.array(FEATURES) != feature

    def blinded(case: Case) -> Case:
        return replace(case, candidates=replace(case.candidates, features=case.candidates.features * kept))

    return Round(*(list(map(blinded, cases)) for cases in (round.known, round.fresh, round.stale)))


def print_worth(corpora: Rounds) -> None:
    """Prints the mean log loss without each feature, which moves with less noise than top 1 does."""
    print_row("without", "loss")
    for feature in ("nothing", *FEATURES):
        reduced = {name: [without(feature, each) for each in rounds] for name, rounds in corpora.items()}
        prior = fit_weights([case for rounds in reduced.values() for case in rounds[0].known], {}, POOLED_PENALTY)
        losses = []
        for rounds in reduced.values():
            pairs = [(each.fresh + each.stale, adjusted(prior, each)) for each in rounds]
            chances = [case.candidates.chances(weights)[case.row] for cases, weights in pairs for case in cases]
            losses.append(-np.log(chances).mean())
        print_row(feature, f"{np.mean(losses):.4f}")


def main() -> None:
    options = parser(__doc__)
    options.add_argument("--worth", action="store_true", help="also print what each feature is worth")
    options.add_argument("--write", action="store_true")
    arguments = options.parse_args()
    corpora = {
        each.name: list(rounds_of(each)) for each in (open_corpus(arguments, name) for name in arguments.corpora)
    }
    print_accuracy(corpora)
    if arguments.worth:
        print_worth(corpora)
    if arguments.write:
        model = pooled_model(corpora)
        weights = {"owners": model.weights, "owner_claim": model.claim.weights}
        built_in.FILE.write_text(json.dumps(built_in.BUILT_IN | weights, indent=1) + "\n")


if __name__ == "__main__":
    main()
