"""The artifact format: a plain directory that describes itself and is checked when opened."""

import copy
import hashlib
import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import BaseModel, Field, ValidationError

from hyst_models.errors import ArtifactError, HystError
from hyst_models.schema import Schema
from hyst_models.schema_file import read_schema
from hyst_models.schema_import.options import NO_OPTIONS, ImportOptions
from hyst_models.validation import convert_validation_error

FORMAT = 2
METADATA = "metadata.json"
SCHEMA = "schema.json"
ROUTES = "routes.json"
BUNDLED = Path(__file__).parents[1] / "bundled"
DEFAULT_MODEL = "multiwoz-hyst"
# The bundled weights that track any schema. They are served only with a schema bound to them.
BASE_MODEL = "base"
_BASE_REMEDY = (
    "Give a schema file as the model, as in `--model schema.json`, and the bundled base weights "
    "will track it."
)

Route = Literal["jst", "ovst", "both"]
_FileName = Annotated[str, Field(pattern=r"^[^/\\\x00]+$")]


class Credit(BaseModel):
    """Data or a pretrained model that the artifact learned from."""

    name: str
    authors: str = ""
    licence: str = ""


class _Versioned(BaseModel):
    format: int = Field(ge=1)


class _Routes(BaseModel):
    routes: dict[str, Route]


class Metadata(_Versioned):
    name: str
    # A digest of the other files, so that it changes whenever the predictions can.
    version: str
    backend: str
    checksums: dict[_FileName, str]
    credits: list[Credit] = []
    scores: dict[str, float] = {}
    # What the model cannot do, in sentences for its users.
    limits: list[str] = []
    recipe: dict[str, Any] = {}


class Artifact:
    """An artifact directory. Opening it reads only the metadata; each file is checked when read."""

    def __init__(self, directory: Path) -> None:
        self.directory = directory
        try:
            content = (directory / METADATA).read_bytes()
            if (version := _Versioned.model_validate_json(content).format) > FORMAT:
                raise ArtifactError(
                    f"The model in {directory} has artifact format {version}, and this hyst reads "
                    f"formats up to {FORMAT}. Upgrade hyst."
                )
            self.metadata = Metadata.model_validate_json(content)
        except OSError as error:
            raise self._create_damage_error(
                f"{METADATA} cannot be read ({error.strerror})"
            ) from error
        except ValidationError as error:
            reason = f"{METADATA} is not valid ({_describe_error(error)})"
            raise self._create_damage_error(reason) from error

    def verify_file(self, name: str) -> Path:
        """Return the file's path, or raise `ArtifactError` if it does not match its checksum."""
        try:
            with (self.directory / name).open("rb") as file:
                digest = hashlib.file_digest(file, "sha256").hexdigest()
        except OSError as error:
            raise self._create_damage_error(f"{name} cannot be read ({error.strerror})") from error
        if digest != self.metadata.checksums.get(name):
            raise self._create_damage_error(f"{name} does not match its checksum")
        return self.directory / name

    def read(self, name: str) -> bytes:
        return self.verify_file(name).read_bytes()

    def parse_file[T](self, name: str, parse: Callable[[bytes], T]) -> T:
        with self.convert_errors(name):
            return parse(self.read(name))

    @contextmanager
    def convert_errors(self, file_description: str) -> Iterator[None]:
        """Raise `ArtifactError` for a file that matches its checksum but cannot be parsed."""
        try:
            yield
        except HystError, MemoryError:
            raise
        # onnxruntime and tokenizers raise direct subclasses of Exception.
        except Exception as error:
            raise ArtifactError(
                f"This hyst cannot read {file_description} in {self.directory} "
                f"({_describe_error(error)}). Upgrade hyst if a later release wrote the model, "
                "or else rebuild it with `hyst-train fit`."
            ) from error

    @property
    def is_base(self) -> bool:
        """Whether these are weights for any schema, as opposed to a model with its own."""
        return self.metadata.format > 1 and SCHEMA not in self.metadata.checksums

    @cached_property
    def schema(self) -> Schema:
        if self.is_base:
            raise ArtifactError(f"The model in {self.directory} has no schema. {_BASE_REMEDY}")
        return self.parse_file(SCHEMA, Schema.model_validate_json)

    @cached_property
    def routes(self) -> dict[str, Route]:
        """The head that fills each slot. Empty for a backend with one head."""
        if ROUTES in self.metadata.checksums:
            return self.parse_file(ROUTES, _Routes.model_validate_json).routes
        if self.metadata.format == 1:
            return {}
        # From format 2, a slot's route follows from its type.
        from hyst_models.backends.hyst.queries import SchemaQueries

        return SchemaQueries(self.schema).get_routes()

    def _create_damage_error(self, reason: str) -> ArtifactError:
        return ArtifactError(
            f"The model in {self.directory} is damaged: {reason}. Copy the whole directory again, "
            "or rebuild it with `hyst-train fit`."
        )


def _describe_error(error: Exception) -> str:
    if isinstance(error, ValidationError):
        return str(convert_validation_error(error)).removesuffix(".")
    return f"{type(error).__name__}: {str(error).partition('\n')[0][:300]}".removesuffix(".")


def _compute_digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


def dump_routes(routes: dict[str, Route]) -> bytes:
    return _Routes(routes=routes).model_dump_json(indent=1).encode()


def write_artifact(
    directory: Path, files: dict[str, bytes], format: int = 1, **metadata: Any
) -> Artifact:
    """Write the files, then the metadata with their checksums."""
    directory.mkdir(parents=True, exist_ok=True)
    checksums = {name: _compute_digest(content) for name, content in sorted(files.items())}
    version = _compute_digest(repr(checksums).encode())[:12]
    description = Metadata(format=format, version=version, checksums=checksums, **metadata)
    for name, content in files.items():
        (directory / name).write_bytes(content)
    (directory / METADATA).write_text(
        description.model_dump_json(indent=1) + "\n", encoding="utf-8"
    )
    return Artifact(directory)


def list_bundled_models() -> list[str]:
    """Return the names of the models in the package, the default one first."""
    names = sorted(path.parent.name for path in BUNDLED.glob(f"*/{METADATA}"))
    names = [name for name in names if name != BASE_MODEL]
    return sorted(names, key=lambda name: name != DEFAULT_MODEL)


def bind_schema(name: str, schema: Schema) -> Artifact:
    """Return the base model as an artifact called `name` that tracks `schema`."""
    base = Artifact(BUNDLED / BASE_MODEL)
    bound = copy.copy(base)
    version = _compute_digest(f"{base.metadata.version} {schema.digest}".encode())[:12]
    bound.metadata = base.metadata.model_copy(update={"name": name, "version": version})
    bound.schema = schema
    return bound


def find_artifact(
    model: str | Path = DEFAULT_MODEL, options: ImportOptions = NO_OPTIONS
) -> Artifact:
    """Open a bundled model by its name, an artifact directory, or a schema file."""
    if model in list_bundled_models():
        return Artifact(BUNDLED / model)
    path = Path(model)
    if os.path.isfile(path):
        return bind_schema(path.stem, read_schema(path, options))
    if os.path.isdir(path):
        return Artifact(path)
    if model == BASE_MODEL:
        raise ArtifactError(f"The model {BASE_MODEL!r} has no schema. {_BASE_REMEDY}")
    raise ArtifactError(
        f"There is no model {str(model)!r}. Give a schema file, a directory written by "
        f"`hyst-train fit`, or one of: {', '.join(list_bundled_models())}."
    )
