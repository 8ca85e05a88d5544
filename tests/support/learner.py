"""A learner using the API, through Flask's test client or over real HTTP."""

import json

import requests


def events_of(text):
    """(name, data) for each server-sent event."""
    frames = (frame.split("\n") for frame in text.split("\n\n") if frame.startswith("event: "))
    return [(name.removeprefix("event: "), json.loads(data.removeprefix("data: "))) for name, data in frames]


def document(response, status=200):
    assert response.status_code == status, response.text
    return json.loads(response.text) if response.text else None


class Learner:
    def __init__(self, target, token=None):
        """`target` is a Flask app or a server's address."""
        self.target = target
        self.token = token
        if token is None:
            session = document(self.request("POST", "/api/session"))
            self.id, self.token = session["learner_id"], session["token"]

    def request(self, method, path, headers=None, **options):
        headers = ({"Authorization": f"Bearer {self.token}"} if self.token else {}) | (headers or {})
        if isinstance(self.target, str):
            return requests.request(method, self.target + path, headers=headers, timeout=600, **options)
        return self.target.test_client().open(path, method=method, headers=headers, **options)

    def get(self, path, status=200):
        return document(self.request("GET", path), status)

    def post(self, path, status=200, **body):
        return document(self.request("POST", path, json=body), status)

    def patch(self, path, status=200, **body):
        return document(self.request("PATCH", path, json=body), status)

    def delete(self, path, status=204):
        return document(self.request("DELETE", path), status)

    def chat(self, message, status=200, **choices):
        return self.post("/api/chat", status, message=message, **choices)

    def open_stream(self, message, **options):
        body = {"message": message, **options.pop("choices", {})}
        return self.request("POST", "/api/chat", {"Accept": "text/event-stream"}, json=body, **options)

    def stream(self, message, **choices):
        return events_of(self.open_stream(message, choices=choices).text)

    def recalls(self, message, **choices):
        return [memory["id"] for memory in self.chat(message, **choices)["recalled"]]

    def remember(self, *exchanges):
        return self.post("/api/import", exchanges=exchanges)

    def search(self, query, **options):
        return self.post("/api/memories/search", query=query, **options)["results"]

    def finds(self, query, **options):
        return [memory["id"] for memory in self.search(query, **options)]

    def exchanges(self):
        return self.get("/api/export")["exchanges"]
