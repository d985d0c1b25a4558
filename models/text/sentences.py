"""Splits a bug report into sentences with nltk's Punkt. A list item or a line of a log counts as a sentence.

Punkt (Kiss and Strunk, 2006) needs no downloaded data here: it is only told which words are abbreviations.
"""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from functools import cache
from typing import Any

from models.text.nltk_import import import_punkt

COMMON_ABBREVIATIONS = frozenset({"e.g", "i.e", "eg", "ie", "cf", "vs", "approx", "incl", "mr", "mrs", "dr"})
# Punkt ignores line breaks. In a report one ends a sentence, unless the next line runs on in lower case.
LINE_BREAK = re.compile(r"\n\s*\n|\n(?![ \t]*[a-z])")
POSSIBLE_END = re.compile(r"""[.!?]["')\]]{0,3} """)
ITEM_NUMBER = re.compile(r"(?<!\S)\d{1,2}\.\Z")
LONGEST_PROSE = 5000  # characters; a longer line is pasted data, and is left whole
MOST_TRAINING_TEXT = 1_000_000  # characters
FEWEST_USES = 5  # of an abbreviation; Punkt also takes a rare short word for one if it happens to end a sentence


def sentences(text: str, abbreviations: frozenset[str] = COMMON_ABBREVIATIONS) -> list[str]:
    """Returns the text's sentences, with each run of white space in them reduced to one space."""
    return [sentence for line in _lines(text) for sentence in _split_line(line, abbreviations)]


def learn_abbreviations(texts: Iterable[str]) -> frozenset[str]:
    """Returns the common abbreviations and those that Punkt finds in a project's texts, in lower case with no last dot.

    Only the first texts are read, up to `MOST_TRAINING_TEXT`.
    """
    lines, size = [], 0
    for line in (line for text in texts for line in _lines(text) if len(line) <= LONGEST_PROSE):
        lines.append(line)
        size += len(line)
        if size >= MOST_TRAINING_TEXT:
            break
    prose = "\n\n".join(dict.fromkeys(lines))  # a line that is pasted again and again is evidence only once
    found = import_punkt().PunktTrainer(prose).get_params().abbrev_types
    # Only where its dot is followed by more on the same line does it matter whether a word is an abbreviation.
    uses = Counter(word for line in prose.lower().splitlines() for word in line.split()[:-1])
    return COMMON_ABBREVIATIONS | {word for word in found if uses[f"{word}."] >= FEWEST_USES}


def _lines(text: str) -> Iterator[str]:
    return (" ".join(line.split()) for line in LINE_BREAK.split(text) if line.strip())


def _split_line(line: str, abbreviations: frozenset[str]) -> Iterator[str]:
    """Cuts a line where Punkt ends a sentence, but not inside a word (`page?id=1`) or after a list item's number."""
    start = 0
    if len(line) <= LONGEST_PROSE and POSSIBLE_END.search(line):
        for _, end in _tokenizer(abbreviations).span_tokenize(line):
            if line.startswith(" ", end) and not ITEM_NUMBER.search(line, max(end - 3, 0), end):
                yield line[start:end]
                start = end + 1
    yield line[start:]


def _tokenizer(abbreviations: frozenset[str]) -> Any:
    """Makes a new Punkt tokenizer. A kept one would grow, as it notes each word that it meets after a dot."""
    punkt = import_punkt()
    parameters = punkt.PunktParameters()
    parameters.abbrev_types = abbreviations
    return punkt.PunktSentenceTokenizer(parameters, lang_vars=_compiled_patterns())


@cache
def _compiled_patterns() -> Any:
    return import_punkt().PunktLanguageVars()
