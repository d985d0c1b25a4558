"""Finds the text that a file shows to users: its string literals, or the entries of a resource file."""

import re

from connectors.git.sources import Role, role_of
from models.text.tokens import pairs

# A single quote opens a string only where no word touches it, as otherwise it is an apostrophe.
LITERAL = re.compile(r""""((?:[^"\\\n]|\\.){0,300})"|(?<=[(,=\[ ])'((?:[^'\\\n]|\\.){0,300})'(?!\w)""")
# `key = text` and `"key": "text"`, or an XML element such as `<string name="key">text`.
ENTRY = re.compile(
    r"""(?m)^[ \t]{0,20}"?([\w.-]{1,100})"?[ \t]{0,20}[=:] ?(.{1,300})"""
    r"""|\bname="([\w.-]{1,100})"[^<>]{0,100}>(?:\s{0,20}<value>)?([^<>]{1,300})"""
)


def string_pairs(path: str, text: str) -> dict[str, int]:
    """Gives the pairs of adjacent words in what a file shows. Prose and translations only repeat such text."""
    role = role_of(path)
    if role in (Role.DOCUMENT, Role.TRANSLATION):
        return {}
    return _pairs_in(_literals(text) + (list(entries(text).values()) if role == Role.RESOURCE else []))


def entries(text: str) -> dict[str, str]:
    """Maps the keys of a resource file to their texts. A text of one word is more likely a setting, and is left out."""
    found = ((key or name, value or content) for key, value, name, content in ENTRY.findall(text))
    return {key: shown for key, shown in found if " " in shown.strip()}


def _literals(text: str) -> list[str]:
    return [double or single for double, single in LITERAL.findall(text)]


def _pairs_in(strings: list[str]) -> dict[str, int]:
    return {pair: 1 for string in dict.fromkeys(strings) if " " in string for pair in pairs(string)}
