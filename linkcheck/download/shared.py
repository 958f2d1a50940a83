from collections.abc import Callable
from typing import TypeVar

from scrapy.crawler import Crawler

T = TypeVar("T")


def shared(crawler: Crawler, kind: Callable[[Crawler], T]) -> T:
    """The crawl's one object of this kind. Middlewares are built before the engine that could hand it to them."""
    objects = vars(crawler).setdefault("linkcheck_shared", {})
    if kind not in objects:
        objects[kind] = kind(crawler)
    return objects[kind]  # type: ignore[no-any-return]
