import json
import shutil

import pytest

from calls import SessionCaller
from hyst_models.artifacts.artifact import METADATA, find_artifact
from hyst_models.backends.loader import load_tracker
from hyst_testing.servers import Service


@pytest.fixture(scope="session")
def tracker():
    return load_tracker()


@pytest.fixture(scope="session")
def sqlite_replicas(server, tmp_path_factory):
    with Service(tmp_path_factory.getbasetemp(), "--store", server.database) as other:
        yield server, other


@pytest.fixture(scope="session")
def redis_replicas(redis_server, tmp_path_factory):
    directory, store = tmp_path_factory.getbasetemp(), ("--store", redis_server.url)
    with Service(directory, *store) as first, Service(directory, *store) as second:
        yield first, second


@pytest.fixture(params=["sqlite", "redis"])
def replicas(request):
    """Two services on one store, of each kind in turn."""
    return request.getfixturevalue(f"{request.param}_replicas")


@pytest.fixture
def session(replicas, session_id):
    """A new session, whose calls alternate between two replicas."""
    return SessionCaller(session_id, *replicas)


@pytest.fixture(params=["sqlite", "redis"])
def store_url(request, tmp_path):
    """A store of each kind in turn, for a test that starts services of its own."""
    if request.param == "sqlite":
        return f"sqlite://{tmp_path / 'sessions.db'}"
    return request.getfixturevalue("redis_server").url


@pytest.fixture
def model_copy(tmp_path):
    """`model_copy(name="other")` is the default model in a new directory, with other metadata."""

    def copy_model(**metadata):
        directory = tmp_path / "models" / "-".join(metadata.values())
        shutil.copytree(find_artifact().directory, directory)
        original = json.loads((directory / METADATA).read_text())
        (directory / METADATA).write_text(json.dumps(original | metadata))
        return directory

    return copy_model


@pytest.fixture
def garage_schema():
    return {
        "version": 2,
        "description": "A garage's service desk",
        "locale": "en-GB",
        "timezone": "Asia/Tokyo",
        "slots": [
            {"name": "drop_off_date", "type": "date", "description": "The day to bring the car"},
            {"name": "jobs", "type": "text", "multiple": True, "description": "Work to be done"},
            {"name": "courtesy_car", "type": "boolean", "description": "Whether a car is needed"},
        ],
        "intents": [{"name": "book_service", "required": ["jobs", "drop_off_date"]}],
    }
