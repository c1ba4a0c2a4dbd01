"""The configured models. One given by a path is reloaded when its files change."""

import asyncio
import ctypes
import gc
import logging
import os
import platform
from collections.abc import Sequence
from pathlib import Path

from hyst.errors import SettingsError
from hyst.registry.backups import ModelBackup, open_verified_artifact
from hyst_models.artifacts.artifact import (
    DEFAULT_MODEL,
    Artifact,
    find_artifact,
    list_bundled_models,
)
from hyst_models.backends.loader import load_tracker
from hyst_models.errors import HystError
from hyst_models.inference.tracker import Tracker
from hyst_models.schema_import.options import NO_OPTIONS, ImportOptions

logger = logging.getLogger("hyst")

POLL_INTERVAL_SECONDS = 1.0

# The name, inode, size and modification time of each file. Empty if the path is absent.
type FileSignature = list[tuple[str, int, int, int]]


class ConfiguredModel:
    """A bundled model, loaded at its first use, or a path, loaded at startup."""

    def __init__(
        self, source: str, backup: ModelBackup | None, options: ImportOptions = NO_OPTIONS
    ) -> None:
        self._options = options
        self._given_source = source
        self._source = _resolve_source(source)
        self._backup = backup
        self.is_bundled = source in list_bundled_models()
        self.tracker: Tracker | None = None
        self._seen_signature = self._tried_signature = self._read_signature()
        try:
            self.artifact = (
                open_verified_artifact(self._source, options)
                if backup
                else find_artifact(self._source, options)
            )
        except HystError as error:
            self.artifact = self._open_backup(error)
        self.name = (backup and backup.read_name()) or self.artifact.metadata.name

    def load(self) -> Tracker:
        try:
            return self._activate(self.artifact)
        except Exception as error:
            return self._activate(self._open_backup(error))

    def reload_if_changed(self) -> bool:
        """Switch to a valid new version, and return whether there was one."""
        # One way only: if the trained model's directory disappears, its last version stays.
        if os.path.isdir(self._given_source):
            self._source = self._given_source
        signature, previous_signature = self._read_signature(), self._seen_signature
        self._seen_signature = signature
        # Waiting for two equal readings skips a copy in progress and the gap between two renames.
        if signature != previous_signature or signature == self._tried_signature:
            return False
        self._tried_signature = signature
        try:
            artifact = open_verified_artifact(self._source, self._options)
            if self._rename(artifact).metadata == self.artifact.metadata:
                return False
            self._activate(artifact)
        except Exception as error:
            self._log_rejection(error)
            return False
        logger.info("Reloaded the model %s at version %s", self.name, artifact.metadata.version)
        return True

    def _activate(self, artifact: Artifact) -> Tracker:
        tracker = load_tracker(self._rename(artifact))
        # Cached now, because the files may be replaced.
        _ = artifact.routes
        self.artifact, self.tracker = artifact, tracker
        if self._backup:
            try:
                self._backup.save_copy(Path(self._source), artifact, self._options)
            except (OSError, HystError) as error:
                logger.warning("Cannot keep a copy of the model %s: %s", self.name, error)
        return tracker

    def _rename(self, artifact: Artifact) -> Artifact:
        """Give `artifact` the name that running sessions use, whatever its metadata says."""
        artifact.metadata = artifact.metadata.model_copy(update={"name": self.name})
        return artifact

    def _open_backup(self, error: Exception) -> Artifact:
        if not (self._backup and (copy := self._backup.find_copy())):
            raise error
        self._log_rejection(error)
        return find_artifact(copy, self._options)

    def _log_rejection(self, error: Exception) -> None:
        logger.error("Keeping the last valid version of %s. %s", self._source, error)

    def _read_signature(self) -> FileSignature:
        path = Path(self._source)
        try:
            files = sorted(path.iterdir()) if path.is_dir() else [path]
            return [(f.name, (s := f.stat()).st_ino, s.st_size, s.st_mtime_ns) for f in files]
        except OSError:
            return []


class ModelRegistry:
    """`backup_directory` is shared by the workers of one service, and outlives each of them."""

    def __init__(
        self,
        sources: Sequence[str],
        backup_directory: Path | None = None,
        options: ImportOptions = NO_OPTIONS,
    ) -> None:
        self._models: dict[str, ConfiguredModel] = {}
        self._has_explicit_sources = bool(sources)
        self._load_lock = asyncio.Lock()
        bundled_names = list_bundled_models()
        for index, source in enumerate(sources or bundled_names or [DEFAULT_MODEL]):
            backup = None
            if backup_directory and source not in bundled_names:
                backup = ModelBackup(backup_directory / str(index))
            model = ConfiguredModel(source, backup, options)
            if model.name in self._models:
                raise SettingsError(
                    f"{source} and an earlier --model are both named {model.name!r}. Offer only "
                    "one, or rename the schema file, or change `name` in metadata.json."
                )
            self._models[model.name] = model
        self.default_name = next(iter(self._models))

    @property
    def artifacts(self) -> dict[str, Artifact]:
        """The current version of each model, the default one first."""
        return {name: model.artifact for name, model in self._models.items()}

    def __contains__(self, name: str) -> bool:
        return name in self._models

    def verify_files(self) -> None:
        """Check the files of the default model, and of any that --model names."""
        for name in self._models if self._has_explicit_sources else [self.default_name]:
            artifact = self._models[name].artifact
            for file_name in artifact.metadata.checksums:
                artifact.verify_file(file_name)

    def load_models(self) -> None:
        """Load the default model, and those whose files could be replaced before their use."""
        for name, model in self._models.items():
            if name == self.default_name or not model.is_bundled:
                model.load()

    async def get_tracker(self, name: str) -> Tracker:
        model = self._models[name]
        if model.tracker is None:
            async with self._load_lock:
                if model.tracker is None:
                    await asyncio.to_thread(model.load)
                    logger.info("Loaded the model %s", name)
        assert model.tracker is not None
        return model.tracker

    async def watch_sources(self) -> None:
        """Reload changed models until cancelled. A request keeps the tracker that it began with."""
        models = [model for model in self._models.values() if not model.is_bundled]
        was_reloaded = False
        while models:
            await asyncio.sleep(POLL_INTERVAL_SECONDS)
            if was_reloaded:
                await asyncio.to_thread(_release_memory)
            was_reloaded = any([await asyncio.to_thread(m.reload_if_changed) for m in models])


def _resolve_source(source: str) -> str:
    """Until `hyst-train fit` has written the directory `shop`, that name means `shop.json`."""
    if source in list_bundled_models() or os.path.exists(source):
        return source
    paths = (f"{Path(source)}{suffix}" for suffix in (".json", ".yaml", ".yml"))
    return next(filter(os.path.isfile, paths), source)


def _release_memory() -> None:
    """Return a replaced tracker's memory to the operating system."""
    gc.collect()
    # glibc keeps freed memory in the arena of the thread that allocated it.
    if platform.libc_ver()[0] == "glibc":
        ctypes.CDLL(None).malloc_trim(0)
