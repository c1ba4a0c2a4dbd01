"""Corpus files: JSON Lines, gzipped or not, with one labelled dialogue on each line."""

import gc
import gzip
import io
import json
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from pydantic_core import from_json

from hyst_models.corpus.dialogue import Dialogue
from hyst_models.corpus.parser import LINE_REMEDY, DialogueParser
from hyst_models.errors import CorpusError
from hyst_models.schema import Schema
from hyst_models.validation import FieldError

# In characters. A dialogue with the most hints that a session can hold still fits.
MAX_LINE_LENGTH = 32_000_000
_GZIP_MAGIC = b"\x1f\x8b"


def read_corpus(path: Path, schema: Schema | None = None, *, strict: bool = True) -> list[Dialogue]:
    """Read a whole corpus, or raise `CorpusError` with the file, line and field of the error.

    With `schema`, names take its letter case, and a hint or a label must be for one of its slots
    or intents, the label in the form of that slot's type. Scoring passes `strict=False`, which
    accepts any label, since one that the model cannot predict is the model's error.
    """
    parser = DialogueParser(schema, strict=strict)
    dialogues = []
    with _pause_garbage_collection():
        for line_number, line in read_lines(path):
            try:
                dialogues.append(parser.parse(_decode_json(line)))
            except FieldError as error:
                raise CorpusError(f"{path}, line {line_number}: {error}") from error
    if not dialogues:
        raise CorpusError(f"{path} has no dialogues. {LINE_REMEDY}")
    return dialogues


@contextmanager
def _pause_garbage_collection() -> Iterator[None]:
    """Dialogues have no reference cycles, and the collector would traverse them repeatedly."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()


def dump_corpus(dialogues: Iterable[Dialogue]) -> bytes:
    return "".join(map(_dump_dialogue, dialogues)).encode()


def _dump_dialogue(dialogue: Dialogue) -> str:
    content = dialogue.model_dump(mode="json", exclude_none=True)
    for turn, dumped in zip(dialogue.turns, content["turns"], strict=True):
        if turn.has_intent_label:
            dumped["intent"] = turn.intent
    return json.dumps({"format": dialogue.required_format, **content}, ensure_ascii=False) + "\n"


def write_corpus(path: Path, dialogues: Iterable[Dialogue]) -> None:
    """Write a corpus, gzipped if its name ends in .gz."""
    content = dump_corpus(dialogues)
    if path.suffix.lower() == ".gz":
        content = gzip.compress(content, compresslevel=6, mtime=0)
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        replace_file(path, content)
    except OSError as error:
        raise CorpusError(
            f"Cannot write {path}: {error.strerror}. Pass a writable path."
        ) from error


def replace_file(path: Path, content: bytes, mode: int = 0o666) -> None:
    """Write `path` atomically, since a truncated corpus would still be valid."""
    temporary_path = path.with_name(path.name + ".part")
    try:
        temporary_path.unlink(missing_ok=True)
        temporary_path.touch(mode, exist_ok=False)
        temporary_path.write_bytes(content)
        temporary_path.replace(path)
    finally:
        temporary_path.unlink(missing_ok=True)


def read_lines(path: Path) -> Iterator[tuple[int, str]]:
    """Yield each line that is not blank, with its number."""
    line_number = 0
    try:
        with path.open("rb") as file:
            source = gzip.GzipFile(fileobj=file) if file.peek(2)[:2] == _GZIP_MAGIC else file
            # Invalid bytes pass here, so that `_decode_json` can report them with their line.
            with io.TextIOWrapper(source, "utf-8", "surrogateescape") as text:
                while line := text.readline(MAX_LINE_LENGTH + 1):
                    line_number += 1
                    if len(line) > MAX_LINE_LENGTH:
                        raise CorpusError(
                            f"{path}, line {line_number}: it has over {MAX_LINE_LENGTH:,} "
                            f"characters. {LINE_REMEDY}"
                        )
                    # Concatenated files have a byte order mark at the start of each.
                    if line := line.lstrip("\ufeff").strip():
                        yield line_number, line
    except (EOFError, zlib.error, gzip.BadGzipFile) as error:
        raise CorpusError(
            f"{path} is truncated or damaged after line {line_number}. Copy or download it again."
        ) from error
    except OSError as error:
        raise CorpusError(
            f"{path} cannot be read ({error.strerror}). Give a .jsonl or .jsonl.gz file."
        ) from error


def _decode_json(line: str) -> object:
    try:
        return from_json(line.encode(), allow_inf_nan=False)
    except UnicodeError as error:
        raise FieldError((), "it is not UTF-8 text. Save the file as UTF-8.") from error
    except ValueError as error:
        reason = str(error).replace("line 1 column", "column")
        if not line.startswith("{"):
            remedy = f"{LINE_REMEDY} `hyst-train convert` reads spreadsheets and public corpora."
        elif reason.startswith("EOF"):
            remedy = f"The line is truncated. {LINE_REMEDY}"
        else:
            remedy = "Correct the line at that column."
        raise FieldError((), f"it is not valid JSON ({reason}). {remedy}") from error
