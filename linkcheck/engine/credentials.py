"""Which requests get the headers and the password that the user configured."""

from urllib.parse import quote

from linkcheck.engine.link_check import Check
from linkcheck.net.fetch import Fetch, overlaid
from linkcheck.options.declare import with_secret


def add_credentials(fetch: Fetch, check: Check) -> None:
    options = check.options_here
    if options.header and check.at_own_origin:
        fetch.headers = overlaid(fetch.headers, options.header_lines)
    if options.auth and check.at_own_origin and not fetch.url.userinfo:
        fetch.url = fetch.url._replace(userinfo=quote(with_secret(options.auth), safe=":"))
