"""Decides, for one run, which pages are read and which of their links join the run."""

import asyncio
from contextlib import suppress
from dataclasses import replace

from linkcheck.documents.nearest import nearest
from linkcheck.engine.frontier import OpenTarget
from linkcheck.engine.link_check import Check, Follow, Outcome, Plan
from linkcheck.engine.robots import Robots
from linkcheck.errors import InputError
from linkcheck.items import FOUND_COLUMN, Result
from linkcheck.net.guard import AddressRules
from linkcheck.reasons import Caveat, Finding, Reason, Verdict
from linkcheck.sites.bounds import Bounds
from linkcheck.sites.reading import SitePage, SiteReader
from linkcheck.sites.scope import Scope, folder_of, is_named_sitemap, is_route, is_sitemap_start
from linkcheck.sites.sitemaps import MAX_SITEMAP_BYTES, read_entries
from linkcheck.sites.traps import LOG_OUT
from linkcheck.store.database import Store
from linkcheck.store.pages import LAST_STAGE, PageLinks, Visit, visits_so_far
from linkcheck.store.runs import Run
from linkcheck.store.targets import Answer, known_target
from linkcheck.urls import Url, parse_url
from linkcheck.verdicts.evidence import Reply
from linkcheck.verdicts.inputs import read_input, target_of
from linkcheck.verdicts.paths import same_site

SITEMAP_DEPTH = -1  # So that its pages are starts.

_LOGS_OUT = Finding(Reason.LOGS_OUT, "The link would end the session, so it is not asked for.")
# Whatever else is wrong with it, the reply is the site's own page and no stand-in, so its links count.
_REAL_PAGE = (
    *(Reason.OK, Reason.BLANK_PAGE, Reason.SAYS_NOT_FOUND, Reason.TEXT_UNCHECKED),
    *(Reason.FAILURE_TEXT, Reason.REQUIRED_TEXT_MISSING, Reason.OUT_OF_STOCK),
)
_ORPHANS = "The sitemap lists pages that no link leads to"


