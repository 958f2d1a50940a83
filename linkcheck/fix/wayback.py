"""The Wayback Machine's copy of a page, as near as may be to when it was cited."""

import re
import time

from linkcheck.net.client import request
from linkcheck.net.fetch import SMALL_BYTES
from linkcheck.net.guard import AddressRules
from linkcheck.options import Options
from linkcheck.urls import Url, parse_url
from linkcheck.verdicts.evidence import FetchError
from linkcheck.verdicts.suggestions import archived_copy, wayback_query

MAX_RECORD = 20_000  # Characters on each side of a link.

_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_MONTH = rf"(?P<name>{'|'.join(_MONTHS)})[a-z]*\.?"
_YEAR = r"(?P<year>(?:19|20)\d\d)(?!\d)"
_DATES = (
    rf"{_YEAR}[-/](?P<month>\d\d?)(?:[-/](?P<day>\d\d?))?",
    rf"(?P<day>\d\d?)\.? {_MONTH},? {_YEAR}",
    rf"{_MONTH} (?:(?P<day>\d\d?),? )?{_YEAR}",
    _YEAR,
)
# When the page was read, and failing that when it was published: in BibTeX, RIS and prose.
_LABELS = (
    r"(?:urldate|accessed|retrieved|visited|access-?_?date|^Y2 +-)(?: on)?[\s:={\"]*",
    r"(?:\b(?:date|year)\s*=|^(?:DA|PY|Y1) +-)[\s{\"]*",
)
_RECORD_START = re.compile(r"^(?:\s*@\w+\s*[{(]|TY  -)", re.MULTILINE)


def citation_date(record: str) -> str:
    """As much of YYYYMMDD as the text gives."""
    for label in _LABELS:
        for date in _DATES:
            if found := re.search(label + date, record, re.IGNORECASE | re.MULTILINE):
                parts = found.groupdict()
                month = _MONTHS.index(parts["name"].lower()) + 1 if parts.get("name") else parts.get("month")
                return "".join(f"{int(part):02}" for part in (parts["year"], month, parts.get("day")) if part)
    return ""


def record_around(text: str, at: int) -> str:
    """The entry of a bibliography that this offset is in."""
    starts = [found.start() for found in _RECORD_START.finditer(text, max(0, at - MAX_RECORD), at)]
    following = _RECORD_START.search(text, at, at + MAX_RECORD)
    return text[starts[-1] if starts else at : following.start() if following else at + MAX_RECORD]


class Wayback:
    def __init__(self, options: Options) -> None:
        from linkcheck.scrapy_core.components import DEFAULTS  # It imports Scrapy, which the rest can do without.

        self.failure: str | None = None  # Once it is set, nothing more is asked.
        self._options = options
        settings = DEFAULTS | options.settings
        self._api = parse_url(str(settings["LINKCHECK_WAYBACK_URL"]))
        self._seconds_apart = float(settings["LINKCHECK_WAYBACK_DELAY"])
        self._copies: dict[str, str | None] = {}

    def copy_of(self, link: Url, date: str) -> str | None:
        query = wayback_query(self._api, link).with_password + f"&timestamp={date}" * bool(date)
        if query not in self._copies and not self.failure:
            time.sleep(self._seconds_apart * bool(self._copies))
            self._copies[query] = self._ask(query)
        copy = self._copies.get(query)
        return f"{copy}#{link.fragment}" if copy and link.fragment else copy

    def _ask(self, query: str) -> str | None:
        options = self._options
        try:
            reply = request(
                query,
                AddressRules.of(options, trusted=True),
                timeout=options.timeout,
                limit=SMALL_BYTES,
                user_agent=options.user_agent,
                proxy=options.proxy_address,
            )
        except FetchError as error:
            self.failure = str(error)
            return None
        if reply.status != 200:
            self.failure = f"It answered {reply.status}."
        return None if self.failure else archived_copy(reply.body)
