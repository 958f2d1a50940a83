"""The anchors that Markdown's renderers give to headings."""

import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Iterable

_KEPT_BY_GITHUB = ("L", "M", "Nd", "Nl", "Pc")
_MAY_BE_DROPPED = re.compile(r"[^a-z0-9 -]")


def _github(heading: str) -> str:
    return _MAY_BE_DROPPED.sub(_kept_by_github, heading.lower()).replace(" ", "-")


def _kept_by_github(found: re.Match[str]) -> str:
    return found[0] if unicodedata.category(found[0]).startswith(_KEPT_BY_GITHUB) else ""


def _mkdocs_in_any_script(heading: str) -> str:
    return re.sub(r"[-\s]+", "-", re.sub(r"[^\w\s-]", "", heading).strip().lower())


def _mkdocs(heading: str) -> str:
    return _mkdocs_in_any_script(unicodedata.normalize("NFKD", heading).encode("ascii", "ignore").decode())


def _pandoc(heading: str) -> str:
    words = re.sub(r"[^\w\s.-]", "", heading.lower()).split()
    return re.sub(r"^[\W\d_]+", "", "-".join(words)) or "section"


def _vitepress(heading: str) -> str:
    plain = re.sub("[\u0300-\u036f\x00-\x1f]", "", unicodedata.normalize("NFKD", heading))
    return re.sub(r"^(?=\d)", "_", re.sub(r"[\s!-/:-@\[-`{-~“”‘’]+", "-", plain).strip("-")).lower()


# The other styles make slugs as GitHub does. MkDocs has a setting that keeps other scripts, so both forms count.
_RULES: dict[str, tuple[Callable[[str], str], ...]] = {
    "mkdocs": (_mkdocs, _mkdocs_in_any_script),
    "pandoc": (_pandoc,),
    "vitepress": (_vitepress,),
}


def slugs_of(headings: Iterable[str], style: str) -> set[str]:
    """Of a document's headings, in order. A slug that is taken gets a number."""
    headings, slugs, joiner = list(headings), set(), "_" if style == "mkdocs" else "-"
    for rule in _RULES.get(style, (_github,)):
        taken: set[str] = {""} if style == "mkdocs" else set()
        repeats: Counter[str] = Counter()
        for first in map(rule, headings):
            slug = first
            while slug in taken:
                repeats[first] += 1
                slug = f"{first}{joiner}{repeats[first]}"
            taken.add(slug)
        slugs |= taken
    return slugs
