"""What all commands share: the options, the workspace and the output."""

import json
import sys
from collections.abc import Callable, Iterable
from datetime import datetime
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from bot.service.logs import log_to_terminal
from connectors.errors import InputError

if TYPE_CHECKING:
    from bot.project import Project
    from bot.workspace import Workspace


app = typer.Typer(no_args_is_help=True, pretty_exceptions_enable=False, rich_markup_mode=None)


def _project_names(context: typer.Context, incomplete: str) -> list[str]:
    from bot.config import load_config

    try:
        names = load_config(Path(context.find_root().params["config"] or "config.toml")).projects
    except InputError:
        return []
    return [name for name in names if name.startswith(incomplete)]


_project = partial(typer.Option, "--project", "-p", autocompletion=_project_names)
OneProject = Annotated[str | None, _project(help="Needed where there are several.")]
AnyProject = Annotated[str | None, _project(help="Only this project, not all.")]
AsJson = Annotated[bool, typer.Option("--json", help="Print JSON, one object a line.")]


@app.callback()
def options(
    context: typer.Context,
    config: Annotated[Path, typer.Option(envvar="TRIAGE_BOT_CONFIG", help="The configuration file.")] = Path(
        "config.toml"
    ),
) -> None:
    """Triages new Bugzilla and Jira issues."""
    context.obj = config
    log_to_terminal()


def workspace(context: typer.Context) -> Workspace:
    """Gives the configured workspace, which is opened once and closed when the command ends."""
    from bot.config import load_config
    from bot.store.database import explaining_failures
    from bot.workspace import Workspace

    if "workspace" not in context.meta:
        context.meta["workspace"] = Workspace(load_config(context.obj))
        context.call_on_close(context.meta["workspace"].close)
        context.with_resource(explaining_failures())
    return context.meta["workspace"]


def one_project(context: typer.Context, name: str | None) -> Project:
    projects = workspace(context).projects(name)
    if len(projects) > 1:
        raise InputError(f"choose a project with --project: {', '.join(project.name for project in projects)}")
    context.with_resource(projects[0].naming_settings())
    return projects[0]


def for_each_project(context: typer.Context, name: str | None, work: Callable[[Project], None]) -> None:
    """Does the work for the named project, or for each. One project's failure does not stop the others."""
    failures = []
    for project in workspace(context).projects(name):
        try:
            with project.naming_settings():
                work(project)
        except InputError as error:
            failures.append(error)
    fail_with(failures)


def fail_with(failures: list[InputError]) -> None:
    if failures:
        raise InputError("\nerror: ".join(dict.fromkeys(map(str, failures))))


def parse_time(text: str) -> datetime:
    from connectors.tracker import moment

    try:
        return moment(text)
    except ValueError:
        raise typer.BadParameter(
            "write it like 2026-03-31 or 2026-03-31T14:00:00Z (UTC unless it says otherwise)"
        ) from None


def progress[T](items: Iterable[T], label: str, total: int | None = None) -> Iterable[T]:
    from rich.console import Console
    from rich.markup import escape
    from rich.progress import Progress

    if not sys.stderr.isatty():
        yield from items
        return
    with Progress(console=Console(stderr=True), transient=True, redirect_stdout=sys.stdout.isatty()) as bar:
        yield from bar.track(items, total, description=escape(label))


def print_json(record: Any) -> None:
    print(json.dumps(record, allow_nan=False), flush=True)


def print_table(title: str, header: Iterable[str], rows: Iterable[Iterable[object]]) -> None:
    from rich import box
    from rich.console import Console
    from rich.table import Table

    table = Table(*header, box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
    for row in rows:
        table.add_row(
            *("" if cell is None else f"{cell:.3f}" if isinstance(cell, float) else str(cell) for cell in row)
        )
    console = Console(markup=False, emoji=False, highlight=False, width=None if sys.stdout.isatty() else 160)
    console.print(title)
    console.print(table, "")
