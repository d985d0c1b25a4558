"""Sentences of a bug report, where a list item or a line of a log counts as one."""

import re

BOUNDARY = re.compile(
    r"(?<=[.!?])(?<!\b\d\.)(?<!e\.g\.)(?<!i\.e\.)(?<!\bvs\.)\s++(?![a-z])"  # the end of a sentence
    r"|\n\s*\n|\n(?![ \t]*[a-z])"  # a line break, unless the sentence runs on in lower case
)


def sentences(text: str) -> list[str]:
    return [" ".join(piece.split()) for piece in BOUNDARY.split(text) if piece.strip()]
