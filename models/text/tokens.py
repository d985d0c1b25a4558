"""Turns text into search terms: `parseHTTPHeaders` gives `pars`, `http`, `header` and the whole identifier.

PyStemmer does the stemming because it takes 1.3 microseconds a word, where nltk's Snowball stemmer takes 11.
"""

import re
from collections import Counter
from collections.abc import Iterable
from functools import lru_cache
from itertools import pairwise

from Stemmer import Stemmer

WORD = re.compile(r"\b[^\W\d]\w{1,79}\b")
PART = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+")
STOP_WORDS = frozenset(
    """about above after again all also am an and any are as at be because been before being below between both but
    by can cannot could did didn do does doesn doing don during each few for from further had has have having he her
    here him his how however if in into is isn it its itself just ll me more most my no nor not now of on once only or
    other our out over own please re same she should so some such than thanks that the their them then there these
    they this those through to too under until us ve very was we were what when where which while who whom why will
    with won would you your""".split()
)


def words(text: str) -> list[str]:
    return WORD.findall(text)


@lru_cache(maxsize=500_000)
def terms_of(word: str) -> tuple[str, ...]:
    """Returns the stems of a word's parts, without stop words. A compound identifier's last term is the whole of it."""
    parts = [part.lower() for part in PART.findall(word)] if word.isascii() else [word.lower()]
    stemmer = Stemmer("english", 0)  # threads must not share one, and it is cheap to make
    stemmed = tuple(stemmer.stemWords([part for part in parts if len(part) > 1 and part not in STOP_WORDS]))
    whole = word.replace("_", "").lower()
    return (*stemmed, whole) if len(whole) > 1 and parts != [whole] else stemmed


def terms(text: str) -> list[str]:
    return [term for word in words(text) for term in terms_of(word)]


def stems(found: Iterable[str]) -> list[str]:
    """Returns the stems of the words' parts in order, without the term for a whole compound identifier."""
    return [stem for of_word in map(terms_of, found) for stem in of_word[:-1] or of_word]


def pairs(text: str) -> list[str]:
    """Returns the bigrams of stems, both within identifiers and across words."""
    return [f"{first}+{second}" for first, second in pairwise(stems(words(text)))]


def count_terms(text: str) -> dict[str, int]:
    counts: dict[str, int] = {}
    for word, count in Counter(words(text)).items():
        for term in terms_of(word):
            counts[term] = counts.get(term, 0) + count
    return counts
