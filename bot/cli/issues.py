"""Commands that read issues and triage them."""

import sys
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from bot.cli.app import (
    AnyProject,
    AsJson,
    OneProject,
    app,
    for_each_project,
    one_project,
    parse_time,
    print_json,
    progress,
)
from connectors.errors import InputError

if TYPE_CHECKING:
    from bot.project import Project


@app.command()
def sync(context: typer.Context, project: AnyProject = None, as_json: AsJson = False) -> None:
    """Backfill and update history from the tracker. Never comments."""
    from bot.intake.sync import sync

    def work(project: Project) -> None:
        read, stored = sync(project.feed, project.store, progress), project.store.issues.count()
        if as_json:
            print_json({"project": project.name, "read": read, "stored": stored})
        else:
            print(f"{project.name}: read {read} issues; {stored} are stored.")
        project.code.fetch()

    for_each_project(context, project, work)


@app.command()
def poll(context: typer.Context, project: AnyProject = None, as_json: AsJson = False) -> None:
    """One round: fetch, triage new bugs, and comment or preview."""
    from bot.intake.poller import poll

    def work(project: Project) -> None:
        result = poll(project)
        for key, entry in result.finished:
            if as_json:
                print_json(
                    {
                        "project": project.name,
                        "issue": key,
                        "state": entry.state,
                        "reason": entry.reason,
                        "comment": entry.text,
                    }
                )
            else:
                print(
                    f"{project.name}: {key} {entry.state}"
                    + (f"\n{entry.text}\n" if entry.text else f": {entry.reason}")
                )
        for entry in () if as_json else result.settling:
            if issue := project.store.issues.get(entry.issue_id):
                print(f"{project.name}: {issue.key} is new, and settles for {project.config.settle_minutes:g} min.")
        if result.error:
            raise result.error
        if not result.finished and not as_json:
            print(f"{project.name}: no new bug is ready for triage.")

    for_each_project(context, project, work)


@app.command()
def suggest(
    context: typer.Context,
    issues: Annotated[list[str] | None, typer.Argument(help="Bug numbers or Jira keys.")] = None,
    project: OneProject = None,
    since: Annotated[
        datetime | None, typer.Option(parser=parse_time, metavar="TIME", help="Issues filed since.")
    ] = None,
    text: Annotated[Path | None, typer.Option(metavar="FILE", help="A draft; its first line is the summary.")] = None,
    as_json: AsJson = False,
) -> None:
    """Print the triage of issues as they were filed. Posts nothing."""
    if sum(map(bool, (issues, since, text))) != 1:
        raise InputError("name some issues, or give --since or --text (one of the three)")
    from bot.cli.describe import describe
    from bot.suggest import draft, filed_since, find_issues, suggest
    from connectors.decoding import decode

    chosen = one_project(context, project)
    if text:
        written = decode(sys.stdin.buffer.read() if text == Path("-") else text.read_bytes(), text)
        selected = [draft(written, chosen.config.key, chosen.feed.kind.markup)]
    elif since:
        selected = filed_since(chosen.store.issues, since)
    else:
        selected = find_issues(chosen.store.issues, issues or [], chosen.name)
    for comment in suggest(chosen, selected, progress):
        print_json(comment.as_json()) if as_json else print(describe(comment))
