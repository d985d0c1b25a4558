"""The `bot` command. Each command imports what it needs when it runs, so that `--help` is quick."""

import sys

from bot.cli import admin, issues, measures  # noqa: F401 (they register their commands)
from bot.cli.app import app
from connectors.errors import InputError


def main() -> None:
    try:
        app(prog_name="bot")
    except InputError as error:
        sys.exit(f"error: {error}")
    except OSError as error:
        sys.exit(f"error: {error.strerror or error}" + (f": {error.filename}" if error.filename else ""))
