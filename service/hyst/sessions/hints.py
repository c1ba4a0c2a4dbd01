"""A session's hints. Each list is stored once, under its digest, and indexes are cached.

A hint table maps each slot to the digest of its list, and is itself stored under its digest.
"""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from itertools import chain

from cachetools import TTLCache
from msgspec import msgpack

from hyst.encoding import compute_digest, decode_record, encode_record
from hyst.sessions.keys import SessionKey
from hyst.sessions.records import HintList, format_hints_field
from hyst.sessions.view import SessionView
from hyst_models.matching.hints import NO_HINTS, Hints, merge_hints

# About 550,000 ordinary hints: eleven sessions at the limit, or 55 with 10,000 each.
MAX_CACHE_BYTES = 200_000_000
CACHE_IDLE_SECONDS = 15 * 60
# Undo can restore the lists that this many of the last writes replaced.
MAX_REPLACEMENTS = 10

type HintTable = dict[str, str]
type Replacements = tuple[tuple[str, ...], ...]


def _compute_table_digest(table: HintTable) -> str:
    return compute_digest(msgpack.encode(table)) if table else ""


class HintSet:
    """All of a session's hints. Sessions with the same lists share one, in any order of values."""

    def __init__(self, table: HintTable, values: Mapping[str, list[str]], digest: str = "") -> None:
        self.table = dict(sorted(table.items()))
        self.values = {slot: values[slot] for slot in self.table}
        self.digest = digest or _compute_table_digest(self.table)
        self.count = sum(map(len, values.values()))
        character_count = sum(sum(map(len, each)) for each in values.values())
        self.estimated_bytes = 2000 + 300 * self.count + 3 * character_count
        # The session that has used this set, or None once several have.
        self.only_user: SessionKey | None = None
        self._index: Hints | None = None if table else NO_HINTS

    @property
    def is_indexed(self) -> bool:
        return self._index is not None

    def get_index(self) -> Hints:
        """Return the index, which the first call builds."""
        if self._index is None:
            # Sorted, so that no result depends on the order in which another session sent them.
            self._index = Hints({slot: sorted(each) for slot, each in self.values.items()})
        return self._index


_EMPTY_SET = HintSet({}, {})


@dataclass(frozen=True)
class HintUpdate:
    """The hints after a turn, and the changes to the store that they need."""

    hints: HintSet
    replacements: Replacements
    new_lists: dict[str, HintList] = field(default_factory=dict)
    updated_fields: dict[str, bytes] = field(default_factory=dict)
    deleted_fields: list[str] = field(default_factory=list)


class HintCache:
    """The most recently used sets, by digest."""

    def __init__(self) -> None:
        self._sets: TTLCache[str, HintSet] = TTLCache(
            MAX_CACHE_BYTES, CACHE_IDLE_SECONDS, getsizeof=lambda hints: hints.estimated_bytes
        )

    async def load_hints(self, view: SessionView, digest: str) -> HintSet:
        if not digest:
            return _EMPTY_SET
        if (hints := self._sets.get(digest)) is None:
            table = await _read_table(view, digest)
            stored = await view.read_fields(map(format_hints_field, table.values()))
            values = [decode_record(each, list[str]) for each in stored]
            hints = HintSet(table, dict(zip(table, values, strict=True)), digest)
        return self._cache_set(hints, view.key)

    async def plan_update(
        self,
        view: SessionView,
        digest: str,
        replacements: Replacements,
        turn_hints: Mapping[str, list[str]],
    ) -> HintUpdate:
        """Apply `turn_hints` to the set with `digest`."""
        old = await self.load_hints(view, digest)
        new_lists = {}
        for slot, values in turn_hints.items():
            if values != old.values.get(slot, []):
                list_digest = compute_digest(msgpack.encode(sorted(values)))
                if list_digest != old.table.get(slot):
                    new_lists[slot] = HintList(list_digest, len(values))
        if not new_lists:
            return HintUpdate(old, replacements)

        merged = merge_hints(old.values, {slot: turn_hints[slot] for slot in new_lists})
        digests = old.table | {slot: each.digest for slot, each in new_lists.items()}
        hints = HintSet({slot: digests[slot] for slot in merged}, merged)
        # Otherwise one session that keeps replacing its hints would evict everybody else's.
        if old.only_user == view.key:
            self._sets.pop(digest, None)
        fields = _encode_table(hints.table) | {
            format_hints_field(each.digest): encode_record(turn_hints[slot])
            for slot, each in new_lists.items()
            if each.count
        }
        groups = [*replacements, old.table.values()]
        replacements, deleted_fields = _limit_replacements(groups, hints.table)
        hints = self._cache_set(hints, view.key)
        return HintUpdate(hints, replacements, new_lists, fields, deleted_fields)

    def _cache_set(self, hints: HintSet, user: SessionKey) -> HintSet:
        """Return the cached set that equals `hints`, or else `hints`, and renew its expiry."""
        if (cached := self._sets.get(hints.digest)) is None:
            cached, hints.only_user = hints, user
        elif cached.only_user != user:
            cached.only_user = None
        self._sets[hints.digest] = cached
        return cached


@dataclass(frozen=True)
class HintRestoration:
    digest: str
    replacements: Replacements
    updated_fields: dict[str, bytes] = field(default_factory=dict)
    deleted_fields: list[str] = field(default_factory=list)


async def plan_restoration(view: SessionView, digest: str) -> HintRestoration:
    """Return to the earlier table with `digest`, without the lists that are no longer stored."""
    snapshot = view.snapshot
    if digest == snapshot.current.hints_digest:
        return HintRestoration(digest, snapshot.replaced_hints)
    undone_table = await _read_table(view, snapshot.current.hints_digest)
    table = await _read_table(view, digest)
    stored = await view.read_fields(map(format_hints_field, table.values()))
    table = {slot: table[slot] for slot, each in zip(table, stored, strict=True) if each}
    # The undone lists are the least likely to be restored, so they are deleted first.
    groups = [undone_table.values(), *snapshot.replaced_hints]
    replacements, deleted_fields = _limit_replacements(groups, table)
    return HintRestoration(
        _compute_table_digest(table), replacements, _encode_table(table), deleted_fields
    )


def _limit_replacements(
    groups: Iterable[Iterable[str]], table: HintTable
) -> tuple[Replacements, list[str]]:
    """Return the last groups of lists that are not in `table`, and the fields to delete."""
    in_use = set(table.values())
    unused = [rest for group in groups if (rest := tuple(sorted(set(group) - in_use)))]
    kept = tuple(unused[-MAX_REPLACEMENTS:])
    deleted = set(chain(*unused)).difference(*kept)
    return kept, list(map(format_hints_field, deleted))


async def _read_table(view: SessionView, digest: str) -> HintTable:
    if not digest:
        return {}
    [stored] = await view.read_fields([format_hints_field(digest)])
    return decode_record(stored, dict[str, str])


def _encode_table(table: HintTable) -> dict[str, bytes]:
    return {format_hints_field(_compute_table_digest(table)): encode_record(table)} if table else {}
