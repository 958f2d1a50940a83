"""Conditions that fire when a post's likes or shares change."""

import math
import re
from base64 import b64encode
from typing import Any
from urllib.parse import parse_qs, quote, urlencode, urlsplit

from linkcheck.watch.conditions.outside import Api, Lookup, dig, json_of
from linkcheck.watch.visit import CannotTell

FACEBOOK_PAUSE = 300
_FACEBOOK_THROTTLED = frozenset({4, 17, 32, 341, 613, *range(80_000, 80_015)})
_DIGITS = "0123456789abcdefghijklmnopqrstuvwxyz"

Counts = dict[str, int]


async def check_facebook_numbers(lookup: Lookup) -> Counts | None:
    api, post = lookup.api("Facebook"), _facebook_id(lookup.url)
    if not (token := lookup.settings["facebook_auth_token"]):
        raise CannotTell("The application's settings have no facebook_auth_token.")
    query = urlencode({"fields": "likes.summary(true),reactions.summary(true),shares", "access_token": token})
    reply = await api.request(f"{lookup.settings['facebook_api_url']}/{post}?{query}")
    said = json_of(reply)
    if dig(said, "error", "code") in _FACEBOOK_THROTTLED:
        api.back_off(FACEBOOK_PAUSE)
    if reply.status != 200 or not said or "error" in said:
        raise api.refusal(reply, dig(said, "error", "message"))
    likes = dig(said, "likes" if "likes" in said else "reactions", "summary", "total_count")
    return _if_changed(lookup, likes or 0, dig(said, "shares", "count") or 0)


async def check_twitter_numbers_from_api(lookup: Lookup) -> Counts | None:
    api, post = lookup.api("X"), _x_id(lookup.url)
    url = f"{lookup.settings['twitter_api_url']}/2/tweets/{post}?tweet.fields=public_metrics"
    reply = await api.request(url, {"Authorization": f"Bearer {await _x_token(api, lookup)}"})
    said = json_of(reply)
    # A deleted or protected post can come as a 200 with `errors` and no `data`.
    if not isinstance(counts := dig(said, "data", "public_metrics"), dict):
        if reply.status == 401:
            api.forget_token()
        raise api.refusal(reply, dig(said, "errors", 0, "detail") or said.get("detail"))
    return _if_changed(lookup, counts.get("like_count"), counts.get("retweet_count", counts.get("repost_count")))


async def check_twitter_numbers_from_html(lookup: Lookup) -> Counts | None:
    """X's pages no longer hold the counts. The feed behind its embedded posts has the likes, and seldom the shares."""
    api, post = lookup.api("X's embed service"), _x_id(lookup.url)
    query = urlencode({"id": post, "lang": "en", "token": embed_token(post)})
    reply = await api.request(f"{lookup.settings['twitter_embed_url']}/tweet-result?{query}")
    said = json_of(reply)
    if reply.status != 200 or "favorite_count" not in said:
        raise api.refusal(reply, "the post is not available." if reply.status in (200, 404) else None)
    return _if_changed(lookup, said["favorite_count"], said.get("retweet_count", lookup.state.get("shares", 0)))


def _if_changed(lookup: Lookup, likes: Any, shares: Any) -> Counts | None:
    if not isinstance(likes, int) or not isinstance(shares, int):
        raise CannotTell("The reply holds no counts.")
    counts = {"likes": likes, "shares": shares}
    lookup.popularity = likes + shares
    if counts == lookup.state:
        return None
    lookup.state.update(counts)
    return counts


def _facebook_id(url: str) -> str:
    parts = urlsplit(url)
    query = parse_qs(parts.query)
    permalink = f"/{dig(query, 'id', 0)}/posts/{dig(query, 'story_fbid', 0)}"
    for path in (parts.path, permalink):
        if found := re.match(r"/([0-9]+)/posts/([0-9]+)(?:/|$)", path):
            return f"{found[1]}_{found[2]}"
    raise CannotTell("Facebook's API needs a link with both numbers, as in facebook.com/123/posts/456.")


def _x_id(url: str) -> str:
    if found := re.search(r"/status(?:es)?/([0-9]{1,19})(?![0-9])", url):
        return found[1]
    raise CannotTell("The link names no post on X.")


async def _x_token(api: Api, lookup: Lookup) -> str:
    settings = lookup.settings
    if token := settings["twitter_bearer_token"]:
        return str(token)
    pair = settings["twitter_consumer_key"], settings["twitter_consumer_secret"]
    if not all(pair):
        raise CannotTell("The application's settings have no twitter_bearer_token, and no consumer key and secret.")
    basic = {"Authorization": f"Basic {b64encode(':'.join(quote(part, safe='') for part in pair).encode()).decode()}"}
    url = f"{settings['twitter_api_url']}/oauth2/token"
    return await api.token(lambda: api.request(url, basic, {"grant_type": "client_credentials"}))


def embed_token(post: str) -> str:
    """id / 1e15 * pi in base 36, without zeros or the point. Like JavaScript, it writes no digit beyond need."""
    value = int(post) / 1e15 * math.pi
    number, fraction = int(value), value % 1
    slack = math.ulp(value) / 2
    while fraction and fraction >= slack:
        digit, fraction = divmod(fraction * 36, 1)
        number, slack = number * 36 + int(digit), slack * 36
        if (fraction > 0.5 or (fraction == 0.5 and digit % 2)) and fraction + slack > 1:
            number += 1
            break
    text = ""
    while number:
        number, place = divmod(number, 36)
        text = _DIGITS[place] + text
    return text.replace("0", "")
