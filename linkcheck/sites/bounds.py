"""How far a site's crawl has got, and where it must stop."""

from collections import Counter

from linkcheck.options import Options
from linkcheck.reasons import Finding, Reason
from linkcheck.sites.traps import MAX_DEPTH, MAX_SESSIONS, Family, family_of
from linkcheck.urls import Url

_CUT = "The crawl was cut"


class Bounds:
    def __init__(self, options: Options) -> None:
        self.is_cut = False
        self._options = options
        self._max_depth = MAX_DEPTH if options.depth is None else options.depth
        self._read: set[int] = set()  # Hashes of the pages' names, which take a third of the memory.
        self._pages = 0
        self._families: Counter[Family] = Counter()

    @property
    def is_full(self) -> bool:
        return self._pages >= self._options.max_pages

    def has_read(self, name: str) -> bool:
        return hash(name) in self._read

    def count(self, name: str, page: Url | None = None) -> None:
        """`page` is left out for a style sheet or a sitemap, which no limit counts."""
        self._read.add(hash(name))
        if page:
            self._pages += 1
            if family := family_of(page):
                self._families[family] += 1

    def recall(self, remark: str) -> None:
        self.is_cut |= remark.startswith(_CUT)

    def why_not_read(self, url: Url, depth: int) -> str | None:
        """A remark, if the page's links are not to be taken."""
        if limit := self._page_limit() or self._depth_limit(depth):
            self.is_cut = True
            return f"{_CUT} at {limit}. The links on these pages were not checked"
        return self._full_family(url)

    def why_not_fetched(self, url: Url, *, is_listed: bool) -> tuple[Finding, str] | None:
        """For the row, and a remark. `is_listed` means that it is a sitemap, or that only a sitemap names it."""
        if is_listed and (limit := self._page_limit()):
            message = f"{_CUT} at {limit}"
            return Finding(Reason.CRAWL_LIMIT, f"{message}."), f"{message}. Left unchecked, of the sitemap"
        if remark := self._full_family(url):
            return Finding(Reason.CRAWL_LIMIT, f"{_CUT} here: it has read enough addresses like this one."), remark
        return None

    def _page_limit(self) -> str | None:
        return f"--max-pages {self._pages}" if self.is_full else None

    def _depth_limit(self, depth: int) -> str | None:
        return f"--depth {depth}" if depth >= self._max_depth else None

    def _full_family(self, url: Url) -> str | None:
        if not self._families or not (family := family_of(url)):
            return None
        limit = MAX_SESSIONS if family.is_one_page else self._options.max_similar
        if self._families[family] < limit:
            return None
        self.is_cut = True
        if family.is_one_page:
            return f"{_CUT} at {limit} copies of a page that differ in their session id. Not followed"
        return f"{_CUT} at {limit:,} pages like {family.pattern[:200]} (--max-similar). Not followed"
