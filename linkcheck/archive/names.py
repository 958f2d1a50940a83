"""What a link's object is called.

Programs find an object by working its name out from the link, so names follow cloudfunc-geturilist to the byte. It
named a link as Go's net/url prints it, which is neither the link as written nor the form that is fetched.
"""

import re
from collections.abc import Iterable, Iterator
from contextlib import closing
from dataclasses import dataclass
from hashlib import blake2b, sha1
from urllib.parse import quote, unquote, unquote_to_bytes

from linkcheck.archive.storage import Storage
from linkcheck.items import Link
from linkcheck.reasons import Finding
from linkcheck.store.scratch import FirstSeen
from linkcheck.urls import Url, mask_password
from linkcheck.verdicts.inputs import read_input

OBJECT, NOTE = "warc_object", "warc_note"  # The columns that an archive adds to each row.
ENDING = ".warc.gz"
# No usual name holds a comma, so a changed name never meets one.
_CHANGED = ","

_PARTS = re.compile(
    r"(?:([A-Za-z]+)://(?:([^/?#]*)@)?([^/?#\\\x00-\x20]+)(?=[/?#]|$))?([^?#]*)(\?[^#]*)?(?:#(.*))?", re.DOTALL
)
_WELL_ESCAPED = re.compile(r"[A-Za-z0-9\-._~!$&'()*+,;=:@\[\]%/?]*")


def as_go_prints(link: str, url: Url) -> tuple[str, str]:
    """The link, with its password masked, and its host. `url` supplies a host where Go would find none."""
    scheme, userinfo, host, path, query, fragment = _PARTS.fullmatch(link).groups()  # type: ignore[union-attr]  # It matches any text.
    printed = ""
    if host:
        printed = f"{scheme.lower()}://"
        if userinfo is not None:
            printed += ":".join(quote(unquote_to_bytes(part), "$&+,;=") for part in userinfo.split(":", 1)) + "@"
        printed += quote(unquote_to_bytes(host), "!$&'()*+,;=:[]")
    printed += _escaped(path, "$&+,/:;=@") + (query or "")
    if fragment:
        printed += "#" + _escaped(fragment, "$&+,/:;=?@!()*")
    if url.userinfo and not host:  # Too odd a spelling to be sure of finding its password in.
        printed = url.shown
    return mask_password(printed), (unquote(re.sub(r":\d*$", "", host)) if host else url.host).strip("[]")


def target_uri(link: str, url: Url) -> str:
    """What an object says that it holds. An incomplete address is given in the form that was fetched."""
    printed = as_go_prints(link, url)[0]
    return printed if printed.startswith(f"{url.scheme}://") else url.shown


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
    storage: Storage

    def __iter__(self) -> Iterator[Link]:
        with closing(FirstSeen()) as seen:
            for number, link in enumerate(_one_target_each(self.links), 1):
                target = link.input if link.targets is None else "".join(link.targets)
                name, note = self._name(target.replace("\n", "").strip(), number, seen)
                yield link._replace(extra={**(link.extra or {}), OBJECT: name, NOTE: note})

    def _name(self, link: str, number: int, seen: FirstSeen) -> tuple[str | None, str | None]:
        forms = read_input(link)
        if isinstance(forms, Finding):
            return None, None
        printed, host = as_go_prints(link, forms[0])
        by_host = self.name_format == "hostname"
        usual = host if by_host else quote(printed, "$&+=:@") if self.name_format == "url" else _sha1(printed)
        holder = blake2b(repr((printed, forms)).encode(), digest_size=16).digest()

        def take(stem: str) -> bool:
            return seen.setdefault(stem.lower() if self.storage.ignores_case else stem, holder) == holder

        stem = usual
        if not take(stem) and not (by_host and take(stem := usual + _CHANGED + _sha1(printed))):
            # The links may differ only in their passwords, and a hash would give those away.
            stem = f"{usual}{_CHANGED}{seen.setdefault(holder.hex(), number)!s}"
        name = fit(stem, ENDING, self.storage.room)
        notes = ["Another link has the usual name."] * (stem != usual)
        notes += ["The usual name is too long."] * (name != stem + ENDING)
        return name, " ".join(notes) or None


def _one_target_each(links: Iterable[Link]) -> Iterator[Link]:
    """A row with several links becomes a row for each, since each has an object of its own."""
    for link in links:
        yield from (link._replace(targets=(target,)) for target in link.targets) if link.targets else (link,)


def _sha1(text: str) -> str:
    return sha1(text.encode(), usedforsecurity=False).hexdigest()
