"""`hyst export`."""

import stat
import subprocess

from calls import SessionCaller, assert_ok
from hyst_models.corpus.io import read_corpus
from hyst_testing.servers import HYST, create_environment


def run_export(*options):
    return subprocess.run(
        [*HYST, "export", *options], env=create_environment(), capture_output=True, text=True
    )


def test_sessions_become_a_corpus_with_edits_as_labels(
    start_server, store_url, tmp_path, tracker, session_id
):
    service = start_server("--store", store_url)
    edited, plain, undone = (SessionCaller(f"{name}/é{session_id}", service) for name in "abc")
    hints = {"hotel-name": ["Hotel Quokka"]}
    edited.post_turn("I need a hotel in the north.", hints=hints)
    corrected = assert_ok(edited.patch_state({"hotel-area": "south"}))["state"]
    edited.post_turn("Taken back.")
    edited.undo()
    last = assert_ok(
        edited.post_turn(asr=[{"text": "With 4 stars.", "score": 1}], system="Yes?", hints=hints)
    )
    plain.post_turn("Hello.")
    undone.post_turn("Hello.")
    undone.undo()

    def export_corpus(*options):
        out = tmp_path / "corpus.jsonl.gz"
        result = run_export("--store", store_url, "--out", out, "--overwrite", *options)
        assert result.returncode == 0, result.stderr
        assert stat.S_IMODE(out.stat().st_mode) == 0o600
        return {d.id: d.turns for d in read_corpus(out, tracker.schema) if session_id in d.id}

    corpus = export_corpus("--model", tracker.name)
    assert list(corpus) == [edited.id, plain.id]
    first, second = corpus[edited.id]
    assert (first.state, first.hints) == (corrected, hints)
    assert (second.state, second.hints, second.system) == (last["state"], None, "Yes?")
    assert list(export_corpus("--edited")) == [edited.id]


def test_nothing_is_made_or_overwritten_by_mistake(server, tmp_path):
    missing = run_export("--store", tmp_path / "typo.db", "--out", tmp_path / "corpus.jsonl")
    assert "no store at" in missing.stderr
    nothing = run_export(
        "--store", server.database, "--out", tmp_path / "a.jsonl", "--model", "nope"
    )
    assert "no session" in nothing.stderr
    assert not list(tmp_path.iterdir())
    assert "store itself" in run_export("--store", server.database, "--out", server.database).stderr


def test_an_existing_file_is_replaced_only_on_request(server, tmp_path, session_id):
    SessionCaller(session_id, server).post_turn("Hello.")
    out = tmp_path / "reviewed.jsonl"
    out.write_text("reviewed")
    result = run_export("--store", server.database, "--out", out)
    assert (result.returncode, out.read_text()) == (1, "reviewed")
    assert "--overwrite" in result.stderr


def test_a_tenant_s_typed_sessions_are_ordered_and_anonymized(
    start_server, tmp_path, garage_schema
):
    service = start_server(env={"HYST_TENANT_KEYS": "acme:one", "HYST_API_KEYS": "shared"})
    garage_schema["slots"].append({"name": "phone", "type": "phone"})
    garage_schema["slots"].append({"name": "fuel", "type": "category", "values": ["diesel", "gas"]})
    service.http.put("/models/garage", json=garage_schema, headers={"Authorization": "Bearer one"})
    SessionCaller("not-acme", service, api_key="shared").post_turn("Hello.")
    SessionCaller("a-silent", service, api_key="one").post_turn("")
    SessionCaller("b-tracked", service, api_key="one").post_turn("I need a hotel in the north.")
    typed = SessionCaller("+447700900123", service, api_key="one")
    typed.post_turn("Ring me on 07700 900123.", model="garage", now="2027-01-04T09:30:00+09:00")
    assert_ok(typed.patch_state({"phone": "07700 900123"}))

    def export_corpus(*options):
        out = tmp_path / "corpus.jsonl"
        result = run_export(
            "--store", service.database, "--out", out, "--overwrite", "--tenant", "acme", *options
        )
        assert result.returncode == 0, result.stderr
        return read_corpus(out)

    corpus = export_corpus()
    assert [dialogue.id for dialogue in corpus] == [typed.id, "a-silent", "b-tracked"]
    [turn] = corpus[0].turns
    assert (turn.state["phone"], turn.now.isoformat()) == (typed.id, "2027-01-04T09:30:00+09:00")
    assert (turn.has_intent_label, corpus[1].turns[0].has_intent_label) == (True, False)
    [least_certain] = export_corpus("--model=multiwoz-hyst", "--least-certain-first", "--limit=1")
    assert least_certain.id == "b-tracked"
    [anonymized] = export_corpus("--model", "garage", "--anonymize")
    assert "900123" not in anonymized.model_dump_json()
    assert anonymized.turns[0].state["phone"].startswith("+44")
