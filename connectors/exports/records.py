"""Defines what the readers of all export formats share: their options, and what they give back."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from datetime import tzinfo
from enum import StrEnum

from connectors.errors import InputError
from connectors.exports.dates import DateOrder
from connectors.tracker import Json


class Cause(StrEnum):
    """The reason why a part of an export gave no issue."""

    # The tracker wrote a stub in place of the issue, so nothing is lost.
    NOT_FOUND = "not_found"
    NOT_PERMITTED = "not_permitted"
    # One record cannot be understood, and those around it are whole.
    BAD_RECORD = "bad_record"
    # The file is at fault, and any number of issues may be missing.
    CUT_OFF = "cut_off"
    DAMAGED = "damaged"
    REFUSED_FILE = "refused_file"

    @property
    def is_stub(self) -> bool:
        return self in (Cause.NOT_FOUND, Cause.NOT_PERMITTED)

    @property
    def is_fault_of_file(self) -> bool:
        return self in (Cause.CUT_OFF, Cause.DAMAGED, Cause.REFUSED_FILE)


class Skipped(InputError):
    """Says that a record, or a stretch of a file, gives no issue."""

    def __init__(self, cause: Cause, reason: str) -> None:
        super().__init__(reason)
        self.cause = cause


# A function that builds a record, so that a bad one fails alone, or the reason why there is none.
Record = Callable[[], Json] | Skipped
Records = Iterator[tuple[str, Record]]  # each with its place in the file

FETCH_AGAIN = "download or export it again"


@dataclass(frozen=True)
class Options:
    """What the user tells about an export that the file itself does not say."""

    severity_field: str
    zone: tzinfo
    date_order: DateOrder | None
