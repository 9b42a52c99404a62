"""A sheet of an .xlsx workbook as comma-separated text, with a line for each of its rows."""

import csv
import io
import warnings
from contextlib import closing
from datetime import timedelta
from typing import Any, NamedTuple
from zipfile import ZIP_DEFLATED, ZIP_STORED, ZipFile

from symcurv import limits
from symcurv.errors import InputError, quoted
from symcurv.tables.layout import listed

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
            note = f"Read the sheet {quoted(sheet.title)}, and not {listed(others)}. --sheet chooses another."
            return Sheet(_as_text(sheet, room), [note] if others else [])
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
        f"there is no sheet {quoted(name)}: the workbook has {listed([s.title for s in sheets])}"
    )


def _as_text(sheet: Any, room: int) -> str:
    """Empty and repeated cells take next to no room in the workbook, so the text is measured too."""
    sheet.reset_dimensions()  # some programs state them wrongly
    rows, empty, size = list[list[str]](), list[str](), 0
    for cells in sheet.iter_rows(values_only=True):
        rows.append(texts := list[str]() if cells else empty)
        for cell in cells:
            texts.append(_cell_text(cell))
            if (size := size + len(texts[-1]) + 1) > room:
                raise _too_large(room)
        if len(rows) > _ROWS:
            raise ValueError(f"a sheet has at most {_ROWS:,} rows")
    width, text = max(map(len, rows), default=0), io.StringIO()
    if width * sum(map(bool, rows)) > room:
        raise _too_large(room)
    csv.writer(text, lineterminator="\n").writerows(row and row + [""] * (width - len(row)) for row in rows)
    return text.getvalue()


def _cell_text(value: object) -> str:
    if isinstance(value, timedelta):
        return repr(value.total_seconds())
    return "" if value is None else " ".join(str(value).splitlines())


def _too_large(room: int) -> InputError:
    return InputError(
        f"the workbook unpacks to more than {room // 2**20:,} MiB, the limit for one of its size. "
        "Save the sheet as CSV UTF-8"
    )
