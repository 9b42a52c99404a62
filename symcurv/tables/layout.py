"""Finding the table in a text file: its header line and its separator.

The formula says what to look for. Each early line, split by each separator, is a candidate if it names a
column of the formula's left side. A title may do so too, so the header is the candidate that has rows of
numbers below it, then the one that holds most of the formula's names, then the first.
"""

import csv
import re
import unicodedata
from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import filterfalse, islice, product, repeat

from symcurv.errors import InputError, quoted
from symcurv.tables.dates import is_value
from symcurv.tables.lines import Lines

SEPARATORS = {"\t": "tabs", ";": "semicolons", ",": "commas", "|": "bars", " ": "spaces"}
HEADER_LINES = 500  # how far down the header may be
SAMPLE_ROWS = 20
_NAMES_SHOWN = 12
_MARK = re.compile(r"[#%!;/*@]+|.*:")  # "# x y", or "Data: y x"
_UNIT = re.compile(r"\(.*\)|\[.*\]")

Record = tuple[int, list[str]]  # the line on which a row starts, counted from 1, and its cells


@dataclass(frozen=True)
class Table:
    lines: Lines
    separator: str
    header_row: int  # with no header, the row above the data
    names: tuple[str, ...]
    sample: list[list[str]]  # the first rows below the header
    has_header: bool = True

    @property
    def header(self) -> str:
        return f"row {self.header_row}" if self.has_header else "the table"

    def records(self, first_row: int) -> Iterator[Record]:
        return _records(self.lines, self.separator, first_row)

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


def listed(names: Sequence[str]) -> str:
    more = len(names) - _NAMES_SHOWN
    return ", ".join(map(quoted, names[:_NAMES_SHOWN])) + (f" and {more:,} more" if more > 0 else "")


def find_table(
    lines: Lines, separators: Sequence[str], responses: Sequence[str], others: Collection[str]
) -> tuple[Table | None, bool]:
    """The table whose header names one of `responses`, in any letter case; and whether it has numbers."""
    needed, wanted = set(map(folded, responses)), set(map(folded, [*responses, *others]))
    rows = [
        row
        for row, line in enumerate(map(folded, islice(lines.each(), HEADER_LINES)), 1)
        if any(name.replace('"', '""') in line or name in line for name in needed)
    ]
    best = max(
        (table for table in _readings(lines, rows, separators) if needed & set(map(folded, table.names))),
        key=lambda table: (_heads_numbers(table, needed), len(wanted & set(map(folded, table.names)))),
        default=None,
    )
    return best, best is not None and _heads_numbers(best, needed)


def _readings(lines: Lines, rows: Sequence[int], separators: Sequence[str]) -> Iterator[Table]:
    """Every way to take one of `rows` as the header."""
    for row, separator in product(rows, separators):
        records: list[Record] = []
        with suppress(InputError):  # a broken quote is reported if this reading is the one chosen
            records.extend(islice(_records(lines, separator, row), 1 + SAMPLE_ROWS))
        if not records or records[0][0] != row:
            continue
        (first, *names), *sample = (cells for _, cells in records)
        names = [name.strip() for name in names]
        header = (first.strip().removeprefix("#").strip() or first, *names)
        readings = [header]
        if separator == " ":
            readings[:0] = [tuple(names)] * bool(_MARK.fullmatch(first))
            readings += [tuple(filterfalse(_UNIT.fullmatch, each)) for each in readings]
        if sample and _has_row_names(lines.text(records[1][0]), len(header), sample):
            readings.insert(0, ("", *header))
        yield from (Table(lines, separator, row, each, sample) for each in dict.fromkeys(readings))


def _has_row_names(line: str, width: int, sample: list[list[str]]) -> bool:
    """R's write.table starts each row with a name in quotes, has no header for it, and quotes no number."""
    is_quoted = line.startswith('"') and line.count('"') <= 2 * width
    return is_quoted and {*map(len, sample)} == {width + 1} and any(cells[-1].strip() for cells in sample)


def _heads_numbers(table: Table, needed: set[str]) -> bool:
    """Whether a row with a number in the needed column comes before any line that names it again."""
    places = [k for k, name in enumerate(table.names) if folded(name) in needed]
    for cells in table.sample:
        if table.fits(cells) and any(is_value(cells[k]) for k in places if k < len(cells)):
            return True
        if any(folded(cell.strip()) in needed for cell in cells):
            break
    return False


def _records(lines: Lines, separator: str, first_row: int) -> Iterator[Record]:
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


def no_column(header: str, columns: Sequence[str], name: str) -> InputError:
    names = [column for column in columns if column]
    hint = (
        "" if all(map(str.isidentifier, names)) else ". In a formula, put a name like `time (s)` in backticks"
    )
    return InputError(
        f"there is no column {quoted(name)}: {header} names {listed(names)}{hint}"
        + ". --columns renames them in order" * header.startswith("row")
    )
