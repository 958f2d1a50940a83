"""A watch's DNS and certificate failures, told by mail and chat. All is on loopback, in a network of its own."""

import email.policy
import json
import os
from datetime import UTC, datetime, timedelta

import trustme
from aiosmtpd.controller import Controller

from tests.support.doors import wait_until
from tests.support.sealed import run_sealed, serve_dns
from tests.support.watching import Watching
from tests.support.web import Web, page, reply


class Mailbox(list):
    async def handle_DATA(self, server, session, envelope):
        mail = email.message_from_bytes(envelope.content, policy=email.policy.default)
        self.append([envelope.rcpt_tos, mail["Subject"], mail.get_content()])
        return "250 OK"


def names_and_certificates_fail(folder):
    authority, mailbox = trustme.CA(), Mailbox()
    authority.cert_pem.write_to_path(folder / "ca.pem")
    os.environ["SSL_CERT_FILE"] = str(folder / "ca.pem")
    known = {"", "com", *(f"{name}.example" for name in ("fine", "expired", "misnamed"))}
    serve_dns(lambda name: "127.0.0.1" if name in known else None)
    Controller(mailbox, hostname="127.0.0.1", port=2525, server_hostname="mail.localhost", ready_timeout=60).start()
    web, now = Web(authority), datetime.now(UTC)
    chat = web.site(lambda _: reply(200, "ok", content_type="text/plain"))
    past = {"not_before": now - timedelta(days=90), "not_after": now - timedelta(days=1)}
    fine = web.site({"*": [page()]}, host="fine.example", tls=True)
    expired = web.site(host="expired.example", certificate=authority.issue_cert("expired.example", **past))
    misnamed = web.site(host="misnamed.example", certificate=authority.issue_cert("other.example"))
    notify = ["mailto://127.0.0.1:2525?from=links@example.com&to=ann@example.com", f"mmost://127.0.0.1:{chat.port}/key"]
    with Watching(folder, web) as watching:
        watching.describe("app", {"condition": "broken", "failures": 1}, "recovered", notify=notify)
        links = (fine.url(), "https://lapsed.example/", expired.url(), misnamed.url())
        watches = watching.start().add("app", *links)
        watching.client("app").patch(watches[2].path, json={"name": "Lämp @everyone @Channel @all"})
        for watch in watches:
            watch.check()
        reasons = [watch.shown["reason"] for watch in watches]
        expired.close()
        web.site(host="expired.example", port=expired.port, tls=True)
        wait_until(watches[2].check)
        fates = {each["fate"] for event in watches[2].shown["history"] for each in event["deliveries"]}
    return reasons, mailbox, [[seen.target, json.loads(seen.body)["text"]] for seen in chat.requests], list(fates)


def test_a_lapsed_name_and_bad_certificates_are_told_by_mail_and_chat(tmp_path):
    reasons, mails, posts, fates = run_sealed(names_and_certificates_fail, tmp_path)
    assert reasons == ["ok", "no_such_host", "certificate_expired", "certificate_wrong_name"]
    subjects = ["linkcheck: broken"] * 3 + ["linkcheck: recovered"]
    assert [mail[:2] for mail in mails] == [[["ann@example.com"], subject] for subject in subjects]
    assert [target for target, _ in posts] == ["/hooks/key"] * 4
    for told in ([mail[2] for mail in mails], [text for _, text in posts]):
        assert [f"reason: {reason}" in text for reason, text in zip(reasons[1:], told, strict=False)] == [True] * 3
        assert "Lämp @\u200beveryone @\u200bChannel @\u200ball" in told[3] and "https://expired.example" in told[3]
    assert fates == ["delivered"]
