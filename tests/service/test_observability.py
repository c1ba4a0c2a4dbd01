"""Per-slot metrics and traces."""

import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest

from calls import SessionCaller, assert_error, assert_ok, sum_metric
from hyst import metrics
from hyst_models.dialogue.belief import Belief, SlotValue


def test_slots_that_are_set_and_edited_are_counted(server, session_id):
    def read_counts():
        names = ("hyst_slot_sets_total", "hyst_slot_edits_total")
        return [
            sum_metric(server, name, model="multiwoz-hyst", slot="hotel-area") for name in names
        ]

    sets, edits = read_counts()
    session = SessionCaller(session_id, server)
    for options in ({"params": {"dry_run": "true"}}, {"key": "k"}, {"key": "k"}):
        session.post_turn("I need a hotel in the north.", **options)
    for area in ("north", "south", None):
        session.patch_state({"hotel-area": area})
    assert read_counts() == [sets + 1, edits + 2]


def test_labels_are_bounded_and_low_confidence_is_counted(monkeypatch):
    monkeypatch.setattr(metrics, "_stored_metrics", {})
    slots = {f"slot{index}": SlotValue("a", 0.5, "jst", 1) for index in range(300)}
    slots["slot0"] = SlotValue("a", 0.9, "jst", 1)
    for index in range(60):
        names = slots if index == 0 else ["slot1"]
        model_metrics = metrics.get_model_metrics(f"model{index}", "tenant")
        model_metrics.count_turn(dict.fromkeys(names, (None, "a")), Belief(1, slots))
    [family] = metrics.SLOT_LOW_CONFIDENCE_SETS.collect()
    counts = {
        (sample.labels["model"], sample.labels["slot"]): sample.value
        for sample in family.samples
        if sample.name.endswith("_total") and sample.labels["model"].startswith(("tenant/", "("))
    }
    assert len(counts) == (metrics.MAX_SLOT_LABELS + 1) + metrics.MAX_STORED_MODEL_LABELS
    assert counts["(other)", "(other)"] == 10
    assert sum(counts.values()) == 299 + 59


def test_traces_join_the_callers_and_have_no_user_text(start_server, running):
    exports = []

    class Collector(BaseHTTPRequestHandler):
        def do_POST(self):
            exports.append(self.rfile.read(int(self.headers["content-length"])))
            self.send_response(200)
            self.send_header("Content-Length", "0")
            self.end_headers()

    collector = running(HTTPServer(("127.0.0.1", 0), Collector))
    threading.Thread(target=collector.serve_forever, daemon=True).start()
    endpoint = f"http://127.0.0.1:{collector.server_port}"
    service = start_server(env={"OTEL_EXPORTER_OTLP_ENDPOINT": endpoint, "NO_PROXY": "127.0.0.1"})
    trace_id = "0af7651916cd43dd8448eb211c80319c"
    service.http.headers["traceparent"] = f"00-{trace_id}-b7ad6b7169203331-01"
    session = SessionCaller("secret-id", service)
    assert_ok(session.post_turn("secret text", key="secret-key"))
    assert_error(session.patch_state({"secret-slot": "secret"}), 422)
    service.stop()
    collector.shutdown()

    assert b"secret" not in b"".join(exports)
    spans = [
        span
        for export in map(ExportTraceServiceRequest.FromString, exports)
        for resource in export.resource_spans
        for scope in resource.scope_spans
        for span in scope.spans
        if span.trace_id.hex() == trace_id
    ]
    assert [span.name for span in spans] == [
        *("store.read", "tracker.step", "store.commit", "POST /sessions/{id}/turns"),
        *("store.read", "PATCH /sessions/{id}/state"),
    ]
    assert {span.parent_span_id for span in spans[:3]} == {spans[3].span_id}
