"""The service's log, as text or as one JSON object a line."""

import json
import logging
import sys
import traceback
from datetime import UTC, datetime
from typing import Any


class _Text(logging.Formatter):
    def formatException(self, ei: Any) -> str:
        """Gives an error's type and where it was raised. Its message is left out, since that can quote an issue."""
        kind, _error, frames = ei
        return "".join(["Traceback (most recent call last):\n", *traceback.format_tb(frames), kind.__name__])


class _Json(_Text):
    def format(self, record: logging.LogRecord) -> str:
        entry = {
            "time": datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds"),
            "level": record.levelname.lower(),
            "logger": record.name,
            "message": record.getMessage(),
        }
        return json.dumps(entry | ({"traceback": self.formatException(record.exc_info)} if record.exc_info else {}))


def log_to_terminal() -> None:
    """Sets the log up for a command, which shows only warnings and errors."""
    handler = logging.StreamHandler()
    handler.setFormatter(_Text("%(levelname)s: %(message)s"))
    logging.basicConfig(handlers=[handler])
    if not sys.stderr.isatty():  # a crash's output then ends in a log, as the service's retrains' does
        sys.excepthook = lambda *crash: logging.critical("the command failed", exc_info=crash)


def start_logging(style: str) -> None:
    handler = logging.StreamHandler()
    handler.setFormatter(_Json() if style == "json" else _Text("%(asctime)s %(levelname)s %(message)s"))
    logging.basicConfig(handlers=[handler], force=True)
    logging.captureWarnings(True)
    logging.getLogger("bot").setLevel(logging.INFO)
    for name in ("apscheduler", "waitress"):
        logging.getLogger(name).setLevel(logging.ERROR)
