"""Results as files and as text. An exporter formats and escapes; it never changes a verdict."""

# By format name, which is also the file extension. Dotted paths, so that none is imported before it is used.
EXPORTERS = {
    "html": "linkcheck.reports.html.HtmlExporter",
    "htm": "linkcheck.reports.html.HtmlExporter",
    "xlsx": "linkcheck.reports.xlsx.XlsxExporter",
    "csv": "linkcheck.reports.exporters.CsvExporter",
    "json": "linkcheck.reports.exporters.JsonExporter",
    "jsonl": "linkcheck.reports.exporters.JsonLinesExporter",
    "jsonlines": "linkcheck.reports.exporters.JsonLinesExporter",
    "jl": "linkcheck.reports.exporters.JsonLinesExporter",
    "xml": "linkcheck.reports.xml.XmlExporter",
    "md": "linkcheck.reports.markdown.MarkdownExporter",
    "markdown": "linkcheck.reports.markdown.MarkdownExporter",
    "junit": "linkcheck.reports.junit.JunitExporter",
    "sarif": "linkcheck.reports.sarif.SarifExporter",
}
LINE_FORMATS = frozenset({"jsonl", "jsonlines", "jl"})  # The only ones that can be appended to.
# These total the whole run and show its history, so they are given every result and apply `--only` themselves.
REPORT_FORMATS = frozenset({"html", "htm", "md", "markdown"})

# Each format once, for a door that offers them all.
MEDIA_TYPES = {
    "html": "text/html; charset=utf-8",
    "xlsx": "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet",
    "csv": "text/csv; charset=utf-8",
    "json": "application/json",
    "jsonl": "application/x-ndjson",
    "xml": "application/xml",
    "md": "text/markdown; charset=utf-8",
    "junit": "application/xml",
    "sarif": "application/sarif+json",
}


def file_ending(format_: str) -> str:
    return ".junit.xml" if format_ == "junit" else f".{format_}"
