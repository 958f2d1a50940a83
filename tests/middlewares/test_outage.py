import resource
import sqlite3
import threading
import time
from collections import Counter
from contextlib import closing

import trustme

from tests.support.doors import Program, json_lines, wait_until
from tests.support.sealed import ip, run_sealed, serve_dns
from tests.support.web import Web, page, reply

CHECK = ("check", "list.txt", "-o", "-")


def write_list(folder, links):
    (folder / "list.txt").write_text("\n".join(links))


def reasons(stdout):
    return dict(Counter(row["reason"] for row in json_lines(stdout)))


def summed_up(ran):
    return [ran.returncode, reasons(ran.stdout)]


def offline(folder):
    """Without `dns` among its sources, glibc says "no such name" with nobody asked, as it does offline elsewhere."""
    cli = Program("linkcheck", folder)
    write_list(folder, [*(f"http://site{n}.example/" for n in range(7)), "http://192.0.2.1/"])
    no_server = summed_up(cli(*CHECK, "--retries", 0))
    (folder / "nsswitch.conf").write_text("hosts: files\n")
    return no_server, summed_up(cli(*CHECK, "--retries", 0))


def test_a_machine_that_is_offline_from_the_start_condemns_nothing(tmp_path):
    assert run_sealed(offline, tmp_path) == [[3, {"resolver_failure": 7, "our_network": 1}]] * 2


def dead_domains(folder):
    known = {}
    serve_dns(known.get)
    write_list(folder, (f"http://gone{n}.example/" for n in range(200)))
    cli = Program("linkcheck", folder)
    denying_all = summed_up(cli(*CHECK, "--retries", 0))
    known["alive.example"] = "127.0.0.1"
    with_witness = summed_up(cli(*CHECK, "--witness", "http://alive.example/"))
    known[""] = "127.0.0.1"
    return denying_all, with_witness, summed_up(cli(*CHECK))


def test_a_list_of_nothing_but_dead_domains_is_broken_once_the_resolver_is_known_to_work(tmp_path):
    assert run_sealed(dead_domains, tmp_path) == [[3, {"resolver_failure": 200}], *[[1, {"no_such_host": 200}]] * 2]


def meddling_resolver(folder):
    site = Web(trustme.CA()).site({"*": page()})
    known = {
        "": "127.0.0.1",
        "real.example": "127.0.0.1",
        "blocked.example": "0.0.0.0",
        "wiki.office.test": "127.0.0.1",
    }
    invented_under = [".office.test"]
    serve_dns(lambda name: known.get(name) or ("127.0.0.9" if name.endswith(invented_under[0]) else None))
    write_list(
        folder, (f"http://{name}:{site.port}/" for name in ("real.example", "wiki", "gone.example", "blocked.example"))
    )
    (folder / "resolv.conf").write_text("nameserver 127.0.0.1\nsearch office.test\n")
    runs = [Program("linkcheck", folder)(*CHECK)]
    invented_under[0] = ""
    runs.append(Program("linkcheck", folder)(*CHECK))
    return [(reasons(ran.stdout), ran.stderr) for ran in runs]


def test_a_wildcard_search_domain_an_inventing_resolver_and_a_filter_are_each_named_once(tmp_path):
    (searched, said_of_search), (invented, said_of_invention) = run_sealed(meddling_resolver, tmp_path)
    assert searched == {"ok": 2, "no_such_host": 1, "network_intercepted": 1}
    assert (said_of_search.count("search domain"), said_of_search.count("by answering 0.0.0.0")) == (1, 1)
    assert invented == {"ok": 2, "network_intercepted": 2} and said_of_invention.count("invents an address") == 1


def test_hosts_that_share_a_private_authority_get_advice_and_are_not_broken(cli, tmp_path):
    company = Web(trustme.CA(organization_name="Example Ltd"))
    write_list(tmp_path, (company.site(tls=True).url() for _ in range(4)))
    ran = cli(*CHECK)
    assert summed_up(ran) == [3, {"network_intercepted": 4}]
    assert ran.stderr.count("SSL_CERT_FILE") == 1 and "Example Ltd" in ran.stderr


def no_way_out(folder):
    ip("route", "add", "unreachable", "192.0.2.0/24")
    write_list(folder, (f"http://192.0.2.{n}/" for n in range(1, 9)))
    return summed_up(Program("linkcheck", folder)(*CHECK, "--retries", 1))


