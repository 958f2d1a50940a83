"""The closed sets of verdicts, reasons and warnings. docs/verdicts.md explains each."""

from enum import StrEnum
from typing import NamedTuple, Self

from linkcheck.urls import mask_password


class Verdict(StrEnum):
    OK = "ok"
    BROKEN = "broken"
    UNSURE = "unsure"
    INVALID = "invalid"
    SKIPPED = "skipped"


class Reason(StrEnum):
    """Why a link got its verdict. Each reason belongs to one verdict."""

    verdict: Verdict

    def __new__(cls, code: str, verdict: Verdict = Verdict.OK) -> Self:
        member = str.__new__(cls, code)
        member._value_ = code
        member.verdict = verdict
        return member

    OK = "ok", Verdict.OK

    NOT_FOUND = "not_found", Verdict.BROKEN
    CLIENT_ERROR = "client_error", Verdict.BROKEN
    SERVER_ERROR = "server_error", Verdict.BROKEN
    NO_SUCH_HOST = "no_such_host", Verdict.BROKEN
    REFUSED = "refused", Verdict.BROKEN
    UNREACHABLE = "unreachable", Verdict.BROKEN
    TIMEOUT = "timeout", Verdict.BROKEN
    CONNECTION_DROPPED = "connection_dropped", Verdict.BROKEN
    BAD_RESPONSE = "bad_response", Verdict.BROKEN
    TLS_FAILED = "tls_failed", Verdict.BROKEN
    CERTIFICATE_EXPIRED = "certificate_expired", Verdict.BROKEN
    CERTIFICATE_NOT_YET_VALID = "certificate_not_yet_valid", Verdict.BROKEN
    CERTIFICATE_WRONG_NAME = "certificate_wrong_name", Verdict.BROKEN
    CERTIFICATE_SELF_SIGNED = "certificate_self_signed", Verdict.BROKEN
    CERTIFICATE_UNTRUSTED = "certificate_untrusted", Verdict.BROKEN
    REDIRECT_LOOP = "redirect_loop", Verdict.BROKEN
    BAD_REDIRECT = "bad_redirect", Verdict.BROKEN
    SOFT_404 = "soft_404", Verdict.BROKEN
    PARKED = "parked", Verdict.BROKEN
    SUSPENDED = "suspended", Verdict.BROKEN
    DEFAULT_PAGE = "default_page", Verdict.BROKEN
    SERVICE_ERROR = "service_error", Verdict.BROKEN
    FAILURE_TEXT = "failure_text", Verdict.BROKEN
    REQUIRED_TEXT_MISSING = "required_text_missing", Verdict.BROKEN
    MISSING_ANCHOR = "missing_anchor", Verdict.BROKEN
    MISSING_FILE = "missing_file", Verdict.BROKEN
    WRONG_TARGET = "wrong_target", Verdict.BROKEN
    OUT_OF_STOCK = "out_of_stock", Verdict.BROKEN
    MARKED_BROKEN = "marked_broken", Verdict.BROKEN

    UNAUTHORIZED = "unauthorized", Verdict.UNSURE
    FORBIDDEN = "forbidden", Verdict.UNSURE
    LEGAL_BLOCK = "legal_block", Verdict.UNSURE
    LOGIN_REQUIRED = "login_required", Verdict.UNSURE
    SAYS_NOT_FOUND = "says_not_found", Verdict.UNSURE
    CONSENT_REQUIRED = "consent_required", Verdict.UNSURE
    REGION_BLOCKED = "region_blocked", Verdict.UNSURE
    TURNED_AWAY = "turned_away", Verdict.UNSURE
    MAINTENANCE = "maintenance", Verdict.UNSURE
    ERROR_PAGE = "error_page", Verdict.UNSURE
    BLANK_PAGE = "blank_page", Verdict.UNSURE
    PLACEHOLDER_PAGE = "placeholder_page", Verdict.UNSURE
    WARNING_PAGE = "warning_page", Verdict.UNSURE
    CATCH_ALL = "catch_all", Verdict.UNSURE
    TAKEN_OVER = "taken_over", Verdict.UNSURE
    PAGE_DESPITE_404 = "page_despite_404", Verdict.UNSURE
    MULTIPLE_CHOICES = "multiple_choices", Verdict.UNSURE
    RENDER_FAILED = "render_failed", Verdict.UNSURE
    BOT_CHALLENGE = "bot_challenge", Verdict.UNSURE
    RATE_LIMITED = "rate_limited", Verdict.UNSURE
    HOST_STOPPED = "host_stopped", Verdict.UNSURE
    RESOLVER_FAILURE = "resolver_failure", Verdict.UNSURE
    PROXY_FAILURE = "proxy_failure", Verdict.UNSURE
    OUR_NETWORK = "our_network", Verdict.UNSURE
    NETWORK_INTERCEPTED = "network_intercepted", Verdict.UNSURE
    UNFILLED_MACRO = "unfilled_macro", Verdict.UNSURE
    UNCERTAIN_LINK = "uncertain_link", Verdict.UNSURE
    TEXT_UNCHECKED = "text_unchecked", Verdict.UNSURE
    PAGE_TOO_COMPLEX = "page_too_complex", Verdict.UNSURE
    NOT_CHECKED = "not_checked", Verdict.UNSURE
    CHECK_FAILED = "check_failed", Verdict.UNSURE
    MARKED_UNSURE = "marked_unsure", Verdict.UNSURE

    NOT_A_LINK = "not_a_link", Verdict.INVALID
    TOO_LONG = "too_long", Verdict.INVALID
    UNREADABLE_DOCUMENT = "unreadable_document", Verdict.INVALID
    MARKED_INVALID = "marked_invalid", Verdict.INVALID

    NOT_A_WEB_LINK = "not_a_web_link", Verdict.SKIPPED
    NO_LINK = "no_link", Verdict.SKIPPED
    EXCLUDED = "excluded", Verdict.SKIPPED
    PRIVATE_ADDRESS = "private_address", Verdict.SKIPPED
    OUTSIDE_ROOT = "outside_root", Verdict.SKIPPED
    CRAWL_LIMIT = "crawl_limit", Verdict.SKIPPED
    LOGS_OUT = "logs_out", Verdict.SKIPPED
    ROBOTS = "robots", Verdict.SKIPPED

    @property
    def denied(self) -> bool:
        """The site answered and would not show us. Doors that know only "alive" and "dead" count this as dead."""
        return self in _DENIED

    @property
    def inconclusive(self) -> bool:
        """Nothing was learned about the link, so nothing may be done to it."""
        return self.verdict is Verdict.UNSURE and self not in _DENIED

    @property
    def is_hint(self) -> bool:
        """The page came, and only our reading of it makes it doubtful. A user's own text rule counts for more."""
        return self in _HINTS


