"""Splits a CSV into rows, so that a stray quote or an early end costs only the row that it is in.

A plain CSV reader lets one stray quote swallow every row up to the next. Here each row is checked against the header,
and after a bad one reading starts afresh at the next line that begins a row.
"""

import csv
import io
import re
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import islice, product, takewhile
from typing import Any

from connectors.errors import InputError
from connectors.exports.contents import LARGEST
from connectors.exports.records import FETCH_AGAIN, Cause, Skipped

SEPARATORS = ",;\t|"
LINE_BREAKS = ("\n", "\r")
CELL_ENDINGS = (*LINE_BREAKS, '"')
TITLE_LINES = 20
SAMPLED_ROWS = 100
MOST_QUOTES_TRIED = 400
STAND_IN = "\udc22"  # for a quote that is only text; no decoded file holds a lone surrogate

Cells = list[str]


@dataclass(frozen=True)
class _Parsed:
    cells: Cells
    start: int  # its first line, counted from 0
    end: int  # the line after its last


@dataclass(frozen=True)
class Header:
    """A table's column names. `names_an_issue` tells cells that begin a row from a line of someone's description."""

    columns: list[str]
    names_an_issue: Callable[[Cells], bool]


class Table:
    """A reader of a CSV's rows. `read_header` gives None for cells that are no header, such as a title row's."""

    def __init__(self, text: str, read_header: Callable[[Cells], Header | None]) -> None:
        csv.field_size_limit(LARGEST)
        self._lines, self._read_header = io.StringIO(text, newline="").readlines(), read_header
        for line, separator in product(range(min(len(self._lines), TITLE_LINES)), SEPARATORS):
            self._top, self._separator = line, separator
            if self._take_header(line, self._split(line)):
                return
        raise InputError("it is not JSON or XML, and as CSV it has no 'Issue key' or 'Bug ID' column")

    def rows(self) -> Iterator[tuple[str, list[tuple[str, str]] | Skipped]]:
        """Gives each row's place, numbered as a spreadsheet does, with its cells by column or why they are unclear."""
        start, number = self._top + 1, self._top + 1
        while start < len(self._lines):
            number += 1
            row = self._parse(start)
            if row and (not "".join(row.cells).strip() or self._starts_a_page(row)):
                start = row.end
            elif row and self._is_whole(row):
                yield f"row {number}", self._by_column(row.cells)
                start = row.end
            else:
                end = self._next_row(start + 1)
                mended = self._mend(start, end)
                yield f"row {number}", self._by_column(mended) if mended else self._fault(start, end)
                start = end

    @property
    def open_column(self) -> str | None:
        """The last column, if neither a line break nor a closing quote shows that its last cell is complete."""
        return None if self._lines[-1].endswith(CELL_ENDINGS) else self.header.columns[-1]

    def _take_header(self, line: int, cells: Cells) -> bool:
        """Adopts these cells as the header, if they are one. Each page of a joined file has its own."""
        if not (header := self._read_header(cells)):
            return False
        self.header: Header = header
        below = self._reader(self._lines_from(line + 1))
        page = takewhile(lambda row: header.names_an_issue(row) or not self._read_header(row), below)
        widths = Counter(map(len, islice(filter(header.names_an_issue, page), SAMPLED_ROWS)))
        self._usual_width = max(widths, key=widths.__getitem__, default=len(cells))
        return True

    def _starts_a_page(self, row: _Parsed) -> bool:
        return not self.header.names_an_issue(row.cells) and self._take_header(row.start, row.cells)

    def _by_column(self, cells: Cells) -> list[tuple[str, str]]:
        return list(zip(self.header.columns, cells, strict=False))

    def _lines_from(self, start: int) -> Iterator[str]:
        return (self._lines[line] for line in range(start, len(self._lines)))

    def _reader(self, lines: Iterator[str], strict: bool = False) -> Any:
        return csv.reader(lines, delimiter=self._separator, skipinitialspace=True, strict=strict)

    def _parse(self, start: int) -> _Parsed | None:
        """Reads one row from a line on, or gives None if its quotes are not in order."""
        reader = self._reader(self._lines_from(start), strict=True)
        try:
            return _Parsed(next(reader), start, start + reader.line_num)
        except csv.Error:
            return None

    def _split(self, line: int) -> Cells:
        """Reads one line alone, whatever its quotes."""
        return next(self._reader(iter([self._lines[line]])))

    def _text(self, start: int, end: int) -> str:
        return "".join(self._lines[start:end])

    def _is_whole(self, row: _Parsed) -> bool:
        return self._fits_header(row) and not self._swallows_a_row(row) and not self._goes_on_below(row)

    def _fits_header(self, row: _Parsed) -> bool:
        """Tells whether a row has as many cells as the header.

        It allows for the programs that leave out empty cells at the end of a row, and for those that add some.
        """
        width = len(self.header.columns)
        if len(row.cells) == width:
            return True
        if len(row.cells) > width:
            return len(row.cells) == self._usual_width and not "".join(row.cells[width:]).strip()
        if not self.header.names_an_issue(row.cells) or not self._lines[row.end - 1].endswith(LINE_BREAKS):
            return False
        looks_trimmed = row.cells[-1].strip() or len(row.cells) == self._usual_width
        return bool(looks_trimmed) or '"' not in self._text(row.start, row.end)

    def _swallows_a_row(self, row: _Parsed) -> bool:
        """Tells whether two stray quotes have paired up, so that this row ends with the end of another."""
        if row.end == row.start + 1 or not self._opens_a_row(row.start):
            return False
        inner = (self._parse(line) for line in range(row.start + 1, row.end) if self._separator in self._lines[line])
        return any(other and other.end >= row.end and self._is_issue(other.cells) for other in inner)

    def _goes_on_below(self, row: _Parsed) -> bool:
        """Tells whether a stray quote or a bare line break ended this row early, and the rest of it follows."""
        if not self.header.names_an_issue(row.cells):
            return False
        following = self._next_row(row.end)
        rest = self._text(row.end, following).strip()
        if following == len(self._lines) and (self.open_column is not None or self._ends_inside_quotes(rest)):
            return False  # what follows is the beginning of a row that was cut off
        has_lone_quote = rest.count('"') % 2 == 1
        if len(row.cells) >= len(self.header.columns):
            return has_lone_quote and rest.endswith('"')
        has_more_cells = self._separator in rest and bool(rest.strip(self._separator + "\r\n"))
        return has_lone_quote or has_more_cells

    def _is_issue(self, cells: Cells) -> bool:
        """Tells whether the cells are an issue's, with one for every column."""
        width = len(self.header.columns)
        return len(cells) in (width, max(width, self._usual_width)) and self.header.names_an_issue(cells)

    def _opens_a_row(self, line: int) -> bool:
        """Tells whether a line by itself looks like the beginning of an issue's row, whole or not, or like a header."""
        readings = self._split(line), self._lines[line].replace('"', "").split(self._separator)
        return any(self.header.names_an_issue(cells) or self._read_header(cells) for cells in readings)

    def _opens_a_row_of_many_lines(self, line: int) -> bool:
        """Tells whether a line begins a row whose id comes on a later line. A quote before a separator ends a cell."""
        row = None if self._lines[line].startswith(f'"{self._separator}') else self._parse(line)
        return row is not None and self._is_issue(row.cells)

    def _next_row(self, start: int) -> int:
        """Finds the first line, from `start` on, where a row begins."""
        below = range(start, len(self._lines))
        return next((n for n in below if self._opens_a_row(n) or self._opens_a_row_of_many_lines(n)), len(self._lines))

    def _mend(self, start: int, end: int) -> Cells | None:
        """Reads a row again with its stray quotes as text, and gives it if there is only one way to make it whole."""
        text = self._text(start, end)
        if end == len(self._lines) and (self._ends_inside_quotes(text) or not text.endswith(LINE_BREAKS)):
            return None  # a row that was cut off could pass for one with a stray quote
        mended = [cells for attempt in self._attempts(text) if (cells := self._only_row(attempt))]
        ways = {tuple(cell.replace('"', "").strip() for cell in cells) for cells in mended}
        return min(mended, key=lambda cells: "".join(cells).count('"')) if len(ways) == 1 else None

    def _attempts(self, text: str) -> Iterator[str]:
        """Gives the text with one quote, or two that follow each other, marked as no part of the CSV's syntax."""
        quotes = [found.start() for found in re.finditer('"', text)]
        if len(quotes) > MOST_QUOTES_TRIED:
            return
        strays = 1 if len(quotes) % 2 else 2
        for first in range(len(quotes) - strays + 1):
            start, end = quotes[first], quotes[first + strays - 1] + 1
            yield text[:start] + text[start:end].replace('"', STAND_IN) + text[end:]

    def _only_row(self, text: str) -> Cells | None:
        try:
            rows = [row for row in self._reader(io.StringIO(text, newline=""), strict=True) if "".join(row).strip()]
        except csv.Error:
            return None
        if len(rows) != 1 or not self._is_issue(rows[0]):
            return None
        # A lone quote at the start of a cell opened it by mistake. Any other is part of what someone wrote.
        cells = (cell.removeprefix(STAND_IN) if cell.count(STAND_IN) == 1 else cell for cell in rows[0])
        return [cell.replace(STAND_IN, '"') for cell in cells]

    def _ends_inside_quotes(self, text: str) -> bool:
        try:
            list(self._reader(io.StringIO(text, newline=""), strict=True))
        except csv.Error as error:
            return "unexpected end of data" in str(error)
        return False

    def _fault(self, start: int, end: int) -> Skipped:
        """Explains why the lines from `start` to `end` give no row."""
        text, row = self._text(start, end), self._parse(start)
        if end == len(self._lines) and self._ends_inside_quotes(text):
            return Skipped(Cause.CUT_OFF, f"the file ends inside a quote that this row opens: {FETCH_AGAIN}")
        if not text.endswith(LINE_BREAKS) and row and len(row.cells) < len(self.header.columns):
            return Skipped(Cause.CUT_OFF, f"the file ends in the middle of this row: {FETCH_AGAIN}")
        if row and row.end - start == 1 and len(text.strip().splitlines()) == 1 and len(row.cells) == 1:
            return Skipped(Cause.BAD_RECORD, "it is not an issue")  # a note under the table, say
        lines = f"line {end}" if end == start + 1 else f"lines {start + 1} to {end}"
        if row and row.end == end and '"' not in text:
            reason = f"it has {len(row.cells)} cells where the header has {len(self.header.columns)}"
        else:
            reason = "a stray quote, separator or line break leaves its cells unclear"
        return Skipped(Cause.DAMAGED, f"{reason}: mend {lines}")
