"""The command that reads export files."""

import sys
from pathlib import Path
from typing import Annotated
from zoneinfo import ZoneInfo, available_timezones

import typer

from bot.cli.app import AsJson, OneProject, app, one_project, print_json, progress
from connectors.errors import InputError

SHOWN_FAULTS = 10


@app.command("import")
def import_(
    context: typer.Context,
    files: Annotated[list[Path], typer.Argument(help="JSON, XML or CSV exports, or folders of them.")],
    project: OneProject = None,
    time_zone: Annotated[
        str, typer.Option(help="Of times that state none, as in a CSV: the exporting user's.")
    ] = "UTC",
    as_json: AsJson = False,
) -> None:
    """Store exported issues. They never get a comment."""
    from bot.importing import import_files

    if time_zone not in available_timezones():
        raise InputError(f"--time-zone {time_zone} is not a time zone such as Europe/Berlin")
    result = import_files(one_project(context, project), files, progress, ZoneInfo(time_zone))
    for fault in result.faults[:SHOWN_FAULTS]:
        print(f"skipped {fault.where}: {fault.reason}", file=sys.stderr)
    left_out = {
        name: count for name, count in (("restricted", result.restricted), ("unreadable", len(result.faults))) if count
    }
    if as_json:
        print_json({"imported": result.issues} | left_out)
    else:
        print(
            f"Imported {result.issues} issues" + "".join(f"; left out {n} {name}" for name, n in left_out.items()) + "."
        )
