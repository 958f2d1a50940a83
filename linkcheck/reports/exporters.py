"""What all exporters share, and those for JSON and CSV, safe for text from strangers.

Scrapy's feeds use them, but they do not import Scrapy, which would take longer than checking most folders does.
"""

import csv
import json
import re
from collections.abc import Iterable, Mapping, Sequence
from functools import lru_cache
from io import TextIOWrapper
from json.encoder import encode_basestring, encode_basestring_ascii
from operator import attrgetter
from types import NoneType
from typing import IO, Any

from linkcheck.items import COLUMNS, Result
from linkcheck.reports.spelling import Columns, Spelling, cell_text, flat, side_by_side

_OURS, _our_values = frozenset(COLUMNS), attrgetter(*COLUMNS)
_STARTS_NO_FORMULA = frozenset("abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789[")
_FORMULA = re.compile(r"[\t\r]|\s*(?:[=@＝＠]|[+\-＋－](?![\d.,]*$))")


class RowExporter:
    """Has the methods and keywords of Scrapy's BaseItemExporter. Only an item that is no Result needs that class."""

    def __init__(
        self,
        file: IO[bytes],
        *,
        fields_to_export: Mapping[str, str] | Iterable[str] | None = None,
        encoding: str | None = None,
        indent: int | None = None,
        export_empty_fields: bool = False,
        **of_format: Any,
    ) -> None:
        self.file = file
        self.fields_to_export, self.export_empty_fields = fields_to_export, export_empty_fields
        self.encoding, self.indent = encoding, indent
        self._of_format = of_format

    def start_exporting(self) -> None:
        pass

    def export_item(self, item: Any) -> None:
        raise NotImplementedError

    def finish_exporting(self) -> None:
        pass

    def get_serialized_fields(
        self, item: Any, default_value: Any = None, include_empty: bool | None = None
    ) -> Iterable[tuple[str, Any]]:
        fields = self.fields_to_export
        if not isinstance(item, Result):
            from scrapy.exporters import PythonItemExporter

            scrapys = PythonItemExporter(fields_to_export=fields, export_empty_fields=self.export_empty_fields)
            return scrapys.get_serialized_fields(item, default_value, include_empty)
        row = item.row()
        if fields is None:
            return row.items()
        return zip(fields.values() if isinstance(fields, Mapping) else fields, map(row.get, fields), strict=True)

    def headings(self) -> list[str]:
        fields = self.fields_to_export or ()
        return list(fields.values() if isinstance(fields, Mapping) else fields)

    def _whole_row(self, item: Any) -> tuple[Any, ...] | None:
        """Its values, if it is a result that is exported as it stands. Nearly every item of a crawl is."""
        if type(item) is not Result or not _OURS.isdisjoint(extra := item.extra):
            return None
        is_whole = self.fields_to_export is None or self.fields_to_export == [*COLUMNS, *extra]
        return (*_our_values(item), *extra.values()) if is_whole else None


class TableExporter(RowExporter):
    def export_columns(self, columns: Columns) -> None:
        """Many rows, as `export_item` would write them but several times sooner. It knows no keywords of a format."""
        raise NotImplementedError


class JsonLinesExporter(TableExporter):
    def __init__(self, file: IO[bytes], **keywords: Any) -> None:
        super().__init__(file, **keywords)
        self.encoder = json.JSONEncoder(**{"ensure_ascii": not self.encoding, "default": _as_json, **self._of_format})
        encode, self._template = self.encoder.encode, lru_cache(maxsize=100)(self._template_for)
        self._spelling = Spelling(
            text=encode_basestring_ascii if self.encoder.ensure_ascii else encode_basestring,
            other=encode,
            by_type={int: repr, NoneType: lambda _: "null", list: lambda each: encode(each) if each else "[]"},
        )

    def export_item(self, item: Any) -> None:
        self._write(self._object(item) + "\n")

    def export_columns(self, columns: Columns) -> None:
        self._write(self._objects(columns, "", "\n"))

    def _object(self, item: Any) -> str:
        if self._of_format or self.encoder.indent or (values := self._whole_row(item)) is None:
            return self.encoder.encode(dict(self.get_serialized_fields(item)))
        return self._template(*item.extra) % tuple(self._spelling.of_each(values))

    def _template_for(self, *of_list: str) -> str:
        names = (self._spelling.of(str(name)).replace("%", "%%") for name in (*COLUMNS, *of_list))
        return "{" + ", ".join(f"{name}: %s" for name in names) + "}"

    def _objects(self, columns: Columns, before: str, after: str) -> str:
        parts: list[str | list[str]] = []
        for name, column in zip(self.headings(), columns, strict=True):
            parts += (", " if parts else before + "{", self._spelling.of(name), ": ", self._spelling.of_column(column))
        return side_by_side([*parts, "}" + after], len(columns[0]))

    def _write(self, text: str) -> None:
        self.file.write(text.encode(self.encoding or "utf-8"))


