"""`bot report`: one HTML file, for deciding whether to turn posting on."""

import random
from collections import defaultdict
from collections.abc import Collection, Sequence
from pathlib import Path
from typing import Any

from bot.learning.replay import Replayed, replay
from bot.suggestions.kind import Question
from bot.suggestions.registry import CLAIMS, KINDS
from bot.web.rendering import render
from bot.workspace import Workspace
from connectors.errors import InputError
from models.evaluation.figures import Tally
from models.progress import Progress

SAMPLES = 2  # of each kind
FEWEST_PROPOSALS = 5  # behind a point of a curve


def write_report(workspace: Workspace, name: str, target: Path, progress: Progress) -> dict[str, Any]:
    """Writes the project's report to the target file, and gives its figures."""
    if not target.parent.is_dir() or target.is_dir():
        raise InputError(f"--output: {target} is not a file in an existing folder")
    cases, tally = replay(workspace, name, ("files", "labels"), progress)
    if not cases:
        raise InputError(f"{name}'s newest issues hold no bug: check `issue_types`")
    rows = [row for kind in CLAIMS if (row := _counts(kind, cases))["said"]]
    summary = {
        "project": name,
        "file": str(target),
        "bugs": len(cases),
        "comments": sum(bool(case.comment.text) for case in cases),
        "kinds": rows,
        "figures": {figure: vars(found) for figure, found in tally.figures().items()},
    }
    page = render(
        "report.html",
        **summary,
        span=(cases[0].final.created, cases[-1].final.created),
        target=workspace.config.projects[name].precision,
        claims=CLAIMS,
        questions=_questions({row["kind"] for row in rows}),
        curves=_curves(tally),
        calibration=tally.calibration(),
        samples=_samples(cases),
    )
    target.write_text(page, encoding="utf-8")
    return summary


def _counts(kind: str, cases: Sequence[Replayed]) -> dict[str, Any]:
    known = [case.right[kind] for case in cases if kind in case.right]
    said = sum(kind in case.comment.said for case in cases)
    return {"kind": kind, "said": said, "known": len(known), "right": sum(known)}


def _questions(spoken: Collection[str]) -> dict[str, Question]:
    """Gives the figures to show. To follow a kind that never spoke is the trivial answer, so that one is left out."""
    idle = {f"{kind}_right" for kind in KINDS if kind not in spoken}
    return {name: words for kind in KINDS.values() for name, words in kind.questions().items() if name not in idle}


def _curves(tally: Tally) -> dict[str, list[tuple[float, float]]]:
    """Gives, for each field, the coverage and the precision at each threshold."""
    curves = defaultdict(list)
    for row in tally.by_threshold(step / 100 for step in range(30, 100, 2)):
        if row["proposals"] >= FEWEST_PROPOSALS:
            curves[row["field"]].append((row["coverage"], row["precision"]))
    return curves


def _samples(cases: Sequence[Replayed]) -> dict[str, list[Replayed]]:
    judged = [case for case in cases if case.right]
    random.Random(0).shuffle(judged)
    return {
        "Comments that were right": _of_each_kind([case for case in judged if all(case.right.values())], True),
        "Comments that were wrong": _of_each_kind(judged, False),
    }


def _of_each_kind(cases: list[Replayed], right: bool) -> list[Replayed]:
    chosen = (case for kind in CLAIMS for case in [case for case in cases if case.right.get(kind) is right][:SAMPLES])
    return list({case.final.id: case for case in chosen}.values())
