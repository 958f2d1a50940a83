"""Stand-ins for portals, as routes for `web.site`."""

import json
import re
from urllib.parse import parse_qsl

from tests.support.web import reply

KEY = "s3cret-key-of-the-portal"


def as_json(value, status=200):
    return reply(status, json.dumps(value), content_type="application/json")


def split(seen):
    path, _, query = seen.target.partition("?")
    return path, dict(parse_qsl(query, keep_blank_values=True))


class DeadOrAlive:
    """The site as the CKAN extension has it or, with `readme`, as the old README describes it."""

    def __init__(self, links, *, readme=False, leases=True, root="/"):
        self.links, self.readme, self.leases, self.root = links, readme, leases, root
        self.leased, self.posts = set(), []

    def __call__(self, seen):
        path, query = split(seen)
        call = path.removeprefix(f"{self.root}deadoralive/")
        if seen.headers.get("authorization") != KEY:
            return reply(403, "<h1>Not authorized</h1>")
        if call == "get_resources_to_check" and not query:
            taken = self.leased if self.leases else {post["resource_id"] for post in self.posts}
            batch = [each for each in self.links if each not in taken][:50]
            self.leased.update(batch)
            return as_json(batch)
        if call == ("get_url_for_resource" if self.readme else "get_url_for_resource_id"):
            url = self.links[query["resource_id"]]
            return url if isinstance(url, bytes) else as_json({"url": url} if self.readme else url)
        if call == "upsert" and seen.method == "POST":
            post = json.loads(seen.body) if self.readme else query
            if not self.readme:
                post["alive"] = {"True": True, "False": False}[post["alive"]]
                post["status"] = int(post["status"]) if "status" in post else None
            self.posts.append(post)
            return as_json(None)
        return reply(404)


def dataset(number, *resources, organization="roads", **fields):
    """Each resource is a link, or a link and its format."""
    pairs = [(each, "") if isinstance(each, str) else each for each in resources]
    listed = [{"id": f"r{number}-{n}", "name": "Table", "url": u, "format": f} for n, (u, f) in enumerate(pairs)]
    own = {"id": f"{number:06}", "name": f"set-{number}", "organization": {"name": organization}, "private": False}
    return {**own, "maintainer": "Roads office", "maintainer_email": "roads@example.org", "resources": listed, **fields}


class Ckan:
    """Pages as `package_search` does: `rows` is capped without a word, and a wrong token counts as none."""

    def __init__(self, datasets, rows_max=1000, header="authorization"):
        self.datasets, self.rows_max, self.header = datasets, rows_max, header
        self.after_page = lambda: None

    def __call__(self, seen):
        path, query = split(seen)
        known = seen.headers.get(self.header) == KEY
        if path == "/api/3/action/user_show":
            missing = {"success": False, "error": {"__type": "Not Found Error", "message": "Not found"}}
            return as_json({"success": True, "result": {"name": "checker"}}) if known else as_json(missing, 404)
        if path != "/api/3/action/package_search":
            return reply(404)
        organization = re.fullmatch(r'\+organization:"(.*)"', query.get("fq", ""))
        found = [
            each
            for each in self.datasets
            if (not each["private"] or (known and query.get("include_private") == "true"))
            and (not organization or each["organization"]["name"] == organization[1])
            and query.get("q", "") in each["name"]
        ]
        start, rows = int(query.get("start", 0)), min(int(query.get("rows", 10)), self.rows_max)
        self.after_page()
        return as_json({"success": True, "result": {"count": len(found), "results": found[start : start + rows]}})
