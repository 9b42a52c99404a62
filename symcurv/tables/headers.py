"""Finding a table's header, and with it the separator.

The formula says what to look for. Each early line, split by each separator, is a candidate if it names a
column of the formula's left side. A title may do so too, so the header is the candidate that has rows of
numbers below it, then the one that holds most of the formula's names, then the first.
"""

import re
from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import filterfalse, islice, product

from symcurv.errors import InputError
from symcurv.tables.cells import is_number
from symcurv.tables.dates import is_value
from symcurv.tables.layout import HEADER_LINES, SAMPLE_ROWS, Record, Table, folded, records_of
from symcurv.tables.lines import Lines

_MARK = re.compile(r"[#%!;/*@]+|.*:")  # "# x y", or "Data: y x"
_COMMENTED = re.compile(r'^#\s*("?)(.*)\1$')  # the mark hides a name's quotes from the CSV reader
_UNIT = re.compile(r"\(.*\)|\[.*\]")
_LINK = re.compile(r"(vs|v\.s)\.?|v\.|versus|against|over|of|and|for|with|as|by|on|in|to|the|[^\w#%]+")
_TITLE_WORDS = 8  # a longer line is more likely a header with a column such as `vs`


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
        (
            table
            for table in _readings(lines, rows, separators, wanted)
            if needed & {*map(folded, table.names)}
        ),
        key=lambda table: (_heads_numbers(table, needed), len(wanted & set(map(folded, table.names)))),
        default=None,
    )
    if best and best.doubt:
        raise InputError(best.doubt)
    return best, best is not None and _heads_numbers(best, needed)


def is_title(line: str, names: Collection[str] = ()) -> bool:
    """Whether a word such as `vs`, which is none of `names`, links the others into a phrase.

    One that is repeated gives units, as in `y / mV  x / s`.
    """
    words = folded(line).split()
    links = (word for word in words[1:-1] if _LINK.fullmatch(word) and word not in names)
    return len(words) <= _TITLE_WORDS and any(words.count(link) == 1 for link in links)


def _readings(
    lines: Lines, rows: Sequence[int], separators: Sequence[str], wanted: set[str]
) -> Iterator[Table]:
    """Every way to take one of `rows` as the header."""
    for row, separator in product(rows, separators):
        records: list[Record] = []
        with suppress(InputError):  # a broken quote is reported if this reading is the one chosen
            records.extend(islice(records_of(lines, separator, row), 1 + SAMPLE_ROWS))
        if not records or records[0][0] != row or (separator == " " and is_title(lines.text(row), wanted)):
            continue
        (first, *names), *sample = (cells for _, cells in records)
        names = [name.strip() for name in names]
        header = (_COMMENTED.sub(r"\2", first.strip()) or first, *names)
        table, readings = Table(lines, separator, row, header, sample), [header]
        if with_row_names := _with_row_names(table, [lines.text(k) for k, _ in records[1:]], wanted):
            yield with_row_names
        if separator == " ":
            readings[:0] = [tuple(names)] * bool(_MARK.fullmatch(first))
            readings += [tuple(filterfalse(_UNIT.fullmatch, each)) for each in readings]
        yield from (replace(table, names=each) for each in dict.fromkeys(readings))


def _with_row_names(table: Table, texts: list[str], wanted: set[str]) -> Table | None:
    """R's write.table starts each row with a name in quotes, has no header for it, and quotes no number.

    If the last column is empty, the rows may as well just end in a separator. The formula then decides: a
    column in use is neither empty nor numbers in quotes.
    """
    separator, names = table.separator, table.names
    if not all(text.startswith('"') for text in texts):
        return None
    raw = [text.rstrip("\n").split(separator) for text in texts]
    rows = [
        cells + [""] * (separator == " " and len(cells) == len(names) and not parts[-1])
        for cells, parts in zip(table.sample, raw, strict=True)
    ]
    if {*map(len, rows)} != {len(names) + 1} or not any(is_number(part) for parts in raw for part in parts):
        return None
    if any(parts[-1].strip() for parts in raw):
        return replace(table, names=("", *names))
    if folded(names[-1]) in wanted or not table.lines.text(table.header_row).startswith('"'):
        return None
    doubt = (
        f"the rows have one cell more than the header in {table.header}, and the last is empty. They may "
        "start with R's row names, or end in a separator. Name the columns in order, as in --columns ,x,y"
    )
    is_sure = folded(names[0]) in wanted and all(cells[0].isdecimal() for cells in rows)
    return replace(table, names=("", *names[:-1], ""), doubt=None if is_sure else doubt)


def _heads_numbers(table: Table, needed: set[str]) -> bool:
    """Whether a row with a number in the needed column comes before any line that names it again."""
    places = [k for k, name in enumerate(table.names) if folded(name) in needed]
    for cells in table.sample:
        is_row = table.fits(cells) or (len(cells) < len(table.names) and table.may_end_early)
        if is_row and any(is_value(cells[k]) for k in places if k < len(cells)):
            return True
        if any(folded(cell.strip()) in needed for cell in cells):
            break
    return False
