"""What the clients of the two APIs do over and over."""

from tests.support.doors import wait_until
from tests.support.web import page

BASE = "/_ah/api/batchLinkChecker/v1"


class Batches:
    def __init__(self, client, account="123-456-7890"):
        self.client = client
        self.path = f"{BASE}/account/{account}/batchoperation"

    def add(self, urls, **more):
        reply = self.client.post(self.path, json={"urls": urls, **more})
        assert reply.status_code == 200, reply.text
        [batch] = reply.json()["items"]
        return batch

    def get(self, batch):
        return self.client.get(f"{self.path}/{batch}").raise_for_status().json()

    def wait(self, batch):
        wait_until(lambda: self.get(batch)["status"] == "COMPLETE")
        return self.get(batch)

    def check(self, urls, **more):
        return self.wait(self.add(urls, **more))

    def set(self, **settings):
        return self.client.put(f"{BASE}/settings", json=settings).raise_for_status().json()


def submit(api, links, **options):
    """The new run's path."""
    reply = api.post("/api/v1/runs", json={"links": links, **options})
    assert reply.status_code == 202, reply.text
    return f"/api/v1/runs/{reply.json()['id']}"


def results(api, run):
    """Once the run is complete."""
    wait_until(lambda: api.get(run).json()["state"] == "complete")
    return api.get(f"{run}/results").json()["results"]


def held(release):
    """A route that answers once the event is set."""
    return lambda _: [release, page().replace(b"\r\n", b"\r\nConnection: close\r\n", 1)]
