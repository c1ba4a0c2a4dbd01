"""Requests to a running service, and assertions on its responses."""

import itertools
from urllib.parse import quote

from prometheus_client.parser import text_string_to_metric_families


class SessionCaller:
    """Sends one session's requests to `services`, round-robin."""

    def __init__(self, session_id, *services, api_key=None):
        self.id = session_id
        self.path = f"/sessions/{quote(session_id, safe='')}"
        self._services = itertools.cycle(services)
        self._authorization = api_key and f"Bearer {api_key}"

    def send(self, method, path="", body=None, *, key=None, match=None, **options):
        headers = {"Idempotency-Key": key, "If-Match": match, "Authorization": self._authorization}
        headers = {name: value for name, value in headers.items() if value is not None}
        http = next(self._services).http
        return http.request(method, self.path + path, json=body, headers=headers, **options)

    def post_turn(self, user=None, *, key=None, match=None, params=None, **fields):
        body = fields if user is None else {"user": user, **fields}
        return self.send("POST", "/turns", body, key=key, match=match, params=params)

    def patch_state(self, changes, **conditions):
        return self.send("PATCH", "/state", changes, **conditions)

    def undo(self, **conditions):
        return self.send("POST", "/undo", **conditions)

    def delete(self, **conditions):
        return self.send("DELETE", **conditions)

    def get(self):
        return self.send("GET")

    def get_history(self):
        entries, offset = [], 0
        while offset is not None:
            page = assert_ok(self.send("GET", "/turns", params={"offset": offset}))
            entries += page["turns"]
            offset = page["next"]
        return entries


def assert_ok(response):
    """Assert status 200, and return the decoded body."""
    assert response.status_code == 200, response.text
    return response.json()


def assert_error(response, status):
    """Assert a problem response with `status`, and return its detail."""
    assert response.status_code == status, response.text
    assert response.headers["content-type"] == "application/problem+json"
    assert response.json()["status"] == status
    return response.json()["detail"]


def sum_metric(service, name, **labels):
    """Return the sum of the samples with this name and these labels."""
    return sum(
        sample.value
        for family in text_string_to_metric_families(service.http.get("/metrics").text)
        for sample in family.samples
        if sample.name == name and labels.items() <= sample.labels.items()
    )
