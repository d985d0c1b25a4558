"""Translates the words of a date into English, as trackers and spreadsheets write them in their user's language."""

import re
from collections import defaultdict
from functools import cache

from babel import Locale
from dateutil.parser import parserinfo

# The languages that Jira is translated into.
LANGUAGES = "cs da de es et fi fr hu is it ja ko nb nl pl pt ro ru sk sv tr uk zh zh_Hant".split()
ENGLISH = parserinfo()
MONTHS = "Jan Feb Mar Apr May Jun Jul Aug Sep Oct Nov Dec".split()
OLDER_SPELLINGS = {"mrz": "Mar"}  # German, in Windows and Java 8
WORD = re.compile(r"\d\d?[月월]|[ap]\.\s?m\.|[^\W\d_]+\.?")
WEEKDAY = re.compile(r"^[^\W\d_]+\.?,\s")
SHORTEST_ABBREVIATION = 3


def in_english(date: str) -> str:
    """Rewrites "5/févr./24" as "5/Feb/24". A word that is unknown, or has several meanings, is left as it is."""
    return WORD.sub(lambda word: _translate(word[0]), WEEKDAY.sub("", date))


@cache
def _translate(word: str) -> str:
    plain = _plain(word)
    if ENGLISH.month(plain) or ENGLISH.ampm(plain) is not None:
        return plain
    if len(plain) == 1 and plain.isascii() and word.isupper():  # the T and Z of ISO 8601
        return word
    if word.lower() in _fillers():
        return ""
    known = _meanings()
    meanings = known.get(plain, set())
    if not meanings and len(plain) >= SHORTEST_ABBREVIATION:  # programs shorten names in their own ways
        meanings = {meaning for name in known if name.startswith(plain) for meaning in known[name]}
    return next(iter(meanings)) if len(meanings) == 1 else word


@cache
def _meanings() -> dict[str, set[str]]:
    """Maps each language's months, and its AM and PM, to English."""
    meanings = defaultdict(set, {name: {month} for name, month in OLDER_SPELLINGS.items()})
    for locale in map(Locale.parse, LANGUAGES):
        for context in ("format", "stand-alone"):
            for width in ("abbreviated", "wide"):
                for number, name in locale.months[context][width].items():
                    meanings[_plain(name)].add(MONTHS[number - 1])
        for half in ("am", "pm"):
            meanings[_plain(locale.day_periods["format"]["abbreviated"].get(half, half))].add(half)
    return dict(meanings)


@cache
def _fillers() -> set[str]:
    """Lists the words that only join the parts of a date, such as the "de" of "5 de mayo"."""
    patterns = (Locale.parse(language).date_formats["long"].pattern for language in LANGUAGES)
    return {quoted + dot for pattern in patterns for quoted, dot in re.findall(r"'(\w+)'(\.?)", pattern)}


def _plain(word: str) -> str:
    return re.sub(r"[\s.]", "", word.lower())
