"""Files in the formats that vendors send, made in memory."""

import io
import zipfile

import xlsxwriter


def zipped(members, method=zipfile.ZIP_DEFLATED):
    out = io.BytesIO()
    with zipfile.ZipFile(out, "w", method) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return out.getvalue()


def workbook(rows=None, options=None, **sheets):
    """A cell is a value, or a value and its number format. A formula has its result third."""
    out = io.BytesIO()
    options = {"in_memory": True, "strings_to_urls": False} | (options or {})
    with xlsxwriter.Workbook(out, options) as book:
        for name, sheet_rows in (sheets or {"Sheet1": rows}).items():
            sheet = book.add_worksheet(name)
            if name.startswith("hidden"):
                sheet.hide()
            for r, row in enumerate(sheet_rows):
                for c, cell in enumerate(row):
                    value, code, *result = cell if isinstance(cell, tuple) else (cell, None)
                    style = code and book.add_format({"num_format": code})
                    sheet.write(r, c, value, style, *result)
    return out.getvalue()


def with_part(book, name, change):
    """The workbook, with the text of one part passed through `change`."""
    with zipfile.ZipFile(io.BytesIO(book)) as archive:
        parts = {part: archive.read(part) for part in archive.namelist()}
    return zipped(parts | {name: change(parts[name].decode())})
