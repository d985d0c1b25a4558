"""Measures how ambiguous the report's wording is, and how hard it is to read."""

import re
from math import nan, sqrt

from models.localization.ranking import Ranking
from models.quality.features.summary import QualityFeatures, summarise
from models.quality.features.wordnet import sense_counts
from models.text.sentences import sentences

WORD = re.compile(r"[A-Za-z]+")
CLOSED_CLASSES = {
    "conjunctions": "and or but nor so yet because although though unless whereas while if whether either neither",
    "prepositions": "about above across after against along among around at before behind below beside between by "
    "during for from in inside into near of off on onto outside over since through to toward under until upon via "
    "with within without",
    "pronouns": "i me my mine myself you your yours yourself he him his himself she her hers herself it its itself "
    "we us our ours ourselves they them their theirs themselves who whom whose",
}


def linguistic(ranking: Ranking) -> QualityFeatures:
    search = ranking.search
    words = WORD.findall(search.report.text.lower())
    shared = int((search.code.columns(list(search.report.terms)) > 0).sum())
    features = summarise("word_length", [len(word) for word in words])
    features |= {"word_num": len(words), "same_word_num": shared, "diff_word_num": len(search.report.terms) - shared}
    features |= {name: sum(map(set(members.split()).__contains__, words)) for name, members in CLOSED_CLASSES.items()}
    senses = sense_counts(search.code.index.cache)
    return features | summarise("polysemy", [count for word in words if (count := senses.get(word, 0)) > 1])


def readability(ranking: Ranking) -> QualityFeatures:
    return readability_of(ranking.search.report.prose)


def readability_of(text: str) -> QualityFeatures:
    """Computes seven standard readability formulas. Syllables are estimated from runs of vowels."""
    words = WORD.findall(text.lower())
    if not words:
        return dict.fromkeys(("flesch", "kincaid", "fog", "smog", "lix", "ari", "coleman_liau"), nan)
    syllables = [max(len(re.findall(r"[aeiouy]+", re.sub(r"(?<!l)e$", "", word))), 1) for word in words]
    per_sentence, per_word = len(words) / len(sentences(text)), sum(syllables) / len(words)
    letters, hard = sum(map(len, words)) / len(words), sum(count >= 3 for count in syllables) / len(words)
    return {
        "flesch": 206.835 - 1.015 * per_sentence - 84.6 * per_word,
        "kincaid": 0.39 * per_sentence + 11.8 * per_word - 15.59,
        "fog": 0.4 * (per_sentence + 100 * hard),
        "smog": 1.043 * sqrt(30 * hard * per_sentence) + 3.1291,
        "lix": per_sentence + 100 * sum(len(word) > 6 for word in words) / len(words),
        "ari": 4.71 * letters + 0.5 * per_sentence - 21.43,
        "coleman_liau": 5.88 * letters - 29.6 / per_sentence - 15.8,
    }
