"""Finds a file's functions, and which of them an edit changed."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple
from zlib import crc32

from tree_sitter import Node

from models.localization.grammars import grammar_of

LONGEST_NAME = 80


class Function(NamedTuple):
    """A function's lines count from 1, and include the last."""

    name: str
    first_line: int
    last_line: int
    identity: int  # a hash of its name and parameters, by which it is known in other versions of the file
    content: int  # a hash of its text, whatever the spacing

    @property
    def lines(self) -> int:
        return self.last_line - self.first_line + 1


def outline(path: str, text: str) -> list[Function]:
    """Lists the functions in the order of the text. One that lies within another counts as part of it."""
    if not (grammar := grammar_of(path)):
        return []
    source, functions = text.encode(), []
    for node, name in _outermost(grammar.cursor(grammar.functions).matches(grammar.parse(source))):
        heading = source[name.start_byte : node.end_byte].partition(b"\n")[0].partition(b")")[0]
        functions.append(
            Function(
                " ".join(source[name.start_byte : name.end_byte].decode(errors="replace").split())[:LONGEST_NAME],
                node.start_point[0] + 1,
                node.end_point[0] + 1,
                _hash(heading),
                _hash(source[node.start_byte : node.end_byte]),
            )
        )
    return functions


def changed(before: Sequence[Function], after: Sequence[Function]) -> list[Function]:
    """Gives the functions of a file's old version that its new one has changed or lost."""
    kept = {function.content for function in after}
    return [function for function in before if function.content not in kept]


def _outermost(matches: list[tuple[int, dict[str, list[Node]]]]) -> Iterator[tuple[Node, Node]]:
    end = 0
    for node, name in sorted(((m["function"][0], m["name"][0]) for _, m in matches), key=lambda m: m[0].start_byte):
        if node.start_byte >= end:
            end = node.end_byte
            yield node, name


def _hash(source: bytes) -> int:
    return crc32(source.translate(None, b" \t\r\n"))
