"""Workbooks. A process of its own unpacks them, since a few bytes can ask the library for all the memory there is."""

import os
import shutil
import tempfile
import zipfile
from collections.abc import Iterator
from pathlib import Path
from typing import IO, Any

import orjson

from linkcheck.errors import InputError
from linkcheck.items import Link
from linkcheck.lists.cells import labelled
from linkcheck.lists.limits import Limits, most_unpacked
from linkcheck.lists.reading import Reading, Sheet
from linkcheck.lists.table import Row
from linkcheck.lists.tables import read_parts, read_table
from linkcheck.processes.parent import BlockingChild
from linkcheck.processes.spawn import spawn


def read_workbook(file: IO[bytes], reading: Reading, limits: Limits) -> Iterator[Link]:
    source = reading.source
    _check_packing(file, source, limits)
    with tempfile.TemporaryDirectory(prefix="linkcheck-") as folder:
        file.seek(0)
        with open(Path(folder, "workbook"), "wb") as copy:
            shutil.copyfileobj(file, copy)
        unpacked = _unpack(folder, source, reading.options.sheet, limits.workbook_memory)
        sheets = {name: Path(folder, str(number)) for number, name in enumerate(unpacked["sheets"])}
        yield from read_parts(sheets, lambda path, sheet: read_table(_rows(path), sheet, reading), reading)
    for sheet in reading.sheets:
        sheet.places = {key: at + unpacked["sheets"][sheet.name] for key, at in sheet.places.items()}
    why = "--sheet does not name it" if reading.options.sheet else "it is hidden; name it with --sheet"
    reading.sheets += [Sheet(f"{source}#{name}", name, why_unread=why) for name in unpacked["others"]]


def _check_packing(file: IO[bytes], source: str, limits: Limits) -> None:
    file.seek(0)
    if file.read(2) != b"PK":
        return
    try:
        with zipfile.ZipFile(file) as archive:
            members = archive.infolist()
    except (zipfile.BadZipFile, NotImplementedError, ValueError) as error:
        raise InputError(f"{source} is a damaged workbook, or was cut short ({error})") from None
    if not any(member.filename.lower().startswith(("xl/", "xl\\", "content.xml")) for member in members):
        raise InputError(f"{source} is a zip file but not a workbook; unpack it, and name the list that is in it")
    limit = min(limits.bytes, most_unpacked(file.seek(0, os.SEEK_END)))
    if sum(member.file_size for member in members) > limit:
        raise InputError(f"{source} unpacks to more than {limit:,} bytes, the limit for a file of its size")


def _unpack(folder: str, source: str, sheets: tuple[str, ...], memory: int) -> dict[str, Any]:
    """`sheets`, whose rows are now in numbered files, each with its first column; and the `others`."""
    child = BlockingChild(spawn("linkcheck.lists.sheets", quiet=True))
    try:
        answer = child.call("unpack", Path(folder), list(sheets), memory)
    except Exception:
        raise InputError(
            f"{source} is a damaged workbook, or needs more than {memory // 10**9} GB of memory; save it as CSV"
        ) from None
    finally:
        child.stop()
    if "problem" in answer:
        raise InputError(f"{source} {answer['problem']}")
    return dict(answer)


def _rows(path: Path) -> Iterator[Row]:
    with open(path, "rb") as lines:
        for line in lines:
            number, cells, links = orjson.loads(line)
            for column, link in links:
                cells[column] = labelled(link, cells[column])
            yield number, cells
