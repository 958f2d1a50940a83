"""Tells the configured headers that may hold a secret from those that any site may see."""

import re

# What browsers send to every site.
_PUBLIC_NAME = re.compile(r"accept(-.+)?|cache-control|dnt|from|if-.+|origin|pragma|range|referer|sec-.+|user-agent")
_HINT = re.compile(r"access|auth|basic|bearer|cookie|cred|[cx]srf|jwt|key|otp|pass|pw|secret|sess|sig|token")
_NOT_A_WORD = re.compile(r"\S{20}|(?<!\S)(?=\S*\d)\S{6}")


def may_be_secret(header: str) -> bool:
    """Of a "Name: value". An unknown header is public only if both are a few plain words, as in "X-Team: docs"."""
    name, _, value = header.lower().partition(": ")
    if not value or "env:" in value:
        return bool(value)
    return not _PUBLIC_NAME.fullmatch(name) and bool(_HINT.search(f"{name} {value}") or _NOT_A_WORD.search(value))
