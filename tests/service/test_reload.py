"""Replacing a model's files under a running service."""

import json
import os
import shutil
import signal
import threading
from concurrent.futures import ThreadPoolExecutor

from calls import SessionCaller, assert_ok
from hyst.registry.models import ConfiguredModel
from hyst_testing.servers import wait_until


def replace_directory(path, replacement):
    path.rename(path.with_name(f"replaced-by-{replacement.name}"))
    replacement.rename(path)


def test_only_a_complete_and_valid_version_is_loaded(model_copy):
    path, new = model_copy(version="old"), model_copy(version="new", name="renamed")
    model = ConfiguredModel(str(path), None)
    old_tracker = model.load()

    def poll_twice():
        return [model.reload_if_changed(), model.reload_if_changed()]

    assert poll_twice() == [False, False]
    shutil.rmtree(path)
    assert poll_twice() == [False, False]
    shutil.copytree(new, path)
    (path / "encoder.onnx").write_bytes(b"truncated")
    assert poll_twice() == [False, False]
    assert model.tracker is old_tracker
    shutil.copy(new / "encoder.onnx", path)
    assert poll_twice() == [False, True]
    assert (model.tracker.name, model.tracker.version) == ("multiwoz-hyst", "new")


def test_a_schema_file_is_a_model_that_reloads(start_server, tmp_path, garage_schema):
    path = tmp_path / "garage.json"
    path.write_text(json.dumps(garage_schema))
    session = SessionCaller("a", start_server("--model", path))
    first_model = assert_ok(session.post_turn(""))["model"]
    assert first_model["name"] == "garage"
    garage_schema["slots"].append({"name": "colour"})
    path.write_text(json.dumps(garage_schema))
    wait_until(lambda: assert_ok(session.post_turn(""))["model"] != first_model, "the reload")
    assert assert_ok(session.patch_state({"colour": "red"}))["state"] == {"colour": "red"}


def test_a_trained_model_takes_over_from_the_schema_of_its_name(
    model_copy, tmp_path, garage_schema
):
    (tmp_path / "garage.json").write_text(json.dumps(garage_schema))
    model = ConfiguredModel(str(path := tmp_path / "garage"), None)
    assert model.load().schema.slots[0].name == garage_schema["slots"][0]["name"]
    model_copy(version="trained").rename(path)
    assert [model.reload_if_changed(), model.reload_if_changed()] == [False, True]
    shutil.rmtree(path)
    assert [model.reload_if_changed(), model.reload_if_changed()] == [False, False]
    assert (model.tracker.name, model.tracker.version) == ("garage", "trained")


def test_workers_converge_and_survive_a_restart_on_a_corrupt_directory(start_server, model_copy):
    path = model_copy(version="old")
    service = start_server("--workers", 2, "--model", path)
    service.http.headers["Connection"] = "close"
    session, is_done = SessionCaller("a", service), threading.Event()

    def find_pids(message):
        lines = [json.loads(line) for line in service.log.splitlines() if message in line]
        return {line["pid"] for line in lines}

    def post_turns():
        while not is_done.wait(0.05):
            assert_ok(session.post_turn("I need a hotel in the north."))

    with ThreadPoolExecutor(1) as pool:
        load = pool.submit(post_turns)
        try:
            wait_until(lambda: len(find_pids("/turns")) == 2, "both workers")
            replace_directory(path, model_copy(version="new"))
            wait_until(lambda: len(find_pids("at version new")) == 2, "the reloads")
            corrupt = model_copy(version="corrupt")
            (corrupt / "heads.onnx").write_bytes(b"truncated")
            replace_directory(path, corrupt)
            wait_until(lambda: len(find_pids("Keeping the last valid")) == 2, "the rejections")
        finally:
            is_done.set()
        load.result()

    for pid in find_pids("at version new"):
        os.kill(pid, signal.SIGKILL)
    wait_until(lambda: len(find_pids("Keeping the last valid")) == 4, "the new workers")
    assert assert_ok(session.post_turn(""))["model"]["version"] == "new"
