"""A table's place in a text file, and its lines split into cells."""

import csv
import re
import unicodedata
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import repeat

from symcurv.errors import InputError, quoted
from symcurv.tables.lines import Lines
from symcurv.wording import listed

SEPARATORS = {"\t": "tabs", ";": "semicolons", ",": "commas", "|": "bars", " ": "spaces"}
HEADER_LINES = 500  # how far down the header may be
SAMPLE_ROWS = 20
_REMARKS = re.compile(r"(comment|remark|note)s?", re.IGNORECASE)

Record = tuple[int, list[str]]  # the line on which a row starts, counted from 1, and its cells


@dataclass(frozen=True)
class Table:
    lines: Lines
    separator: str
    header_row: int  # with no header, the row above the data
    names: tuple[str, ...]
    sample: list[list[str]]  # the first rows below the header
    has_header: bool = True
    doubt: str | None = None  # why this reading is refused, should it be the best

    @property
    def header(self) -> str:
        return f"row {self.header_row}" if self.has_header else "the table"

    @property
    def may_end_early(self) -> bool:
        """Whether all rows may be short. Between spaces a name may be two words, which moves the rest."""
        return self.separator != " " or bool(_REMARKS.fullmatch(self.names[-1]))

    def records(self, first_row: int) -> Iterator[Record]:
        return records_of(self.lines, self.separator, first_row)

    def plain_cells(self, first_row: int, count: int) -> list[str] | None:
        """The cells of `count` lines in one list, if each is a full row with no quote, comment or padding."""
        text, separator, width = self.lines.text(first_row, count)[:-1], self.separator, len(self.names)
        lines = text.split("\n")
        if not text.isascii() or any(mark in text for mark in '"#`'):
            return None
        if separator == " ":
            return text.split() if set(map(len, map(str.split, lines))) == {width} else None
        if separator + " " in text or set(map(str.count, lines, repeat(separator))) != {width - 1}:
            return None
        cells = text.replace("\n", separator).split(separator)
        return cells if all(map(str.strip, cells[::width])) else None

    def fits(self, cells: list[str]) -> bool:
        """Whether a row has a cell for each name. Separators at the end of a line do not count."""
        width = len(self.names)
        return len(cells) == width or not any(map(str.strip, [*cells[width:], *self.names[len(cells) :]]))


def folded(name: str) -> str:
    return unicodedata.normalize("NFKC", name).casefold()


def quoted_list(names: Sequence[str]) -> str:
    return listed(map(quoted, names), 12)


def records_of(lines: Lines, separator: str, first_row: int) -> Iterator[Record]:
    """The rows from `first_row` on, less the empty ones."""
    source = lines.each(first_row)
    if separator == " ":
        source = (line.replace("\t", " ").strip() + "\n" for line in source)
    # Without `strict`, a quote left open would swallow the rest of the file.
    reader = csv.reader(source, delimiter=separator, skipinitialspace=True, strict=True)
    row = first_row
    try:
        for cells in reader:
            if cells and (cells[0].strip() or any(map(str.strip, cells))):
                yield row, cells
            row = first_row + reader.line_num
    except csv.Error as error:
        raise InputError(
            f"row {row} cannot be split into cells ({error}). Check that each quote is closed, right before "
            "the next separator"
        ) from None


def cells_of(line: str, separator: str) -> list[str]:
    """One line's cells, whatever its quotes."""
    line = line.replace("\t", " ").strip() if separator == " " else line
    try:
        return [*map(str.strip, next(csv.reader([line], delimiter=separator, skipinitialspace=True)))]
    except csv.Error:  # a cell beyond its limit on length
        return [line]


def header_text(header: str, columns: Sequence[str]) -> str:
    """The names that a formula could have used."""
    names = [column for column in columns if column]
    hint = ". In a formula, put a name like `time (s)` in backticks"
    return f"{header} names {quoted_list(names)}" + hint * (not all(map(str.isidentifier, names)))


def no_column(header: str, columns: Sequence[str], name: str) -> InputError:
    hint = ". --columns renames them in order" * header.startswith("row")
    return InputError(f"there is no column {quoted(name)}: {header_text(header, columns)}{hint}")
