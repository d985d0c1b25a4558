"""Prepares the text that the encoder reads of a report, and the texts that it is tuned on."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass

from connectors.git.codebase import LandedCommit
from models.archive import Archive
from models.keys4br.key_sentences import key_sentences, top_sentences
from models.settings import EncoderSettings
from models.text.report import Report
from models.text.sentences import COMMON_ABBREVIATIONS, learn_abbreviations, sentences
from models.text.tokens import words
from models.text.traces import Trace, exception_names, replace_traces

FEWEST_FIXES = 30
MOST_REPORTS = 2000
LONGEST = 20_000  # characters; far more than any encoder's tokens
ISSUE_NUMBER = re.compile(r"\S*\d{3}\S*")
PASTED = re.compile(
    r"^\W{0,3}(?:\d{4}-\d\d-\d\d|\d\d:\d\d:\d\d|(?:TRACE|DEBUG|INFO)\b|[DIV]/\w+ ?\()"  # a line of a log
    r"|^===.*===$|^[\w .+#()/-]{1,40}?(?:: ?| )v?(?:\d+\.\d+[\w.-]*|[0-9a-f]{7,40})(?: \(.{0,60}\))?$"  # a version dump
)


@dataclass(frozen=True)
class TuningTexts:
    """These are the texts to tune on, each paired with one that should embed close to it or with an empty one."""

    source: str
    pairs: list[tuple[str, str]]


def rewritten(trace: Trace) -> str:
    """Describes a stack trace in one sentence, by the paper's template."""
    name, frame = exception_names(trace) or "an error", trace.frames[0]
    names, file = words(frame.function), re.split(r"[/\\]", frame.file)[-1]
    if len(names) < 2 or not file:
        return f"Encountered {name}."
    return f"The {names[-1]} method of {names[-2]} encountered {name} in {file}."


TRACE_STYLES: dict[str, Callable[[Trace], str]] = {
    "replace": exception_names,
    "remove": lambda _: "",
    "rewrite": rewritten,
}


def encoder_sentences(
    report: Report, settings: EncoderSettings, abbreviations: frozenset[str] = COMMON_ABBREVIATIONS
) -> list[str]:
    """Returns the summary and then the description's sentences, with traces and logs treated as the settings say.

    Embeddings use only the common abbreviations, so that a report's vector depends on no other report.
    """
    text = report.description
    if settings.traces != "keep":
        text = replace_traces(text, report.traces, TRACE_STYLES[settings.traces])
    found = sentences(text[:LONGEST], abbreviations)
    return [report.summary, *(sentence for sentence in found if not (settings.drop_logs and PASTED.search(sentence)))]


def tuning_texts(
    archive: Archive,
    keywords: Mapping[str, set[str]],
    commits: Mapping[str, Sequence[LandedCommit]],
    settings: EncoderSettings,
) -> TuningTexts:
    """Chooses the texts to tune an encoder on: the key sentences of each fixed bug.

    Key sentences need keywords, which need fixed files. Where too few bugs have those, whole reports stand in.
    """
    source, chosen = "key sentences", _key_sentences_by_report(archive, keywords, settings)
    if len(chosen) < FEWEST_FIXES:
        source, chosen = "whole reports", {r: encoder_sentences(r, settings) for r in archive.reports[-MOST_REPORTS:]}
    if not settings.contrastive:
        return TuningTexts(source, [(" ".join(found), "") for found in chosen.values()])
    pairs = [_with_partner(report, found, commits.get(report.filed.id, ())) for report, found in chosen.items()]
    return TuningTexts(source, [*pairs, *_duplicate_pairs(archive, settings)])


def _key_sentences_by_report(
    archive: Archive, keywords: Mapping[str, set[str]], settings: EncoderSettings
) -> dict[Report, list[str]]:
    """Finds the key sentences of each report that has any, splitting it with the archive's own abbreviations."""
    reports = [report for report in archive.reports if report.filed.id in keywords]
    if settings.sentences == "whole" or not reports:
        return {}
    abbreviations = learn_abbreviations(report.prose for report in reversed(archive.reports))
    choose = top_sentences if settings.sentences == "top" else key_sentences
    chosen = {}
    for report in reports:
        every = encoder_sentences(report, settings, abbreviations)
        if found := choose(every, keywords[report.filed.id], settings.sentence_count):
            chosen[report] = found
    return chosen


def _duplicate_pairs(archive: Archive, settings: EncoderSettings) -> Iterator[tuple[str, str]]:
    """Pairs each duplicate with its original's summary. The newer half is left out to validate the duplicate search."""
    for issue, report in zip(archive.issues[: len(archive.issues) // 2], archive.reports, strict=False):
        for key in issue.duplicate_of:
            if key in archive.by_key:
                yield " ".join(encoder_sentences(report, settings)), archive.reports[archive.by_key[key]].summary


def _with_partner(report: Report, chosen: list[str], fixes: Sequence[LandedCommit]) -> tuple[str, str]:
    """Pairs the summary with the other chosen sentences or, where there are none, with its fix's message."""
    if others := [sentence for sentence in chosen if sentence != report.summary]:
        return " ".join(others), report.summary
    subject = fixes[0].message.partition("\n\n")[0][:300] if fixes else ""
    return report.summary, ISSUE_NUMBER.sub("", subject).strip()
