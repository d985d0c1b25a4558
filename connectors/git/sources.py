"""Tells which files are a project's own handwritten text, and what each is for."""

import re
from collections.abc import Collection
from enum import StrEnum
from functools import lru_cache


class Role(StrEnum):
    """What a file is for, as far as its path tells."""

    CODE = "code"
    SCRIPT = "script"
    BUILD = "build"
    TRANSLATION = "translation"
    DOCUMENT = "document"
    RESOURCE = "resource"  # anything else: configuration, templates, layouts, schemas and data


CODE = frozenset(
    """aj asm boo c cc cjs clj cljs cpp cs css cxx d dart el erl ex exs f90 fs fsx go groovy h hh hpp hrl hs hxx java
    jl js jsm jsx kt kts less lua m mjs ml mli mm nim pas php pl pm py pyx r rb rs scala scss sol sql svelte swift tcl
    ts tsx vala vb vue zig""".split()
)
# These are left out by their names, so that they are never read. Other binary files are told by their content.
NOT_TEXT = frozenset(
    """7z a aar apk avi bin bmp bz2 class dat db der dll dmg doc docx dylib ear eot exe gif gz icns ico jar jks jpeg jpg
    keystore lib lock log map mdb mo mov mp3 mp4 nib nupkg o odg odp odt ogg otf p12 pdb pdf png ppt pptx psd pyc ser
    snk so svg tar tgz tif tiff ttf war wasm wav webm webp whl woff woff2 xcf xls xlsx xz zip""".split()
)
LARGEST_BYTES = 1_000_000
VENDORED = re.compile(r"(?i)(?:^|/)(?:vendor(?:ed)?|third[_-]?party|3rd[_-]?party|node_modules|bower_components|pods)/")
GENERATED_NAME = re.compile(
    r"(?i)(?:[.-]min|\.designer|[._]generated|\.g|\.pb|_pb2|\.bundle|[.-]lock)\.\w+$|(?:^|/)(?:generated/|go\.sum$)"
)
GENERATED_HEADER = re.compile(rb"(?is)@generated\b|<auto-?generated|\bgenerated\b.{0,120}\bdo not (?:edit|modify)")
TEST = re.compile(r"(?i:(?:^|[/._-])(?:\w*tests?|specs?|test\w*)[/._-])|(?:Tests?|TestCase|Spec)\d*\.\w+$")

_PROSE = r"\.(?:txt|md|markdown|rst|adoc|asciidoc|org|rdoc)"
_LOG = r"change[ _-]?logs?|changes|rel(?:ease)?[ _-]?notes?|what.?s[ _-]?new"
_EDITION = r"(?:[ ._-](?:v?\d[\d._x-]*|old|pre-[\d._-]+))?"
# A changelog is prose, unless it lies among documents: elsewhere `changelog.xml` may migrate a database.
CHANGELOG = re.compile(
    rf"(?i)(?:^|/)(?:{_LOG}|news|history){_EDITION}(?:{_PROSE})?$"
    rf"|(?:^|/)(?:x?docs?|site|changes)/(?:.*/)?(?:{_LOG}){_EDITION}\.(?:xml|x?html?)$"
    rf"|(?:^|/)(?:(?:{_LOG}|news)(?:\.d)?|newsfragments|\.changeset)/.*{_PROSE}$"
    r"|(?:^|/)release[_-]?notes/.*\.ya?ml$"
)
ROLES = {
    Role.BUILD: re.compile(
        r"(?i)(?:^|/)(?:(?:gnu)?makefile|dockerfile|jenkinsfile|gemfile|rakefile|configure|cmakelists\.txt|meson\.build"
        r"|(?:pom|build|ivy)[\w-]*\.xml|package\.json|(?:cargo|pyproject)\.toml|go\.mod|requirements[\w-]*\.txt"
        r"|setup\.cfg|manifest\.mf|build\.properties)(?:\.\w+)?$|(?:^|/)(?:debian|\.github|\.circleci)/"
        r"|\.(?:ac|am|m4|mk|make|cmake|gradle|sbt|bazel|bzl|gn|\w\w+proj|sln|props|targets|nuspec|spec|wxs|pom)(?:\.in)?$"
    ),
    Role.SCRIPT: re.compile(
        r"(?i)\.(?:sh|bash|zsh|ksh|bat|cmd|ps1|init)(?:\.in)?$|(?:^|/)(?:s?bin|scripts?|tools|init\.d)/(?:.*/)?[^./]+$"
    ),
    Role.TRANSLATION: re.compile(r"(?i)\.(?:pot?|xlf|xliff)$|[_.][a-z]{2}(?:[_-][a-z]{2})?\.(?:properties|resx)$"),
    Role.DOCUMENT: re.compile(
        rf"(?i){_PROSE}$|\.[1-9]$|(?:^|/)(?:x?docs?|documentation|man)/|(?:^|/)(?:readme|licen[sc]e|notice|copying)"
    ),
}


def is_indexed(path: str) -> bool:
    """Tells whether a fault may lie in a file, going by its path.

    A changelog never holds one, though it repeats the words of every bug and is changed by every fix.
    """
    is_foreign = extension_of(path) in NOT_TEXT or VENDORED.search(path) or GENERATED_NAME.search(path)
    return not is_foreign and not CHANGELOG.search(path)


@lru_cache(maxsize=200_000)
def role_of(path: str) -> Role:
    if extension_of(path) in CODE:
        return Role.CODE
    return next((role for role, pattern in ROLES.items() if pattern.search(path)), Role.RESOURCE)


def main_files(paths: Collection[str]) -> set[str]:
    """Chooses the files that a change is about. Where it changes code, the others only follow, as a build file does."""
    return {path for path in paths if role_of(path) == Role.CODE} or set(paths)


def is_test(path: str) -> bool:
    return bool(TEST.search(path))


def is_handwritten(content: bytes) -> bool:
    """Tells whether people wrote a file, which is to say that it is not binary, minified or marked as generated."""
    minified = len(content) > 500 * (content.count(b"\n") + 10)
    return not (b"\0" in content or minified or GENERATED_HEADER.search(content[:400]))


def extension_of(path: str) -> str:
    _, dot, extension = path.rpartition("/")[2].rpartition(".")
    return extension.lower() if dot else ""
