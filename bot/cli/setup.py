"""Commands that set the bot up, or try it out."""

import sys
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from bot.cli.app import AnyProject, AsJson, app, print_json, progress, workspace


class Dialect(StrEnum):
    BUGZILLA = "bugzilla"
    JIRA_CLOUD = "jira-cloud"
    JIRA_DC = "jira-dc"


@app.command()
def init(
    context: typer.Context,
    url: Annotated[str, typer.Argument(help="The tracker's address, or that of any of its pages.")],
    project: Annotated[str | None, typer.Option("--project", "-p", help="The product or project key.")] = None,
    token_env: Annotated[str | None, typer.Option(help="The environment variable that holds the token.")] = None,
    user: Annotated[str | None, typer.Option(help="The token's account: needed on Jira Cloud.")] = None,
    repository: Annotated[list[str] | None, typer.Option(help="A path or URL. It can be repeated.")] = None,
    show_files: Annotated[bool | None, typer.Option(help="Whether comments may name files.")] = None,
    quote_summaries: Annotated[
        bool | None, typer.Option(help="Whether comments may quote issues that only signed-in people can read.")
    ] = None,
) -> None:
    """Read a tracker, and write a configuration for it. In a terminal, it asks for what no option gives."""
    from bot.admin.init import Answers, Dialogue, write_config

    def ask(question: str, default: str) -> str:
        return typer.prompt(question, default, show_default=bool(default)).strip() if sys.stdin.isatty() else default

    dialogue = Dialogue(print, ask, lambda question: sys.stdin.isatty() and typer.confirm(question), sys.stdin.isatty())
    write_config(url, Answers(project, token_env, user, repository, show_files, quote_summaries), context.obj, dialogue)


@app.command()
def doctor(context: typer.Context, project: AnyProject = None, as_json: AsJson = False) -> None:
    """Check the account, mappings, repository, links, model and disk."""
    from bot.admin.doctor import examine

    failed = False
    for chosen in workspace(context).projects(project):
        for check in examine(chosen):
            failed |= check.verdict == "failure"
            if as_json:
                print_json({"project": chosen.name} | vars(check))
            else:
                print(f"{check.verdict:<8}{chosen.name}: {check.check}: {check.detail}", flush=True)
    raise typer.Exit(int(failed))


@app.command()
def demo(
    dialect: Dialect = Dialect.BUGZILLA,
    stay: Annotated[bool, typer.Option("--stay", help="Keep the sandbox tracker running.")] = False,
    base: Annotated[Path | None, typer.Option(help="A local RoBERTa folder, in place of the download.")] = None,
) -> None:
    """The whole loop on a sandbox tracker with sample data."""
    from bot.admin.demo import run_demo

    run_demo(dialect.value, base, stay, progress)


@app.command()
def sandbox(
    files: Annotated[list[Path], typer.Argument(help="Exports, as `import` takes them.")],
    dialect: Dialect = Dialect.JIRA_DC,
    port: Annotated[int, typer.Option(min=0, max=65_535)] = 8764,
    new: Annotated[int, typer.Option(min=0, help="How many of the newest bugs to file afresh, one a poll.")] = 10,
) -> None:
    """Serve exported issues as a tracker on loopback, to rehearse on."""
    from bot.admin.sandbox import serve_exports

    serve_exports(files, dialect.value, port, new)
