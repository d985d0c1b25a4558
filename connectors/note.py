"""Holds the bot's comment as a record without markup, which each tracker kind renders in its own way."""

import re
from collections.abc import Callable
from dataclasses import dataclass

MARKER = "triage-bot:v1"
LONGEST_QUOTE = 120
LONGEST_NOTE = 8000  # well inside Jira's 32,767 and Bugzilla's 65,535 characters


@dataclass(frozen=True)
class Quote:
    """A piece of text that someone else wrote. It must never act as markup."""

    text: str


@dataclass(frozen=True)
class Citation:
    """A mention of another issue, written so that the tracker links to it."""

    id: str
    key: str
    quoted: bool = False  # the rest of its line, after a comma, tells what the issue says


@dataclass(frozen=True)
class FileName:
    """A mention of a source file, with a link to it if `url` is set."""

    path: str
    url: str = ""


Span = str | Quote | Citation | FileName
Line = tuple[Span, ...]


@dataclass(frozen=True)
class Note:
    """What the bot says in one comment: paragraphs of lines, each made of spans."""

    paragraphs: tuple[tuple[Line, ...], ...]

    @property
    def citations(self) -> set[Citation]:
        spans = (span for paragraph in self.paragraphs for line in paragraph for span in line)
        return {span for span in spans if isinstance(span, Citation)}

    def render(self, span: Callable[[Span], str]) -> str:
        """Writes the comment with `span` for each piece, cuts it to length, and adds the bot's marker."""
        body = "\n\n".join("\n".join("".join(map(span, line)) for line in lines) for lines in self.paragraphs)
        return f"{body[:LONGEST_NOTE]}\n\n({MARKER})"


def one_line(text: str, longest: int = LONGEST_QUOTE) -> str:
    """Makes someone else's text safe to show: one short, printable line that cannot pass for the bot's marker."""
    text = " ".join("".join(c if c.isprintable() else " " for c in text[: 4 * longest]).split())
    text = re.sub(r"(?i)(triage-bot):", r"\1 ", text)
    return text if len(text) <= longest else text[: longest - 3].rstrip() + "..."
