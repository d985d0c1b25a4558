"""Picks out what a developer would quote from a report as a reason: its identifiers and its phrases."""

import re
from collections.abc import Iterator, Set
from itertools import pairwise

from models.text.general_words import GENERAL_TERMS
from models.text.report import Report
from models.text.tokens import WORD, terms_of, words

LONGEST = 5000  # characters of a report from which reasons are taken
IDENTIFIER = re.compile(r"[a-z][A-Z]|[A-Z]{2}[a-z]{2}|[^\W_]_[^\W_]")
ADDRESS = re.compile(
    r"(?i)\b(?:https?://|www\.)\S+|\b[\w.+-]{1,64}@[\w.-]+|\b[\w-]{1,60}\.(?:com|net|org|example)\b(?!\.\w)"
)


def quotable_text(report: Report) -> str:
    """Gives the opening of the report's prose, without web and mail addresses."""
    return ADDRESS.sub("\n", report.prose[:LONGEST])


def identifiers(report: Report, product: Set[str]) -> dict[str, str]:
    """Maps the term of each identifier, such as `readTimeout`, to its first spelling. The product's name is none."""
    found: dict[str, str] = {}
    for word in words(quotable_text(report)):
        if IDENTIFIER.search(word) and (own := terms_of(word)) and own[-1] not in product:
            found.setdefault(own[-1], word)
    return found


def phrases(text: str, product: Set[str]) -> dict[tuple[str, str], str]:
    """Maps the terms of each pair of adjacent words, such as "print preview", to the pair as it was first written.

    Neither word may be a general one or the product's name.
    """
    found: dict[tuple[str, str], str] = {}
    for first, second in _adjacent_words(text):
        pair = (*terms_of(first), *terms_of(second))
        if (
            len(terms_of(first)) == len(terms_of(second)) == 1
            and GENERAL_TERMS.isdisjoint(pair)
            and product.isdisjoint(pair)
        ):
            found.setdefault((pair[0], pair[1]), f"{first} {second}")
    return found


def _adjacent_words(text: str) -> Iterator[tuple[str, str]]:
    for first, second in pairwise(WORD.finditer(text)):
        if text[first.end() : second.start()] == " ":
            yield first[0], second[0]
