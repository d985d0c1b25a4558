"""Picks the stack traces and error lines out of an attached log, which is all that the bot keeps of one."""

import re

from models.text.failures import VARIABLE
from models.text.markup import UNPRINTABLE
from models.text.traces import Trace, find_traces, replace_traces

MOST_TRACES, LONGEST_TRACE = 3, 2000
MOST_LINES, LONGEST_LINE = 8, 300
# It parts the passages, as two traces with only blank lines between them would be read as one.
GAP = "\n\n[…]\n\n"
ERROR_LINE = re.compile(
    r"\b(?:ERROR|FATAL|SEVERE|CRITICAL|SIG(?:SEGV|ABRT|BUS|ILL|FPE))\b|\w(?:Exception|Error) ?:"
    r"|\b(?i:(?:error|fatal|panic|failed)(?: \w{0,4}\d{2,5})? ?:|segmentation fault|assertion\b.{0,200}\bfail)"
)


def excerpt(log: str) -> str:
    """Gives a log's most telling traces, then its last error lines. It is empty if the log shows no failure."""
    text = UNPRINTABLE.sub(" ", "\n".join(log.splitlines()))
    traces = find_traces(text)
    passages = [_shortened(text[trace.start : trace.end]) for trace in _most_telling(traces)]
    passages.append("\n".join(_error_lines(replace_traces(text, traces, lambda trace: "\n"))))
    return GAP.join(filter(None, passages))


def _most_telling(traces: list[Trace]) -> list[Trace]:
    """Chooses among the distinct traces the first, which may be the cause, and the last, where the program ended.

    Those without an exception count only if there are no others, as they are mostly threads that did nothing wrong.
    """
    raised = [trace for trace in traces if trace.exceptions]
    distinct = list({(trace.exceptions, trace.frames): trace for trace in raised or traces}.values())
    return distinct[:1] + distinct[1:][1 - MOST_TRACES :] if raised else distinct[:MOST_TRACES]


def _shortened(trace: str) -> str:
    """Cuts the middle out of a long trace. The place of the fault is at its top, or for some languages at its end."""
    if len(trace) <= LONGEST_TRACE:
        return trace
    top, end = trace[: LONGEST_TRACE // 2], trace[-LONGEST_TRACE // 2 :]
    return f"{top.rsplit('\n', 1)[0]}\n...\n{end.split('\n', 1)[-1]}"


def _error_lines(text: str) -> list[str]:
    """Gives the last lines that report an error. Those that differ only in times, numbers or paths count as one."""
    lines = (line.strip()[:LONGEST_LINE] for line in reversed(text.splitlines()))
    distinct: dict[str, str] = {}
    for line in filter(ERROR_LINE.search, lines):
        distinct.setdefault(VARIABLE.sub("", line), line)
        if len(distinct) == MOST_LINES:
            break
    return list(reversed(distinct.values()))
