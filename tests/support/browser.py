"""A real Chromium that can reach nothing but loopback."""

from concurrent.futures import ThreadPoolExecutor

from linkcheck.render.chromium import FEWER_FEATURES

QUIET = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-quic",
    "--disable-sync",
    "--host-resolver-rules=MAP *.localhost 127.0.0.1, MAP * ~NOTFOUND, EXCLUDE 127.0.0.1, EXCLUDE localhost",
]


def in_browser(chromium, visit, **context):
    """Returns `visit(page)`. It runs on a thread, since Playwright cannot share one with pytest-twisted's loop."""
    from playwright.sync_api import sync_playwright

    def run():
        with sync_playwright() as playwright:
            browser = playwright.chromium.launch(executable_path=chromium, args=[*QUIET, FEWER_FEATURES])
            try:
                page = browser.new_context(**context).new_page()
                page.set_default_timeout(90_000)
                return visit(page)
            finally:
                browser.close()

    with ThreadPoolExecutor(1) as thread:
        return thread.submit(run).result()
