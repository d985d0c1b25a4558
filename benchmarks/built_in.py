"""Fits the built-in weights on the corpora's older parts, and measures them leaving each corpus out.

With --write it replaces models/built_in.json.
"""

import json
import re
from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import numpy as np
from scipy.special import logit

from benchmarks.corpora import Corpus, open_corpus, parser, print_row
from models import built_in, softmax
from models.arrays import Array, best_first
from models.calibration import CONSTANT, EITHER_WAY, Evidence, table
from models.duplicates import training as duplicates
from models.duplicates.groups import duplicate_groups
from models.duplicates.model import DuplicateModel
from models.duplicates.neighbours import find_neighbours
from models.keys4br.encoder import Encoder, tune_encoder
from models.keys4br.texts import TuningTexts
from models.localization.fixed_bugs import searches
from models.localization.functions.ranker import LISTED_FUNCTIONS, FunctionRanker
from models.localization.ranker import SIGNALS, Candidates, candidates, fit_weights
from models.localization.search import LISTED
from models.localization.techniques import scores_by
from models.localization.training import file_claims, function_claims
from models.progress import silent
from models.quality.substance import substance
from models.settings import EncoderSettings
from models.skill import auc_skill
from models.training import Training

BUGS, ISSUES = 1000, 1500  # the newest of each older part
POOLED_PENALTY = 5  # which holds the weights near 0
PARTS = ("files", "functions", "claims")
HISTORY = "activity, messages, bugs, folder"

Case = tuple[Candidates, list[int]]
Weights = dict[str, dict[str, float]]


def pooled(corpora: Sequence[list[Case]]) -> dict[str, float]:
    cases, fixed = zip(*(case for cases in corpora for case in cases), strict=True)
    return fit_weights(cases, fixed, {}, POOLED_PENALTY)


def rank(rows: Array, fixed: list[int]) -> float:
    return next((place for place, row in enumerate(rows, 1) if row in fixed), np.inf)


def ranks(cases: list[Case], weights: dict[str, float]) -> Array:
    return np.array([rank(case.rows[best_first(case.chances(weights), LISTED)], fixed) for case, fixed in cases])


def figures(found: Array) -> list[float]:
    return [float(np.mean(found <= 1)), float(np.mean(found <= 5)), float(np.mean(1 / found))]


def confidence(cases: list[Case], weights: dict[str, float]) -> Array:
    shares = [np.sort(case.chances(weights))[-LISTED:].sum() for case, _ in cases]
    return np.column_stack([logit(np.clip(shares, 0.001, 0.999)), np.ones(len(cases))])


def surprise(cases: list[Case], weights: dict[str, float]) -> float:
    """Gives the ranking loss, which moves with less noise than top 1 does."""
    chances = [case.chances(weights)[np.isin(case.rows, fixed)].sum() for case, fixed in cases]
    return float(np.mean([-np.log(chance) for chance in chances if chance]))


def without(groups: str, case: Candidates) -> Candidates:
    """Leaves out a group's signals, and the features that other groups build on them."""
    gone = {part for group in groups.split(", ") for part in (group, *(s.__name__ for s in SIGNALS.get(group, ())))}
    kept = [n for n, name in enumerate(case.names) if gone.isdisjoint(re.split(r"[.*]", name))]
    return replace(case, names=tuple(case.names[n] for n in kept), features=case.features[:, kept])


