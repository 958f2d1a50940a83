"""Map services, which send their errors with status 200 and answer their own bare address with one."""

import re

import orjson

from linkcheck.reasons import Finding, Reason
from linkcheck.urls import Url
from linkcheck.verdicts.evidence import KEPT_BYTES, Reply
from linkcheck.verdicts.sites import Referral

_OGC_REPORT = re.compile(
    rb"(?:\xef\xbb\xbf)?\s*+(?:<[?!][^>]*+>\s*+)*+<(?:\w+:)?(?:Service)?ExceptionReport[\s>](.*)", re.DOTALL
)
_ARCGIS_ERROR = re.compile(rb'\s*\{\s*"error"\s*:\s*\{')
_ARCGIS_DENIALS = (401, 403, 498, 499)  # The last two are for a token that is bad or missing.
_PROTOCOL = re.compile("wmts|wms|wfs|wcs|csw|wps|sos", re.IGNORECASE)
_IS_THERE = Finding(Reason.OK, "The map service answers when asked for its capabilities.")


def find_service_error(url: Url, reply: Reply) -> Finding | Referral | None:
    start = reply.body[:KEPT_BYTES]
    if b"ExceptionReport" in start and (report := _OGC_REPORT.match(start)):
        return _ogc_error(url, reply, report[1])
    if reply.status == 200 and _ARCGIS_ERROR.match(start) and "/rest/services" in url.path.lower():
        return _arcgis_error(reply.body)
    return None


def _ogc_error(url: Url, reply: Reply, report: bytes) -> Finding | Referral | None:
    if url.path.lower().endswith(".xml") and "?" not in url.target:
        return None  # A saved report, such as a standard's example.
    said = " ".join(re.sub(r"^[^<]*>|<[^<>]*>", " ", report.decode(errors="replace")).split())[:200]
    if re.search("[?&]request=", url.target, re.IGNORECASE):
        return _reports(said) if reply.status < 300 else None
    query = "request=GetCapabilities"
    if not re.search("[?&]service=", url.target, re.IGNORECASE):
        query += f"&service={(_PROTOCOL.findall(url.path) or ['WMS'])[-1].upper()}"
    capabilities = url.at(f"{url.target.rstrip('?&')}{'&' if '?' in url.target.rstrip('?') else '?'}{query}")
    unconfirmed = Finding(Reason.ERROR_PAGE, f'The map service gives no capabilities, and reports "{said}".', said)
    return Referral(capabilities, {200: _IS_THERE}, unconfirmed)


def _arcgis_error(body: bytes) -> Finding | None:
    try:
        error = orjson.loads(body)["error"]
    except ValueError:
        return None
    if error.get("code") in _ARCGIS_DENIALS:
        return Finding(Reason.UNAUTHORIZED, "The map service asks for a token.")
    return _reports(" ".join(str(error["message"]).split())[:200]) if "code" in error and "message" in error else None


def _reports(said: str) -> Finding:
    return Finding(Reason.SERVICE_ERROR, f'The map service reports an error: "{said}".', said)
