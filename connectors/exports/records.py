"""What the readers of the formats share."""

import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from datetime import datetime, timedelta, tzinfo
from typing import IO

from dateutil import parser

from connectors.errors import InputError
from connectors.tracker import Json

# Each record's place in the file, and a function that builds it, so that one bad record fails alone.
Records = Iterator[tuple[str, Callable[[], Json]]]

LARGEST = 500_000_000  # characters of a format that must be read whole
NUMERIC_DATE = re.compile(r"\s*(\d\d?)([/.-])(\d\d?)\2\d\d")
ZONES = {"PST": -8, "PDT": -7, "MST": -7, "MDT": -6, "EST": -5, "EDT": -4, "CET": 1, "CEST": 2}


@dataclass(frozen=True)
class Options:
    severity_field: str
    zone: tzinfo


def whole(file: IO[str]) -> str:
    if len(text := file.read(LARGEST + 1)) > LARGEST:
        raise InputError(f"it is over {LARGEST // 10**6} MB: split it, or export JSON lines, which have no limit")
    return text


def day_comes_first(dates: Iterable[str]) -> bool:
    """Whether 01/02/2024 is in February, as the file's other dates show."""
    numeric = [found for found in map(NUMERIC_DATE.match, dates) if found]
    day_first = any(int(found[1]) > 12 or found[2] == "." for found in numeric)
    month_first = any(int(found[3]) > 12 for found in numeric)
    unclear = next((found.string for found in numeric if int(found[1]) != int(found[3])), None)
    if unclear and day_first == month_first:
        raise InputError(
            f"its dates, such as {unclear.strip()!r}, could be day or month first: save them as 2024-02-01"
        )
    return day_first


def iso_time(text: str, zone: tzinfo, day_first: bool = False) -> str:
    try:
        if re.fullmatch(r"[2-6]\d{4}(?:[.,]\d+)?", text):  # a spreadsheet's count of days
            parsed = datetime(1899, 12, 30, tzinfo=zone) + timedelta(days=float(text.replace(",", ".")))
        else:
            # Two defaults that differ show whether the text left any part of the date to them.
            options = {
                "dayfirst": day_first and bool(NUMERIC_DATE.match(text)),
                "tzinfos": {k: v * 3600 for k, v in ZONES.items()},
            }
            parsed, again = (parser.parse(text, default=datetime(n, n, n, tzinfo=zone), **options) for n in (4, 8))
            if parsed != again:
                raise ValueError(text)
    except (ValueError, OverflowError):
        raise InputError(
            f"{text[:40]!r} is not a whole date that can be read: save dates as 2024-02-01 13:45"
        ) from None
    return parsed.isoformat()
