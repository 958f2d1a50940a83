"""Between Scrapy's responses and our evidence."""

from typing import Any

from scrapy import Request
from scrapy.http import Headers, HtmlResponse, Response

from linkcheck.verdicts.evidence import Reply


class CurlResponse(HtmlResponse):
    """A response that keeps the evidence it was made from. One made by `replace()` has none, and is read anew."""

    reply: Reply | None = None
    _parsed_headers: Headers | None = None

    @classmethod
    def of(cls, request: Request, reply: Reply, url: str | None = None) -> "CurlResponse":
        response = cls(url or request.url, reply.status, body=reply.body, request=request)
        response.reply = reply
        if not reply.complete:
            response.flags.append("dataloss" if reply.fault else "download_stopped")
        return response

    # Scrapy's Headers are slow to build, and only a user's own components read them.
    @property
    def headers(self) -> Headers:
        if self.reply is None or not self.reply.head:
            return super().headers
        if self._parsed_headers is None:
            pairs = (line.partition(b":") for line in self.reply.head[1:])
            self._parsed_headers = Headers([(name.strip(), value.strip()) for name, colon, value in pairs if colon])
        return self._parsed_headers

    @headers.setter
    def headers(self, value: Any) -> None:
        self.reply = None
        HtmlResponse.headers.fset(self, value)  # type: ignore[attr-defined]


def as_reply(response: Response) -> Reply:
    if isinstance(response, CurlResponse) and response.reply:
        return response.reply
    headers = {
        name.decode().lower(): values[-1].decode("latin-1") for name, values in response.headers.items() if values
    }
    complete = not {"dataloss", "download_stopped"} & set(response.flags)
    address = str(response.ip_address) if response.ip_address else None
    return Reply(response.status, headers, response.body, complete, address=address)