class JsonExporter(JsonLinesExporter):
    def start_exporting(self) -> None:
        self.encoder.indent = self.indent or None  # type: ignore[assignment]
        self._line_end, self._comma = "" if self.indent is None else "\n", ""
        self._write("[" + self._line_end)

    def export_item(self, item: Any) -> None:
        self._write_members(self._object(item))

    def export_columns(self, columns: Columns) -> None:
        comma = "," + self._line_end
        self._write_members(self._objects(columns, comma, "").removeprefix(comma))

    def finish_exporting(self) -> None:
        self._write(self._line_end + "]")

    def _write_members(self, members: str) -> None:
        self._write(self._comma + members)
        self._comma = "," + self._line_end


class TextExporter(TableExporter):
    def __init__(self, file: IO[bytes], errors: str | None, **keywords: Any) -> None:
        super().__init__(file, **keywords)
        self.stream = TextIOWrapper(file, self.encoding or "utf-8", errors, newline="", write_through=True)

    def finish_exporting(self) -> None:
        self.stream.detach()  # The file is the caller's to close.


class CsvExporter(TextExporter):
    def __init__(
        self, file: IO[bytes], include_headers_line: bool = True, errors: str | None = None, **keywords: Any
    ) -> None:
        keywords.pop("join_multivalued", None)  # `flat` does the joining.
        super().__init__(file, errors, **keywords)
        self.include_headers_line = include_headers_line
        self.csv_writer = csv.writer(self.stream, **self._of_format)
        self._spelling = Spelling(
            text=_csv_cell,
            other=lambda value: _csv_cell(cell_text(value)),
            by_type={int: repr, float: repr, NoneType: lambda _: "", list: _csv_list},
        )

    def start_exporting(self) -> None:
        if self.include_headers_line and self.fields_to_export:
            self._write_row(self.headings())
            self.include_headers_line = False

    def export_item(self, item: Any) -> None:
        if not self.fields_to_export:
            self.fields_to_export = [name for name, _ in self.get_serialized_fields(item)]
            self.start_exporting()
        self._write_row(
            self._whole_row(item)
            or [value for _, value in self.get_serialized_fields(item, default_value="", include_empty=True)]
        )

    def export_columns(self, columns: Columns) -> None:
        parts = [part for column in columns for part in (",", self._spelling.of_column(column))]
        self.stream.write(side_by_side([*parts[1:], "\r\n"], len(columns[0])))

    def _write_row(self, values: Sequence[Any]) -> None:
        """The library is for another dialect, and for a lone cell, which needs quotes if it is empty."""
        if self._of_format or len(values) == 1:
            self.csv_writer.writerow([spreadsheet_text(flat(value)) for value in values])
        else:
            self.stream.write(",".join(self._spelling.of_each(values)) + "\r\n")


def _as_json(value: Any) -> Any:
    """For a date, a set or the like, which only a user's Scrapy component can have put in a row."""
    from scrapy.utils.serialize import ScrapyJSONEncoder

    return ScrapyJSONEncoder().default(value)


def spreadsheet_text(value: Any) -> Any:
    """A leading apostrophe keeps a spreadsheet from running a cell as a formula. A plain number needs none."""
    return f"'{value}" if isinstance(value, str) and _FORMULA.match(value) else value


def _csv_cell(text: str) -> str:
    """As `csv.writer` has it, which takes several times as long since it goes character by character."""
    if text[:1] not in _STARTS_NO_FORMULA:
        text = spreadsheet_text(text)
    if "," in text or '"' in text or "\n" in text or "\r" in text:
        return '"' + text.replace('"', '""') + '"'
    return text


def _csv_list(values: list[Any]) -> str:
    return _csv_cell(flat(values)) if values else ""
