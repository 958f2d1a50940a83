"""Rows as XML, safe for text from strangers."""

import re
from functools import lru_cache, partial
from types import NoneType
from typing import IO, Any

from linkcheck.reports.exporters import TextExporter
from linkcheck.reports.spelling import Columns, Spelling, side_by_side

_NOT_PLAIN_XML = re.compile('[\x00-\x1f\ufffe\uffff&<>"]')
_ENTITIES = {"&": "&amp;", "<": "&lt;", ">": "&gt;", '"': "&quot;", "\t": "&#9;", "\n": "&#10;", "\r": "&#13;"}
_NOT_IN_A_NAME = re.compile(r"[^A-Za-z0-9_.\-\u00c0-\u00d6\u00d8-\u00f6\u00f8-\u0131\u0410-\u044f\u4e00-\u9fa5]")


class XmlExporter(TextExporter):
    def __init__(
        self, file: IO[bytes], item_element: str = "item", root_element: str = "items", **keywords: Any
    ) -> None:
        super().__init__(file, "xmlcharrefreplace", **keywords)
        self.item_element, self.root_element = item_element, root_element
        self._gap = f"\n{' ' * self.indent}" if self.indent else ""
        self._start, self._end = f"<{item_element}>", f"{self._gap[:1]}</{item_element}>\n"

    def start_exporting(self) -> None:
        self.stream.write(f'<?xml version="1.0" encoding="{self.stream.encoding}"?>\n<{self.root_element}>')
        self.stream.write("" if self.indent is None else "\n")

    def export_item(self, item: Any) -> None:
        fields = "".join([self._gap + _element(name, value) for name, value in self.get_serialized_fields(item)])
        self.stream.write(self._start + fields + self._end)

    def export_columns(self, columns: Columns) -> None:
        parts: list[str | list[str]] = [self._start]
        for (start, end), column in zip(map(_tags, self.headings()), columns, strict=True):
            parts += (self._gap + start, _XML.of_column(column), end)
        self.stream.write(side_by_side([*parts, self._end], len(columns[0])))

    def finish_exporting(self) -> None:
        self.stream.write(f"</{self.root_element}>")
        super().finish_exporting()


def xml_escaped(text: str) -> str:
    """For an element or an attribute. A character that XML cannot hold becomes U+FFFD."""
    if text.isprintable() and not ("&" in text or "<" in text or ">" in text or '"' in text):
        return text
    return _NOT_PLAIN_XML.sub(lambda found: _ENTITIES.get(found[0], "\ufffd"), text)


def _element(name: str, value: Any) -> str:
    start, end = _tags(name)
    return start + _XML.of(value) + end


def _xml_content(value: Any) -> str:
    if isinstance(value, dict):
        return "".join(map(_element, map(str, value), value.values()))
    if isinstance(value, list):
        return "".join(map(partial(_element, "value"), value)) if value else ""
    return xml_escaped(str(value))


_XML = Spelling(text=xml_escaped, other=_xml_content, by_type={int: repr, NoneType: lambda _: ""})


@lru_cache(maxsize=1000)
def _tags(name: str) -> tuple[str, str]:
    """A column whose name no element can have keeps it in an attribute."""
    tag = _NOT_IN_A_NAME.sub("_", name)
    tag = tag if tag[:1].isalpha() or tag.startswith("_") else f"_{tag}"
    return f"<{tag}>" if tag == name else f'<{tag} name="{xml_escaped(name)}">', f"</{tag}>"
