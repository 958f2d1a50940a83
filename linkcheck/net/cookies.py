"""A cookie outside libcurl, which keeps each as a line of a Netscape cookie file."""

from typing import NamedTuple, Self

from linkcheck.urls import Url


class Cookie(NamedTuple):
    domain: str  # With a leading dot if it holds for subdomains too.
    path: str
    secure: bool
    name: str
    value: str

    @classmethod
    def parse(cls, line: str) -> Self:
        domain, _, path, secure, _, name, value = (line.removeprefix("#HttpOnly_").split("\t") + [""] * 6)[:7]
        return cls(domain, path, secure == "TRUE", name, value)

    @property
    def line(self) -> str:
        wide, secure = (str(flag).upper() for flag in (self.domain.startswith("."), self.secure))
        return "\t".join((self.domain, wide, self.path, secure, "0", self.name, self.value))

    @property
    def key(self) -> tuple[str, str, str]:
        return self.domain, self.path, self.name

    def goes_to(self, url: Url) -> bool:
        at_domain = f".{url.host}".endswith(self.domain) if self.domain.startswith(".") else url.host == self.domain
        return at_domain and url.path.startswith(self.path) and (url.scheme == "https" or not self.secure)
