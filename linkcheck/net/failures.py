"""libcurl's errors, translated in one place."""

import errno
import os
import re

import pycurl

from linkcheck.net.fetch import Fetch
from linkcheck.net.trust import SCHANNEL
from linkcheck.reasons import Finding, Reason
from linkcheck.urls import mask_password
from linkcheck.verdicts.evidence import FetchError

SECOND_SYN_AFTER = 0.95  # Systems wait a second for the answer to the first.
HANDSHAKE_SLACK = 0.7

# libcurl codes that pycurl does not name.
_WEIRD_REPLY, _HTTP2, _HTTP2_STREAM, _PROXY, _TOO_LARGE = 8, 16, 92, 97, 100
_DROPPED = {pycurl.E_GOT_NOTHING, pycurl.E_SEND_ERROR, pycurl.E_RECV_ERROR, _HTTP2, _HTTP2_STREAM}
HTTP2_FAULTS = (_HTTP2, _HTTP2_STREAM)
MALFORMED = (pycurl.E_UNSUPPORTED_PROTOCOL, _WEIRD_REPLY, pycurl.E_BAD_CONTENT_ENCODING, _TOO_LARGE)
_OURS = {pycurl.E_OUT_OF_MEMORY, pycurl.E_SSL_CACERT_BADFILE, pycurl.E_INTERFACE_FAILED, pycurl.E_FAILED_INIT}
_FTP_MISSING = {pycurl.E_REMOTE_FILE_NOT_FOUND, pycurl.E_REMOTE_ACCESS_DENIED, pycurl.E_FTP_COULDNT_RETR_FILE}
_THEIR_ERRNOS = {errno.EHOSTUNREACH, errno.EHOSTDOWN, errno.ECONNRESET}

_SAID_OF_CERTIFICATES = {
    Reason.CERTIFICATE_NOT_YET_VALID: "is not valid yet",
    Reason.CERTIFICATE_EXPIRED: "has expired",
    Reason.CERTIFICATE_SELF_SIGNED: "is self-signed",
    Reason.CERTIFICATE_WRONG_NAME: "is for another name",
    Reason.CERTIFICATE_UNTRUSTED: "does not come from a trusted authority",
}
# OpenSSL's X509_V_ERR codes. Any other is a chain that leads to no trusted authority.
_OPENSSL_FAULTS = {
    9: Reason.CERTIFICATE_NOT_YET_VALID,
    10: Reason.CERTIFICATE_EXPIRED,
    18: Reason.CERTIFICATE_SELF_SIGNED,
    **dict.fromkeys((0, 1, 62, 64), Reason.CERTIFICATE_WRONG_NAME),
}
# Schannel gives no code. These are libcurl's words and Windows' names, neither of which is translated.
_SCHANNEL_WRONG_NAME = re.compile("SNI or certificate check|WRONG_PRINCIPAL|CN_NO_MATCH|hostname|target host|target ip")
_SCHANNEL_BAD_CHAIN = re.compile("SEC_E_CERT_|SEC_E_UNTRUSTED_ROOT|CERT_E_")


def certificate_fault(reason: Reason, host: str) -> Finding:
    return Finding(reason, f"The certificate of {host} {_SAID_OF_CERTIFICATES[reason]}.")


def translate(curl: pycurl.Curl, code: int, text: str, fetch: Fetch, *, proxied: bool) -> FetchError:
    text = mask_password(text)  # libcurl quotes a proxy's address when it cannot use it.
    connected = bool(curl.getinfo(pycurl.PRETRANSFER_TIME)) or bool(curl.getinfo(pycurl.REQUEST_SIZE) and not proxied)
    finding = (
        (_proxy_fault(curl, code, text) if proxied else None)
        or (_ftp_fault(curl, code) if fetch.url.scheme == "ftp" else None)
        or _fault(curl, code, text, fetch, connected)
    )
    error = FetchError(finding, connected or finding.reason in (Reason.NOT_FOUND, Reason.UNAUTHORIZED))
    error.reached = error.connected or bool(curl.getinfo(pycurl.CONNECT_TIME))
    return error


