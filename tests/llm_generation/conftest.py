import json
import threading
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from hyst_models.schema import Schema

SCHEMA = {
    "description": "A bicycle workshop",
    "locale": "en-GB",
    "timezone": "Europe/London",
    "slots": [
        {"name": "customer", "type": "person"},
        {"name": "day", "type": "date"},
        {"name": "time", "type": "time"},
        {"name": "repairs", "type": "text", "multiple": True, "examples": ["new chain"]},
        {"name": "loan_bike", "type": "boolean"},
        {"name": "frame", "type": "category", "values": ["steel", "carbon", "aluminium"]},
    ],
    "intents": [{"name": "book", "required": ["day"]}, {"name": "cancel"}],
}


class MockHandler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.requests.append({"path": self.path, "headers": self.headers, "body": body})
        content = json.loads(body["messages"][1]["content"])
        name = "values" if "slot" in content else "wording" if "persona" in content else "reading"
        response = self.server.respond(name, content)
        if not isinstance(response, tuple):
            text = response if isinstance(response, str) else json.dumps(response)
            usage = {"prompt_tokens": 100, "completion_tokens": 7}
            completion = {"choices": [{"message": {"content": text}}], "usage": usage}
            response = 200, json.dumps(completion), {}
        status, text, headers = response
        with suppress(ConnectionError):
            self.send_response(status)
            for header in headers.items():
                self.send_header(*header)
            self.end_headers()
            self.wfile.write(text.encode())

    def log_message(self, *_):
        pass


class MockEndpoint(ThreadingHTTPServer):
    """`respond(name, content)` returns a reply, or a tuple of HTTP status, body and headers."""

    request_queue_size = 64

    def __init__(self):
        super().__init__(("127.0.0.1", 0), MockHandler)
        self.url = f"http://127.0.0.1:{self.server_port}/v1"
        self.requests = []
        self.respond = self.create_reply
        self.values = {
            "repairs": ["brake bleed", "spoke repair", "gear tune", "headset service", "", {}],
            "time": ["8:30 am", "10:00", "16:15", "whenever"],
        }
        # Set when the test ends, to release a handler that simulates a slow response.
        self.is_closing = threading.Event()
        self._plans_by_text = {}

    def create_reply(self, name, content):
        """Word a plan as its draft plus a suffix, and read that text back as the plan."""
        if name == "values":
            return {"values": self.values.get(content["slot"]["name"], [])}
        if name == "reading":
            return {"turns": self._plans_by_text[json.dumps([content["now"], content["turns"]])]}
        turns = [
            {"system": turn["draft"]["system"], "user": turn["draft"]["user"] + " (reworded)"}
            for turn in content["turns"]
        ]
        for length in range(1, len(turns) + 1):
            key = json.dumps([content["now"], turns[:length]])
            self._plans_by_text[key] = content["turns"][:length]
        return {"turns": turns}


@pytest.fixture
def endpoint():
    with MockEndpoint() as server:
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        yield server
        server.is_closing.set()
        server.shutdown()


@pytest.fixture(scope="session")
def schema():
    return Schema.model_validate(SCHEMA)


@pytest.fixture
def schema_path(tmp_path):
    path = tmp_path / "workshop.json"
    path.write_text(json.dumps(SCHEMA))
    return path
