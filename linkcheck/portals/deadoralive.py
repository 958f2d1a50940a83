"""The three calls of the Dead or Alive protocol, as the CKAN extension has them and as the old README does."""

from http import HTTPStatus
from typing import Any
from urllib.parse import quote_plus

from linkcheck.items import Result
from linkcheck.portals.site import Answer, SiteClient, SiteError
from linkcheck.reasons import Reason, Verdict
from linkcheck.verdicts.status import judge_status

KEY_VARIABLE = "LINKCHECK_DEADORALIVE_APIKEY"
MAX_REASON_CHARACTERS = 200
MAX_URL_IN_QUERY = 1500  # Encoded. Servers refuse long request lines; the body always has the link.

_LIST = "deadoralive/get_resources_to_check"
_LOOKUPS = ("deadoralive/get_url_for_resource_id", "deadoralive/get_url_for_resource")
_UPSERT = "deadoralive/upsert"
_PHRASES = {status.value: status.phrase for status in HTTPStatus}

ResourceId = str | int


class Refused(SiteError):
    """The site answered a call with an error status."""

    def __init__(self, address: str, answer: Answer) -> None:
        # The extension goes on handing out deleted resources, and answers their look-up with 500.
        self.may_be_the_resources = answer.status in (401, 403, 500)
        super().__init__(f"{address} answered {answer.described}")


class DeadOrAliveApi:
    def __init__(self, client: SiteClient) -> None:
        self._client = client
        self._lookups: tuple[str, ...] = _LOOKUPS

    async def lease(self) -> list[ResourceId]:
        """The next batch. The call takes no parameters: its `n` crashes the extension."""
        answer = await self._client.call(_LIST)
        ids = answer.json()
        if answer.succeeded and isinstance(ids, list) and all(isinstance(each, str | int) for each in ids):
            return ids
        if answer.status in (401, 403):
            advice = "check that --apikey is the key of one of its authorized users"
        elif answer.status >= 500 or answer.status == 429:
            advice = "try again later"
        else:
            advice = "expected a list of ids from the Dead or Alive extension (a current CKAN needs `linkcheck ckan`)"
        raise SiteError(f"{self._client.address(_LIST)} answered {answer.described}; {advice}")

    async def url_of(self, resource: ResourceId) -> str:
        for path in self._lookups:
            answer = await self._client.call(path, {"resource_id": resource})
            if answer.status != 404:
                break
        if not answer.succeeded:
            raise Refused(self._client.address(path), answer)
        found = answer.json()
        url = found.get("url", found) if isinstance(found, dict) else found
        if url is None and (isinstance(found, dict) or answer.body.strip() == b"null"):
            url = ""
        if not isinstance(url, str):
            raise SiteError(f"{self._client.address(path)} answered {answer.described}; expected a link")
        self._lookups = (path,)
        return url

    async def post(self, resource: ResourceId, url: str, result: Result) -> None:
        """The extension reads only the query, where it needs `True` or `False`; the README asks for a JSON body."""
        body: dict[str, Any] = {"resource_id": resource, "url": url, "alive": is_alive(result)}
        body |= {"status": result.status, "reason": reason_of(result)}
        query = {name: value for name, value in body.items() if value is not None}
        if len(quote_plus(url, errors="replace")) > MAX_URL_IN_QUERY:
            del query["url"]
        answer = await self._client.call(_UPSERT, query, body)
        if not answer.succeeded or answer.is_page:
            raise Refused(self._client.address(_UPSERT), answer)


def is_alive(result: Result) -> bool | None:
    """None when nothing was learned, and the site must not be told anything."""
    if result.verdict is Verdict.OK:
        return True
    not_checked = result.verdict is Verdict.SKIPPED and result.reason not in (Reason.NO_LINK, Reason.PRIVATE_ADDRESS)
    return None if not_checked or result.reason.inconclusive else False


def reason_of(result: Result) -> str:
    if result.verdict is Verdict.INVALID or result.reason is Reason.NO_LINK:
        return "Invalid URL"
    if result.status in _PHRASES and result.reason is judge_status(result.status).reason:
        return _PHRASES[result.status]
    return result.message[:MAX_REASON_CHARACTERS]
