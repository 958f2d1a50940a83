"""Faults that end a command with one line and an exit code. A link that fails is a result, never one of these."""

from enum import IntEnum


class Exit(IntEnum):
    FINE = 0
    BROKEN_LINKS = 1
    WRONG_CALL = 2
    INCOMPLETE = 3


class LinkcheckError(Exception):
    exit_code = Exit.INCOMPLETE


class OptionError(LinkcheckError):
    """An option is unknown, or its value cannot be used."""

    exit_code = Exit.WRONG_CALL


class InputError(LinkcheckError):
    """A list cannot be read."""

    exit_code = Exit.WRONG_CALL


class OutputError(LinkcheckError):
    """An output could not be written or delivered."""


class StoreError(LinkcheckError):
    """The store could not be read or written."""


class UnusableStore(StoreError):
    """The named file is not a store that this version may touch."""

    exit_code = Exit.WRONG_CALL


class MissingExtra(OptionError):
    def __init__(self, extra: str, purpose: str) -> None:
        super().__init__(f'{purpose} needs the "{extra}" extra: run pip install ".[{extra}]" in the linkcheck folder')
