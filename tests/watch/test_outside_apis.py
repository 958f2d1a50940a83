"""The conditions that ask Google, Facebook and X, against stand-ins that answer as those services are said to."""

import io
import json
import time
from base64 import b64encode, urlsafe_b64decode
from urllib.parse import parse_qsl, unquote, urlsplit

import openpyxl
import pytest
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import padding, rsa
from cryptography.hazmat.primitives.serialization import pkcs12

from linkcheck.watch.conditions.social import embed_token
from tests.support.doors import wait_until
from tests.support.watching import Watching, json_reply
from tests.support.web import page, redirect, reply

KEY = rsa.generate_private_key(65537, 2048)
ROBOT = "robot@project.iam.example"
SHEET = {"condition": "check_google_spreadsheet_updated", "still_for": 1}
FACEBOOK, X_API, X_EMBED = "check_facebook_numbers", "check_twitter_numbers_from_api", "check_twitter_numbers_from_html"
UPDATED = [(SHEET["condition"], True)]


def query_of(seen):
    return dict(parse_qsl(urlsplit(seen.target).query))


def asked_about(api, part):
    """The stand-in is shared, and the watches of earlier tests may still ask it."""
    return [seen for seen in api.requests if part in seen.target]


def google_token(seen):
    form = dict(parse_qsl(seen.body.decode()))
    signed, _, signature = form["assertion"].rpartition(".")
    KEY.public_key().verify(urlsafe_b64decode(signature + "=="), signed.encode(), padding.PKCS1v15(), hashes.SHA256())
    head, claims = (json.loads(urlsafe_b64decode(part + "==")) for part in signed.split("."))
    assert (head["alg"], form["grant_type"]) == ("RS256", "urn:ietf:params:oauth:grant-type:jwt-bearer")
    assert claims["aud"] == "https://oauth2.googleapis.com/token" and claims["exp"] - claims["iat"] <= 3600
    assert claims["scope"] == "https://www.googleapis.com/auth/spreadsheets.readonly"
    if claims["iss"] != ROBOT:
        return json_reply(400, {"error": "invalid_grant", "error_description": "Invalid grant: account not found"})
    return json_reply(200, {"access_token": "ya29.granted", "expires_in": 3599, "token_type": "Bearer"})


def x_token(seen):
    assert seen.headers["authorization"] == "Basic " + b64encode(b"ck:cs").decode()
    assert seen.body == b"grant_type=client_credentials"
    return json_reply(200, {"token_type": "bearer", "access_token": "AAAA%3Dgranted"})


@pytest.fixture(scope="module")
def api(sites):
    return sites.site({"/token": google_token, "/oauth2/token": x_token})


@pytest.fixture(scope="module")
def watching(tmp_path_factory, sites, api):
    bases = {f"{name}_url": api.url("") for name in ("twitter_api", "twitter_embed", "google_docs", "google_sheets")}
    bases |= {"facebook_api_url": api.url("/v26.0/"), "google_token_url": api.url("/token")}
    with Watching(tmp_path_factory.mktemp("apis"), sites) as watching:
        locked = serialization.BestAvailableEncryption(b"notasecret")
        (watching.apps / "key.p12").write_bytes(pkcs12.serialize_key_and_certificates(b"k", KEY, None, None, locked))
        pem = KEY.private_bytes(
            serialization.Encoding.PEM, serialization.PrivateFormat.PKCS8, serialization.NoEncryption()
        )
        (watching.apps / "key.json").write_text(json.dumps({"client_email": ROBOT, "private_key": pem.decode()}))
        for app, condition, settings in [
            ("facebook", FACEBOOK, {"facebook_auth_token": "EAAhunter2"}),
            ("x", X_API, {"twitter_consumer_key": "ck", "twitter_consumer_secret": "cs"}),
            ("x-limited", X_API, {"twitter_bearer_token": "own"}),
            ("x-unset", X_API, {}),
            ("embed", X_EMBED, {}),
            ("shared", SHEET, {}),
            ("p12", SHEET, {"google_issuer": ROBOT, "google_pkcs12_path": "key.p12"}),
            ("json", SHEET, {"google_key_path": "key.json"}),
            ("stranger", SHEET, {"google_issuer": "nobody@example", "google_pkcs12_path": "key.p12"}),
        ]:
            watching.describe(app, condition, settings=bases | settings)
        yield watching.start()


