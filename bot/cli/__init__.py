"""The `bot` command. Each command imports what it needs when it runs, so that `--help` is quick."""

import atexit
import gc
import os
import sys
from io import TextIOWrapper

from bot.cli import admin, exports, issues, measures, setup, store  # noqa: F401 (they register their commands)
from bot.cli.app import app
from connectors.errors import InputError


def main() -> None:
    if isinstance(sys.stdout, TextIOWrapper):  # an issue's text may not fit the terminal's encoding
        sys.stdout.reconfigure(errors="backslashreplace")
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # on matrices this small, more mostly wait for each other
    gc.set_threshold(100_000)  # a history is millions of objects that stay; by default each is searched many times
    atexit.register(_skip_the_last_collection)
    try:
        app(prog_name="bot")
    except InputError as error:
        sys.exit(f"error: {error}")
    except OSError as error:
        sys.exit(f"error: {error.strerror or error}" + (f": {error.filename}" if error.filename else ""))


def _skip_the_last_collection() -> None:
    """Saves the time that freeing a history's objects one by one would add to the exit.

    After training it is not skipped, because torch's extensions would print what was left of theirs as leaks.
    """
    if "torch" not in sys.modules:
        gc.freeze()
