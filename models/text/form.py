"""Learns a project's report form and other boilerplate: the lines that many people's reports hold word for word."""

import re
from collections import defaultdict
from collections.abc import Iterable
from zlib import crc32

from connectors.issue import Issue
from models.text.traces import find_traces, replace_traces

LATEST, VERY_LATEST = 2000, 150  # reports; the second count notices a form that is new
LEAST_SHARE = 0.02
FEWEST_REPORTS, FEWEST_REPORTERS, FEWEST_DAYS = 5, 4, 3
LONGEST = 20_000  # characters of a report in which a form is looked for
TICK = re.compile(r"\[[ xX*]?\]")
NUMBER = re.compile(r"\b[0-9a-f]{7,40}\b|\d+")
LETTERS = re.compile(r"[^\W\d_]+")
# However many people paste the same error, it is what their reports are about.
ERROR = re.compile(r"\w(?:Exception|Error)\b|(?i:\b(?:error|fatal|failed|panic)\b[^\n]{0,20}:\s{0,4}\S)")

Form = frozenset[int]  # the fingerprints of its lines, so that a model's file holds nobody's text


def fingerprint(line: str) -> int:
    """Identifies a line by its words, whatever its ticks, numbers, punctuation and letter case. A wordless one is 0."""
    return crc32(" ".join(LETTERS.findall(NUMBER.sub("", TICK.sub("", line.lower())))).encode())


def fingerprints(text: str) -> set[int]:
    return set(map(fingerprint, text[:LONGEST].splitlines())) - {0}


def without_lines(text: str, form: Form) -> str:
    """Returns the text with an empty line in place of each line of the form."""
    return "\n".join("" if fingerprint(line) in form else line for line in text.splitlines()) if form else text


def learn_form(reports: Iterable[tuple[Issue, str]]) -> Form:
    """Finds the form in a project's latest issues, given oldest first, each with its description as plain text.

    A line must come from several people, on several days, under several summaries. So an outage's burst is no form.
    """
    holders: dict[int, list[Issue]] = defaultdict(list)
    originals = [(issue, text[:LONGEST]) for issue, text in reports if issue.resolution.lower() != "duplicate"]
    for issue, text in originals:
        lines = replace_traces(text, find_traces(text), lambda _: "").splitlines()
        for line in fingerprints("\n".join(line for line in lines if not ERROR.search(line))):
            holders[line].append(issue)
    very_latest = {issue.id for issue, _ in originals[-VERY_LATEST:]}

    def is_form(issues: list[Issue]) -> bool:
        is_common = len(issues) >= max(FEWEST_REPORTS, LEAST_SHARE * len(originals))
        is_new = sum(issue.id in very_latest for issue in issues) >= 2 * FEWEST_REPORTS
        return (
            (is_common or is_new)
            and len({issue.summary for issue in issues}) >= FEWEST_REPORTS
            and len({issue.reporter or issue.id for issue in issues}) >= FEWEST_REPORTERS
            and len({issue.created.date() for issue in issues}) >= FEWEST_DAYS
        )

    return frozenset(line for line, issues in holders.items() if is_form(issues))
