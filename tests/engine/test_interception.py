import pytest

from linkcheck.reasons import Reason
from linkcheck.verdicts.evidence import Trouble
from tests.support.simulation import answer, fail, links_on, simulate

SIGN_IN = {"status": 302, "headers": {"location": "https://login.provider.test/start?for=x"}}
WELCOME = {"body": b"<html><title>Station WiFi</title>"}


async def web(_, url):
    if url.host.startswith("private"):
        await fail(Reason.CERTIFICATE_UNTRUSTED, 0.1, certificate="CN=Company")
    if url.host.startswith("alike"):
        await fail(Reason.CERTIFICATE_WRONG_NAME, 0.1, certificate="one digest")
    if url.host.startswith("wrong"):
        await fail(Reason.CERTIFICATE_WRONG_NAME, 0.1, certificate=f"digest of {url.host}")
    return await answer(
        **{"redirected": SIGN_IN, "welcomed": WELCOME}.get(url.host.split(".")[0].rstrip("0123456789"), {})
    )


@pytest.mark.parametrize(
    "links, reasons, trouble",
    [
        (links_on("private", 3, 4), {"network_intercepted": 12}, Trouble.UNKNOWN_AUTHORITY),
        (
            links_on("private", 30) + links_on("public", 30),
            {"network_intercepted": 30, "ok": 30},
            Trouble.UNKNOWN_AUTHORITY,
        ),
        (links_on("public", 150) + links_on("private", 6), {"certificate_untrusted": 6, "ok": 150}, None),
        (links_on("private", 2), {"certificate_untrusted": 2}, None),
        (links_on("alike", 20), {"network_intercepted": 20}, Trouble.PORTAL),
        (links_on("alike", 20) + links_on("public", 1), {"certificate_wrong_name": 20, "ok": 1}, None),
        (links_on("wrong", 20), {"certificate_wrong_name": 20}, None),
        (links_on("redirected", 8, scheme="http"), {"network_intercepted": 8}, Trouble.PORTAL),
        (links_on("alike", 9) + links_on("redirected", 1, scheme="http"), {"network_intercepted": 10}, Trouble.PORTAL),
        (links_on("welcomed", 8, scheme="http"), {"network_intercepted": 8}, Trouble.PORTAL),
        (links_on("welcomed", 8, scheme="http") + links_on("public", 1), {"ok": 9}, None),
        (links_on("welcomed", 8, scheme="http") + links_on("public", 1, scheme="http"), {"ok": 9}, None),
    ],
)
def test_the_same_answer_from_strangers_is_ours_unless_another_host_gets_through(links, reasons, trouble):
    found, simulation = simulate(web, links)
    assert (found, simulation.troubles.seen) == (reasons, {trouble} - {None})


def test_a_named_witness_shows_that_a_shared_certificate_is_the_hosts_own():
    found, _ = simulate(web, links_on("alike", 20), witness=("https://public.example/",))
    assert found == {"certificate_wrong_name": 20}
