"""Triage on request: choosing the issues, and laying the result out for a reader."""

from collections.abc import Iterator, Sequence
from datetime import UTC, datetime, timedelta
from typing import Any

from bot.project import Project
from bot.suggestions.comment import as_json, write_comment
from bot.suggestions.scorecard import quiet_kinds
from bot.triage import Triage, triage_all
from connectors.errors import InputError
from connectors.issue import Issue, Markup
from connectors.note import one_line
from models.labels.targets import TARGETS, YES
from models.progress import Progress, silent


def find_issues(project: Project, keys: Sequence[str]) -> list[Issue]:
    stored = {issue.key.upper(): issue for issue in project.issues.all()}
    if unknown := [key for key in keys if key.upper() not in stored]:
        if hidden := set(map(str.upper, project.issues.keys().values())).intersection(map(str.upper, unknown)):
            raise InputError(f"{', '.join(sorted(hidden))} is hidden, as the tracker does not show it at present")
        raise InputError(
            f"{project.name} has no stored issue {', '.join(unknown)}: run `bot sync` or `bot import` first"
        )
    return [stored[key.upper()] for key in keys]


def filed_since(project: Project, since: datetime) -> list[Issue]:
    return [issue for issue in project.issues.all() if issue.created >= since]


def draft(project: Project, text: str) -> Issue:
    summary, _, description = text.strip().partition("\n")
    if not summary:
        raise InputError("the draft is empty")
    now = datetime.now(UTC) + timedelta(seconds=1)
    markup: Markup = "wiki" if project.tracker_config.kind == "jira" else "plain"
    return Issue(
        "draft", "draft", project.config.key, now, now, summary.strip(), description.strip(), markup, history=()
    )


def suggestions(
    project: Project, issues: Sequence[Issue], progress: Progress = silent
) -> Iterator[tuple[Triage, dict[str, Any]]]:
    quiet = quiet_kinds(project)
    for triage in triage_all(project, issues, progress=progress):
        yield triage, as_json(project, triage, write_comment(project, triage, quiet=quiet))


def describe(triage: Triage, record: dict[str, Any]) -> str:
    lines = [f"{record['issue']}: {one_line(triage.report.summary)}"]
    for name, target in TARGETS.items():
        said = "not trained"
        if prediction := triage.labels.get(name):
            best = sorted(prediction.chances.items(), key=lambda pair: -pair[1])[:3]
            said = ", ".join(f"{one_line(value)} {chance:.0%}" for value, chance in best)
            if not target.field:
                said = f"{prediction.chances[YES]:.0%}, usually {prediction.usual[YES]:.0%}"
            said += f"  [{prediction.skill}]"
        lines.append(f"  {name:<14} {said}")
    if triage.quality:
        lines.append(f"  {'query quality':<14} {triage.quality.chance:.0%}")
    lines += [
        f"  {'similar':<14} {d.issue.key} ({d.score:.2f}) {one_line(d.issue.summary, 80)}"
        for d in triage.duplicates[:3]
    ]
    lines += [f"  {'file':<14} {one_line(file.path, 400)} ({file.score:.2f})" for file in triage.files[:5]]
    return "\n".join([*lines, "", record["comment"] or "No comment: there is nothing useful to say.", ""])
