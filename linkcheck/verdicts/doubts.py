"""Hints that a page is not what was asked for, and how a made-up link settles each."""

from enum import Enum, auto
from typing import NamedTuple

from linkcheck.reasons import Finding


class Test(Enum):
    """What confirms a doubt."""

    SAME_PAGE = auto()  # A made-up link beside the last address gets the same page.
    SAME_LANDING = auto()  # One beside the address that was redirected ends where it did.
    SAME_SITE = auto()  # One beside the link is redirected to the same site.
    MADE_UP_HOST = auto()  # A made-up name beside the link's host ends on the same page.


class Doubt(NamedTuple):
    confirmed: Finding
    unconfirmed: Finding | None = None  # None leaves the link to its status.
    test: Test = Test.SAME_PAGE