def print_ablation(corpora: Sequence[list[Case]]) -> None:
    """Fits without each group of signals on the older half of each corpus's bugs, and scores the rest."""
    print_row("without", "top 1", "top 5", "MRR", "loss")
    for group in ["nothing", *dict.fromkeys(name.partition(".")[0] for name in corpora[0][0][0].names), HISTORY]:
        reduced = [[(without(group, case), fixed) for case, fixed in own] for own in corpora]
        prior = pooled([own[: len(own) // 2] for own in reduced])
        scores = []
        for own in reduced:
            older, fixed = zip(*own[: len(own) // 2], strict=True)
            newer, weights = own[len(own) // 2 :], fit_weights(older, fixed, prior)
            scores.append([*figures(ranks(newer, weights)), surprise(newer, weights)])
        print_row(group, *np.mean(scores, axis=0).tolist())


def fit_files(corpora: Sequence[Corpus], with_ablation: bool) -> Weights:
    cases: dict[str, list[Case]] = {}
    evidence, found = [], []
    baseline: dict[str, list[float]] = {}
    for corpus in corpora:
        training = corpus.older_part()
        if training.knowledge.searcher:
            for search, fixed in searches(training.knowledge.searcher, training.bugs[-BUGS:]):
                cases.setdefault(corpus.name, []).append((candidates(search), fixed))
                baseline.setdefault(corpus.name, []).append(rank(best_first(scores_by("bm25", search), LISTED), fixed))
    print_row("left out", "bugs", "BM25 top 1", "top 5", "MRR", "built-in top 1", "top 5", "MRR", "quality AUC")
    for name, own in cases.items():
        weights = pooled([other for other in cases.values() if other is not own])
        evidence.append(confidence(own, weights))
        found.append(ranks(own, weights))
        quality = auc_skill(evidence[-1][:, 0], found[-1] <= LISTED).score
        print_row(name, len(own), *figures(np.array(baseline[name])), *figures(found[-1]), quality)
    if with_ablation:
        print_ablation(list(cases.values()))
    slope, constant = softmax.fit_binary(np.vstack(evidence), np.concatenate(found) <= LISTED, np.zeros(2), 0.1).round(
        4
    )
    return {"ranker": pooled(list(cases.values())), "quality": {"belief_listed": slope, "constant": constant}}


def untuned(corpus: Corpus, _training: Training | None = None) -> Encoder:
    folder = tune_encoder(corpus.workspace.config.encoders, TuningTexts("", []), EncoderSettings(tuning="none"), silent)
    return corpus.project.memory.encoder(folder.name)


def duplicate_cases(corpus: Corpus, with_encoder: bool) -> list[duplicates.Case]:
    training = corpus.older_part()
    archive = training.knowledge.archive
    if len(groups := duplicate_groups(archive.issues)) < 20:
        return []
    embed = untuned(corpus).embed if with_encoder else None
    return [
        duplicates.Case(
            find_neighbours(report, archive, embed),
            groups.get(report.filed.key, set()),
            substance(report, archive).says_little,
        )
        for report in training.reports[1:][-ISSUES:]
    ]


def pooled_claim(corpora: Sequence[Sequence[tuple[Evidence, bool]]], given: str = "") -> dict[str, float]:
    """Fits one claim's weights on the cases of all the corpora. The evidence that is `given` keeps the weight 1.

    Each corpus has a constant of its own, or whatever sets it apart would be taken for evidence. Their mean is kept.
    """
    corpora = [cases for cases in corpora if cases]
    evidence, right = zip(*(case for cases in corpora for case in cases), strict=True)
    names, membership = list(evidence[0]), np.eye(len(corpora)).repeat(list(map(len, corpora)), axis=0)
    rows = np.column_stack([table(evidence, names), membership])
    positive = [name not in EITHER_WAY for name in names] + [False] * len(corpora)
    is_given = np.array([name == given for name in names] + [False] * len(corpora))
    start, penalties = is_given.astype(float), np.where(is_given, softmax.HELD, 1)
    weights = softmax.fit_binary(rows, np.array(right), start, penalties, positive=positive)
    kept = np.append(weights[: len(names)], weights[len(names) :].mean())
    return dict(zip([*names, CONSTANT], kept.round(4).tolist(), strict=True))


def rate(name: str, right: Sequence[bool]) -> float:
    print_row(name, sum(right), len(right))
    return round(float(np.mean(right)), 2)


def fit_duplicates(corpora: Sequence[Corpus]) -> tuple[Weights, dict[str, float]]:
    """Fits the ranking with and without an encoder and the claim, and measures the two rules."""
    by_words = [case for corpus in corpora for case in duplicate_cases(corpus, with_encoder=False)]
    by_corpus = [duplicate_cases(corpus, with_encoder=True) for corpus in corpora]
    model = DuplicateModel(duplicates.fit_weights([case for cases in by_corpus for case in cases], {}, 1))
    claims, repeats, same_failure = [], list[bool](), list[bool | None]()
    for cases in by_corpus:
        ranked = [(case, model.candidates(case.near, case.features)) for case in cases]
        settled = list(duplicates.settled_claims(ranked))
        claims.append([(best.evidence, right) for best, right in settled if not best.repeats_open_issue])
        repeats += [right for best, right in settled if best.repeats_open_issue]
        for case, found in ranked:
            same_failure += [case.was_right(each) for each in found if each.shares and not each.is_known_to_differ]
    weights = {
        "duplicates": model.weights,
        "duplicates_by_words": duplicates.fit_weights(by_words, {}, 1),
        "duplicate_claim": pooled_claim(claims),
    }
    known = [right for right in same_failure if right is not None]
    return weights, {"repeat": rate("repeat", repeats), "same_failure": rate("same failure", known)}


def fit_functions(corpora: Sequence[Corpus]) -> Weights:
    """Fits the ranking of functions, and the claims about files and functions, on each corpus's own file rankings."""
    replays = {}
    for corpus in corpora:
        training = corpus.older_part()
        training.learn_files()
        replays |= {corpus.name: training.replayed} if training.replayed else {}

    def pooled_ranker(left_out: str = "") -> FunctionRanker:
        examples = [case.functions for name, cases in replays.items() if name != left_out for case in cases]
        return FunctionRanker({}, {}).fitted(examples, POOLED_PENALTY)

    print_row("left out", "bugs", "functions top 1", "top 5")
    for name, cases in replays.items():
        ranker = pooled_ranker(name)
        examples = [case.functions for case in cases]
        marks = [each.marks[best_first(ranker.chances(each.files), LISTED_FUNCTIONS)] for each in examples]
        print_row(name, len(cases), *(float(np.mean([each[:most].any() for each in marks])) for most in (1, 5)))
    ranker = pooled_ranker()
    return {
        "functions_within": ranker.within,
        "functions_across": ranker.across,
        "files_claim": pooled_claim(list(map(file_claims, replays.values()))),
        "function_claim": pooled_claim([function_claims(cases, ranker) for cases in replays.values()]),
    }


def fit_warning(corpora: Sequence[Corpus]) -> tuple[Weights, dict[str, float]]:
    """Fits the warning on each corpus's own models, and measures the rule for plain vagueness."""
    warnings, plain = [], list[bool]()
    for corpus in corpora:
        training = corpus.older_part()
        training.learn_files()
        training.learn_labels(partial(untuned, corpus))
        cases = [(signs, needed) for signs, needed in training.warning_cases() if signs.requests]
        warnings.append([(signs.evidence, needed) for signs, needed in cases if not signs.is_plainly_vague])
        plain += [needed for signs, needed in cases if signs.is_plainly_vague]
    weights = {"warning_claim": pooled_claim(warnings, given="incomplete")}
    return weights, {"plainly_vague": rate("plainly vague", plain)}


def main() -> None:
    options = parser(__doc__)
    options.add_argument("--only", action="append", choices=PARTS, help="the last is duplicates and the warning")
    options.add_argument("--ablation", action="store_true", help="also print what each group of signals is worth")
    options.add_argument("--write", action="store_true")
    arguments = options.parse_args()
    corpora, parts = [open_corpus(arguments, given) for given in arguments.corpora], arguments.only or PARTS
    weights = built_in.BUILT_IN  # changed in place, as each part is fitted on top of those before it
    if "files" in parts:
        weights |= fit_files(corpora, arguments.ablation)
    if "functions" in parts:
        weights |= fit_functions(corpora)
    if "claims" in parts:
        print_row("rule", "right", "cases")
        for fit in (fit_duplicates, fit_warning):
            fitted, rules = fit(corpora)
            weights |= fitted | {"rules": weights["rules"] | rules}
    if arguments.write:
        built_in.FILE.write_text(json.dumps(weights, indent=1) + "\n")


if __name__ == "__main__":
    main()
