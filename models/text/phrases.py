"""Picks out what a developer would quote from a report as a reason: its identifiers and its phrases."""

import re
from collections.abc import Iterator
from itertools import pairwise

from models.text.general_words import GENERAL_TERMS
from models.text.report import Report
from models.text.tokens import WORD, terms, terms_of, words

LONGEST = 5000  # characters of a report from which reasons are taken
IDENTIFIER = re.compile(r"[a-z][A-Z]|[A-Z]{2}[a-z]{2}|[^\W_]_[^\W_]")
ADDRESS = re.compile(
    r"(?i)\b(?:https?://|www\.)\S+|\b[\w.+-]{1,64}@[\w.-]+|\b[\w-]{1,60}\.(?:com|net|org|example)\b(?!\.\w)"
)


def quotable_text(report: Report) -> str:
    """Gives the opening of the report's prose, without web and mail addresses."""
    return ADDRESS.sub("\n", report.prose[:LONGEST])


def product_terms(report: Report) -> set[str]:
    """Gives the terms of the product's own name, however the report spells it: "ZooKeeper" has three."""
    name = re.sub(r"[\W_]", "", report.filed.project.lower())
    spellings = (word for word in words(report.prose[:LONGEST]) if word.lower() == name)
    return set(terms(report.filed.project)).union(terms(name), *map(terms_of, spellings))


def identifiers(report: Report) -> dict[str, str]:
    """Maps the term of each identifier, such as `readTimeout`, to its first spelling. The product's name is none."""
    product, found = product_terms(report), dict[str, str]()
    for word in words(quotable_text(report)):
        if IDENTIFIER.search(word) and (own := terms_of(word)) and own[-1] not in product:
            found.setdefault(own[-1], word)
    return found


def phrases(report: Report, summary_only: bool = False) -> dict[tuple[str, str], str]:
    """Maps the terms of each pair of adjacent words, such as "print preview", to the pair as it was first written.

    Neither word may be a general one or the product's name.
    """
    dull, found = GENERAL_TERMS | product_terms(report), dict[tuple[str, str], str]()
    text = quotable_text(report)
    for first, second in _adjacent_words(text.partition("\n")[0] if summary_only else text):
        pair = (*terms_of(first), *terms_of(second))
        if len(terms_of(first)) == len(terms_of(second)) == 1 and dull.isdisjoint(pair):
            found.setdefault((pair[0], pair[1]), f"{first} {second}")
    return found


def _adjacent_words(text: str) -> Iterator[tuple[str, str]]:
    for first, second in pairwise(WORD.finditer(text)):
        if text[first.end() : second.start()] == " ":
            yield first[0], second[0]
