"""Tells which files are a project's own source code."""

import re

EXTENSIONS = frozenset(
    """aj asm bash c cc cjs clj cljs cpp cs css cxx d dart el erl ex exs f90 fs fsx go groovy h hh hpp hrl hs hxx java
    jl js jsm jsx kt kts less lua m mjs ml mli mm nim pas php pl pm ps1 py pyx r rb rs scala scss sh sol sql svelte
    swift tcl ts tsx vala vb vue zig""".split()
)
LARGEST_BYTES = 1_000_000
VENDORED = re.compile(r"(?i)(?:^|/)(?:vendor(?:ed)?|third[_-]?party|3rd[_-]?party|node_modules|bower_components|pods)/")
GENERATED_NAME = re.compile(r"(?i)(?:[.-]min|\.designer|[._]generated|\.g|\.pb|_pb2|\.bundle)\.\w+$|(?:^|/)generated/")
GENERATED_HEADER = re.compile(rb"(?is)@generated\b|<auto-?generated|\bgenerated\b.{0,120}\bdo not (?:edit|modify)")
TEST = re.compile(r"(?i:(?:^|[/._-])(?:\w*tests?|specs?|test\w*)[/._-])|(?:Tests?|TestCase|Spec)\d*\.\w+$")


def is_source(path: str) -> bool:
    known = "." in path and path.rpartition(".")[2].lower() in EXTENSIONS
    return known and not VENDORED.search(path) and not GENERATED_NAME.search(path)


def is_test(path: str) -> bool:
    return bool(TEST.search(path))


def is_handwritten(content: bytes) -> bool:
    """Tells whether people wrote a file, which is to say that it is not binary, minified or marked as generated."""
    minified = len(content) > 500 * (content.count(b"\n") + 10)
    return not (b"\0" in content or minified or GENERATED_HEADER.search(content[:400]))
