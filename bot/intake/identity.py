"""Making sure that the configured tracker and project are the ones whose issues are stored."""

from collections.abc import Sequence
from contextlib import suppress
from datetime import datetime
from typing import NamedTuple

from bot.intake.pauses import sign_in
from bot.project import Project, configured_source
from connectors.errors import TrackerError, Unreadable
from connectors.issue import Issue, same_issue

SAMPLE = 10


class Comparison(NamedTuple):
    """Of a sample of the stored issues, how many the tracker has too, and for how many ids it has another issue."""

    sampled: int
    same: int
    different: int


def check_in(project: Project) -> datetime:
    """Checks the account, the project and that the store is this project's, and gives the tracker's time."""
    check_address(project)
    now, source = sign_in(project), project.source.get()
    known_key = source.keys[0].lower() in map(str.lower, project.tracker.keys)
    if not source.address or not known_key:
        found = _compare(project)
        if found.sampled and (not found.same or found.different > found.same):
            raise _other_tracker(project) if known_key else _other_project(project)
    _adopt(project)
    return now


def check_address(project: Project) -> None:
    """Refuses a tracker at another address than the stored issues came from. It contacts nothing."""
    stored, configured = project.source.get(), configured_source(project.workspace.config, project.name)
    if stored.address not in ("", configured.address):
        raise _other_tracker(project)


def check_before_import(project: Project) -> None:
    """Refuses to add to the issues of another tracker or project. It contacts nothing."""
    check_address(project)
    source = project.source.get()
    if not source.has_key(project.config.key):
        raise _other_project(project)
    if not project.cursors.get():  # no sync has shown which tracker an older store is of, so this import decides
        project.source.update(address=configured_source(project.workspace.config, project.name).address)


def check_namesakes(project: Project, namesakes: Sequence[Issue]) -> None:
    """The tracker has given these issues under the ids of other, stored ones. It may have been replaced."""
    if namesakes and (found := _compare(project)).different + len(namesakes) > found.same:
        raise _not_the_stored_issues(project)


def accept_move(project: Project) -> None:
    """Takes the admin's word that the configured tracker and project are the stored ones, unless the issues differ."""
    sign_in(project)
    if (found := _compare(project)).different > found.same:
        raise _not_the_stored_issues(project)
    _adopt(project)


def _adopt(project: Project) -> None:
    source, keys = project.source.get(), project.tracker.keys
    if source.keys[0].lower() != keys[0].lower():  # every issue's key or product has changed
        project.cursors.update(rereading="")
    earlier = (key for key in source.keys if key.lower() not in map(str.lower, keys))
    address = configured_source(project.workspace.config, project.name).address
    project.source.update(address=address, keys=(*keys, *earlier))


def _compare(project: Project) -> Comparison:
    synced = sorted(id for id, stamp in project.issues.stamps().items() if not stamp.imported)
    sample, verdicts = project.issues.stored(synced[:: len(synced) // SAMPLE + 1]), []
    for id, stored in sample.items():
        with suppress(Unreadable):
            if fresh := project.tracker.read(id):
                verdicts.append(same_issue(stored, fresh))
    return Comparison(len(sample), verdicts.count(True), verdicts.count(False))


def _other_tracker(project: Project) -> TrackerError:
    origin = project.source.get().address or "a tracker that this one does not resemble"
    return TrackerError(
        f"data_dir holds {project.name}'s issues from {origin}. If that tracker has moved here,"
        f" run `bot moved --project {project.name}`. If this is another one, {_afresh(project)}"
    )


def _other_project(project: Project) -> TrackerError:
    return TrackerError(
        f"data_dir holds the issues of {project.source.get().keys[0]}, not {project.config.key}. If that project was"
        f" renamed, run `bot moved --project {project.name}`. If this is another one, {_afresh(project)}",
        "key",
    )


def _not_the_stored_issues(project: Project) -> TrackerError:
    return TrackerError(f"this tracker has other issues under the ids that data_dir holds: {_afresh(project)}")


def _afresh(project: Project) -> str:
    return f"set a new data_dir, or run `bot forget --project {project.name} --all`"
