"""The files of a source (one file, a directory or an archive), read without extraction."""

import codecs
import lzma
import re
import tarfile
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path, PurePath, PurePosixPath
from typing import IO

import msgspec

from hyst_models.errors import CorpusError

# The largest public file, MultiWOZ's data.json, is under half of this.
MAX_FILE_BYTES = 1_000_000_000
MAX_UNPACKED_BYTES = 4_000_000_000
MAX_MEMBERS = 100_000
# Indented JSON compresses about 30 to 1. Any archive may unpack to _MIN_UNPACKED_LIMIT bytes.
MAX_RATIO = 200
_MIN_UNPACKED_LIMIT = 32_000_000

# zipfile raises RuntimeError for a member with a password, or packed by a method it lacks.
_ARCHIVE_ERRORS = (
    zipfile.BadZipFile,
    tarfile.TarError,
    zlib.error,
    lzma.LZMAError,
    EOFError,
    RuntimeError,
)
_TAR_SUFFIXES = (".tar", ".tar.gz", ".tgz")


@dataclass(frozen=True)
class File:
    path: PurePath
    # The file's name in messages.
    display_name: str
    size: int
    open: Callable[[], IO[bytes] | None]

    @property
    def name(self) -> str:
        return self.path.name.lower()

    def read(self, limit: int | None = None) -> bytes:
        if self.size > MAX_FILE_BYTES:
            raise CorpusError(f"{self.display_name} has over {MAX_FILE_BYTES:,} bytes. Split it.")
        with _convert_read_errors(self.display_name):
            stream = self.open()
            assert stream is not None, "only regular files are listed"
            with stream:
                # The read is limited to the declared size, whatever the compressed data contains.
                return stream.read(limit or self.size).removeprefix(codecs.BOM_UTF8)

    def read_text(self) -> str:
        try:
            return self.read().decode()
        except UnicodeError as error:
            raise CorpusError(
                f"{self.display_name} is not UTF-8 text. Save it as UTF-8 (Excel: 'CSV UTF-8')."
            ) from error

    def read_json[T](self, result_type: type[T]) -> T:
        return decode_json(self.read(), result_type, self.display_name)

    def read_json_lines[T](self, result_type: type[T]) -> list[T]:
        return [
            decode_json(line, result_type, f"{self.display_name}, line {number},")
            for number, line in enumerate(self.read().splitlines(), 1)
            if line.strip()
        ]


def decode_json[T](content: bytes | msgspec.Raw, result_type: type[T], location: str) -> T:
    """Fields that `result_type` lacks are skipped, which saves memory on large files."""
    try:
        return msgspec.json.decode(content, type=result_type)
    except (msgspec.DecodeError, UnicodeError, RecursionError) as error:
        raise CorpusError(
            f"{location} is not as its publisher ships it ({error}). Download it again."
        ) from error


@dataclass(frozen=True)
class Source:
    display_name: str
    # In the archive's order, since seeking backwards in a compressed tar is slow.
    files: list[File]
    # Also finds the siblings of a single file, such as its schema.
    find: Callable[[PurePath], File | None]
    is_single_file: bool = False

    def match_paths(self, pattern: str) -> list[File]:
        """Return the files whose last path components match `pattern`, sorted by path."""
        expression = re.compile(f"(?:^|/)(?:{pattern})$", re.IGNORECASE)
        files = (file for file in self.files if expression.search(file.path.as_posix()))
        return sorted(files, key=lambda file: file.path)

    def find_sibling(self, file: File, *names: str) -> File | None:
        return next(filter(None, (self.find(file.path.parent / name) for name in names)), None)


@contextmanager
def open_source(path: Path) -> Iterator[Source]:
    name = path.name.lower()
    if path.is_dir():
        with _convert_read_errors(str(path)):
            paths = [p for p in sorted(path.rglob("*")) if not _is_hidden(p.relative_to(path))]
        yield Source(str(path), list(filter(None, map(_find_on_disk, paths))), _find_on_disk)
    elif (file := _find_on_disk(path)) is None:
        raise CorpusError(f"There is no file or directory {path}. Check the path.")
    elif name.endswith(".zip"):
        with _convert_read_errors(str(path)), zipfile.ZipFile(path) as archive:
            members = (
                _create_member(path, info.filename, info.file_size, partial(archive.open, info))
                for info in archive.infolist()
                if not info.is_dir()
            )
            yield _create_archive_source(file, members)
    elif name.endswith(_TAR_SUFFIXES):
        with _convert_read_errors(str(path)), tarfile.open(path) as tar:
            members = (
                _create_member(path, info.name, info.size, partial(tar.extractfile, info))
                for info in tar
                if info.isfile()
            )
            yield _create_archive_source(file, members)
    else:
        yield Source(str(path), [file], _find_on_disk, is_single_file=True)


def _find_on_disk(path: PurePath) -> File | None:
    disk_path = Path(path)
    with _convert_read_errors(str(path)):
        if not disk_path.is_file():
            return None
        return File(
            disk_path.absolute(), str(path), disk_path.stat().st_size, lambda: disk_path.open("rb")
        )


def _create_member(
    archive: Path, name: str, size: int, open: Callable[[], IO[bytes] | None]
) -> File:
    return File(PurePosixPath(name.replace("\\", "/")), f"{name!r} in {archive}", size, open)


def _create_archive_source(archive: File, members: Iterator[File]) -> Source:
    byte_limit = min(MAX_UNPACKED_BYTES, max(_MIN_UNPACKED_LIMIT, MAX_RATIO * archive.size))
    files: dict[PurePath, File] = {}
    unpacked_bytes = 0
    for count, member in enumerate(members, 1):
        unpacked_bytes += member.size
        if unpacked_bytes > byte_limit or count > MAX_MEMBERS:
            raise CorpusError(
                f"{archive.display_name} unpacks to over {byte_limit:,} bytes or "
                f"{MAX_MEMBERS:,} files. "
                "If you trust it, unpack it yourself and convert the directory."
            )
        if not _is_hidden(member.path):
            files[member.path] = member
    return Source(archive.display_name, list(files.values()), files.get)


def _is_hidden(path: PurePath) -> bool:
    """Return whether `path` is hidden, a lock file, or metadata that macOS adds to a zip."""
    return any(part.startswith((".", "~$", "__MACOSX")) for part in path.parts)


@contextmanager
def _convert_read_errors(display_name: str) -> Iterator[None]:
    try:
        yield
    except (OSError, *_ARCHIVE_ERRORS) as error:
        reason = str(getattr(error, "strerror", None) or error).splitlines()[0]
        raise CorpusError(f"{display_name} cannot be read ({reason}). Get a fresh copy.") from error