def test_hosts_are_not_blamed_when_none_at_all_can_be_reached(tmp_path):
    assert run_sealed(no_way_out, tmp_path) == [3, {"our_network": 8}]


def lying_resolver(folder):
    """It denies every name from the first page on, until long after every link has used up its retries."""
    site = Web(trustme.CA()).site({"*": page()})
    first = f"http://first.example:{site.port}"

    def address_of(name):
        is_lying = site.requests and time.monotonic() < site.requests[0].at + 4
        return None if is_lying or "gone" in name or name.endswith(".com") else "127.0.0.1"

    def onward(seen):
        return reply(302, headers={"Location": f"http://{seen.target[1:]}.example:{site.port}/"})

    names = [*(f"site{n}" for n in range(12)), "gone"]
    site.routes |= {f"/{name}": onward for name in names}
    serve_dns(address_of)
    write_list(folder, (f"{first}/{name}" for name in names))
    return summed_up(Program("linkcheck", folder)(*CHECK, "--host-delay", 0))


def test_failures_during_an_outage_are_checked_again_after_it(tmp_path):
    assert run_sealed(lying_resolver, tmp_path) == [1, {"ok": 12, "no_such_host": 1}]


def proxy_that_stalls(web, release):
    """It answers for every host at once, but for /held only when released."""
    return web.site(lambda seen: [release, page()] if seen.target.endswith("/held") else page(), host="127.0.0.1")


LINKS = [f"http://site{n}.invalid/{path}" for n in range(8) for path in ("quick", "held")]


def stored(folder):
    with closing(sqlite3.connect(folder / "linkcheck.db")) as db:
        return Counter(reason for (reason,) in db.execute("SELECT reason FROM results WHERE reason IS NOT NULL"))


def test_a_run_stops_once_for_an_outage_that_lasts_and_can_be_resumed(web, cli, tmp_path):
    proxy = proxy_that_stalls(web, release := threading.Event())
    write_list(tmp_path, LINKS)
    arguments = (*CHECK, "--proxy", proxy.url(""), "--timeout", 600, "-s", "LINKCHECK_OUTAGE_PATIENCE=1")
    process = cli.start(*arguments)
    wait_until(lambda: len(proxy.requests) == len(LINKS) and stored(tmp_path)["ok"] == 8)
    proxy.stop()
    _, stderr = process.communicate(timeout=180)
    assert (process.returncode, stored(tmp_path), stderr.count("proxy is down")) == (3, {"ok": 8}, 1)
    assert "Traceback" not in stderr
    release.set()
    proxy.start()
    assert summed_up(cli(*arguments, "--resume")) == [0, {"ok": 16}]


def test_dead_hosts_among_live_ones_are_broken(web, check):
    alive, port = web.site(), web.silent_port()
    results = check(alive.url(), *(f"http://dead{n}.localhost:{port}/" for n in range(8)), timeout=3, retries=0)
    assert [result.reason for result in results] == ["ok"] + ["timeout"] * 8
    assert 1 < len(alive.requests) <= 5


def test_a_large_run_with_few_file_handles_finishes_right(web, cli, tmp_path):
    site = web.site({"*": [0.05, page()], "/kept-open": page(), "/dead": reply(404)})
    paths = ("slow", "kept-open", "dead")
    write_list(tmp_path, (f"http://host{n}.localhost:{site.port}/{path}" for n in range(400) for path in paths))
    ran = cli(*CHECK, "--retries", 0, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_NOFILE, (256, 256)))
    assert summed_up(ran) == [1, {"ok": 800, "not_found": 400}]


def test_a_proxy_that_answers_in_a_sites_place_condemns_nothing(web, check):
    answers = {
        "bare": reply(502),
        "squid": reply(503, headers={"Via": "1.1 gate", "X-Squid-Error": "ERR_DNS_FAIL 0"}),
        "standard": reply(500, headers={"Proxy-Status": "gate; error=proxy_internal_error"}),
        "relayed": reply(502, headers={"Via": "1.1 gate"}),
    }
    proxy = web.site({f"http://site.invalid/{name}": answer for name, answer in answers.items()}, host="127.0.0.1")
    results = check(*proxy.routes, proxy=proxy.url(""), retries=0)
    assert [result.reason for result in results] == ["proxy_failure"] * 3 + ["server_error"]
