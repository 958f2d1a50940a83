"""A service with applications' files, and a receiver that verifies their webhooks."""

import hmac
import json
from urllib.parse import unquote_plus

import yaml

from tests.support.doors import wait_until
from tests.support.service import Service
from tests.support.web import reply

SECRET = "a shared secret"
EVERY_SECOND = [{"interval": "* * * * * *"}]
HARDLY_EVER = [{"interval": "0 0 29 2 MON#5"}]  # The tests ask for each check themselves.


def json_reply(status, body, headers=()):
    return reply(status, json.dumps(body), headers, "application/json")


class Watching:
    def __init__(self, folder, web, *flags):
        self.apps = folder / "apps"
        self.apps.mkdir()
        self.service = Service(folder, "--apps", self.apps, "--retries", 0, *(flags or ["--allow-private"]))
        self.receiver = web.site(lambda _: reply(204))
        self._clients = {}

    def __enter__(self):
        return self

    def __exit__(self, *_):
        if hasattr(self.service, "process"):
            self.service.__exit__()

    def describe(self, app, *conditions, schedule=HARDLY_EVER, **keys):
        webhook = {"callback_url": self.receiver.url(f"/{app}?from=linkcheck"), "secret_token": SECRET}
        entries = [{"condition": each} if isinstance(each, str) else each for each in conditions]
        file = {"webhook": webhook, "schedule": schedule, "conditions": entries, **keys}
        (self.apps / f"{app}.yml").write_text(yaml.safe_dump(file))

    def start(self):
        self.service.start()
        return self

    def client(self, app):
        if app not in self._clients:
            self._clients[app] = self.service.client(app)
        return self._clients[app]

    def add(self, app, *links):
        """Their watches, in the same order. They wait for the schedule, or for the test to ask."""
        body = {"links": links, "check_now": False}
        assert self.client(app).post("/api/v1/watches", json=body).json()["added"] == len(links)
        return [
            Watch(self, app, each["id"], link)
            for each, link in zip(self.listed(app)[: len(links)][::-1], links, strict=True)
        ]

    def listed(self, app, **query):
        return self.client(app).get("/api/v1/watches", params={"limit": 1000, **query}).json()["watches"]

    def waiting(self, app):
        return self.client(app).get("/api/v1/deliveries").json()["deliveries"]

    def alerts(self, app, secret=SECRET):
        """What has arrived, as (link, condition, data)."""
        found = []
        for seen in [seen for seen in self.receiver.requests if seen.target == f"/{app}?from=linkcheck"]:
            signature = "sha1=" + hmac.new(secret.encode(), seen.body, "sha1").hexdigest()
            assert seen.headers["x-signature"] == seen.headers["x-watchbot-signature"] == signature
            alert = json.loads(seen.body)
            found.append((unquote_plus(alert["link"]), alert["condition"], alert["data"]))
        return found


class Watch:
    def __init__(self, watching, app, number, link):
        self.watching, self.app, self.link = watching, app, link
        self.path = f"/api/v1/watches/{number}"
        self._told = 0

    @property
    def shown(self):
        """None once it is removed."""
        answer = self.watching.client(self.app).get(self.path)
        return None if answer.status_code == 404 else answer.json()

    def ask(self):
        assert self.watching.client(self.app).post(self.path + "/check").status_code == 202

    def wait(self):
        wait_until(lambda: not (self.shown or {}).get("checking"))

    def news(self):
        """Once the check has ended and its alerts have arrived: those not returned before, as (condition, data)."""
        self.wait()
        wait_until(lambda: not self.watching.waiting(self.app))
        alerts = [alert[1:] for alert in self.watching.alerts(self.app) if alert[0] == self.link]
        news, self._told = alerts[self._told :], len(alerts)
        return news

    def check(self):
        self.ask()
        return self.news()
