"""Describes how each language prints a stack frame. Every repeat is bounded, so that no text takes long to scan."""

import re
from collections.abc import Callable
from dataclasses import dataclass

WRAP = r"(?:\n[> \t]{0,12})"  # a line that a mail client or the tracker broke
SAME_FRAME = r"(?:(?!\#\d)(?:.|\n(?=[ ]{4})))"  # gdb indents the rest of a long frame
NATIVE_FILE = r"[\w./\\:+~@-]{1,250}?\.(?:c|cc|cpp|cxx|h|hh|hpp|m|mm|rs|go|S|swift)"


@dataclass(frozen=True)
class Frame:
    function: str
    file: str = ""


@dataclass(frozen=True)
class Format:
    """A format recognises the stack frames of one language or debugger.

    `pattern` has the groups `function` and `file`, which `tidy` turns into a frame or rejects. `hint` is a string in
    every text that the pattern matches, so that other texts are skipped cheaply.
    """

    hint: str
    pattern: re.Pattern[str]
    tidy: Callable[[str, str], Frame | None] = Frame
    innermost_last: bool = False


def _java(function: str, place: str) -> Frame | None:
    known = re.fullmatch(
        r"([\w$-]+\.[a-z]{2,6})(?::\d+)?(?:\(\w+)?|NativeMethod|UnknownSource(?::\d+)?|SourceFile:\d+", _unwrap(place)
    )
    function = _unwrap(function).rpartition("/")[2]
    return Frame(function, known[1] or "") if known and "." in function else None


def _dotnet(function: str, file: str) -> Frame:
    return Frame(_unwrap(function), "" if file.startswith("<") else file.replace("\n", ""))


def _unwrap(text: str) -> str:
    return re.sub(r"\n[> \t]*|\s", "", text)


def _format(hint: str, pattern: str, tidy: Callable[[str, str], Frame | None] = Frame, last: bool = False) -> Format:
    return Format(hint, re.compile(pattern, re.VERBOSE | re.MULTILINE), tidy, last)


# Where two formats match the same text, the earlier one takes it.
FORMATS = {
    "java": _format(
        "(",
        rf"""(?P<lead>\bat\s{{1,12}}(?:>\s{{1,12}})?)? (?<![\w$./@])
        (?P<function>[\w$.<>/@]{{1,300}}+ (?(lead)(?:{WRAP}[\w$.<>/]{{1,300}}+){{0,2}})) \s?
        \((?P<file>[^()]{{3,100}}+(?:\([\w ]{{1,20}}(?=\)\)))?)\)\)? (?:\ ?~?\[[^\]\n]{{1,100}}\])?""",
        _java,
    ),
    "javascript": _format(
        "at ",
        r"""\bat\ (?:(?:async\ |new\ )?(?P<function>[\w$.<>]{1,200}+)(?:\ \[as\ \w{1,80}\])?\ \()?
        (?P<file>(?:node:[\w/]{1,100}|[^\s()]{1,300}?\.(?:[cm]?js|[jt]sx?|vue)))(?:\?[^\s:)]{0,100})?:\d+:\d+\)?""",
    ),
    "firefox": _format(
        "@",
        r"^[> \t]{0,12}(?P<function>[\w$.<>/*]{0,200}+)@"
        r"(?P<file>[^\s?]{1,300}?\.(?:m?js|jsm|[jt]sx?))\S{0,100}?:\d+(?::\d+)?$",
    ),
    "dotnet": _format(
        "at",
        rf"""\bat\s{{1,12}}(?:\(wrapper\ [\w -]{{1,40}}\)\s{{1,4}})?
        (?P<function>[\w`+<>/]{{1,200}}+[.:][\w`+<>.,:/\[\]|$@-]{{1,500}}+)\s?\([^()]{{0,1000}}+\)
        (?:\s{{1,4}}(?:\[0x\w{{1,16}}\]|<(?:IL\ )?0x[\w +,]{{1,60}}>))*+
        (?:\s{{1,4}}in\s{{1,4}}
           (?P<file><[\w #]{{1,100}}>|(?:[^\n()]{{1,300}}?{WRAP}??[^\s()]{{0,100}}?\.[a-z]{{2,5}})?)
           :(?:line\ )?\d+)?""",
        _dotnet,
    ),
    "python": _format(
        'File "',
        r"""File\ "(?P<file>[^"\n]{1,300})",\sline\s\d+(?:,\sin\s(?P<function>[\w<>.]{1,200}))?
        (?:\n[> \t]{2,16}+(?!File\ "|[\w.]{1,100}(?:Error|Exception)\b).{1,300}){0,4}""",
        last=True,
    ),
    "go": _format(
        ".go:",
        r"""^[> \t]{0,12}(?:created\ by\ )?(?P<function>[\w./*()\[\]-]{1,300}?)
        (?:\([^()\n]{0,300}\)|\ in\ goroutine\ \d+)?
        \n[> \t]{1,12}(?P<file>\S{1,300}\.go):\d+(?:\ \+0x\w+)?.{0,80}""",
    ),
    "rust panic": _format(
        "panicked at", r"panicked\ at\ (?P<function>)(?:'.{0,300}',\ )?(?P<file>\S{1,300}\.rs):\d+:\d+(?::\n.{1,300})?"
    ),
    "rust": _format(
        "::",
        r"""^[> \t]{0,12}\d{1,3}:\ {1,8}(?:0x\w{1,16}\ -\ )?(?P<function>(?=.{0,200}::|\w{1,80}\n\s{1,20}at\ ).{1,300})
        (?:\n[> \t]{1,24}at\ (?P<file>\S{1,300}?):\d+(?::\d+)?)?""",
    ),
    "gdb and sanitizers": _format(
        "#",
        rf"""(?<![\w&])\#\d{{1,5}}\s{{1,4}}
        (?:0x[0-9a-f]{{1,16}}\s{{1,4}}(?:in\s)?
           |(?=[\w:~<>]{{1,200}}+\s\({SAME_FRAME}{{0,400}}?\)\s{{1,12}}at\s|\S{{1,200}}+\s{NATIVE_FILE}:\d))
        (?P<function>[\w:~<>?.$]{{0,200}}+)
        (?:{SAME_FRAME}{{0,500}}?\s(?P<file>{NATIVE_FILE}):\d+(?::\d+)?|(?:(?!\#\d).){{0,300}})""",
    ),
}
