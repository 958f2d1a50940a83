"""The user's rules about what a page says."""

import re
from dataclasses import replace

from linkcheck.options.text_rules import TextRules
from linkcheck.reasons import Finding, Reason
from linkcheck.verdicts.page import MAX_TEXT_BYTES, Page, TooComplex, fold
from linkcheck.verdicts.stock import sold_out


def judge_text(page: Page, rules: TextRules) -> Finding | None:
    """None if the page passes every rule, or is not text."""
    if not page.is_text:
        return None
    if rules.require_in_stock and (word := sold_out(page)):
        return Finding(Reason.OUT_OF_STOCK, f"The page's product data says {word[:40]}.", word[:40])
    part = _part_of(page, rules.text_selector) if rules.text_selector else page
    if part and (found := _failure(part, rules)) is not None:
        return Finding(Reason.FAILURE_TEXT, f'The page contains "{" ".join(found.split())[:200]}".', found)
    missing = next((text for text in rules.require_text if not part or fold(text) not in part.visible_text), None)
    has_failure_rules = rules.failure_text or rules.failure_regex or rules.failure_markup
    if not page.reply.complete and (missing or has_failure_rules or rules.require_in_stock):
        too_long = len(page.reply.body) >= MAX_TEXT_BYTES
        why = f"is longer than {MAX_TEXT_BYTES // 1_000_000} MB" if too_long else "could not be read to its end"
        return Finding(Reason.TEXT_UNCHECKED, f"The page {why}, so the text rules could not be applied to all of it.")
    if missing:
        where = f" under {rules.text_selector}" if rules.text_selector else ""
        return Finding(Reason.REQUIRED_TEXT_MISSING, f'The page does not show "{missing[:200]}"{where}.', missing)
    if not part:
        message = f"Nothing on the page matches {rules.text_selector}, so the text rules could not be applied."
        return Finding(Reason.TEXT_UNCHECKED, message)
    return None


def with_text_rules(found: Finding, ruled: Finding | None, status: int) -> Finding:
    """The user's own rule outranks our reading of a page with a good status, but says nothing of a shield's page."""
    if ruled is None:
        return found
    if not 200 <= status < 300 or found.reason is Reason.BOT_CHALLENGE or ruled.reason is Reason.TEXT_UNCHECKED:
        return found
    return ruled if ruled.reason is not Reason.REQUIRED_TEXT_MISSING or found.reason.is_hint else found


def _part_of(page: Page, selector: str) -> Page | None:
    """What the selector matches, as a page of its own."""
    if page.quick:
        raise TooComplex  # A selector can take any time.
    matches = page.new_tree().select(selector) if page.is_html else []
    if not matches:
        return None
    markup = " ".join(node.html for node in matches if not node.closest("[hidden]"))
    return Page(replace(page.reply, headers={"content-type": "text/html; charset=utf-8"}, body=markup.encode()))


def _failure(page: Page, rules: TextRules) -> str | None:
    for text in rules.failure_text:
        if page.shows(text):
            return text
    if rules.failure_regex and page.quick:
        raise TooComplex  # A pattern can take any time, on a page of any size.
    for pattern in rules.failure_regex:
        if match := re.search(pattern, page.source):
            return match[0][:200]
    return _first_by_line(page.source, rules.failure_markup) if rules.failure_markup else None


def _first_by_line(source: str, texts: tuple[str, ...]) -> str | None:
    """The text on the earliest line, and of several there the first listed. No match spans a line break."""
    places = [at for text in texts if not re.search("[\r\n]", text) and (at := source.find(text)) >= 0]
    if not places:
        return None
    rest_of_line = re.split("[\r\n]", source[min(places) :], maxsplit=1)[0]
    return next(text for text in texts if text in rest_of_line)
