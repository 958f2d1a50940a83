"""Conditions on what a check of the link itself found."""

import hashlib
import operator
import zlib
from itertools import takewhile
from typing import Any

from linkcheck.items import timestamp
from linkcheck.reasons import Reason, Verdict
from linkcheck.verdicts.page import MAX_TEXT_BYTES
from linkcheck.verdicts.questions import WHOLE_PAGE
from linkcheck.watch.visit import CannotTell, Visit

EXCERPT_LENGTH = 300
SMALLEST_BLOCK, MAX_BLOCKS = 100, 500


def check404(visit: Visit) -> bool:
    result = visit.result
    if result.reason is not Reason.NO_SUCH_HOST:
        visit.state.clear()
        return result.reason is Reason.NOT_FOUND or 400 <= (result.status or 0) < 500  # FTP has no status.
    wait = visit.state.setdefault("missing_since", visit.now) + visit.options["confirm_after"] - visit.now
    if wait > 0:
        raise CannotTell("The host's name will be looked up again before it counts as gone.", again_in=wait)
    return True


def broken(visit: Visit) -> dict[str, Any] | None:
    was_down = _is_down(visit)
    _count_failures(visit)
    if was_down or not _is_down(visit):
        return None
    result = visit.result
    return {"reason": result.reason, "message": result.message, "status": result.status, "since": visit.state["since"]}


def recovered(visit: Visit) -> dict[str, Any] | None:
    was_down, since = _is_down(visit), visit.state.get("since")
    _count_failures(visit)
    return {"broken_since": since} if was_down and not _is_down(visit) else None


def _is_down(visit: Visit) -> bool:
    return bool(visit.state.get("failures", 0) >= visit.options["failures"])


def _count_failures(visit: Visit) -> None:
    """A site that denies us has shown neither that the link works nor that it fails."""
    if visit.result.verdict is Verdict.OK:
        visit.state.clear()
    elif visit.result.verdict is Verdict.BROKEN:
        visit.state.setdefault("since", timestamp(visit.now))
        visit.state["failures"] = visit.state.get("failures", 0) + 1


def changed(visit: Visit) -> dict[str, Any] | None:
    reply = visit.result.reply
    if reply is None:
        return None
    if not reply.read.is_text:
        raise CannotTell("The link leads to a file that is not text.")
    if not reply.complete:
        raise CannotTell(f"The page broke off, or is longer than {MAX_TEXT_BYTES // 1_000_000} MB.")
    selector, before = visit.options["selector"], dict(visit.state)
    text = reply.read.texts[selector or WHOLE_PAGE]
    digest = hashlib.sha256(text.encode()).hexdigest()[:32]
    visit.state["steady"] = True
    if digest != before.get("digest"):
        size = max(SMALLEST_BLOCK, len(text) // MAX_BLOCKS + 1)
        visit.state.update(digest=digest, opening=text[:EXCERPT_LENGTH], size=size, blocks=_blocks(text, size))
        if before and (selector or _is_comparable(before, text)):
            return _difference(before, text)
    if selector and not text:
        raise CannotTell(f"The page shows no text under {selector}.")
    return None


def _is_comparable(before: dict[str, Any], text: str) -> bool:
    """A digest without `steady` took in the figures of the footer, so only its opening shows a change."""
    return "steady" in before or not before["opening"].startswith(text[: min(len(text) // 2, EXCERPT_LENGTH)])


def _blocks(text: str, size: int) -> str:
    """Four characters for each block of the text: enough to find where a page changed, without keeping the page."""
    return "".join(f"{zlib.crc32(text[at : at + size].encode()) & 0xFFFF:04x}" for at in range(0, len(text), size))


def _difference(before: dict[str, Any], text: str) -> dict[str, Any]:
    if before["opening"] != text[:EXCERPT_LENGTH]:
        return {"before": before["opening"], "after": text[:EXCERPT_LENGTH]}
    size = before["size"]
    alike = takewhile(bool, map(operator.eq, before["blocks"], _blocks(text, size)))
    start = sum(alike) // 4 * size
    return {"before": None, "after": text[start : start + size + EXCERPT_LENGTH]}


def redirected(visit: Visit) -> dict[str, Any] | None:
    result = visit.result
    if result.verdict is not Verdict.OK:
        return None
    # A redirect that only sets a cookie comes back to the link. A query often holds a token that is new each time.
    moved = result.redirects and result.final_url and result.final_url != result.url
    place = (result.final_url or "").partition("#")[0].partition("?")[0] if moved else None
    before, visit.state["place"] = visit.state.get("place"), place
    if place is None or place == before:
        return None
    return {"to": result.final_url, "permanent": all(hop["kind"] == "permanent" for hop in result.redirects)}


def certificate_expiring(visit: Visit) -> dict[str, Any] | None:
    expires = visit.page.reply.certificate_expires if visit.page else None
    if expires is None or expires - visit.now > visit.options["days"] * 86_400:
        return None
    # The servers behind one name may each have a certificate of their own, and answer in turn.
    told = [moment for moment in visit.state.get("told", []) if moment > visit.now]
    if expires in told:
        return None
    visit.state["told"] = [*told, expires]
    return {"expires_at": timestamp(expires), "days_left": int((expires - visit.now) // 86_400)}
