"""The HTML report: one page that needs nothing else. Its totals are markup; its table is data that a script draws."""

import base64
import hashlib
from collections import defaultdict
from collections.abc import Iterable
from functools import cache
from importlib import resources
from itertools import count, repeat
from operator import attrgetter, methodcaller
from typing import IO, Any

import orjson

from linkcheck.items import COLUMNS, FOUND_COLUMN, History, Result, Trend
from linkcheck.reasons import WORST_FIRST
from linkcheck.reports.causes import failing_causes
from linkcheck.reports.listing import place_of, shown_target
from linkcheck.reports.spelling import Spelling, cell_text
from linkcheck.reports.tally import ReportExporter, host_of
from linkcheck.reports.terminal import printable
from linkcheck.store.places import target_of_result

MAX_ROWS = 200_000  # In the table. Beyond that the best verdicts give way, since a browser must hold it all.
GROUPS_SHOWN = 200
CHANGES_SHOWN = 4

_NO_HISTORY = History()
_TEXTS = Spelling(text=str, other=cell_text, by_type={int: repr})


def content_security_policy() -> str:
    """Only the page's own script and styles may run, and nothing may be fetched."""
    script, style = (base64.b64encode(hashlib.sha256(_part(n).encode()).digest()) for n in ("report.js", "report.css"))
    return (
        f"default-src 'none'; script-src 'sha256-{script.decode()}'; style-src 'sha256-{style.decode()}';"
        " img-src data:; base-uri 'none'; form-action 'none'"
    )


class HtmlExporter(ReportExporter):
    def __init__(self, file: IO[bytes], **kwargs: Any) -> None:
        super().__init__(file, **kwargs)
        # A recovered link is news, so it gives way only after the other ok ones.
        self._kept: dict[str, list[Result]] = {
            kind: [] for kind in (*WORST_FIRST[:3], Trend.RECOVERED, *WORST_FIRST[3:])
        }
        self._offered = 0

    def keep(self, result: Result) -> None:
        recovered = result.history and result.history.link_trend == Trend.RECOVERED
        self._kept[Trend.RECOVERED if recovered else result.verdict].append(result)
        self._offered += 1
        if self._offered > MAX_ROWS:
            next(rows for rows in reversed(self._kept.values()) if rows).pop()

    def finish_exporting(self) -> None:
        from jinja2 import Environment, StrictUndefined

        rows = sorted((row for rows in self._kept.values() for row in rows), key=lambda row: row.id)
        notes = self.notes()
        if self._offered > len(rows):
            notes.append(f"The table has the worst {len(rows):,} of {self._offered:,} rows. CSV and xlsx have all.")
        changes = {
            trend: [row for row in rows if row.history and row.history.link_trend == trend][:CHANGES_SHOWN]
            for trend in (Trend.NEWLY_BROKEN, Trend.RECOVERED, Trend.LONG_BROKEN)
        }
        jinja = Environment(autoescape=True, undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True)
        jinja.filters |= {"n": "{:,}".format, "words": lambda code: code.replace("_", " "), "printable": printable}
        page = jinja.from_string(_part("report.html")).generate(
            run=self.view and self.view.run,
            headline=self.headline(),
            notes=notes,
            tally=self.tally,
            verdicts=self.tally.verdicts,
            causes=(causes := failing_causes(self.tally.reasons)),
            commonest=max((self.tally.reasons[cause] for cause in causes), default=1),
            changes=changes,
            trends=list(Trend),
            groups_shown=GROUPS_SHOWN,
            policy=content_security_policy(),
            style=_part("report.css"),
            script=_part("report.js"),
            data=self._data(rows),
        )
        for text in page:
            self.file.write(text.encode())

    def _data(self, rows: list[Result]) -> str:
        """Each distinct text once, and the cells, row after row, as numbers that stand for those texts."""
        found = self.tally.finds_links
        own = list(dict.fromkeys(name for row in rows for name in row.extra if name != FOUND_COLUMN or not found))
        pasts = [row.history or _NO_HISTORY for row in rows]
        columns: list[Iterable[Any]] = [map(attrgetter(name), rows) for name in COLUMNS]
        columns += [*(map(attrgetter(name), pasts) for name in History._fields), map(host_of, rows)]
        if found:
            columns += [map(shown_target, map(target_of_result, rows)), map(place_of, rows)]
        columns += [map(methodcaller("get", name), map(attrgetter("extra"), rows)) for name in own]
        numbers: defaultdict[str, int] = defaultdict(count().__next__)
        cells = [0] * (len(rows) * len(columns))
        for place, column in enumerate(columns if rows else ()):
            texts = _TEXTS.of_column(list(column))
            in_order = repeat(texts, len(rows)) if isinstance(texts, str) else texts
            cells[place :: len(columns)] = map(numbers.__getitem__, in_order)
        table = {
            "ours": [*COLUMNS, *History._fields, "host", *(("target", "place") if found else ())],
            "own": own,
            "verdicts": WORST_FIRST,
            "texts": list(numbers),
            "cells": cells,
        }
        return orjson.dumps(table).decode().replace("<", "\\u003c")  # No text can then end the script element.


@cache
def _part(name: str) -> str:
    return resources.files(__package__).joinpath("page").joinpath(name).read_text("utf-8")
