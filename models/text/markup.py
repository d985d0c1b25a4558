"""Converts Jira's wiki markup and Atlassian Document Format (ADF) to plain text."""

import json
import re
from typing import Any

from connectors.issue import Markup

LONGEST = 100_000  # characters of a report that the models read
UNPRINTABLE = re.compile(r"\x1b\[[0-9;]{0,20}[A-Za-z]|[\x00-\x08\x0b-\x1f\x7f\ud800-\udfff]")
VERBATIM = re.compile(r"(?is)\{(code|noformat)(?::[^}\n]{0,200})?\}(.*?)(?:\{\1\}|\Z)")
WIKI_RULES = [
    (re.compile(pattern), replacement)
    for pattern, replacement in (
        (r"(?i)\{(?:quote|panel|color|anchor|info|note|warning|tip|expand)(?::[^}\n]{0,200})?\}", ""),
        (r"\[~[^\]\n]{1,100}\]", ""),
        (r"![^!\s][^!\n|]{0,200}\.\w{3,4}(?:\|[^!\n]{0,200})?!", ""),
        (r"\[([^\[\]|\n]{1,300})\|([^\[\]|\n]{1,500})(?:\|[\w-]{1,20})?\]", r"\1 \2"),
        (r"\[(?:\^|(?=https?://))([^\[\]\n]{1,500})\]", r"\1"),
        (r"(?m)^[ \t]{0,8}(?:h[1-6]\.|bq\.|[*#-]{1,6})[ \t]+", ""),
        (r"\{\{|\}\}|\{[*_]\}", ""),
        (r"(?<![\w*\\])([*_+])(?=\w)([^\n]{1,200}?)(?<=\S)\1(?![\w*])", r"\2"),
        (r"(?m)(?:^\|\|?|\|\||\|$)", " "),
        (r"(?<!\S)\\\\(?!\S)", "\n"),
        (r"\\([\[\]{}*_+!|-])", r"\1"),
    )
]
ADF_INLINE = frozenset({"text", "mention", "emoji", "inlineCard", "status", "date"})


def flatten(text: str, markup: Markup) -> str:
    """Returns the text without its markup, cut to the length that the models read."""
    if markup == "adf" and text.startswith("{"):  # an earlier version in the changelog is a string
        text = _flatten_adf(text)
    elif markup != "plain":
        text = _flatten_wiki(text[:LONGEST])
    return text[:LONGEST].replace("\r\n", "\n").replace("\xa0", " ").strip()


def _flatten_wiki(text: str) -> str:
    parts = VERBATIM.split(text)  # prose, macro name, verbatim text, prose, ...
    for position in range(0, len(parts), 3):
        for pattern, replacement in WIKI_RULES:
            parts[position] = pattern.sub(replacement, parts[position])
    return "\n".join(part for position, part in enumerate(parts) if position % 3 != 1)


def _flatten_adf(text: str) -> str:
    try:
        pending: list[Any] = [json.loads(text)]
    except ValueError, RecursionError:
        return _flatten_wiki(text[:LONGEST])
    pieces = []
    while pending:
        node = pending.pop()
        if isinstance(node, str):
            pieces.append(node)
        elif isinstance(node, dict):
            kind, attributes, content = str(node.get("type")), node.get("attrs"), node.get("content")
            pieces.append(str(node.get("text", "")))
            if kind.endswith("Card") and isinstance(attributes, dict):
                pieces.append(str(attributes.get("url", "")))
            if kind not in ADF_INLINE:
                pending.append("\n")
            pending += reversed(content) if isinstance(content, list) else ()
    return "".join(pieces)
