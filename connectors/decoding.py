"""Turns a file's bytes into text, for export files, the configuration, drafts and attachments alike."""

import chardet

from connectors.errors import InputError

# What editors, Excel and PowerShell save; cp1252 covers ISO-8859-1. Other code pages are left out on purpose: among
# them, a short text with one "é" or "€" is often taken for another language.
ENCODINGS = ("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252")
NOT_TEXT = "is not text in UTF-8, UTF-16 or Windows-1252: save it as UTF-8"


def encoding_of(data: bytes) -> str:
    """Names the encoding of a file, given all of it or its beginning.

    Bytes that show no sign of any encoding, such as plain ASCII, are UTF-8.
    """
    found = chardet.detect(data, include_encodings=ENCODINGS, max_bytes=len(data) + 1)
    return "utf-8" if found["encoding"] in (None, "ascii") else str(found["encoding"])


def decode_leniently(data: bytes) -> str:
    """Gives what text there is in a file that nobody can be asked to mend, such as a log with a few stray bytes."""
    return data.decode(encoding_of(data), errors="replace")


def decode(data: bytes, name: object) -> str:
    """Gives the text of a whole file, without its byte-order mark. `name` is what an error calls the file."""
    try:
        # The padding shows that the text ends here, or a last "è" could be the first byte of a UTF-8 character.
        return data.decode(encoding_of(data + b"\n" * 4))
    except UnicodeError:
        raise InputError(f"{name} {NOT_TEXT}") from None
