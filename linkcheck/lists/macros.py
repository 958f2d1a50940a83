"""The macros that Google and Microsoft Ads fill in when an ad is clicked, and the suffix that they append."""

import json
import re
from contextlib import suppress
from functools import partial
from itertools import product
from typing import Any, NamedTuple
from urllib.parse import quote

from linkcheck.items import Terms

MAX_MACROS = 100  # A link with more, or a longer one, is no ad's link and is sent as written.
MAX_LENGTH = 16_384

_NAMES = """
    adgroup adgroupid adid adposition adtype aceid bidmatchtype campaign campaignid copy creative devicemodel
    extensionid extensiontype feeditemid gclid keyword keywordid loc_interest_ms loc_physical_ms matchtype
    merchant_id msclkid network orderitemid param1 param2 param3 placement product_channel product_country product_id
    product_language product_partition_id productid querystring random sourceid store_code target targetid
"""
_OF_THE_CLICK = frozenset(_NAMES.split())
_MACRO = re.compile(r"\{([\w+]+)(?::([^{}]*))?\}")
_CUSTOM = re.compile(r"\{_(\w+)\}")
_LANDING_PAGE = re.compile(r"(|escaped|unescaped)lpurl(?:\+([23]))?")
_DEVICES = ("ifnotmobile", "ifmobile")
_NETWORKS = ("ifsearch", "ifcontent")
_CONDITIONS = frozenset((*_DEVICES, *_NETWORKS, "ifnative", "ifpla"))
_GAP = re.compile("\0(\\w+)\0")  # Stands for a macro with no value, until its place in the address is known.
_UNKNOWN = re.compile(r"\{\{?[a-z_][\w.]*\}\}?", re.IGNORECASE)
_ON_PHONE = Terms(first_on_phone=0)
_BEFORE_QUERY = re.compile("[^?#]*")
# Google's exports put a space or a semicolon between parameters. Microsoft's put "; ", and escape one in a value.
_PARAMETER_NAME = re.compile(r"(?:^|(?<!\\)[;,\s])\s{0,9}+(?:\{_?(\w+)\}|(?<!\S\s)_?(\w+)|_(\w+))\s*=")


class Ad(NamedTuple):
    """What a link's row says about it."""

    final_url: str = ""
    parameters: Any = ""  # The cell with its custom parameters.
    suffix: str = ""
    is_landing_page: bool = False  # The suffix is for the link itself, and not only for `{lpurl}`.
    on_phone: bool = False


class _NoFinalUrl(Exception):
    pass


class _Unfilled(Exception):
    pass


def resolve_macros(link: str, ad: Ad = Ad()) -> tuple[tuple[str, ...] | None, Terms | None]:  # noqa: B008
    """The forms that clicks can take, as `Link.targets` has them: none for a link that the row cannot complete."""
    if link and "{" not in link and not ad.suffix:
        return None, _ON_PHONE if ad.on_phone else None
    tracking = tuple(re.findall(r"(?:^|[?&])([\w.-]+)=", ad.suffix)) if ad.suffix else ()
    terms = Terms(first_on_phone=0 if ad.on_phone else None, tracking=tracking)
    forms: tuple[str, ...] | None = None
    if _is_within_limits(link + ad.final_url + ad.suffix):
        try:
            on_desktop, on_phone = _forms(link, ad)
        except _NoFinalUrl:
            return (), None
        except _Unfilled as macro:
            return (), Terms(unfilled=str(macro))
        forms = (*on_desktop, *on_phone)
        # Braces that we do not know are sent as written, since some addresses have them.
        unknown = next(filter(None, (_UNKNOWN.search(_before_query(form)) for form in forms)), None)
        first_on_phone = len(on_desktop) if on_phone else None
        terms = terms._replace(first_on_phone=first_on_phone, unfilled=unknown[0] if unknown else None)
    return None if forms == (link,) else forms, None if terms == Terms() else terms


