"""Each application's webhook, schedule, conditions and settings, from the folder that `--apps` names."""

import json
import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any
from zoneinfo import ZoneInfo

from linkcheck.delivery.notices import notice_service
from linkcheck.errors import OptionError
from linkcheck.options.declare import flag, one_line, seconds, secret
from linkcheck.options.fetching import web_address
from linkcheck.watch.alerts import Webhook
from linkcheck.watch.appfile import Node
from linkcheck.watch.conditions import BUILT_IN, Condition, find_condition
from linkcheck.watch.conditions.google import TOKEN_URL, ServiceAccount
from linkcheck.watch.ruby_regex import ruby_regex
from linkcheck.watch.schedule import DEFAULT_TIERS, Schedule, Tier, read_cron

API_ADDRESSES = {
    "facebook_api_url": "https://graph.facebook.com/v26.0",
    "twitter_api_url": "https://api.x.com",
    "twitter_embed_url": "https://cdn.syndication.twimg.com",
    "google_docs_url": "https://docs.google.com",
    "google_sheets_url": "https://sheets.googleapis.com",
    "google_token_url": TOKEN_URL,
}
CREDENTIALS = ("facebook_auth_token", "twitter_bearer_token", "twitter_consumer_key", "twitter_consumer_secret")
_RULE_KEYS = ("linkRegex", "condition", "removeIfApplies")
_WEBHOOK_KEYS = ("callback_url", "secret_token", "encode_link")
_INNER_KEYS = (*_RULE_KEYS, *_WEBHOOK_KEYS, *CREDENTIALS, "to", "interval")
_SHORTEST_SECRET = 6  # Masking anything shorter would garble ordinary words.


@dataclass(frozen=True)
class Rule:
    """An entry of `conditions`."""

    name: str
    condition: Condition
    options: dict[str, Any]
    matches: Callable[[str], object] = bool
    removes: bool = False

    @property
    def key(self) -> str:
        """What its state is stored under. Moving the entry, or changing a threshold, keeps the state."""
        options = self.options if self.condition.custom else self.options.get("selector")
        return f"{self.name} {json.dumps(options, default=str)}" if options else self.name


def _default_rules() -> tuple[Rule, ...]:
    return tuple(Rule(name, BUILT_IN[name], BUILT_IN[name].defaults) for name in ("broken", "recovered"))


@dataclass(frozen=True)
class Application:
    name: str
    schedule: Schedule = field(default=Schedule(DEFAULT_TIERS))
    rules: tuple[Rule, ...] = field(default_factory=_default_rules)
    webhook: Webhook | None = field(default=None, repr=False)
    notify: tuple[str, ...] = field(default=(), repr=False)
    settings: Mapping[str, Any] = field(default_factory=dict, repr=False)

    def redact(self, text: str) -> str:
        """An API's error, or a custom condition's, may repeat a credential."""
        for name, value in self.settings.items():
            if name.endswith(("token", "secret", "key", "password")) and len(str(value)) >= _SHORTEST_SECRET:
                text = text.replace(str(value), "***")
        return text


class Applications(dict[str, Application]):
    """One that has no file gets the defaults."""

    def __missing__(self, name: str) -> Application:
        return self.setdefault(name, Application(name))


def load_applications(folder: str | Path | None) -> Applications:
    applications = Applications()
    if folder is None:
        return applications
    try:
        files = sorted(path for path in Path(folder).iterdir() if path.suffix.lower() in (".yml", ".yaml"))
    except OSError as error:
        raise OptionError(f"cannot read the folder {folder}: {error.strerror}") from None
    for path in (path for path in files if not path.name.startswith(".")):
        if path.stem in applications:
            raise OptionError(f"{path}: the application {path.stem} has another file in this folder; remove one")
        applications[path.stem] = read_application(path)
    if not applications and (nested := next(Path(folder).glob("*/*.yml"), None)):
        raise OptionError(f"{folder} holds no application's file; name the folder that does, such as {nested.parent}")
    return applications


