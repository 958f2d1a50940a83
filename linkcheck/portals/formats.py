"""Warns when what a resource serves contradicts the format that the portal declares for it."""

import re
from typing import Any

from linkcheck.items import Result
from linkcheck.reasons import Caveat, Verdict
from linkcheck.verdicts.caveats import starts_as_page
from linkcheck.verdicts.evidence import KEPT_BYTES

# A media type that matches none of these, such as text/plain or application/octet-stream, contradicts nothing.
_SERVED = {
    "html": r"text/html|application/xhtml\+xml",
    "image": r"image/.*",
    "json": r".*[/+]json|application/x-ndjson",
    "xml": r".*[/+]xml",
    "csv": r".*/(?:x-)?csv|text/(?:comma|tab)-separated-values",
    "pdf": r"application/(?:x-)?pdf",
    "zip": r"application/(?:x-)?zip(?:-compressed)?|application/vnd\.google-earth\.kmz",
    "xls": r"application/vnd\.ms-excel",  # Also what Windows servers call CSV.
    "sheet": r"application/vnd\..*(?:spreadsheetml\.sheet|opendocument\.spreadsheet)",
    "document": r"application/(?:msword|vnd\..*(?:wordprocessingml\.document|opendocument\.text))",
}
# Declared formats, and the kinds that they may be served as. APIs and map services may serve anything.
_FITS = {
    "csv tsv": {"csv", "xls"},
    "txt": {"csv", "xls", "json", "xml"},
    "json geojson topojson json-ld jsonld jsonl ndjson": {"json"},
    "xml gml kml gpx rss atom": {"xml"},
    "xls xlsx excel ods": {"xls", "sheet", "zip"},
    "doc docx odt": {"document", "zip"},
    "pdf": {"pdf"},
    "zip shp shapefile kmz gtfs gpkg parquet": {"zip"},
    "png jpg jpeg gif": {"image"},
    "tif tiff geotiff": {"image", "zip"},
    "html htm": {"html"},
}
_FITTING = {name: kinds for names, kinds in _FITS.items() for name in names.split()}


def contradicts(declared: str, media_type: str, start: bytes = b"") -> bool:
    """`declared` is free text, such as CSV, .csv or text/csv. `start` is how the body begins."""
    fitting = _FITTING.get(declared.strip(" .").lower().removeprefix("text/").removeprefix("application/"))
    served = next((kind for kind, pattern in _SERVED.items() if re.fullmatch(pattern, media_type)), None)
    if served == "html" and start.strip() and not starts_as_page(start, labelled_html=True):
        return False  # Scripts send data as text/html unless they are told otherwise.
    return bool(fitting and served and served not in fitting)


class FormatPipeline:
    def process_item(self, item: Any) -> Any:
        if isinstance(item, Result) and item.verdict is Verdict.OK and not item.replayed:
            start = item.reply.body[:KEPT_BYTES] if item.reply else b""
            if contradicts(item.extra.get("format", ""), item.content_type or "", start):
                item.warnings.append(Caveat.FORMAT_MISMATCH)
        return item
