"""Writes the pieces of the bot's comment as Bugzilla's plain text."""

import re

from connectors.note import Citation, FileName, Quote, Span, one_line

# Bugzilla turns these into links; an invisible word joiner after them keeps quoted text plain.
LINK_START = re.compile(r"(?i)\b(?:bugs?|comment|attachment)(?=\s*#?\s*\d)|:(?=//)|@")


def render_span(span: Span) -> str:
    match span:
        case Quote(text):
            return LINK_START.sub("\\g<0>\u2060", one_line(text))
        case Citation(key=key):
            return f"bug {one_line(key)}"
        case FileName(path, url):
            return one_line(path, 400) + (f" <{url}>" if url else "")
    return span
