"""Every use of Scrapy's private API. tests/download/test_internals.py pins what is assumed here."""

from collections.abc import Callable

from scrapy.core.engine import ExecutionEngine


def engine_waker(engine: ExecutionEngine) -> Callable[[], None]:
    """Makes the engine ask the scheduler again. Left alone, it does so only every five seconds."""
    assert engine._slot
    return engine._slot.nextcall.schedule
