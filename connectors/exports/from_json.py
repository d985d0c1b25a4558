"""Reads JSON exports: issues, arrays of them and search replies, one after another, on one line each or on many."""

import json
import re
from collections.abc import Generator, Iterator
from dataclasses import dataclass
from typing import Any

from connectors.decoding import NOT_TEXT
from connectors.exports.contents import LARGEST, Contents, stray_byte, too_large
from connectors.exports.records import FETCH_AGAIN, Cause, Options, Record, Records, Skipped
from connectors.tracker import Json

DECODER = json.JSONDecoder()
BETWEEN_VALUES = re.compile(r"[\s,\ufeff\x1e]*")  # joined files keep their byte-order marks; `jq --seq` writes \x1e
LIST_OPENING = re.compile(r'\[(?=\s*(?:\{|\Z))|\{[^{}]*?"(?:issues|bugs)"\s*:\s*\[')
LINE_THAT_OPENS_A_VALUE = re.compile(r"\n(?=[{\[])")
CLOSING_BRACKET = re.compile(r"[}\]]")
BUGZILLA_STUBS = {"100": Cause.NOT_FOUND, "101": Cause.NOT_FOUND, "102": Cause.NOT_PERMITTED}
JIRA_STUBS = {"does not exist": Cause.NOT_FOUND, "permission to see": Cause.NOT_PERMITTED}


@dataclass
class _Piece:
    """A run of whole lines of the file, which no JSON value runs into or out of."""

    text: str
    first_line: int
    is_last: bool = False
    _counted: tuple[int, int] = (0, 0)  # a position, and the line breaks before it

    def place(self, position: int) -> str:
        """Names the line of a position. Counting goes on from the last call, as a piece may be a whole file."""
        start, breaks = self._counted if position >= self._counted[0] else (0, 0)
        self._counted = position, breaks + self.text.count("\n", start, position)
        return f"line {self.first_line + self._counted[1]}"

    def next_value(self, position: int) -> int:
        gap = BETWEEN_VALUES.match(self.text, position)
        return gap.end() if gap else position

    def is_cut_off(self, error: json.JSONDecodeError) -> bool:
        """Tells whether the value is unreadable only because the file ends in the middle of it."""
        never_closes = error.msg.startswith("Unterminated") or not CLOSING_BRACKET.search(self.text, error.pos)
        return self.is_last and never_closes


def json_records(contents: Contents, _options: Options) -> Records:
    """Reads the records of a JSON export, holding one top-level value at a time."""
    for piece in _pieces(contents):
        if (stray := stray_byte(piece.text)) is not None:
            yield piece.place(stray), Skipped(Cause.DAMAGED, f"it {NOT_TEXT}")
            continue
        position = piece.next_value(0)
        while position < len(piece.text):
            try:
                value, end = DECODER.raw_decode(piece.text, position)
                yield from _issues(piece.place(position), value)
            except json.JSONDecodeError as error:
                end = yield from _salvage(piece, position, error)
            except ValueError, RecursionError:
                cause = Cause.DAMAGED if LIST_OPENING.match(piece.text, position) else Cause.BAD_RECORD
                yield piece.place(position), Skipped(cause, "it is nested too deeply, or holds an endless number")
                end = _next_line_with_a_value(piece.text, position)
            position = piece.next_value(end)


def _pieces(contents: Contents) -> Iterator[_Piece]:
    """Splits the file before each line that must begin a new value.

    Inside a value, an opening bracket always follows one of `[,:`, and no string holds a line break.
    """
    lines, length, first_line, expects_more = list[str](), 0, 1, False
    for number, line in enumerate(contents.lines(), 1):
        if line.startswith(("{", "[")) and lines and not expects_more:
            yield _Piece("".join(lines), first_line)
            lines, length, first_line = [], 0, number
        lines.append(line)
        if (length := length + len(line)) > LARGEST:
            raise too_large(f"reading stopped at line {first_line}, where a JSON value is")
        if not line.isspace():
            expects_more = line.rstrip().endswith(("[", ",", ":"))
    yield _Piece("".join(lines), first_line, is_last=True)


