"""A note as Jira's wiki markup, which REST v2 takes on both Cloud and Data Center."""

import re

from connectors.note import Citation, FileName, Note, Quote, Span, one_line

ACTIVE = re.compile(
    r"[\[\]{}!|]"  # mentions, links, macros, images, tables
    r"|(?<![^\W_])[*_+^~-]|[*_+^~-](?![^\W_])|\?(?=\?)"  # text effects, which start and end at a word's edge
    r"|\((?=(?:[ynixz/!?+*-]|on|off|\*[rgby]|flag|flagoff)\))|[:;](?=[()PpD]|//)"  # emoticons, bare URLs
)


def render(note: Note) -> str:
    return note.render(_span)


def _escape(text: str) -> str:
    return ACTIVE.sub(r"\\\g<0>", text.replace("\\", "/"))


def _span(span: Span) -> str:
    match span:
        case Quote(text):
            return _escape(one_line(text))
        case Citation(key=key):
            return _escape(one_line(key))
        case FileName(path, url):
            name = _escape(one_line(path, 400))
            return f"[{name}|{url}]" if url else "{{" + name + "}}"
    return span
