"""Options for the links that are found in documents, folders and sites."""

import re
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from linkcheck.options.declare import flag, one_line, option, regex, text
from linkcheck.urls import parse_url

SLUG_STYLES = ("github", "mkdocs", "docusaurus", "hugo", "jekyll", "mdbook", "pandoc", "vitepress")


def _site_url(value: Any) -> str:
    try:
        url = parse_url(text(value))
    except ValueError:
        raise ValueError("expected a web address, such as https://example.com/docs/") from None
    return url.origin + url.path.removesuffix("/") + "/"


def _slug_style(value: Any) -> str:
    if text(value).lower() not in SLUG_STYLES:
        raise ValueError(f"expected one of {', '.join(SLUG_STYLES)}")
    return text(value).lower()


def _revision(value: Any) -> str:
    if one_line(value).startswith("-"):
        raise ValueError("expected a git revision, such as origin/main")
    return one_line(value)


@dataclass(frozen=True)
class DocumentOptions:
    internal: bool = option(False, "Check only the links that stay inside the folder or site.", flag, harmless=True)
    exclude: tuple[str, ...] = option(
        (), "Skip the links that this regular expression matches.", regex, "REGEX", harmless=True
    )
    exclude_path: tuple[str, ...] = option(
        (),
        "Do not read the documents that match, as a line of .gitignore would.",
        text,
        "GLOB",
        affects_verdict=False,
        harmless=True,
    )
    site_url: str | None = option(
        None, "Where the folder is published. Links to there are checked on disk.", _site_url, "URL", harmless=True
    )
    clean_urls: bool = option(False, "A link to page or page/ may mean page.html or page.md.", flag, harmless=True)
    slugs: str = option(
        "github",
        f"Whose rule makes anchors of Markdown headings: {', '.join(SLUG_STYLES)}.",
        _slug_style,
        "STYLE",
        harmless=True,
    )
    since: str | None = option(
        None,
        "Check only the links that documents have gained or broken since this git revision.",
        _revision,
        "GIT_REF",
        affects_verdict=False,
    )

    def excludes(self, *spellings: str) -> bool:
        """Whether `exclude` matches a link in any of these forms, such as written and resolved."""
        return any(pattern.search(spelling) for pattern in self._exclusions for spelling in spellings)

    @cached_property
    def _exclusions(self) -> list[re.Pattern[str]]:
        return list(map(re.compile, self.exclude))
