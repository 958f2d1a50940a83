"""Which columns of a table are checked."""

import re
from collections.abc import Callable, Collection, Iterable, Sequence
from typing import NamedTuple

from linkcheck.items import ANSWER_COLUMNS
from linkcheck.lists.cells import NO_LINK, is_full_link, is_link, is_meant_as_link, is_path
from linkcheck.lists.columns import FINAL, JUST_LINK, SAYS_LINK, SAYS_SITE, Cells, is_link_heading, words_of
from linkcheck.lists.typed import links_in

ACTS = "fetching it can count as a click or an action; name it with --column"
PATHS = "it holds bare paths; complete them with --base-url"
STRAY = "it does not seem to be a column of links; name it with --column"
OUR_RESULTS = "of linkcheck's own results only the input is read"

_ACTS = re.compile(
    r"tracking|suivi|seguimiento|acompanhamento|monitoraggio|unsub|abmeld|d[eé]sabonn|d[eé]sinscri"
    r"|\b(?:opt ?(?:in|out)|webhook|postback|ad(?:s|words) redirect)\b"
    r"|\b(?:click(?: ?through)?|impression|tracker|pixel|confirm(?:ation)?|verif(?:y|ication)|activat(?:e|ion)|reset"
    r"|delete|cancel(?:lation)?|approv(?:e|al)|accept|decline|magic|callback) (?:ur[li]s?|links?)\b"
)
_ACTING_LINK = re.compile(r"unsubscribe|opt[-_]?out|/(?:confirm|verify|activate|reset|delete)[\w-]*[/?].*[\w-]{12}")
# What stands under these is about a link, though it may look like one.
_ABOUT_A_LINK = re.compile(
    r"\b(?:text|title|label|name|anchor|description|notes?|comments?|type|status|display|visible)\b"
)
_NOT_A_SITE = re.compile(r"\b(?:domains?|hosts?|ip|e ?mail|file)\b")
_TELLING = 500  # Characters of a cell.
_OF_OUR_RESULTS = {"source", "line", "input", "verdict", "reason"}


class Choice(NamedTuple):
    checked: list[int]
    passed_over: dict[int, str]  # Those that hold links too, each with the reason.
    undecided: list[int]  # Empty so far.


def choose_columns(names: Sequence[str], rows: Iterable[Cells], named: list[int], never: Collection[int]) -> Choice:
    """Every column of links, or else the `named` ones."""
    words = list(map(words_of, names))
    values: list[list[str]] = [[] for _ in names]
    for row in rows:
        for column, cell in zip(values, row, strict=False):
            if not is_blank(link := links_in(cell)[0]):
                column.append(link[:_TELLING])
    places = [at for at in range(len(names)) if at not in never]
    if not named and is_our_results(names):
        return Choice([names.index("input")], {names.index("url"): OUR_RESULTS} if "url" in names else {}, [])
    acting = [at for at in places if _acts(words[at], values[at])]
    others = [at for at in places if at not in acting]
    checked = [at for at in others if _is_of_links(words[at], values[at])]
    if len(by_links := [at for at in checked if _most(values[at], _ACTING_LINK.search)]) < len(checked):
        acting += by_links
    checked = named or [at for at in checked if at not in acting] or _likeliest(names, words, values, others)
    passed_over = {}
    for at in places:
        if at not in checked and any(map(is_full_link, values[at])):
            passed_over[at] = "--column does not name it" if named else ACTS if at in acting else STRAY
        elif at not in checked and _most(values[at], is_path):
            passed_over[at] = PATHS
    return Choice(checked, passed_over, [] if named else [at for at in others if not values[at] and at not in checked])


def is_late_column_of_links(name: str, first_link: str) -> bool:
    words, first_link = words_of(name), first_link[:_TELLING]
    return _is_of_links(words, [first_link]) and not _acts(words, [first_link]) and not _ACTING_LINK.search(first_link)


def is_blank(link: str) -> bool:
    """Or what people write for "none"."""
    return link in NO_LINK or (len(link) < 5 and link.lower() in ("-", "–", "—", "n/a", "#n/a", "na", "none", "null"))


def is_our_results(names: Sequence[str]) -> bool:
    return _OF_OUR_RESULTS.issubset(names)


def answer_columns(names: Sequence[str]) -> set[int]:
    """Those that an earlier run added to the sheet."""
    places: set[int] = set()
    for at, name in enumerate(names):
        if name.endswith(" verdict"):
            ours = [f"{name.removesuffix(' verdict')} {column}" for column in ANSWER_COLUMNS]
            places.update(range(at, at + len(ours)) if list(names[at : at + len(ours)]) == ours else ())
    return places


def _acts(words: str, values: list[str]) -> bool:
    return bool(_ACTS.search(words)) or _most(values, lambda value: "lpurl" in value)


def _is_of_links(words: str, values: list[str]) -> bool:
    is_about = _ABOUT_A_LINK.search(words)
    says_link = not is_about and bool(SAYS_LINK.search(words) or re.search("web ?site|home ?page", words))
    if any(map(is_full_link, values)):
        links = sum(map(is_meant_as_link, values))
        return says_link or links == len(values) or (not is_about and 2 * links > len(values))
    # Names of files and people can look like domains.
    if says_link:
        return any(map(is_meant_as_link, values))
    is_site = SAYS_SITE.search(words) and not _NOT_A_SITE.search(words)
    return not is_about and _most(values, is_link if is_site else lambda value: value.startswith("www."))


def _likeliest(names: Sequence[str], words: list[str], values: list[list[str]], places: list[int]) -> list[int]:
    """Where no column is plainly one of links: from the surest sign to the weakest."""
    linked = [at for at in places if any(map(is_meant_as_link, values[at]))]
    mostly = [at for at in linked if _most(values[at], is_link)]
    return (
        [at for at in mostly if SAYS_LINK.search(words[at]) or SAYS_SITE.search(words[at])]
        or [at for at in places if JUST_LINK.fullmatch(words[at]) or FINAL.fullmatch(words[at])]
        or [at for at in linked if any(map(is_full_link, values[at]))]
        or mostly
        or linked
        or [at for at in places if is_link_heading(names[at]) or SAYS_LINK.search(words[at])][:1]
    )


def _most(values: list[str], test: Callable[[str], object]) -> bool:
    return bool(values) and 2 * sum(bool(test(value)) for value in values) >= len(values)
