"""The results of an unfinished run, in a SQLite file that one process at a time can open."""

import json
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import NamedTuple

from hyst_models.corpus.dialogue import Dialogue
from hyst_models.errors import CorpusError
from hyst_training.llm_generation.endpoint import Usage

# "hyg1" in ASCII. The digit is the version of the tables.
_APPLICATION_ID = 0x68796731
_TABLES = (
    "run (schema_digest TEXT, seed TEXT, prompt_tokens INTEGER, completion_tokens INTEGER)",
    "pools (slot TEXT PRIMARY KEY, items TEXT)",
    "outcomes (plan_index INTEGER PRIMARY KEY, dialogue TEXT, dropped_count INTEGER, reason TEXT)",
)


class Outcome(NamedTuple):
    """The result of one plan. `dialogue` is None if every turn was dropped."""

    dialogue: Dialogue | None
    dropped_turn_count: int
    reason: str


class Checkpoint:
    """Each method that adds a result commits it before it returns."""

    def __init__(self, connection: sqlite3.Connection) -> None:
        self._connection = connection

    def add_usage(self, usage: Usage) -> None:
        self._connection.execute(
            "UPDATE run SET prompt_tokens = prompt_tokens + ?, "
            "completion_tokens = completion_tokens + ?",
            (usage.prompt_tokens or 0, usage.completion_tokens or 0),
        )

    def read_token_counts(self) -> tuple[int, int]:
        [counts] = self._connection.execute("SELECT prompt_tokens, completion_tokens FROM run")
        return counts[0], counts[1]

    def add_pool(self, slot_name: str, items: list[str]) -> None:
        self._connection.execute("INSERT INTO pools VALUES (?, ?)", (slot_name, json.dumps(items)))

    def read_pools(self) -> dict[str, list[str]]:
        rows = self._connection.execute("SELECT slot, items FROM pools")
        return {slot_name: json.loads(items) for slot_name, items in rows}

    def add_outcome(self, plan_index: int, outcome: Outcome) -> None:
        content = outcome.dialogue and outcome.dialogue.model_dump_json(exclude_unset=True)
        self._connection.execute(
            "INSERT INTO outcomes VALUES (?, ?, ?, ?)",
            (plan_index, content, outcome.dropped_turn_count, outcome.reason),
        )

    def read_outcomes(self) -> dict[int, Outcome]:
        """Return the outcomes by plan index, in ascending order."""
        rows = self._connection.execute("SELECT * FROM outcomes ORDER BY plan_index")
        return {
            index: Outcome(content and Dialogue.model_validate_json(content), dropped_count, reason)
            for index, content, dropped_count, reason in rows
        }


@contextmanager
def open_checkpoint(path: Path, schema_digest: str, seed: int) -> Iterator[Checkpoint]:
    """Create or resume a checkpoint. Any other file at `path` raises `CorpusError`, unchanged."""
    try:
        with closing(sqlite3.connect(path, timeout=0, autocommit=True)) as connection:
            # The lock lasts until the connection closes or the process ends.
            connection.execute("PRAGMA locking_mode = EXCLUSIVE")
            connection.execute("BEGIN EXCLUSIVE")
            _prepare_tables(connection, path, (schema_digest, str(seed)))
            connection.execute("COMMIT")
            yield Checkpoint(connection)
    except sqlite3.Error as error:
        if error.sqlite_errorcode == sqlite3.SQLITE_BUSY:
            raise CorpusError(
                f"Another process is using {path}. Wait for it, or pass another --out."
            ) from error
        raise CorpusError(
            f"Cannot use {path} as a checkpoint: {error}. Pass another --out."
        ) from error


def _prepare_tables(connection: sqlite3.Connection, path: Path, identity: tuple[str, str]) -> None:
    if not path.stat().st_size:
        connection.execute(f"PRAGMA application_id = {_APPLICATION_ID}")
        for table in _TABLES:
            connection.execute(f"CREATE TABLE {table}")
        connection.execute("INSERT INTO run VALUES (?, ?, 0, 0)", identity)
    if connection.execute("PRAGMA application_id").fetchone() != (_APPLICATION_ID,):
        raise CorpusError(f"{path} is not a checkpoint of this command. Pass another --out.")
    stored = connection.execute("SELECT schema_digest, seed FROM run").fetchone()
    if stored == identity:
        return
    if connection.execute("SELECT 1 FROM pools UNION ALL SELECT 1 FROM outcomes").fetchone():
        difference = "another schema" if stored[0] != identity[0] else f"--seed {stored[1]}"
        raise CorpusError(
            f"{path} is an unfinished run with {difference}. Resume it with the same --schema and "
            "--seed, delete it, or pass another --out."
        )
    connection.execute("UPDATE run SET schema_digest = ?, seed = ?", identity)
