"""Which row of a table is its header, and what its columns are called."""

import re
from collections.abc import Iterable, Sequence
from typing import Any

from linkcheck.errors import InputError
from linkcheck.items import COLUMNS, LINK_COLUMN, History
from linkcheck.lists.cells import NO_LINK, tidy
from linkcheck.lists.typed import holds_link, links_in, mentions_link
from linkcheck.urls import mask_password

OURS = frozenset((*COLUMNS, *History._fields, "run", LINK_COLUMN))
TITLE_ROWS = 50

Cells = Sequence[Any]

_LINK = r"(?:urls?|uris?|(?:hyper|web|perma)?links?|href|loc|liens?|enlaces?)"
_SITE = r"(?:web ?(?:sites?|seite|address)|sites?|home ?page|(?:landing )?pages?|domains?|hosts?|address|adresse)"
JUST_LINK = re.compile(_LINK)
SAYS_LINK = re.compile(rf"\b{_LINK}\b")
SAYS_SITE = re.compile(rf"\b{_SITE}\b")
_OF_WHAT = r"(?:final\w*|mobile|destination|landing|page|target|source|resource|product|image|full|site|website)"
_HEADING = re.compile(rf"{_SITE}|(?:{_OF_WHAT} ){{0,2}}{_LINK}(?: final\w*)?")
FINAL = re.compile(r"final\w* urls?|urls? final\w*|destination url|landing page(?: url)?")


def words_of(name: Any) -> str:
    """`finalUrl`, `Final URL` and `final_url` are one name."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", str(name)[:200])
    return " ".join(re.findall(r"[^\W_]+", spaced.casefold()))


def is_link_heading(cell: Any, wanted: Iterable[str] = ()) -> bool:
    """It could hardly be anything else. A line of a plain list that says "not a link" is not one."""
    words = words_of(cell)
    return bool(words and (_HEADING.fullmatch(words) or words in map(words_of, wanted))) and not holds_link(cell)


def find_header(rows: Sequence[Cells], wanted: Sequence[str]) -> int | None:
    """Its place among the first rows. Whatever is above it is a title."""
    linked = [{at for at, cell in enumerate(row) if holds_link(cell)} for row in rows[: 4 * TITLE_ROWS]]
    holders = set().union(*linked)
    scores: dict[int, tuple[bool, bool, int]] = {}
    widest_linked = 0
    for at, row in enumerate(rows[:TITLE_ROWS]):
        filled = {place for place, cell in enumerate(row) if links_in(cell)[0] not in NO_LINK}
        over_links = [row[place] for place in (filled & holders if holders else filled)]
        is_named = any(is_link_heading(cell, wanted) for cell in over_links)
        if linked[at]:
            widest_linked = max(widest_linked, len(filled))
        elif widest_linked:
            if is_named and len(filled) > widest_linked and not any(score[0] for score in scores.values()):
                return at  # The links above it were in a title.
        elif (over_links or (len(filled) > 1 and at == 0)) and not any(map(mentions_link, row)):
            is_hinted = any(SAYS_LINK.search(words_of(cell)) for cell in over_links) and len(filled) > 1
            scores[at] = is_named, is_hinted, len(filled)
    header = max(scores, key=scores.__getitem__, default=None)
    if header is not None and not scores[header][0] and (header or len(rows[header]) > 1):
        # A title with no header below it fills one cell where the rows fill several.
        return None if scores[header][2] == 1 < widest_linked else header
    return header


def final_url_column(names: Sequence[str]) -> int | None:
    """Where `{lpurl}` takes its value from."""
    named = (at for pattern in (FINAL, JUST_LINK) for at, name in enumerate(names) if pattern.fullmatch(words_of(name)))
    return next(named, None)


def distinct_names(names: Sequence[str]) -> list[str]:
    """Unlike ours and unlike each other, in any case of letters. A name that needs no change gets none."""
    given = {name.casefold() for name in names}
    taken: set[str] = set()
    counts: dict[str, int] = {}
    distinct = []
    for name in names:
        new = stem = f"list_{name}" if name.casefold() in OURS else name
        while new.casefold() in taken or (new != name and new.casefold() in given):
            counts[stem] = counts.get(stem, 1) + 1
            new = f"{stem}_{counts[stem]}"
        taken.add(new.casefold())
        distinct.append(new)
    return distinct


def heading(cell: Any, place: int) -> str:
    return mask_password(" ".join(tidy(str(cell)).split())) or f"column {place + 1}"


def place_of(names: Sequence[str], wanted: str, source: str) -> int | None:
    """Of the column with that name, or that number."""
    for spell in (str.strip, lambda name: words_of(name).replace(" ", "") or name):
        found = [at for at, name in enumerate(names) if spell(name) == spell(wanted)]
        if len(found) > 1:
            numbers = " or ".join(str(at + 1) for at in found[:20])
            raise InputError(f"{source} has several columns named {wanted!r}; choose by number: {numbers}")
        if found:
            return found[0]
    if re.fullmatch("[0-9]{1,5}", wanted) and 1 <= int(wanted) <= len(names):
        return int(wanted) - 1
    return None


def listed(names: Iterable[str], most: int = 30) -> str:
    quoted = [repr(name[:40]) for name in names]
    return ", ".join(quoted[:most]) + (", …" if len(quoted) > most else "")
