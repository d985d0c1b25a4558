"""Commands that train, run and inspect the bot."""

import threading
from datetime import UTC, datetime
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from bot.cli.app import (
    AnyProject,
    AsJson,
    OneProject,
    app,
    fail_with,
    one_project,
    parse_time,
    print_json,
    print_table,
    progress,
    workspace,
)
from connectors.errors import InputError

if TYPE_CHECKING:
    from bot.store.model_summary import ModelSummary


@app.command()
def retrain(
    context: typer.Context,
    project: AnyProject = None,
    as_of: Annotated[
        datetime | None, typer.Option(parser=parse_time, metavar="TIME", help="Train as if it were then.")
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Link fixes, train, validate and promote."""
    from bot.learning.retrain import retrain_all

    failures = []
    for name, version in retrain_all(workspace(context), project, as_of, progress):
        if isinstance(version, InputError):
            failures.append(version)
        elif as_json:
            print_json({"project": name} | version.as_json())
        else:
            held = "is live" if version.live else "is not live, as a rollback holds (`bot rollback --release` ends it)"
            _print_model(f"{name}: model {version.version} {held}", version.summary)
    fail_with(failures)


@app.command()
def run(context: typer.Context) -> None:
    """The service: poll each minute, retrain each night, and serve the web page."""
    from bot.service.scheduler import Service

    Service(workspace(context), context.obj).run()


@app.command()
def serve(context: typer.Context) -> None:
    """The web page and its API alone. It neither polls nor posts."""
    from bot.web.server import listen

    print(f"The web page is at {listen(workspace(context))}", flush=True)
    threading.Event().wait()


@app.command()
def status(context: typer.Context, project: AnyProject = None, as_json: AsJson = False) -> None:
    """What is stored, trained and posted. Contacts no tracker."""
    from bot.admin.forget import unconfigured
    from bot.admin.status import status

    opened = workspace(context)
    for source in () if project or as_json else unconfigured(opened):
        print(
            f"Not in the configuration: {source.name}. Put its section back under that name to keep its rows,"
            f" or delete them with `bot forget --project {source.name} --all`.\n"
        )
    for found in map(status, opened.projects(project)):
        if as_json:
            print_json(found)
            continue
        stored = f"{found['issues']} issues, {found['linked']} linked to a fix"
        print(f"{found['project']}: {stored}; last sync {found['synced'] or 'never'}")
        comments = ", ".join(f"{count} {state}" for state, count in found["comments"].items())
        print(f"Comments ({'posting' if found['post'] else 'previews only'}): {comments or 'none yet'}")
        if found["hidden"]:
            print(f"Hidden: {found['hidden']} of the issues, which the tracker does not show at present")
        for quote in found["exposed_quotes"]:
            remedy = "The bot cannot edit it: hide it" if quote["state"] == "exposed" else "The next poll checks it"
            print(f"Exposed: the comment on {quote['issue']} quotes {quote['quotes']}, which is withdrawn. {remedy}.")
        for id, reason in found["set_aside"].items():
            print(f"Set aside: issue {id}: {reason}")
        for kind, reason in found["quiet"].items():
            print(f"Quiet: {kind}: {reason}")
        if live := opened.project(found["project"]).store.versions.live():
            _print_model(f"Model {live.version}" + (", held by a rollback" if live.pinned else ""), live.summary)
        else:
            print("No model yet: built-in settings are in use. Run `bot retrain`.\n")


@app.command()
def models(context: typer.Context, project: AnyProject = None, as_json: AsJson = False) -> None:
    """List the kept model versions with their figures."""
    for chosen in workspace(context).projects(project):
        for version in chosen.store.versions.all():
            if as_json:
                print_json({"project": chosen.name} | version.as_json())
            else:
                trained = f"{datetime.fromtimestamp(version.trained, UTC):%Y-%m-%d %H:%M} UTC"
                _print_model(
                    f"{chosen.name}: model {version.version}, {trained}{', live' * version.live}", version.summary
                )


@app.command()
def rollback(
    context: typer.Context,
    version: Annotated[int | None, typer.Argument(help="By default, the one before the live one.")] = None,
    project: OneProject = None,
    release: Annotated[bool, typer.Option("--release", help="End the hold and use the newest model.")] = False,
) -> None:
    """Return to an earlier model, and hold it until released."""
    versions = one_project(context, project).store.versions
    print(
        f"Model {versions.release()} is live." if release else f"Model {versions.roll_back(version)} is live, and held."
    )


@app.command()
def backup(context: typer.Context, folder: Annotated[Path, typer.Argument(help="A new folder.")]) -> None:
    """Copy the database, models and encoders, even while the service runs."""
    from bot.admin.backup import back_up

    back_up(workspace(context), folder)
    print(f"Backed up to {folder}.")


def _print_model(title: str, summary: ModelSummary) -> None:
    columns = ("examples", "measure", "score", "trivial", "previous", "outcome")  # an untrained part has only the last
    parts = {**summary.parts, "encoder": summary.encoder}
    rows = [(name, *(getattr(part, column, None) for column in columns)) for name, part in parts.items()]
    learnt_from = f"From {summary.issues} issues, {summary.fixes} of them linked to a fix."
    print_table(f"{title}\n{learnt_from}", ("part", *columns), rows)
    for line in summary.unmapped:
        print(f"Unmapped: {line}")
