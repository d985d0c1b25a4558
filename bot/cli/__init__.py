"""The `bot` command. Each command imports what it needs when it runs, so that `--help` is quick."""

import sys
from io import TextIOWrapper

from bot.cli import admin, issues, measures  # noqa: F401 (they register their commands)
from bot.cli.app import app
from connectors.errors import InputError


def main() -> None:
    if isinstance(sys.stdout, TextIOWrapper):  # an issue's text may not fit the terminal's encoding
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        app(prog_name="bot")
    except InputError as error:
        sys.exit(f"error: {error}")
    except OSError as error:
        sys.exit(f"error: {error.strerror or error}" + (f": {error.filename}" if error.filename else ""))
