"""Prometheus metrics. Several workers write to a shared directory, and any of them sums it."""

import os
from typing import NamedTuple

from prometheus_client import REGISTRY, CollectorRegistry, Counter, Histogram, generate_latest
from prometheus_client.multiprocess import MultiProcessCollector

from hyst.responses import StateDiff
from hyst_models.dialogue.belief import Belief

# Callers can name models and slots, so a worker labels only the first ones that it sees.
MAX_STORED_MODEL_LABELS = 50
MAX_SLOT_LABELS = 250
OVERFLOW_LABEL = "(other)"
LOW_CONFIDENCE_THRESHOLD = 0.7

_BUCKETS = (0.0005, 0.001, 0.002, 0.004, 0.008, 0.016, 0.05, 0.1, 0.25, 1, 2.5, 10)

REQUESTS = Counter("hyst_requests", "Requests answered.", ["method", "route", "status"])
REQUEST_SECONDS = Histogram(
    "hyst_request_seconds", "Time to answer a request.", ["method", "route"], buckets=_BUCKETS
)
TURNS = Counter("hyst_turns", "Turns stored, without dry runs and replays.", ["model"])
STEP_SECONDS = Histogram(
    "hyst_step_seconds", "Time in the tracker's step.", ["model"], buckets=_BUCKETS
)
SLOT_SETS = Counter("hyst_slot_sets", "Values set by a turn.", ["model", "slot"])
SLOT_LOW_CONFIDENCE_SETS = Counter(
    "hyst_slot_low_confidence_sets",
    f"Values set by a turn with a confidence under {LOW_CONFIDENCE_THRESHOLD}.",
    ["model", "slot"],
)
SLOT_EDITS = Counter("hyst_slot_edits", "Values changed by an edit.", ["model", "slot"])
STORE_SECONDS = Histogram(
    "hyst_store_seconds", "Time for a call to the store.", ["operation"], buckets=_BUCKETS
)
STORE_RETRIES = Counter("hyst_store_retries", "Calls to Redis that were retried.")
CONFLICTS = Counter("hyst_conflicts", "Writes retried because another process wrote first.")
MEMORY_REBUILDS = Counter(
    "hyst_recalls", "Memories rebuilt after consecutive undos or a change of model version."
)


class _SlotCounters(NamedTuple):
    sets: Counter
    low_confidence_sets: Counter
    edits: Counter


class ModelMetrics:
    """One model's series, without the cost of a lookup by label."""

    def __init__(self, label: str) -> None:
        self._label = label
        self._turns = TURNS.labels(label)
        self._slots: dict[str, _SlotCounters] = {}
        self.step_seconds = STEP_SECONDS.labels(label)

    def count_turn(self, diff: StateDiff, belief: Belief) -> None:
        self._turns.inc()
        for slot in diff.keys() & belief.slots.keys():
            counters = self._get_slot_counters(slot)
            counters.sets.inc()
            if belief.slots[slot].confidence < LOW_CONFIDENCE_THRESHOLD:
                counters.low_confidence_sets.inc()

    def count_edit(self, diff: StateDiff) -> None:
        for slot in diff:
            self._get_slot_counters(slot).edits.inc()

    def _get_slot_counters(self, slot: str) -> _SlotCounters:
        is_full = len(self._slots) >= MAX_SLOT_LABELS or self._label == OVERFLOW_LABEL
        label = OVERFLOW_LABEL if is_full and slot not in self._slots else slot
        if label not in self._slots:
            counters = SLOT_SETS, SLOT_LOW_CONFIDENCE_SETS, SLOT_EDITS
            self._slots[label] = _SlotCounters(*(c.labels(self._label, label) for c in counters))
        return self._slots[label]


_configured_metrics: dict[str, ModelMetrics] = {}
_stored_metrics: dict[str, ModelMetrics] = {}


def get_model_metrics(name: str, stored_by: str | None = None) -> ModelMetrics:
    """Return a model's series. `stored_by` is the tenant of a model that was made by PUT."""
    metrics = _configured_metrics if stored_by is None else _stored_metrics
    label = f"{stored_by}/{name}" if stored_by else name
    if label not in metrics and stored_by is not None and len(metrics) >= MAX_STORED_MODEL_LABELS:
        label = OVERFLOW_LABEL
    if label not in metrics:
        metrics[label] = ModelMetrics(label)
    return metrics[label]


def render_metrics() -> bytes:
    if "PROMETHEUS_MULTIPROC_DIR" not in os.environ:
        return generate_latest(REGISTRY)
    registry = CollectorRegistry()
    MultiProcessCollector(registry)  # type: ignore[no-untyped-call]
    return generate_latest(registry)
