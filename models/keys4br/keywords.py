"""Finds the words of a fixed bug's report that best retrieve its fixed files (Keys4BR, section 3.1.1)."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array

from models.arrays import Array
from models.localization.search import Search
from models.text.tokens import terms

POPULATION = 500
CROSSOVER = 0.9
MOST_SENTENCES = 30

# From queries, each a row of booleans over the terms, to the rank of each one's first fixed file.
Effectiveness = Callable[[Array], Array]


@dataclass(frozen=True)
class Problem:
    """A problem holds all that the keyword search needs of one bug, and is small enough to send to another machine."""

    issue_id: str
    terms: list[str]
    parts: csr_array
    fixed: Sequence[int]
    sentences: list[str]

    @classmethod
    def of(cls, search: Search, fixed: Sequence[int]) -> Problem:
        report = search.report
        return cls(report.filed.id, search.terms, search.bm25_parts, fixed, report.sentences[:MOST_SENTENCES])


def find_keywords(problem: Problem, generations: int) -> tuple[str, set[str]]:
    """Returns the bug's id and its keywords, found by a genetic search and then refined by sentence."""
    if not problem.terms:
        return problem.issue_id, set()
    ranks = effectiveness(problem.parts.astype(np.float32).toarray(), problem.fixed)
    chosen = evolve(ranks, len(problem.terms), generations, np.random.default_rng(0))
    if problem.sentences:
        chosen = refine(ranks, chosen, np.array([np.isin(problem.terms, terms(text)) for text in problem.sentences]))
    return problem.issue_id, {term for term, kept in zip(problem.terms, chosen, strict=True) if kept}


def effectiveness(parts: Array, fixed: Sequence[int]) -> Effectiveness:
    """Builds the function that gives each query's rank of the first fixed file. A tie counts against the query.

    `parts` holds each term's share of each file's BM25 score, so ranking a whole population is one matrix product.
    """
    targets, rivals = parts[list(fixed)].T, np.delete(parts, fixed, axis=0).T

    def ranks(queries: Array) -> Array:
        weights = queries.astype(parts.dtype)
        return 1 + (weights @ rivals >= (weights @ targets).max(axis=1, keepdims=True)).sum(axis=1)

    return ranks


def evolve(ranks: Effectiveness, size: int, generations: int, random: np.random.Generator) -> Array:
    """Searches for the best query over `size` terms with a genetic algorithm.

    It uses roulette-wheel selection, one-point crossover and a mutation rate of 1/n. The best query always survives.
    """
    population = random.random((POPULATION, size)) < 0.5
    for _ in range(generations):
        found = ranks(population)
        best = population[_best(found, population)]
        if found.min() == 1:
            break
        mothers, fathers = population[random.choice(POPULATION, (2, POPULATION), p=1 / found / (1 / found).sum())]
        cuts = np.where(random.random(POPULATION) < CROSSOVER, random.integers(0, size, POPULATION), size)
        population = np.where(np.arange(size) < cuts[:, None], mothers, fathers)
        population ^= random.random(population.shape) < 1 / size
        population[0] = best
    return best


def refine(ranks: Effectiveness, keywords: Array, sentences: Array) -> Array:
    """Improves a query by dropping the words of each sentence that made a run of consecutive sentences rank worse."""
    noise, contenders = np.zeros_like(keywords), [keywords]
    for start in range(len(sentences)):
        windows = np.logical_or.accumulate(sentences[start:])  # the words of 1, 2, 3... sentences from here on
        found = ranks(windows)
        added_words = windows[1:] & ~windows[:-1]
        noise |= added_words[np.diff(found) > 0].any(axis=0)
        contenders.append(windows[_best(found, windows)])
    queries = np.array(contenders)
    return _without_noise(ranks, queries[_best(ranks(queries), queries)], noise)


def _without_noise(ranks: Effectiveness, query: Array, noise: Array) -> Array:
    """Removes the noisy words from a query. If that does not improve it, puts back as many of them as ranks best."""
    removed = np.flatnonzero(query & noise)
    restored = np.tile(query & ~noise, (len(removed) + 1, 1))  # row n has the first n removed words back
    restored[:, removed] = np.tri(len(removed) + 1, len(removed), -1, bool)
    found = ranks(restored)
    return restored[0 if found[0] < found[-1] else _best(found, restored)]


def _best(ranks: Array, queries: Array) -> int:
    """Returns the position of the best-ranking query that is not empty. The smaller query wins a tie."""
    return int(np.lexsort((queries.sum(axis=1), ranks, ~queries.any(axis=1)))[0])
