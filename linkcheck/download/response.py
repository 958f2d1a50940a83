"""Between Scrapy's responses and our evidence."""

from typing import Any

from scrapy import Request
from scrapy.http import Headers, HtmlResponse, Response

from linkcheck.verdicts.evidence import Reply
from linkcheck.verdicts.page import Page


class CurlResponse(HtmlResponse):
    """A response that keeps the evidence it was made from. One made by `replace()` has none, and is read anew."""

    page: Page | None = None
    _parsed_headers: Headers | None = None

    @classmethod
    def of(cls, request: Request, reply: Reply) -> "CurlResponse":
        response = cls(request.url, reply.status, body=reply.body, request=request)
        response.page = Page(reply)
        if not reply.complete:
            response.flags.append("dataloss" if reply.fault else "download_stopped")
        return response

    # Scrapy's Headers are slow to build, and only a user's own components read them.
    @property
    def headers(self) -> Headers:
        if self.page is None:
            return super().headers
        if self._parsed_headers is None:
            pairs = (line.partition(b":") for line in self.page.reply.head[1:])
            self._parsed_headers = Headers([(name.strip(), value.strip()) for name, colon, value in pairs if colon])
        return self._parsed_headers

    @headers.setter
    def headers(self, value: Any) -> None:
        self.page = None
        HtmlResponse.headers.fset(self, value)  # type: ignore[attr-defined]


def page_of(response: Response) -> Page:
    page: Page | None = getattr(response, "page", None)
    if page is not None:
        return page
    headers = {
        name.decode().lower(): values[-1].decode("latin-1") for name, values in response.headers.items() if values
    }
    complete = not {"dataloss", "download_stopped"} & set(response.flags)
    address = str(response.ip_address) if response.ip_address else None
    return Page(Reply(response.status, headers, response.body, complete, address=address))
