"""Measures how much a report says that is particular to its fault. It needs no training and no repository."""

import re
from dataclasses import dataclass

import numpy as np

from models.archive import Archive
from models.text.general_words import GENERAL_TERMS
from models.text.phrases import quotable_text
from models.text.report import Report
from models.text.tokens import terms, terms_of, words

# An identifier, a file's name, a path, an option or an error's code.
TECHNICAL = re.compile(
    r"\b[A-Za-z]{0,60}[a-z][A-Z][a-z]\w*|\b[A-Za-z]\w{0,60}_\w+|\b[A-Za-z][\w-]{1,60}[./][a-z_][\w./-]*|(?<!\S)--[a-z][\w-]+"
    r"|\b\w{2,60}\(\)|\b[A-Z]{1,5}\d{3,5}\b"
)
TECHNICAL_WORTH = 2
COMMON_WORTH = 0.25  # of a word that nearly every report uses
UNFAMILIAR_WORTH = 0.4  # of a word that no earlier summary has, which may be a new topic or only chatter
LEAST_AMOUNT = 1
FEWEST_REPORTS = 100  # before a word's absence from them means anything


@dataclass(frozen=True)
class Substance:
    """`amount` adds up the report's particular words, each worth at most 1, and less the more reports use it."""

    amount: float
    is_technical: bool  # it has an identifier, a path or an error
    is_off_topic: bool  # it has none, and most of its words are new to the project
    attachments: int = 0

    @property
    def is_lacking(self) -> bool:
        return self.amount < LEAST_AMOUNT

    @property
    def says_little(self) -> bool:
        """Tells whether its text alone is lacking. A file that is not read cannot show two reports to be the same."""
        return self.amount - TECHNICAL_WORTH * self.attachments < LEAST_AMOUNT


def substance(report: Report, archive: Archive) -> Substance:
    text = quotable_text(report)
    own_name = archive.product_terms(report)
    said = {term for word in words(text) if own_name.isdisjoint(terms_of(word)[-1:]) for term in terms_of(word)}
    particular = sorted(said - GENERAL_TERMS - own_name)
    technical = {name for name in TECHNICAL.findall(text) if not own_name.issuperset(terms(name))}

    rarity = archive.rarity(particular, report)
    is_topic = archive.summaries_using(particular, report) > 0
    worth = np.where(is_topic, np.maximum(rarity, COMMON_WORTH), np.minimum(rarity, UNFAMILIAR_WORTH)).sum()
    # A long complaint holds a few uncommon words by chance.
    density = min(2 * len(particular) / max(len(said), 1), 1)
    amount = worth * density + TECHNICAL_WORTH * (
        len(technical) + len(report.failure_terms) + len(report.filed.attachments)
    )

    is_known = archive.reports_using(particular, report) > 1
    is_strange = archive.earlier(report) >= FEWEST_REPORTS and len(particular) >= 3 and is_known.mean() <= 0.4
    is_technical = bool(technical or report.failure_terms)
    return Substance(float(amount), is_technical, bool(is_strange) and not is_technical, len(report.filed.attachments))
