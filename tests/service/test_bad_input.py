"""Invalid input gets the reason and stores nothing. Harmless variations are accepted."""

import json
import socket

import pytest

from calls import SessionCaller, assert_error, assert_ok
from hyst.api.middleware import MAX_BODY_BYTES
from hyst_models.dialogue.turn import MAX_HINTS, MAX_UTTERANCE


@pytest.fixture
def session(server, session_id):
    return SessionCaller(session_id, server)


BAD_TURNS = {
    "empty": (b"", "not valid JSON"),
    "a form": (b"user=hello", "not valid JSON"),
    "a list": (b"[]", "an object"),
    "no user": (b"{}", "exactly one of `user`"),
    "user and asr": ({"user": "", "asr": [{"text": "", "score": 1}]}, "exactly one of `user`"),
    "a number": ({"user": 3}, "field user"),
    "a misspelt field": ({"user": "", "sytem": ""}, "Did you mean 'system'"),
    "a nested field": ({"asr": [{"text": "", "score": 1, "rank": 1}]}, "asr[0].rank"),
    "NaN": (b'{"asr": [{"text": "", "score": NaN}]}', "asr[0].score"),
    "infinity": (b'{"asr": [{"text": "", "score": 1e999}]}', "asr[0].score"),
    "a lone surrogate": (rb'{"user": "\ud800"}', "not valid JSON"),
    "Latin-1": (b'{"user": "caf\xe9"}', "UTF-8"),
    "deep nesting": (b'{"user": ' + b"[" * 10_000, "not valid JSON"),
    "a million lists": (b'{"user": "", "x": [' + b"[]," * 10**6 + b"[]]}", "more values"),
    "200,000 fields": ({str(number): "" for number in range(200_000)}, "more values"),
    "a long utterance": ({"user": "a" * (MAX_UTTERANCE + 1)}, "4000"),
    "a long N-best list": ({"asr": [{"text": "", "score": 0}] * 33}, "32"),
    "now without an offset": ({"user": "", "now": "2027-01-04T09:30:00"}, "timezone"),
    "now in year 1": ({"user": "", "now": "0001-01-01T00:00:00Z"}, "1900"),
    "an unknown model": ({"user": "", "model": "nope"}, "multiwoz-hyst"),
    "an unknown slot": ({"user": "", "hints": {"hotel-nmae": ["a"]}}, "'hotel-name'"),
    "many errors": ({"user": "", "hints": {"hotel-name": [1] * 9000}}, "hints.hotel-name[0]"),
    "too many hints": (
        {"user": "", "hints": {"hotel-name": ["a"] * MAX_HINTS, "restaurant-name": ["b"]}},
        "50,000",
    ),
}


@pytest.mark.parametrize("case", BAD_TURNS)
def test_a_bad_turn_names_its_error(session, case):
    body, cause = BAD_TURNS[case]
    content = body if isinstance(body, bytes) else json.dumps(body)
    detail = assert_error(session.send("POST", "/turns", content=content), 422)
    assert cause in detail
    assert len(detail) < 500
    assert_error(session.get(), 404)


@pytest.mark.parametrize("query", ["dryrun=true", "dry_run=maybe", "dry_run=1&dry_run=0"])
def test_an_ambiguous_dry_run_is_never_stored(session, query):
    assert_error(session.send("POST", f"/turns?{query}", {"user": ""}), 422)
    assert_error(session.get(), 404)


def test_options_that_a_call_lacks_are_rejected(session):
    before = assert_ok(session.post_turn(""))
    assert_error(session.send("DELETE", "?dry_run=true"), 422)
    assert_error(session.send("POST", "/undo", {"turns": 2}), 422)
    assert_error(session.post_turn("", key=""), 422)
    assert_error(session.send("GET", "/turns?limit=201"), 422)
    assert assert_ok(session.get()) == before


def test_a_large_body_is_rejected_with_or_without_a_length(session):
    for content in (b" " * (MAX_BODY_BYTES + 1), iter([b" " * MAX_BODY_BYTES, b" "])):
        assert_error(session.send("POST", "/turns", content=content), 413)


@pytest.mark.parametrize("name", ["a" * 257, "a%00b", "a%0Ab", "%FF", "%ED%A0%80"])
def test_a_bad_id_is_rejected(server, name):
    assert "session id" in assert_error(server.http.post(f"/sessions/{name}/turns", json={}), 422)


@pytest.mark.parametrize("content_type", [None, "application/x-www-form-urlencoded", "text/plain"])
def test_json_is_read_as_curl_sends_it_and_editors_save_it(server, session, content_type):
    headers = {"Content-Type": content_type} if content_type else {}
    content = b'\xef\xbb\xbf{\r\n"user": "hello"\r\n}\r\n'
    assert (
        assert_ok(server.http.post(f"{session.path}/turns", content=content, headers=headers))[
            "turn"
        ]
        == 1
    )


def test_text_that_looks_like_json_is_only_text(session):
    hints = {"hotel-name": [f'\\"[{{:{number}}}]\\' for number in range(5000)]}
    assert_ok(session.post_turn('"[' * 2000, hints=hints))
    assert session.get_history()[0]["hint_counts"] == {"hotel-name": 5000}


def test_an_offer_of_http_2_is_ignored(server, session):
    headers = {"Connection": "Upgrade, HTTP2-Settings", "Upgrade": "h2c", "HTTP2-Settings": ""}
    assert (
        assert_ok(server.http.post(f"{session.path}/turns", json={"user": ""}, headers=headers))[
            "turn"
        ]
        == 1
    )


def test_wrong_paths_and_methods_are_problems_too(server):
    assert "%2F" in assert_error(server.http.post("/sessions/a/b/turns"), 404)
    assert_error(server.http.get("/models/nope"), 404)
    response = server.http.put("/sessions/a/turns")
    assert_error(response, 405)
    assert response.headers["allow"] == "GET, POST"


def test_broken_http_is_a_problem_too(server):
    with socket.create_connection(("127.0.0.1", server.port)) as connection:
        connection.sendall("GET /sessions/é é HTTP/1.1\r\n\r\n".encode())
        head, _, body = connection.makefile("rb").read().partition(b"\r\n\r\n")
    assert head.startswith(b"HTTP/1.1 400")
    assert "percent-encode" in json.loads(body)["detail"]


def test_endless_headers_are_cut_off(server):
    def send_header():
        connection.sendall(b"GET /healthz HTTP/1.1\r\nX-Filler: ")
        for _ in range(64):
            connection.sendall(b"a" * 2**20)

    with (
        socket.create_connection(("127.0.0.1", server.port)) as connection,
        pytest.raises(ConnectionError),
    ):
        send_header()
