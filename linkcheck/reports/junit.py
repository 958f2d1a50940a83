"""JUnit XML, which CI systems show as a list of tests: one test case for each row."""

import shutil
import tempfile
from typing import IO, Any

from linkcheck.items import Result
from linkcheck.reasons import Verdict
from linkcheck.reports.exporters import RowExporter, cell_text, xml_escaped


class JunitExporter(RowExporter):
    """What `linkcheck check` exits with 1 for is a failure. An unsure link is skipped, so that it fails no build."""

    def __init__(self, file: IO[bytes], **kwargs: Any) -> None:
        super().__init__(dont_fail=True, **kwargs)
        self.file = file
        self._tests = self._failures = self._skipped = self._ms = 0

    def start_exporting(self) -> None:
        self._cases = tempfile.TemporaryFile()  # noqa: SIM115  # They wait here, since their totals come first.

    def export_item(self, item: Result) -> None:
        self._tests += 1
        self._ms += item.response_ms or 0
        source, body = xml_escaped(item.source), ""
        if item.extra:
            cells = (
                f'<property name="{xml_escaped(name)}" value="{xml_escaped(cell_text(value))}"/>'
                for name, value in item.extra.items()
            )
            body = f"<properties>{''.join(cells)}</properties>"
        if item.verdict in (Verdict.BROKEN, Verdict.INVALID):
            self._failures += 1
            body += f'<failure type="{item.reason}" message="{xml_escaped(item.message)}">{_details(item)}</failure>'
        elif item.verdict is not Verdict.OK:
            self._skipped += 1
            body += f'<skipped message="{item.verdict}: {xml_escaped(item.message)}"/>'
        self._cases.write(
            f'<testcase classname="{source}" name="{xml_escaped(item.input) or "(no link)"}" file="{source}"'
            f' line="{item.line}" time="{(item.response_ms or 0) / 1000:.3f}">{body}</testcase>\n'.encode()
        )

    def finish_exporting(self) -> None:
        totals = (
            f'name="linkcheck" tests="{self._tests}" failures="{self._failures}" errors="0"'
            f' skipped="{self._skipped}" time="{self._ms / 1000:.3f}"'
        )
        head = f'<?xml version="1.0" encoding="utf-8"?>\n<testsuites {totals}>\n<testsuite {totals}>\n'
        self.file.write(head.encode())
        with self._cases:
            self._cases.seek(0)
            shutil.copyfileobj(self._cases, self.file)
        self.file.write(b"</testsuite>\n</testsuites>\n")


def _details(result: Result) -> str:
    lines = [f"{result.source}:{result.line}: {result.input}", result.message]
    lines += [f"Redirected ({hop['status']}) from {hop['url']}" for hop in result.redirects]
    if result.redirects and result.final_url:
        lines.append(f"Ended at {result.final_url}")
    if result.suggestion:
        lines.append(f"Try {result.suggestion}")
    return "\n".join(map(xml_escaped, lines))
