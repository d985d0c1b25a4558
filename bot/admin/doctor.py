"""`bot doctor`: what could keep a project from working, and how to fix it. It changes nothing on the tracker."""

import shutil
import time
from collections.abc import Callable, Iterator
from contextlib import nullcontext
from dataclasses import dataclass
from typing import Literal

from bot.intake.identity import check_in
from bot.intake.pauses import backing_off
from bot.mapping import mapped_targets, unmapped
from bot.project import Project
from bot.suggestions.registry import CLAIMS
from connectors.errors import InputError, nearest
from connectors.git.links import fixing_commits
from connectors.issue import FIXED
from connectors.note import one_line

Verdict = Literal["ok", "warning", "failure"]
Results = Iterator[tuple[Verdict, str]]

LEAST_LINKED = 0.3
LEAST_FREE = 2 * 10**9
STALE_DAYS = 3
ON_TRACKER = ("identity", "permission", "mappings")


@dataclass(frozen=True)
class Check:
    check: str
    verdict: Verdict
    detail: str


def examine(project: Project) -> Iterator[Check]:
    failed: set[str] = set()
    for name, check, needs, remedy in CHECKS:
        if needs in failed:
            continue
        try:
            with project.naming_settings(), backing_off(project.feed) if name in ON_TRACKER else nullcontext():
                yield from (Check(name, *result) for result in check(project))
        except InputError as error:
            failed.add(name)
            yield Check(name, "failure", f"{error}. {remedy}")


def _identity(project: Project) -> Results:
    check_in(project.feed, project.store)
    if project.feed.tracker_config.token_env:
        yield "ok", f"signed in as {project.feed.tracker.account or 'the owner of the API key'}"
    else:
        yield "ok", "reading anonymously"


def _permission(project: Project) -> Results:
    rights, config = project.feed.tracker.rights(), project.config
    if not project.feed.tracker_config.token_env:
        verdict: Verdict = "failure" if config.post else "warning"
        yield verdict, f"commenting needs an account: set trackers.{config.tracker}.token_env"
    elif rights.comment is False:
        yield "failure" if config.post else "warning", "the account may not comment: grant it Add Comments"
    else:
        yield "ok", "the account may comment" + ("" if config.post else ", once `post = true`")
    kind = project.feed.kind
    assigning = [rule for rule in config.apply if not rule.tag and CLAIMS[rule.on].fills == "assignee"]
    lacking = [kind.edit_permission] if len(config.apply) > len(assigning) and not rights.edit else []
    lacking += [kind.assign_permission] if assigning and not rights.assign else []
    for permission in dict.fromkeys(lacking):
        yield "failure", f"`apply` needs more: grant the account {permission}"


def _mappings(project: Project) -> Results:
    config, live = project.config, project.feed.tracker.vocabulary()
    offered = {"severities": live.severities, "priorities": live.priorities, "issue_types": live.kinds}
    offered |= {"fixed_resolutions": live.resolutions, "components": live.components}
    stored = project.store.issues.all()  # they may hold values that the tracker has retired
    used = {value.lower() for issue in stored for value in (issue.severity, issue.priority, *issue.components)}
    results: list[tuple[Verdict, str]] = [
        ("failure", f'`{setting}` names "{name}", which the tracker does not have{nearest(name, values)}: correct it')
        for setting, values in offered.items()
        for name in getattr(config, setting)
        if values and name.lower() not in {*map(str.lower, values), *used}
    ]
    for target in mapped_targets(config):
        results += [("warning", line) for line in unmapped(target, offered.get(target.setting, ()))]
    if live.resolutions and not config.fixed_resolutions and FIXED.isdisjoint(map(str.lower, live.resolutions)):
        choices = one_line(", ".join(live.resolutions))
        results.append(("warning", f"no resolution is known to mean fixed: set `fixed_resolutions` from {choices}"))
    if stored and not any(issue.is_bug for issue in stored):
        choices = one_line(", ".join(live.kinds))
        results.append(("warning", f"no stored issue is taken for a bug: set `issue_types` from {choices}"))
    severity_field = project.feed.tracker_config.severity_field
    if severity_field and not live.severities:
        hint = nearest(severity_field, [*live.custom_fields, *live.custom_fields.values()])
        results.append(("failure", f"the field {severity_field} has no values{hint}: correct `severity_field`"))
    if config.jql or config.components:
        next(project.feed.tracker.changed(None), None)
    yield from results or [("ok", "every value has a class, and every configured name exists")]


def _repository(project: Project) -> Results:
    if not project.code.sources:
        yield "warning", "there is none, so comments name no files: set `repositories`"
        return
    if error := next(iter(project.code.fetch()), None):
        raise error
    project.code.codebase.refresh()
    files = sum(
        bool(edit.new)
        for edit in project.code.codebase.difference(None, project.code.codebase.revision_at(time.time()))
    )
    if files:
        yield "ok", f"{files} source files, {len(project.code.codebase.history)} commits"
    else:
        yield "failure", "its default branch has no source files: check its HEAD, and `exclude_paths`"


def _links(project: Project) -> Results:
    if not project.store.issues.ids():
        yield "warning", "no issues are stored yet, or all are hidden: run `bot sync`"
    elif searcher := project.memory.knowledge().searcher:
        fixed = [issue for issue in searcher.archive.issues if issue.is_bug and issue.is_fixed]
        linked = fixing_commits(fixed, searcher.links, time.time())
        said = f"{len(linked)} of {len(fixed)} fixed bugs ({len(linked) / max(len(fixed), 1):.0%}) link to a commit"
        if not fixed:
            yield "warning", "no bug is resolved as fixed: check `fixed_resolutions` and `issue_types`"
        elif len(linked) < LEAST_LINKED * len(fixed):
            yield "warning", f"{said}: add `commit_patterns` for how commits name bugs, or the other `repositories`"
        else:
            yield "ok", said


def _model(project: Project) -> Results:
    if not (live := project.store.versions.live()):
        yield "warning", "there is none yet, so built-in settings serve: run `bot retrain`"
        return
    for name in project.memory.model()[1].encoders:
        project.memory.encoder(name).try_out()
    days = (time.time() - live.trained) / 86_400
    if live.pinned:
        yield "warning", f"a rollback holds model {live.version}: `bot rollback --release` ends it"
    elif days > STALE_DAYS:
        yield "warning", f"model {live.version} is {days:.0f} days old: run `bot retrain`, and read the service's log"
    else:
        yield "ok", f"model {live.version} loads"


def _disk(project: Project) -> Results:
    folder = project.data_dir
    free = shutil.disk_usage(folder).free
    said = f"{free / 1e9:.1f} GB free in {folder}"
    yield ("ok", said) if free >= LEAST_FREE else ("failure", f"{said}: free up 2 GB, or move `data_dir`")


# Each with the check that must not have failed before it, and what to do when it raises an error.
CHECKS: tuple[tuple[str, Callable[[Project], Results], str, str], ...] = (
    ("identity", _identity, "", "The other checks of the tracker wait for this one."),
    ("permission", _permission, "identity", "Check the account's access to the project."),
    ("mappings", _mappings, "identity", "Correct that setting."),
    ("repository", _repository, "", "Correct the path or URL, or git's credentials."),
    ("links", _links, "repository", "Check the repository."),
    ("model", _model, "", "Restore a backup, or run `bot retrain`."),
    ("disk", _disk, "", "Check `data_dir`."),
)
