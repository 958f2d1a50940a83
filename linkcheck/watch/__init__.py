"""Watches: links that the service checks on a schedule. These two names are all that a custom condition needs."""

from linkcheck.watch.visit import CannotTell, Visit

__all__ = ["CannotTell", "Visit"]
