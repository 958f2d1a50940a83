"""The old program's JSON options, as ours."""

import json
import logging
from typing import Any

from linkcheck.errors import OptionError
from linkcheck.options import Options

logger = logging.getLogger(__name__)

_RENAMED = {
    "insecure?": "insecure",
    "follow-redirects": "follow_redirects",
    "user-agent": "user_agent",
    "proxy-url": "proxy",
}
_WITHOUT_EFFECT = {"keepalive", "socket-timeout", "conn-timeout", "method"}


def read_options(text: str, db: str, flags: dict[str, Any]) -> Options:
    try:
        given = json.loads(text)
    except (ValueError, RecursionError):
        given = None
    if not isinstance(given, dict):
        raise OptionError('JSON_OPTIONS must be a JSON object, such as {"timeout": 10000}')
    ours: dict[str, Any] = {"timeout": "5s", "follow_redirects": False, "db": db}
    for name, value in given.items():
        if value is None or name in _WITHOUT_EFFECT:
            continue
        if name in _RENAMED:
            ours[_RENAMED[name]] = value
        elif name == "timeout":
            ours["timeout"] = f"{value}ms"
        elif name == "basic-auth":
            ours["auth"] = ":".join(map(str, value)) if isinstance(value, list) else value
        elif name == "headers":
            if not isinstance(value, dict):
                raise OptionError('"headers" must be a JSON object')
            ours["header"] = [("Accept", ""), ("Accept-Language", ""), *value.items()]  # They replace the defaults.
        else:
            logger.warning("the option %r is ignored", name)
    return Options.build(ours | flags)
