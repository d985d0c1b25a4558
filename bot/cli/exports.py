"""The command that reads export files."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal
from zoneinfo import ZoneInfo, available_timezones

import typer

from bot.cli.app import AsJson, OneProject, app, fail_with, one_project, print_json, progress
from connectors.errors import InputError

if TYPE_CHECKING:
    from bot.intake.importing import Imported


@app.command("import")
def import_(
    context: typer.Context,
    files: Annotated[list[Path], typer.Argument(help="JSON, XML or CSV exports, or folders of them.")],
    project: OneProject = None,
    time_zone: Annotated[
        str, typer.Option(help="Of times that state none, as in a CSV: the exporting user's.")
    ] = "UTC",
    date_order: Annotated[
        Literal["dmy", "mdy", "ymd"] | None, typer.Option(help="Of a CSV's dates, if they do not show it: 24/01/02.")
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Store exported issues. They never get a comment."""
    from bot.intake.importing import import_files, listed
    from connectors.exports.dates import DateOrder

    if time_zone not in available_timezones():
        raise InputError(f"--time-zone {time_zone} is not a time zone such as Europe/Berlin")
    order = DateOrder(date_order) if date_order else None
    chosen = one_project(context, project)
    result = import_files(chosen.feed, chosen.store, files, progress, ZoneInfo(time_zone), order)
    for line in listed(result.bad_records):
        print(f"skipped {line}", file=sys.stderr)
    print_json(result.counts()) if as_json else print(_summary(result))
    fail_with([InputError(line) for line in listed(result.losses)])


def _summary(result: Imported) -> str:
    left_out = [f"{count} {reason.replace('_', ' ')}" for reason, count in result.left_out().items()]
    if result.other_products:
        left_out.append(f"{result.other_products.total()} of other products ({result.other_product_counts()})")
    return "; left out ".join([f"Imported {result.issues} issues", *left_out]) + "."
