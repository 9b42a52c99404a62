"""A sheet of an .xlsx workbook as comma-separated text, with a line for each of its rows."""

import csv
import io
import warnings
from contextlib import closing
from datetime import timedelta
from typing import Any, NamedTuple
from zipfile import ZipFile

from symcurv import limits
from symcurv.errors import InputError, quoted
from symcurv.tables.layout import listed

_ROWS = 2**20  # the most that a sheet can have


class Sheet(NamedTuple):
    text: str
    notes: list[str]


def is_workbook(content: bytes) -> bool:
    return content.startswith(b"PK\3\4")


def read_sheet(content: bytes, name: str | None) -> Sheet:
    """The named sheet, or the first that is visible. A formula gives the value that was saved with it."""
    from openpyxl import load_workbook

    room = min(max(limits.WORKBOOK_GROWTH * len(content), 2**22), limits.WORKBOOK_BYTES)
    try:
        if sum(part.file_size for part in ZipFile(io.BytesIO(content)).infolist()) > room:
            raise _too_large(room)
        with (
            warnings.catch_warnings(action="ignore"),  # of styles and other parts that are not read
            closing(load_workbook(io.BytesIO(content), True, data_only=True, keep_links=False)) as book,
        ):
            sheet = _chosen(book.worksheets, name)
            others = [other.title for other in book.worksheets if other is not sheet and name is None]
            note = f"Read the sheet {quoted(sheet.title)}, and not {listed(others)}. --sheet chooses another."
            return Sheet(_as_text(sheet, room), [note] if others else [])
    except InputError:
        raise
    except Exception as error:  # openpyxl passes on whatever its zip and XML readers raise
        raise InputError(
            f"this is not a sound .xlsx workbook ({quoted(error)}). Save it as CSV UTF-8"
        ) from None


def _chosen(sheets: list[Any], name: str | None) -> Any:
    for sheet in sheets:
        if sheet.title == name or (name is None and sheet.sheet_state == "visible"):
            return sheet
    raise InputError(
        f"there is no sheet {quoted(name)}: the workbook has {listed([s.title for s in sheets])}"
    )


def _as_text(sheet: Any, room: int) -> str:
    """Empty and repeated cells take next to no room in the workbook, so the text is measured too."""
    sheet.reset_dimensions()  # some programs state them wrongly
    rows, size = list[list[str]](), 0
    for cells in sheet.iter_rows(values_only=True):
        rows.append(texts := list[str]())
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
