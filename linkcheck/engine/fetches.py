"""From a check to the request for its next hop."""

from linkcheck.engine.credentials import add_credentials
from linkcheck.engine.link_check import Check
from linkcheck.net.fetch import PAGE_BYTES, Fetch
from linkcheck.verdicts.logins import may_be_login
from linkcheck.verdicts.page import MAX_TEXT_BYTES
from linkcheck.verdicts.questions import Question

_CHROME = 156
# What Chrome on Windows sends for an address that was typed in, besides the Accept headers that we always send.
BROWSER_HEADERS = (
    "User-Agent: Mozilla/5.0 (Windows NT 10.0; Win64; x64) AppleWebKit/537.36 (KHTML, like Gecko)"
    f" Chrome/{_CHROME}.0.0.0 Safari/537.36",
    f'Sec-CH-UA: "Chromium";v="{_CHROME}", "Google Chrome";v="{_CHROME}", "Not_A Brand";v="24"',
    "Sec-CH-UA-Mobile: ?0",
    'Sec-CH-UA-Platform: "Windows"',
    "Upgrade-Insecure-Requests: 1",
    "Sec-Fetch-Site: none",
    "Sec-Fetch-Mode: navigate",
    "Sec-Fetch-User: ?1",
    "Sec-Fetch-Dest: document",
)


def question_for(check: Check) -> Question:
    plan, options, is_link = check.plan, check.options, not check.is_probe
    return Question(
        check.chain.trail,
        options.text_rules if is_link else None,
        is_link and options.anchors and (plan.anchors or bool(check.url.fragment)),
        check.render_mode != "off",
        plan.likeness,
        plan.selectors,
        plan.extract,
    )


def fetch_for(check: Check, default_headers: tuple[str, ...]) -> Fetch:
    options, plan, question = check.options_here, check.plan, question_for(check)
    reads_text = question.text_rules or plan.selectors or plan.keeps_text
    identity = BROWSER_HEADERS if check.as_browser else (f"User-Agent: {plan.user_agent or options.user_agent}",)
    fetch = Fetch(
        check.url,
        check.rules,
        plan.timeout or options.timeout,
        identity + default_headers,
        cookies=check.chain.cookies,
        came_from=check.chain.came_from,
        proxy=options.proxy_address,
        verify=not options.insecure,
        http1=check.attempts.last_failure is not None,  # Some servers' HTTP/2 is faulty, and browsers fall back too.
        afresh=plan.afresh,
        witnesses=options.witness_names,
        text_limit=MAX_TEXT_BYTES if reads_text else None,
        page_limit=MAX_TEXT_BYTES if question.anchors or plan.extract or check.render_mode == "on" else None,
        body_limit=plan.body_limit,
        question=question,
        keep_body=plan.keeps_text or question.needs_browser or plan.body_limit is not None,
    )
    if fetch.page_limit is None and may_be_login(question.trail):
        fetch.page_limit = PAGE_BYTES
    add_credentials(fetch, check)
    if (options.warc or options.to) and not check.is_probe:
        # For an archive the time-out bounds silence, and its own limits bound the body.
        fetch.spool, fetch.timeout, fetch.silence = options.max_size, options.max_time, options.timeout
        fetch.record_request = bool(options.warc)
    return fetch
