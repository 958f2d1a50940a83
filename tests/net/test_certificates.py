import pytest
from cryptography.hazmat.primitives.serialization import Encoding, pkcs7

from tests.support.certificates import Issued, issuer_of
from tests.support.web import page, redirect, reply


@pytest.fixture
def root(authority):
    return issuer_of(authority)


@pytest.fixture
def site(web):
    def site(name, issuer, *chain, address="127.0.0.1", **fields):
        host = f"{name}.localhost"
        return web.site(
            {"*": page()}, host=host, address=address, certificate=Issued(host, issuer, **fields).served(*chain)
        )

    return site


def outcomes(check, sites, **options):
    results = check(*(each.url() for each in sites), **options)
    return {
        each.host.removesuffix(".localhost"): (r.reason, r.warnings) for each, r in zip(sites, results, strict=True)
    }


def test_each_fault_has_its_own_reason(web, check, root, site):
    stranger, middle = Issued("Stranger", authority=True), Issued("Middle", root, authority=True)
    sites = [
        site("good", middle, middle),
        site("expired", root, days=(-30, -1)),
        site("early", root, days=(2, 90)),
        site("self", None),
        site("stranger", stranger),
        site("stranger-with-root", stranger, stranger),
        site("no-address", middle),
        web.site(host="wrong.localhost", certificate=Issued("other.localhost", root).served()),
    ]
    assert outcomes(check, sites) == {
        "good": ("ok", []),
        "expired": ("certificate_expired", []),
        "early": ("certificate_not_yet_valid", []),
        "self": ("certificate_self_signed", []),
        **dict.fromkeys(["stranger", "stranger-with-root", "no-address"], ("certificate_untrusted", [])),
        "wrong": ("certificate_wrong_name", []),
    }
    assert all(outcome == ("ok", []) for outcome in outcomes(check, sites, insecure=True).values())


def test_every_link_of_a_host_is_warned_of_an_expiry_within_14_days(check, root, site):
    soon, later = site("soon", root, days=(-70, 13.9)), site("later", root, days=(-70, 14.1))
    results = check(*(each.url(f"/{n}") for each in (soon, later) for n in range(12)))
    assert [result.warnings for result in results] == [["certificate_expires_soon"]] * 12 + [[]] * 12
    assert len({seen.connection for seen in soon.requests}) < 12


def test_a_missing_intermediate_is_fetched_in_any_form(web, check, root, site):
    files = web.site({})
    middle = Issued("Middle", root, authority=True)
    lower = Issued("Lower", middle, authority=True, found_at=[files.url("/der")])
    files.routes |= {
        "/der": middle.file(),
        "/pem": middle.file(Encoding.PEM),
        "/bundle": reply(200, pkcs7.serialize_certificates([root.certificate, middle.certificate], Encoding.DER)),
        "/moved": redirect("/der"),
        "/lower": lower.file(),
    }
    sites = [site(form, middle, found_at=[files.url(f"/{form}")]) for form in ("der", "pem", "bundle", "moved")]
    sites.append(site("two-missing", lower, found_at=[files.url("/lower")]))
    sites.append(site("upper-missing", lower, lower))
    sites.append(
        site("second-address", middle, found_at=["ldap://dir.invalid/x", files.url("/gone"), files.url("/der")])
    )
    results = check(*(each.url(f"/{n}") for each in sites for n in range(3)), header="X-Token: 1", auth_host="*")
    assert [(result.reason, result.warnings) for result in results] == [("ok", ["incomplete_chain"])] * 21
    assert sorted(files.targets) == ["/bundle", "/der", "/gone", "/lower", "/moved", "/pem"]
    assert not any("x-token" in seen.headers for seen in files.requests)


def test_a_fetched_certificate_is_never_trusted_by_itself(web, check, root, site):
    files, stranger = web.site({}), Issued("Stranger", authority=True)
    issuers = {
        "root": stranger,
        "root-in-other-case": Issued("Stranger", authority=True, issuer_name="STRANGER"),
        "under-stranger": Issued("Middle", stranger, authority=True, found_at=[files.url("/root")]),
        "no-authority": Issued("shop.localhost", root),
        "circle": Issued("Circle", stranger, authority=True, found_at=[files.url("/circle")]),
    }
    files.routes |= {f"/{name}": issuer.file() for name, issuer in issuers.items()}
    files.routes |= {"/junk": page(), "/unrelated": Issued("Stranger", root, authority=True).file()}
    names = [*issuers, "junk", "unrelated", "gone"]
    sites = [site(name, issuers.get(name, stranger), found_at=[files.url(f"/{name}")]) for name in names]
    for at in range(0, len(names), 2):  # More hosts at once would be taken for a private authority's.
        assert outcomes(check, sites[at : at + 2]) == dict.fromkeys(names[at : at + 2], ("certificate_untrusted", []))
    assert not any(each.requests for each in sites)


def test_a_completed_chain_hides_no_other_fault(web, check, root, site):
    middle = Issued("Middle", root, authority=True, days=(-90, 90))
    files = web.site({"/der": middle.file(), "/busy": reply(503)})
    found_at = [files.url("/der")]
    sites = [
        site("expired", middle, found_at=found_at, days=(-30, -1)),
        web.site(host="wrong.localhost", certificate=Issued("other.localhost", middle, found_at=found_at).served()),
        site("busy", middle, found_at=[files.url("/busy")]),
    ]
    assert outcomes(check, sites) == {
        "expired": ("certificate_expired", []),
        "wrong": ("certificate_wrong_name", []),
        "busy": ("check_failed", []),
    }


def test_a_public_certificate_cannot_send_us_to_a_private_address(web, check, root, site):
    middle = Issued("Middle", root, authority=True)
    inside = web.site({"/der": middle.file()})
    public = site("public", middle, address="127.0.0.2", found_at=[inside.url("/der")])
    options = {"allow_network": "127.0.0.2/32", "resolve": "public.localhost=127.0.0.2"}
    assert outcomes(check, [public], **options) == {"public": ("certificate_untrusted", [])}
    assert not inside.requests
    assert outcomes(check, [public], allow_private=True, **options) == {"public": ("ok", ["incomplete_chain"])}
