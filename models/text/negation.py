"""Finds where a report says that some harm did not happen, as in "it never crashes and no work is lost".

Only harms are read this way. In "it never starts" the negation is the fault itself.
"""

import re

NEGATION = (
    r"(?:\b(?:no|not|never|nothing|neither|nor|without|cannot)\b|\b\w{2,6}n['\u2019]t\b|\b(?:does|do|did|is|was)nt\b)"
)
# What may stand between a negation and the harm that it denies.
BETWEEN = (
    r"(?:a|an|any|the|my|our|is|are|was|were|be|been|gets?|got|has|have|ever|even|actually|really|seems?|appears?|to"
    r"|causes?|caused|causing|leads?|results?|in|see|seen|had|signs?|risk|of|real|actual|data|work|memory|files?|changes)"
)
HARM = (
    r"(?:crash(?:es|ed|ing)?|hang(?:s|ing)?|hung|freez(?:es?|ing)|froze(?:n)?|segfaults?|panics?|deadlocks?"
    r"|los(?:s|t|es?|ing)(?: (?:of |any |my |our )?(?:data|work|changes|anything))?|corrupt(?:s|ed|ion)?"
    r"|leak(?:s|ed|ing)?|regression|security (?:issue|problem|risk|impact)|urgent|critical|serious|blocker)"
)
DENIAL = re.compile(rf"(?i){NEGATION}(?: {BETWEEN}){{0,4}} {HARM}(?:,? n?or(?: {BETWEEN}){{0,3}} {HARM}){{0,4}}\b")
# "It should not crash" says that it does, and so does "I cannot save without a crash".
UNDOES_DENIAL = re.compile(rf"(?i)\b(?:should|must|ought|expect|hope|used to|if\b|impossible|unable)|{NEGATION}")
CLAUSE_END = re.compile(r"(?i)[.;,!?\n]|\b(?:and|but)\b")
EXPECTATION = re.compile(r"(?i)\bexpect\w*[^\n.]{0,30}\s{0,6}[^\n.]{0,60}\Z")
NO_ERROR = re.compile(
    rf"(?i){NEGATION}(?: \w{{1,10}}){{0,2}} (?:errors?|exceptions?|stack ?traces?|warnings?)\b|\bsilently\b"
    r"|\bnothing (?:is |gets |appears |shows )?(?:logged|printed|in the logs?)"
)
REACH = 120  # characters before a denial that can change its meaning


def without_denials(text: str) -> str:
    """Returns the text without the phrases that deny a harm, so that no model takes "never crashes" for a crash."""
    return DENIAL.sub(lambda found: "" if _is_plain_denial(found) else found[0], text)


def says_there_is_no_error(text: str) -> bool:
    """Tells whether the text says that no error is shown, in which case it is pointless to ask for one."""
    return any(map(_is_plain_denial, NO_ERROR.finditer(text)))


def _is_plain_denial(found: re.Match[str]) -> bool:
    before = found.string[max(found.start() - REACH, 0) : found.start()]
    clause = CLAUSE_END.split(before)[-1]
    is_wish = found[0].lower().startswith(("should", "must"))
    return not is_wish and not UNDOES_DENIAL.search(clause) and not EXPECTATION.search(before)
