"""The process that unpacks a workbook.

It reads the file `workbook` in a folder, and writes each sheet that has cells to a numbered file of JSON lines there.
"""

import datetime
import zipfile
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any
from urllib.parse import unquote

import orjson
from lxml import etree
from python_calamine import (
    CalamineError,
    CalamineSheet,
    CalamineWorkbook,
    PasswordError,
    SheetTypeEnum,
    SheetVisibleEnum,
)

from linkcheck.lists.cells import tidy
from linkcheck.lists.formulas import Formula, link_formulas
from linkcheck.processes.child import serve_in_turn
from linkcheck.processes.spawn import limit_memory


def unpack(folder: Path, wanted: list[str]) -> dict[str, Any]:
    path = folder / "workbook"
    with open(path, "rb") as file:
        book = CalamineWorkbook.from_filelike(file)
    is_xlsx = zipfile.is_zipfile(path) and zipfile.Path(path, "xl/workbook.xml").exists()
    sheets = [sheet for sheet in book.sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet]
    by_name = {sheet.name.strip().casefold(): sheet.name for sheet in sheets}
    for name in wanted:
        if name.strip().casefold() not in by_name:
            return {"problem": f"has no sheet {name!r}; its sheets are {', '.join(map(repr, by_name.values()))}"}
    visible = [sheet.name for sheet in sheets if sheet.visible == SheetVisibleEnum.Visible]
    chosen = list(dict.fromkeys(by_name[name.strip().casefold()] for name in wanted)) or visible
    written: dict[str, int] = {}
    for name in chosen:
        sheet = book.get_sheet_by_name(name, load_merged_cells=False, load_hyperlinks=is_xlsx)
        links = _hyperlinks(sheet) if is_xlsx else {}
        formulas = link_formulas(path, name) if is_xlsx else {}
        with open(folder / str(len(written)), "wb") as file:
            file.writelines(_lines(sheet, links, formulas))
            if file.tell() and sheet.start:
                written[name] = sheet.start[1]
    return {"sheets": written, "others": [sheet.name for sheet in sheets if sheet.name not in chosen]}


def _hyperlinks(sheet: CalamineSheet) -> dict[int, dict[int, str]]:
    """By row and column. One link can cover a range, and even a whole column."""
    links: dict[int, dict[int, str]] = defaultdict(dict)
    last_row, last_column = sheet.end or (-1, -1)
    for link in sheet.hyperlinks:
        if link.target:
            (top, left), (bottom, right) = link.range
            target = f"{link.target}#{link.location}" if link.location else link.target
            for row in range(top, min(bottom, last_row) + 1):
                links[row].update(dict.fromkeys(range(left, min(right, last_column) + 1), target))
    return links


def _lines(
    sheet: CalamineSheet, links: dict[int, dict[int, str]], formulas: dict[int, dict[int, Formula]]
) -> Iterator[bytes]:
    if sheet.start is None:
        return
    left = sheet.start[1]
    # Only formulas look at other rows.
    grid = [list(map(_shown, row)) for row in sheet.to_python(skip_empty_area=False)] if formulas else []
    for number, values in enumerate(sheet.iter_rows()):
        if values.count("") == len(values) and number not in formulas:
            continue
        cells = [value if type(value) is str else _shown(value) for value in values]
        targets = {
            column: link for column, link in links.get(number, {}).items() if column >= left and cells[column - left]
        }
        targets |= {
            column: link for column, formula in formulas.get(number, {}).items() if (link := formula.link(grid))
        }
        cells += [""] * (max(targets, default=0) - left + 1 - len(cells))
        hidden = [(at - left, link) for at, link in targets.items() if at >= left and _hides(cells[at - left], link)]
        yield orjson.dumps([number + 1, cells, hidden], option=orjson.OPT_APPEND_NEWLINE)


def _hides(label: str, link: str) -> bool:
    """Excel adds a scheme, a slash and escapes to a link that is typed in; what was typed is the link then."""
    return unquote(tidy(label)).rstrip("/") not in (target := unquote(link).rstrip("/"), target.removeprefix("http://"))


def _shown(value: object) -> str:
    """As in a CSV file of the same sheet."""
    if isinstance(value, bool):
        return str(value).upper()
    if isinstance(value, float):
        return str(int(value)) if value.is_integer() and abs(value) < 1e16 else f"{value:.15g}"
    if isinstance(value, datetime.datetime) and value.time() == datetime.time():
        return str(value.date())
    return str(value)


class _Served:
    def unpack(self, folder: Path, wanted: list[str], memory: int) -> dict[str, Any]:
        limit_memory(memory)
        try:
            return unpack(folder, wanted)
        except PasswordError:
            return {"problem": "is protected by a password; save a copy without one"}
        except (CalamineError, zipfile.BadZipFile, etree.XMLSyntaxError) as error:
            why = "has cells too far apart" if "Cell limit" in str(error) else "is a damaged workbook"
            return {"problem": f"{why} ({str(error)[:200]})"}


if __name__ == "__main__":
    serve_in_turn(_Served())
