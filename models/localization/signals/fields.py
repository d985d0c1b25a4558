"""Parses a source file into BLUiR's fields: class names, method names, variable names and comments."""

from collections.abc import Sequence
from functools import cache
from pkgutil import resolve_name

from scipy.sparse import csr_array
from tree_sitter import Language, Parser, Query, QueryCursor

from models.arrays import Array
from models.localization.bags import joined, stack
from models.localization.search import Search
from models.text.tokens import count_terms

FIELDS = ("class", "method", "variable", "comment")

C_PATTERNS = """
    (struct_specifier name: (_) @class body: (_)) (type_definition declarator: (type_identifier) @class)
    (function_declarator declarator: (_) @method)
    (init_declarator declarator: (_) @variable) (declaration declarator: (identifier) @variable)
    (parameter_declaration declarator: (_) @variable) (field_declaration declarator: (field_identifier) @variable)
    (comment) @comment"""
SCRIPT_PATTERNS = """
    (class_declaration name: (_) @class) (function_declaration name: (_) @method) (method_definition name: (_) @method)
    (variable_declarator name: (identifier) @variable) (comment) @comment"""
TYPED_SCRIPT_PATTERNS = SCRIPT_PATTERNS + " (interface_declaration name: (_) @class)"
# Extensions, the grammar, and a query whose captures are named after the fields.
GRAMMARS = [
    (
        "java aj",
        "tree_sitter_java:language",
        """(class_declaration name: (_) @class) (interface_declaration name: (_) @class)
        (enum_declaration name: (_) @class) (method_declaration name: (_) @method)
        (variable_declarator name: (_) @variable) (formal_parameter name: (_) @variable)
        [(line_comment) (block_comment)] @comment""",
    ),
    (
        "cs",
        "tree_sitter_c_sharp:language",
        """(class_declaration name: (_) @class) (interface_declaration name: (_) @class)
        (struct_declaration name: (_) @class) (enum_declaration name: (_) @class)
        (method_declaration name: (_) @method) (property_declaration name: (_) @method)
        (variable_declarator name: (_) @variable) (parameter name: (_) @variable) (comment) @comment""",
    ),
    (
        "py",
        "tree_sitter_python:language",
        """(class_definition name: (_) @class) (function_definition name: (_) @method)
        (assignment left: (_) @variable) (parameters (identifier) @variable)
        (comment) @comment (expression_statement (string) @comment)""",
    ),
    ("js jsx mjs cjs jsm", "tree_sitter_javascript:language", SCRIPT_PATTERNS),
    ("ts", "tree_sitter_typescript:language_typescript", TYPED_SCRIPT_PATTERNS),
    ("tsx", "tree_sitter_typescript:language_tsx", TYPED_SCRIPT_PATTERNS),
    (
        "go",
        "tree_sitter_go:language",
        """(type_spec name: (_) @class) (function_declaration name: (_) @method) (method_declaration name: (_) @method)
        (var_spec name: (_) @variable) (short_var_declaration left: (_) @variable)
        (field_declaration name: (_) @variable) (parameter_declaration name: (_) @variable) (comment) @comment""",
    ),
    (
        "rs",
        "tree_sitter_rust:language",
        """(struct_item name: (_) @class) (enum_item name: (_) @class) (trait_item name: (_) @class)
        (function_item name: (_) @method) (let_declaration pattern: (_) @variable)
        (field_declaration name: (_) @variable) (parameter pattern: (_) @variable)
        [(line_comment) (block_comment)] @comment""",
    ),
    ("c h cc cpp cxx hh hpp hxx", "tree_sitter_cpp:language", C_PATTERNS + " (class_specifier name: (_) @class)"),
]
GRAMMAR_OF = {extension: (name, query) for extensions, name, query in GRAMMARS for extension in extensions.split()}


def parse_fields(path: str, text: str) -> list[dict[str, int]]:
    return [count_terms(" ".join(found)) for found in declarations(path, text).values()]


def declarations(path: str, text: str) -> dict[str, list[str]]:
    """Returns each field's items in the order of the text.

    In a language without a grammar, the whole text is one comment.
    """
    grammar = GRAMMAR_OF.get(path.rpartition(".")[2].lower())
    if not grammar:
        return {field: [text] if field == "comment" else [] for field in FIELDS}
    language, query = _compiled(*grammar)
    source = text.encode()
    tree = Parser(language).parse(source)  # a parser has state, so threads must not share one
    captures = QueryCursor(query).captures(tree.root_node)
    spans = {field: sorted(node.byte_range for node in captures.get(field, ())) for field in FIELDS}
    return {field: [source[start:end].decode(errors="replace") for start, end in spans[field]] for field in FIELDS}


def field_hits(search: Search, rows: Sequence[int]) -> dict[str, tuple[csr_array, Array]]:
    """Returns for each field the query terms' counts in those files, and the field's length in each."""
    bags = search.code.analysed("fields-1", parse_fields, rows)
    hits = stack(bags, len(search.code.index.vocabulary))[:, search.columns]
    lengths = joined([bag.lengths for bag in bags])
    return {field: (hits[n :: len(FIELDS)], lengths[n :: len(FIELDS)]) for n, field in enumerate(FIELDS)}


@cache
def _compiled(grammar: str, patterns: str) -> tuple[Language, Query]:
    language = Language(resolve_name(grammar)())
    return language, Query(language, patterns)