def _salvage(piece: _Piece, start: int, error: json.JSONDecodeError) -> Generator[tuple[str, Record], None, int]:
    """Gives what is whole in a value that does not parse, then its fault. Returns where to read on."""
    text = piece.text
    if opening := LIST_OPENING.match(text, start):
        return (yield from _salvage_list(piece, opening.end(), error))
    is_object, following = text.startswith("{", start), _next_line_with_a_value(text, start)
    if is_object and following == len(text) and piece.is_cut_off(error):
        yield piece.place(start), Skipped(Cause.CUT_OFF, f"the file ends in the middle of this record: {FETCH_AGAIN}")
        return len(text)
    yield piece.place(start), Skipped(Cause.BAD_RECORD, f"it is not a JSON object ({error.msg})")
    return following if is_object else text.find("\n", start) + 1 or len(text)


def _salvage_list(
    piece: _Piece, position: int, error: json.JSONDecodeError
) -> Generator[tuple[str, Record], None, int]:
    """Gives the whole issues of an array or a search reply that does not parse, and a fault for each break in it."""
    text, number = piece.text, 0
    while not text.startswith("]", position := piece.next_value(position)):
        number += 1
        place = f"{piece.place(position)} issue {number}"
        try:
            value, position = DECODER.raw_decode(text, position)
            yield place, _record(value)
        except (ValueError, RecursionError) as failure:
            error = failure if isinstance(failure, json.JSONDecodeError) else error
            if sibling := _next_sibling(text, position):
                yield place, Skipped(Cause.DAMAGED, f"its JSON is broken on {piece.place(error.pos)} ({error.msg})")
                position = sibling
                continue
            if piece.is_cut_off(error):
                yield place, Skipped(Cause.CUT_OFF, f"the file ends before its list of issues does: {FETCH_AGAIN}")
            else:
                broken = f"its JSON is broken on {piece.place(error.pos)} ({error.msg})"
                yield place, Skipped(Cause.DAMAGED, f"{broken}, so the rest of its list was not read")
            return _next_line_with_a_value(text, position)
    if error.pos > position:  # the list is whole, and the reply around it is not
        yield piece.place(position), Skipped(Cause.DAMAGED, f"the JSON after this list is broken ({error.msg})")
    return _next_line_with_a_value(text, position)


def _next_sibling(text: str, position: int) -> int | None:
    """Finds the next item of a list that is written over many lines, by its having the same indentation."""
    indentation = text[text.rfind("\n", 0, position) + 1 : position]
    found = -1 if indentation.strip() else text.find(f"\n{indentation}{{", position)
    return found + 1 if found >= 0 else None


def _next_line_with_a_value(text: str, position: int) -> int:
    found = LINE_THAT_OPENS_A_VALUE.search(text, position)
    return found.end() if found else len(text)


def _issues(place: str, value: Any) -> Records:
    """Gives the records in one value: an issue, an array or a search reply. An array may hold replies, as pages."""
    if not _is_list(value):
        yield place, _record(value)
        return
    items = value if isinstance(value, list) else value.get("issues", value.get("bugs"))
    for number, item in enumerate(items, 1):
        if isinstance(item, dict) and _is_list(item):
            yield from _issues(f"{place} page {number}", item)
        else:
            yield f"{place} issue {number}", _record(item)
    if isinstance(value, dict) and isinstance(value.get("faults"), list):  # bugs that a Bugzilla reply left out
        yield from ((place, _tracker_error(fault)) for fault in value["faults"] if isinstance(fault, dict))


def _is_list(value: Any) -> bool:
    return isinstance(value.get("issues", value.get("bugs")) if isinstance(value, dict) else value, list)


def _record(value: Any) -> Record:
    if not isinstance(value, dict):
        return Skipped(Cause.BAD_RECORD, "it is not a JSON object")
    if "id" not in value and (value.get("error") or value.get("errorMessages")):
        return _tracker_error(value)
    return lambda: value


def _tracker_error(reply: Json) -> Skipped:
    """Classifies an error that the export holds in place of an issue.

    Unless it says that the issue is missing or not permitted, a real issue was lost, as to a rate limit.
    """
    message = str(reply.get("errorMessages") or reply.get("message") or reply.get("faultString") or "")
    by_code = BUGZILLA_STUBS.get(str(reply.get("code", reply.get("faultCode"))))
    by_words = next((cause for words, cause in JIRA_STUBS.items() if words in message.lower()), Cause.BAD_RECORD)
    return Skipped(by_code or by_words, f"the tracker gave only the error {message[:200]!a}")
