"""JSON: one issue, an array or a search reply, or one of those on each line."""

import json
from functools import partial
from typing import IO, Any

from connectors.errors import InputError
from connectors.exports.records import Options, Records, whole
from connectors.tracker import Json


def json_records(file: IO[str], _options: Options) -> Records:
    opening = [line.strip() for line in (file.readline() for _ in range(3))]
    file.seek(0)
    if not any(line.startswith("{") and line.endswith("}") for line in opening) or opening[0] in ("[", "{"):
        yield from _issues("", whole(file))
        return
    for number, line in enumerate(file, 1):
        if line.strip():
            yield from _issues(f"line {number}", line)


def _issues(place: str, text: str) -> Records:
    try:
        value = json.loads(text)
    except json.JSONDecodeError as error:
        yield place or f"line {error.lineno}", partial(_fail, f"it is not a JSON object ({error.msg})")
        return
    except (ValueError, RecursionError):
        yield place, partial(_fail, "it is nested too deeply, or holds an endless number")
        return
    if isinstance(value, dict):
        value = value.get("issues", value.get("bugs", value))
    if isinstance(value, list):
        yield from ((f"{place} issue {number}".strip(), partial(_object, item)) for number, item in enumerate(value, 1))
    else:
        yield place or "issue 1", partial(_object, value)


def _object(value: Any) -> Json:
    return value if isinstance(value, dict) else _fail("it is not a JSON object")


def _fail(reason: str) -> Json:
    raise InputError(reason)
