"""What the encoder reads of a report, and what it is tuned on."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

from connectors.git.codebase import LandedCommit
from models.archive import Archive
from models.keys4br.key_sentences import key_sentences, top_sentences
from models.settings import EncoderSettings
from models.text.report import Report
from models.text.sentences import sentences
from models.text.tokens import words
from models.text.traces import Trace, exception_names, replace_traces

FEWEST_FIXES = 30
MOST_REPORTS = 2000
LONGEST = 20_000  # characters; far more than any encoder's tokens
PASTED = re.compile(
    r"^\W{0,3}(?:\d{4}-\d\d-\d\d|\d\d:\d\d:\d\d|(?:TRACE|DEBUG|INFO)\b|[DIV]/\w+ ?\()"  # a line of a log
    r"|^===.*===$|^[\w .+#()/-]{1,40}?(?:: ?| )v?(?:\d+\.\d+[\w.-]*|[0-9a-f]{7,40})(?: \(.{0,60}\))?$"  # a version dump
)


@dataclass(frozen=True)
class TuningTexts:
    """Each text comes with another, or an empty one, that should embed close to it."""

    source: str
    pairs: list[tuple[str, str]]


def rewritten(trace: Trace) -> str:
    """The paper's template."""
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


def encoder_sentences(report: Report, settings: EncoderSettings) -> list[str]:
    """The summary comes first."""
    text = report.description
    if settings.traces != "keep":
        text = replace_traces(text, report.traces, TRACE_STYLES[settings.traces])
    kept = (sentence for sentence in sentences(text[:LONGEST]) if not (settings.drop_logs and PASTED.search(sentence)))
    return [report.summary, *kept]


def tuning_texts(
    archive: Archive,
    keywords: Mapping[str, set[str]],
    commits: Mapping[str, Sequence[LandedCommit]],
    settings: EncoderSettings,
) -> TuningTexts:
    """Key sentences need keywords, which need fixed files. With too few, whole reports stand in."""
    choose = top_sentences if settings.sentences == "top" else key_sentences
    chosen = {
        report: found
        for report in archive.reports
        if settings.sentences != "whole" and report.filed.id in keywords
        if (found := choose(encoder_sentences(report, settings), keywords[report.filed.id], settings.sentence_count))
    }
    source = "key sentences"
    if len(chosen) < FEWEST_FIXES:
        source, chosen = "whole reports", {r: encoder_sentences(r, settings) for r in archive.reports[-MOST_REPORTS:]}
    if not settings.contrastive:
        return TuningTexts(source, [(" ".join(found), "") for found in chosen.values()])
    pairs = [_with_partner(report, found, commits.get(report.filed.id, ())) for report, found in chosen.items()]
    # Only the older half's duplicates: the newer half validates the duplicate search.
    for issue, report in zip(archive.issues[: len(archive.issues) // 2], archive.reports, strict=False):
        twins = (archive.reports[archive.by_key[key]] for key in issue.duplicate_of if key in archive.by_key)
        pairs += [(" ".join(encoder_sentences(report, settings)), twin.summary) for twin in twins]
    return TuningTexts(source, pairs)


def _with_partner(report: Report, chosen: list[str], fixes: Sequence[LandedCommit]) -> tuple[str, str]:
    """The summary goes with the other sentences or, where there are none, with its fix's message."""
    if others := [sentence for sentence in chosen if sentence != report.summary]:
        return " ".join(others), report.summary
    return report.summary, re.sub(
        r"\S*\d{3}\S*", "", fixes[0].message.partition("\n\n")[0][:300]
    ).strip() if fixes else ""
