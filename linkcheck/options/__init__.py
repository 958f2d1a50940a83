"""Every option, declared once for the command line, `-a`, Python and the store."""

import difflib
import json
import os
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, fields, replace
from functools import cached_property
from typing import Any, Self

from linkcheck.errors import OptionError
from linkcheck.options.archiving import ArchiveOptions
from linkcheck.options.cluster import ClusterOptions
from linkcheck.options.config import find_config, read_config
from linkcheck.options.declare import Spec, flag, parse_value, regex
from linkcheck.options.documents import DocumentOptions
from linkcheck.options.fetching import FetchOptions
from linkcheck.options.headers import may_be_secret
from linkcheck.options.judging import JudgeOptions
from linkcheck.options.lists import ListOptions
from linkcheck.options.reporting import ReportOptions
from linkcheck.options.rules import MAX_RULES, RULE_OPTIONS, RuleBook, host_pattern, patterns_for
from linkcheck.options.site import SiteOptions
from linkcheck.urls import Url, parse_url

_RULE_KEYS = ("host", "link", "exclude")
SECRET_VARIABLE = "LINKCHECK_CALLBACK_SECRET"
# Scrapy's names for what are options here.
SETTING_OPTIONS = {
    "DOWNLOAD_TIMEOUT": "timeout",
    "RETRY_TIMES": "retries",
    "USER_AGENT": "user_agent",
    "ROBOTSTXT_OBEY": "robots",
}


@dataclass(frozen=True)
class Options(
    SiteOptions, DocumentOptions, ClusterOptions, ArchiveOptions, ReportOptions, JudgeOptions, FetchOptions, ListOptions
):
    @classmethod
    def build(cls, given: Mapping[str, Any]) -> Self:
        """Options from what a user gave at any door, on top of linkcheck.toml. None means "not given"."""
        values = parse_options(given)
        path = find_config(values.get("config"))
        values = _with_settings(_from_file(path, named="config" in values) if path else {}) | _with_settings(values)
        if os.environ.get(SECRET_VARIABLE):
            values.setdefault("callback_secret", f"env:{SECRET_VARIABLE}")
        return cls(**values)

    @classmethod
    def from_json(cls, stored: str) -> Self:
        """An option that only another version knows is left out, so that the run's results can still be read."""
        values = {name: value for name, value in json.loads(stored).items() if name in SPECS}
        values |= {name: tuple(value) for name, value in values.items() if SPECS[name].repeatable}
        return cls(**values)

    def to_json(self, *, verdict_only: bool = False, redacted: bool = False) -> str:
        """What differs from the defaults. With `verdict_only`, equal text means that results can be shared."""
        names = (name for name, spec in SPECS.items() if spec.affects_verdict or not verdict_only)
        changed = {name: value for name in names if (value := getattr(self, name)) != getattr(Options, name)}
        if redacted:
            changed |= {name: "***" for name in changed if SPECS[name].sensitive}
        return json.dumps(changed, sort_keys=True)

    def for_link(self, link: Url | str | None) -> Self:
        """These options under the rules that match the link, which may be given as a result's `url`."""
        if not self.rules or link is None:
            return self
        book, known = self._rule_book
        matched = book.matching(parse_url(link) if isinstance(link, str) else link)
        if matched not in known:
            changes: dict[str, Any] = {"rules": ()}
            for name, value in (item for number in matched for item in book.values[number].items()):
                changes[name] = (*changes.get(name, getattr(self, name)), *value) if SPECS[name].repeatable else value
            known[matched] = replace(self, **changes)
        return known[matched]

    def with_credentials_for(self, link: Url) -> Self:
        """As `for_link`, with only the password and the secret headers that are meant for the link."""
        if self.withholds_credentials:
            return self.for_link(link)._without_credentials
        if self.auth_host:
            is_meant = any(pattern in self.auth_host for pattern in patterns_for(link.host))
        else:
            is_meant = link.host.rstrip(".") in self.own_sites or link.origin in self.own_sites
        return (self if is_meant else self._without_credentials).for_link(link)

    def for_guess(self, form: Url) -> Self:
        """For a form that we made up of a link. Credentials go over http only where the link was written so."""
        is_unsafe = form.scheme == "http" and not self.written_with_http
        return self._withholding if is_unsafe and (self.auth or self.header or self.rules) else self

    @cached_property
    def _withholding(self) -> Self:
        return replace(self, withholds_credentials=True)

    @cached_property
    def _without_credentials(self) -> Self:
        """Those of its rules stay."""
        return replace(self, auth=None, header=tuple(line for line in self.header if not may_be_secret(line)))

    @property
    def may_render(self) -> bool:
        return self.render != "off" or any(rule.get("render", "off") != "off" for rule in self._rule_book[0].values)

    @cached_property
    def _rule_book(self) -> tuple[RuleBook, dict[tuple[int, ...], Self]]:
        return RuleBook(self.rules), {}