def was_slow_to_connect(curl: pycurl.Curl, own_lag: float) -> bool | None:
    """None if no new connection was made."""
    if not curl.getinfo(pycurl.NUM_CONNECTS) or not (connected_at := curl.getinfo(pycurl.CONNECT_TIME)):
        return None
    connecting = connected_at - curl.getinfo(pycurl.NAMELOOKUP_TIME)
    # A handshake that never ended is as likely to be the fault of a server that hangs.
    handshake = max(0.0, curl.getinfo(pycurl.APPCONNECT_TIME) - connected_at)
    return bool(connecting - own_lag > SECOND_SYN_AFTER or handshake - own_lag > 3 * connecting + HANDSHAKE_SLACK)


def _fault(curl: pycurl.Curl, code: int, text: str, fetch: Fetch, connected: bool) -> Finding:
    host = fetch.url.host
    if code == pycurl.E_OPERATION_TIMEDOUT:
        what = "did not answer" if connected else "gave no connection"
        return Finding(Reason.TIMEOUT, f"{host} {what} within {fetch.silence or fetch.timeout:g} s.")
    if code == pycurl.E_COULDNT_CONNECT:
        return _connect_fault(curl.getinfo(pycurl.OS_ERRNO), fetch)
    if SCHANNEL and (code == pycurl.E_PEER_FAILED_VERIFICATION or _SCHANNEL_BAD_CHAIN.search(text)):
        # An untrusted one is then fetched and examined, which tells the other faults apart.
        wrong_name = _SCHANNEL_WRONG_NAME.search(text)
        return certificate_fault(Reason.CERTIFICATE_WRONG_NAME if wrong_name else Reason.CERTIFICATE_UNTRUSTED, host)
    if code == pycurl.E_PEER_FAILED_VERIFICATION:
        reason = _OPENSSL_FAULTS.get(curl.getinfo(pycurl.SSL_VERIFYRESULT), Reason.CERTIFICATE_UNTRUSTED)
        return certificate_fault(reason, host)
    if code == pycurl.E_SSL_CONNECT_ERROR:
        return Finding(Reason.TLS_FAILED, f"No secure connection to {host} could be made ({text}).")
    if code in _DROPPED:
        return Finding(Reason.CONNECTION_DROPPED, f"{host} closed the connection without an answer.")
    if code in _OURS:
        return Finding(Reason.OUR_NETWORK, f"This machine could not make the request ({text}).")
    if code in MALFORMED:
        return Finding(Reason.BAD_RESPONSE, f"{host} sent something that is not a valid reply ({text}).")
    return Finding(Reason.CHECK_FAILED, f"The request could not be completed ({text}).")


def _connect_fault(number: int, fetch: Fetch) -> Finding:
    host, why = fetch.url.host, os.strerror(number).lower() if number else "no socket could be opened"
    if number == errno.ECONNREFUSED:
        return Finding(Reason.REFUSED, f"{host} refused the connection on port {fetch.url.port}.")
    if number == errno.ETIMEDOUT:
        return Finding(Reason.TIMEOUT, f"{host} gave no connection in time.")
    if number in _THEIR_ERRNOS:
        return Finding(Reason.UNREACHABLE, f"{host} cannot be reached: {why}.")
    return Finding(Reason.OUR_NETWORK, f"This machine could not connect to {host}: {why}.")


def _proxy_fault(curl: pycurl.Curl, code: int, text: str) -> Finding | None:
    tunnel = curl.getinfo(pycurl.HTTP_CONNECTCODE)
    if tunnel >= 300:
        return Finding(Reason.PROXY_FAILURE, f"The proxy answered {tunnel} when asked for this host.")
    got_through = tunnel or curl.getinfo(pycurl.PRETRANSFER_TIME) or code == pycurl.E_PEER_FAILED_VERIFICATION
    if not got_through or code in (pycurl.E_COULDNT_RESOLVE_PROXY, _PROXY):
        return Finding(Reason.PROXY_FAILURE, f"The proxy could not be used ({text}).")
    return None


def _ftp_fault(curl: pycurl.Curl, code: int) -> Finding | None:
    said = curl.getinfo(pycurl.RESPONSE_CODE)
    if said == 421:
        return Finding(Reason.RATE_LIMITED, "The FTP server has no room for another connection.")
    if code == pycurl.E_LOGIN_DENIED:
        return Finding(Reason.UNAUTHORIZED, "The FTP server refused the login.")
    if code in _FTP_MISSING and not 400 <= said < 500:
        return Finding(Reason.NOT_FOUND, "The FTP server has no such file or folder.")
    return None
