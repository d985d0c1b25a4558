"""Describes the failure that a report quotes, in terms that stay the same from one occurrence to the next."""

import re
from collections.abc import Collection, Sequence
from itertools import product

from models.text.traces import Trace

FIRST_TRACES, INNERMOST_FRAMES, AGREEING = 3, 6, 5
MOST_MESSAGES, FEWEST_WORDS, MOST_WORDS = 8, 4, 14
LONGEST = 20_000  # characters in which messages are looked for
# The text that follows an exception's name or a word such as "error:", and a quoted sentence.
MESSAGE = re.compile(
    r"(?:\w(?:Exception|Error)\b ?:"
    r"|\b(?i:error|fatal|panic|warning|failed|says|prints|message|reads)(?: \w{0,4}\d{2,5})? ?:"
    r"|\b(?:ERROR|FATAL|SEVERE)\b(?:[^\n]{0,150}? [-|] )?)[ \t]{0,8}\n?(?P<after>[^\n]{10,300})"
    r"|(?<![\w=])[\"“](?P<quoted>[A-Z][^\n\"”]{15,300})[\"”]"
)
# What differs between two occurrences of one message: numbers, ids, paths, addresses and quoted values.
VARIABLE = re.compile(r"(?<!\S)\S{0,200}?(?:\d|[/\\@])\S*|(?<!\w)'[^'\n]{1,100}'")
GENERATED = re.compile(r"\d+")


def messages(text: str) -> list[str]:
    """Returns the error messages that the text quotes, as they were written."""
    found = ((match["after"] or match["quoted"]).strip() for match in MESSAGE.finditer(text[:LONGEST]))
    return list(dict.fromkeys(message for message in found if wording(message)))[:MOST_MESSAGES]


def wording(message: str) -> str:
    """Returns a message's fixed words in lower case, or nothing if they are too few to identify it."""
    fixed = re.findall(r"[^\W\d_]+", VARIABLE.sub(" ", message).lower())
    return " ".join(fixed[:MOST_WORDS]) if len(fixed) >= FEWEST_WORDS else ""


def crash_sites(traces: Sequence[Trace]) -> list[str]:
    """Names where each of the first traces failed: by its exception, if it has one, and its innermost functions."""
    return [
        " ".join([*trace.exceptions[:1], *functions[:2]])
        for trace in traces[:FIRST_TRACES]
        if len(functions := _functions(trace)) > 1 or (functions and trace.exceptions)
    ]


def traces_agree(some: Sequence[Trace], others: Sequence[Trace], sites: Collection[str]) -> bool:
    """Tells whether two traces fail at one of these sites, with the same innermost functions as far as both go."""
    return any(
        all(own == other for own, other in zip(_functions(first)[:AGREEING], _functions(second), strict=False))
        for first, second in product(some[:FIRST_TRACES], others[:FIRST_TRACES])
        if (site := crash_sites([first])) and site == crash_sites([second]) and site[0] in sites
    )


def failure_terms(text: str, traces: Sequence[Trace]) -> dict[str, int]:
    """Gives the terms by which reports of one failure find each other: its messages, sites and functions."""
    functions = (function for trace in traces[:FIRST_TRACES] for function in _functions(trace))
    return dict.fromkeys(functions, 1) | dict.fromkeys([*map(wording, messages(text)), *crash_sites(traces)], 3)


def _functions(trace: Trace) -> list[str]:
    """Lists the innermost functions, without the numbers that compilers give to closures."""
    return [GENERATED.sub("", frame.function or frame.file) for frame in trace.frames[:INNERMOST_FRAMES]]
