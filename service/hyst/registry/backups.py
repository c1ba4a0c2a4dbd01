"""Copies of the last valid version of each model, for workers that start while it is invalid."""

import shutil
import tempfile
from contextlib import suppress
from pathlib import Path

from hyst_models.artifacts.artifact import METADATA, Artifact, find_artifact
from hyst_models.schema_import.options import ImportOptions


def open_verified_artifact(source: str | Path, options: ImportOptions) -> Artifact:
    artifact = find_artifact(source, options)
    for file_name in artifact.metadata.checksums:
        artifact.verify_file(file_name)
    return artifact


class ModelBackup:
    """One model's copy, at `directory/VERSION/SOURCE_NAME`. Workers share it without locks."""

    def __init__(self, directory: Path) -> None:
        self._directory = directory
        self._name_path = directory / "name"

    def find_copy(self) -> Path | None:
        return next(self._directory.glob("version-*/*"), None)

    def read_name(self) -> str | None:
        """Return the name under which the workers offer the model, if one has recorded it."""
        return self._name_path.read_text("utf-8") or None if self._name_path.exists() else None

    def save_copy(self, source: Path, artifact: Artifact, options: ImportOptions) -> None:
        """Copy `source`, from which `artifact` was loaded, and delete older copies."""
        target = self._directory / f"version-{artifact.metadata.version.encode().hex()}"
        if target.exists():
            return
        self._directory.mkdir(parents=True, exist_ok=True)
        if not self._name_path.exists():
            self._name_path.write_text(artifact.metadata.name, "utf-8")
        with tempfile.TemporaryDirectory(dir=self._directory) as temporary:
            copy = Path(temporary, "copy", source.name or "model")
            copy.parent.mkdir()
            if source.is_file():
                shutil.copyfile(source, copy)
            else:
                copy.mkdir()
                for file_name in (METADATA, *artifact.metadata.checksums):
                    shutil.copyfile(source / file_name, copy / file_name)
            # `source` may have been replaced since it was loaded.
            if open_verified_artifact(copy, options).metadata.version != artifact.metadata.version:
                return
            # This fails if another worker has saved the same version first.
            with suppress(OSError):
                copy.parent.rename(target)
        for older in set(self._directory.glob("version-*")) - {target}:
            shutil.rmtree(older, ignore_errors=True)
