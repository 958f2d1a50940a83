"""SARIF 2.1.0, which code scanning and editors read."""

from typing import IO, Any
from urllib.parse import quote

import orjson

from linkcheck.items import Result
from linkcheck.reports.exporters import RowExporter
from linkcheck.reports.problems import LEVELS, Problem, problem_of
from linkcheck.version import VERSION

MAX_RESULTS = 25_000  # GitHub refuses a file with more.

_MEANINGS = {
    "error": "A visitor does not get what the link promises",
    "warning": "The link could not be confirmed",
    "note": "The link works, and could be better",
}


class SarifExporter(RowExporter):
    def __init__(self, file: IO[bytes], **kwargs: Any) -> None:
        super().__init__(file, **kwargs)
        self._kept: dict[str, list[tuple[int, Problem, str]]] = {level: [] for level in LEVELS.values()}
        self._problems = 0

    def export_item(self, item: Result) -> None:
        if problem := problem_of(item):
            self._problems += 1
            if len(kept := self._kept[problem.level]) < MAX_RESULTS:
                kept.append((item.id, problem, item.source))

    def finish_exporting(self) -> None:
        worst = [entry[1:] for kept in self._kept.values() for entry in sorted(kept)][:MAX_RESULTS]
        rules = {problem.kind: _rule(problem) for problem, _ in reversed(worst)}
        run: dict[str, Any] = {
            "tool": {
                "driver": {"name": "linkcheck", "version": VERSION, "rules": [rules[id_] for id_ in sorted(rules)]}
            },
            "columnKind": "unicodeCodePoints",
            "results": [_result(*entry) for entry in worst],
        }
        if self._problems > len(worst):
            cut = {
                "level": "warning",
                "message": {"text": f"These are the worst {len(worst):,} of {self._problems:,}."},
            }
            run["invocations"] = [{"executionSuccessful": True, "toolExecutionNotifications": [cut]}]
        log = {"$schema": "https://json.schemastore.org/sarif-2.1.0.json", "version": "2.1.0", "runs": [run]}
        self.file.write(orjson.dumps(log, option=orjson.OPT_APPEND_NEWLINE))


def _rule(problem: Problem) -> dict[str, Any]:
    words = problem.kind.replace("_", " ")
    meaning = {"text": f"{_MEANINGS[problem.level]}: {words}."}
    return {
        "id": problem.kind,
        "shortDescription": {"text": f"Link: {words}"},
        "fullDescription": meaning,
        "help": meaning,
        "defaultConfiguration": {"level": problem.level},
    }


def _result(problem: Problem, source: str) -> dict[str, Any]:
    uri = quote(problem.path, errors="replace") if problem.path else quote(source, safe="%/:?#@!$&'()*+,;=")
    region = {"startLine": problem.line or 1} | ({"startColumn": problem.column} if problem.column else {})
    # In a message, square brackets would make a link and braces a placeholder.
    text = problem.text.translate(str.maketrans({"[": "\\[", "]": "\\]", "{": "{{", "}": "}}"}))
    return {
        "ruleId": problem.kind,
        "level": problem.level,
        "message": {"text": text},
        "locations": [{"physicalLocation": {"artifactLocation": {"uri": uri}, "region": region}}],
    }
