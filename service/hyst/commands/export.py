"""`hyst export`: stored sessions as a corpus, to review and train on."""

import os
from pathlib import Path
from random import SystemRandom
from typing import TYPE_CHECKING, Annotated

from typer import Option, echo

from hyst.commands.serve import StoreOption
from hyst.settings import DEFAULT_TENANT
from hyst_models.errors import HystError

if TYPE_CHECKING:
    from hyst.sessions.transcripts import Transcript

# Longer than the service's, since no user is waiting for a response.
_STORE_TIMEOUT_SECONDS = 10


def export(
    out: Annotated[Path, Option(metavar="FILE", help="A .jsonl or .jsonl.gz file to write.")],
    store: StoreOption = "",
    tenant: Annotated[
        str, Option(metavar="NAME", help="This tenant's sessions, instead of those with none.")
    ] = DEFAULT_TENANT,
    model: Annotated[
        str | None, Option(metavar="NAME", help="Only the sessions that use this model.")
    ] = None,
    edited: Annotated[
        bool, Option("--edited", help="Only the sessions whose state a caller edited.")
    ] = False,
    least_certain_first: Annotated[
        bool,
        Option("--least-certain-first", help="Order the sessions by their lowest confidence."),
    ] = False,
    limit: Annotated[
        int | None, Option(metavar="N", min=1, help="Only the first N sessions.")
    ] = None,
    anonymize: Annotated[
        bool,
        Option("--anonymize", help="Replace session ids, and the values of personal slots."),
    ] = False,
    overwrite: Annotated[bool, Option("--overwrite", help="Replace an existing file.")] = False,
) -> None:
    """Write the stored sessions as a corpus, with callers' edits applied to the labels."""
    import asyncio

    from hyst.sessions.anonymization import Anonymizer
    from hyst_models.corpus.io import write_corpus

    _check_paths(out, store, overwrite)
    transcripts = asyncio.run(_read_transcripts(store, tenant, model, edited))
    if not transcripts:
        raise HystError(
            "There is no session to export. Check --store, --tenant, --model and --edited."
        )
    if least_certain_first:
        transcripts.sort(key=lambda transcript: transcript.min_confidence)
    anonymizer = Anonymizer(SystemRandom())
    dialogues = [
        anonymizer.anonymize(transcript) if anonymize else transcript.dialogue
        for transcript in transcripts[:limit]
    ]
    # What users said is as private in this file as it was in the store.
    os.umask(0o077)
    write_corpus(out, dialogues)
    turn_count = sum(len(dialogue.turns) for dialogue in dialogues)
    replaced = f" Personal values replaced: {anonymizer.value_count:,}." if anonymize else ""
    echo(f"Wrote {out}. Dialogues: {len(dialogues):,}. Turns: {turn_count:,}.{replaced}")


def _check_paths(output_path: Path, store_url: str, overwrite: bool) -> None:
    from hyst.stores import get_sqlite_path

    if database := get_sqlite_path(store_url):
        if not database.exists():
            raise HystError(f"There is no store at {database}. Give --store as for `hyst serve`.")
        if output_path.exists() and output_path.samefile(database):
            raise HystError(f"{output_path} is the store itself. Give --out another file.")
    if output_path.exists() and not overwrite:
        raise HystError(f"{output_path} exists. Give --out another file, or pass --overwrite.")


async def _read_transcripts(
    store_url: str, tenant: str, model_name: str | None, only_edited: bool
) -> list[Transcript]:
    from hyst.errors import StoreUnavailableError, UnreadableRecordError
    from hyst.sessions.keys import SessionKey
    from hyst.sessions.transcripts import read_transcript
    from hyst.stores import open_store

    store = open_store(store_url, _STORE_TIMEOUT_SECONDS)
    transcripts = []
    try:
        keys = {SessionKey.from_store_key(key) async for key in store.scan_session_keys()}
        for key in sorted(key for key in keys if key.tenant == tenant):
            try:
                if transcript := await read_transcript(store, key, model_name, only_edited):
                    transcripts.append(transcript)
            except UnreadableRecordError as error:
                echo(f"Skipped {key.id!r}: {error}", err=True)
    except StoreUnavailableError as error:
        raise HystError(
            f"Cannot read {store.description}: {error.reason}. Check --store, and retry."
        ) from error
    finally:
        await store.close()
    return transcripts
