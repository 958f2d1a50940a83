"""The anchor or file name that a broken link most likely means."""

import re
from bisect import bisect_left
from difflib import SequenceMatcher
from functools import lru_cache
from heapq import nlargest
from itertools import pairwise

MIN_LIKENESS = 0.7
MAX_LENGTH = 200
FEW_NAMES = 40  # Up to this many are all compared. Of more, those that begin or end most like the wanted one.
NEIGHBOURS = 4


@lru_cache(maxsize=4096)
def nearest(wanted: str, names: frozenset[str]) -> str | None:
    """None if no name is close. The time hardly grows with the number of names."""
    if len(wanted) > MAX_LENGTH:
        return None
    by_key, forwards, backwards = _index(names)
    key = _key(wanted)
    if key in by_key:
        return by_key[key]
    candidates = forwards
    if len(forwards) > FEW_NAMES:
        candidates = _around(key, forwards) + [each[::-1] for each in _around(key[::-1], backwards)]
    pairs = _pairs(key)
    likely = nlargest(2, dict.fromkeys(candidates), key=lambda it: len(pairs & _pairs(it)) / (len(it) + len(key) + 2))
    likeness, best = max(((SequenceMatcher(None, key, each).ratio(), each) for each in likely), default=(0, ""))
    return by_key[best] if likeness >= MIN_LIKENESS else None


@lru_cache(maxsize=64)
def _index(names: frozenset[str]) -> tuple[dict[str, str], list[str], list[str]]:
    by_key = {_key(name): name for name in sorted(names, reverse=True) if len(name) <= MAX_LENGTH}
    return by_key, sorted(by_key), sorted(key[::-1] for key in by_key)


def _key(name: str) -> str:
    return re.sub(r"[-_ ]+", "", name.casefold())


@lru_cache(maxsize=4096)
def _pairs(key: str) -> frozenset[tuple[str, str]]:
    return frozenset(pairwise(f" {key} "))


def _around(key: str, keys: list[str]) -> list[str]:
    at = bisect_left(keys, key)
    return keys[max(0, at - NEIGHBOURS) : at + NEIGHBOURS]
