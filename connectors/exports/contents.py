"""Reads the text of an export file: unzipped, decoded, and kept within the size limit."""

import codecs
import gzip
import zlib
from collections.abc import Iterator
from io import BufferedReader
from itertools import chain

from connectors.decoding import NOT_TEXT, encoding_of
from connectors.exports.records import FETCH_AGAIN, Cause, Skipped

LARGEST = 500_000_000  # of what is held at once: a CSV or XML file's bytes, or one JSON value's characters
BLOCK = 1 << 20
GZIP_MARK = b"\x1f\x8b"


class Contents:
    """An open export, to be read once, with either `whole` or `lines`.

    Reading goes as far as it can. Afterwards, `ending` says why it stopped, if that was before the proper end.
    """

    def __init__(self, file: BufferedReader) -> None:
        self.name = file.name
        self.ending: Skipped | None = None
        self._rest = self._blocks(file)
        self._head = b"".join(self._read(BLOCK))
        self.encoding = encoding_of(self._head)

    @property
    def beginning(self) -> str:
        return self._head.decode(self.encoding, "replace").lstrip()[:1000]

    def whole(self) -> str:
        """Gives all the text. Its encoding is judged from all of it, as the first accent may come late."""
        blocks = [self._head, *self._read(LARGEST)]
        if sum(map(len, blocks)) > LARGEST:
            raise too_large("it is")
        data = b"".join(blocks)
        del blocks
        if self.ending and self.ending.cause is Cause.DAMAGED:
            raise self.ending  # a checksum does not tell which part is wrong
        self.encoding = encoding_of(data)
        try:  # unlike `bytes.decode`, this forgives a last character that is cut in half
            return codecs.getincrementaldecoder(self.encoding)().decode(data)
        except UnicodeError:
            raise Skipped(Cause.REFUSED_FILE, f"it {NOT_TEXT}") from None

    def lines(self) -> Iterator[str]:
        """Gives each line with its line break, holding one at a time. Check them with `stray_byte`."""
        parts, length, number = list[str](), 0, 1
        for text in self._texts():
            *ended, unfinished = text.split("\n")
            for last_part in ended:
                yield "".join([*parts, last_part, "\n"])
                parts, length, number = [], 0, number + 1
            parts.append(unfinished)
            length += len(unfinished)
            if length > LARGEST:
                self.ending = too_large(f"reading stopped at line {number}, which is")
                return
        if length:
            yield "".join(parts)

    def _texts(self) -> Iterator[str]:
        decoder = codecs.getincrementaldecoder(self.encoding)(errors="surrogateescape")
        try:
            yield from map(decoder.decode, chain([self._head], self._rest))
        except UnicodeError:
            self.ending = Skipped(Cause.DAMAGED, f"the rest of it {NOT_TEXT}")

    def _read(self, size: int) -> list[bytes]:
        """Gives a little over `size` bytes, or all that are left."""
        blocks = []
        for block in self._rest:
            blocks.append(block)
            if (size := size - len(block)) < 0:
                break
        return blocks

    def _blocks(self, file: BufferedReader) -> Iterator[bytes]:
        """Gives the file's bytes in blocks, unzipped if they are gzipped.

        The bytes decide that and not the name, as a browser may unzip a download and keep its name.
        """
        source = gzip.GzipFile(fileobj=file) if file.peek(2).startswith(GZIP_MARK) else file
        try:
            while block := source.read1(BLOCK):  # `read` would drop what it had unzipped before an error
                yield block
        except EOFError:
            self.ending = Skipped(Cause.CUT_OFF, f"its gzip data is cut off: {FETCH_AGAIN}")
        except gzip.BadGzipFile, zlib.error:
            reason = f"its gzip data is damaged, so whatever was read from it may be garbled: {FETCH_AGAIN}"
            self.ending = Skipped(Cause.DAMAGED, reason)


def stray_byte(text: str) -> int | None:
    """Finds where `Contents.lines` met a byte that is not in the file's encoding, and left a lone surrogate for it."""
    try:
        text.encode()
    except UnicodeEncodeError as error:
        return error.start
    return None


def too_large(subject: str) -> Skipped:
    """Refuses what is past the size limit, in a sentence that begins with `subject`."""
    advice = "split it, or export JSON lines with one issue on each"
    return Skipped(Cause.REFUSED_FILE, f"{subject} over the limit of {LARGEST // 10**6} MB: {advice}")
