"""A sheet reads as its CSV would, and a workbook that is far larger inside is refused."""

import io
import tracemalloc
from datetime import datetime
from zipfile import ZIP_DEFLATED, ZipFile

import pytest
from openpyxl import Workbook

import symcurv as sc

TABLE = [["x", "y"], [1, 2.5], [2, -4], [3, 1.234]]
SHEET = "xl/worksheets/sheet1.xml"


def workbook(**sheets):
    book, content = Workbook(), io.BytesIO()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save(content)
    return content.getvalue()


def edited(old, new, part=SHEET, table=TABLE, stated_size=None):
    original, content = ZipFile(io.BytesIO(workbook(Data=table))), io.BytesIO()
    with ZipFile(content, "w", ZIP_DEFLATED) as copy:
        for name in original.namelist():
            text = original.read(name).decode()
            assert name != part or old in text
            copy.writestr(name, text.replace(old, new, 1) if name == part else text)
        copy.getinfo(part).file_size = stated_size or copy.getinfo(part).file_size
    return content.getvalue()


def test_rows_are_the_sheet_s_own(read):
    rows = [
        ["Run 7,\nmorning"],
        [],
        [None, "x", "y", "note"],
        [None, 1, 2.5],
        [None, 900, None],
        [None, 3, "4", "a"],
    ]
    data = read(workbook(Data=[*rows, [None, "Total", 6.5], [], ["Signed"]]))
    assert (data.rows.tolist(), data.skipped, data.problem.y.texts()) == ([4, 6], (5,), ["2.5", "4"])


def test_a_sheet_is_chosen_and_the_others_are_named(read):
    content = workbook(About=[["Nothing here"]], Data=TABLE)
    assert read(content, sheet="Data").problem.y.texts() == ["2.5", "-4", "1.234"]
    assert "and not 'More'" in read(workbook(Data=TABLE, More=TABLE)).notes[0]
    for options, cause in (
        ({}, "'About', and not 'Data'. --sheet"),
        ({"sheet": "data"}, "has 'About', 'Data'"),
    ):
        with pytest.raises(sc.InputError, match=cause):
            read(content, **options)


def test_dates_are_days(read):
    content = workbook(Data=[["x", "y"], [datetime(2024, 1, 1), 1], [datetime(2024, 1, 2, 12), 2]])
    assert read(content).problem.x.floats.ravel().tolist() == [0, 1.5]


def test_wrong_dimensions_lose_no_row(read):
    assert read(edited('ref="A1:B4"', 'ref="A1:B2"')).problem.rows == 3


def test_each_cell_goes_where_its_address_says(read):
    rows = (f'<row r="{k}"><c r="B{k}"><v>{k}.5</v></c><c r="A{k}"><v>{k}</v></c></row>' for k in (7, 5, 6))
    data = read(edited("<sheetData>", "<sheetData>" + "".join(rows)))
    assert data.problem.y.texts() == ["2.5", "-4", "1.234", "5.5", "6.5", "7.5"]
    assert data.rows.tolist() == [2, 3, 4, 5, 6, 7]


WIDE_ROWS = "".join(f'<row r="{k}"><c r="XFD{k}"><v>1</v></c></row>' for k in range(5, 3000))
ENTITIES = '<!DOCTYPE a [<!ENTITY a "aaaaaaaaaa">]><worksheet'


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("</sheetData>", " " * 2**23 + "</sheetData>", "unpacks to more than 4 MiB"),
        ("</sheetData>", WIDE_ROWS + "</sheetData>", "unpacks to more than 4 MiB"),
        ("</sheetData>", '<row r="999999999999"><c><v>1</v></c></row></sheetData>', "not a sound"),
        ("</sheetData>", '<row r="2"><c r="A2"><v>9</v></c></row></sheetData>', "row 2 .* twice"),
        ("<worksheet", ENTITIES, "not a sound"),
        ("</sheetData>", "", "not a sound"),
    ],
    ids=["padding", "empty cells", "empty rows", "a cell twice", "entities", "broken"],
)
def test_a_workbook_past_the_limits_is_refused(read, old, new, cause):
    with pytest.raises(sc.InputError, match=cause):
        read(edited(old, new))


def test_a_part_is_not_unpacked_past_its_stated_size():
    content = edited("</sheets>", " " * 2**25 + "</sheets>", "xl/workbook.xml", stated_size=999)
    tracemalloc.start()
    try:
        with pytest.raises(sc.InputError, match="not a sound"):
            sc.Problem.from_formula("y ~ a*x", io.BytesIO(content))
        assert tracemalloc.get_traced_memory()[1] < 2**24
    finally:
        tracemalloc.stop()


def test_sheets_that_share_a_part_each_count(read):
    relation = 'xmlns:r="http://schemas.openxmlformats.org/officeDocument/2006/relationships" r:id="rId1"'
    sheets = f'<sheet name="Copy" sheetId="2" {relation}/>' * 500
    with pytest.raises(sc.InputError, match="unpacks to more"):
        read(edited("</sheets>", sheets + "</sheets>", "xl/workbook.xml", TABLE * 50))


@pytest.mark.parametrize(
    ("old", "element", "part"), [("</row>", "<c/>", SHEET), ("</cellXfs>", "<xf/>", "xl/styles.xml")]
)
def test_a_huge_row_or_list_of_styles_is_refused(read, old, element, part):
    content = io.BytesIO(edited(old, element * 2**21 + old, part))
    with ZipFile(content, "a") as archive:
        archive.writestr("picture.png", bytes(2**20))  # which makes room for the whole
    with pytest.raises(sc.InputError, match="limit of 8 MiB"):
        read(content.getvalue())


def test_an_xls_file_is_not_taken_for_text(read):
    with pytest.raises(sc.InputError, match=r"\.xlsx workbook.*CSV"):
        read(b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1" + bytes(504))


def test_a_sheet_is_only_for_a_workbook(read):
    with pytest.raises(sc.InputError, match="not one"):
        read("x,y\n1,2\n", sheet="Data")
