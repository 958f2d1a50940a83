"""Which requests get the headers and the password that the user configured."""

from urllib.parse import quote

from linkcheck.engine.link_check import Check
from linkcheck.net.fetch import Fetch, overlaid
from linkcheck.options.declare import with_secret


def add_credentials(fetch: Fetch, check: Check) -> None:
    if not (check.options.header or check.options.auth) or not check.at_own_origin:
        return
    options = check.run_options.with_credentials_for(check.plan.probe_for or check.link)
    fetch.headers = overlaid(fetch.headers, options.header_lines)
    if options.auth and not fetch.url.userinfo:
        fetch.url = fetch.url._replace(userinfo=quote(with_secret(options.auth), safe=":"))
