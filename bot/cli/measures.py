"""Commands that measure the bot."""

from enum import StrEnum
from typing import Annotated

import typer

from bot.cli.app import AsJson, OneProject, app, one_project, print_json, print_table, progress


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
    only: Annotated[Part | None, typer.Option(help="Files and query quality, or labels and duplicates.")] = None,
    technique: Annotated[list[str] | None, typer.Option(help="Paper protocol: in place of the paper's five.")] = None,
    base: Annotated[str, typer.Option(help="Paper protocol: the RoBERTa to start from.")] = "FacebookAI/roberta-base",
    seeds: Annotated[int, typer.Option(min=1, help="Paper protocol: how many random splits.")] = 5,
    as_json: AsJson = False,
) -> None:
    """Measure the bot on the project's own stored history."""
    from bot.evaluate import as_in_the_papers, time_ordered

    chosen, parts = one_project(context, project), [only] if only else list(Part)
    if protocol == Protocol.TIME:
        tables = time_ordered(chosen, parts, progress)
    else:
        tables = as_in_the_papers(chosen, parts, technique or (), base, seeds, progress)
    if as_json:
        print_json(tables)
    elif not any(tables.values()):
        print("No figure has the 10 cases that it takes.")
    for title, rows in tables.items():
        if rows and not as_json:
            print_table(title.capitalize() if title.islower() else title, rows[0], (row.values() for row in rows))
