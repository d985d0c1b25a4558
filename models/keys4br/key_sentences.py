"""Picks the sentences that hold a report's keywords (Keys4BR, section 3.1.2)."""

from collections.abc import Sequence

from models.text.tokens import terms


def key_sentences(sentences: Sequence[str], keywords: set[str], at_least: int) -> list[str]:
    """Returns the sentences with at least so many distinct keywords.

    Where none has that many, it returns those with the most, as the paper's released code does.
    """
    counts = [len(keywords.intersection(terms(sentence))) for sentence in sentences]
    bar = max(min(at_least, max(counts, default=0)), 1)
    return [sentence for sentence, count in zip(sentences, counts, strict=True) if count >= bar]


def top_sentences(sentences: Sequence[str], keywords: set[str], most: int) -> list[str]:
    """Returns up to `most` of the sentences with the most distinct keywords, in the order of the text."""
    counts = [len(keywords.intersection(terms(sentence))) for sentence in sentences]
    chosen = sorted(range(len(sentences)), key=lambda position: -counts[position])[:most]
    return [sentences[position] for position in sorted(chosen) if counts[position]]
