"""Scrapy's exporters for the plain formats, made safe for text from strangers."""

import json
import re
from collections.abc import Iterable, Mapping
from typing import Any

from scrapy.exporters import (
    BaseItemExporter,
    CsvItemExporter,
    JsonItemExporter,
    JsonLinesItemExporter,
    XmlItemExporter,
)

from linkcheck.items import Result

_FORMULA = re.compile(r"[\t\r]|\s*[=+\-@＝＋－＠](?![\d.,]*$)")
_NOT_IN_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")
_NOT_IN_A_NAME = re.compile(r"[^A-Za-z0-9_.\-\u00c0-\u00d6\u00d8-\u00f6\u00f8-\u0131\u0410-\u044f\u4e00-\u9fa5]")


class RowExporter(BaseItemExporter):
    """Reads a Result's row directly, which is several times quicker than field by field through an adapter."""

    def get_serialized_fields(
        self, item: Any, default_value: Any = None, include_empty: bool | None = None
    ) -> Iterable[tuple[str, Any]]:
        if not isinstance(item, Result):
            return super().get_serialized_fields(item, default_value, include_empty)
        row, fields = item.row(), self.fields_to_export
        if fields is None:
            return row.items()
        if isinstance(fields, Mapping):
            return [(heading, row.get(name)) for name, heading in fields.items()]
        return [(name, row.get(name)) for name in fields]

    def headings(self) -> list[str]:
        fields = self.fields_to_export or ()
        return list(fields.values() if isinstance(fields, Mapping) else fields)


class JsonLinesExporter(RowExporter, JsonLinesItemExporter):
    pass


class JsonExporter(RowExporter, JsonItemExporter):
    pass


class CsvExporter(RowExporter, CsvItemExporter):
    def start_exporting(self) -> None:
        if self.include_headers_line and self.fields_to_export:
            self.csv_writer.writerow(map(spreadsheet_text, self.headings()))
            self.include_headers_line = False

    def export_item(self, item: Any) -> None:
        if not self.fields_to_export:
            self.fields_to_export = [name for name, _ in self.get_serialized_fields(item)]
            self.start_exporting()
        cells = self.get_serialized_fields(item, default_value="", include_empty=True)
        self.csv_writer.writerow([spreadsheet_text(flat(value)) for _, value in cells])


class XmlExporter(RowExporter, XmlItemExporter):
    def get_serialized_fields(
        self, item: Any, default_value: Any = None, include_empty: bool | None = None
    ) -> Iterable[tuple[str, Any]]:
        fields = super().get_serialized_fields(item, default_value, include_empty)
        return [(_element_name(name), _xml_value(value)) for name, value in fields]


def flat(value: Any) -> Any:
    """A value for one cell: warnings are joined by spaces, and anything else that nests is JSON."""
    if not isinstance(value, list | dict):
        return value
    if isinstance(value, list) and all(isinstance(word, str) and " " not in word for word in value):
        return " ".join(value)
    return json.dumps(value, ensure_ascii=False)


def spreadsheet_text(value: Any) -> Any:
    """A leading apostrophe keeps a spreadsheet from running a cell as a formula. A plain number needs none."""
    return f"'{value}" if isinstance(value, str) and _FORMULA.match(value) else value


def xml_text(text: str) -> str:
    return _NOT_IN_XML.sub("\ufffd", text)


def _xml_value(value: Any) -> Any:
    if isinstance(value, dict):
        return {_element_name(name): _xml_value(inner) for name, inner in value.items()}
    if isinstance(value, list):
        return list(map(_xml_value, value))
    return "" if value is None else xml_text(str(value))


def _element_name(name: str) -> str:
    name = _NOT_IN_A_NAME.sub("_", name)
    return name if name[:1].isalpha() or name.startswith("_") else f"_{name}"
