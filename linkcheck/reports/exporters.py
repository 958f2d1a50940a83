"""Exporters for the plain formats, safe for text from strangers.

Scrapy's feeds use them, but they do not import Scrapy, which would take longer than checking most folders does.
"""

import csv
import json
import re
from collections.abc import Iterable, Mapping
from functools import lru_cache
from io import TextIOWrapper
from typing import IO, Any

from linkcheck.items import Result

_FORMULA = re.compile(r"[\t\r]|\s*[=+\-@＝＋－＠](?![\d.,]*$)")
_NOT_PLAIN_XML = re.compile('[\x00-\x1f\ufffe\uffff&<>"]')
_ENTITIES = {"&": "&amp;", "<": "&lt;", ">": "&gt;", '"': "&quot;", "\t": "&#9;", "\n": "&#10;", "\r": "&#13;"}
_NOT_IN_A_NAME = re.compile(r"[^A-Za-z0-9_.\-\u00c0-\u00d6\u00d8-\u00f6\u00f8-\u0131\u0410-\u044f\u4e00-\u9fa5]")


class RowExporter:
    """Has the methods and keywords of Scrapy's BaseItemExporter. Only an item that is no Result needs that class."""

    def __init__(
        self,
        file: IO[bytes] | None = None,
        *,
        fields_to_export: Mapping[str, str] | Iterable[str] | None = None,
        encoding: str | None = None,
        indent: int | None = None,
        export_empty_fields: bool = False,
        dont_fail: bool = True,
        **of_format: Any,
    ) -> None:
        if file is not None:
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
        if fields is None or fields == list(row):
            return row.items()
        if isinstance(fields, Mapping):
            return [(heading, row.get(name)) for name, heading in fields.items()]
        return [(name, row.get(name)) for name in fields]

    def headings(self) -> list[str]:
        fields = self.fields_to_export or ()
        return list(fields.values() if isinstance(fields, Mapping) else fields)


class JsonLinesExporter(RowExporter):
    def __init__(self, file: IO[bytes], **keywords: Any) -> None:
        super().__init__(file, **keywords)
        self.encoder = json.JSONEncoder(**{"ensure_ascii": not self.encoding, "default": _as_json, **self._of_format})

    def export_item(self, item: Any) -> None:
        self._write(self.encoder.encode(dict(self.get_serialized_fields(item))) + "\n")

    def _write(self, text: str) -> None:
        self.file.write(text.encode(self.encoding or "utf-8"))


class JsonExporter(JsonLinesExporter):
    def start_exporting(self) -> None:
        self.encoder.indent = self.indent or None  # type: ignore[assignment]
        self._line_end, self._comma = "" if self.indent is None else "\n", ""
        self._write("[" + self._line_end)

    def export_item(self, item: Any) -> None:
        self._write(self._comma + self.encoder.encode(dict(self.get_serialized_fields(item))))
        self._comma = "," + self._line_end

    def finish_exporting(self) -> None:
        self._write(self._line_end + "]")


class _TextExporter(RowExporter):
    def __init__(self, file: IO[bytes], errors: str | None, **keywords: Any) -> None:
        super().__init__(file, **keywords)
        self.stream = TextIOWrapper(file, self.encoding or "utf-8", errors, newline="", write_through=True)

    def finish_exporting(self) -> None:
        self.stream.detach()  # The file is the caller's to close.


class CsvExporter(_TextExporter):
    def __init__(
        self, file: IO[bytes], include_headers_line: bool = True, errors: str | None = None, **keywords: Any
    ) -> None:
        keywords.pop("join_multivalued", None)  # `flat` does the joining.
        super().__init__(file, errors, **keywords)
        self.include_headers_line = include_headers_line
        self.csv_writer = csv.writer(self.stream, **self._of_format)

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


class XmlExporter(_TextExporter):
    def __init__(
        self, file: IO[bytes], item_element: str = "item", root_element: str = "items", **keywords: Any
    ) -> None:
        super().__init__(file, "xmlcharrefreplace", **keywords)
        self.item_element, self.root_element = item_element, root_element

    def start_exporting(self) -> None:
        self.stream.write(f'<?xml version="1.0" encoding="{self.stream.encoding}"?>\n<{self.root_element}>')
        self.stream.write("" if self.indent is None else "\n")

    def export_item(self, item: Any) -> None:
        gap = f"\n{' ' * self.indent}" if self.indent else ""
        fields = "".join([gap + _element(name, value) for name, value in self.get_serialized_fields(item)])
        self.stream.write(f"<{self.item_element}>{fields}{gap[:1]}</{self.item_element}>\n")

    def finish_exporting(self) -> None:
        self.stream.write(f"</{self.root_element}>")
        super().finish_exporting()


def _as_json(value: Any) -> Any:
    """For a date, a set or the like, which only a user's Scrapy component can have put in a row."""
    from scrapy.utils.serialize import ScrapyJSONEncoder

    return ScrapyJSONEncoder().default(value)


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
