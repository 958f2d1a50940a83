"""Finding phrases in short texts of any language, and loading the lists of them in data/."""

import re
import unicodedata
from collections.abc import Iterable
from functools import cache
from itertools import islice
from typing import Any

MAX_PLACES = 10

# For UTF-8: ASCII letters become lower case, and its other signs spaces.
_ASCII_WORDS = bytes(
    [*(ord(char.lower()) if char.isalnum() else 32 for char in map(chr, range(128))), *range(128, 256)]
)
# Accents and Arabic vowel marks, which writers often leave out, and characters that have no width.
_OPTIONAL = "[\u00ad\u0300-\u036f\u064b-\u0652\u200b-\u200f\u2060\ufeff]"
# Not \W, which would cut Indic and Thai words at each vowel sign.
_PUNCTUATION = "[\x80-\xbf\u060c\u061f\u0964\u2000-\u2bff\u3000-\u303f\ufe0f\U0001f000-\U0001faff]"
_UNSPACED = "[\u0e00-\u0e7f\u3040-\u30ff\u4e00-\u9fff\uac00-\ud7af]"  # Thai, Japanese, Chinese and Korean


@cache
def load(name: str) -> dict[str, Any]:
    import tomllib
    from importlib.resources import files

    return tomllib.loads((files("linkcheck.verdicts") / "data" / f"{name}.toml").read_text("utf-8"))


def split_words(text: str) -> list[str]:
    """Without case, accents or punctuation."""
    if not text.isascii():
        plain = re.sub(_OPTIONAL, "", unicodedata.normalize("NFKD", text).casefold()).replace("ı", "i")
        text = re.sub(_PUNCTUATION, " ", unicodedata.normalize("NFC", plain))
    return text.encode(errors="replace").translate(_ASCII_WORDS).decode().split()


class Words:
    """A text in the form that phrases are looked for in."""

    __slots__ = ("distinct", "each", "may_be_unspaced", "text")

    def __init__(self, text: str) -> None:
        self.each = split_words(text)
        self.distinct = frozenset(self.each)
        self.text = f" {' '.join(self.each)} "
        self.may_be_unspaced = not self.text.isascii() and re.search(_UNSPACED, self.text) is not None

    def __len__(self) -> int:
        """In words. Where a script has no spaces, three characters count as one."""
        unspaced = len(re.findall(_UNSPACED, self.text)) if self.may_be_unspaced else 0
        return max(len(self.each), (unspaced + 2) // 3)

    def places_of(self, found: list[str]) -> list[int]:
        """Where in `text` the phrases stand, the first few times."""
        matches = (islice(re.finditer(re.escape(phrase), self.text), MAX_PLACES) for phrase in found)
        return [match.start() for each in matches for match in each]


class Phrases:
    """Phrases are filed under their longest word, so that a text without any costs one intersection of two sets."""

    def __init__(self, phrases: Iterable[str]) -> None:
        self._by_word: dict[str, list[Words]] = {}
        self._unspaced: list[str] = []
        for phrase in phrases:
            words = Words(phrase)
            if words.may_be_unspaced:
                self._unspaced.append(words.text.strip())
            else:
                self._by_word.setdefault(max(words.each, key=len), []).append(words)
        self._keys = frozenset(self._by_word)

    def found_in(self, words: Words) -> list[str]:
        text, distinct = words.text, words.distinct
        found = [phrase for phrase in self._unspaced if phrase in text] if words.may_be_unspaced else []
        for word in self._keys & distinct:
            found += [each.text for each in self._by_word[word] if each.distinct <= distinct and each.text in text]
        return found

    def removed_from(self, words: Words) -> Words:
        """What the text says besides. Phrases may overlap."""
        rest = list(words.text)
        for phrase in self.found_in(words):
            for match in re.finditer(f"(?={re.escape(phrase)})", words.text):
                rest[match.start() : match.start() + len(phrase)] = " " * len(phrase)
        return Words("".join(rest))


class Stems:
    """How words or phrases begin. One with a * in front may stand anywhere in a word."""

    def __init__(self, stems: Iterable[str]) -> None:
        self._anywhere: list[str] = []
        by_letter: dict[str, list[str]] = {}  # A flat alternation would try every stem at every word.
        for stem in stems:
            if stem[0] == "*":
                self._anywhere.append(stem[1:])
            else:
                by_letter.setdefault(stem[0], []).append(re.escape(stem[1:]))
        groups = (f"{letter}(?:{'|'.join(rests)})" for letter, rests in by_letter.items())
        self._at_start = re.compile(f" (?:{'|'.join(groups)})")

    def found_in(self, words: Words) -> bool:
        return bool(self._at_start.search(words.text)) or any(stem in words.text for stem in self._anywhere)


@cache
def phrases(name: str, key: str) -> Phrases:
    """A list in a data file, or a table of lists by language."""
    listed = load(name)[key]
    return Phrases([each for group in listed.values() for each in group] if isinstance(listed, dict) else listed)


@cache
def pattern(name: str, key: str) -> re.Pattern[str]:
    """A data file's list of regular expressions, as one."""
    return re.compile("|".join(f"(?:{each})" for each in load(name)[key]), re.IGNORECASE)
