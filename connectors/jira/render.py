"""Writes the pieces of the bot's comment in Jira's wiki markup, which both Cloud and Data Center take."""

import re
from urllib.parse import quote

from connectors.note import Citation, FileName, Quote, Span, one_line

MARKUP = re.compile(
    r"[\[\]{}!|]"  # mentions, links, macros, images, tables
    r"|(?<![^\W_])[*_+^~-]|[*_+^~-](?![^\W_])|\?(?=\?)"  # text effects, which start and end at a word's edge
    r"|\((?=(?:[ynixz/!?+*-]|on|off|\*[rgby]|flag|flagoff)\))"  # emoticons in brackets
)
# A backslash before these would show, so an invisible word joiner after them breaks the emoticon or bare URL.
EMOTICON_OR_URL = re.compile(r"[:;](?=-?[()PpD]|//)")
ENDS_A_LINK = re.compile(r"[\[\]|]")


def _escape(text: str) -> str:
    return MARKUP.sub(r"\\\g<0>", EMOTICON_OR_URL.sub("\\g<0>\u2060", text.replace("\\", "/")))


def render_span(span: Span) -> str:
    match span:
        case Quote(text):
            return _escape(one_line(text))
        case Citation(key=key):
            return _escape(one_line(key))
        case FileName(path, url):
            return _file(_escape(one_line(path, 400)), ENDS_A_LINK.sub(lambda found: quote(found[0]), url))
    return span


def _file(name: str, url: str) -> str:
    """Writes a file's name as a link, or in monospace if it has none.

    A bracket or a bar ends a link even when it is escaped, so a name with one stands beside its link.
    """
    if url and not ENDS_A_LINK.search(name):
        return f"[{name}|{url}]"
    return "{{" + name + "}}" + (f" [open|{url}]" if url else "")
