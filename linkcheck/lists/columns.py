"""Which row of a table is its header, and which of its columns hold the links."""

import re
from collections.abc import Iterable, Sequence
from typing import Any

from linkcheck.errors import InputError
from linkcheck.items import COLUMNS, History
from linkcheck.lists.cells import (
    NO_LINK,
    NoLinks,
    holds_link,
    is_full_link,
    is_link,
    is_meant_as_link,
    links_in,
    tidy,
)
from linkcheck.urls import mask_password

LINK_COLUMN = "link_column"
OURS = frozenset((*COLUMNS, *History._fields, "run", LINK_COLUMN))
TITLE_ROWS = 50

Cells = Sequence[Any]

_LINK = r"(?:urls?|uris?|(?:hyper|web|perma)?links?|href|loc|liens?|enlaces?)"
_SITE = r"(?:web ?(?:sites?|seite|address)|sites?|home ?page|(?:landing )?pages?|domains?|hosts?|address|adresse)"
_JUST_LINK = re.compile(_LINK)
_SAYS_LINK = re.compile(rf"\b{_LINK}\b")
_SAYS_SITE = re.compile(rf"\b{_SITE}\b")
_OF_WHAT = r"(?:final\w*|mobile|destination|landing|page|target|source|resource|product|image|full|site|website)"
_HEADING = re.compile(rf"{_SITE}|(?:{_OF_WHAT} ){{0,2}}{_LINK}(?: final\w*)?")
_FINAL = re.compile(r"final\w* urls?|urls? final\w*|destination url|landing page(?: url)?")
_TRACKING = re.compile(r"tracking|suivi|seguimiento|acompanhamento|monitoraggio")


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
        elif (over_links or (len(filled) > 1 and at == 0)) and not any(map(_is_attempt, row)):
            is_hinted = any(_SAYS_LINK.search(words_of(cell)) for cell in over_links) and len(filled) > 1
            scores[at] = is_named, is_hinted, len(filled)
    header = max(scores, key=scores.__getitem__, default=None)
    if header is not None and not scores[header][0] and (header or len(rows[header]) > 1):
        # A title with no header below it fills one cell where the rows fill several.
        return None if scores[header][2] == 1 < widest_linked else header
    return header


def _is_attempt(cell: Any) -> bool:
    return is_meant_as_link(links_in(cell)[0])


def choose_columns(names: Sequence[str], rows: Iterable[Cells], wanted: Sequence[str], source: str) -> list[int]:
    if wanted:
        return list(dict.fromkeys(_named_column(names, name, source) for name in wanted))
    words = list(map(words_of, names))
    values: list[list[str]] = [[] for _ in names]
    for row in rows:
        for column, cell in zip(values, row, strict=False):
            if (link := links_in(cell)[0]) not in NO_LINK:
                column.append(link)
    tracking = [at for at in range(len(names)) if _is_tracking(words[at], values[at])]
    others = [at for at in range(len(names)) if at not in tracking]
    linked = [at for at in others if any(map(is_meant_as_link, values[at]))]
    full = [at for at in linked if any(map(is_full_link, values[at]))]
    named = [at for at in linked if _SAYS_LINK.search(words[at])]
    mostly = [at for at in linked if 2 * sum(map(is_link, values[at])) >= len(values[at])]
    # From the surest sign to the weakest. Names of files and people can look like domains.
    candidates = (
        [at for at in named if _JUST_LINK.fullmatch(words[at])]
        or [at for at in named if at in full]
        or [at for at in linked if at in named or (at in mostly and (at in full or _SAYS_SITE.search(words[at])))]
        or [at for at in others if _JUST_LINK.fullmatch(words[at]) or _FINAL.fullmatch(words[at])]
        or full
        or mostly
        or linked
        or [at for at in others if is_link_heading(names[at])]
    )
    if len(candidates) > 1:
        listed = _listed(names[at] for at in candidates)
        raise InputError(
            f"{source} has links in several columns: {listed}; choose with --column, which can be repeated"
        )
    if not candidates and tracking:
        raise NoLinks(
            f"{source} has links only in {_listed(names[at] for at in tracking)}, and fetching a tracking link can"
            " count as a click; name it with --column to check it anyway"
        )
    if not candidates:
        raise NoLinks(f"there are no links in {source}, whose columns are {_listed(names)}")
    return candidates


def final_url_column(names: Sequence[str]) -> int | None:
    """Where `{lpurl}` takes its value from."""
    named = (
        at for pattern in (_FINAL, _JUST_LINK) for at, name in enumerate(names) if pattern.fullmatch(words_of(name))
    )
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


def _is_tracking(words: str, values: list[str]) -> bool:
    return bool(_TRACKING.search(words) and values) or 2 * sum("lpurl" in each for each in values) > len(values)


def _named_column(names: Sequence[str], wanted: str, source: str) -> int:
    for spell in (str.strip, lambda name: words_of(name).replace(" ", "") or name):
        found = [at for at, name in enumerate(names) if spell(name) == spell(wanted)]
        if len(found) > 1:
            numbers = " or ".join(str(at + 1) for at in found[:20])
            raise InputError(
                f"{source} has several columns named {wanted!r}; choose by number, with --column {numbers}"
            )
        if found:
            return found[0]
    if re.fullmatch("[0-9]{1,5}", wanted) and 1 <= int(wanted) <= len(names):
        return int(wanted) - 1
    raise NoLinks(f"{source} has no column {wanted!r}; its columns are {_listed(names)}")


def _listed(names: Iterable[str]) -> str:
    quoted = [repr(name[:40]) for name in names]
    return ", ".join(quoted[:30]) + (", …" if len(quoted) > 30 else "")
