"""Finds the stack traces in a report, and replaces each with its exception's name."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import islice
from typing import NamedTuple

from models.text.frames import FORMATS, Frame

NAME = r"(?<![\w.$])(?:[\w$]{1,60}\.){0,12}(?P<name>(?:[A-Z][\w$]{0,80}?)?(?:Exception|Error|Throwable|Interrupt))\b"
# Each of these ends where the first frame starts.
HEADERS = [
    re.compile(pattern + r"[\s>]*\Z")
    for pattern in (
        rf"(?:Exception in thread \"[^\"\n]{{0,100}}\" |Unhandled [Ee]xception[:.]\s+|Uncaught )?{NAME}"
        r"(?: ?:.{0,400}(?:\n.{1,200}){0,2}?)?",
        r"(?P<name>panic|fatal error): .{0,300}(?:\n.{0,200}){0,4}?\n[> ]*goroutine \d+ \[.{0,60}\]:",
        r"(?:=+\d+=+ ?)?(?:ERROR|WARNING): \w+Sanitizer: (?P<name>[\w-]+).{0,300}(?:\n.{0,200}){0,4}?",
        r"(?:Program|Thread .{1,60}) (?:received|terminated with) signal (?P<name>SIG[A-Z]+)"
        r".{0,100}(?:\n.{0,200}){0,5}?",
        r"(?P<name>)Traceback \(most recent call last\):",
        r"thread '.{0,100}' (?:\(\d+\) )?(?P<name>)",
    )
]
PYTHON_RAISE = re.compile(rf"[\s>]{{1,16}}{NAME}(?::.{{0,300}})?")
CAUSE = re.compile(rf"(?:Caused by:|--->|Suppressed:)\s*{NAME}")
# What may stand between two frames of one trace.
GLUE = re.compile(
    r"(?:[\s>|]|\bat\b|\.{3} ?\d+ (?:more|common frames omitted)|\.{3}|---[^\n]{1,100}?---|stack backtrace:"
    r"|goroutine \d+ \[.{0,60}\]:|(?:Caused by:|Suppressed:).{1,500}(?:\n.{1,300})?"
    r"|During handling of the above.{1,60}|The above exception was.{1,60}"
    r"|Traceback \(most recent call last\):|\[Previous line repeated.{1,30}"
    r"|(?:freed|previously allocated) by thread.{1,40}|0x[0-9a-f]+ is located .{1,200})*+"
)
ELIDED = re.compile(r"[\s>]{1,16}\.{3} ?\d+ (?:more|common frames omitted)")
HEADER_REACH = 900
MOST_TRACES = 300


@dataclass(frozen=True)
class Trace:
    """A trace is one stack trace and its place in the text.

    `frames` are innermost first, and `exceptions` are the names along the chain of causes.
    """

    start: int
    end: int
    exceptions: tuple[str, ...]
    frames: tuple[Frame, ...]


class _Found(NamedTuple):
    start: int
    end: int
    frame: Frame
    format: str
    raised: str


def find_traces(text: str) -> list[Trace]:
    """Returns the text's stack traces in order, up to `MOST_TRACES`. They never overlap."""
    traces: list[Trace] = []
    for run in islice(_runs(text), MOST_TRACES):
        floor = max(traces[-1].end if traces else 0, run[0].start - HEADER_REACH)
        header = next(filter(None, (pattern.search(text, floor, run[0].start) for pattern in HEADERS)), None)
        located = run[0].frame.file and text.startswith(("at", "File", "#", "panicked"), run[0].start)
        if len(run) > 1 or header or located:  # otherwise it is prose that names a method
            traces.append(_trace(text, run, header))
    return traces


def _trace(text: str, run: list[_Found], header: re.Match[str] | None) -> Trace:
    """Makes a trace of a run of frames, with the header before it and any "... 12 more" after it."""
    start = header.start() if header else run[0].start
    elided = ELIDED.match(text, run[-1].end)
    end = elided.end() if elided else run[-1].end
    names = [header["name"] if header else "", *(found.raised for found in run)]
    names += [cause["name"] for cause in CAUSE.finditer(text, start, end)]
    frames = [found.frame for found in run]
    ordered = frames[::-1] if FORMATS[run[0].format].innermost_last else frames
    return Trace(start, end, tuple(dict.fromkeys(filter(None, names))), tuple(ordered))


def exception_names(trace: Trace) -> str:
    return " ".join(trace.exceptions)


def replace_traces(text: str, traces: list[Trace], replacement: Callable[[Trace], str] = exception_names) -> str:
    pieces, position = [], 0
    for trace in traces:
        pieces += [text[position : trace.start], replacement(trace)]
        position = trace.end
    return "".join([*pieces, text[position:]])


def _runs(text: str) -> Iterator[list[_Found]]:
    """Groups the text's frames into runs that have nothing but `GLUE` between them."""
    run: list[_Found] = []
    for found in sorted(_frames(text), key=lambda found: found.start):
        if run and found.start < run[-1].end:
            continue
        if run and (found.start - run[-1].end > HEADER_REACH or not GLUE.fullmatch(text, run[-1].end, found.start)):
            yield run
            run = []
        run.append(found)
    if run:
        yield run


def _frames(text: str) -> Iterator[_Found]:
    for name, format in FORMATS.items():
        for match in format.pattern.finditer(text) if format.hint in text else ():
            if frame := format.tidy(match["function"] or "", match["file"] or ""):
                if format.innermost_last and (raised := PYTHON_RAISE.match(text, match.end())):
                    yield _Found(match.start(), raised.end(), frame, name, raised["name"])
                else:
                    yield _Found(match.start(), match.end(), frame, name, "panic" if name == "rust panic" else "")
