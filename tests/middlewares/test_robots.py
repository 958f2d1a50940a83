from tests.support.web import page, redirect, reply

RULES = "User-agent: *\nDisallow: /\n\nUser-agent: linkcheck\nDisallow: /private\n"


def test_robots_txt_is_not_read_unless_asked(web, check):
    site = web.site({"/robots.txt": reply(200, RULES), "*": page()})
    assert (check(site.url("/private"))[0].verdict, site.targets) == ("ok", ["/private"])


def test_forbidden_links_and_hops_are_skipped_and_the_file_is_read_once(web, check):
    routes = {"/robots.txt": redirect("/rules"), "/rules": reply(200, RULES), "/in": redirect("/private/b")}
    site = web.site(routes | {"*": page()})
    results = check(site.url("/private/a"), site.url("/in"), *(site.url(f"/{n}") for n in range(12)), robots=True)
    assert [result.reason for result in results] == ["robots", "robots"] + ["ok"] * 12
    assert [target for target in site.targets if "r" in target] == ["/robots.txt", "/rules"]


def test_a_missing_file_allows_all_and_a_dead_host_is_still_broken(web, check):
    dead = f"http://dead.localhost:{web.refusing_port()}/"
    assert [result.reason for result in check(web.site().url(), dead, robots=True, retries=0)] == ["ok", "refused"]


def test_a_group_binds_us_only_if_it_has_our_whole_name(web, check):
    binding = ["linkcheck", "LinkCheck/0.1", "linkcheck # us", "*", "* # all", "other\rUser-agent: linkcheck"]
    free = ["link", "linkchecker", "linkcheck-pro", "check", "Mozilla", "1"]
    sites = [
        web.site({"/robots.txt": reply(200, f"User-agent: {name}\nDisallow: /"), "*": page()})
        for name in binding + free
    ]
    results = check(*(site.url("/a") for site in sites), robots=True)
    assert [result.reason for result in results] == ["robots"] * len(binding) + ["ok"] * len(free)
