"""Whether a link ends where its row says that it must, and with the parameters that it set out with."""

import re
from collections.abc import Collection
from urllib.parse import parse_qsl, unquote

from linkcheck.items import Result
from linkcheck.reasons import Caveat, Finding, Reason, Verdict
from linkcheck.urls import Url, parse_url
from linkcheck.verdicts.paths import is_home

_TRACKING = re.compile(
    r"(?:utm|mtm|pk)_\w+|(?:g|d|fb|ms|tt|tw|y)cl(?:k?id)|[gw]braid|mc_[ce]id|li_fat_id", re.IGNORECASE
)
_BY_WHERE_IT_LEADS = (Reason.SOFT_404, Reason.CATCH_ALL, Reason.TAKEN_OVER)
_OF_ANY_MOVE = (Caveat.PERMANENT_REDIRECT, Caveat.LEAVES_SITE)


def drops_parameters(result: Result, also: Collection[str] = ()) -> bool:
    """A working link's redirects lose a tracking parameter. `also` names further parameters that count as such."""
    if not (result.redirects and result.url and "?" in result.url and result.verdict is Verdict.OK):
        return False
    lost = _parameters(result.url).keys() - _parameters(result.final_url or "").keys()
    return any(name in also or _TRACKING.fullmatch(name) for name in lost)


def judge_target(row: Result, expected: str) -> None:
    """`expected` is a full link, or one that starts with // if either scheme will do."""
    is_page = row.verdict is Verdict.OK or row.reason in _BY_WHERE_IT_LEADS
    if not row.url or not (is_page or row.verdict is Verdict.BROKEN):
        return  # A wall or a login page hides where the link would have ended.
    ended = row.final_url or row.url
    try:
        asked, landed = parse_url(row.url), parse_url(ended)
        arrived = _is_at(landed, parse_url(expected, landed.origin), asked, redirected=bool(row.redirects))
    except ValueError:
        if is_page:
            message = f'It ends at {ended}, but its expected target, "{expected[:200]}", is not a link.'
            row.overrule(Finding(Reason.UNCERTAIN_LINK, message))
        return
    if arrived:
        _accept(row)
    elif is_page:
        where = "is redirected to the home page, " if is_home(landed) else "ends at "
        happens = f"{where}{ended}" if row.redirects else f"is not redirected, and stays at {ended}"
        row.overrule(Finding(Reason.WRONG_TARGET, f"It {happens}; it should end at {expected}."))
        row.suggestion, row.reply, row.warnings = None, None, []
    else:
        row.message += f" It ends at {ended}; it should end at {expected}."


def _accept(row: Result) -> None:
    if not row.redirects:
        return
    # Only a soft 404 that the page itself announces has a detail. A move to a home page is right if the row says so.
    if row.reason in _BY_WHERE_IT_LEADS and not (row.reason is Reason.SOFT_404 and row.detail):
        row.overrule(Finding(Reason.OK, ""))
    if row.verdict is not Verdict.OK:
        row.message += f" That is at its expected target, {row.final_url}."
        return
    row.message, row.suggestion = f"It ends at {row.final_url}, as expected.", None
    row.warnings = [warning for warning in row.warnings if warning not in _OF_ANY_MOVE]
    if any(hop["kind"] != "permanent" for hop in row.redirects):
        row.warnings.append(Caveat.TEMPORARY_REDIRECT)
    if len(row.redirects) > 1:
        row.warnings.append(Caveat.REDIRECT_CHAIN)


def _is_at(landed: Url, expected: Url, asked: Url, *, redirected: bool) -> bool:
    """A site may add https or a last slash on its own, and may pass on or add tracking parameters."""
    path, expected_path = unquote(landed.path), unquote(expected.path)
    if redirected and asked.path != expected.path:
        path, expected_path = path.removesuffix("/"), expected_path.removesuffix("/")
    secured = redirected and (expected.scheme, expected.port, landed.scheme, landed.port) == ("http", 80, "https", 443)
    if path != expected_path or (landed.host != expected.host if secured else landed.origin != expected.origin):
        return False
    if expected.fragment and unquote(expected.fragment) != unquote(landed.fragment or ""):
        return False
    has, needs = _parameters(landed.target), _parameters(expected.target)
    passed_on = _parameters(asked.target) if redirected else {}
    return all(has.get(name) == value for name, value in needs.items()) and all(
        name in needs or passed_on.get(name) == value or _TRACKING.fullmatch(name) for name, value in has.items()
    )


def _parameters(address: str) -> dict[str, str]:
    return dict(parse_qsl(address.partition("#")[0].partition("?")[2], keep_blank_values=True))
