"""JUnit XML, which CI systems show as a list of tests: one test case for each row.

It keeps to Jenkins' junit-10.xsd, which allows a case no properties, file or line.
"""

import shutil
import tempfile
from collections import Counter
from typing import IO, Any

from linkcheck.items import Result
from linkcheck.reasons import Verdict
from linkcheck.reports.exporters import RowExporter
from linkcheck.reports.spelling import cell_text
from linkcheck.reports.view import FAIL_ON, is_of_kind
from linkcheck.reports.xml import xml_escaped


class JunitExporter(RowExporter):
    """What `linkcheck check` exits with 1 for is a failure. Any other link that is not ok is skipped."""

    def __init__(self, file: IO[bytes], *, fail_on: frozenset[str] = FAIL_ON, **kwargs: Any) -> None:
        super().__init__(file, **kwargs)
        self._fail_on = fail_on
        self._tests = self._failures = self._skipped = self._ms = 0
        self._names: Counter[int] = Counter()  # By hash, to keep a long run small.

    def start_exporting(self) -> None:
        self._cases = tempfile.TemporaryFile()  # noqa: SIM115  # They wait here, since their totals come first.

    def export_item(self, item: Result) -> None:
        self._tests += 1
        self._ms += item.response_ms or 0
        body = ""
        if is_of_kind(item, self._fail_on):
            self._failures += 1
            warned = [warning for warning in item.warnings if warning in self._fail_on]
            kind, message = (
                (warned[0], f"Warning: {', '.join(warned)}")
                if warned and item.verdict is Verdict.OK
                else (item.reason, item.message)
            )
            body = f'<failure type="{xml_escaped(kind)}" message="{xml_escaped(message)}">{_details(item)}</failure>'
        elif item.verdict is not Verdict.OK:
            self._skipped += 1
            body = f'<skipped message="{item.verdict}: {xml_escaped(item.message)}"/>'
        if item.extra:
            cells = "\n".join(f"{name}: {cell_text(value)}" for name, value in item.extra.items())
            body += f"<system-out>{xml_escaped(cells)}</system-out>"
        self._cases.write(
            f'<testcase classname="{xml_escaped(item.source)}" name="{xml_escaped(self._name(item))}"'
            f' time="{(item.response_ms or 0) / 1000:.3f}">{body}</testcase>\n'.encode()
        )

    def _name(self, item: Result) -> str:
        """GitLab keeps only the first case of a name. A line number would make a moved link another test."""
        name = item.input or "(no link)"
        self._names[key := hash((item.source, name))] += 1
        return name if self._names[key] == 1 else f"{name} (#{self._names[key]})"

    def finish_exporting(self) -> None:
        totals = (
            f'name="linkcheck" tests="{self._tests}" failures="{self._failures}" errors="0"'
            f' time="{self._ms / 1000:.3f}"'
        )
        self.file.write(b'<?xml version="1.0" encoding="utf-8"?>\n')
        head = f'<testsuites {totals}>\n<testsuite {totals} skipped="{self._skipped}">\n'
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
