"""Checks which technical items, such as steps or error text, a report holds and which it lacks."""

import re
from collections.abc import Callable
from dataclasses import dataclass

from models.text.form import fingerprint
from models.text.negation import says_there_is_no_error
from models.text.report import Report
from models.text.tokens import terms_of, words

LONGEST = 20_000  # characters that are searched


@dataclass(frozen=True)
class Item:
    """An item is something that a good report may hold, with the ways to detect it.

    `request` is how the warning asks for it. The warning never asks for an item without one.
    """

    in_report: Callable[[Report], object]
    attachment: str  # matches the name, type or caption of an attachment that supplies it
    request: str = ""


def _pattern(pattern: str) -> Callable[[Report], object]:
    search = re.compile(pattern, re.IGNORECASE | re.MULTILINE).search
    return lambda report: search(report.text, 0, LONGEST)


def _any(*tests: Callable[[Report], object]) -> Callable[[Report], bool]:
    return lambda report: any(test(report) for test in tests)


# A command after the prompt of a shell, or of a program such as psql.
_transcript = _pattern(
    r"^[ \t]{0,8}(?:"
    r"(?:\[[^\]\n]{1,80}\]|\(?[\w.-]{1,40}\)?(?:@[\w.-]{1,60})?(?::\S{0,100})?(?: \S{1,60})?)? ?(?:[$\u276f]|(?<!\d)%) "
    r"|(?:\[[^\]\n]{1,80}\]|[\w.-]{1,40}@\S{1,100}|\S{1,40}=)[#$] ?|# (?=(?-i:[a-z./]))|>>> |\$(?=[a-z.])"
    r"|(?:PS )?[a-z]:\\[^>\n]{0,200}> ?|\w{2,20}> |> (?=\S{1,60} (?:\S{1,60} )?--?\w)|\[\w{1,10}: [^\]\n]{1,80}\] "
    r")[\w./~]"
)
_quoted_error = _pattern(
    r"\w(?:exception|error)\b|\berror (?:code )?[a-z]{0,4}\d|\b(?:http|status|exit)(?: code)? [1-5]\d{0,2}\b"
    r"|\b(?:error|exception|message|warning|says|prints|reads|stating|fails with|failed)\b[^\n]{0,20}?"
    r"(?::\s{1,4}\S|[\"“`]\w|\s'\w)"
    r"|\b(?:error|exception|message|(?:stack|back)?trace|log)\b[^\n.:]{0,50}:[ \t]{0,4}\n\s{0,8}\S"
    r"|(?-i:[a-z][A-Z][a-z]{1,30} Exception| [A-Z][a-z]{1,30} Exception)\b"
    r"|(?-i:\b(?:ERROR|FATAL|SEVERE|WARN)\b.{0,200}[a-z]|\bNPE\b|\bSIG[A-Z]{3,4}\b)"
    r"|\b(?:segmentation fault|permission denied|connection refused|no such file|command not found|errno)\b"
)
_listed_steps = _pattern(
    r"(?:^|\s)1[.):]\s?\D(?s:.{1,600}?)\s2[.):]|^[ \t]{0,8}[-*] .{1,300}\n[ \t]{0,8}[-*] |\S ?[-=]> ?\w.{1,40}[-=]>"
)
_code = _pattern(r"[;{}][ \t]{0,8}$|\w\([^()\n]{0,200}\) ?[;{]|^[ \t]{0,20}(?:def|import|class|fn|func) \w|</\w{1,40}>")
EXAMPLE = r"(?:project|sample|example|solution|test ?case|repro\w{0,10}|demo|sources|source (?:code|file)|zip)s?"
EXAMPLE_FILE = rf"^(?!.*(?:screen|\blogs?\b|\.(?:png|jpe?g|gif)$)).*\b{EXAMPLE}\b"  # and no picture or log of one
LOG = r"(?:log ?(?:file)?|(?:stack|back)?trace|dump)s?"
ATTACHED = r"(?:attach\w{0,5}|enclosed)"
HANDED_OVER = r"[^\n.]{0,40}\s{0,4}(?:attached|https?://)"
CAPTION = re.compile(r"(?m)^Created (?:an )?attachment\b.{0,40}\n(.{1,200})")  # as Bugzilla writes it into the text
_linked_example = _pattern(
    rf"\b(?:{ATTACHED}|see)\b[^\n.]{{0,40}}\b(?:{EXAMPLE}|test|program|app)\b|\b{EXAMPLE}\b{HANDED_OVER}|\.zip\b"
    r"|\b(?:download|clone)\b[^\n]{0,80}https?://"
)
_attached_log = _pattern(
    rf"\b(?:{ATTACHED}|see)\b[^\n.]{{0,40}}\b{LOG}\b|\b{ATTACHED}\b[^\n.]{{0,20}}\berrors?\b"
    rf"|\b(?:{LOG}|errors?|exceptions?)\b{HANDED_OVER}"
)
_speaks_of_failure = _pattern(
    r"\b(?:crash|fail|error|exception|hang|freez|froze|abort|panic|refus|reject|cannot|can.?t|unable|won.?t|stuck)"
)
_test_case = _pattern(r"\btest ?cases?\b|@test\b|\bassert\w{0,20} ?\(|\bunit test")
STEPS_HEADING = re.compile(
    r"(?i)\bsteps?\b(?: ?:|\W{0,4}$| to| I| are)|\b(?:to|how) repro|\brepro\w{0,10} ?:|\bwhat did you do\b"
)
OTHER_HEADING = re.compile(
    r"(?i)\W{0,6}(?:expected|actual|additional|environment|version|what)\b[^\n:?]{0,40}[:?]?\W{0,6}$"
)
MARKED_UP_LIST = re.compile(r'(?m)^[#*-] .{1,300}\n[#*-] |"(?:ordered|bullet)List"')
ACTION = re.compile(
    r"(?im)(?:^|[.,;:] |\b(?:then|and|I|you|we|when|after) )"
    r"(add|build|call|change|choose|click|close|connect|creat|delet|drag|edit|enabl|disabl|enter|export|go to|import"
    r"|install|kill|launch|load|make|mov|open|past|press|put|remov|renam|restart|right.click|run|sav|scroll|select|send"
    r"|set|start|switch|tap|typ)(?:e|e?d|ing)? (?!it\b|attachment\b)\w"
)


