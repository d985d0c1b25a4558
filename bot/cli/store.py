"""Commands that change what the store holds, or whose it is."""

from typing import TYPE_CHECKING, Annotated

import typer

from bot.cli.app import AnyProject, OneProject, app, for_each_project, one_project, workspace
from connectors.errors import InputError

if TYPE_CHECKING:
    from bot.project import Project


@app.command()
def moved(context: typer.Context, project: AnyProject = None) -> None:
    """Keep the stored issues, after the tracker has moved to the configured `url`."""
    from bot.intake.identity import accept_move
    from bot.intake.pauses import backing_off

    def work(project: Project) -> None:
        with backing_off(project.feed):
            accept_move(project.feed, project.store)
        url = project.feed.tracker_config.url
        print(f"{project.name}: the stored issues are those of {project.config.key} at {url}")

    for_each_project(context, project, work)


@app.command()
def forget(
    context: typer.Context,
    issues: Annotated[list[str] | None, typer.Argument(help="Bug numbers or Jira keys.")] = None,
    project: OneProject = None,
    everything: Annotated[bool, typer.Option("--all", help="The whole project that --project names.")] = False,
    undo: Annotated[bool, typer.Option("--undo", help="Let the next sync store these issues again.")] = False,
) -> None:
    """Delete issues, or a whole project, from the store, the caches and the models."""
    from bot.admin.forget import allow_issues, forget_issues, forget_project

    if everything and project and not issues and not undo:
        print(f"Forgot {project}, with its {forget_project(workspace(context), project)} issues and its models.")
    elif everything or not issues:
        raise InputError("name some issues, or give --project NAME --all (one of the two)")
    elif undo:
        allow_issues(one_project(context, project).store, issues)
        print(f"The next sync may store {', '.join(issues)} again.")
    else:
        forget_issues(one_project(context, project).store, issues)
        print(f"Forgot {', '.join(issues)}. The live model forgets their words at the next retrain.")
