"""Creation of the tracker for an artifact's backend."""

from pathlib import Path

from hyst_models.artifacts.artifact import DEFAULT_MODEL, Artifact, find_artifact
from hyst_models.errors import ArtifactError
from hyst_models.inference.tracker import Tracker


def load_tracker(model: str | Path | Artifact = DEFAULT_MODEL) -> Tracker:
    """Load a bundled model, an artifact directory or a schema file. Call this after any fork."""
    artifact = model if isinstance(model, Artifact) else find_artifact(model)
    tracker_class = _import_tracker_class(artifact)
    with artifact.convert_errors("one of its files"):
        return tracker_class(artifact)


def _import_tracker_class(artifact: Artifact) -> type[Tracker]:
    match artifact.metadata.backend:
        case "hyst" if artifact.metadata.format == 1:
            from hyst_models.backends.hyst.format1.tracker import Format1Tracker

            return Format1Tracker
        case "hyst":
            from hyst_models.backends.hyst.tracker import HystTracker

            return HystTracker
        case "glad":
            from hyst_models.backends.baselines.glad import GladTracker

            return GladTracker
        case "hyst-lstm":
            from hyst_models.backends.baselines.lstm import LstmTracker

            return LstmTracker
    raise ArtifactError(
        f"The model in {artifact.directory} needs the backend {artifact.metadata.backend!r}, "
        "which this hyst lacks. Upgrade hyst."
    )
