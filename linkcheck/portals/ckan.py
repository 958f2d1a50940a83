"""A CKAN portal's resources, read through its Action API."""

import asyncio
import logging
import re
from collections.abc import Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from typing import Any, Self

from linkcheck.errors import InputError, LinkcheckError, OptionError
from linkcheck.items import Link
from linkcheck.options import Options
from linkcheck.portals.site import Answer, ReplyTooLarge, Site, SiteClient, SiteError
from linkcheck.urls import parse_url

logger = logging.getLogger(__name__)

TOKEN_VARIABLE = "LINKCHECK_CKAN_TOKEN"
OWN_ARGUMENTS = ("url", "token", "token_header", "organization", "query")
DATASETS_PER_PAGE = 500
API_TIMEOUT = 120  # A page of datasets is many megabytes, and slow to make.

_ACTIONS = "api/3/action/"


@dataclass
class Catalogue:
    """The links of every resource that a search finds. They can be read more than once."""

    site: Site
    options: Options
    organization: str | None
    query: str | None
    problems: list[LinkcheckError] = field(default_factory=list)  # Of the last reading, which went on despite them.

    @classmethod
    def given(cls, arguments: Mapping[str, Any]) -> Self:
        url, token, header, organization, query = map(arguments.get, OWN_ARGUMENTS)
        if header and not re.fullmatch(r"[A-Za-z0-9-]+", header):
            raise OptionError("option 'token_header': expected the name of a header, such as X-CKAN-API-TOKEN")
        if organization is not None and not re.fullmatch(r"[\w-]+", organization):
            raise OptionError("option 'organization': expected its short name, as in /organization/NAME")
        site = Site.given(url, token, TOKEN_VARIABLE, header or "Authorization")
        options = site.options({name: value for name, value in arguments.items() if name not in OWN_ARGUMENTS})
        return cls(site, options, organization and organization.lower(), query)

    def __iter__(self) -> Iterator[Link]:
        line, source = 0, self.site.base.shown
        with _Api(self.site, self.options) as api:
            if self.site.key:
                _verify_token(api)
            for dataset in self._datasets(api):
                shared = _dataset_columns(dataset)
                for resource in _objects(dataset.get("resources")):
                    line += 1
                    own = {"resource": _text(resource, "id"), "resource_name": _text(resource, "name")}
                    extra = {**shared, **own, "format": _text(resource, "format")}
                    yield Link(source, line, _text(resource, "url"), extra, self._targets(dataset, resource))
        if not line:
            narrowed = " that match --organization and --query" if self.organization or self.query else ""
            raise self.problems[0] if self.problems else InputError(f"{source} lists no resources{narrowed}")

    def _targets(self, dataset: dict[str, Any], resource: dict[str, Any]) -> tuple[str] | None:
        """CKAN links its own files under its `site_url`. A private one needs the token, which goes to our address."""
        if not dataset.get("private") or not resource.get("url_type", True):
            return None
        try:
            url = parse_url(_text(resource, "url"))
        except ValueError:
            return None
        base, own = self.site.base, re.escape(_text(resource, "id"))
        file = re.search(rf"/([\w-]+/[\w-]+/resource/{own}/download|datastore/dump/{own})(?![\w-]).*", url.target)
        if not file or url.wire.startswith(base.wire):
            return None
        return (base.at(base.path + file[0][1:]).wire,)

    def _datasets(self, api: "_Api") -> Iterator[dict[str, Any]]:
        """Each once. A second pass finds those that edits moved to a page already read."""
        search = {"sort": "id asc", "facet": "false"}
        search |= {"q": self.query} if self.query else {}
        search |= {"fq": f'+organization:"{self.organization}"'} if self.organization else {}
        search |= {"include_private": "true"} if self.site.key else {}
        seen: set[str] = set()
        self.problems, count = [], 0
        for _ in range(2):
            for count, datasets in _pages(api, search):  # noqa: B007  # The last count is the one to reach.
                for dataset in datasets:
                    if (identity := _text(dataset, "id", "name")) not in seen:
                        seen.add(identity)
                        yield dataset
            if len(seen) >= count:
                return
        shortfall = f"the portal counts {count:,} datasets and lists only {len(seen):,}; the rest were not checked"
        self.problems.append(LinkcheckError(shortfall))