@pytest.fixture
def post(watching, api):
    """A watch, and a function that gives the API a reply for it and returns the counts that are then told."""

    def post(app, link, path):
        [watch] = watching.add(app, link)

        def after(*answer):
            api.routes[path] = json_reply(*answer)
            return [(data["likes"], data["shares"]) for _, data in watch.check()]

        return watch, after

    return post


def test_facebook(post, api, watching):
    def counts(likes, shares):
        return {"id": "1_2", "likes": {"data": [], "summary": {"total_count": likes}}, "shares": {"count": shares}}

    watch, after = post("facebook", "https://www.facebook.invalid/1/posts/2?ref=share", "/v26.0/1_2")
    assert after(200, {"id": "1_2"}) == [(0, 0)]
    assert query_of(asked_about(api, "/1_2")[-1])["access_token"] == "EAAhunter2"
    assert [after(200, counts(*each)) for each in [(7, 1), (7, 1), (7, 2)]] == [[(7, 1)], [], [(7, 2)]]
    assert after(400, {"error": {"message": "Object does not exist", "code": 100, "error_subcode": 33}}) == []
    assert after(400, {"error": {"message": "Malformed access token EAAhunter2", "code": 190}}) == []
    assert watch.shown["problem"] == "Facebook answered 400: Malformed access token ***"
    assert after(200, counts(7, 2)) == []

    _, after_other = post("facebook", "https://facebook.invalid/permalink.php?story_fbid=4&id=3", "/v26.0/3_4")
    assert after_other(200, {"id": "3_4", "reactions": {"summary": {"total_count": 9}}}) == [(9, 0)]
    [named] = watching.add("facebook", "https://facebook.invalid/library/posts/pfbid0abc")
    assert named.check() == [] and "both numbers" in named.shown["problem"]

    assert after(403, {"error": {"message": "Application request limit reached", "code": 4}}) == []
    asked = len(asked_about(api, "/v26.0/"))
    assert after_other(200, counts(50, 50)) == [] and len(asked_about(api, "/v26.0/")) == asked


def test_x_api(post, api, watching):
    def metrics(**counts):
        return {"data": {"id": "20", "public_metrics": {"reply_count": 3, **counts}}}

    watch, after = post("x", "https://x.invalid/jack/status/20?s=1", "/2/tweets/20?tweet.fields=public_metrics")
    assert after(200, metrics(like_count=1234, retweet_count=5)) == [(1234, 5)]
    assert asked_about(api, "/2/tweets/20")[-1].headers["authorization"] == "Bearer AAAA%3Dgranted"
    assert after(200, metrics(like_count=1234, repost_count=6)) == [(1234, 6)]
    missing = {
        "errors": [{"detail": "Could not find tweet", "type": "https://api.x.com/2/problems/resource-not-found"}]
    }
    assert after(200, missing) == after(404, missing) == after(503, "busy") == after(200, metrics()) == []
    assert api.targets.count("/oauth2/token") == 1
    assert after(401, {"title": "Unauthorized", "detail": "Unauthorized"}) == []
    assert after(200, metrics(like_count=1234, retweet_count=6)) == [] and watch.shown["problem"] is None
    assert api.targets.count("/oauth2/token") == 2
    [unset] = watching.add("x-unset", watch.link)
    assert unset.check() == [] and "twitter_bearer_token" in unset.shown["problem"]


def test_a_rate_limit_is_waited_out_and_the_look_is_then_made_up_for(watching, api):
    resets, fine = [], json_reply(200, {"data": {"public_metrics": {"like_count": 1, "retweet_count": 0}}})

    def limited(_):
        if resets:
            return fine if time.time() >= resets[0] else json_reply(500, {"detail": "too early"})
        resets.append(int(time.time()) + 2)
        return json_reply(
            429, {"errors": [{"code": 88}]}, {"x-rate-limit-remaining": 0, "x-rate-limit-reset": resets[0]}
        )

    api.routes["/2/tweets/21"] = limited
    [watch] = watching.add("x-limited", "https://twitter.invalid/statuses/21")
    watch.ask()
    assert wait_until(watch.news) == [(X_API, {"likes": 1, "shares": 0})]
    assert [seen.headers["authorization"] for seen in asked_about(api, "/2/tweets/21")] == ["Bearer own"] * 2


