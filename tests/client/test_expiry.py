import pytest

import hyst
from hyst_testing.servers import wait_until


def test_a_session_that_is_gone_is_not_silently_recreated(client, session):
    revision = session.turn("").revision
    client.session(session.id).delete()
    exclusive = client.session(session.id, revision=revision, exclusive=True)
    for call in (
        lambda: session.turn(""),
        lambda: session.turn("", dry_run=True),
        lambda: session.edit({}),
        session.undo,
        session.get,
        session.history,
        lambda: client.session(session.id, revision=revision).turn(""),
        lambda: exclusive.turn(""),
    ):
        with pytest.raises(hyst.SessionExpired):
            call()
    for handle in (exclusive, session):
        handle.delete()
        assert handle.turn("").turn == 1


def test_other_writers_are_rejected_only_on_request(client, session):
    exclusive = client.session(session.id, exclusive=True)
    old = exclusive.turn("").revision
    assert [session.turn("").turn, session.turn("").turn] == [2, 3]
    for call in (exclusive.undo, exclusive.delete, lambda: session.turn("", if_match=old)):
        with pytest.raises(hyst.SessionChanged):
            call()
    exclusive.get()
    assert [exclusive.turn("").turn, session.turn("").turn] == [4, 5]


def test_a_real_expiry_on_a_service_with_keys(start_server):
    url = start_server("--session-ttl", 0.5, env={"HYST_API_KEYS": "secret"}).url
    with hyst.Client(url) as keyless, pytest.raises(hyst.AccessDenied, match="API key"):
        keyless.models()

    def is_expired():
        try:
            client.session("a").get()
        except hyst.NotFound:
            return True

    # A key read from a file ends in a newline.
    with hyst.Client(url, api_key="secret\n") as client:
        session = client.session("a")
        session.turn("")
        wait_until(is_expired, "the session to expire")
        with pytest.raises(hyst.SessionExpired):
            session.turn("")