SPECS: dict[str, Spec] = {field.name: field.metadata["spec"] for field in fields(Options)}


def parse_options(given: Mapping[str, Any], allowed: Collection[str] = SPECS) -> dict[str, Any]:
    values = {}
    for spelling, value in given.items():
        name = spelling.replace("-", "_")
        if name not in SPECS:
            shown = [known for known in allowed if known not in SPECS or not SPECS[known].hidden]
            close = difflib.get_close_matches(name.lower(), shown, 1)
            raise OptionError(f"there is no option {spelling!r}" + (f"; did you mean {close[0]!r}?" if close else ""))
        if name not in allowed:
            raise OptionError(f"option {name!r} cannot be set here")
        try:
            if value is not None:
                values[name] = parse_value(SPECS[name], value)
        except ValueError as error:
            raise OptionError(f"option {name!r}: {error}") from None
    return values


def _with_settings(values: dict[str, Any]) -> dict[str, Any]:
    """`-s USER_AGENT=…` and the like count as the options that they stand for."""
    settings = Options(set=values.get("set", ())).settings
    return parse_options({name: settings.get(key) for key, name in SETTING_OPTIONS.items()}) | values


def _from_file(path: str, *, named: bool) -> dict[str, Any]:
    place = path
    try:
        table = read_config(path)
        rules = table.pop("rule", [])
        if "rules" in table or not isinstance(rules, list) or not all(isinstance(rule, dict) for rule in rules):
            raise OptionError("start each rule with a line that says [[rule]]")
        if len(rules) > MAX_RULES:
            raise OptionError(f"there are more than {MAX_RULES:,} rules; one rule can list many hosts")
        if not named:
            _refuse_what_can_harm(table, path)
        values = parse_options(table, [name for name, spec in SPECS.items() if not spec.hidden and name != "config"])
        stored = []
        for number, rule in enumerate(rules, 1):
            place = f"{path}, rule {number}"
            if not named:
                _refuse_what_can_harm(rule.keys() - _RULE_KEYS, path)
            stored.append(json.dumps(_parse_rule(rule), sort_keys=True))
    except OptionError as error:
        raise OptionError(f"{place}: {error}") from None
    return values | {"rules": tuple(stored)}


def _refuse_what_can_harm(keys: Iterable[str], path: str) -> None:
    """Before any value is parsed, since a parser's message can tell what the environment holds."""
    for key in sorted(keys):
        spec = SPECS.get(key.replace("-", "_"))
        if spec and not (spec.harmless or spec.hidden):
            raise OptionError(f"a file that was only found may not set {key!r}; if you trust it, pass --config {path}")


def _parse_rule(rule: dict[str, Any]) -> dict[str, Any]:
    own: dict[str, Any] = {}
    try:
        for key, parse in (("host", host_pattern), ("link", regex)):
            if (given := rule.pop(key, None)) == []:
                raise ValueError("expected at least one value")
            if given is not None:
                own[key] = [parse(each) for each in (given if isinstance(given, list) else [given])]
        if (key := "exclude") in rule:
            own["excluded"] = flag(rule.pop(key))
    except ValueError as error:
        raise OptionError(f"key {key!r}: {error}") from None
    values = own | parse_options(rule, (*RULE_OPTIONS, *_RULE_KEYS))
    if not own.keys() & {"host", "link"}:
        raise OptionError("give it a 'host' or a 'link' to match")
    if "link" in own and (paced := values.keys() & {"host_delay", "host_concurrency"}):
        raise OptionError(f"option {min(paced)!r} holds for a whole host, so its rule cannot have a 'link'")
    return values
