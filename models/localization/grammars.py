"""Lists the languages that are parsed, each with its tree-sitter grammar and the queries that are run on its trees."""

from dataclasses import dataclass
from functools import cache
from pkgutil import resolve_name

from tree_sitter import Language, Node, Parser, Query, QueryCursor

from connectors.git.sources import extension_of


@dataclass(frozen=True)
class Grammar:
    """`functions` captures each `@function` with its `@name`. The captures of `fields` are BLUiR's fields."""

    extensions: str
    language: str  # the function that loads it, which is imported when first needed
    functions: str
    fields: str = ""

    def parse(self, source: bytes) -> Node:
        return Parser(_language(self.language)).parse(source).root_node  # a parser has state, so none is shared

    def cursor(self, patterns: str) -> QueryCursor:
        return QueryCursor(_query(self.language, patterns))


def _named(*types: str) -> str:
    """Writes the query for functions whose nodes have these types and a `name` field."""
    return " ".join(f"({each} name: (_) @name) @function" for each in types)


def _with_bodies(*types: str) -> str:
    """Writes the same query where a node of such a type may only declare a function, as in an interface."""
    return " ".join(f"({each} name: (_) @name body: (_)) @function" for each in types)


C_FUNCTIONS = """(function_definition declarator: [
    (function_declarator declarator: (_) @name)
    (_ (function_declarator declarator: (_) @name))
    (_ (_ (function_declarator declarator: (_) @name)))]) @function"""
C_FIELDS = """
    (struct_specifier name: (_) @class body: (_)) (type_definition declarator: (type_identifier) @class)
    (function_declarator declarator: (_) @method)
    (init_declarator declarator: (_) @variable) (declaration declarator: (identifier) @variable)
    (parameter_declaration declarator: (_) @variable) (field_declaration declarator: (field_identifier) @variable)
    (comment) @comment (class_specifier name: (_) @class)"""
SCRIPT_FUNCTIONS = f"""{_named("function_declaration", "generator_function_declaration", "method_definition")}
    (variable_declarator name: (identifier) @name value: [(arrow_function) (function_expression)]) @function
    (pair key: (property_identifier) @name value: [(arrow_function) (function_expression)]) @function
    (assignment_expression left: (member_expression property: (_) @name)
        right: [(arrow_function) (function_expression)]) @function"""
SCRIPT_FIELDS = """
    (class_declaration name: (_) @class) (function_declaration name: (_) @method) (method_definition name: (_) @method)
    (variable_declarator name: (identifier) @variable) (comment) @comment"""
TYPED_SCRIPT_FIELDS = SCRIPT_FIELDS + " (interface_declaration name: (_) @class)"

GRAMMARS = [
    Grammar(
        "java aj",
        "tree_sitter_java:language",
        _with_bodies("method_declaration", "constructor_declaration"),
        """(class_declaration name: (_) @class) (interface_declaration name: (_) @class)
        (enum_declaration name: (_) @class) (method_declaration name: (_) @method)
        (variable_declarator name: (_) @variable) (formal_parameter name: (_) @variable)
        [(line_comment) (block_comment)] @comment""",
    ),
    Grammar(
        "cs",
        "tree_sitter_c_sharp:language",
        f"""{_with_bodies("method_declaration", "constructor_declaration", "destructor_declaration")}
        (property_declaration name: (_) @name accessors: (_ (accessor_declaration body: (_)))) @function""",
        """(class_declaration name: (_) @class) (interface_declaration name: (_) @class)
        (struct_declaration name: (_) @class) (enum_declaration name: (_) @class)
        (method_declaration name: (_) @method) (property_declaration name: (_) @method)
        (variable_declarator name: (_) @variable) (parameter name: (_) @variable) (comment) @comment""",
    ),
    Grammar(
        "py",
        "tree_sitter_python:language",
        _named("function_definition"),
        """(class_definition name: (_) @class) (function_definition name: (_) @method)
        (assignment left: (_) @variable) (parameters (identifier) @variable)
        (comment) @comment (expression_statement (string) @comment)""",
    ),
    Grammar("js jsx mjs cjs jsm", "tree_sitter_javascript:language", SCRIPT_FUNCTIONS, SCRIPT_FIELDS),
    Grammar("ts", "tree_sitter_typescript:language_typescript", SCRIPT_FUNCTIONS, TYPED_SCRIPT_FIELDS),
    Grammar("tsx", "tree_sitter_typescript:language_tsx", SCRIPT_FUNCTIONS, TYPED_SCRIPT_FIELDS),
    Grammar(
        "go",
        "tree_sitter_go:language",
        _named("function_declaration", "method_declaration"),
        """(type_spec name: (_) @class) (function_declaration name: (_) @method) (method_declaration name: (_) @method)
        (var_spec name: (_) @variable) (short_var_declaration left: (_) @variable)
        (field_declaration name: (_) @variable) (parameter_declaration name: (_) @variable) (comment) @comment""",
    ),
    Grammar(
        "rs",
        "tree_sitter_rust:language",
        _named("function_item"),
        """(struct_item name: (_) @class) (enum_item name: (_) @class) (trait_item name: (_) @class)
        (function_item name: (_) @method) (let_declaration pattern: (_) @variable)
        (field_declaration name: (_) @variable) (parameter pattern: (_) @variable)
        [(line_comment) (block_comment)] @comment""",
    ),
    Grammar("c h cc cpp cxx hh hpp hxx", "tree_sitter_cpp:language", C_FUNCTIONS, C_FIELDS),
    Grammar("kt kts", "tree_sitter_kotlin:language", _named("function_declaration")),
    Grammar("scala", "tree_sitter_scala:language", _named("function_definition")),
    Grammar("rb", "tree_sitter_ruby:language", _named("method", "singleton_method")),
    Grammar("php", "tree_sitter_php:language_php", _with_bodies("function_definition", "method_declaration")),
    Grammar("sh bash", "tree_sitter_bash:language", _named("function_definition")),
]
_BY_EXTENSION = {extension: grammar for grammar in GRAMMARS for extension in grammar.extensions.split()}


def grammar_of(path: str) -> Grammar | None:
    return _BY_EXTENSION.get(extension_of(path))


@cache
def _language(name: str) -> Language:
    return Language(resolve_name(name)())


@cache
def _query(language: str, patterns: str) -> Query:
    return Query(_language(language), patterns)