def _steps_under_a_heading(report: Report) -> bool:
    """Tells whether anything follows a heading such as "Steps to reproduce". An empty one is no steps."""
    lines = [line for line in report.whole_description[:LONGEST].splitlines() if fingerprint(line)]
    for line, following in zip(lines, [*lines[1:], ""], strict=False):
        if heading := STEPS_HEADING.search(line):
            on_its_line = "" if fingerprint(line) in report.form else line[heading.end() :]
            below = "" if fingerprint(following) in report.form or OTHER_HEADING.match(following) else following
            if len(words(on_its_line)) > 3 or len(words(below)) > 1:
                return True
    return False


def _steps_in_prose(report: Report) -> bool:
    """Tells whether the text goes through several actions, as in "Open a note, then choose landscape"."""
    return len({verb.lower() for verb in ACTION.findall(report.description[:LONGEST])}) >= 2


def _exact_names(report: Report) -> bool:
    product = report.filed.project.lower().replace(" ", "")
    has_identifier = any(len(terms_of(word)) > 2 and word.lower() != product for word in words(report.text[:LONGEST]))
    return has_identifier or bool(
        re.search(r"(?<!\w)[\"'`“]\w[^\n\"'`”]{2,80}[\"'`”]|\w{2}[./]\w{2}|\s--\w", report.text[:LONGEST])
    )


def _traces(report: Report) -> object:
    return report.traces


def _marked_up_list(report: Report) -> object:
    return report.filed.markup != "plain" and MARKED_UP_LIST.search(
        report.filed.description[:LONGEST].replace("\r", "")
    )


ITEMS = {
    "stack_trace": Item(_traces, r"\.(?:log|crash|dmp)$|trace|stack"),
    "error_text": Item(
        _any(_traces, _quoted_error, _transcript, _attached_log, lambda report: report.failure_terms),
        r"\.(?:txt|dmp|out)$|trace|stack|(?<!dia)log(?!in|o|ic)|crash|error|exception|output",
        "the exact error text, if there is one",
    ),
    "steps": Item(
        _any(_listed_steps, _transcript, _steps_under_a_heading, _steps_in_prose, _marked_up_list, _linked_example),
        rf"\bvideo\b|repro|\.gif$|{EXAMPLE_FILE}",
        "steps to reproduce",
    ),
    "names": Item(
        _any(_exact_names, _transcript),
        r"\.(?:patch|diff)$",
        "the exact name of the command, setting or class involved",
    ),
    "code": Item(
        _any(_code, _transcript, _linked_example),
        rf"{EXAMPLE_FILE}|\.(?:gz|tar|7z|java|cs|py|js|ts|go|rs|c|cpp|xml)$",
        "a small example that shows the problem",
    ),
    "test_case": Item(_test_case, r"test"),
    "screenshot": Item(_pattern(r"\bscreen ?(?:shot|cast)|\.(?:png|jpe?g|gif)\b"), r"^image/|^video/"),
    "patch": Item(_pattern(r"^diff --git|^@@ -\d|\bpatch\b"), r"\.(?:patch|diff)$"),
}


def items_held(report: Report) -> dict[str, bool]:
    """Tells for each item whether it is in the reporter's own words or in an attachment."""
    attached = [part for entry in report.filed.attachments for part in (entry.name, entry.content_type)]
    attached += CAPTION.findall(report.whole_description[:LONGEST])
    return {
        name: bool(item.in_report(report) or any(re.search(item.attachment, part, re.IGNORECASE) for part in attached))
        for name, item in ITEMS.items()
    }


def lacking(report: Report, is_vague: bool = False) -> tuple[str, ...]:
    """Words what is worth asking the reporter for, the most basic first. It is empty if nothing basic is missing.

    Error text is asked for only where something fails, or where the report is too vague to tell.
    """
    held, fails = items_held(report), bool(_speaks_of_failure(report))
    wanted = {
        "steps": not held["steps"] and not held["code"],
        "error_text": not held["error_text"]
        and (fails or is_vague)
        and not says_there_is_no_error(report.text[:LONGEST]),
        "code": not held["code"] and (fails or not held["steps"]),
        "names": not held["names"] and is_vague,
    }
    return tuple(ITEMS[name].request for name, is_wanted in wanted.items() if is_wanted)