class Follower:
    def __init__(self, store: Store, run: Run, rules: dict[bool, AddressRules], follow: Follow, robots: Robots) -> None:
        """It opens the starts' origins in `rules`, which are the run's, by trust."""
        self._run, self._rules, self._follow, self._robots = run, rules, follow, robots
        self._options = options = run.options
        self._starts = {target_of(start, options.may_render)[1]: parse_url(start) for start in options.site}
        self._bounds = Bounds(options)
        self._log_outs: set[str] = set()
        self._looked_for_sitemaps: set[str] = set()
        has_session = bool(options.auth or options.header or any(start.userinfo for start in self._starts.values()))
        self._reader = SiteReader(Scope(), options.internal, options.may_render, has_session, run.trusted)
        for start in self._starts.values():
            if not is_sitemap_start(start):
                self._widen(start)
        self._recall(store)

    @property
    def _scope(self) -> Scope:
        return self._reader.scope

    def refusal(self, opened: OpenTarget) -> Answer | None:
        """The answer of a target that is not to be fetched."""
        forms = read_input(opened.target.address)
        if isinstance(forms, Finding) or opened.target.address in self._starts:
            return None
        if (url := forms[0]).origin not in self._scope.origins:
            return None
        if LOG_OUT.match(url.wire) or opened.target.address in self._log_outs:
            return Answer(Result.of(_LOGS_OUT, url=url.shown))
        if cut := self._bounds.why_not_fetched(url, is_listed=opened.known.depth <= 0):
            return Answer(Result.of(cut[0], url=url.shown), visit=Visit(remark=cut[1]))
        return None

    def plan(self, opened: OpenTarget, url: Url, plan: Plan) -> Plan:
        if self._is_sitemap(opened, url):
            return plan._replace(body_limit=MAX_SITEMAP_BYTES + 1)
        if opened.target.address in self._starts:
            return plan._replace(extract=replace(self._reader, is_start=True), anchors=False)
        if url.path.lower().endswith(".css") and url.origin in self._scope.origins:
            return plan._replace(extract=self._reader, anchors=False, keeps_text=True)
        if self._scope.may_lead_inside(url):
            return plan._replace(extract=self._reader, anchors=False, stops_at_refresh=True)
        return plan

    async def visit(self, opened: OpenTarget, check: Check, reply: Outcome, answer: Answer) -> Answer:
        """The answer, with what its page adds to the run."""
        if not isinstance(reply, Reply) or answer.result.reason not in _REAL_PAGE:
            return answer
        if self._is_sitemap(opened, check.link):
            return answer._replace(visit=await self._visit_sitemap(check.url, reply))
        page: SitePage | None = reply.read.extracted
        if page is None:
            is_start = opened.target.address in self._starts
            return answer._replace(visit=Visit(remark="These starts are no web pages") if is_start else None)
        self._log_outs.update(page.log_outs)
        if opened.target.address in self._starts:
            visit = await self._visit_start(check, page, reply)
        else:
            visit = await self._visit_page(opened.known.depth, check, page, reply)
        return answer._replace(anchors=page.anchors, visit=visit)

    def judge(self, row: Result, answer: Answer) -> Result:
        """The site's own pages are held to more than other people's."""
        if answer.visit and answer.visit.remark == _ORPHANS and not row.extra.get(FOUND_COLUMN):
            row.warnings.append(Caveat.ORPHAN)
        if Caveat.MISSING_ANCHOR in row.warnings and row.verdict is not Verdict.BROKEN and row.url and row.final_url:
            address, _, anchor = row.url.partition("#")
            if anchor and self._scope.holds(parse_url(row.final_url)):
                row.warnings.remove(Caveat.MISSING_ANCHOR)
                missing = row.final_url.partition("#")[2]
                row.overrule(Finding(Reason.MISSING_ANCHOR, f"The page has no anchor #{missing[:200]}."))
                close = nearest(missing, answer.anchors or frozenset())
                row.suggestion = close and f"{address}#{close}"
        return row

    def _recall(self, store: Store) -> None:
        """What an earlier owner of the run had learnt."""
        for address, start in self._starts.items():
            answer = known_target(store, self._run.id, address).answer
            if answer and answer.result.reason in _REAL_PAGE and not is_sitemap_start(start):
                self._land(start, parse_url(answer.result.final_url or address))
        for final_address, is_html, page, remark in visits_so_far(store, self._run.id):
            if page:
                self._bounds.count(page, parse_url(final_address) if is_html else None)
            self._bounds.recall(remark or "")

    def _widen(self, start: Url) -> None:
        self._reader = replace(self._reader, scope=self._scope.with_start(start))
        if self._run.trusted:
            guarded = self._rules[False]
            self._rules[False] = replace(guarded, open_origins=(*guarded.open_origins, start.origin))

    def _land(self, start: Url, landed: Url) -> bool:
        """A start that is redirected within its site takes the crawl along. Returns whether it stays within it."""
        if self._scope.holds(landed):
            return True
        if not same_site(start.host, landed.host):
            return False
        moved = landed.at(start.path)
        self._widen(moved if Scope((folder_of(moved),)).holds(landed) else landed)
        return True

    def _is_sitemap(self, opened: OpenTarget, url: Url) -> bool:
        if opened.target.address in self._starts:
            return is_sitemap_start(url)
        is_own = self._options.depth is None and url.origin in self._scope.origins
        return opened.known.depth == SITEMAP_DEPTH or (is_own and is_named_sitemap(url))

    async def _visit_start(self, check: Check, page: SitePage, reply: Reply) -> Visit:
        if not self._land(check.link, check.url):
            remark = f"The start leads to another site, {check.url.origin}, of which one page was read. Start there"
            return self._take(0, check.url, page, reply)._replace(remark=remark)
        sitemaps = await self._find_sitemaps(check) if self._options.depth is None else []
        visit = self._take(0, check.url, page, reply)
        return visit._replace(links=[*visit.links, *sitemaps])

    async def _visit_page(self, depth: int, check: Check, page: SitePage, reply: Reply) -> Visit:
        if page.is_html and not self._options.ignore_robots and await self._robots.objection(check):
            return Visit(remark="robots.txt forbids following these pages (--ignore-robots overrules it)")
        visit = self._take(depth, check.url, page, reply)
        is_orphan = depth == 0 and visit.page and self._options.depth is None and not self._bounds.is_cut
        return visit._replace(remark=_ORPHANS) if is_orphan else visit

    def _take(self, depth: int, url: Url, page: SitePage, reply: Reply) -> Visit:
        if self._bounds.has_read(page.name):
            return Visit()
        if page.is_html and (remark := self._bounds.why_not_read(url, depth)):
            return Visit(remark=remark, is_past_last_page=self._bounds.is_full)
        self._bounds.count(page.name, url if page.is_html else None)
        remark = None
        if page.needs_browser:
            remark = "These pages are drawn by script, so it takes --render to see all their links"
        elif not reply.complete and not reply.rendered:
            remark = "These pages were too long or too slow to be read to their end"
        source = (url if is_route(url.fragment) else url.at(url.target)).shown
        # Level by level, or a slow page could make another seem deeper than it is.
        stage = None if self._options.depth is None else depth + 1
        return Visit(page.name, [PageLinks(source, depth + 1, page.places, stage)], remark)

    async def _find_sitemaps(self, check: Check) -> list[PageLinks]:
        """Those that robots.txt names; failing that, one at the usual name beside the start or at the root."""
        url, places = check.url, []
        for named in await self._robots.sitemaps(check):
            with suppress(ValueError):
                if (sitemap := parse_url(named, url.wire)).origin == url.origin:
                    places.append((sitemap.wire, 0, 0, named, ""))
        if places:
            is_new = url.origin not in self._looked_for_sitemaps
            self._looked_for_sitemaps.add(url.origin)
            return [PageLinks(url.at("/robots.txt").wire, SITEMAP_DEPTH, places, LAST_STAGE)] if is_new else []
        if any(is_sitemap_start(start) and start.origin == url.origin for start in self._starts.values()):
            return []
        for address in dict.fromkeys([f"{folder_of(url)}sitemap.xml", f"{url.origin}/sitemap.xml"]):
            if address in self._looked_for_sitemaps:
                continue
            self._looked_for_sitemaps.add(address)
            guess = url.at(parse_url(address).target)
            reply = await self._follow(check.probe(guess, body_limit=MAX_SITEMAP_BYTES + 1))
            if (
                isinstance(reply, Reply)
                and reply.status == 200
                and (visit := await self._visit_sitemap(guess, reply)).links
            ):
                return list(visit.links)
        return []

    async def _visit_sitemap(self, url: Url, reply: Reply) -> Visit:
        if self._bounds.has_read(url.wire):
            return Visit()
        self._bounds.count(url.wire)
        try:
            places, are_sitemaps = await asyncio.to_thread(read_entries, reply.body, url.shown, self._scope)
        except InputError as error:
            return Visit(remark=f"A sitemap could not be read ({str(error).removeprefix(url.shown).strip()})")
        stage = LAST_STAGE if self._options.depth is None else 0
        return Visit(url.wire, [PageLinks(url.shown, SITEMAP_DEPTH if are_sitemaps else 0, places, stage)])
