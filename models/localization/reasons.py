"""Says why a file is listed, as a developer would: by a frame, a name, an error string or an earlier bug."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from connectors.issue import Issue
from models.arrays import Array, best_first
from models.localization.search import Search, shared
from models.localization.signals import names, past
from models.text import phrases
from models.text.failures import FEWEST_WORDS, VARIABLE, messages
from models.text.tokens import pairs

SIMILAR = 0.25  # the least similarity of an earlier bug that is cited
RARE_IN_CODE, FEW_FILES = 0.02, 5  # an identifier tells files apart if at most this share, or number, hold it
RARE_IN_REPORTS, FEW_REPORTS = 0.05, 5
LONGEST_QUOTE = 8  # words


@dataclass(frozen=True)
class Reason:
    """A reason says why a file is listed. It reads as `text` followed by the issue or the words."""

    text: str
    issue: Issue | None = None
    words: tuple[str, ...] = ()


def reasons(search: Search, row: int) -> Iterator[Reason]:
    """Gives the reasons for one file, the strongest first. There may be none."""
    if names.stack_position(search)[row]:
        yield Reason("in the stack trace")
    if names.file_mentioned(search)[row] or search.code.paths.names[row] in _identifiers(search):
        yield Reason("named in the report")
    if message := _message_in_file(search, row):
        yield Reason("has the message", words=(message,))
    if held := _rare_identifiers_in_file(search, row):
        yield Reason("has", words=held[:2])
    similarity = past.bug_similarity(search) * search.past.fixes[:, [row]].toarray()[:, 0]
    for position in best_first(similarity, 2):
        if similarity[position] >= SIMILAR:
            yield Reason("changed for", search.archive.issues[position])
    if phrase := _phrase_in_name(search, row):
        yield Reason("its name has", words=(phrase,))


@shared
def _product_terms(search: Search) -> set[str]:
    return search.archive.product_terms(search.report)


@shared
def _identifiers(search: Search) -> dict[str, str]:
    return phrases.identifiers(search.report, _product_terms(search))


@shared
def _rare_identifiers(search: Search) -> list[int]:
    """Gives the places in `search.terms` of the identifiers that few files and few reports have, the rarest first."""
    places = [place for place, term in enumerate(search.terms) if term in _identifiers(search)]
    files: Array = search.code.df[search.columns]
    reports = search.archive.reports_using([search.terms[place] for place in places], search.report)
    most_files = max(FEW_FILES, RARE_IN_CODE * len(search.code))
    most_reports = max(FEW_REPORTS, RARE_IN_REPORTS * search.archive.earlier(search.report))
    rare = (n for n, count in zip(places, reports, strict=True) if files[n] <= most_files and count <= most_reports)
    return sorted(rare, key=lambda place: files[place])


def _rare_identifiers_in_file(search: Search, row: int) -> tuple[str, ...]:
    counts = search.hits[[row]].toarray()[0]
    return tuple(_identifiers(search)[search.terms[place]] for place in _rare_identifiers(search) if counts[place])


@shared
def _fixed_runs(search: Search) -> list[str]:
    """Gives the stretches of the report's error messages that lie between their numbers and other variable parts."""
    parts = (part for message in messages(search.report.text) for part in VARIABLE.split(message))
    runs = (run.split() for part in parts for run in re.findall(r"[^\W\d][\w ,'-]*\w", part))
    return [" ".join(run[:LONGEST_QUOTE]) for run in runs if len(run) >= FEWEST_WORDS]


def _message_in_file(search: Search, row: int) -> str:
    if not _fixed_runs(search):
        return ""
    texts = [text for _, text in search.code.index.code.read([search.code.blobs[row]])]
    return next((run for run in _fixed_runs(search) for text in texts if run in text), "")


def _phrase_in_name(search: Search, row: int) -> str:
    in_name = pairs(search.code.paths.all[row].rpartition("/")[2].partition(".")[0])
    return next((phrase for pair, phrase in _phrases(search).items() if "+".join(pair) in in_name), "")


@shared
def _phrases(search: Search) -> dict[tuple[str, str], str]:
    return phrases.phrases(phrases.quotable_text(search.report), _product_terms(search))
