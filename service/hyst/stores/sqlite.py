"""Sessions in a SQLite file, which the workers of one machine can share."""

import asyncio
import sqlite3
import time
from collections.abc import AsyncIterator, Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from pathlib import Path

from hyst.errors import SettingsError, StoreUnavailableError
from hyst.stores.base import MODELS_KEY_MARKER, REVISION_FIELD, Commit, Store

LAYOUT_VERSION = 1
_CREATE_TABLES = f"""
BEGIN IMMEDIATE;
CREATE TABLE IF NOT EXISTS sessions (id TEXT PRIMARY KEY, expires REAL) WITHOUT ROWID;
CREATE INDEX IF NOT EXISTS sessions_by_expiry ON sessions (expires);
CREATE TABLE IF NOT EXISTS fields (
    session TEXT NOT NULL REFERENCES sessions ON DELETE CASCADE,
    name TEXT NOT NULL,
    value BLOB NOT NULL,
    PRIMARY KEY (session, name)
);
PRAGMA user_version = {LAYOUT_VERSION};
COMMIT;
"""
# Sessions deleted in one transaction, few enough that no turn waits long for it.
_EXPIRY_BATCH_SIZE = 50
# More than an ordinary turn writes, so that the probe fails no later than turns do.
_PROBE_BYTES = 64 * 2**10