def custom_parameters(cell: Any) -> dict[str, str]:
    """By name, in lower case and without its underscore."""
    if isinstance(cell, str) and cell.lstrip().startswith(("[", '{"')):
        with suppress(ValueError, RecursionError):
            cell = json.loads(cell)
    if isinstance(cell, list):
        cell = {each.get("key"): each.get("value", "") for each in cell if isinstance(each, dict) and "key" in each}
    if isinstance(cell, dict):
        return {str(name).strip("{}").removeprefix("_").lower(): str(value) for name, value in cell.items()}
    text = str(cell or "")[:MAX_LENGTH]
    names = list(_PARAMETER_NAME.finditer(text))
    ends = [*(name.start() for name in names[1:]), len(text)]
    return {
        name[name.lastindex or 0].lower(): re.sub(r"\\([;\\])", r"\1", text[name.end() : end].strip(";, \t\n"))
        for name, end in zip(names, ends, strict=False)
    }


def _is_within_limits(text: str) -> bool:
    return len(text) <= MAX_LENGTH and text.count("{") <= MAX_MACROS


def _forms(link: str, ad: Ad) -> tuple[list[str], list[str]]:
    final_url = ad.final_url if "lpurl" in link.lower() else ""
    texts = [link, final_url, ad.suffix.lstrip("?&")]
    if ad.parameters and "{_" in "".join(texts):
        values = custom_parameters(ad.parameters)
        filled = [_CUSTOM.sub(lambda name: values.get(name[1].lower(), name[0]), text) for text in texts]
        texts = filled if _is_within_limits("".join(filled)) else texts
    link, final_url, suffix = texts
    whole = "".join(texts).lower()
    # `{device}` alone only labels a click, so it does not double the requests.
    devices = _DEVICES[1:] if ad.on_phone else _DEVICES if "mobile:" in whole else _DEVICES[:1]
    networks = _NETWORKS if "{ifsearch:" in whole or "{ifcontent:" in whole else _NETWORKS[:1]
    forms: dict[str, dict[str, None]] = {device: {} for device in _DEVICES}
    for click in product(devices, networks):
        parameters = _GAP.sub("", _fill(suffix, "", click))
        form = _resolve(link, final_url and _with_suffix(_resolve(final_url, "", click), parameters), click)
        if form:
            forms[click[0]][_with_suffix(form, parameters) if ad.is_landing_page and not final_url else form] = None
    return list(forms["ifnotmobile"]), list(forms["ifmobile"])


def _with_suffix(link: str, suffix: str) -> str:
    if not suffix:
        return link
    address, mark, fragment = link.partition("#")
    joint = "" if address.endswith(("?", "&")) else "&" if "?" in address else "?"
    return f"{address}{joint}{suffix}{mark}{fragment}"


def _resolve(link: str, final_url: str, click: tuple[str, str]) -> str:
    if "?" in final_url:  # The template's parameters join those of the final URL.
        link = re.sub(r"^(\{(?:unescaped)?lpurl\})\?", r"\1&", link, flags=re.IGNORECASE)
    link = _fill(link, final_url, click)
    if gap := _GAP.search(_before_query(link)):
        raise _Unfilled(f"{{{gap[1]}}}")
    return _GAP.sub("", link)


def _before_query(link: str) -> str:
    return _BEFORE_QUERY.match(link)[0]  # type: ignore[index]  # It matches any text.


def _fill(text: str, final_url: str, click: tuple[str, str]) -> str:
    fill = partial(_value, final_url=final_url, click=click)
    for _ in range(4):  # The innermost first.
        if "{" not in text:
            break
        text = _MACRO.sub(fill, text)
    return text


def _value(macro: re.Match[str], final_url: str, click: tuple[str, str]) -> str:
    name, default = macro[1].lower(), macro[2]
    if name in _CONDITIONS or name == "ignore":
        return default or "" if name in click else ""
    if name == "device":
        return "m" if "ifmobile" in click else "c"
    if name in _OF_THE_CLICK or name.startswith("_"):  # An advertiser's own parameters start with an underscore.
        return f"\0{macro[1].replace('+', '')}\0" if default is None else default
    if not (landing := _LANDING_PAGE.fullmatch(name)):
        return macro[0]
    if not final_url:
        raise _NoFinalUrl
    leads = name == "lpurl" and re.fullmatch(r"(?:\{if\w+:)*", macro.string[: macro.start()], re.IGNORECASE)
    for _ in range(0 if leads or landing[1] == "unescaped" else int(landing[2] or 1)):
        final_url = quote(final_url, safe="!*()")
    return final_url
