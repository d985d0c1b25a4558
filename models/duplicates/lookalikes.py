"""Recognises reports that look alike and are still not duplicates: a series, a clone, or one that names the other."""

import re
from difflib import SequenceMatcher

from models.text.failures import messages, wording
from models.text.report import Report

TOKEN = re.compile(r"\w(?:[\w./\\:#+-]{0,200}[\w+#])?")
NAME = re.compile(r"\d|\w[_./\\]\w|\w[A-Z]")  # a version, a path or an identifier
COUNT = re.compile(r"(?i)(?:0x)?[0-9a-f]*\d[0-9a-f]*|[\d:-]+|(?:\d+\.){3}\d+(?::\d+)?|\d+[a-z]{1,2}")
FAILS = re.compile(r"(?i)exception|error|assert|\bsig[a-z]{3,4}\b")
COPIED_SUMMARY = re.compile(
    r"(?i)^\W{0,3}clone\W{0,3}[-:\]]|[\[(]clone[\])]|\b(?:back|forward)[ -]?port|\bcherry[ -]?pick|\buplift\b"
    r"|^port\b.{1,200}\bto\b"
)
COPIED_TEXT = re.compile(r"(?i)\bas a clone of\b|\bcloned from\b|\b(?:back|forward)[ -]?port of\b")
BRANCH_TAG = re.compile(r"[\[(][^\[\]()]{0,20}\d\.[\dx][^\[\]()]{0,20}[\])]|^\S{0,10}\d\.[\dx]\S{0,10}:")
MOST_TOKENS = 300
MOST_SWAPS = 2

Swap = tuple[tuple[str, ...], tuple[str, ...]]  # the words of one text, and those in their place in the other


def names(report: Report, key: str) -> bool:
    """Tells whether the report mentions an issue. A short number must follow a word such as "bug" to count."""
    lead = r"(?:\bbugs? ?|#|\bid=)" if key.isdecimal() and len(key) < 4 else r"(?<![\d.:])"
    text = f"{report.summary}\n{report.whole_description}"
    return key.lower() in text.lower() and bool(re.search(rf"(?i){lead}{re.escape(key)}(?!\w|\.\d)", text))


def is_deliberate_copy(report: Report, other: Report) -> bool:
    """Tells whether the report is a clone or a backport, or repeats the other's summary for another branch."""
    if report.summary.lower() == other.summary.lower():
        return bool(COPIED_TEXT.search(report.description[:500])) and report.description != other.description
    own, others = (_tokens(BRANCH_TAG.sub(" ", each.summary.lower())) for each in (report, other))
    differs_by_branch = own == others and BRANCH_TAG.findall(report.summary) != BRANCH_TAG.findall(other.summary)
    return differs_by_branch or bool(
        COPIED_SUMMARY.search(report.summary) or COPIED_TEXT.search(report.description[:500])
    )


def in_one_series(report: Report, other: Report) -> bool:
    """Tells whether two reports are the same text about another name or version, such as two tests that time out."""
    swaps = _swaps(report.summary, other.summary)
    if swaps is None:
        return False
    if not swaps:
        return any(_is_of_names(swap) and not _is_of_counts(swap) for swap in _swaps(report.prose, other.prose) or ())
    if all(map(_is_of_counts, swaps)):
        return not _is_one_message(report, other, swaps)
    if any(map(_is_of_names, swaps)):
        return True
    # Plain words may be synonyms. They are names if one author changed little else, or the text swaps them too.
    if (in_text := _swaps(report.description, other.description)) is None:
        return False
    is_capitalised = any(own[0].istitle() and others[0].istitle() for own, others in swaps)
    return report.filed.reporter == other.filed.reporter or is_capitalised or not swaps.isdisjoint(in_text)


def _swaps(text: str, other: str) -> set[Swap] | None:
    """Gives the words that stand in place of others, or None unless the texts are otherwise almost the same."""
    own, others = _tokens(text), _tokens(other)
    lowered = [token.lower() for token in own], [token.lower() for token in others]
    matcher = SequenceMatcher(None, *lowered, autojunk=False)
    if matcher.quick_ratio() < 0.6:
        return None
    edits = [(tuple(own[a:b]), tuple(others[c:d])) for kind, a, b, c, d in matcher.get_opcodes() if kind != "equal"]
    swaps = {edit for edit in edits if all(edit)}
    distinct = {str(swap).lower() for swap in swaps if not _is_of_counts(swap)}
    if len(distinct) > MOST_SWAPS or any(len(side) > 2 for swap in swaps for side in swap) or matcher.ratio() < 0.6:
        return None
    return swaps


def _tokens(text: str) -> list[str]:
    return TOKEN.findall(text[: 20 * MOST_TOKENS])[:MOST_TOKENS]


def _is_of_names(swap: Swap) -> bool:
    return all(any(NAME.search(token) for token in side) for side in swap)


def _is_of_counts(swap: Swap) -> bool:
    """Tells whether only a count, an id, a time or an address differs. A version is none of these."""
    return all(COUNT.fullmatch(token) for side in swap for token in side)


def _is_one_message(report: Report, other: Report, swaps: set[Swap]) -> bool:
    """Tells whether the numbers that differ between two summaries are those of one error message."""
    shared = [message for message in messages(report.text) if wording(message) in other.failure_terms]
    quoted = {token for message in shared for token in _tokens(message)}
    return bool(FAILS.search(report.summary)) or all(quoted.issuperset(own) for own, _ in swaps)