class _Api:
    """Blocking calls over one connection. They run on a thread, since this one may have an event loop."""

    def __init__(self, site: Site, options: Options) -> None:
        self._loop = asyncio.SelectorEventLoop()
        self._thread = ThreadPoolExecutor(1, "ckan")
        self._current: asyncio.Task[Any] | None = None

        async def connect() -> SiteClient:
            return SiteClient(site, options, max(API_TIMEOUT, options.timeout))

        self._client: SiteClient = self._run(connect())

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if self._current:
            self._loop.call_soon_threadsafe(self._current.cancel)  # After Ctrl-C it is still under way.
        self._thread.submit(self._loop.run_until_complete, self._client.close()).result()
        self._thread.shutdown()
        self._loop.close()

    def call(self, action: str, **query: Any) -> Answer:
        return self._run(self._client.call(_ACTIONS + action, query))  # type: ignore[no-any-return]

    def search(self, **query: Any) -> tuple[int, list[dict[str, Any]]]:
        """How many datasets match, and a page of them."""
        answer = self.call("package_search", **query)
        match reply := answer.json():
            case {"success": True, "result": {"count": int(count), "results": list(datasets)}}:
                return count, _objects(datasets)
            case {"error": dict(error)}:
                said = "; ".join(str(value) for value in error.values())
                advice = self._client.without_key(said)[:300]
            case _:
                advice = "try again later" if answer.status >= 500 else "is this the address of a CKAN portal's home?"
        if reply is not None and answer.status in (401, 403):
            advice += "; check --token"
        raise SiteError(f"{self._client.address(_ACTIONS + 'package_search')} answered {answer.described}: {advice}")

    def _run(self, call: Any) -> Any:
        self._current = self._loop.create_task(call)
        return self._thread.submit(self._loop.run_until_complete, self._current).result()


def _pages(api: _Api, search: Mapping[str, str]) -> Iterator[tuple[int, list[dict[str, Any]]]]:
    start, rows, count_before = 0, DATASETS_PER_PAGE, 0
    while True:
        try:
            count, datasets = api.search(**search, rows=rows, start=start)
        except ReplyTooLarge:
            if not (rows := rows // 4):
                raise
            continue
        yield count, datasets
        removed, count_before = count_before - count, count
        if removed > 0 and start:
            start = max(0, start - removed)  # Later datasets have moved up by as many places.
            continue
        start += len(datasets)  # Not by `rows`, which a site may cap.
        if start >= count or not datasets:
            return


def _verify_token(api: _Api) -> None:
    """CKAN takes a wrong token for no token, and would list the public datasets without a word."""
    answer = api.call("user_show")  # Without an id it shows the caller, but old versions need one.
    if answer.succeeded and not answer.is_page:
        return
    if api.search(rows=0, include_private="true")[0] > api.search(rows=0)[0]:
        return
    if answer.status in (401, 403, 404):
        raise SiteError("the portal does not know this token, or shows it no private dataset; check --token")
    logger.warning("the token adds no private dataset, and the portal does not say whether it is valid")


def _dataset_columns(dataset: dict[str, Any]) -> dict[str, str]:
    person = "maintainer" if _text(dataset, "maintainer", "maintainer_email") else "author"
    return {
        "dataset": _text(dataset, "name", "id"),
        "organization": _text(dataset.get("organization"), "name"),
        "maintainer": _text(dataset, person, f"{person}_email"),
        "maintainer_email": _text(dataset, "maintainer_email", "author_email"),
    }


def _text(record: Any, *names: str) -> str:
    """The first of these fields that has some. A portal's own schema can put anything in them."""
    values = (record.get(name) for name in names) if isinstance(record, dict) else ()
    return next((str(value).strip() for value in values if value and str(value).strip()), "")


def _objects(listed: Any) -> list[dict[str, Any]]:
    return [each for each in listed if isinstance(each, dict)] if isinstance(listed, list) else []
