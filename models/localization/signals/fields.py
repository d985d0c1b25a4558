"""Parses a source file into BLUiR's fields: class names, method names, variable names and comments."""

from collections.abc import Sequence

from scipy.sparse import csr_array

from models.arrays import Array
from models.localization.bags import joined, stack
from models.localization.grammars import grammar_of
from models.localization.search import Search
from models.text.tokens import count_terms

FIELDS = ("class", "method", "variable", "comment")


def parse_fields(path: str, text: str) -> list[dict[str, int]]:
    return [count_terms(" ".join(found)) for found in declarations(path, text).values()]


def declarations(path: str, text: str) -> dict[str, list[str]]:
    """Returns each field's items in the order of the text.

    In a language without a query for them, the whole text is one comment.
    """
    grammar = grammar_of(path)
    if not grammar or not grammar.fields:
        return {field: [text] if field == "comment" else [] for field in FIELDS}
    source = text.encode()
    captures = grammar.cursor(grammar.fields).captures(grammar.parse(source))
    spans = {field: sorted(node.byte_range for node in captures.get(field, ())) for field in FIELDS}
    return {field: [source[start:end].decode(errors="replace") for start, end in spans[field]] for field in FIELDS}


def field_hits(search: Search, rows: Sequence[int]) -> dict[str, tuple[csr_array, Array]]:
    """Returns for each field the query terms' counts in those files, and the field's length in each."""
    bags = search.code.analysed("fields-1", parse_fields, rows)
    hits = stack(bags, len(search.code.index.vocabulary))[:, search.columns]
    lengths = joined([bag.lengths for bag in bags])
    return {field: (hits[n :: len(FIELDS)], lengths[n :: len(FIELDS)]) for n, field in enumerate(FIELDS)}
