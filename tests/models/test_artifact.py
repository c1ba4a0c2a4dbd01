import json
import shutil
from pathlib import Path

import pytest

from hyst_models.artifacts.artifact import (
    BASE_MODEL,
    BUNDLED,
    FORMAT,
    METADATA,
    Artifact,
    bind_schema,
    find_artifact,
    write_artifact,
)
from hyst_models.artifacts.settings import SETTINGS, Settings
from hyst_models.backends.loader import load_tracker
from hyst_models.errors import ArtifactError
from hyst_models.schema import Schema, Slot

FIXTURES = Path(__file__).parent / "fixtures"
FIXTURE_FILES = [
    (backend, name)
    for backend in ("hyst", "glad", "hyst-lstm")
    for name in Artifact(FIXTURES / backend).metadata.checksums
]


@pytest.fixture
def directory(tmp_path):
    return shutil.copytree(FIXTURES / "hyst", tmp_path / "model")


def update_metadata(directory, **fields):
    path = directory / METADATA
    path.write_text(json.dumps(json.loads(path.read_text()) | fields))


def copy_with_file(backend, directory, name, content):
    """Copy a fixture with one file replaced, and with valid checksums."""
    source = Artifact(FIXTURES / backend)
    files = {each: source.read(each) for each in source.metadata.checksums} | {name: content}
    return write_artifact(directory, files, name="copy", backend=backend)


def test_the_default_model_has_a_route_for_each_slot():
    artifact = find_artifact()
    assert artifact.metadata.name == "multiwoz-hyst"
    assert set(artifact.routes) == set(artifact.schema.by_name)
    assert "" not in [credit.licence for credit in artifact.metadata.credits]
    assert "teacher_joint_goal" in artifact.metadata.scores


def test_renamed_settings_keep_their_stored_keys():
    stored = json.loads(Artifact(FIXTURES / "glad").read(SETTINGS))
    settings = Settings.model_validate(stored)
    assert (settings.keep_penalty, settings.calibration.decay_exponent) == (2.25, 0.9166)
    assert json.loads(settings.model_dump_json()) == stored


@pytest.mark.parametrize(("backend", "name"), FIXTURE_FILES)
def test_a_changed_or_missing_file_is_named(tmp_path, backend, name):
    directory = shutil.copytree(FIXTURES / backend, tmp_path / "model")
    (directory / name).write_bytes((directory / name).read_bytes()[:-1])
    with pytest.raises(ArtifactError, match=f"{name} does not match its checksum"):
        load_tracker(directory)
    (directory / name).unlink()
    with pytest.raises(ArtifactError, match=f"{name} cannot be read"):
        load_tracker(directory)


@pytest.mark.parametrize(("backend", "name"), FIXTURE_FILES)
def test_an_unparsable_file_with_a_valid_checksum_is_named(tmp_path, backend, name):
    artifact = copy_with_file(backend, tmp_path, name, b"[1, 2")
    with pytest.raises(ArtifactError, match=f"^This hyst cannot read {name} in .*Upgrade hyst.*$"):
        load_tracker(artifact)


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        (
            "schema.json",
            {"slots": [{"name": "a", "type": "hue"}]},
            r"slots\[0\].type: 'hue' is not",
        ),
        ("settings.json", {"eagerness": "high"}, "field eagerness: "),
        ("routes.json", {"routes": {"size": "jst"}}, "routes.json .*'cups'"),
    ],
)
def test_an_unsupported_field_is_named(tmp_path, name, content, message):
    with pytest.raises(ArtifactError, match=message):
        load_tracker(copy_with_file("hyst", tmp_path, name, json.dumps(content).encode()))


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        (
            {"format": FORMAT + 1, "checksums": "new"},
            f"format {FORMAT + 1}.*up to {FORMAT}. Upgrade",
        ),
        ({"format": 0}, r"metadata.json is not valid \(field format"),
        ({"backend": "oracle"}, "needs the backend 'oracle'"),
        ({"checksums": {"../schema.json": ""}}, r"metadata.json is not valid \(field checksums"),
    ],
)
def test_unsupported_metadata_is_rejected(directory, fields, message):
    update_metadata(directory, **fields)
    with pytest.raises(ArtifactError, match=message):
        load_tracker(directory)


def test_truncated_metadata_is_rejected(directory):
    (directory / METADATA).write_text("{")
    with pytest.raises(ArtifactError, match=r"metadata\.json is not valid"):
        load_tracker(directory)


def test_an_unknown_name_lists_the_bundled_models():
    with pytest.raises(ArtifactError, match="one of: multiwoz-hyst, "):
        load_tracker("multiwoz-hist")


@pytest.mark.parametrize("model", [BASE_MODEL, BUNDLED / BASE_MODEL])
def test_the_base_model_needs_a_schema(model):
    with pytest.raises(ArtifactError, match=r"has no schema\. .*--model schema\.json"):
        load_tracker(model)


def test_the_routes_of_a_bound_schema_follow_from_its_types():
    slots = [
        Slot(name="guest", type="person"),
        Slot(name="parking", type="boolean"),
        Slot(name="room", type="category", values=["single", "double"]),
    ]
    routes = bind_schema("inn", Schema(slots=slots)).routes
    assert routes == {"guest": "ovst", "parking": "jst", "room": "both"}