def test_x_without_credentials(post, api):
    watch, after = post("embed", "https://x.invalid/a/status/1228393702244134912", "/tweet-result")
    assert after(200, {"__typename": "Tweet", "favorite_count": 8, "quoted_tweet": {"retweet_count": 4}}) == [(8, 0)]
    [seen] = asked_about(api, "/tweet-result")
    assert query_of(seen) == {"id": "1228393702244134912", "lang": "en", "token": "2z741ywaw31"}
    assert after(200, {}) == after(404, {}) == after(200, {"__typename": "TweetTombstone"}) == []
    assert "not available" in watch.shown["problem"]
    assert after(200, {"__typename": "Tweet", "favorite_count": 9}) == [(9, 0)]
    assert embed_token("20") == "6dq1a2xwd93"


def test_a_shared_sheet_fires_once_it_is_still(watching, api, sites):
    edits = iter(["a,b\n", "ab,\n", "ab,c\n"])
    download = sites.site(lambda _: reply(200, next(edits, "ab,c,\r\n,,\r\n"), content_type="text/csv"))
    api.routes["/spreadsheets/d/S1/export?format=csv&gid=7"] = redirect(download.url(), 307)
    [watch] = watching.add("shared", "https://docs.google.invalid/spreadsheets/d/S1/edit?gid=7#gid=7&range=A1")
    watch.ask()
    assert wait_until(watch.news) == UPDATED and len(download.requests) == 4
    assert watch.check() == []
    download.routes["*"] = reply(200, "a,bc\n", content_type="text/csv")
    watch.ask()
    assert wait_until(watch.news) == UPDATED


def test_a_shared_sheets_tab_is_found_by_its_title(watching, api):
    def export(other):
        book, file = openpyxl.Workbook(), io.BytesIO()
        book.active.append([other])
        book.create_sheet("Été 2026").append(["July", 31])
        book.save(file)
        api.routes["/spreadsheets/d/S2/export?format=xlsx"] = reply(
            200, file.getvalue(), content_type="application/zip"
        )

    export("one")
    api.routes["/spreadsheets/d/S3/export"] = page("Sign in")
    links = (
        f"https://docs.google.invalid/spreadsheets/d/{end}" for end in ("S2/edit#%C3%89t%C3%A9%202026", "S2#No", "S3")
    )
    titled, unknown, private = watching.add("shared", *links)
    titled.ask()
    assert wait_until(titled.news) == UPDATED
    export("two")
    assert titled.check() == unknown.check() == private.check() == []
    assert titled.shown["problem"] is None
    assert "no such tab" in unknown.shown["problem"] and "not shared by link" in private.shown["problem"]


@pytest.mark.parametrize(("app", "tab"), [("p12", "#gid=7"), ("json", "#Ann's%20list")])
def test_a_private_sheet_is_read_as_a_service_account(watching, api, app, tab):
    def sheets(seen):
        assert seen.headers["authorization"] == "Bearer ya29.granted"
        path = unquote(urlsplit(seen.target).path)
        if path == "/v4/spreadsheets/P":
            tabs = [{"sheetId": 0, "title": "First"}, {"sheetId": 7, "title": "Ann's list"}]
            return json_reply(200, {"sheets": [{"properties": each} for each in tabs]})
        if path == "/v4/spreadsheets/P/values/'Ann''s list'":
            return json_reply(200, {"range": "A1:Z1000", "majorDimension": "ROWS", "values": [["a"], [], ["", "b"]]})
        if path.startswith("/v4/spreadsheets/P/"):
            return json_reply(400, {"error": {"message": "Unable to parse range: No", "status": "INVALID_ARGUMENT"}})
        return json_reply(403, {"error": {"message": "The caller does not have permission"}})

    api.routes["*"], signed_in = sheets, api.targets.count("/token")
    links = (f"https://docs.google.invalid/spreadsheets/d/{end}" for end in (f"P/edit{tab}", "P#No", "P#gid=9", "Q"))
    watch, *failing = watching.add(app, *links)
    watch.ask()
    assert wait_until(watch.news) == UPDATED
    assert [each.check() for each in failing] == [[], [], []]
    problems = ["The sheet has no such tab."] * 2 + ["Google Sheets answered 403: The caller does not have permission"]
    assert [each.shown["problem"] for each in failing] == problems
    assert api.targets.count("/token") == signed_in + 1


def test_a_refused_sign_in_is_shown(watching):
    [watch] = watching.add("stranger", "https://docs.google.invalid/spreadsheets/d/P")
    assert watch.check() == [] and "account not found" in watch.shown["problem"]
