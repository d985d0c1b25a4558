"""Commands that measure the bot."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from bot.cli.app import AnyProject, AsJson, OneProject, app, one_project, print_json, print_table, progress, workspace


class Protocol(StrEnum):
    TIME = "time"
    PAPER = "paper"


class Part(StrEnum):
    FILES = "files"
    LABELS = "labels"


@app.command()
def evaluate(
    context: typer.Context,
    project: OneProject = None,
    protocol: Annotated[Protocol, typer.Option(help="In time order, or as the two papers measure.")] = Protocol.TIME,
    only: Annotated[Part | None, typer.Option(help="Files and query quality, or all the rest.")] = None,
    technique: Annotated[list[str] | None, typer.Option(help="Paper protocol: in place of the paper's five.")] = None,
    base: Annotated[str, typer.Option(help="Paper protocol: the RoBERTa to start from.")] = "FacebookAI/roberta-base",
    seeds: Annotated[int, typer.Option(min=1, help="Paper protocol: how many random splits.")] = 5,
    as_json: AsJson = False,
) -> None:
    """Measure the bot on the project's own stored history."""
    from bot.learning.evaluate import as_in_the_papers, time_ordered

    name, parts = one_project(context, project).name, [only] if only else list(Part)
    if protocol == Protocol.TIME:
        tables = time_ordered(workspace(context), name, parts, progress)
    else:
        tables = as_in_the_papers(workspace(context), name, parts, technique or (), base, seeds, progress)
    if as_json:
        print_json(tables)
    elif not any(tables.values()):
        print("No figure has the 10 cases that it takes.")
    for title, rows in tables.items():
        if rows and not as_json:
            print_table(title.capitalize() if title.islower() else title, rows[0], (row.values() for row in rows))


@app.command()
def report(
    context: typer.Context,
    project: OneProject = None,
    output: Annotated[Path, typer.Option("--output", "-o")] = Path("report.html"),
    as_json: AsJson = False,
) -> None:
    """Write a page of what the bot would have said over the project's recent history."""
    from bot.learning.report import write_report

    summary = write_report(workspace(context), one_project(context, project).name, output, progress)
    if as_json:
        print_json(summary)
    else:
        print(f"Wrote {output}: it would have commented on {summary['comments']} of the newest {summary['bugs']} bugs.")


@app.command()
def scorecard(context: typer.Context, project: AnyProject = None, as_json: AsJson = False) -> None:
    """How many suggestions people followed, overruled or left, by kind and month."""
    from bot.suggestions.scorecard import scorecard

    for chosen in workspace(context).projects(project):
        rows = scorecard(chosen.store.suggestions.all())
        if as_json:
            print_json({"project": chosen.name, "scorecard": rows})
        elif rows:
            print_table(chosen.name, rows[0], (row.values() for row in rows))
        else:
            print(f"{chosen.name}: no suggestion has been made yet.")
