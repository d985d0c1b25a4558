"""`bot report`: one HTML file, for deciding whether to turn posting on."""

import random
from collections import defaultdict
from pathlib import Path
from typing import Any

from bot.learning.evaluate import Replayed, replay
from bot.project import Project
from bot.web.rendering import render
from connectors.errors import InputError
from models.progress import Progress

SAMPLES = 2  # of each kind
KINDS = {
    "component": "A change of component, which people then made",
    "severity": "A change of severity, likewise",
    "priority": "A change of priority, likewise",
    "duplicate": "A possible duplicate, which people then marked as one",
    "files": "Files to start in, one of which the fix changed",
    "warning": "The warning, where no fixed file was in the first 20",
}
FIGURES = {
    "component_right": ("The component is right, following the bot", "as filed"),
    "severity_right": ("The severity is right, following the bot", "as filed"),
    "priority_right": ("The priority is right, following the bot", "as filed"),
    "component_top1": ("For a blank or misfiled component, the first guess is right", "the commonest"),
    "duplicate_top5": ("A duplicate's original is in the first 5", "the 5 latest issues"),
    "files_top1": ("The fix changed the first file", "the most often fixed"),
    "files_top5": ("The fix changed one of the first 5", "the most often fixed"),
    "severity_auc": ("Telling severe bugs from others (AUC)", "chance"),
    "priority_auc": ("Telling high priority from others (AUC)", "chance"),
    "reopen_auc": ("Telling which are reopened (AUC)", "chance"),
    "reassign_auc": ("Telling which are reassigned (AUC)", "chance"),
    "quality_auc": ("Telling which reports lead to the code (AUC)", "chance"),
}


def write_report(project: Project, target: Path, progress: Progress) -> dict[str, Any]:
    """Gives the report's figures."""
    if not target.parent.is_dir() or target.is_dir():
        raise InputError(f"--output: {target} is not a file in an existing folder")
    cases, tally = replay(project, ("files", "labels"), progress)
    if not cases:
        raise InputError(f"{project.name}'s newest issues hold no bug: check `issue_types`")
    curves = defaultdict(list)
    for row in tally.by_threshold(step / 100 for step in range(30, 100, 2)):
        if row["proposals"] >= 5:
            curves[row["field"]].append((row["coverage"], row["precision"]))
    summary = {
        "project": project.name,
        "file": str(target),
        "bugs": len(cases),
        "comments": sum(bool(case.comment.text) for case in cases),
        "kinds": [row for kind in KINDS if (row := _counts(kind, cases))["said"]],
        "figures": {name: vars(figure) for name, figure in tally.figures().items()},
    }
    judged = [case for case in cases if case.right]
    random.Random(0).shuffle(judged)
    samples = {
        "Comments that were right": _of_each_kind([case for case in judged if all(case.right.values())], True),
        "Comments that were wrong": _of_each_kind(judged, False),
    }
    page = render(
        "report.html",
        **summary,
        span=(cases[0].final.created, cases[-1].final.created),
        target=project.config.precision,
        kind_names=KINDS,
        figure_names=FIGURES,
        curves=curves,
        calibration=tally.calibration(),
        samples=samples,
    )
    target.write_text(page, encoding="utf-8")
    return summary


def _of_each_kind(cases: list[Replayed], right: bool) -> list[Replayed]:
    chosen = (case for kind in KINDS for case in [case for case in cases if case.right.get(kind) is right][:SAMPLES])
    return list({case.final.id: case for case in chosen}.values())


def _counts(kind: str, cases: list[Replayed]) -> dict[str, Any]:
    known = [case.right[kind] for case in cases if kind in case.right]
    said = sum(kind in case.comment.findings for case in cases)
    return {"kind": kind, "said": said, "known": len(known), "right": sum(known)}
