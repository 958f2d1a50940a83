"""What a link's object is called.

Programs find an object by working its name out from the link, so names follow cloudfunc-geturilist to the byte. It
named a link as Go's net/url prints it, which is neither the link as written nor the form that is fetched.
"""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from hashlib import sha1, sha256
from urllib.parse import quote, unquote, unquote_to_bytes

from linkcheck.archive.places import Place
from linkcheck.items import Link
from linkcheck.reasons import Finding
from linkcheck.urls import Url, mask_password
from linkcheck.verdicts.inputs import read_input

OBJECT, NOTE = "warc_object", "warc_note"  # The columns that an archive adds to each row.
ENDING = ".warc.gz"
# No usual name holds a comma, so a changed name never meets one.
_CHANGED = ","

_PARTS = re.compile(r"([A-Za-z]+)://(?:([^/?#]*)@)?([^/?#\\\s]+)(/[^?#]*)?(\?[^#]*)?(?:#(.*))?")
_WELL_ESCAPED = re.compile(r"[A-Za-z0-9\-._~!$&'()*+,;=:@\[\]%/?]*")


def as_go_prints(link: str, url: Url) -> tuple[str, str]:
    """The link, with its password masked, and its host. `url` stands in for a link that Go could not fetch."""
    parts = _PARTS.fullmatch(link) if not re.search(r"[\x00-\x1f\x7f]", link) else None
    if not parts:
        return url.shown, url.host.strip("[]")
    scheme, userinfo, host, path, query, fragment = parts.groups()
    printed = f"{scheme.lower()}://"
    if userinfo is not None:
        printed += ":".join(quote(unquote_to_bytes(part), "$&+,;=") for part in userinfo.split(":", 1)) + "@"
    printed += quote(unquote_to_bytes(host), "!$&'()*+,;=:[]") + _escaped(path or "", "$&+,/:;=@") + (query or "")
    if fragment:
        printed += "#" + _escaped(fragment, "$&+,/:;=?@!()*")
    return mask_password(printed), unquote(re.sub(r":\d*$", "", host)).strip("[]")


def _escaped(text: str, kept: str) -> str:
    """Go leaves a part alone unless something in it needs escaping. Then it decodes and encodes all of it."""
    return text if _WELL_ESCAPED.fullmatch(text) else quote(unquote_to_bytes(text), kept)


def fit(stem: str, ending: str, room: int) -> str:
    """A name of at most `room` bytes. One that must be cut ends in a hash of what it was."""
    if len((stem + ending).encode()) <= room:
        return stem + ending
    ending = _CHANGED + _sha1(stem) + ending
    return stem.encode()[: max(0, room - len(ending))].decode(errors="ignore") + ending


@dataclass
class NamedLinks:
    """The links, each with its object's name in a column.

    Names are given before anything is fetched and in the order of the list, so they are the same however often the
    run is resumed and however many machines share it.
    """

    links: Iterable[Link]
    name_format: str
    place: Place

    def __iter__(self) -> Iterator[Link]:
        holders: dict[str, dict[bytes, int]] = {}
        for link in self.links:
            # A row with several links becomes a row for each, since each has an object of its own.
            for target in (link.input,) if link.targets is None else link.targets or ("",):
                name, note = self._name(target.replace("\n", "").strip(), holders)
                targets = (target,) if link.targets else link.targets
                yield link._replace(extra={**(link.extra or {}), OBJECT: name, NOTE: note}, targets=targets)

    def _name(self, link: str, holders: dict[str, dict[bytes, int]]) -> tuple[str | None, str | None]:
        forms = read_input(link)
        if isinstance(forms, Finding):
            return None, None
        printed, host = as_go_prints(link, forms[0])
        by_host = self.name_format == "hostname"
        stem = host if by_host else quote(printed, "$&+=:@") if self.name_format == "url" else _sha1(printed)
        notes = []
        # Only names that can clash are remembered, which keeps memory flat.
        if by_host or (self.place.ignores_case and self.name_format == "url"):
            mark = sha256(printed.encode()).digest()
            if mark not in holders.setdefault(stem.lower() if self.place.ignores_case else stem, {mark: 1}):
                stem += _CHANGED + _sha1(printed)
                notes = ["Another link has the usual name."]
        if forms[0].userinfo:  # Links that differ only in their passwords. A hash of one would give it away.
            twins = holders.setdefault(printed, {})
            if (number := twins.setdefault(forms[0].userinfo.encode(), len(twins) + 1)) > 1:
                stem += f"{_CHANGED}{number}"
                notes = ["Another link has the usual name."]
        name = fit(stem, ENDING, self.place.room)
        if name != stem + ENDING:
            notes.append("The usual name is too long.")
        return name, " ".join(notes) or None


def _sha1(text: str) -> str:
    return sha1(text.encode(), usedforsecurity=False).hexdigest()
