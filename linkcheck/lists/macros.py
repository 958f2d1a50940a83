"""The macros that Google and Microsoft Ads fill in when an ad is clicked."""

import re
from functools import partial
from itertools import product
from urllib.parse import quote

MAX_MACROS = 100  # A link with more, or a longer one, is no ad's link and is sent as written.
MAX_LENGTH = 16_384

_NAMES = """
    adgroup adgroupid adid adposition adtype aceid bidmatchtype campaign campaignid copy creative devicemodel
    extensionid extensiontype feeditemid gclid ignore keyword keywordid loc_interest_ms loc_physical_ms matchtype
    merchant_id msclkid network orderitemid param1 param2 param3 placement product_channel product_country product_id
    product_language product_partition_id productid querystring random sourceid store_code target targetid
"""
_DROPPED = frozenset(_NAMES.split())
_MACRO = re.compile(r"\{([\w+]+)(?::([^{}]*))?\}")
_LANDING_PAGE = re.compile(r"(|escaped|unescaped)lpurl(?:\+([23]))?")
_DEVICES = ("ifnotmobile", "ifmobile")
_NETWORKS = ("ifsearch", "ifcontent")
_CONDITIONS = frozenset((*_DEVICES, *_NETWORKS, "ifnative", "ifpla"))


class _NoFinalUrl(Exception):
    pass


def resolve_macros(link: str, final_url: str = "") -> tuple[str, ...] | None:
    """The forms that clicks can take, as `Link.targets` has them: none for a template without its final URL."""
    if not 0 < link.count("{") <= MAX_MACROS or len(link) + len(final_url) > MAX_LENGTH:
        return None
    both = f"{link} {final_url}".lower()
    # `{device}` alone only labels a click, so it does not double the requests.
    devices = _DEVICES if "mobile:" in both else _DEVICES[:1]
    networks = _NETWORKS if "{ifsearch:" in both or "{ifcontent:" in both else _NETWORKS[:1]
    try:
        forms = tuple(dict.fromkeys(_resolve(link, final_url, click) for click in product(devices, networks)))
    except _NoFinalUrl:
        return ()
    return None if forms == (link,) else tuple(filter(None, forms))


def _resolve(link: str, final_url: str, click: tuple[str, str]) -> str:
    fill = partial(_value, final_url=final_url and _resolve(final_url, "", click), click=click)
    if "?" in final_url:  # The template's parameters join those of the final URL.
        link = re.sub(r"^(\{(?:unescaped)?lpurl\})\?", r"\1&", link, flags=re.IGNORECASE)
    for _ in range(4):  # The innermost first.
        link, before = _MACRO.sub(fill, link), link
        if link == before:
            break
    return link


def _value(macro: re.Match[str], final_url: str, click: tuple[str, str]) -> str:
    name, default = macro[1].lower(), macro[2] or ""
    if name in _CONDITIONS:
        return default if name in click else ""
    if name == "device":
        return "m" if "ifmobile" in click else "c"
    if name in _DROPPED or name.startswith("_"):  # An advertiser's own parameters start with an underscore.
        return default
    if not (landing := _LANDING_PAGE.fullmatch(name)):
        return macro[0]
    if not final_url:
        raise _NoFinalUrl
    leads = name == "lpurl" and re.fullmatch(r"(?:\{if\w+:)*", macro.string[: macro.start()], re.IGNORECASE)
    for _ in range(0 if leads or landing[1] == "unescaped" else int(landing[2] or 1)):
        final_url = quote(final_url, safe="!*()")
    return final_url
