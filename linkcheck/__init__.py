"""A bulk link checker and link monitor. See docs/python.md."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from linkcheck.version import VERSION as __version__

if TYPE_CHECKING:
    from linkcheck.api import check, check_async, check_one, check_site, iter_check, iter_site
    from linkcheck.errors import LinkcheckError
    from linkcheck.fix import fix_links
    from linkcheck.items import Result
    from linkcheck.reasons import Reason, Verdict

__all__ = [
    "LinkcheckError",
    "Reason",
    "Result",
    "Verdict",
    "__version__",
    "check",
    "check_async",
    "check_one",
    "check_site",
    "fix_links",
    "iter_check",
    "iter_site",
]
_HOMES = {"LinkcheckError": "errors", "Result": "items", "Reason": "reasons", "Verdict": "reasons", "fix_links": "fix"}


def __getattr__(name: str) -> Any:
    """Imports on use, so that the command line starts quickly."""
    if name not in __all__:
        raise AttributeError(f"module 'linkcheck' has no attribute {name!r}")
    return getattr(import_module(f"linkcheck.{_HOMES.get(name, 'api')}"), name)
