"""Measures a report and its reporter by a few numbers, which help to tell a usable report from others."""

import re
from math import log1p

from models.archive import Archive
from models.quality.completeness import items_held
from models.quality.substance import Substance
from models.text.report import Report

OF_REPORTER = "reporter_"  # starts the name of each measure that is about the person
DAY = 86_400
LONGEST = 5000  # characters
WAYS_OF_SPEAKING = {
    "asks": re.compile(r"\?(?!\w)"),
    "first_person": re.compile(r"(?i)\b(?:i|my|me)\b"),
    "prescribes": re.compile(r"(?i)\bshould\b"),
    "pleads": re.compile(r"(?i)\b(?:please|thanks?|help|hi|hello)\b"),
    "unsure": re.compile(r"(?i)\b(?:sometimes|random\w*|occasional\w*|intermittent\w*|after a while|not sure|often)\b"),
}


Measures = dict[str, float]


def measures(report: Report, substance: Substance, archive: Archive) -> Measures:
    return _of_text(report, substance) | {OF_REPORTER + name: n for name, n in _experience(report, archive).items()}


def of_reporter(found: Measures) -> Measures:
    return {name: value for name, value in found.items() if name.startswith(OF_REPORTER)}


def without_reporter(found: Measures) -> Measures:
    """Leaves out the reporter's experience. A head then takes them for a reporter like any other."""
    return {name: value for name, value in found.items() if not name.startswith(OF_REPORTER)}


def _of_text(report: Report, substance: Substance) -> Measures:
    return {
        "substance": log1p(substance.amount),
        "length": log1p(len(report.description)) / 2,
        "prose_length": log1p(len(report.prose)) / 2,
        "summary_length": log1p(len(report.summary)),
        "form_lines": log1p(len(report.form)),
        **{name: log1p(len(pattern.findall(report.prose, 0, LONGEST))) for name, pattern in WAYS_OF_SPEAKING.items()},
        **{f"has_{name}": held for name, held in items_held(report).items()},
    }


def _experience(report: Report, archive: Archive) -> Measures:
    filed = [archive.reports[position].time for position in archive.by_same_reporter(report)]
    answered = archive.answers_by_reporter(report)
    return {
        "reports": log1p(len(filed)),
        "recent_reports": log1p(sum(report.time - time < 90 * DAY for time in filed)),
        "answers": log1p(len(answered)),
        "recent_answers": log1p(sum(report.time - time < 180 * DAY for time in answered)),
    }