_DENIED = frozenset({Reason.UNAUTHORIZED, Reason.FORBIDDEN, Reason.LEGAL_BLOCK, Reason.LOGIN_REQUIRED})
_HINTS = frozenset(
    {
        *(Reason.SAYS_NOT_FOUND, Reason.MAINTENANCE, Reason.ERROR_PAGE, Reason.BLANK_PAGE, Reason.PLACEHOLDER_PAGE),
        *(Reason.WARNING_PAGE, Reason.CATCH_ALL, Reason.TAKEN_OVER),
    }
)

SET_BY_USER = {
    Verdict.OK: Reason.OK,
    Verdict.BROKEN: Reason.MARKED_BROKEN,
    Verdict.UNSURE: Reason.MARKED_UNSURE,
    Verdict.INVALID: Reason.MARKED_INVALID,
    Verdict.SKIPPED: Reason.EXCLUDED,
}

WORST_FIRST = (Verdict.BROKEN, Verdict.INVALID, Verdict.UNSURE, Verdict.SKIPPED, Verdict.OK)


class Caveat(StrEnum):
    """An entry in a row's `warnings`. It never changes the verdict."""

    PERMANENT_REDIRECT = "permanent_redirect"
    TEMPORARY_REDIRECT = "temporary_redirect"
    REDIRECT_CHAIN = "redirect_chain"
    DROPS_PARAMETERS = "drops_parameters"
    LEAVES_SITE = "leaves_site"
    PAGE_INSTEAD_OF_FILE = "page_instead_of_file"
    EMPTY_FILE = "empty_file"
    MISSING_ANCHOR = "missing_anchor"
    UNDEFINED_REFERENCE = "undefined_reference"
    ORPHAN = "orphan"
    REFUSES_PROGRAMS = "refuses_programs"
    FORMAT_MISMATCH = "format_mismatch"
    CERTIFICATE_EXPIRES_SOON = "certificate_expires_soon"
    INCOMPLETE_CHAIN = "incomplete_chain"
    MALFORMED_HEADERS = "malformed_headers"
    SHORT_BODY = "short_body"
    WRONG_ENCODING = "wrong_encoding"


class Finding(NamedTuple):
    reason: Reason
    message: str
    detail: str | None = None  # For programs: the text that matched, for one.


def check_failed(error: BaseException) -> Finding:
    """For a fault of our own, or of a user's component."""
    cause = " ".join(mask_password(f"{type(error).__name__}: {error}").split()).removesuffix(":")[:200]
    return Finding(Reason.CHECK_FAILED, f"The check itself failed ({cause}).")
