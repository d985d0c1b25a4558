"""What the encoder is tuned on."""

from collections.abc import Sequence
from dataclasses import dataclass

from models.keys4br.key_sentences import key_sentences
from models.keys4br.keywords import find_keywords
from models.localization.fixed_bugs import FixedBug, searches
from models.localization.search import Searcher
from models.progress import Progress
from models.settings import EncoderSettings
from models.text.report import Report

FEWEST_FIXES = 30
MOST_REPORTS = 2000


@dataclass(frozen=True)
class TuningTexts:
    source: str
    texts: list[str]


def tuning_texts(
    reports: Sequence[Report],
    bugs: Sequence[FixedBug],
    searcher: Searcher | None,
    settings: EncoderSettings,
    progress: Progress,
) -> TuningTexts:
    """Key sentences need fixed files. With too few linked fixes, whole reports stand in."""
    texts = []
    if searcher and len(bugs) >= FEWEST_FIXES:
        for search, fixed in searches(searcher, progress(bugs, "Searching for keywords")):
            keywords = find_keywords(search, fixed, settings.generations)
            texts.append(" ".join(key_sentences(search.report.sentences, keywords, settings.min_keywords)))
    if len(texts := list(filter(None, texts))) >= FEWEST_FIXES:
        return TuningTexts("key sentences", texts)
    return TuningTexts("whole reports", [report.gist for report in reports[-MOST_REPORTS:]])
