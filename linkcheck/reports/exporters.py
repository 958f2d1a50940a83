"""Scrapy's exporters for the plain formats, made safe for text from strangers."""

import json
import re
from collections.abc import Iterable, Mapping
from functools import lru_cache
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
_NOT_PLAIN_XML = re.compile('[\x00-\x1f\ufffe\uffff&<>"]')
_ENTITIES = {"&": "&amp;", "<": "&lt;", ">": "&gt;", '"': "&quot;", "\t": "&#9;", "\n": "&#10;", "\r": "&#13;"}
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
    def export_item(self, item: Any) -> None:
        """Scrapy's own writes any name and character as it is, well-formed or not."""
        gap = f"\n{' ' * self.indent}" if self.indent else ""
        fields = "".join([gap + _element(name, value) for name, value in self.get_serialized_fields(item)])
        self.stream.write(f"<{self.item_element}>{fields}{gap[:1]}</{self.item_element}>\n")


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


def cell_text(value: Any) -> str:
    return value if type(value) is str else "" if value is None else str(flat(value))


def xml_escaped(text: str) -> str:
    """For an element or an attribute. A character that XML cannot hold becomes U+FFFD."""
    return _NOT_PLAIN_XML.sub(lambda found: _ENTITIES.get(found[0], "\ufffd"), text)


def _element(name: str, value: Any) -> str:
    if isinstance(value, dict):
        inside = "".join([_element(str(key), inner) for key, inner in value.items()])
    elif isinstance(value, list):
        inside = "".join([_element("value", inner) for inner in value])
    else:
        inside = "" if value is None else xml_escaped(str(value))
    start, end = _tags(name)
    return start + inside + end


@lru_cache(maxsize=1000)
def _tags(name: str) -> tuple[str, str]:
    """A column whose name no element can have keeps it in an attribute."""
    tag = _NOT_IN_A_NAME.sub("_", name)
    tag = tag if tag[:1].isalpha() or tag.startswith("_") else f"_{tag}"
    return f"<{tag}>" if tag == name else f'<{tag} name="{xml_escaped(name)}">', f"</{tag}>"