class SqliteStore(Store):
    def __init__(self, path: Path, timeout: float) -> None:
        self.description = f"sqlite://{path.absolute()}"
        self._timeout = timeout
        # Waiting for the disk or for another worker's lock must not block the event loop.
        self._executor = ThreadPoolExecutor(1, "sqlite")
        self._has_deleted_pages = False
        try:
            # Dialogues are private, and SQLite gives its side files the main file's permissions.
            path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            self._connection = _connect(path, timeout)
            # Side files are beside the target of a symbolic link.
            target = path.resolve()
            self._lock_connection = _connect(Path(f"{target}-lock"), timeout)
            self._lock_connection.execute("PRAGMA journal_mode = OFF")
            with self._hold_write_lock():
                _initialize_database(self._connection, path)
            self._file_paths = [Path(f"{target}{suffix}") for suffix in ("", "-wal", "-lock")]
            self._inodes = self._read_inodes()
        except (OSError, sqlite3.Error) as error:
            raise SettingsError(
                f"Cannot keep sessions in {path}: {getattr(error, 'strerror', error)}. "
                "Give --store another location, as sqlite://PATH or redis://HOST."
            ) from error

    async def read_fields(self, key: str, names: Sequence[str]) -> list[bytes | None]:
        def read() -> list[bytes | None]:
            self._check_files()
            return self._select_fields(key, names, time.time())

        return await self._run_in_thread(read)

    async def apply_commit(self, key: str, commit: Commit) -> bool:
        return await self._run_write(lambda: self._write_commit(key, commit))

    async def check_durability(self) -> None:
        """Every commit is synced to disk."""

    async def check_writable(self) -> None:
        await self._run_write(self._write_probe)

    async def scan_session_keys(self) -> AsyncIterator[str]:
        query = f"SELECT id FROM sessions WHERE id NOT LIKE '{MODELS_KEY_MARKER}%' ORDER BY id"
        for (key,) in await self._run_in_thread(lambda: self._connection.execute(query).fetchall()):
            yield key

    async def delete_expired(self) -> None:
        while await self._run_write(self._delete_expired_batch):
            pass
        if self._has_deleted_pages:
            await self._run_write(self._truncate_wal)

    async def close(self) -> None:
        await asyncio.get_running_loop().run_in_executor(self._executor, self._connection.close)
        self._executor.shutdown()
        self._lock_connection.close()

    @contextmanager
    def _hold_write_lock(self) -> Iterator[None]:
        """Exclude other processes' writes and checkpoints, by locking a second, empty database.

        Before SQLite 3.51.3, a write that is concurrent with a checkpoint can corrupt the file
        (the WAL-reset bug), and SQLite's own locks allow that.
        """
        self._lock_connection.execute("BEGIN IMMEDIATE")
        try:
            yield
        finally:
            self._lock_connection.execute("COMMIT")

    def _read_inodes(self) -> list[int]:
        return [path.stat().st_ino for path in self._file_paths]

    def _check_files(self) -> None:
        """SQLite keeps writing to an unlinked file, whose data is lost when the process exits."""
        with suppress(OSError):
            if self._read_inodes() == self._inodes:
                return
        raise StoreUnavailableError(
            "the SQLite files were removed or replaced, so the service must be restarted"
        )

    async def _run_write[T](self, function: Callable[[], T]) -> T:
        def write() -> T:
            with self._hold_write_lock():
                result = function()
            self._check_files()
            return result

        return await self._run_in_thread(write)

    async def _run_in_thread[T](self, function: Callable[[], T]) -> T:
        try:
            async with asyncio.timeout(self._timeout):
                return await asyncio.get_running_loop().run_in_executor(self._executor, function)
        except TimeoutError as error:
            raise StoreUnavailableError(f"SQLite did not answer in {self._timeout:g} s") from error
        except sqlite3.DatabaseError as error:
            raise StoreUnavailableError(f"SQLite reported {str(error)!r}") from error

    def _select_fields(self, key: str, names: Sequence[str], now: float) -> list[bytes | None]:
        rows = self._connection.execute(
            "SELECT name, value FROM sessions JOIN fields ON session = id "
            "WHERE id = ? AND (expires IS NULL OR expires > ?) "
            f"AND name IN ({','.join('?' * len(names))})",
            (key, now, *names),
        )
        return list(map(dict(rows).get, names))

    def _write_commit(self, key: str, commit: Commit) -> bool:
        connection = self._connection
        with connection:
            connection.execute("BEGIN IMMEDIATE")
            now = time.time()
            expired = connection.execute(
                "DELETE FROM sessions WHERE id = ? AND expires <= ?", (key, now)
            )
            self._has_deleted_pages |= expired.rowcount > 0
            [revision] = self._select_fields(key, [REVISION_FIELD], now)
            if (revision or b"").decode() != commit.expected_revision:
                return False
            updated_fields = dict(commit.updated_fields)
            if commit.is_deletion:
                connection.execute("DELETE FROM sessions WHERE id = ?", (key,))
            else:
                updated_fields[REVISION_FIELD] = commit.revision.encode()
            if updated_fields:
                connection.execute(
                    "INSERT INTO sessions VALUES (?, ?) "
                    "ON CONFLICT (id) DO UPDATE SET expires = excluded.expires",
                    (key, now + commit.ttl if commit.ttl else None),
                )
            connection.executemany(
                "INSERT INTO fields VALUES (?, ?, ?) "
                "ON CONFLICT (session, name) DO UPDATE SET value = excluded.value",
                [(key, name, value) for name, value in updated_fields.items()],
            )
            connection.executemany(
                "DELETE FROM fields WHERE session = ? AND name = ?",
                [(key, name) for name in commit.deleted_fields],
            )
        if commit.is_deletion and commit.expected_revision:
            self._truncate_wal()
        return True

    def _write_probe(self) -> None:
        # No session has the empty id.
        with self._connection as connection:
            connection.execute("BEGIN IMMEDIATE")
            connection.execute("INSERT INTO sessions VALUES ('', NULL)")
            connection.execute("INSERT INTO fields VALUES ('', '', zeroblob(?))", (_PROBE_BYTES,))
            connection.execute("DELETE FROM sessions WHERE id = ''")

    def _delete_expired_batch(self) -> bool:
        deleted = self._connection.execute(
            "DELETE FROM sessions WHERE id IN (SELECT id FROM sessions WHERE expires <= ? LIMIT ?)",
            (time.time(), _EXPIRY_BATCH_SIZE),
        )
        self._has_deleted_pages |= deleted.rowcount > 0
        return deleted.rowcount > 0

    def _truncate_wal(self) -> None:
        """The write-ahead log keeps old pages, and so the text of deleted sessions."""
        # Another reader, such as a backup, blocks this. `delete_expired` then retries.
        self._connection.execute("PRAGMA busy_timeout = 50")
        try:
            [self._has_deleted_pages, *_] = self._connection.execute(
                "PRAGMA wal_checkpoint(TRUNCATE)"
            ).fetchone()
        finally:
            self._connection.execute(f"PRAGMA busy_timeout = {self._timeout * 1000:.0f}")


def _connect(path: Path, timeout: float) -> sqlite3.Connection:
    if not path.exists():
        path.touch(mode=0o600)
    return sqlite3.connect(
        path.absolute(), timeout=timeout, isolation_level=None, check_same_thread=False
    )


def _initialize_database(connection: sqlite3.Connection, path: Path) -> None:
    [layout_version] = connection.execute("PRAGMA user_version").fetchone()
    if layout_version > LAYOUT_VERSION:
        raise SettingsError(
            f"The sessions in {path} have layout {layout_version}, and this hyst reads "
            f"layouts up to {LAYOUT_VERSION}. Upgrade hyst."
        )
    connection.executescript(
        "PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL;"
        "PRAGMA foreign_keys = ON; PRAGMA secure_delete = ON;"
    )
    if layout_version < LAYOUT_VERSION:
        connection.executescript(_CREATE_TABLES)
    # After a switch to WAL mode, the first read creates the log file.
    connection.execute("SELECT 1 FROM sessions LIMIT 1").fetchall()
