"""Checks which technical items, such as steps or error text, a report holds and which it lacks."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from connectors.issue import Issue
from models.text.markup import flatten
from models.text.tokens import terms_of, words
from models.text.traces import find_traces


@dataclass(frozen=True)
class Item:
    """An item is something that a good report may hold, with the ways to detect it.

    `request` is how the warning asks for it. The warning never asks for an item without one.
    """

    in_text: Callable[[str], object]
    attachment: str  # matches the name or type of an attachment that supplies it
    request: str = ""


def _pattern(pattern: str) -> Callable[[str], object]:
    return re.compile(pattern, re.IGNORECASE | re.MULTILINE).search


_error_text = _pattern(
    r"\w(?:exception|error)\b|\b(?:error|exception|message|warning)\b[^\n]{0,20}?(?::\s|[\"'`]\w)|\berror [a-z]{0,4}\d"
)

ITEMS = {
    "stack_trace": Item(find_traces, r"\.(?:log|crash|dmp)$|trace|stack"),
    "error_text": Item(
        lambda text: _error_text(text) or find_traces(text),
        r"\.(?:log|txt|crash|dmp|out)$|trace|stack|log",
        "the stack trace or exact error text, if there is one",
    ),
    "steps": Item(
        _pattern(
            r"\bsteps?\b|\b(?:to|how|can) repro|\brepro\w{0,10} ?:"
            r"|(?:^|\s)1[.)]\s(?s:.{1,600}?)\s2[.)]|^[ \t]{0,8}[-*] .{1,300}\n[ \t]{0,8}[-*] "
        ),
        r"^video/|repro|\.(?:zip|gif)$",
        "steps to reproduce",
    ),
    "names": Item(
        lambda text: (
            any(len(terms_of(word)) > 2 for word in words(text[:20_000]))
            or re.search(r"[\"'`]\w[^\n\"'`]{2,80}[\"'`]", text)
        ),
        r"\.(?:patch|diff)$",
        "the exact name of the command, setting or class involved",
    ),
    "code": Item(
        _pattern(
            r"[;{}][ \t]{0,8}$|\w\([^()\n]{0,200}\) ?[;{]|^[ \t]{0,20}(?:def|import|class|fn|func) \w|</\w{1,40}>"
        ),
        r"\.(?:zip|gz|tar|7z|java|cs|py|js|ts|go|rs|c|cpp|xml)$",
        "a small example that shows the problem",
    ),
    "test_case": Item(_pattern(r"\btest ?cases?\b|@test\b|\bassert\w{0,20} ?\(|\bunit test"), r"test"),
    "screenshot": Item(_pattern(r"\bscreen ?(?:shot|cast)|\.(?:png|jpe?g|gif)\b"), r"^image/|^video/"),
    "patch": Item(_pattern(r"^diff --git|^@@ -\d|\bpatch\b"), r"\.(?:patch|diff)$"),
}


def items_held(issue: Issue) -> dict[str, bool]:
    """Tells for each item whether it is in the report, in an attachment, or in a follow-up by the reporter."""
    texts = [issue.description, *(comment.text for comment in issue.comments if comment.author == issue.reporter)]
    text = "\n\n".join([issue.summary, *(flatten(text, issue.markup) for text in texts[:10])])
    attached = [part for entry in issue.attachments for part in (entry.name, entry.content_type)]
    return {
        name: bool(item.in_text(text) or any(re.search(item.attachment, part, re.IGNORECASE) for part in attached))
        for name, item in ITEMS.items()
    }


def still_lacking(names: Sequence[str], issue: Issue) -> list[str]:
    held = items_held(issue)
    return [name for name in names if not held[name]]
