"""`bot forget`: deleting an issue, or all that is stored of a project, from the database, the models and the caches."""

import shutil
import time
from collections.abc import Sequence

from bot.store.absences import Absence, Why
from bot.store.issues import IssueStore
from bot.store.project_store import ProjectStore
from bot.store.sources import Source, all_sources, delete_project, holds_rows
from bot.store.versions import encoders_in_use
from bot.workspace import Workspace
from connectors.errors import InputError, nearest


def forget_issues(store: ProjectStore, keys: Sequence[str]) -> None:
    """Purges the issues, and keeps them from being stored again."""
    ids = {key.upper(): id for id, key in store.issues.keys().items()}
    ids |= {absence.detail.upper(): id for id, absence in store.absences.all(Why.FORGOTTEN).items()}
    for key in _known(store, keys, ids):
        store.hide([Absence(ids[key], Why.FORGOTTEN, time.time(), detail=key)])
        store.purge(ids[key])


def allow_issues(store: ProjectStore, keys: Sequence[str]) -> None:
    """Lets the next sync store forgotten issues again."""
    ids = {absence.detail.upper(): id for id, absence in store.absences.all(Why.FORGOTTEN).items()}
    store.absences.lift([ids[key] for key in _known(store, keys, ids, "forgotten")], even_if_forgotten=True)


def unconfigured(workspace: Workspace) -> list[Source]:
    """Gives the projects that have rows in the store, but no section in the configuration."""
    configured = {project.store.source.project for project in workspace.projects()}
    others = (source for source in all_sources(workspace.engine) if source.project not in configured)
    return [source for source in others if holds_rows(workspace.engine, source.project)]


def forget_project(workspace: Workspace, name: str) -> int:
    """Deletes a project that is configured, or once was. Gives the number of issues that it had."""
    from models.keys4br.folder import embedding_caches
    from models.text.report import filing_key

    configured = {project.name: project.store.source.get() for project in workspace.projects()}
    sources = {source.name: source for source in unconfigured(workspace)} | configured
    if name not in sources:
        raise InputError(f"nothing is stored of a project {name}{nearest(name, sources)}")
    stored_as, engine = sources[name].project, workspace.engine
    with workspace.retraining():
        issues = IssueStore(engine, stored_as, lambda issue: issue).stored()
        workspace.cache.forget(*map(filing_key, issues.values()))
        encoders = encoders_in_use(engine)
        delete_project(engine, stored_as)
        workspace.assign_sources()
        for encoder in encoders - encoders_in_use(engine) - {workspace.config.encoder.reuse}:
            for kind in embedding_caches(encoder):
                workspace.cache.forget_kind(kind)
            shutil.rmtree(workspace.config.encoders / encoder, ignore_errors=True)
        shutil.rmtree(workspace.config.models / stored_as, ignore_errors=True)
        needed = {mirror for project in workspace.projects() if project.name != name for mirror in project.code.mirrors}
        for mirror in set(workspace.config.mirrors.glob("*/")) - needed:
            shutil.rmtree(mirror)
    return len(issues)


def _known(store: ProjectStore, keys: Sequence[str], ids: dict[str, str], what: str = "stored") -> list[str]:
    if unknown := [key for key in keys if key.upper() not in ids]:
        raise InputError(f"{store.source.get().name} has no {what} issue {', '.join(unknown)}")
    return [key.upper() for key in keys]