def read_application(path: Path) -> Application:
    file = Node.read(path)
    if not file:
        raise file.fault("the file is empty; remove it if the application is to have the defaults")
    if stray := next((key for key in file.mapping() if key in _INNER_KEYS), None):
        raise file[stray].fault("this key belongs under another; indent it")
    file.refuse_misspelt(("webhook", "notify", "schedule", "timezone", "conditions", "settings"))
    tiers = tuple(map(_tier, file["schedule"].entries())) if file["schedule"] else DEFAULT_TIERS
    return Application(
        path.stem,
        Schedule(tiers, file["timezone"].parse_or(None, _zone)),
        _rules(file["conditions"]) if file["conditions"] else _default_rules(),
        _webhook(file["webhook"]),
        tuple(entry.parse(_notice_address) for entry in file["notify"].entries()),
        _settings(file["settings"]),
    )


def _tier(entry: Node) -> Tier:
    entry.refuse_misspelt(("to", "interval"))
    until = entry["to"].parse_or(math.inf, lambda age: seconds(age.replace("_", "")))
    return Tier(entry["interval"].parse(read_cron), until)


def _zone(name: str) -> str:
    try:
        return ZoneInfo(name).key
    except (KeyError, ValueError, OSError):
        raise ValueError(f"expected a time zone such as Europe/Lisbon, not {name!r}") from None


def _webhook(node: Node) -> Webhook | None:
    node.refuse_misspelt(_WEBHOOK_KEYS)
    if not node["callback_url"]:
        return None
    return Webhook(
        node["callback_url"].parse(lambda url: web_address(secret(url))),
        node["secret_token"].parse_or("", secret),
        node["encode_link"].parse_or(True, flag),
    )


def _notice_address(value: str) -> str:
    notice_service(secret(value))
    return secret(value)


def _rules(node: Node) -> tuple[Rule, ...]:
    entries = node.entries()
    rules = tuple(map(_rule, entries))
    # Unless it is told otherwise, `recovered` follows exactly the outages that `broken` told of.
    alarms = [(entry, rule) for entry, rule in zip(entries, rules, strict=True) if rule.name == "broken"]
    for entry, rule in zip(entries, rules, strict=True):
        if rule.name == "recovered" and alarms and not entry["failures"]:
            twins = (alarm for its, alarm in alarms if its["linkRegex"].value == entry["linkRegex"].value)
            rule.options["failures"] = next(twins, alarms[0][1]).options["failures"]
    return rules


def _rule(entry: Node) -> Rule:
    name = entry["condition"].parse(lambda name: name.removeprefix(":"))
    condition = entry["condition"].parse(lambda _: find_condition(name, entry.path.parent.resolve()))
    entry.refuse_misspelt((*_RULE_KEYS, *condition.options))
    if condition.custom:
        options = {key: value for key, value in entry.mapping().items() if key not in _RULE_KEYS}
    else:
        if unknown := next((key for key in entry.mapping() if key not in (*_RULE_KEYS, *condition.options)), None):
            takes = ", ".join(condition.options) or "no options"
            raise entry[unknown].fault(f"the condition {name} has no such option; it takes {takes}")
        # A blank option is a fault: YAML takes `selector: #price` for a comment.
        given = {
            key: entry[key].parse(parser) for key, (_, parser) in condition.options.items() if key in entry.mapping()
        }
        options = condition.defaults | given
    matches = entry["linkRegex"].parse(ruby_regex) if entry["linkRegex"] else bool
    return Rule(name, condition, options, matches, entry["removeIfApplies"].parse_or(False, flag))


def _settings(node: Node) -> dict[str, Any]:
    settings = {
        key: node[key].parse(secret) if isinstance(value, str) and value else value
        for key, value in node.mapping().items()
    }
    settings |= {key: node[key].parse_or(None, lambda value: one_line(secret(value))) for key in CREDENTIALS}
    for key, default in API_ADDRESSES.items():
        settings[key] = node[key].parse_or(default, lambda value: web_address(secret(value))).rstrip("/")
    return settings | {"google_account": _google_account(node)}


def _google_account(node: Node) -> ServiceAccount | None:
    def find(name: str) -> Path:
        """Watchbot took a relative path from where it was started."""
        path = Path(secret(name)).expanduser()
        return path if path.exists() else node.path.parent / path

    if node["google_key_path"]:
        return node["google_key_path"].parse(lambda name: ServiceAccount.from_json(find(name)))
    if not node["google_pkcs12_path"]:
        return None
    # Google gives every PKCS#12 key this password.
    email, password = node["google_issuer"].parse(secret), node["google_pkcs12_secret"].parse_or("notasecret", secret)
    return node["google_pkcs12_path"].parse(lambda name: ServiceAccount.from_pkcs12(find(name), password, email))
