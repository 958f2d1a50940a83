"""Results as files and as text. An exporter formats and escapes; it never changes a verdict."""

# By format name, which is also the file extension. Dotted paths, so that none is imported before it is used.
EXPORTERS = {
    "csv": "linkcheck.reports.exporters.CsvExporter",
    "json": "linkcheck.reports.exporters.JsonExporter",
    "jsonl": "linkcheck.reports.exporters.JsonLinesExporter",
    "jsonlines": "linkcheck.reports.exporters.JsonLinesExporter",
    "jl": "linkcheck.reports.exporters.JsonLinesExporter",
    "xml": "linkcheck.reports.exporters.XmlExporter",
}
LINE_FORMATS = frozenset({"jsonl", "jsonlines", "jl"})  # The only ones that can be appended to.

# Each format once, for a door that offers them all. A JUnit file's name ends in `.junit.xml`.
MEDIA_TYPES = {
    "csv": "text/csv; charset=utf-8",
    "json": "application/json",
    "jsonl": "application/x-ndjson",
    "xml": "application/xml",
}


def file_ending(format_: str) -> str:
    return ".junit.xml" if format_ == "junit" else f".{format_}"
