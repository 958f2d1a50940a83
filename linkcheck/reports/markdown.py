"""A summary in Markdown, for a CI job's page or a comment."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from operator import attrgetter
from typing import IO, Any
from urllib.parse import quote

from linkcheck.items import Result, Trend
from linkcheck.reasons import WORST_FIRST, Reason
from linkcheck.reports.causes import FAILING
from linkcheck.reports.listing import PLACES_PER_TARGET, place_of, shown_target
from linkcheck.reports.spelling import cell_text
from linkcheck.reports.tally import MAX_GROUPS, ReportExporter, own_columns
from linkcheck.reports.terminal import printable
from linkcheck.store.places import target_of_result

ROWS_PER_SECTION = 100
GROUPS_SHOWN = 20
LIST_COLUMNS_SHOWN = 5
CELL_CHARACTERS = 200
LINK_CHARACTERS = NOTE_CHARACTERS = 2000
MAX_BYTES = 1_000_000  # GitHub drops a step's summary of more than 1 MiB.

_CHANGES = (Trend.NEWLY_BROKEN, Trend.RECOVERED)
_MARKUP = re.compile(r"[\\`*_\[\]<>|&~$!#@]")


class MarkdownExporter(ReportExporter):
    def __init__(self, file: IO[bytes], **kwargs: Any) -> None:
        super().__init__(file, **kwargs)
        self._listed: defaultdict[str, list[Result]] = defaultdict(list)  # By trend and by reason.
        self._counts: Counter[str] = Counter()
        self._columns = own_columns(self.view)[:LIST_COLUMNS_SHOWN]
        self._targets: defaultdict[str, dict[str, list[Result]]] = defaultdict(dict)  # For links that were found.
        self._places: Counter[tuple[str, str]] = Counter()

    def keep(self, result: Result) -> None:
        sections: list[str] = []
        if result.history and (trend := result.history.link_trend) in _CHANGES:
            sections.append(str(trend))
        if result.verdict in FAILING or (self.view and self.view.only and not sections):
            sections.append(result.reason)
        for section in sections:
            self._counts[section] += 1
            if self.tally.finds_links:
                self._keep_by_target(section, result)
                continue
            rows = self._listed[section]
            rows.append(result)
            if len(rows) > 2 * ROWS_PER_SECTION:
                rows[:] = _first(rows)

    def _keep_by_target(self, section: str, result: Result) -> None:
        targets, target = self._targets[section], target_of_result(result)
        if target in targets or len(targets) < MAX_GROUPS:
            self._places[section, target] += 1
            places = [*targets.get(target, ()), result]
            targets[target] = sorted(places, key=attrgetter("source", "line", "id"))[:PLACES_PER_TARGET]

    def finish_exporting(self) -> None:
        room = MAX_BYTES
        for line in self._lines():
            data = f"{line}\n".encode()
            if (room := room - len(data)) < 0:
                self.file.write(b"\nThe summary is cut short here. The other formats have every row.\n")
                return
            self.file.write(data)

    def _lines(self) -> Iterator[str]:
        yield f"## {self.headline()}\n"
        if self.view:
            yield f"Run {self.view.run.id} of {_code(self.view.run.title)}, started {self.view.run.created_at}.\n"
        yield from (f"> {_text(note, NOTE_CHARACTERS)}\n" for note in self.notes())
        counts: dict[Any, int] = {**self.tally.verdicts, **{t: n for t in Trend if (n := self.tally.trends[t])}}
        yield from _table([name.replace("_", " ") for name in counts], [[f"{count:,}" for count in counts.values()]])
        for trend in _CHANGES if self.tally.has_changes else ():
            yield from self._section(trend, trend.replace("_", " ").capitalize())
        yield from self._groups()
        for reason in sorted(Reason, key=lambda reason: (WORST_FIRST.index(reason.verdict), -self._counts[reason])):
            yield from self._section(reason, f"{reason.verdict.capitalize()}: {reason.replace('_', ' ')}")

    def _groups(self) -> Iterator[str]:
        column = self.tally.group_by
        if self.tally.finds_links and column == "target":  # Each section is by target already.
            column = "source"
        if column in self.tally.columns and (worst := self.tally.worst(column)):
            yield f"### Worst by {_text(column)}\n"
            rows = ([_code(name), *(f"{count:,}" for count in counts)] for name, *counts in worst[:GROUPS_SHOWN])
            yield from _table([_text(column), "links", *FAILING], rows)
            yield from _more(len(worst) - GROUPS_SHOWN)

    def _section(self, key: str, title: str) -> Iterator[str]:
        if count := self._counts[key]:
            yield f"### {title} ({count:,})\n"
            headings = ["link", "where", "what happened", *map(_text, self._columns)]
            if self.tally.finds_links:
                shown = sorted(self._targets[key], key=lambda it: (-self._places[key, it], it))[:ROWS_PER_SECTION]
                yield from _table(headings, (self._target_row(key, target) for target in shown))
                yield from _more(count - sum(self._places[key, target] for target in shown))
            else:
                yield from _table(headings, map(self._row, _first(self._listed[key])))
                yield from _more(count - ROWS_PER_SECTION)

    def _target_row(self, section: str, target: str) -> list[str]:
        first = self._targets[section][target]
        places = [_link(place_of(result), result.source) for result in first]
        if more := self._places[section, target] - len(first):
            places.append(f"and {more:,} more")
        return [_link(shown_target(target), target), "<br>".join(places), *self._row(first[0])[2:]]

    def _row(self, result: Result) -> list[str]:
        happened, history = _text(result.message), result.history
        if history and history.link_trend in (Trend.STILL_BROKEN, Trend.LONG_BROKEN):
            happened += f" Broken since {str(history.broken_since)[:10]}, {history.failed_checks} checks in a row."
        if result.suggestion:
            happened += f" Try {_link(result.suggestion, result.suggestion)}"
        others = (_code(cell_text(result.extra.get(column))) for column in self._columns)
        return [_link(result.input, result.url), _code(f"{result.source}:{result.line}"), happened, *others]


def _first(results: list[Result]) -> list[Result]:
    """In input order, which a feed's results do not come in."""
    return sorted(results, key=lambda result: result.id)[:ROWS_PER_SECTION]


def _table(headings: Sequence[str], rows: Iterable[Sequence[str]]) -> Iterator[str]:
    yield f"| {' | '.join(headings)} |\n|{'---|' * len(headings)}"
    yield from (f"| {' | '.join(row)} |" for row in rows)
    yield ""


def _more(count: int) -> list[str]:
    return [f"And {count:,} more.\n"] if count > 0 else []


def _text(text: str, limit: int = 2 * CELL_CHARACTERS) -> str:
    return _MARKUP.sub(r"\\\g<0>", printable(text, limit))


def _code(text: str) -> str:
    """Nothing in a code span is markup, a mention or a link. Only a bar would still end the cell."""
    if not text.strip():
        return ""
    # Parsers disagree on whether a backslash before an escaped bar undoes the escape.
    text = printable(text, CELL_CHARACTERS).replace("\\|", "\\ |").replace("|", "\\|")
    fence = "`" * (1 + max(map(len, re.findall("`+", text)), default=0))
    return f"{fence} {text} {fence}" if "`" in text else f"`{text}`"


def _link(label: str, url: str | None) -> str:
    if not url or len(url) > LINK_CHARACTERS or not url.startswith(("http://", "https://", "ftp://")):
        return _code(label)
    target = quote(url, safe="%/:?#[]@!$&'*+,;=~")
    return f"[{_code(label)}]({re.sub(r'&(?=#?[A-Za-z0-9]+;)', '&amp;', target)})"
