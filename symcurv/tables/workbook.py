"""A sheet of an .xlsx workbook as comma-separated text, with a line for each of its rows."""

import csv
import io
import warnings
from collections import defaultdict
from collections.abc import Iterator
from contextlib import closing
from datetime import timedelta
from typing import Any, NamedTuple
from zipfile import ZIP_DEFLATED, ZIP_STORED, ZipFile

from symcurv import limits
from symcurv.errors import InputError, quoted
from symcurv.tables.layout import quoted_list

_ROWS = 2**20  # the most that a sheet can have


class Sheet(NamedTuple):
    text: str
    notes: list[str]


def is_workbook(content: bytes) -> bool:
    """Or an .xls file, which is then refused as a workbook and not as text."""
    return content.startswith((b"PK\3\4", b"\xd0\xcf\x11\xe0"))


def read_sheet(content: bytes, name: str | None) -> Sheet:
    """The named sheet, or the first that is visible. A formula gives the value that was saved with it."""
    from openpyxl import load_workbook

    room = min(max(limits.WORKBOOK_GROWTH * len(content), 2**22), limits.WORKBOOK_BYTES)
    try:
        with (
            warnings.catch_warnings(action="ignore"),  # of styles and other parts that are not read
            closing(load_workbook(_Unpacked(content, room), True, data_only=True, keep_links=False)) as book,
        ):
            sheet = _chosen(book.worksheets, name)
            others = [other.title for other in book.worksheets if other is not sheet and name is None]
            note = f"The sheet in use is {quoted(sheet.title)}, and not {quoted_list(others)}."
            return Sheet(_as_text(sheet, room), [f"{note} --sheet chooses another."] if others else [])
    except InputError:
        raise
    except Exception as error:  # openpyxl passes on whatever its zip and XML readers raise
        if isinstance(error.__cause__, InputError):
            raise error.__cause__ from None
        raise InputError(
            f"this is not a sound .xlsx workbook ({quoted(error)}). Save it as CSV UTF-8"
        ) from None


class _Unpacked(io.BytesIO):
    """The archive uncompressed. A part may be larger than it states, and many sheets may share one."""

    def __init__(self, content: bytes, room: int) -> None:
        super().__init__()
        self._room, self._left = room, 2**20
        with ZipFile(io.BytesIO(content)) as packed, ZipFile(self, "w") as unpacked:
            if sum(part.file_size for part in packed.infolist()) > room:
                raise _too_large(room)
            for part in packed.infolist():
                if part.compress_type not in (ZIP_STORED, ZIP_DEFLATED):  # zipfile bounds no other
                    raise ValueError("unknown compression")
                xml = packed.open(part).read(part.file_size)
                _refuse_large_trees(part.filename, xml)
                unpacked.writestr(part.filename, xml)
                self._left += 2 * part.file_size  # a sheet is read for its size, and again for its cells

    def read(self, size: int | None = -1, /) -> bytes:
        data = super().read(size)
        self._left -= len(data)
        if self._left < 0:
            raise _too_large(self._room)
        return data


def _refuse_large_trees(name: str, xml: bytes) -> None:
    """openpyxl holds the styles whole, and each row, in up to a hundred times the room of their XML."""
    rows = xml.partition(b"sheetData>")[2].rpartition(b"sheetData>")[0].split(b"row")
    if max(map(len, [xml] if name == "xl/styles.xml" else rows)) > limits.WORKBOOK_TREE_BYTES:
        raise InputError(
            f"a row of the workbook, or its styles, unpack to more than the limit of "
            f"{limits.WORKBOOK_TREE_BYTES // 2**20} MiB. Save the sheet as CSV UTF-8"
        )


def _chosen(sheets: list[Any], name: str | None) -> Any:
    for sheet in sorted(sheets, key=lambda sheet: sheet.sheet_state != "visible"):
        if name in (sheet.title, None):
            return sheet
    raise InputError(
        f"there is no sheet {quoted(name)}: the workbook has {quoted_list([s.title for s in sheets])}"
    )


def _as_text(sheet: Any, room: int) -> str:
    """Empty and repeated cells take next to no room in the workbook, so the text is measured too."""
    rows, width, size = defaultdict[int, dict[int, str]](dict), 0, 0
    for row, column, value in _filled_cells(sheet):
        if not 0 < row <= _ROWS or column in rows[row]:
            raise ValueError(f"row {row} is outside the sheet, or has a cell twice")
        rows[row][column] = _cell_text(value)
        width, size = max(width, column), size + len(rows[row][column])
        if size + width * len(rows) > room:
            raise _too_large(room)
    text, columns = io.StringIO(), range(1, width + 1)
    csv.writer(text, lineterminator="\n").writerows(
        map(rows[row].get, columns) if row in rows else () for row in range(1, max(rows, default=0) + 1)
    )
    return text.getvalue()


def _filled_cells(sheet: Any) -> Iterator[tuple[int, int, object]]:
    """Each with its own row and column. `iter_rows` would drop any that is stored out of order."""
    from openpyxl.worksheet._reader import WorkSheetParser

    book = sheet.parent
    with sheet._get_source() as source:
        parser = WorkSheetParser(
            source, sheet._shared_strings, True, book.epoch, book._date_formats, book._timedelta_formats
        )
        for _, cells in parser.parse():
            yield from ((c["row"], c["column"], c["value"]) for c in cells if c["value"] is not None)


def _cell_text(value: object) -> str:
    if isinstance(value, timedelta):
        return repr(value.total_seconds())
    return " ".join(str(value).splitlines())


def _too_large(room: int) -> InputError:
    return InputError(
        f"the workbook unpacks to more than {room // 2**20:,} MiB, the limit for one of its size. "
        "Save the sheet as CSV UTF-8"
    )
